"""Invariants of the accounting, over programs generated from a seed."""
import random
import re
from collections import Counter, namedtuple

import pytest

from invariants import check_ranges_tile, check_rows_sum, memory_size
from support import (CXX_COMPILERS, LINKERS, VIEWS, by_name, ranges, run_tare, size_rows, sizes,
                     tare_json, total)

Generated = namedtuple("Generated", "seed path archive tables")


def generate_unit(rng, unit, tables):
    """Adds the size of each table that it defines to `tables`."""
    lines, uses = ['#include "common.h"', f"namespace space{rng.randrange(2)} {{"], []
    for index in range(rng.randint(6, 12)):
        name, length, value = f"item{unit}_{index}", rng.randint(2, 300), rng.randint(2, 4)
        strings = ", ".join(f'"text {rng.randrange(40)}"' for _ in range(length % 24 + 2))
        function = f"__attribute__((noinline)) int {name}(int x)"
        definition, use, size = rng.choice([
            (f"alignas({1 << rng.randrange(8)}) char {name}[{length}];", "{}[x]++", length),
            (f"short {name}[{length}] = {{{value}}};", "{}[x]++", 2 * length),
            (f"extern const int {name}[{length}] = {{{value}}};", "{}[x]", 4 * length),
            (f"const char *{name}[] = {{{strings}}};", "puts({}[x])", 8 * (length % 24 + 2)),
            (f"Noisy {name}({value});", "{}.value", 4),
            (f"thread_local int {name}[{length}];", "{}[x]++", None),
            (f"static {function} {{ return x * {value} + shared_table[x]; }}", "{}(x)", None),
            (f'{function} {{ try {{ risky(x); }} catch (int) {{ puts("{name}"); }} return x; }}',
             "{}(x)", None),
            (f"{function} {{ switch (x) {{ " + " ".join(
                f'case {case}: x += puts("case {rng.randrange(9)}");' for case in range(7))
             + " } return x; }", "{}(x)", None),
        ])
        lines.append(definition)
        uses.append(use.format(name))
        if size:
            tables[name] = size
    uses += [f"scale<{rng.choice(['int', 'long', 'short'])}>(x)", "helper(x)", "noisy.value"]
    lines += [f'extern "C" int run{unit}(int x) {{ return {" + ".join(uses)}; }}', "}"]
    return "\n".join(lines)


@pytest.fixture(scope="module", params=range(8))
def program(request, new_project):
    seed = request.param
    rng, tables = random.Random(seed), {}
    units = range(rng.randint(2, 4))
    sources = {f"unit{unit}.cpp": generate_unit(rng, unit, tables) for unit in units}
    sources["main.cpp"] = "".join(f'extern "C" int run{unit}(int);' for unit in units) + (
        "void risky(int x) { if (x > 9) throw x; }"
        f"int main(int x, char **) {{ return {' + '.join(f'run{unit}(x)' for unit in units)}; }}")
    project = new_project({**sources, "common.h": f"""
        extern "C" int puts(const char *);
        void risky(int);
        struct Noisy {{ int value; Noisy(int x) : value(x + puts("made")) {{}} }};
        static const Noisy noisy(1);
        static const int shared_table[{rng.randint(20, 200)}] = {{1, 2, 3}};
        static __attribute__((noinline)) int helper(int x) {{ return shared_table[x] ^ x; }}
        template <class T> __attribute__((noinline)) T scale(T x) {{ return x * 7; }}
    """})
    # The first eight seeds pair each compiler with each linker.
    compiler, linker = CXX_COMPILERS[seed % 2], list(LINKERS.values())[seed // 2 % 4]
    flags = [rng.choice(choices) for choices in (
        ["-O0", "-O1", "-O2", "-Os"], ["-g0", "-gdwarf-4", "-gdwarf-5", "-g -gz"],
        ["", "-ffunction-sections -fdata-sections"])]
    objects = project.compile(f"{compiler} -fPIC {' '.join(flags)}", list(sources))
    project.run("ar rcs lib.a", *objects)
    path = project.build("app", f"{compiler} {linker} {rng.choice(['-pie', '-no-pie', '-shared'])}",
                         *objects)
    return Generated(seed, path, project / "lib.a", tables)


def leaves(parent, path=()):
    """Each innermost row, with the names that lead to it."""
    for row in parent["rows"]:
        names = (*path, row["name"])
        yield from leaves(row, names) if "rows" in row else [(names, row)]


@pytest.mark.parametrize("view", ["symbol", "unit", "inline", "kind"])
def test_ranges_tile_the_file_and_add_up_to_the_rows(program, view):
    runs = ranges(program.path, view)
    check_ranges_tile(runs, program.path)
    assert all(run["evidence"] != "none" or run["name"].startswith("[") or view != "symbol"
               for run in runs)
    in_file, in_memory = Counter(), Counter()
    for run in runs:
        in_file[run["name"]] += run["file_bytes"]
        in_memory[run["name"]] += run["memory_bytes"]
    rows = tare_json("size", program.path, "--by", view)["rows"]
    # Two mangled names may read alike, as a class's two constructors do.
    assert {name: (in_file[name], in_memory[name]) for name in in_file} == {
        row["name"]: total([each for each in rows if each["name"] == row["name"]]) for row in rows}


def test_ranges_tile_an_archive(program):
    runs = ranges(program.archive)
    assert total(runs) == sizes(tare_json("size", program.archive))
    end = 0
    for offset, length in sorted((run["offset"], run["file_bytes"])
                                 for run in runs if run["file_bytes"]):
        assert offset == end
        end += length
    assert end == program.archive.stat().st_size


def test_every_view_sums_to_the_file(program):
    expected = (program.path.stat().st_size, memory_size(program.path))
    for view in VIEWS:
        document = tare_json("size", program.path, "--by", view)
        assert total(document["rows"]) == sizes(document) == expected, view


def test_generated_tables_have_their_declared_sizes(program):
    bodies = {run["name"].partition("::")[2]: run["bytes"] for run in ranges(program.path)
              if run["evidence"] == "symbol table"}
    assert {name: bodies.get(name) for name in program.tables} == program.tables


def test_nested_rows_sum_to_their_parent_and_cutting_keeps_the_largest(program):
    rng = random.Random(program.seed)
    for _ in range(8):
        key, limit = rng.choice(["file", "memory"]), rng.randint(1, 6)
        args = [rng.choice([program.path, program.archive]), "--sort", key,
                "--by", ",".join(rng.sample(VIEWS, rng.randint(1, 4)))]
        whole, cut = tare_json("size", *args), tare_json("size", *args, "-n", limit)
        check_rows_sum(whole)
        check_rows_sum(cut)
        assert sizes(cut) == sizes(whole)
        weights = [row[f"{key}_bytes"] for row in whole["rows"]]
        assert weights == sorted(weights, reverse=True)
        kept = [(row["name"], sizes(row)) for row in cut["rows"]]
        assert kept[:limit] == [(row["name"], sizes(row)) for row in whole["rows"][:limit]]
        hidden = whole["rows"][limit:]
        assert kept[limit:] == [(f"[{len(hidden)} other{'s' * (len(hidden) > 1)}]",
                                 total(hidden))] * bool(hidden)


def test_an_outer_view_is_the_same_whatever_is_nested_in_it(program):
    rng = random.Random(program.seed)
    for outer in VIEWS:
        inner = rng.choice([view for view in VIEWS if view != outer])
        alone, nested = (sorted((row["name"], sizes(row)) for row in
                                tare_json("size", program.path, "--by", views)["rows"])
                         for views in (outer, f"{outer},{inner}"))
        assert nested == alone, (outer, inner)


def test_filter_keeps_exactly_the_bytes_with_a_matching_label(program):
    rng = random.Random(program.seed)
    for pattern in ("item[01]_", r"^\.text$", "unit1|scale<", "^nothing has this name$"):
        args = [program.path, "--by", ",".join(rng.sample(["section", "symbol", "unit"], 2))]
        whole, filtered = tare_json("size", *args), tare_json("size", *args, "--filter", pattern)
        check_rows_sum(filtered)
        assert sorted((names, sizes(row)) for names, row in leaves(filtered)) == sorted(
            (names, sizes(row)) for names, row in leaves(whole)
            if any(re.search(pattern, name) for name in names))
        assert total([filtered, filtered["filtered_out"]]) == sizes(whole)


def test_output_is_the_same_at_any_thread_count(program):
    for command in (["size", "--by", "unit,inline,symbol"], ["size", "--by", "namespace,template"],
                    ["size", "--ranges"], ["waste"], []):
        for files in ([program.path], [program.archive, program.path]):
            outputs = {run_tare(*command, *files, "--format", "json", "-n", 0, "-j", jobs).stdout
                       for jobs in (1, 2, 7)}
            assert len(outputs) == 1, command


def test_output_for_a_large_file_is_the_same_at_any_thread_count(samples):
    """Work is only split among threads when there are thousands of symbols."""
    for command in (["size", "--by", "unit,symbol"], ["waste"]):
        assert len({run_tare(*command, samples["static"], "-n", 0, "-j", jobs).stdout
                    for jobs in (1, 2, 7)}) == 1


def test_waste_is_ranked_and_its_total_is_bounded(program):
    waste = tare_json("waste", program.path)
    savings = [finding["file_bytes"] for finding in waste["findings"]]
    assert savings == sorted(savings, reverse=True)
    assert savings[0] <= waste["file_bytes"] <= min(sum(savings), program.path.stat().st_size)
    assert waste["memory_bytes"] <= min(total(waste["findings"])[1], memory_size(program.path))
    assert sizes(tare_json("waste", program.path, "-n", 1)) == sizes(waste)
    for finding in waste["findings"]:
        assert finding["remedy"] and finding["certainty"] in ("exact", "estimate")


def test_a_kind_finds_the_same_alone_as_with_the_others(program):
    together = tare_json("waste", program.path)["findings"]
    for kind in ("duplicate-data", "static-init", "duplicate-code", "relocations", "layout"):
        assert tare_json("waste", program.path, "--kind", kind)["findings"] == [
            finding for finding in together if finding["kind"] == kind]


def test_a_duplicate_saves_all_its_copies_but_one(program):
    finding = by_name(tare_json("waste", program.path, "--kind", "duplicate-data")["findings"])[
        "shared_table"]
    row = size_rows(program.path, "symbol", "--filter", "^shared_table$")["shared_table"]
    assert finding["count"] == row["count"]
    surplus, each = row["count"] - 1, row["memory_bytes"] // row["count"]
    # A copy may take its padding with it, and GCC aligns large arrays to 32 bytes.
    assert surplus * each <= finding["memory_bytes"] < surplus * (each + 32)
