"""What every test needs: running tare, building fixtures, and reading them with readelf."""
import json
import os
import re
import shlex
import subprocess
import textwrap
from collections import namedtuple
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
TARE = os.path.abspath(os.environ.get("TARE", CHECKOUT / "build/bin/tare"))
LLD = "-fuse-ld=lld -B/usr/lib/llvm-19/bin"
LINKERS = {"bfd": "-fuse-ld=bfd", "gold": "-fuse-ld=gold", "lld": LLD, "mold": "-fuse-ld=mold"}
C_COMPILERS = ["gcc", "clang-19"]
CXX_COMPILERS = ["g++", "clang++-19"]
VIEWS = ["segment", "section", "symbol", "unit", "source", "directory", "inline", "namespace",
         "template", "member", "input", "kind"]
# Only turns a hang into a failure; no test is about speed.
HANG_SECONDS = 120
# readelf's words must be English, and no tool may ask a server for debug files.
ENVIRONMENT = {**os.environ, "LC_ALL": "C", "DEBUGINFOD_URLS": ""}


def run_tare(*args, status=0, cwd=None, env=None):
    """Returns the finished process, whose exit status must be `status` unless that is None."""
    command = [TARE, *map(str, args)]
    result = subprocess.run(command, cwd=cwd, env={**ENVIRONMENT, **(env or {})},
                            stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                            timeout=HANG_SECONDS)
    assert status in (None, result.returncode), (
        f"{shlex.join(command)} exited with {result.returncode}: {result.stderr}")
    return result


def tare_json(command, *args, warns=False, **options):
    """Runs a command for all its rows, unless `args` has another -n. Warnings must be expected."""
    result = run_tare(command, "--format", "json", "-n", "0", *args, **options)
    assert warns is None or bool(result.stderr) == warns, result.stderr or "no warning"
    document = json.loads(result.stdout)
    assert document["schema"] == 1
    return document


def tare_error(*args, status=2, **options):
    """Returns the one line with which tare fails."""
    result = run_tare(*args, status=status, **options)
    assert result.stdout == ""
    assert re.fullmatch(r"tare: [^\n]+\n", result.stderr), result.stderr
    return result.stderr


def by_name(rows):
    named = {row["name"]: row for row in rows}
    assert len(named) == len(rows), "two rows have one name"
    return named


def size_rows(path, view, *args, **options):
    return by_name(tare_json("size", path, "--by", view, *args, **options)["rows"])


def ranges(path, view="symbol", *args, **options):
    return tare_json("size", path, "--ranges", "--by", view, *args, **options)["ranges"]


def findings(path, kind, *args, **options):
    return tare_json("waste", path, "--kind", kind, *args, **options)["findings"]


def sizes(row):
    return row["file_bytes"], row["memory_bytes"]


def total(rows):
    return sum(row["file_bytes"] for row in rows), sum(row["memory_bytes"] for row in rows)


def owners(runs, start, length, key="address"):
    """The names of the ranges that overlap a span of addresses, or of offsets."""
    return {run["name"] for run in runs
            if run[key] is not None and start - run["bytes"] < run[key] < start + length}


def run_tool(*command, cwd=None):
    """Returns the standard output of a tool that must succeed."""
    words = [str(word) for word in command]
    result = subprocess.run(words, cwd=cwd, env=ENVIRONMENT, stdin=subprocess.DEVNULL,
                            capture_output=True, encoding="utf-8", errors="replace",
                            timeout=5 * HANG_SECONDS)
    assert result.returncode == 0, f"{shlex.join(words)}\n{result.stdout}{result.stderr}"
    return result.stdout


class Project:
    """A folder of sources and what is built from them. `project / "app"` is a path in it."""

    def __init__(self, root):
        self.root = Path(root).resolve()
        self.root.mkdir(parents=True, exist_ok=True)

    def __truediv__(self, name):
        return self.root / name

    def write(self, files):
        """Text is dedented and loses its leading newline, so its first line is line 1."""
        for name, contents in files.items():
            if isinstance(contents, str):
                contents = textwrap.dedent(contents).lstrip("\n").encode()
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(contents)
        return self

    def run(self, command, *more):
        """`command` is split into words, with no shell; each of `more` is one word."""
        return run_tool(*shlex.split(command), *more, cwd=self.root)

    def build(self, output, command, *more):
        self.run(command, *more, "-o", output)
        return self / output

    def compile(self, command, sources):
        """Returns the names of the objects, which are made in the project's own folder."""
        self.run(command, "-c", *sources)
        return [Path(source).stem + ".o" for source in sources]

    def line_of(self, name, text):
        lines = (self / name).read_text().splitlines()
        [number] = [number for number, line in enumerate(lines, 1) if text in line]
        return number


Section = namedtuple("Section", "index name type address offset size entry_size flags")
Segment = namedtuple("Segment", "index offset address file_size memory_size flags")
Symbol = namedtuple("Symbol", "index value size type binding section name")
Relocation = namedtuple("Relocation", "table address type symbol")


def read_sections(path):
    pattern = (r"^ +\[ *(\d+)\] (\S+) +(\S.*?) +([0-9a-f]{8,}) ([0-9a-f]+) ([0-9a-f]+) ([0-9a-f]+)"
               r" +([A-Za-z]*) +\d+ +\d+ +\d+$")
    return [Section(int(index), name, kind, *(int(number, 16) for number in numbers), flags)
            for index, name, kind, *numbers, flags
            in re.findall(pattern, run_tool("readelf", "-SW", path), re.M) if index != "0"]


def read_section(path, name):
    [section] = [section for section in read_sections(path) if section.name == name]
    return section


def read_segments(path):
    """The LOAD segments, each with its index among all program headers."""
    pattern = r"^  (\S+) +0x(\w+) 0x(\w+) 0x\w+ 0x(\w+) 0x(\w+) ([RWE ]{3}) "
    headers = re.findall(pattern, run_tool("readelf", "-lW", path), re.M)
    return [Segment(index, *(int(number, 16) for number in numbers), flags.replace(" ", ""))
            for index, (kind, *numbers, flags) in enumerate(headers) if kind == "LOAD"]


def read_symbols(path, table=".symtab"):
    """`section` is an index, or a word such as UND. Names are mangled, without their versions."""
    listing = run_tool("readelf", "-sW", path).partition(f"Symbol table '{table}'")[2]
    pattern = r"^ *(\d+): ([0-9a-f]+) +(\w+) (\w+) +(\w+) +\w+(?: +\[.*?\])? +(\w+) ([^@\n]*)"
    return [Symbol(int(index), int(value, 16), int(size, 0), kind, binding,
                   int(section) if section.isdigit() else section, name)
            for index, value, size, kind, binding, section, name
            in re.findall(pattern, listing.partition("Symbol table")[0], re.M)]


def read_symbol(path, name):
    [symbol] = [symbol for symbol in read_symbols(path) if symbol.name == name]
    return symbol


def read_relocations(path):
    found = []
    for table in run_tool("readelf", "-rW", path).split("Relocation section '")[1:]:
        pattern = r"^([0-9a-f]+) +[0-9a-f]+ (R_\w+)(?: +[0-9a-f]+ +([^@\s]+))?"
        found += [Relocation(table.partition("'")[0], int(address, 16), kind, symbol)
                  for address, kind, symbol in re.findall(pattern, table, re.M)]
    return found


def loaded_bytes(path):
    """File and memory bytes of the allocated sections: a size that page padding does not blur."""
    loaded = [section for section in read_sections(path) if "A" in section.flags]
    return (sum(section.size for section in loaded if section.type != "NOBITS"),
            sum(section.size for section in loaded))


def patch(path, offset, replacement):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(replacement)
