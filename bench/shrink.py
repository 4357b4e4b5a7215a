#!/usr/bin/env python3
"""Records and shrinks real programs, with and without trades, and prints Markdown tables.

usage: bench/shrink.py [NAME...] [--time-limit 60s] [--no-test] [--overhead | --recipe]
Exits with 1 if a target is missed, or a result that should be tested is not.
--recipe compares each result with a rebuild that uses the usual size flags, and exits with 1 if a
result is larger although its report rejects no step.
"""

import argparse
import hashlib
import json
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean

import corpus
import packages
from packages import Recipe

RUNS = 3
TRADES = "unwind,section-headers,shared-segment,newer-libc"
GOALS = {"": 0.68, TRADES: 0.555}
MOST_OVERHEAD = 1.05
USUAL_FLAGS = "-Os -flto -ffunction-sections -fdata-sections -Wl,--gc-sections"
USUAL_SIZE_CACHE = corpus.CACHE.resolve() / "usual-recipe-sizes"
# Commands run in other folders, where a relative path would not be found.
TARE = str(Path(shutil.which(corpus.TARE) or corpus.TARE).resolve())


@dataclass(frozen=True)
class Size:
    file: int
    memory: int
    file_backed: int


@dataclass(frozen=True)
class Result:
    name: str
    before: Size
    after: Size
    search_seconds: float
    run_time: float | None  # Relative to the original's.
    tested: bool
    rejections: list[str]


@contextmanager
def fresh_copy(recipe: Recipe) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="tare-bench-") as scratch:
        yield packages.configured(recipe, Path(scratch) / recipe.name)


def recording(recipe: Recipe) -> str:
    return shlex.join([TARE, "record", "--", "sh", "-c", recipe.build])


def file_backed_bytes(path: Path) -> int:
    """From segments, since a result may have no section headers. Headers are counted too."""
    rows = map(str.split, corpus.output_of("readelf", "-lW", path).splitlines())
    return sum(int(row[4], 16) for row in rows if row[:1] == ["LOAD"])


def cpu_seconds(command: str, folder: Path) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = spent()
    packages.shell(command, folder)
    return spent() - start


def relative_run_time(recipe: Recipe, folder: Path, product: Path) -> float | None:
    if not recipe.workload:
        return None
    target = folder / recipe.target
    original = Path(shutil.copy2(target, folder.parent / "original"))
    times: dict[Path, list[float]] = {product: [], original: []}
    # The original goes last, so that it is in place afterwards.
    for program in [product, original] * RUNS:
        shutil.copy2(program, target)
        times[program].append(cpu_seconds(recipe.workload, folder))
    return min(times[product]) / min(times[original])


def shrink(recipe: Recipe, folder: Path, options: Sequence[str]) -> Result:
    stripped, product = folder.parent / "stripped", folder.parent / "product"
    corpus.output_of("strip", "-o", stripped, folder / recipe.target)
    product.unlink(missing_ok=True)
    process = subprocess.run(
        [TARE, "shrink", recipe.target, "-o", str(product), "--format", "json", *options],
        cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    if process.returncode != 0:
        sys.exit(f"{recipe.name}: tare shrink exited with {process.returncode}")
    report = json.loads(process.stdout)

    def size(path: Path, side: str) -> Size:
        return Size(path.stat().st_size, report[side]["memory_bytes"], file_backed_bytes(path))

    return Result(recipe.name, size(stripped, "before"), size(product, "after"),
                  report["search_seconds"], relative_run_time(recipe, folder, product),
                  report["tested"],
                  [f"{step['name']}: {step['reason']}" for step in report["rejected"]])


def print_table(results: Sequence[Result]) -> float:
    """Returns the mean ratio of file sizes."""
    print("| Package | Stripped | Shrunk | Ratio | Loaded | Ratio | File-backed | Ratio "
          "| Search | Run time | Tested |\n|---|" + "--:|" * 9 + "---|")
    rows = []
    for each in results:
        sizes = [(each.before.file, each.after.file), (each.before.memory, each.after.memory),
                 (each.before.file_backed, each.after.file_backed)]
        rows.append([after / before for before, after in sizes])
        cells = " | ".join(f"{after:,} | {after / before:.3f}" for before, after in sizes)
        run_time = f"{each.run_time:.2f}x" if each.run_time else ""
        print(f"| {each.name} | {each.before.file:,} | {cells} | {each.search_seconds:.0f} s "
              f"| {run_time} | {'yes' if each.tested else 'no'} |")
    file, memory, file_backed = map(geometric_mean, zip(*rows))
    run_times = [each.run_time for each in results if each.run_time]
    run_time = f"{geometric_mean(run_times):.2f}x" if run_times else ""
    print(f"| Geometric mean | | | **{file:.3f}** | | {memory:.3f} | | {file_backed:.3f} | "
          f"| {run_time} | |")
    return file


def report_sizes(recipes: Sequence[Recipe], time_limit: str | None, test: bool) -> bool:
    results: dict[str, list[Result]] = {trades: [] for trades in GOALS}
    for recipe in recipes:
        with fresh_copy(recipe) as folder:
            packages.shell(recording(recipe), folder)
            for trades in GOALS:
                print(f"{recipe.name}, trading {trades or 'nothing'}", file=sys.stderr)
                options = {"--allow": trades, "--time-limit": time_limit,
                           "--test": recipe.test if test else None}
                results[trades].append(shrink(recipe, folder, [
                    word for name, value in options.items() if value for word in (name, value)]))
    met = True
    for trades, goal in GOALS.items():
        print(f"\nWith `--allow {trades}`:\n" if trades else "By default:\n")
        met &= print_table(results[trades]) <= goal
        met &= not test or all(each.tested for each in results[trades])
    return met


def write_compiler_wrappers(wrapper_directory: Path) -> None:
    """Each wrapper appends $TARE_EXTRA_FLAGS, and creates the file `used` if that is not empty."""
    marker = shlex.quote(str(wrapper_directory / "used"))
    for name in ("cc", "gcc", "c++", "g++"):
        wrapper = wrapper_directory / name
        wrapper.write_text(f'#!/bin/sh\ntest -z "$TARE_EXTRA_FLAGS" || : >{marker}\n'
                           f'exec {shlex.quote(str(shutil.which(name)))} "$@" $TARE_EXTRA_FLAGS\n')
        wrapper.chmod(0o755)


def measure_usual_size(recipe: Recipe) -> int:
    """Builds the target with USUAL_FLAGS after the package's own, and returns its stripped size."""
    with tempfile.TemporaryDirectory(prefix="tare-wrappers-") as wrapper_directory:
        write_compiler_wrappers(Path(wrapper_directory))
        # CMake stores the compiler's path, so configuring uses the wrappers too, without flags.
        set_path = f'export PATH={shlex.quote(wrapper_directory)}:"$PATH"; '
        with fresh_copy(replace(recipe, configure=set_path + recipe.configure)) as source_directory:
            packages.shell(f"{set_path}export TARE_EXTRA_FLAGS='{USUAL_FLAGS}'; {recipe.build}",
                           source_directory)
            if not Path(wrapper_directory, "used").exists():
                sys.exit(f"{recipe.name}: the build ran no compiler wrapper in {wrapper_directory}")
            corpus.output_of("strip", source_directory / recipe.target)
            return (source_directory / recipe.target).stat().st_size


def get_usual_size(recipe: Recipe) -> int:
    """Caches measure_usual_size by package version, build commands, flags and toolchain version."""
    package_files = packages.downloaded(recipe.source or recipe.name).iterdir()
    cache_key = json.dumps([
        sorted(path.name for path in package_files), recipe.target, recipe.configure, recipe.build,
        USUAL_FLAGS, [corpus.output_of(tool, "--version") for tool in ("gcc", "ld")]])
    digest = hashlib.sha256(cache_key.encode()).hexdigest()[:16]
    cache_file = USUAL_SIZE_CACHE / f"{recipe.name}-{digest}"
    if not cache_file.exists():
        size = measure_usual_size(recipe)
        USUAL_SIZE_CACHE.mkdir(parents=True, exist_ok=True)
        cache_file.write_text(f"{size}\n")
    return int(cache_file.read_text())


def compare_with_usual_recipe(recipes: Sequence[Recipe], time_limit: str | None,
                              test: bool) -> bool:
    """Returns False if a result is larger without a rejected step, or is untested with `test`."""
    print("| Package | Stripped | Usual recipe | Shrunk | Shrunk / usual | Tested "
          "| Rejected steps, if larger |\n|---|--:|--:|--:|--:|---|---|", flush=True)
    ratios = []
    passed = True
    for recipe in recipes:
        usual_size = get_usual_size(recipe)
        options = ["--time-limit", time_limit] if time_limit else []
        if test:
            options += ["--test", recipe.test]
        with fresh_copy(recipe) as source_directory:
            packages.shell(recording(recipe), source_directory)
            result = shrink(recipe, source_directory, options)
        reasons = ""
        if result.after.file > usual_size:
            reasons = "; ".join(result.rejections).replace("|", r"\|").replace("\n", " ")
            reasons = reasons or "**None reported**"
            passed &= bool(result.rejections)
        passed &= result.tested or not test
        ratios.append(result.after.file / usual_size)
        print(f"| {recipe.name} | {result.before.file:,} | {usual_size:,} | {result.after.file:,} "
              f"| {ratios[-1]:.3f} | {'yes' if result.tested else 'no'} | {reasons} |", flush=True)
    print(f"| Geometric mean | | | | **{geometric_mean(ratios):.3f}** | | |")
    return passed


def clean_build_seconds(recipe: Recipe, command: str) -> float:
    with fresh_copy(recipe) as folder:
        start = time.perf_counter()
        packages.shell(command, folder)
        return time.perf_counter() - start


def report_overhead(recipes: Sequence[Recipe]) -> bool:
    print("| Package | Plain | Recorded | Added |\n|---|--:|--:|--:|")
    ratios = []
    for recipe in recipes:
        # Alternating, so that a busy spell slows both alike.
        times = [clean_build_seconds(recipe, command)
                 for command in [recipe.build, recording(recipe)] * RUNS]
        plain, recorded = min(times[::2]), min(times[1::2])
        ratios.append(recorded / plain)
        print(f"| {recipe.name} | {plain:.2f} s | {recorded:.2f} s | {ratios[-1] - 1:+.1%} |",
              flush=True)
    print(f"| Geometric mean | | | **{geometric_mean(ratios) - 1:+.1%}** |")
    return geometric_mean(ratios) < MOST_OVERHEAD


def main() -> int:
    parser = argparse.ArgumentParser(description="Records and shrinks real programs.")
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"{', '.join(packages.RECIPES)}; by default, the first eight")
    parser.add_argument("--time-limit", help="for each search")
    parser.add_argument("--no-test", action="store_true", help="skip the packages' tests")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--overhead", action="store_true",
                      help="time clean builds with and without `tare record` instead")
    mode.add_argument("--recipe", action="store_true",
                      help=f"compare with a rebuild that appends {USUAL_FLAGS} instead;"
                           " by default, for the last ten packages")
    options = parser.parse_args()
    for name in options.names:
        if name not in packages.RECIPES:
            parser.error(f"unknown package: {name}")
    default_recipes = packages.COMPARISON_PACKAGES if options.recipe else packages.C_PROGRAMS
    recipes = [packages.RECIPES[name] for name in options.names] or default_recipes
    if options.overhead:
        met = report_overhead(recipes)
    elif options.recipe:
        met = compare_with_usual_recipe(recipes, options.time_limit, not options.no_test)
    else:
        met = report_sizes(recipes, options.time_limit, not options.no_test)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
