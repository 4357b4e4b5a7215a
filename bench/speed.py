#!/usr/bin/env python3
"""Times whole tare commands beside Bloaty's, in one run, and prints Markdown tables.

usage: BLOATY=/path/to/bloaty bench/speed.py
Exits with 1 if a target is missed.
"""

import os
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import corpus
from timing import Command, debug_options, measure


@dataclass(frozen=True)
class Race:
    title: str
    ours: Command
    theirs: Command


def race(binary: corpus.Binary, ours: str, view: str) -> Race:
    files = (binary.path, *debug_options(binary))
    return Race(f"`tare {ours or 'FILE'}`, {binary.name}", (corpus.TARE, *ours.split(), *files),
                (os.environ["BLOATY"], "-d", view, *files))


def archives_race(ours: str, theirs: str) -> Race:
    archives = sorted(Path(corpus.output_of("llvm-config-19", "--libdir").strip()).glob("*.a"))
    return Race(f"`tare size --by {ours}`, {len(archives)} archives",
                (corpus.TARE, "size", "--by", ours, *archives),
                (os.environ["BLOATY"], "-d", theirs, *archives))


def diff_race(old: corpus.Binary, new: corpus.Binary, options: str, view: str) -> Race:
    debug_files = debug_options(old, new)
    return Race(f"`tare diff {options}`, {old.name}",
                (corpus.TARE, "diff", *options.split(), old.path, new.path, *debug_files),
                (os.environ["BLOATY"], "-d", view, *debug_files, new.path, "--", old.path))


def report(heading: str, races: Sequence[Race], least: float, mean: float = 0,
           in_less_memory: bool = True) -> bool:
    """Whether each ratio is at least `least`, and their mean at least `mean`."""
    print(f"\n{heading}\n\n| Command | tare | | Bloaty | | Faster by |\n|---|--:|--:|--:|--:|--:|")
    ratios = []
    leaner = True
    for each in races:
        theirs, ours = measure(each.theirs), measure(each.ours)
        ratios.append(theirs.seconds / ours.seconds)
        leaner = leaner and (ours.mebibytes <= theirs.mebibytes or not in_less_memory)
        print(f"| {each.title} | {ours} | {theirs} | {ratios[-1]:.1f}x |", flush=True)
    print(f"| Geometric mean | | | | | **{statistics.geometric_mean(ratios):.1f}x** |")
    return leaner and min(ratios) >= least and statistics.geometric_mean(ratios) >= mean


def main() -> int:
    if "BLOATY" not in os.environ:
        sys.exit(__doc__)
    binaries = [corpus.python(), corpus.libjvm(), corpus.ceph(), corpus.kernel()]
    pairs = [(corpus.kernel(1), corpus.kernel()),
             (corpus.ceph(), corpus.ceph("ceph-objectstore-tool"))]
    met = [
        report("Beside `-d symbols`:",
               [race(binary, "size --by symbol", "symbols") for binary in binaries], 3, 6),
        report("Beside `-d compileunits`:",
               [race(binary, "size --by unit", "compileunits") for binary in binaries], 3, 6),
        report("Beside `-d inlines`:",
               [race(binary, "size --by inline", "inlines") for binary in binaries], 6),
        report("LLVM's static libraries together, beside the same view in Bloaty:",
               [archives_race("symbol", "symbols"), archives_race("member", "armembers")], 6,
               in_less_memory=False),
        report("Work that Bloaty does not do, beside its `-d compileunits`:",
               [race(binary, "", "compileunits") for binary in binaries]
               + [race(binary, command, "compileunits")
                  for command in ("waste", "why malloc") for binary in binaries[1:3]], 1),
        report("Diffs, beside the same view in Bloaty:",
               [diff_race(*pair, options, view) for pair in pairs for options, view in (
                   ("--by unit", "compileunits"), ("--by symbol --sizes-only", "symbols"),
                   ("--by symbol", "symbols"))], 4, in_less_memory=False),
    ]
    small = measure((corpus.TARE, "/bin/gzip"), 21).seconds
    print(f"\n`tare /bin/gzip` takes {1000 * small:.1f} ms.")
    return 0 if all(met) and small < 0.01 else 1


if __name__ == "__main__":
    sys.exit(main())
