"""Real links, each made with and without --gc-sections, for checking what tare calls dead."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import corpus

FOLDER = corpus.CACHE / "links"
PROGRAMS = Path(__file__).resolve().parent / "programs"
LLD = "-fuse-ld=lld -B/usr/lib/llvm-19/bin"
SECTIONS = "-O2 -ffunction-sections -fdata-sections"


@dataclass(frozen=True)
class Link:
    name: str
    compiler: str
    source: str
    libraries: str
    runner: str | None = ""  # None if it cannot be run here.

    def path(self, suffix: str) -> Path:
        return FOLDER / ("".join(filter(str.isalnum, self.name)) + suffix)

    def command(self, suffix: str, options: str = "") -> list[str]:
        own = self.path(".o")
        if not own.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            corpus.output_of(*shlex.split(f"{self.compiler} {SECTIONS} -c"),
                             PROGRAMS / self.source, "-o", own)
        return [*shlex.split(self.compiler), str(own), *shlex.split(f"{self.libraries} {options}"),
                "-o", str(self.path(suffix))]

    def build(self, suffix: str, options: str = "") -> Path:
        if not self.path(suffix).exists():
            subprocess.run(self.command(suffix, options), check=True, capture_output=True)
        return self.path(suffix)


def ir_reader(name: str, options: str = "") -> Link:
    archives = corpus.output_of("llvm-config-19", "--link-static", "--libfiles", "irreader").strip()
    return Link(name, "g++ -I/usr/lib/llvm-19/include", "ir_reader.cpp",
                f"{LLD} {options} {archives} -lz -lzstd -ltinfo")


def regex_tool() -> Link:
    return Link("A regex tool on RE2 and zstd", "g++", "regex_tool.cpp",
                f"{LLD} -l:libre2.a -l:libzstd.a -static-libstdc++")


def word_counter(name: str, compiler: str, options: str, runner: str = "") -> Link:
    return Link(name, compiler, "word_counter.cpp", options, runner)


def cross(name: str, triple: str, emulator: str) -> Link:
    return word_counter(f"libstdc++.a, {name}", f"{triple}-g++", "-static-libstdc++",
                        f"qemu-{emulator} -L /usr/{triple}")


def firmware() -> Link:
    return Link("Cortex-M4 with newlib", "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb", "firmware.c",
                f"-nostartfiles --specs=nosys.specs -T {PROGRAMS / 'firmware.ld'} "
                "-Wl,--whole-archive -lm -Wl,--no-whole-archive", None)
