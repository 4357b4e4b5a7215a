"""CSV, Markdown and text say what JSON does, and no name in a binary can act on its reader."""
import csv
import io
import re

import pytest

from hostile import FORMULAS, NAMES, PUNCTUATED, build_hostile
from support import run_tare, tare_error, tare_json, total

COMMANDS = pytest.mark.parametrize("command", [
    ["size", "--by", "unit,symbol"], ["size", "--ranges"], ["waste"], []], ids=str)


@pytest.fixture(scope="module")
def hostile(new_project):
    return build_hostile(new_project({}))


def csv_rows(*args):
    text = run_tare(*args, "--format", "csv").stdout
    return list(csv.DictReader(io.StringIO(text), strict=True))


def test_csv_has_the_innermost_rows_of_json(samples):
    args = [samples["pie"], "--by", "kind,symbol"]
    assert csv_rows("size", *args, "-n", 0) == [
        {"kind": outer["name"], "symbol": row["name"],
         **{key: str(row[key]) for key in ("file_bytes", "memory_bytes", "count")}}
        for outer in tare_json("size", *args)["rows"] for row in outer["rows"]]


def test_csv_has_the_findings_and_ranges_of_json(samples):
    path = samples["pie"]
    assert [(row["kind"], row["name"], int(row["file_bytes"]), row["remedy"])
            for row in csv_rows("waste", path, "-n", 0)] == [
        (each["kind"], each["name"], each["file_bytes"], each["remedy"])
        for each in tare_json("waste", path)["findings"]]
    assert sum(int(row["file_bytes"]) for row in csv_rows("size", path, "--ranges")) == total(
        tare_json("size", path, "--ranges")["ranges"])[0]


def test_json_keeps_every_name_that_is_text(hostile):
    names = {row["name"] for row in tare_json("size", hostile, "--by", "symbol")["rows"]}
    assert {name.decode() for name in NAMES if not name.startswith(b"bad")} <= names
    assert len(tare_json("waste", hostile, "--kind", "duplicate-data")["findings"]) == len(NAMES)


@COMMANDS
@pytest.mark.parametrize("output", ["text", "csv", "markdown"])
def test_no_control_character_reaches_the_reader(hostile, command, output):
    text = run_tare(*command, hostile, "--format", output, "-n", 0).stdout
    assert text.replace("\n", "").isprintable()
    assert "two\nlines" not in text and "back\nspace" not in text


@COMMANDS
def test_no_csv_cell_is_a_formula(hostile, command):
    for row in csv_rows(*command, hostile, "-n", 0):
        assert None not in row and None not in row.values(), "a row has the wrong length"
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row.values())
        # Where the list separator is a semicolon, a spreadsheet cuts the line there.
        assert not any(re.search(r";\s*[-=+@]", cell) for cell in row.values())


def test_csv_keeps_punctuation(hostile):
    names = {row["symbol"] for row in csv_rows("size", hostile, "--by", "symbol", "-n", 0)}
    assert {*PUNCTUATED, *(f"'{name}" for name in FORMULAS)} <= names


@COMMANDS
def test_no_name_becomes_markdown_or_splits_a_table(hostile, command):
    text = run_tare(*command, hostile, "--format", "markdown", "-n", 0).stdout
    tables = [block.splitlines() for block in text.split("\n\n") if block.startswith("|")]
    assert tables
    for lines in tables:
        assert len({len(re.findall(r"(?<!\\)\|", line)) for line in lines}) == 1
    outside_code = re.sub(r"\\.|(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", "", text)
    assert "<b>" not in outside_code and "](" not in outside_code
    assert "www." not in outside_code


def test_no_name_acts_through_why_diff_or_an_error(hostile):
    for args in (["why", "*", hostile], ["diff", hostile.with_name("plain"), hostile]):
        for output in ("text", "csv", "markdown"):
            text = run_tare(*args, "--format", output, "-n", 0).stdout
            assert r"line\xe2\x80\xa8end" in text and text.replace("\n", "").isprintable()
    assert r"\x1b" in tare_error(f"{hostile}.missing")


def test_text_columns_line_up(samples):
    lines = run_tare("size", samples["pie"], "--by", "section", "-n", 0).stdout.splitlines()
    assert {line.index("  .") for line in lines if "  ." in line} == {lines[0].index("  section")}
    assert lines[-1].endswith("total")
