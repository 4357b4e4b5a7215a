"""`duplicate-data`: constants that stand once in each unit, checked against real rebuilds."""
import pytest

from support import (C_COMPILERS, CXX_COMPILERS, by_name, findings, loaded_bytes, read_symbols,
                     sizes, tare_json)

UNITS = 8
NUMBERS = ", ".join(str(number * number) for number in range(1024))
WORDS = ", ".join(f'"word number {number}"' for number in range(100))


def build(project, command, header, use, units=UNITS, extra=""):
    """Builds `units` sources that each include the header, and returns the program."""
    suffix = "cpp" if "++" in command else "c"
    sources = {f"unit{unit}.{suffix}":
               f'#define UNIT {unit}\n#include "table.h"\nlong use{unit}(int x) {{ return {use}; }}'
               for unit in range(units)}
    sources[f"main.{suffix}"] = f"{extra}\nint main() {{}}"
    project.write({**sources, "table.h": f"#pragma once\n\n{header}\n"})
    return project.build("app", command, *sources)


def saving(before, path):
    return tuple(old - new for old, new in zip(before, loaded_bytes(path)))


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_header_table_is_reported_and_inline_saves_what_was_predicted(project, compiler):
    command = f"{compiler} -std=c++17 -O2 -g"
    table = f"constexpr int squares[] = {{{NUMBERS}}};"
    path = build(project, command, table, "squares[x] + UNIT")
    [finding] = findings(path, "duplicate-data")
    assert (finding["name"], finding["count"], finding["certainty"]) == ("squares", UNITS, "exact")
    assert finding["memory_bytes"] == (UNITS - 1) * 4096
    assert finding["source"] == {"file": str(project / "table.h"), "line": 3}
    assert finding["symbols"] == ["_ZL7squares"] * UNITS
    assert finding["units"] == [f"unit{unit}.cpp" for unit in range(UNITS)]
    assert "`inline" in finding["remedy"]

    before = loaded_bytes(path)
    build(project, command, f"inline {table}", "squares[x] + UNIT")
    assert sizes(finding) == pytest.approx(saving(before, path), rel=0.05)
    assert findings(path, "duplicate-data") == []


@pytest.mark.parametrize("compiler", C_COMPILERS)
@pytest.mark.parametrize("output", ["-fPIE -pie", "-fno-pie -no-pie",
                                    "-fPIC -shared -fvisibility=hidden"])
def test_pointer_table_saves_its_relocations_too(project, compiler, output):
    command, use = f"{compiler} -O2 {output}", "(long)words[x] + UNIT"
    table = f"const char *const words[] = {{{WORDS}}};"
    path = build(project, command, f"static {table}", use, units=4)
    [finding] = findings(path, "duplicate-data")
    assert (finding["count"], finding["source"]) == (4, None)

    before = loaded_bytes(path)
    build(project, command, "extern const char *const words[];", use, units=4, extra=table)
    if finding["symbols"][0].endswith(".rel"):
        # Clang keeps a static table as offsets, so the usual advice makes the file larger.
        assert saving(before, path)[0] < 0
        assert finding["remedy"].startswith("Keep it `static`")
        build(project, command, "const char *word(int);", "(long)word(x) + UNIT", units=4,
              extra=f"static {table} const char *word(int x) {{ return words[x]; }}")
        assert finding["memory_bytes"] == pytest.approx(saving(before, path)[1], rel=0.05)
        assert finding["file_bytes"] - finding["memory_bytes"] == 3 * 24, "three symbol entries"
        return
    assert "extern" in finding["remedy"] and "inline" not in finding["remedy"]
    assert sizes(finding) == pytest.approx(saving(before, path), rel=0.05)


@pytest.mark.parametrize("compiler", [*CXX_COMPILERS, "aarch64-linux-gnu-g++"])
@pytest.mark.parametrize("output", ["-pie", "-fno-pie -no-pie", "-r"])
def test_one_name_with_different_contents_or_targets_is_no_duplicate(project, compiler, output):
    """In a PIE or an object the pointers' own bytes may be equal: only relocations differ."""
    header = """
        static int counter;
        static int own() { return UNIT; }
        static const int numbers[32] = {1, 2, UNIT};
        static int (*const callbacks[8])() = {own, own};
        static int *const counters[8] = {&counter, nullptr, &counter};
        static const char *const labels[8] = {"same", UNIT ? "second" : "first"};
        static const int control[32] = {4, 5, 6};
    """
    use = "numbers[x] + callbacks[x]() + ++*counters[x] + (long)labels[x] + control[x]"
    path = build(project, f"{compiler} -O0 -g {output}", header, use, units=2)
    constants = [each["name"] for each in findings(path, "duplicate-data")
                 if each["name"] != "counter"]
    assert constants == ["control"]


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_only_the_equal_copies_of_a_name_are_counted(project, compiler):
    path = build(project, f"{compiler} -O1 -g", "const int table[64] = {1, UNIT == 1};", "table[x]",
                 units=4)
    [finding] = findings(path, "duplicate-data")
    assert (finding["count"], finding["memory_bytes"]) == (3, 2 * 256)
    assert finding["units"] == ["unit0.cpp", "unit2.cpp", "unit3.cpp"]


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_writable_copies_come_with_a_warning_and_zeroed_ones_save_no_file(project, compiler):
    header = "static int totals[64] = {1, 2};\nstatic char buffer[4096];"
    path = build(project, f"{compiler} -O1 -g", header, "totals[x]++ + buffer[x]++", units=3)
    found = by_name(findings(path, "duplicate-data"))
    for finding in (found["totals"], found["buffer"]):
        assert (finding["count"], finding["certainty"]) == (3, "estimate")
        assert "writable" in finding["remedy"] and "inline" not in finding["remedy"]
    assert found["totals"]["memory_bytes"] == 2 * 256
    assert found["buffer"]["memory_bytes"] == 2 * 4096
    # Only the symbol entries of the zeroed copies are in the file.
    assert found["buffer"]["file_bytes"] <= 2 * (24 + len("_ZL6buffer") + 1)


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_shared_library_is_told_to_hide_the_inline_table(project, compiler):
    path = build(project, f"{compiler} -O1 -shared -fPIC", "const int table[64] = {1, 2};",
                 "table[x]", units=2)
    [finding] = findings(path, "duplicate-data")
    assert "hidden" in finding["remedy"]


@pytest.mark.parametrize("compiler", C_COMPILERS)
def test_total_counts_bytes_that_two_findings_claim_once(project, compiler):
    """Stripping and removing the copies would both remove the copies' symbol entries."""
    path = build(project, f"{compiler} -O1", "static const int table[64] = {1, 2};", "table[x]",
                 units=3)
    data, layout, both = (tare_json("waste", path, "--kind", kinds)["file_bytes"]
                          for kinds in ("duplicate-data", "layout", "duplicate-data,layout"))
    assert len([symbol for symbol in read_symbols(path) if symbol.name == "table"]) == 3
    assert data >= 2 * (256 + 24)
    assert both == layout + 2 * 256
