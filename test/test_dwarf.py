"""Units, declarations and line tables against libdw, by way of dwarf_oracle.cpp."""
import functools
import os
from collections import defaultdict, namedtuple
from pathlib import Path

import pytest

from invariants import check_ranges_tile
from samples import BARE, BARE_BUILDS, HOSTED
from support import (LLD, by_name, findings, owners, ranges, read_section, read_sections,
                     read_segments, read_symbols, run_tool, size_rows, total)

SOURCES = "main.cpp lib/square.cpp"
BUILDS = {
    **{f"{compiler}-dwarf{version}": [f"{compiler} -O2 -gdwarf-{version} {SOURCES} -o app"]
       for compiler in ("g++", "clang++-19") for version in (2, 3, 4, 5)},
    "g++-O0": [f"g++ -g {SOURCES} -o app"],
    "g++-dwarf64": [f"g++ -O2 -g -gdwarf64 {SOURCES} -o app"],
    "clang-dwarf64": [f"clang++-19 -O2 -g -gdwarf64 {SOURCES} -o app"],
    "g++-type-units": [f"g++ -O2 -g -fdebug-types-section {SOURCES} -o app"],
    "gc-sections": [f"clang++-19 -g -ffunction-sections -Wl,--gc-sections {LLD} {SOURCES} -o app"],
    "g++-object": ["g++ -O2 -g -c lib/square.cpp -o app"],
    "clang-object": ["clang++-19 -O2 -g -c lib/square.cpp -o app"],
    "partial-link": [f"g++ -O2 -g -r {SOURCES} -o app"],
    "dwz": [f"g++ -O2 -g {SOURCES} -o app", "dwz app"],
    "dwz-shared-file": [f"g++ -O2 -g {SOURCES} -o app", "cp app twin", "dwz -m common app twin"],
    "clang-lto": [f"clang++-19 -O2 -g -flto {LLD} {SOURCES} -o app"],
    "g++-lto": [f"g++ -O2 -g -flto {SOURCES} -o app"],
    **{cpu: [f"{BARE_BUILDS[cpu]} -g -O1 -nostdlib start.c lookup.c -o app"]
       for cpu in ("i686", "aarch64", "arm", "riscv64", "powerpc", "s390x", "i686-object")},
}
# GCC's link-time units are all called <artificial>, which tare rightly looks behind.
WITH_NAMED_UNITS = [name for name in BUILDS if name != "g++-lto"]
WITH_TWO_TABLES = [name for name in BUILDS if SOURCES in BUILDS[name][0] and "lto" not in name]

# A start is an address, or an offset in an object, as `key` says.
Facts = namedtuple("Facts", "path key units code definitions lines functions")
Span = namedtuple("Span", "start size name")
Definition = namedtuple("Definition", "start unit file line")


def read_facts(oracle, path):
    sections = {section.index: section for section in read_sections(path)}
    linked = bool(read_segments(path))
    base = {index: section.address if linked else section.offset
            for index, section in sections.items()
            if section.type == "PROGBITS" and section.name != ".interp"
            or section.type == "NOBITS" and linked}
    thumb_bit = int(any(section.name == ".ARM.attributes" for section in sections.values()))
    functions = [Span((symbol.value & ~thumb_bit) + (0 if linked else base[symbol.section]),
                      symbol.size, symbol.name)
                 for symbol in read_symbols(path) if symbol.type == "FUNC" and symbol.size]
    facts = Facts(path, "address" if linked else "offset", [], [], [], [], functions)
    for line in run_tool(oracle, path).splitlines():
        fact, unit, first, second, *rest = line.split("\t")
        if fact == "unit":
            facts.units.append(Span(int(first), int(second), unit))
        elif int(first) in base:
            start = base[int(first)] + int(second)
            if fact == "code":
                facts.code.append(Span(start, int(rest[0]), unit))
            elif fact == "line":
                facts.lines.append(Span(start, int(rest[0]), os.path.normpath(rest[1])))
            else:
                file = os.path.normpath(rest[0])
                facts.definitions.append(Definition(start, unit, file, int(rest[1])))
    return facts


@pytest.fixture(scope="module")
def facts_of(new_project):
    source = Path(__file__).with_name("dwarf_oracle.cpp")
    oracle = new_project({}).build("oracle", "g++ -std=c++20", source, "-ldw", "-lelf")

    @functools.cache
    def build(name):
        project = new_project({**BARE, **HOSTED})
        for command in BUILDS[name]:
            project.run(command)
        return read_facts(oracle, project / "app")
    return build


def within(span, function):
    """The part of a span inside a function, since what lies between functions is padding."""
    start = max(span.start, function.start)
    return start, min(span.start + span.size, function.start + function.size) - start


def claims_by_place(definitions, field):
    """Every unit with a copy of an inline function claims the one that the linker kept."""
    claims = defaultdict(set)
    for definition in definitions:
        claims[definition.start].add(getattr(definition, field))
    assert len(claims) >= 4
    return claims


@pytest.mark.parametrize("name", WITH_NAMED_UNITS)
def test_code_and_variables_go_to_their_unit(facts_of, name):
    facts = facts_of(name)
    runs = ranges(facts.path, "unit")
    check_ranges_tile(runs, facts.path)
    for start, units in claims_by_place(facts.definitions, "unit").items():
        [owner] = owners(runs, start, 1, facts.key)
        assert owner in units, hex(start)
    assert facts.code
    for function in facts.functions:
        if units := {span.name for span in facts.code if within(span, function)[1] > 0}:
            [owner] = owners(runs, function.start, function.size, facts.key)
            assert owner in units, function


@pytest.mark.parametrize("name", BUILDS)
def test_definitions_go_to_the_file_that_declares_them(facts_of, name):
    facts = facts_of(name)
    runs = ranges(facts.path, "source")
    for start, files in claims_by_place(facts.definitions, "file").items():
        assert owners(runs, start, 1, facts.key) == files, hex(start)


@pytest.mark.parametrize("name", BUILDS)
def test_inlined_code_goes_to_the_file_in_the_line_table(facts_of, name):
    facts = facts_of(name)
    runs = ranges(facts.path, "inline")
    check_ranges_tile(runs, facts.path)
    assert facts.lines
    for line in facts.lines:
        for start, size in (within(line, function) for function in facts.functions):
            if size > 0:
                assert owners(runs, start, size, facts.key) == {line.name}, hex(start)


@pytest.mark.parametrize("name", BUILDS)
def test_inline_rows_of_a_function_add_up_its_line_table(facts_of, name):
    facts = facts_of(name)
    [entry] = [function for function in facts.functions if function.name in ("main", "lookup")
               or name.endswith("-object") and function.name.endswith("make_squareEi")]
    expected = defaultdict(int)
    for line in set(facts.lines):
        expected[line.name] += max(within(line, entry)[1], 0)
    [row] = [row for row in size_rows(facts.path, "symbol,kind,inline").values()
             if row.get("symbol", row["name"]) == entry.name]
    found = {each["name"]: each["file_bytes"] for each in by_name(row["rows"])["code"]["rows"]}
    assert found == {file: size for file, size in expected.items() if size}


@pytest.mark.parametrize("name", WITH_NAMED_UNITS)
def test_debug_info_goes_to_its_unit(facts_of, name):
    facts = facts_of(name)
    runs = ranges(facts.path, "unit")
    section = read_section(facts.path, ".debug_info")
    assert facts.units
    for unit in facts.units:
        assert owners(runs, section.offset + unit.start, unit.size, "offset") == {unit.name}


@pytest.mark.parametrize("name", ["g++-dwarf4", "g++-dwarf5", "clang++-19-dwarf4",
                                  "clang++-19-dwarf5", "powerpc"])
def test_every_debug_section_is_shared_out_among_the_units(facts_of, name):
    facts = facts_of(name)
    units = {unit.name for unit in facts.units}
    for section, row in size_rows(facts.path, "section,unit").items():
        # Frame descriptions belong to functions, not to units.
        if section.startswith(".debug_") and section != ".debug_frame":
            assert set(by_name(row["rows"])) <= units, section


@pytest.mark.parametrize("name", WITH_TWO_TABLES)
def test_a_finding_has_the_line_that_libdw_gives(facts_of, name):
    facts = facts_of(name)
    finding = by_name(findings(facts.path, "duplicate-data"))["cosines"]
    starts = {run[facts.key] for run in ranges(facts.path) if run["name"] == "cosines"}
    assert [finding["source"]] * 2 == [{"file": each.file, "line": each.line}
                                       for each in facts.definitions if each.start in starts]


@pytest.mark.parametrize("name", WITH_TWO_TABLES)
def test_a_table_in_a_namespace_has_its_line(facts_of, name):
    """GCC describes such a table by its value, with no address, so libdw cannot place it."""
    path = facts_of(name).path
    header = str(path.parent / "include/shapes.h")
    finding = by_name(findings(path, "duplicate-data"))["geometry::sines"]
    assert finding["source"] == {"file": header, "line": 5}
    assert list(by_name(size_rows(path, "symbol,source")["geometry::sines"]["rows"])) == [header]


def test_gcc_lto_code_goes_to_the_unit_that_it_came_from(facts_of):
    rows = size_rows(facts_of("g++-lto").path, "unit,symbol")
    assert "main" in by_name(rows["main.cpp"]["rows"])
    assert "geometry::Square::area() const" in by_name(rows["lib/square.cpp"]["rows"])


@pytest.mark.parametrize("name", ["g++-dwarf5", "clang-object", "i686", "powerpc"])
@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compression_changes_only_the_size_of_debug_info(facts_of, project, name, method):
    plain, packed = facts_of(name).path, project / "app"
    if method == "zlib-gnu":
        project.run("eu-elfcompress -q -f -t zlib-gnu -o", packed, plain)
    else:
        project.run(f"llvm-objcopy-19 --compress-debug-sections={method}", plain, packed)
    assert any("C" in each.flags or ".zdebug" in each.name for each in read_sections(packed))
    for view in ("unit", "source", "inline"):
        before, after = (size_rows(path, f"kind,{view}") for path in (plain, packed))
        for kind in ("code", "constants", "data"):
            assert after[kind] == before[kind]
    check_ranges_tile(ranges(packed, "unit"), packed)
    shares = by_name(size_rows(packed, "kind,unit")["debug"]["rows"])
    assert all(shares[unit.name]["file_bytes"] > 0 for unit in facts_of(name).units)


def test_directory_view_adds_up_the_source_view(facts_of):
    path = facts_of("g++-dwarf5").path
    sources, folders = size_rows(path, "source"), size_rows(path, "directory")
    for folder in (path.parent, path.parent / "lib", path.parent / "include"):
        files = [row for name, row in sources.items() if Path(name).parent == folder]
        assert total([folders[str(folder)]]) == total(files)
