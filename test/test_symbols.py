"""Symbols against readelf, and the views that group them by name."""
import re
from collections import defaultdict

import pytest

from samples import ELF_FILES, LINKED
from support import (C_COMPILERS, by_name, ranges, read_sections, read_symbol, read_symbols,
                     run_tool, size_rows, sizes, tare_json, total)


def demangled(names):
    """tare spells names as LLVM does, but clones as GNU does, and marks deleting destructors."""
    lines = run_tool("llvm-cxxfilt-19", *names).splitlines()
    return {name: re.sub(r" \((\.[\w.]+)\)$", r" [clone \1]", line)
            + (" [deleting]" if name.endswith("D0Ev") else "")
            for name, line in zip(names, lines)}


@pytest.mark.parametrize("name", ELF_FILES)
def test_each_symbol_owns_exactly_the_bytes_that_readelf_gives(samples, name):
    path = samples[name]
    # Notes and the loader's tables are the file's structure, even when a symbol names one.
    sections = {section.index: section for section in read_sections(path)
                if section.type not in ("NOTE", "DYNAMIC") and not section.name.startswith(".got")}
    symbols = [symbol for symbol in read_symbols(path) if symbol.size and symbol.section in sections
               and symbol.type in ("FUNC", "OBJECT", "IFUNC")]
    readable = demangled([symbol.name for symbol in symbols])
    aliases = defaultdict(list)
    for symbol in symbols:
        # The lowest bit of an ARM function's address only says that it is Thumb code.
        thumb = name in ("arm", "cortex-m") and symbol.type == "FUNC"
        start = symbol.value & ~1 if thumb else symbol.value
        if name in LINKED:
            aliases[start].append(symbol)
        elif sections[symbol.section].type != "NOBITS":
            aliases[sections[symbol.section].offset + start].append(symbol)
    assert len(aliases) >= 4
    run_at = {run["address" if name in LINKED else "offset"]: run for run in ranges(path)}
    starts = sorted(aliases)
    covered = 0
    for start, following in zip(starts, [*starts[1:], 1 << 64]):
        size = max(symbol.size for symbol in aliases[start])
        # Hand-written assembly in the C library has entry points inside other functions, and
        # the linker may merge the ends of two constants.
        overlaps, covered = start < covered, max(covered, start + size)
        if start + size <= following and not overlaps:
            assert run_at[start]["name"] in {readable[symbol.name] for symbol in aliases[start]}
            assert run_at[start]["bytes"] == size, run_at[start]


@pytest.mark.parametrize("name", ["pie", "clang", "lld", "mold", "object"])
def test_thread_local_variable_is_found_by_its_offset(samples, name):
    tdata = by_name(size_rows(samples[name], "section,symbol")[".tdata"]["rows"])
    assert sizes(tdata["depth"]) == (4, 4)


def test_a_row_counts_the_copies_of_its_name(samples):
    row = by_name(size_rows(samples["pie"], "section,symbol")[".rodata"]["rows"])["geometry::sines"]
    assert (row["count"], *sizes(row)) == (2, 512, 512)
    assert row["symbol"] == "_ZN8geometryL5sinesE"
    assert size_rows(samples["pie"], "symbol")["main"]["count"] == 1


def test_template_view_joins_the_instances(samples):
    instances = [row for name, row in size_rows(samples["clang"], "symbol").items()
                 if "scaled<" in name]
    [row] = [row for name, row in size_rows(samples["clang"], "template").items()
             if "scaled" in name]
    assert (row["count"], sizes(row)) == (2, total(instances))


def test_namespace_view_does_not_take_a_class_for_a_namespace(samples):
    rows = size_rows(samples["pie"], "namespace,symbol")
    assert "geometry::Square" not in rows
    assert {"geometry::Square::area() const", "geometry::sines", "geometry::make_square(int)",
            "vtable for geometry::Square"} <= set(by_name(rows["geometry"]["rows"]))
    assert "main" in by_name(rows["[global namespace]"]["rows"])


@pytest.mark.parametrize("compiler", C_COMPILERS)
def test_common_symbol_of_an_object_takes_memory(project, compiler):
    project.write({"a.c": "int tentative[1000];"})
    path = project.build("a.o", f"{compiler} -fcommon -c a.c")
    assert read_symbol(path, "tentative").section == "COM"
    assert size_rows(path, "symbol")["tentative"]["memory_bytes"] == 4000


def test_symbol_that_runs_past_its_section_is_cut(project):
    project.write({"a.s": ".data\n.type liar,@object\nliar: .quad 1\n.size liar,100000\n"})
    path = project.build("a.o", "gcc -c a.s")
    assert size_rows(path, "symbol")["liar"]["memory_bytes"] == 8
    assert tare_json("size", path, "--by", "symbol")["file_bytes"] == path.stat().st_size


def test_transaction_clone_is_named_as_cxxfilt_names_it(project):
    name = "_ZGTtNSt11logic_errorD1Ev"
    path = project.write({"a.c": f"void {name}(void) {{}}"}).build("a.o", "gcc -c a.c")
    assert project.run("c++filt", name).strip() in size_rows(path, "symbol")
