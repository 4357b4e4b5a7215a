"""Writes the first inputs of a fuzz target, from the programs that the tests build.

usage: PYTHONPATH=test test/fuzz/seeds.py TARGET FOLDER
"""
import re
import struct
import subprocess
import sys
import tempfile
from itertools import pairwise

from recorded import PROGRAM, record, shrink
from samples import BARE_BUILDS, Samples
from support import LLD, Project, read_symbols, run_tare

SMALL = "-Os -nostdlib -Wl,-z,max-page-size=16 -Wl,-z,common-page-size=16"


def both_ways(path):
    """The targets take their choice of work from the last byte of the ELF identification."""
    contents = path.read_bytes()
    return [contents[:15] + choice + contents[16:] for choice in (b"\0", b"\1")]


def binary(samples):
    project = samples.project
    for name in ["pie", "no-pie", "lld", "packed", "emit-relocs", "object", *BARE_BUILDS]:
        project.run("llvm-strip-19 --strip-debug", samples[name], "-o", "seed")
        if (project / "seed").stat().st_size < 40_000:
            yield from both_ways(project / "seed")
    for compiler in ["aarch64-linux-gnu-g++", "arm-linux-gnueabihf-g++", "riscv64-linux-gnu-g++",
                     "arm-linux-gnueabihf-g++ -marm", "i686-linux-gnu-g++",
                     f"clang++-19 {LLD} -Wl,--pack-dyn-relocs=android"]:
        yield from both_ways(project.build("seed", f"{compiler} {SMALL} -shared -fPIC main.cpp"))
    for compiler in ["clang++-19 -Wa,--crel,--allow-experimental-crel", "riscv64-linux-gnu-g++",
                     "clang++-19 --target=powerpc64-linux-gnu", "arm-linux-gnueabihf-g++"]:
        yield from both_ways(project.build("seed", f"{compiler} -Os -c lib/square.cpp"))
    project.run("llvm-strip-19 --strip-debug", samples["archive"], "-o", "seed")
    yield (project / "seed").read_bytes()
    yield from both_ways(samples["no-sections"])
    yield from both_ways(samples["mini-debug-info"])


def dwarf(samples):
    project = samples.project
    link = f"{SMALL} -shared -fPIC main.cpp lib/square.cpp"
    for compiler in ["g++", "clang++-19"]:
        for options in ["-gdwarf-2", "-gdwarf-4 -fdebug-types-section", "-g -gdwarf64", "-g -gz",
                        "-g -ffunction-sections -fdebug-types-section", "-g -flto"]:
            linker = LLD if compiler != "g++" else ""
            yield from both_ways(project.build("seed", f"{compiler} {options} {linker} {link}"))
        for version in (4,) if compiler == "g++" else (4, 5):
            project.build("seed", f"{compiler} -gdwarf-{version} -gsplit-dwarf {link}")
            yield from both_ways(with_its_package(project, "seed"))
    for version in (4, 5):
        yield from both_ways(project.build(
            "seed", f"clang++-19 -gdwarf-{version} -gsplit-dwarf=single -Os -c main.cpp"))
    project.run("llvm-objcopy-19 --compress-debug-sections=zstd", samples["object"], "seed")
    yield from both_ways(project / "seed")
    project.run("dwz", samples["pie"], "-o", "seed")
    yield from both_ways(project / "seed")
    for name in ["powerpc-object", "riscv64-object", "i686-object"]:
        yield from both_ways(samples[name])


def with_its_package(project, name):
    """The target reads one file as both the program and its package."""
    project.run("llvm-dwp-19 -e", name, "-o", "package")
    for section in re.findall(r"\.debug_\S+", project.run("readelf -SW package")):
        project.run(f"llvm-objcopy-19 --dump-section {section}=part package unused")
        project.run(f"llvm-objcopy-19 --add-section {section}=part", name)
    return project / name


def snapshot(samples):
    stored = []
    for name in ["pie", "clang", "shared", "stripped", "archive", "cortex-m", "arm", "pie"]:
        run_tare("snapshot", samples[name], "-o", samples.project / "seed")
        stored.append((samples.project / "seed").read_bytes())
    yield stored[0]
    contents = [subprocess.run(["zstd", "-d"], input=each.partition(b"\0")[2], check=True,
                               capture_output=True).stdout for each in stored]
    for old, new in pairwise(contents):
        yield struct.pack("<H", len(old)) + old + new


def recording(samples):
    for index, script in enumerate([
            "gcc -O2 -DFACTOR=3 -I. main.c scale.c -Wl,--gc-sections -o app",
            "gcc -c main.c scale.c; ar rc libs.a scale.o; gcc main.o -L. -ls -o app",
            "gcc -fPIC -c scale.c; ld -r scale.o -o all.o; ld -shared all.o -o libs.so"]):
        project = Project(samples.project / str(index)).write(PROGRAM)
        record(project, script, "--compile-commands", "commands.json")
        yield (project / ".tare/recording.json").read_bytes()
        yield (project / "commands.json").read_bytes()
    record(project, "gcc main.c scale.c -o app")
    shrink(project, "app", "--test", "cp .tare/journal journal.json; ./app")
    yield (project / "journal.json").read_bytes()
    project.write({"build.ninja": """
        rule cc
          command = gcc -MD -MF $out.d -c $in -o $out
          depfile = $out.d
          deps = gcc
        build app: cc scale.c
    """}).run("ninja")
    yield (project / ".ninja_deps").read_bytes()


def text(samples):
    names = [symbol.name for symbol in read_symbols(samples["pie"])]
    names += ["_ZN4core3ptr8drop$LT$a..B$GT$17h0123456789abcdefE",
              "_RINvNtCs1_4core3mem4dropNtB2_1AE", "_ZN1a1fIJilEEEvDpNS_1bIT_S2_EE.isra.0"]
    producers = re.findall(r"DW_AT_producer.*\): (.*)",
                           samples.project.run("readelf --debug-dump=info", samples["pie"]))
    kinds = [["4,096", "1.5 MiB", "0x10", "2%"], ["1h30m", "2 min", "90"],
             ["-c 'a b.c' -DX=\"1\" -MD -o a.o", "a.o -x c b -Wl,-T,x.ld -u f -lm -shared"],
             producers + ["clang version 19.1.7 /bin/clang -Os -c a.c"], names, names + ["é|`=;-"],
             ["Memory map\n.text 0x10 0x4\n .text.f\n    0x10 0x4 a.a(b.o)\n",
              "VMA LMA Size\n10 10 4 4 .text\n10 10 4 4         a.o:(.text)\n", "trace: (a.a)b.o"],
             ['SECTIONS { INCLUDE "a" .t : { KEEP(*a.o(EXCLUDE_FILE(b.o) .t*)) x = 1; } } /* */'],
             ['# 1 "a.h" 3\n[[gnu::used]] int a __attribute__((section(".a"))) = 1.5;\n'
              'void f(char *p, int n) { for (;;) *p++ = 0; R"x(a)x"; }']]
    for kind, texts in enumerate(kinds):
        yield from (bytes([kind]) + each.encode() for each in texts)


if __name__ == "__main__":
    target, folder = sys.argv[1:]
    with tempfile.TemporaryDirectory() as root:
        seeds = {"binary": binary, "dwarf": dwarf, "snapshot": snapshot, "recording": recording,
                 "text": text}[target](Samples(root))
        Project(folder).write({f"seed-{index}": seed for index, seed in enumerate(seeds)})
