#!/usr/bin/env python3
"""Runs `tare fix` on real C++ packages and on a generated project, and prints Markdown tables.

usage: bench/fix.py [NAME...]   where `generated` is the project of 300 units
Exits with 1 if a target is missed.
"""

import argparse
import json
import random
import shlex
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import corpus
import packages
from packages import Recipe
from shrink import TARE, cpu_seconds, fresh_copy, recording

MOST_BUILDS = 2


@dataclass(frozen=True)
class Case:
    recipe: Recipe
    private: str = ""
    by_hand: int = 0  # Stripped bytes that the best fix by hand saves.


def with_cmake(name: str, target: str, options: str, test: str) -> Recipe:
    return Recipe(name, target, f"cmake -B build -DCMAKE_BUILD_TYPE=Release {options}",
                  "cmake --build build", test, needs=("cmake",))


def at_o2(name: str) -> Recipe:
    """As it was built when it was fixed by hand."""
    recipe = packages.RECIPES[name]
    flags = "-DCMAKE_CXX_FLAGS_RELEASE='-O2 -ffunction-sections -fdata-sections'"
    return replace(recipe, configure=f"{recipe.configure} {flags}")


CTEST = "ctest --test-dir build --no-tests=error"
CASES = {case.recipe.name: case for case in [
    Case(at_o2("yaml-cpp"), "src/*", 12_288),
    Case(at_o2("bamtools"), "SamConstants.h", 8_192),
    Case(packages.RECIPES["btop"], "", 57_184),
    Case(with_cmake("uchardet", "build/src/libuchardet.so.0.0.7", "-DBUILD_STATIC=OFF", CTEST),
         "src/*"),
    Case(with_cmake("muparser", "build/libmuparser.so.2.3.3",
                    "-DENABLE_SAMPLES=OFF -DENABLE_OPENMP=OFF", CTEST), "include/*"),
    Case(with_cmake("primesieve", "build/primesieve", "-DBUILD_SHARED_LIBS=OFF",
                    "build/primesieve 1e9 --quiet | grep -x 50847534")),
]}


def fix(folder: Path, *options: str) -> tuple[dict[str, Any], float]:
    """Applies the patch. Returns the report, and the CPU time."""
    command = shlex.join([TARE, "fix", "--apply", "--format", "json", *options])
    seconds = cpu_seconds(f"{command} >tare-report.json", folder)
    return json.loads((folder / "tare-report.json").read_text()), seconds


def stripped_bytes(path: Path) -> int:
    copy = path.with_name("tare-stripped")
    corpus.output_of("strip", "-o", copy, path)
    return copy.stat().st_size


def report_package(case: Case) -> bool:
    """The sizes and the test are those of a real build of the patched sources."""
    recipe = case.recipe
    with fresh_copy(recipe) as folder:
        build_seconds = cpu_seconds(recording(recipe), folder)
        before = stripped_bytes(folder / recipe.target)
        report, seconds = fix(folder, recipe.target,
                              *(["--private", case.private] if case.private else []))
        packages.shell(f"{recipe.build} && {{ {recipe.test}; }}", folder)
        saved = before - stripped_bytes(folder / recipe.target)
    loaded = report["before"]["loaded_bytes"] - report["after"]["loaded_bytes"]
    remedies = ", ".join(sorted({entry["remedy"] for entry in report["fixed"]}))
    by_hand = f"{case.by_hand:,}" if case.by_hand else ""
    print(f"| {recipe.name} | {before:,} | {saved:,} | {by_hand} "
          f"| {loaded:,} | {len(report['fixed'])} {remedies} | {len(report['skipped'])} "
          f"| {seconds / build_seconds:.2f}x |", flush=True)
    return (saved >= case.by_hand and before - saved == report["after"]["stripped_bytes"]
            and seconds <= MOST_BUILDS * build_seconds)


def generate(folder: Path, by_hand: bool) -> None:
    """Three headers of tables and two of strings. Each unit uses some of each kind."""
    numbers = random.Random(7)
    folder.mkdir()
    for header in range(3):
        (folder / f"tables{header}.h").write_text("#pragma once\n" + "".join(
            f"{'inline' if by_hand else 'static'} const int table{header}_{index}[] = "
            f"{{{', '.join(str(numbers.randrange(999)) for _ in range(64))}}};\n"
            for index in range(200)))
    kind = "constexpr std::string_view" if by_hand else "const std::string"
    for header in range(2):
        (folder / f"names{header}.h").write_text("#pragma once\n#include <string>\n" + "".join(
            f'{kind} name{header}_{index} = "{"n" * numbers.randrange(30)}{header}.{index}";\n'
            for index in range(200)))
    units = range(300)
    for unit in units:
        terms = [f"table{unit % 3}_{index}[at % 64]" for index in numbers.sample(range(200), 40)]
        terms += [f"(word == name{unit % 2}_{index})" for index in numbers.sample(range(200), 3)]
        (folder / f"unit{unit}.cpp").write_text(
            f'#include "names{unit % 2}.h"\n#include "tables{unit % 3}.h"\n'
            f"int unit{unit}(const std::string &word, unsigned at) {{\n"
            f"  return {' + '.join(terms)};\n}}\n")
    (folder / "main.cpp").write_text(
        "#include <cstdio>\n#include <string>\n"
        + "".join(f"int unit{unit}(const std::string &, unsigned);\n" for unit in units)
        + "int main(int count, char **words) {\n"
        + "".join(f'  std::printf("%d\\n", unit{unit}(words[count - 1], count));\n'
                  for unit in units)
        + "}\n")
    (folder / "Makefile").write_text(
        "CXXFLAGS = -std=c++17 -O2\n"
        "app: $(patsubst %.cpp,%.o,$(wildcard *.cpp))\n\t$(CXX) $^ -o $@\n")


def table_bytes(program: Path) -> int:
    """With their entries in the symbol table."""
    rows = map(str.split, corpus.output_of("nm", "-SC", program).splitlines())
    return sum(int(row[1], 16) + 24 for row in rows
               if len(row) == 4 and row[3].startswith("table"))


def report_generated() -> bool:
    with tempfile.TemporaryDirectory(prefix="tare-bench-") as scratch:
        plain, ideal = Path(scratch) / "plain", Path(scratch) / "ideal"
        generate(plain, by_hand=False)
        generate(ideal, by_hand=True)
        packages.shell("make -j$(nproc)", ideal)
        build_seconds = cpu_seconds(f"{shlex.quote(TARE)} record -- make -j$(nproc)", plain)
        app = plain / "app"
        before = app.stat().st_size, table_bytes(app), corpus.output_of(app, "n0.1")
        waste = json.loads(corpus.output_of(TARE, "waste", app, "--format", "json", "-n", "0"))
        _, seconds = fix(plain)
        packages.shell("make -B -j$(nproc)", plain)
        saved = before[0] - app.stat().st_size
        possible = before[0] - (ideal / "app").stat().st_size
        in_tables = before[1] - table_bytes(app)
        same = corpus.output_of(app, "n0.1") == before[2]
    print(f"\nGenerated: {saved:,} of {possible:,} wasted bytes removed ({saved / possible:.1%}), "
          f"in {seconds / build_seconds:.2f}x the CPU time of a clean build.")
    met = same and saved >= 0.95 * possible and seconds <= MOST_BUILDS * build_seconds
    for kind, real, tolerance in [("duplicate-data", in_tables, 0.05),
                                  ("static-init", saved - in_tables, 0.25)]:
        predicted = sum(each["file_bytes"] for each in waste["findings"] if each["kind"] == kind)
        print(f"{kind}: predicted {predicted:,}, saved {real:,} ({predicted / real - 1:+.1%})")
        met &= abs(predicted / real - 1) <= tolerance
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description="Runs `tare fix` on real and generated projects.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join([*CASES, "generated"]))
    names = parser.parse_args().names or [*CASES, "generated"]
    for name in set(names) - {*CASES, "generated"}:
        parser.error(f"unknown package: {name}")
    print("| Package | Stripped | Saved | By hand | Loaded bytes saved | Fixed | Skipped | Time |\n"
          "|---|--:|--:|--:|--:|---|--:|--:|")
    met = [report_generated() if name == "generated" else report_package(CASES[name])
           for name in names]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
