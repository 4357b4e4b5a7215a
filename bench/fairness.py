#!/usr/bin/env python3
"""Builds a program many ways, one setting at a time, and counts what `tare diff` catches.

usage: bench/fairness.py [--verbose]
Prints a Markdown table. Exits with 1 if under 95% is caught, or a fair pair raises an alarm.
"""

import hashlib
import json
import shlex
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

import corpus

FOLDER = corpus.CACHE / "fairness"
SOURCES = Path(__file__).resolve().parent / "programs" / "inventory"
COMPILERS = {"GCC 11": ("gcc-11", "g++-11"), "GCC 12": ("gcc", "g++"),
             "Clang 19": ("clang-19", "clang++-19")}
LINKERS = ["bfd", "gold", "lld", "mold"]


@dataclass(frozen=True)
class Build:
    compiler: str
    linker: str
    cxx: bool
    shared: bool
    compile_options: str = ""
    link_options: str = ""
    edit: str = ""

    def driver(self) -> list[str]:
        return [COMPILERS[self.compiler][self.cxx], "-g", "-O2", "-ffunction-sections",
                *(["-fPIC"] if self.shared else []), *shlex.split(self.compile_options)]


@dataclass(frozen=True)
class Change:
    title: str
    what: str | None  # None for a fair pair.
    build: Build


def folder_for(key: object) -> Path:
    return FOLDER / hashlib.sha1(repr(key).encode()).hexdigest()[:12]


@cache
def objects_of(build: Build) -> list[Path]:
    """Each set of objects is made in a folder of its own, as separate checkouts would be."""
    folder = folder_for(build)
    if not folder.exists():
        shutil.copytree(SOURCES, folder)
        if build.edit:
            with (folder / "report.c").open("a") as source:
                source.write(build.edit)
        names = ["main.c", "stock.c", "report.c", *(["shapes.cpp"] if build.cxx else [])]
        corpus.output_of(*build.driver(), "-x", "c++" if build.cxx else "c", "-c", *names,
                         cwd=folder)
    return sorted(folder.glob("*.o"))


def link(build: Build) -> Path:
    objects = objects_of(replace(build, linker="", link_options=""))
    output = folder_for(build).with_suffix(".out")
    if not output.exists():
        corpus.output_of(*build.driver(), f"-fuse-ld={build.linker}", "-B/usr/lib/llvm-19/bin",
                         *(["-shared"] if build.shared else []), *objects,
                         *shlex.split(build.link_options), "-o", output)
    return output


def changes_of(base: Build) -> list[Change]:
    def compiled(options: str, what: str, title: str = "") -> Change:
        return Change(title or f"`{options}`", what, replace(base, compile_options=options))

    def linked(options: str, what: str) -> Change:
        return Change(f"`{options}`", what, replace(base, link_options=options))

    changes = [
        *(Change("Another compiler", "compiler", replace(base, compiler=other))
          for other in COMPILERS if other != base.compiler),
        *(Change("Another linker", "linker", replace(base, linker=other))
          for other in LINKERS if other != base.linker),
        *(compiled(level, "optimisation") for level in ("-O0", "-O1", "-O3", "-Os")),
        compiled("-std=c++11" if base.cxx else "-std=c99", "standard", "An older `-std`"),
        compiled("-fno-function-sections", "function-sections"),
        compiled("-fstack-protector-strong", "hardening"),
        compiled("-D_FORTIFY_SOURCE=2", "hardening"),
        compiled("-g0", "debug-info"),
        linked("-Wl,--gc-sections", "gc-sections"),
        linked("-Wl,-z,now", "hardening"),
        linked("-s", "stripped"),
        Change("Fair: a function added", None, replace(base, edit=(
            "int added(int n) { char t[80]; return snprintf(t, 80, \"%d\", n) + t[n]; }"))),
        Change("Fair: a comment added", None, replace(base, edit="/* A note. */\n")),
        Change("Fair: warnings and a seed", None,
               replace(base, compile_options="-Wall -Wextra -frandom-seed=7")),
    ]
    # lld cannot run GCC's link-time optimiser.
    if base.linker != "lld" or base.compiler.startswith("Clang"):
        changes.append(compiled("-flto", "lto"))
    if base.cxx:
        changes += [compiled("-fno-exceptions", "exceptions"), compiled("-fno-rtti", "rtti"),
                    compiled("-std=c++20", "standard")]
    if not base.shared:
        changes.append(Change("`-no-pie`", "pie", replace(
            base, compile_options="-fno-pie", link_options="-no-pie")))
    return changes


def judge(base: Build) -> list[tuple[Change, bool]]:
    results = []
    for change in changes_of(base):
        report = json.loads(corpus.output_of(corpus.TARE, "diff", "--format=json", "-j1",
                                             link(base), link(change.build)))
        found = {mismatch["what"] for mismatch in report["mismatches"]}
        right = change.what in found if change.what else not found
        if "--verbose" in sys.argv and (not right or len(found) > 1):
            print(change.build, report["mismatches"], file=sys.stderr)
        results.append((change, right))
    return results


def main() -> int:
    FOLDER.mkdir(parents=True, exist_ok=True)
    right: Counter[tuple[str, str]] = Counter()
    tried: Counter[tuple[str, str]] = Counter()

    # Builds that share objects stay on one thread.
    def judge_all(cxx: bool) -> list[tuple[Build, list[tuple[Change, bool]]]]:
        bases = [Build(compiler, linker, cxx, shared)
                 for compiler, linker, shared in product(COMPILERS, LINKERS, (False, True))]
        return [(base, judge(base)) for base in bases]

    with ThreadPoolExecutor() as pool:
        for base, results in (each for half in pool.map(judge_all, (True, False)) for each in half):
            for change, correct in results:
                tried[change.title, base.compiler] += 1
                right[change.title, base.compiler] += correct
    titles = sorted(dict.fromkeys(title for title, _ in tried), key=lambda t: t.startswith("Fair"))
    print(f"| Change | {' | '.join(COMPILERS)} |\n|---|{'--:|' * len(COMPILERS)}")
    for title in titles:
        cells = (f"{right[title, name]} of {tried[title, name]}" for name in COMPILERS)
        print(f"| {title} | {' | '.join(cells)} |")
    fair = [key for key in tried if key[0].startswith("Fair")]
    alarms = sum(tried[key] - right[key] for key in fair)
    caught, changed = (sum(counts[key] for key in tried if key not in fair)
                       for counts in (right, tried))
    print(f"\nCaught {caught} of {changed} changed settings ({caught / changed:.1%}), with "
          f"{alarms} false alarms in {sum(tried[key] for key in fair)} fair pairs.")
    return 0 if caught >= 0.95 * changed and alarms == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
