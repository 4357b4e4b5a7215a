#!/usr/bin/env python3
"""Measures the HTML report of large binaries: its size, its cost, and how fast it answers.

Exits with 1 if libjvm's page misses a target.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import TypedDict

import corpus
from timing import Command, debug_options, run_once

RUNS = 7


class Step(TypedDict):
    kind: str
    what: str
    ms: float


def use_in_browser(page: Path, search: str) -> list[Step]:
    script = corpus.ROOT / "web/bench/latency.js"
    result = json.loads(corpus.output_of("node", script, page, search))
    if result["faults"]:
        sys.exit(f"{page.name}: {result['faults']}")
    steps: list[Step] = result["steps"]
    return steps


def report(binary: corpus.Binary, search: str, folder: Path) -> bool:
    page = folder / f"{binary.name}.html"
    plain: Command = (corpus.TARE, binary.path, *debug_options(binary))
    as_page: Command = (*plain, "--format", "html", "-o", page)
    # The two take turns, so that a drift in the machine's speed hits both.
    pairs = [(run_once(plain).seconds, run_once(as_page).seconds) for _ in range(RUNS)]
    text_seconds = statistics.median(text for text, _ in pairs)
    page_seconds = statistics.median(html for _, html in pairs)
    megabytes, ratio = page.stat().st_size / 1e6, page_seconds / text_seconds
    steps = use_in_browser(page, search)
    [load], clicks, keys = ([step["ms"] for step in steps if step["kind"] == kind]
                            for kind in ("load", "click", "key"))
    answers = " | ".join(f"{statistics.median(times):.0f} / {max(times):.0f} ms"
                         for times in (clicks, keys))
    print(f"| {binary.name} | {megabytes:.2f} MB | {text_seconds:.2f} s | {page_seconds:.2f} s "
          f"| {ratio:.2f}x | {load:.0f} ms | {answers} |", flush=True)
    return megabytes <= 4 and ratio <= 1.5 and load < 1000 and max(clicks + keys) <= 100


def main() -> int:
    print("| File | Page | `tare FILE` | As HTML | Ratio | Usable after | Click, median / worst "
          "| Key, median / worst |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        met = report(corpus.libjvm(), "compile", Path(folder))
        report(corpus.kernel(), "sched", Path(folder))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
