"""`merge` refuses a job before any compile if no compile is needed to know it."""
import json

import pytest

from merging import merge, merge_error
from recorded import BUILD, PROGRAM, record


def write_logging_launcher(project):
    """Returns the options for a launcher that creates `compiles.log`."""
    project.write({"launcher": f'#!/bin/sh\necho >> "{project / "compiles.log"}"\nexec "$@"\n'})
    (project / "launcher").chmod(0o755)
    return "--launcher", project / "launcher"


@pytest.mark.parametrize("inputs", [["app"], ["main.c", "scale.c"]], ids=["recorded", "sources"])
@pytest.mark.parametrize("options, status, expected", [
    (["--exclude", "*.c"], 3, "no C unit is left"),
    (["--exclude", "missing.c"], 2, "'missing.c' matches no source"),
    (["--keep", "scal"], 2, "'scal' matches no symbol"),
    (["--api", "missing.h"], 2, "missing.h"),
])
def test_options_that_match_nothing(project, inputs, options, status, expected):
    record(project.write(PROGRAM), BUILD)
    assert expected in merge_error(project, *inputs, *options, *write_logging_launcher(project),
                                   status=status)
    assert not (project / "compiles.log").exists()


def test_a_target_without_c(project):
    record(project.write({"main.cpp": "int main() {}"}), "g++ main.cpp -o app")
    assert "main.cpp (C++)" in merge_error(project, *write_logging_launcher(project))
    assert not (project / "compiles.log").exists()


def test_a_database_with_a_missing_source(project):
    project.write({**PROGRAM, "db.json": json.dumps([
        {"directory": str(project.root), "file": name, "command": f"cc -c {name}"}
        for name in ("main.c", "generated.c")])})
    assert "generated.c: is listed in db.json" in merge_error(
        project, "db.json", *write_logging_launcher(project), status=2)
    assert not (project / "compiles.log").exists()


def test_a_kept_symbol_may_come_from_a_macro(project):
    project.write({"main.c": "#define DEFINE(name) int get_##name(void) { return 0; }\n"
                             "DEFINE(zero)\nint main(void) { return 0; }\n"})
    report = merge(project, "main.c", "--keep", "get_zero", *write_logging_launcher(project))
    assert "DEFINE(zero)" in report["text"] and (project / "compiles.log").exists()
