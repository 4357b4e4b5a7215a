"""`waste`, `why` and `flags` on a recorded target, against what a real relink removes."""
import json

import pytest

from graphs import GC, SPLIT, why
from recorded import record
from support import CHECKOUT, by_name, read_symbols, run_tare, tare_json

SOURCES = {
    "main.c": """
        int live_called(int), live_member(int);
        extern int (*const live_table[])(int);
        int main(int count, char **words) {
            return live_called(count) + live_table[!words](1) + live_member(2);
        }""",
    "parts.c": """
        #define HIDDEN __attribute__((visibility("hidden")))
        int live_by_table(int x) { return x * 3; }
        int (*const live_table[])(int) = {live_by_table, live_by_table};
        int live_called(int x) { return x + 1; }
        HIDDEN int dead_data[100] = {1};
        HIDDEN int dead_leaf(int x) { return dead_data[x]; }
        HIDDEN int dead_caller(int x) { return dead_leaf(x) + live_called(x); }
        __attribute__((constructor)) static void live_constructor(void) { live_called(1); }""",
    "member.c": "int live_member(int x) { return x - 1; }",
    "spare.c": "int never_linked(int x) { return x - 2; }",
}
COMPILE = f"gcc -O1 -fno-inline -fPIC {SPLIT} -c *.c; ar rc libs.a member.o spare.o"
LINK = "gcc main.o parts.o -L. -ls"
USED = "of the recorded link"


def defined(path):
    return {symbol.name for symbol in read_symbols(path)
            if symbol.size and symbol.type in ("FUNC", "OBJECT")}


def dead_code(project):
    report = tare_json("waste", "app", "--kind", "dead-code", cwd=project.root, warns=None)
    return report, {name for finding in report["findings"] for name in finding["symbols"]}


@pytest.mark.parametrize("flags, then", [
    ("", "true"), ("-s", "true"), ("", "strip app"), ("-shared", "true"), ("-static", "true"),
    ("-Wl,-u,dead_leaf", "true"), (GC, "true")])
def test_dead_code_is_what_a_relink_removes(project, flags, then):
    record(project.write(SOURCES), f"{COMPILE}; {LINK} {flags} -o app; {then}")
    link = f"{LINK} {'' if flags == '-s' else flags}"
    removed = (defined(project.build("plain", link))
               - defined(project.build("collected", f"{link} {GC}")))
    report, dead = dead_code(project)
    assert USED in " ".join(report["notes"])
    assert dead == removed & (defined(project / "parts.o") | defined(project / "spare.o"))
    assert ("dead_caller" in dead) == (flags != GC)
    assert {finding["certainty"] for finding in report["findings"]} <= {"exact"}


@pytest.mark.parametrize("strip", ["", "-s"])
def test_firmware_keeps_its_vectors(project, strip):
    programs = CHECKOUT / "bench/programs"
    project.write({"firmware.ld": (programs / "firmware.ld").read_text(),
                   "firmware.c": (programs / "firmware.c").read_text()
                   + "int dead_function(int x) { return x * x; }"})
    compiler = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb"
    link = f"{compiler} -nostartfiles --specs=nano.specs --specs=nosys.specs -T firmware.ld"
    record(project, f"{compiler} -Os {SPLIT} -c firmware.c; {link} {strip} firmware.o -lm -o app")
    kept = defined(project.build("collected", f"{link} {GC} firmware.o -lm"))
    assert dead_code(project)[1] == defined(project / "firmware.o") - kept == {"dead_function"}


def test_why_names_objects_and_members_of_a_stripped_target(project):
    record(project.write(SOURCES), f"{COMPILE}; {LINK} -s -o app")
    found = by_name(why("live_|dead_leaf", "app", cwd=project.root, warns=None))
    assert found["live_by_table"]["chain"][-3:] == ["main", "live_table", "live_by_table"]
    assert found["live_member"]["defined_in"][0].endswith("libs.a(member.o)")
    assert not found["dead_leaf"]["live"]


@pytest.mark.parametrize("build, change, says", [
    (f"{COMPILE}; {LINK} -o app", "gcc -c parts.c", "parts.o has changed"),
    (f"{COMPILE}; {LINK} -o app", "rm libs.a", "libs.a has changed"),
    ("gcc *.c -o app", "true", "one call"),
    ("gcc -flto -c *.c; gcc *.o -o app", "true", "LTO")])
def test_objects_that_cannot_be_used_are_explained(project, build, change, says):
    record(project.write(SOURCES), build)
    project.run(change)
    assert says in " ".join(dead_code(project)[0]["notes"])


def test_a_target_that_was_built_again_is_not_taken_for_the_recorded_one(project):
    record(project.write(SOURCES), f"{COMPILE}; {LINK} -o app")
    project.run("gcc main.c parts.c member.c -o app")
    assert USED not in " ".join(dead_code(project)[0]["notes"])


def test_flags_come_from_the_recording(project):
    record(project.write(SOURCES), f"{COMPILE} ; {LINK} {GC} -s -o app")
    facts = {fact["what"]: (fact["value"], fact["certainty"])
             for fact in tare_json("flags", "app", cwd=project.root, warns=None)["facts"]}
    assert facts["optimisation"] == ("-O1", "recorded")
    assert facts["function-sections"] == facts["gc-sections"] == ("on", "recorded")


def test_overview_and_waste_agree(project):
    record(project.write(SOURCES), f"{COMPILE}; {LINK} -o app")
    overview = json.loads(run_tare(project / "app", "--format", "json").stdout)["waste"]
    waste = tare_json("waste", project / "app")
    assert overview["kinds"] == waste["kinds"] and USED in " ".join(overview["notes"])
