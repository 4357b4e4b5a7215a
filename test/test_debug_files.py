"""Stripped files, separate debug files, and debug data that is damaged."""
import re
import shutil

import pytest

from invariants import check_ranges_tile
from samples import HOSTED
from support import (by_name, findings, patch, ranges, read_section, read_symbols, run_tare,
                     run_tool, size_rows, sizes, tare_error, tare_json)


@pytest.fixture(scope="module")
def builds(new_project):
    """Each program, whole, stripped, and as a debug file. `other` has different code."""
    project = new_project(HOSTED)
    for name, level in (("app", "-O2"), ("other", "-O1")):
        objects = project.compile(f"g++ -g {level}", ["main.cpp", "lib/square.cpp"])
        for program, build_id in ((name, "sha1"), (f"{name}-no-id", "none")):
            project.build(program, f"g++ -Wl,--build-id={build_id}", *objects)
            project.run(f"objcopy --only-keep-debug {program} {program}.debug")
            project.run(f"strip {program} -o {program}.stripped")
    return project


def place(source, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, destination)


def build_id_path(path):
    build_id = re.search(r"Build ID: (\w+)", run_tool("readelf", "-n", path))[1]
    return f".build-id/{build_id[:2]}/{build_id[2:]}.debug"


def code_by_origin(path, *args, **options):
    return size_rows(path, "kind,unit,inline,symbol", *args, **options)["code"]


def is_named(path, **options):
    return "geometry::make_square(int)" in size_rows(path, "symbol", **options)


def linked_to_debug_file(builds, project, program):
    project.run(f"objcopy --add-gnu-debuglink={builds / program}.debug",
                builds / f"{program}.stripped", "app")
    return project / "app"


def test_stripped_library_is_named_from_its_dynamic_symbols(samples):
    run_at = {run["address"]: run for run in ranges(samples["stripped"])}
    exports = [symbol for symbol in read_symbols(samples["stripped"], ".dynsym")
               if symbol.type in ("FUNC", "OBJECT") and symbol.section != "UND"]
    assert len(exports) > 10
    whole = {run["address"]: run for run in ranges(samples["shared"])}
    for symbol in exports:
        run = run_at[symbol.value]
        assert (run["name"], run["bytes"]) == (whole[symbol.value]["name"], symbol.size)
        assert run["evidence"] == "dynamic symbol table"


@pytest.mark.parametrize("name", ["pie", "clang", "lld", "aarch64", "i686"])
def test_stripped_functions_are_bounded_from_unwind_data(samples, project, name):
    project.run("llvm-strip-19", samples[name], "-o", "app")
    run_at = {run["address"]: run for run in ranges(project / "app")}
    functions = [each for each in read_symbols(samples[name]) if each.type == "FUNC" and each.size
                 and not each.name.startswith("__x86.get_pc_thunk")]
    assert len(functions) >= 3
    for function in functions:
        run = run_at[function.value]
        assert (run["name"], run["bytes"]) == (f"[function at {function.value:#x}]", function.size)


def test_output_says_what_would_show_more(builds, project):
    assert "--debug-file" in run_tare(builds / "app.stripped").stdout
    project.run("strip --strip-debug", builds / "app", "-o", "app")
    assert "-g" in " ".join(tare_json("size", project / "app", "--by", "unit")["notes"])
    assert tare_json("size", builds / "app", "--by", "unit")["notes"] == []


@pytest.mark.parametrize("program", ["app", "app-no-id"])
@pytest.mark.parametrize("suffix", [".debug", ""])
def test_given_debug_file_shows_what_the_whole_file_does(builds, program, suffix):
    path, option = builds / f"{program}.stripped", ("--debug-file", builds / f"{program}{suffix}")
    assert not is_named(path)
    assert code_by_origin(path, *option) == code_by_origin(builds / program)
    # Only the stripped file's own bytes are counted.
    check_ranges_tile(ranges(path, "unit", *option), path)
    finding = by_name(findings(path, "duplicate-data", *option))["cosines"]
    assert finding["source"] == {"file": str(builds / "include/shapes.h"), "line": 10}


@pytest.mark.parametrize("folder", ["usr/lib/debug", "usr/bin"])
def test_debug_file_is_found_by_build_id(builds, project, folder):
    path = place(builds / "app.stripped", project / "usr/bin/app")
    place(builds / "app.debug", project / folder / build_id_path(path))
    assert code_by_origin(path) == code_by_origin(builds / "app")


@pytest.mark.parametrize("program", ["app", "app-no-id"])
@pytest.mark.parametrize("folder", [".", ".debug", "usr/lib/debug"])
def test_debug_file_is_found_by_debuglink(builds, project, program, folder):
    path = linked_to_debug_file(builds, project, program)
    place(builds / f"{program}.debug", project / folder / f"{program}.debug")
    assert code_by_origin(path) == code_by_origin(builds / program)


@pytest.mark.parametrize("variant", ["", "-no-id"])
@pytest.mark.parametrize("suffix", [".debug", ""])
def test_given_debug_file_of_another_build_is_refused(builds, variant, suffix):
    wrong = builds / f"other{variant}{suffix}"
    message = tare_error("size", builds / f"app{variant}.stripped", "--debug-file", wrong)
    assert str(wrong) in message and "does not match" in message


@pytest.mark.parametrize("variant", ["", "-no-id"])
def test_found_debug_file_of_another_build_is_ignored_with_a_warning(builds, project, variant):
    path = linked_to_debug_file(builds, project, f"app{variant}")
    place(builds / f"other{variant}.debug", project / f"app{variant}.debug")
    assert not is_named(path, warns=True)
    assert "does not match" in run_tare(path).stderr


def test_given_debug_file_must_be_elf(builds):
    for wrong in ("main.cpp", "missing"):
        assert wrong in tare_error(builds / "app.stripped", "--debug-file", builds / wrong)


def test_debug_file_can_be_read_by_itself(builds):
    path = builds / "app.debug"
    document = tare_json("size", path, "--by", "unit", warns=None)
    assert document["file_bytes"] == path.stat().st_size


def test_missing_dwz_file_warns(builds, project):
    for name in ("app", "twin"):
        place(builds / "app", project / name)
    project.run("dwz -m common.debug app twin")
    (project / "common.debug").unlink()
    assert "common.debug" in run_tare("size", project / "app", "--by", "unit").stderr


@pytest.mark.parametrize("section, offset, compress", [
    (".debug_info", 0, False), (".debug_info", 4, False), (".debug_info", 12, False),
    (".debug_abbrev", 0, False), (".debug_line", 0, False),
    # A compressed section's method, its inflated size, and its stream.
    (".debug_info", 0, True), (".debug_info", 8, True), (".debug_info", 24, True)])
def test_damaged_debug_info_warns_and_other_views_work(builds, project, section, offset, compress):
    path = project / "app"
    project.run("objcopy", *["--compress-debug-sections"] * compress, builds / "app", path)
    before = {view: size_rows(path, view) for view in ("section", "symbol")}
    patch(path, read_section(path, section).offset + offset, b"\xfe" * 8)
    warning = run_tare("size", path, "--by", "inline").stderr
    assert warning.startswith(f"tare: warning: {path}")
    assert sizes(tare_json("size", path, "--by", "unit", warns=None))[0] == path.stat().st_size
    assert {view: size_rows(path, view) for view in before} == before
    assert findings(path, "duplicate-data", warns=None)[0]["name"] == "geometry::sines"


def test_damage_in_one_unit_leaves_the_next_readable(builds, project):
    path = place(builds / "app", project / "app")
    patch(path, read_section(path, ".debug_info").offset + 12, b"\xfe" * 8)
    assert "lib/square.cpp" in size_rows(path, "unit", warns=True)


def test_output_never_overwrites_a_debug_file_that_was_found(builds, project):
    path = linked_to_debug_file(builds, project, "app")
    debug_file = place(builds / "app.debug", project / "app.debug")
    assert "input" in tare_error(path, "-o", debug_file)
    assert debug_file.read_bytes() == (builds / "app.debug").read_bytes()


def test_debug_file_of_the_same_name_is_found_by_build_id(builds, project):
    place(builds / "app.debug", project / "app.debug")
    assert is_named(place(builds / "app.stripped", project / "app"))
