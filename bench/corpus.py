"""Real binaries from Debian's packages, unpacked on first use into an ignored cache."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("TARE_CORPUS", ROOT / "build" / "corpus"))
TARE = os.environ.get("TARE", str(ROOT / "build" / "bin" / "tare"))


@dataclass(frozen=True)
class Binary:
    name: str
    path: Path
    debug_file: Path | None = None


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, text=True, stdout=subprocess.PIPE).stdout


def unpacked(pattern: str, *packages: str) -> Path:
    """The file that matches `pattern` once the packages are unpacked."""
    if not any(CACHE.glob(pattern)):
        CACHE.mkdir(parents=True, exist_ok=True)
        for package in packages:
            output_of("apt-get", "download", "-qq", package, cwd=CACHE)
            archive = next(CACHE.glob(f"{package}_*.deb"))
            output_of("dpkg-deb", "-x", archive, CACHE)
            archive.unlink()
    return next(CACHE.glob(pattern))


def with_debug_file(name: str, path: Path) -> Binary:
    build_id = output_of("readelf", "-n", path).split("Build ID: ")[1].split()[0]
    folder = CACHE / "usr/lib/debug/.build-id" / build_id[:2]
    return Binary(name, path, folder / f"{build_id[2:]}.debug")


def python() -> Binary:
    return Binary("python3.11d", unpacked("usr/bin/python3.11d", "python3.11-dbg"))


def libjvm() -> Binary:
    return with_debug_file("libjvm.so", unpacked(
        "usr/lib/jvm/java-17-*/lib/server/libjvm.so", "openjdk-17-dbg", "openjdk-17-jre-headless"))


def ceph(program: str = "ceph-osd", package: str = "ceph-osd") -> Binary:
    return with_debug_file(program, unpacked(f"usr/bin/{program}", f"{package}-dbg", package))


def glibc(library: str) -> Path:
    return unpacked(f"lib/x86_64-linux-gnu/{library}", "libc6-dbg", "libc6")


def kernel(age: int = 0) -> Binary:
    """The newest cloud kernel that Debian offers, or an earlier one."""
    listing = output_of("apt-cache", "pkgnames", "linux-image-6.1.0-")
    builds = sorted(map(int, re.findall(r"6\.1\.0-(\d+)-cloud-amd64-dbg", listing)))
    release = f"6.1.0-{builds[-1 - age]}-cloud-amd64"
    return Binary("vmlinux", unpacked(
        f"usr/lib/debug/boot/vmlinux-{release}", f"linux-image-{release}-dbg"))


def libstdcxx() -> Path:
    return unpacked("usr/lib/x86_64-linux-gnu/debug/libstdc++.a", "libstdc++6-12-dbg")
