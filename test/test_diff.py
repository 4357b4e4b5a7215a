"""`tare diff`: its rows, side effects, formats and gates. Fairness has a file of its own."""
import csv
import io
import re

import pytest

from support import (VIEWS, by_name, read_section, read_symbols, run_tare, size_rows, sizes,
                     tare_error, tare_json, total)

OLD = """
    #include "../include/common.h"
    char grows[100] = {1}, shrinks[900] = {1}, removed[300] = {1}, zeroed[1000];
    namespace space { int same(int x) { return twice(x) / 7; } }
"""
NEW = OLD.replace("grows[100]", "grows[9000]").replace("[900]", "[200]").replace(
    "removed[300]", "added[2000]").replace("[1000]", "[6000]")
COMMON = {
    "include/common.h": "template <class T> T twice(T x) { return x + x; }",
    "src/main.cpp": "namespace space { int same(int); }\n"
                    "int main(int x, char **) { return space::same(x); }",
}


@pytest.fixture(scope="module")
def pair(new_project):
    """Built in folders of different depth."""
    return [new_project({f"{folder}/{name}": text
                         for name, text in {**COMMON, "src/data.cpp": data}.items()})
            .build("app", f"g++ -g {folder}/src/data.cpp {folder}/src/main.cpp")
            for folder, data in (("one", OLD), ("deeper/two", NEW))]


def diff_rows(old, new, view="symbol", *args):
    return by_name(tare_json("diff", old, new, "--by", view, *args)["rows"])


def assert_sums(parent):
    for side in ("old", "new", "delta"):
        assert total([row[side] for row in parent["rows"]]) == sizes(parent[side])
    for row in parent["rows"]:
        assert sizes(row["delta"]) == tuple(
            new - old for old, new in zip(sizes(row["old"]), sizes(row["new"])))
        if "rows" in row:
            assert_sums(row)


@pytest.mark.parametrize("view", [*VIEWS, "section,symbol", "directory,unit,template"])
def test_rows_sum_to_the_true_totals(pair, view):
    truth = [(path.stat().st_size, tare_json("size", path)["memory_bytes"]) for path in pair]
    for args in ([], ["-n", 2], ["--sizes-only"]):
        report = tare_json("diff", *pair, "--by", view, *args)
        assert [sizes(report["old"]), sizes(report["new"])] == truth
        assert_sums(report)
    itself = tare_json("diff", pair[0], pair[0], "--by", view, "--check", "--max-growth", 0)
    assert {(row["status"], *sizes(row["delta"])) for row in itself["rows"]} == {
        ("unchanged", 0, 0)}
    assert itself["side_effects"] == itself["varied"] == []


@pytest.mark.parametrize("view", ["symbol", "section,symbol"])
@pytest.mark.parametrize("pattern", ["grows|removed", r"^space::same\(", "no such name"])
def test_filter_counts_what_size_counts(pair, view, pattern):
    args = ["--by", view, "--filter", pattern, "-n", 1]
    report = tare_json("diff", *pair, *args)
    assert_sums(report)
    assert [sizes(report["old"]), sizes(report["new"])] == [
        total(tare_json("size", path, *args)["rows"]) for path in pair]


def test_status_and_order(pair):
    rows = diff_rows(*pair)
    assert [(name, row["status"], row["delta"]["memory_bytes"]) for name, row in rows.items()
            if row["status"] != "unchanged" and not name.startswith("[")] == [
        ("grows", "changed", 8900), ("zeroed", "changed", 5000), ("added", "added", 2000),
        ("shrinks", "changed", -700), ("removed", "removed", -300)]
    for measure in ("file", "memory"):
        changes = [abs(row["delta"][f"{measure}_bytes"])
                   for row in diff_rows(*pair, "symbol", "--sort", measure).values()]
        assert changes == sorted(changes, reverse=True)


@pytest.mark.parametrize("view", ["unit", "source", "directory", "inline", "input"])
def test_build_folders_are_matched(pair, view):
    rows = diff_rows(*pair, view)
    assert {row["status"] for row in rows.values()} <= {"changed", "unchanged"}
    assert {name: sizes(row["new"]) for name, row in rows.items()} == {
        name: sizes(row) for name, row in size_rows(pair[1], view).items()}


def test_units_of_one_name_are_matched_across_folders(new_project):
    files = {"a/util.c": "char a[100] = {1};", "b/util.c": "char b[900] = {1};"}
    projects = [new_project(files), new_project(files)]
    rows = diff_rows(*(project.build("lib", "gcc -g -shared", *(project / name for name in files))
                       for project in projects), "unit")
    assert {row["status"] for row in rows.values()} <= {"changed", "unchanged"}


HELPER = "__attribute__((noinline)) int helper(int x, int y) { return x / y; }"
USER = "int user(int x) { return helper(x, 7) + helper(x + 1, 7); }"


@pytest.mark.parametrize("helper, options, mangled", [
    (f"static {HELPER}", "-O3", r"_ZL6helperii\.constprop"),
    (f"static {HELPER}", "-O0", "_ZL6helperii$"),
    (f"namespace {{ {HELPER} }}", "-O0", "_ZN12_GLOBAL__N_16helper"),
    (f"static {HELPER}", "-O0 -flto -flto-partition=max", r"_ZL6helperii\.lto_priv"),
], ids=["clone", "static", "anonymous", "lto"])
def test_renamed_symbols_are_matched(project, helper, options, mangled):
    project.write({"old.cpp": HELPER + USER, "new.cpp": helper + USER})
    old = project.build("old", "g++ -shared -fPIC old.cpp")
    new = project.build("new", f"g++ -shared -fPIC {options} new.cpp")
    assert any(re.match(mangled, symbol.name) for symbol in read_symbols(new))
    assert [row["status"] for name, row in diff_rows(old, new).items() if "helper" in name] == [
        "changed"]


def test_side_effects(project):
    table = "static const int table[64] = {1, 2}; int NAME(int x) { return table[x]; }\n"
    project.write({"kept.cpp": table.replace("NAME", "kept"), "old.cpp": "void gone() {}",
                   "new.cpp": table.replace("NAME", "fresh") + """
        extern "C" double cos(double);
        inline int &counter() { static int count; return count; }
        double early = cos(counter());
    """})
    old = project.build("old", "g++ -g -shared -fPIC kept.cpp old.cpp -z now -fstack-protector")
    new = project.build("new", "g++ -g -shared -fPIC kept.cpp new.cpp -z execstack")
    effects = tare_json("diff", old, new)["side_effects"]
    for kind, word in [("waste", "table"), ("initialisers", "early"), ("exports-added", "fresh"),
                       ("exports-removed", "gone"), ("unique-symbols", "counter"),
                       ("libraries-added", "libm.so.6"), ("hardening", "relro"),
                       ("hardening", "stack-protector"), ("hardening", "executable")]:
        assert word in str([effect for effect in effects if effect["kind"] == kind]), kind
    assert {effect["kind"] for effect in tare_json("diff", new, old)["side_effects"]} == {
        "exports-added", "exports-removed", "libraries-removed"}


@pytest.fixture(scope="module")
def several(new_project):
    project = new_project({"main.c": "char data[SIZE] = {1}; int main(void) { return *data; }"})
    for name, options in [("a", "100"), ("b", "200"), ("c", "300"), ("large", "50000"),
                          ("unfair", "100 -O0")]:
        project.build(name, f"gcc -g -O2 main.c -DSIZE={options}")
    return project


@pytest.mark.parametrize("names, odd", [
    ("a b c", None), ("unfair a b", "unfair"), ("a unfair b c", "unfair"), ("a b unfair", "unfair"),
    ("large a b", "large"), ("a b large c", "large")])
def test_odd_one_out(several, names, odd):
    report = tare_json("diff", *names.split(), cwd=several.root)
    assert (report["odd_one_out"] or {}).get("name") == odd
    assert report["comparable"] == (odd != "unfair")
    for index, name in enumerate(names.split()):
        assert total([row["builds"][index] for row in report["rows"]])[0] == (
            (several / name).stat().st_size)


def test_csv_has_the_rows_of_json(pair):
    text = run_tare("diff", *pair, "--format", "csv", "-n", 0).stdout
    assert [(row["symbol"], row["status"], int(row["old_file_bytes"]),
             int(row["delta_memory_bytes"])) for row in csv.DictReader(io.StringIO(text))] == [
        (name, row["status"], row["old"]["file_bytes"], row["delta"]["memory_bytes"])
        for name, row in diff_rows(*pair).items()]


def test_hostile_names_stay_text(project):
    # They reach the rows, the exports, the evidence of a mismatch and the failed gate.
    names = ["a|b`<b>`[x](y)", "=cmd(),\"q\"", "esc\x1b[31m\nline"]
    holders = [f"Q{index}".ljust(len(name), "Z") for index, name in enumerate(names)]
    source, output = "u`<b>|[x](y)\x1b.c", "n`<b>|[x](y)\x1b"
    project.write({source: "int kept;"}).build("old", "gcc -g -shared", source)
    project.write({source: "".join(f"char {holder}[5000] = {{1}};" for holder in holders)})
    contents = project.build("plain", "gcc -g -O1 -shared", source).read_bytes()
    for holder, name in zip(holders, names):
        contents = contents.replace(holder.encode(), name.encode())
    builds = project / "old", project.write({output: contents}) / output
    assert set(names) <= set(diff_rows(*builds))
    texts = {}
    for form in ("text", "csv", "markdown"):
        result = run_tare("diff", *builds, "--format", form, "--check", "--max-growth", 0, status=1)
        texts[form] = result.stdout
        assert (result.stdout + result.stderr).replace("\n", "").isprintable(), form
    for row in csv.DictReader(io.StringIO(texts["csv"]), strict=True):
        assert None not in row and not row["symbol"].startswith("=")
    outside_code = re.sub(r"\\.|(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", "", texts["markdown"])
    assert "<b>" not in outside_code and "](" not in outside_code
    for block in texts["markdown"].split("\n\n"):
        if block.startswith("|"):
            assert len({len(re.findall(r"(?<!\\)\|", line)) for line in block.splitlines()}) == 1


def test_a_mismatch_fails_only_when_checked(several):
    builds = several / "a", several / "unfair"
    run_tare("diff", *builds)
    assert "optimisation" in run_tare("diff", *builds, "--check", status=1).stderr
    run_tare("diff", *builds, "--check", "--vary", "optimisation")
    tare_error("diff", *builds, "--check", "--sizes-only")


@pytest.mark.parametrize("limit, allowed", [
    ("4k", 4096), ("4 KiB", 4096), ("4KiB", 4096), ("4096", 4096), ("0x1000", 4096),
    ("1.5K", 1536), ("0", 0), ("0%", 0), ("1.5M", None), ("1000%", None)])
def test_growth_limits_as_people_type_them(pair, limit, allowed):
    result = run_tare("diff", *pair, "--max-growth", limit, status=int(allowed is not None))
    if allowed is not None:
        assert f"allows {allowed};" in result.stderr and "grows" in result.stderr
    run_tare("diff", *reversed(pair), "--max-growth", limit)


def test_growth_limit_is_exact(pair):
    report = tare_json("diff", *pair)
    growth = max(sizes(report["delta"]))
    percent = max(100 * delta / old
                  for delta, old in zip(sizes(report["delta"]), sizes(report["old"])))
    for limit, status in [(growth, 0), (growth - 1, 1),
                          (f"{percent + 0.1:.2f}%", 0), (f"{percent - 0.1:.2f}%", 1)]:
        run_tare("diff", *pair, "--max-growth", limit, status=status)


@pytest.mark.parametrize("args", [["--max-growth", "lots"], ["--max-growth=-1%"],
                                  ["--max-growth", "nan%"], ["--vary", "weather"],
                                  ["--max-section", ".absent=1k"]])
def test_a_gate_that_makes_no_sense_is_bad_usage(pair, args):
    tare_error("diff", *pair, *args)


def test_absolute_budgets_apply_to_the_new_build(pair):
    new = tare_json("diff", pair[1], pair[1])
    for option, used in [("file=", pair[1].stat().st_size), ("memory=", sizes(new["new"])[1]),
                         ("flash=", new["flash_bytes"]), ("ram=", new["ram_bytes"]),
                         ("section=.data=", read_section(pair[1], ".data").size)]:
        run_tare("diff", *pair, f"--max-{option}{used}")
        assert "grows" in run_tare("diff", *pair, f"--max-{option}{used - 1}", status=1).stderr


def test_growth_in_memory_is_blamed_on_what_is_loaded(project):
    project.write({"old.c": "char buffer[8];", "new.c": "char buffer[72];"})
    old, new = project.build("old", "gcc -shared old.c"), project.build("new", "gcc -shared new.c")
    project.write({"notes": b"x" * 5000}).run("objcopy --add-section .notes=notes new")
    failures = tare_json("diff", old, new, "--max-growth", 0, status=1, warns=True)["failures"]
    [memory] = [failure for failure in failures if "memory grew" in failure]
    assert "buffer" in memory and ".notes" not in memory


def test_a_build_in_the_middle_can_fail_the_gate(several):
    result = run_tare("diff", "a", "large", "b", "--max-growth", "4k", status=1, cwd=several.root)
    assert "large" in result.stderr and "data" in result.stderr
