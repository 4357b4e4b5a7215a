#!/usr/bin/env python3
"""Merges real programs, builds and tests each with both compilers, and prints Markdown tables.

usage: bench/merge.py [NAME...] [--part packages|sizes|library|scaling]...
Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import corpus
import packages
from packages import Recipe
from shrink import TARE, cpu_seconds, fresh_copy, recording

Report = dict[str, Any]
CLANG = "clang-19"
MOST_CPU = 2.0
UNIT_COUNTS = (75, 150, 300)
# The time for each unit may grow by this much from the smallest program to the largest.
MOST_GROWTH = 1.25


def merge(folder: Path, *args: str) -> Report:
    """The merged file is alone in the folder `merged`, beside the project."""
    output = folder.parent / "merged" / "merged.c"
    shutil.rmtree(output.parent, ignore_errors=True)
    output.parent.mkdir()
    report: Report = json.loads(
        corpus.output_of(TARE, "merge", "-o", output, "--format", "json", *args, cwd=folder))
    return report


def warnings_of(command: str, folder: Path) -> Counter[str]:
    result = subprocess.run(command, shell=True, cwd=folder, check=True, text=True,
                            errors="replace", capture_output=True)
    return Counter(re.findall(r"warning: .*?(\[-W\S+\])?$", result.stderr, re.M))


def unit_commands(folder: Path, report: Report, compiler: str, *more: str) -> str:
    """A script that compiles each merged unit as the build did, but with this compiler."""
    database = folder.parent / "compile_commands.json"
    corpus.output_of(TARE, "record", "--compile-commands", database, cwd=folder)
    lenient = [flag for flag in report["compile_flags"] if flag.startswith("-Wno-error")]
    commands: dict[Path, str] = {}
    for entry in json.loads(database.read_text()):
        words = entry["arguments"][1:]
        if "-o" in words:
            del words[words.index("-o"):words.index("-o") + 2]
        commands.setdefault(Path(entry["directory"], entry["file"]).resolve(),
                            f"cd {shlex.quote(entry['directory'])} && "
                            + shlex.join([compiler, *words, *lenient, *more]))
    return " && ".join(commands[(folder / unit).resolve()] for unit in report["units"])


def build_alone(folder: Path, report: Report, compiler: str) -> int:
    """Builds merged/product. Returns the number of -Wall warnings that the units did not have."""
    new = warnings_of(shlex.join([compiler, "-Wall", *report["compile_flags"], "merged.c",
                                  *report["link_flags"], "-o", "product"]),
                      folder.parent / "merged")
    if new:
        # Clang's warnings do not depend on its optimiser.
        stop = ["-fsyntax-only", "-ferror-limit=0"] if compiler == CLANG else ["-o/dev/null"]
        new -= warnings_of(unit_commands(folder, report, compiler, "-Wall", *stop), folder)
    return new.total()


def report_packages(recipes: Sequence[Recipe]) -> bool:
    print("| Package | Units | Lines | Renamed | Conflicts | Tests | New warnings | Turned off "
          "| CPU | Of Clang's |\n|---|--:|--:|--:|--:|---|--:|---|--:|--:|")
    met = True
    for recipe in recipes:
        with fresh_copy(recipe) as folder:
            packages.shell(recording(recipe), folder)
            report = merge(folder, recipe.target, "--test", recipe.test)
            check = unit_commands(folder, report, CLANG, "-fsyntax-only", "-w")
            ratio = report["own_cpu_seconds"] / cpu_seconds(check, folder)
            warnings = sum(build_alone(folder, report, compiler) for compiler in ("gcc", CLANG))
            # tare has tested what GCC builds.
            shutil.copy(folder.parent / "merged/product", folder / recipe.target)
            packages.shell(recipe.test, folder)
            lines = (folder.parent / "merged/merged.c").read_bytes().count(b"\n")
            print(f"| {recipe.name} | {len(report['units'])} | {lines:,} "
                  f"| {len(report['renamed'])} | {len(report['conflicts'])} "
                  f"| {'pass' if report['tested'] else 'in doubt'} | {warnings} "
                  f"| {', '.join(report['ignored_warnings'])} "
                  f"| {report['own_cpu_seconds']:.2f} s | {ratio:.2f}x |", flush=True)
            met &= report["tested"] and warnings == 0 and ratio <= MOST_CPU
    return met


def report_sizes(recipes: Sequence[Recipe]) -> bool:
    print("| Loaded bytes at -Os | Separate | LTO | Merged | Of LTO |\n|---|--:|--:|--:|--:|")
    ratios = []
    for recipe in recipes:
        with fresh_copy(recipe) as folder:
            # Not every build obeys CFLAGS, so the level is added on the way to the compiler.
            for name in ("cc", "gcc"):
                script = folder.parent / name
                script.write_text(f'#!/bin/sh\nexec {shutil.which(name)} "$@" -Os\n')
                script.chmod(0o755)
            path = shlex.quote(f"{folder.parent}:{os.environ['PATH']}")
            packages.shell(f"PATH={path} {recording(recipe)}", folder)
            report = merge(folder, recipe.target)
            if "-Os" not in report["compile_flags"]:
                sys.exit(f"{recipe.name}: was not built at -Os")
            sizes = [report[build]["loaded_bytes"] for build in ("separate", "lto", "merged")]
            ratios.append(sizes[2] / sizes[1])
            print(f"| {recipe.name} | {' | '.join(f'{size:,}' for size in sizes)} "
                  f"| {ratios[-1]:.4f} |", flush=True)
    print(f"| Geometric mean | | | | **{geometric_mean(ratios):.4f}** |")
    return geometric_mean(ratios) <= 1


def report_library() -> bool:
    """zlib's own example program runs on the merged file and its single header."""
    recipe = packages.RECIPES["zlib"]
    with fresh_copy(recipe) as folder:
        packages.shell(recording(recipe), folder)
        alone = folder.parent / "merged"
        report = merge(folder, "libz.a", "--api", "zlib.h", "--header", str(alone / "zlib.h"))
        shutil.copy(folder / "test/example.c", alone)
        for compiler in ("gcc", CLANG):
            packages.shell(shlex.join([compiler, *report["compile_flags"], "merged.c", "example.c",
                                       "-o", "example"]) + " && ./example", alone)
    print(f"zlib as a library: {len(report['units'])} units, {len(report['made_static'])} symbols "
          f"made static. Its example passes with GCC and Clang.")
    return bool(report["made_static"])


def report_scaling() -> bool:
    print("| Generated units | CPU | For each | Of Clang's |\n|--:|--:|--:|--:|")
    each = []
    met = True
    for count in UNIT_COUNTS:
        with tempfile.TemporaryDirectory(prefix="tare-bench-") as scratch:
            folder = Path(scratch, "program")
            folder.mkdir()
            corpus.output_of(sys.executable, corpus.ROOT / "test/colliding.py", "1", str(count),
                             folder)
            sources = sorted(path.name for path in folder.glob("*.c"))
            seconds = merge(folder, *sources)["own_cpu_seconds"]
            ratio = seconds / cpu_seconds(shlex.join([CLANG, "-fsyntax-only", "-w", *sources]),
                                          folder)
            each.append(seconds / count)
            print(f"| {count} | {seconds:.2f} s | {each[-1] * 1000:.1f} ms | {ratio:.2f}x |",
                  flush=True)
            met &= ratio <= MOST_CPU
    return met and each[-1] <= each[0] * MOST_GROWTH


def main() -> int:
    known = {recipe.name: recipe for recipe in packages.C_PROGRAMS + packages.MORE_C}
    parser = argparse.ArgumentParser(description="Merges real programs, and tests the results.")
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"{', '.join(known)}; by default all, or for sizes the first eight")
    parser.add_argument("--part", action="append",
                        choices=("packages", "sizes", "library", "scaling"), help="by default, all")
    options = parser.parse_args()
    for name in options.names:
        if name not in known:
            parser.error(f"unknown package: {name}")
    chosen = [known[name] for name in options.names]
    parts = {"packages": lambda: report_packages(chosen or list(known.values())),
             "sizes": lambda: report_sizes(chosen or packages.C_PROGRAMS),
             "library": report_library, "scaling": report_scaling}
    met = True
    for part in options.part or parts:
        met &= parts[part]()
        print()
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
