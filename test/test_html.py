"""The data in an HTML report says what the JSON does. test_html_browser.py tests the viewer."""
import os
import pty
import re
import subprocess
from collections import Counter

import pytest

from pages import Page, sum_by_name
from support import TARE, run_tare, sizes, tare_error, tare_json

USUAL_VIEWS = ["input", "member", "unit", "source", "namespace", "scope", "symbol", "section",
               "region", "kind"]
INPUTS = pytest.mark.parametrize("names", [
    "pie", "stripped", "cortex-m", "object", "archive", "thin", "pie shared",
    # The link leaves a member of the archive out, and takes the library as a module outside.
    "object archive shared"])


def paths_of(samples, names):
    return [samples[name] for name in names.split()]


def json_sums(rows, side=None):
    return sum_by_name((row["name"], *sizes(row[side] if side else row)) for row in rows)


@INPUTS
def test_every_view_sums_as_in_json(samples, names):
    paths = paths_of(samples, names)
    page = Page(*paths)
    for view in USUAL_VIEWS:
        assert page.sums(view) == json_sums(tare_json("size", *paths, "--by", view)["rows"]), view


@pytest.mark.parametrize("view", ["segment", "directory", "inline", "template"])
def test_by_adds_a_view_and_starts_with_it(samples, view):
    args = ["size", samples["pie"], "--by", view]
    page = Page(*args, "--sort", "memory", "-n", 7)
    assert page.sums(view) == json_sums(tare_json(*args)["rows"])
    assert page.about["start"] == {"by": [view], "measure": "memory", "rows": 7, "tab": "map"}


@pytest.mark.parametrize("options", [
    ["--filter", "data"], ["--by", "unit,symbol", "--filter", r"square\.cpp|scaled<int>"],
    ["--filter", "nothing has this name"]], ids=str)
def test_filter_leaves_the_same_bytes_as_in_json(samples, options):
    args = ["size", samples["pie"], *options]
    page, document = Page(*args), tare_json(*args)
    assert page.sums(document["views"][0]) == json_sums(document["rows"])
    assert "The filter left out" in page.about["remarks"][0]["text"]
    assert page.waste is None


@INPUTS
def test_findings_and_marks_are_those_of_json(samples, names):
    paths = paths_of(samples, names)
    page, document = Page("waste", *paths), tare_json("waste", *paths)
    assert (sizes(page.waste), page.waste["kinds"]) == (sizes(document), document["kinds"])
    assert [(each["name"], sizes(each), page.waste["remedies"][each["remedy"]])
            for each in page.waste["findings"]] == [
        (each["name"], sizes(each), each["remedy"]) for each in document["findings"]]
    assert tuple(map(sum, zip(page.total(side=1), page.total(side=2)))) == sizes(document)


def test_kind_marks_only_that_waste_where_it_lies(samples):
    page = Page("waste", samples["pie"], "--kind", "duplicate-data")
    assert {each["kind"] for each in page.waste["findings"]} == {"duplicate-data"}
    assert set(page.sums("symbol", side=1)) - {"[padding]"} == {"geometry::sines", "cosines"}
    assert page.sums("section", side=1)[".rodata"][0] >= 64 * 4 + 20 * 2
    assert page.about["start"]["tab"] == "findings"


def test_layout_is_marked_in_the_sections_that_would_go(samples):
    page = Page("waste", samples["pie"], "--kind", "layout")
    marked, whole = page.sums("section", side=2), page.sums("section")
    assert all(marked[name] == whole[name] for name in (".symtab", ".debug_info", ".comment"))
    assert ".text" not in marked and "[padding]" in marked


def test_waste_from_a_recorded_link_is_marked_in_the_linked_file(project):
    project.write({"main.c": "int main(void) {}",
                   "unused.c": "int table[500] = {1}; int unused(int x) { return table[x]; }"})
    run_tare("record", "--", "sh", "-c", "gcc -g -c main.c unused.c && gcc main.o unused.o -o app",
             cwd=project.root)
    args = ["waste", "app", "--kind", "dead-code"]
    assert tare_json(*args, cwd=project.root)["findings"][0]["sections"], "the objects were unused"
    marked = Page(*args, cwd=project.root).sums("symbol", side=1)
    assert marked["table"] == (2000, 2000) and "unused" in marked and "main" not in marked


@pytest.mark.parametrize("names", ["pie", "clang", "shared", "cortex-m", "archive"])
def test_chains_are_those_of_why(samples, names):
    paths = paths_of(samples, names)
    symbols = [each for each in Page(*paths).keeping() if each[2] is not None]
    copies = Counter(name for name, *_ in symbols)
    matches = tare_json("why", "*", *paths)["matches"]
    by_name = {match["name"]: match for match in matches if len(match["definitions"]) == 1}
    # `why` takes all that have one name together, where the page tells of each copy.
    compared = [each for each in symbols if copies[each[0]] == 1 and each[0] in by_name]
    assert len(compared) > len(symbols) / 2
    for name, chain, reason, retained in compared:
        match = by_name[name]
        assert (chain, reason, retained) == (
            match["chain"] or [name], match["root"] or "", match["retained_bytes"])


@pytest.mark.parametrize("options", [[], ["--by", "unit", "--filter", "main"], ["--sizes-only"]],
                         ids=str)
def test_a_diff_sums_as_in_json(samples, options):
    args = ["diff", samples["pie"], samples["clang"], *options]
    page, rows = Page(*args), tare_json(*args)["rows"]
    view = "unit" if "unit" in options else "symbol"
    assert [page.sums(view, 0), page.sums(view, 1)] == [json_sums(rows, "old"),
                                                        json_sums(rows, "new")]
    assert ("names.source" in page.parts) == ("--sizes-only" not in options)


def test_a_diff_takes_snapshots_and_more_than_two_builds(samples, tmp_path):
    paths = paths_of(samples, "pie clang lld")
    run_tare("snapshot", paths[0], "-o", tmp_path / "old.tare")
    stored, direct = Page("diff", tmp_path / "old.tare", *paths[1:]), Page("diff", *paths)
    for side, path in enumerate(paths):
        assert stored.total(side) == sizes(tare_json("size", path))
        for view in ("source", "unit", "scope", "symbol", "section"):
            assert stored.sums(view, side) == direct.sums(view, side)


@pytest.mark.parametrize("command, names", [
    ([], "static"), (["waste"], "object archive shared"), (["diff"], "pie clang")], ids=str)
def test_the_bytes_are_the_same_at_any_thread_count(samples, command, names):
    assert len({Page(*command, *paths_of(samples, names), "-j", threads).html
                for threads in (1, 2, 7)}) == 1


def test_a_failed_gate_still_writes_the_page_and_says_why(samples):
    assert "over by" in str(Page(samples["pie"], "--max-file", "1k", status=1).about["remarks"])
    page = Page("diff", samples["pie"], samples["clang"], "--check", status=1)
    assert page.about["remarks"][0]["text"].startswith("Failed: the builds differ in")


def test_the_page_is_one_file_that_may_load_nothing(samples, tmp_path):
    assert run_tare(samples["pie"], "--format", "html", "-o", tmp_path / "a.html").stdout == ""
    assert os.listdir(tmp_path) == ["a.html"]
    html = (tmp_path / "a.html").read_text()
    [policy] = re.findall(r'Content-Security-Policy" content="([^"]*)"', html)
    assert policy.startswith("default-src 'none'; script-src 'sha256-") and "unsafe" not in policy
    assert re.findall(r'<\w+ [^<>]*(?:src|href)="([^"]*)"', html) == ["data:,"]
    assert "Mike Bostock" in html and "Redistribution and use" in html


@pytest.mark.parametrize("command", [
    ["why", "main"], ["flags"], ["snapshot"], ["shrink"], ["merge"], ["fix"],
    ["size", "--ranges"]], ids=str)
def test_other_commands_refuse_before_they_do_anything(samples, tmp_path, command):
    error = tare_error(*command, samples["pie"], "--format", "html", "-o", "out", cwd=tmp_path)
    assert re.search("has no HTML page|.html. is not one of", error)
    assert not os.listdir(tmp_path)


def test_a_page_is_not_poured_into_a_terminal(samples):
    screen, terminal = pty.openpty()
    with open(screen), open(terminal):
        result = subprocess.run([TARE, samples["pie"], "--format", "html"], stdout=terminal,
                                stderr=subprocess.PIPE, text=True, timeout=60)
    assert result.returncode == 2 and "-o size.html" in result.stderr
