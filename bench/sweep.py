#!/usr/bin/env python3
"""Runs `tare FILE` on every ELF file and archive under some folders.

usage: bench/sweep.py [FOLDER...]
Exits with 1 if one is refused, crashes, or has a total that is not its size.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import corpus

FOLDERS = ("/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib32", "/usr/lib64", "/usr/libexec",
           "/usr/local", *map(str, Path("/usr").glob("*-*-*")))


def binaries(folder: str) -> Iterator[Path]:
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    if file.read(8).startswith((b"\x7fELF", b"!<arch>\n")):
                        yield path


def outcome(path: Path) -> str:
    result = subprocess.run([corpus.TARE, "-j1", "--format", "json", path], capture_output=True,
                            text=True, errors="replace")
    if result.stderr:
        print(result.stderr.splitlines()[0], flush=True)
    if result.returncode != 0:
        print(f"{path}: exit status {result.returncode}", flush=True)
        return "failed"
    report = json.loads(result.stdout)
    if {report["file_bytes"], sum(row["file_bytes"] for row in report["rows"])} != {
            path.stat().st_size}:
        print(f"{path}: the total is wrong", flush=True)
        return "failed"
    return "read with a warning" if result.stderr else "read"


def main() -> int:
    paths = [path for folder in sys.argv[1:] or FOLDERS for path in binaries(folder)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = Counter(pool.map(outcome, paths))
    print(f"{len(paths):,} files of {sum(path.stat().st_size for path in paths) / 1e9:.1f} GB:",
          ", ".join(f"{count:,} {name}" for name, count in outcomes.items()))
    return 1 if outcomes["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
