#!/usr/bin/env python3
"""Runs each command on a generated input and on one ten times as large, and prints the ratios.

usage: bench/scaling.py [SHAPE...]
Exits with 1 if CPU time or memory grows more than twice as fast as the input.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import corpus
from corpus import output_of
from timing import measure

LINK = ("g++", "-fuse-ld=lld", "-B/usr/lib/llvm-19/bin")
COMMANDS = ("FILE", "size --by symbol -n 0 --format json FILE", "size --by unit,inline FILE",
            "waste FILE", "why last FILE", "why --top FILE", "diff FILE FILE",
            "snapshot -o /dev/null FILE", "--format html FILE")
UNIT = """
    extern "C" int puts(const char *);
    static const int table[16] = {1, 2, 3};
    namespace {
    struct Widget { int x; Widget() : x(puts("made")) {} virtual ~Widget() { puts("gone"); } };
    }
    static Widget widget;
    __attribute__((used)) static int work(int x) { if (x > 99) __builtin_abort(); return table[x]; }
"""


def function(name: str, callee: str, number: int = 0) -> str:
    return (f".globl {name}\n.type {name}, @function\n{name}: mov ${number}, %eax\n"
            f"call {callee}\nret\n.size {name}, . - {name}\n")


def assemble(path: Path, text: str) -> Path:
    path.with_suffix(".s").write_text(text + '.section .note.GNU-stack, "", @progbits\n')
    output_of("clang-19", "-c", path.with_suffix(".s"), "-o", path.with_suffix(".o"))
    path.with_suffix(".s").unlink()
    return path.with_suffix(".o")


def ends(first: str) -> str:
    return function("main", first) + function("last", "abort")


def chain_of(count: int, before: str = "") -> str:
    """All the functions have the same bytes, and only their place in the chain tells them apart."""
    return ends("f0") + "".join(
        before.format(n) + function(f"f{n}", f"f{n + 1}" if n + 1 < count else "last")
        for n in range(count))


def chain(path: Path, count: int) -> None:
    output_of(*LINK, assemble(path, chain_of(count)), "-o", path)


def symbols(path: Path, count: int) -> None:
    """A tree of calls, in which many functions are alike and half are dead."""
    def name(n: int) -> str:
        return f"_ZN5space9Class{n % 9973:04}8f{n:07}Ei"
    text = "".join(function(name(n), name(2 * n) if 2 * n < count else "last", n % 1000)
                   for n in range(1, count))
    table = "".join(f".quad {name(n)}\n" for n in range(count // 2 + 1, count, 2))
    output_of(*LINK, assemble(path, ends("table") + text + ".data\ntable:\n" + table), "-o", path)


def units(path: Path, count: int) -> None:
    """Every unit has the same local names, as those that include one header do."""
    path.with_suffix(".cpp").write_text(UNIT)
    output_of("g++", "-g", "-O2", "-c", path.with_suffix(".cpp"), "-o", f"{path}.unit")
    path.with_suffix(".list").write_text(f'"{path}.unit"\n' * count)
    output_of(*LINK, assemble(path, ends("last")), f"-Wl,@{path.with_suffix('.list')}", "-o", path)


def members(path: Path, count: int) -> None:
    template = assemble(path, function("f0000000", "g0000000")).read_bytes()
    with path.open("wb") as archive:
        archive.write(b"!<arch>\n")
        for n in range(count):
            callee = b"f%07d" % (n + 1) if n + 1 < count else b"last\0\0\0\0"
            member = template.replace(b"f0000000", b"f%07d" % n).replace(b"g0000000", callee)
            archive.write(b"%-48s%-10d`\n" % (b"m%d.o/" % n, len(member)) + member)


def sections(path: Path, count: int) -> None:
    assemble(path, chain_of(count, '.section .text.f{}, "ax"\n')).rename(path)


def linked_sections(path: Path, count: int) -> None:
    output_of(*LINK, assemble(path, chain_of(count, '.section code{}, "ax"\n')), "-o", path)
    output_of("llvm-objcopy-19", "--only-keep-debug", path, f"{path}.debug")
    output_of("llvm-objcopy-19", "--strip-all", f"--add-gnu-debuglink={path}.debug", path)


SHAPES: dict[str, tuple[Callable[[Path, int], None], int]] = {
    "symbols": (symbols, 100_000), "chain": (chain, 100_000), "units": (units, 5_000),
    "members": (members, 5_000), "sections": (sections, 30_000),
    "linked-sections": (linked_sections, 6_000),
}


def generated(shape: str, count: int) -> Path:
    path = corpus.CACHE / "generated" / f"{shape}-{count}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # A child starts with its parent's peak of memory, so this process must stay small.
        with ProcessPoolExecutor(1) as other:
            other.submit(SHAPES[shape][0], path, count).result()
    return path


def main() -> int:
    print("| Input | " + " | ".join(f"`{command}`" for command in COMMANDS) + " |")
    print("|---" + "|--:" * len(COMMANDS) + "|")
    worst = 0.0
    for shape in sys.argv[1:] or SHAPES:
        count = SHAPES[shape][1]
        print(f"| {10 * count:,} {shape} |", end="")
        for command in COMMANDS:
            small, large = (
                measure((corpus.TARE, *(generated(shape, each) if word == "FILE" else word
                                        for word in command.split())), runs)
                for each, runs in ((count, 3), (10 * count, 1)))
            growth = large.cpu_seconds / small.cpu_seconds, large.mebibytes / small.mebibytes
            worst = max(worst, *growth)
            print(f" {large.cpu_seconds:.1f} s, {growth[0]:.0f}x / {growth[1]:.0f}x |", end="",
                  flush=True)
        print()
    return 0 if worst <= 20 else 1


if __name__ == "__main__":
    sys.exit(main())
