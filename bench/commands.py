#!/usr/bin/env python3
"""Times every command that reads a binary, and every view and format, on a small and a large file.

usage: bench/commands.py [RUNS]
"""

import sys
import tempfile
from pathlib import Path

import corpus
from timing import Command, measure

VIEWS = ("segment", "section", "symbol", "unit", "source", "directory", "inline", "namespace",
         "scope", "template", "member", "input", "kind", "region", "unit,symbol")
FORMATS = ("text", "json", "csv", "markdown")
COMMANDS = (
    "FILE", "FILE --format html",
    *(f"size FILE --by {view}" for view in VIEWS),
    "size FILE --by symbol --filter 'get|put'",
    *(f"size FILE --by symbol -n 0 --format {name}" for name in FORMATS),
    *(f"size FILE --ranges --format {name}" for name in FORMATS),
    "waste FILE", *(f"waste FILE -n 0 --format {name}" for name in (*FORMATS, "html")),
    "why free FILE", "why 'get.*' FILE", "why no_such_name FILE", "why --top FILE", "flags FILE",
    "snapshot FILE -o NEW", "diff OLD FILE", "diff OLD FILE --sizes-only",
    "diff OLD FILE --by unit", "diff OLD FILE --format html",
    *(f"diff SNAPSHOT NEW -n 0 --format {name}" for name in FORMATS),
    "diff SNAPSHOT NEW", "flags SNAPSHOT")


def command_for(text: str, files: dict[str, Path]) -> Command:
    return (corpus.TARE, *(files.get(word, word.strip("'")) for word in text.split()))


def main() -> None:
    runs = int(sys.argv[1]) if sys.argv[1:] else 3
    with tempfile.TemporaryDirectory() as folder:
        inputs = [{"OLD": old, "FILE": new, "SNAPSHOT": Path(folder, old.name),
                   "NEW": Path(folder, new.name)}
                  for old, new in ((corpus.glibc("libnsl.so.1"), corpus.glibc("libresolv.so.2")),
                                   (corpus.ceph("ceph-mon", "ceph-mon").path,
                                    corpus.ceph("ceph-mds", "ceph-mds").path))]
        for files in inputs:
            measure(command_for("snapshot OLD -o SNAPSHOT", files), 1)
        print("| `tare` … | Small | Large | CPU | Memory |\n|---|--:|--:|--:|--:|")
        for text in COMMANDS:
            small = measure(command_for(text, inputs[0]), 3 * runs)
            large = measure(command_for(text, inputs[1]), runs)
            shown = text.replace("|", "\\|")
            print(f"| `{shown}` | {1000 * small.seconds:.0f} ms | {large.seconds:.2f} s | "
                  f"{large.cpu_seconds:.2f} s | {large.mebibytes:.0f} MiB |", flush=True)


if __name__ == "__main__":
    main()
