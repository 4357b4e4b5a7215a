"""The patch keeps every byte that it need not change, and `--apply` writes all files or none."""
import os
import subprocess
import textwrap

import pytest

from fixing import PATCH, TABLE, changed_lines, fix, program, run_fix, table_users
from recorded import LEAP, record, tree
from support import ENVIRONMENT, HANG_SECONDS, TARE, run_tare

BOM = b"\xef\xbb\xbf"
DEFINITION = f"static const int table[] = {TABLE};".encode()
SOURCES = {name: textwrap.dedent(text).lstrip().encode()
           for name, text in table_users(suffix="c").items()}
BUILD = program("gcc", "-O2", "main.c", "other.c")


@pytest.mark.parametrize("start, newline, end", [
    (b"", b"\r\n", b"\r\n"), (BOM, b"\n", b"\n"), (b"/* caf\xe9 */\n", b"\n", b"\n"),
    (b"", b"\n", b""), (BOM, b"\r\n", b""),
], ids=["crlf", "bom", "latin-1", "no last newline", "all at once"])
def test_encodings_and_line_ends_stay(project, start, newline, end):
    def dressed(text):
        return start + text.rstrip(b"\n").replace(b"\n", newline) + end

    include = b'/* The home. */\n#include "table.h"\n'
    files = {"table.h": DEFINITION.replace(b"{", b"{\n\t") + b" /* squares */",
             "table.c": include, **SOURCES}
    project.write({name: dressed(text) for name, text in files.items()})
    fix(project, program("gcc", "-O2 -Wno-unused", "main.c", "other.c", "table.c"))
    assert (project / "table.h").read_bytes() == dressed(
        b"extern const int table[64]; /* squares */")
    definition = DEFINITION.replace(b"static ", b"").replace(b"[]", b"[64]").replace(b"{", b"{\n\t")
    assert (project / "table.c").read_bytes().rstrip() == dressed(
        include + b"\n" + definition).rstrip()
    assert (project / "main.c").read_bytes() == dressed(SOURCES["main.c"])


def test_only_the_lines_that_change_are_in_the_patch(project):
    project.write(table_users() | {"table.h": "".join(
        f"// line {number}\n" for number in range(20)) + "  static\tconst int table[] = { // a\n"
        + TABLE[1:].replace(", ", ",\n") + ";\n"})
    report = fix(project, program("g++", "-std=c++17 -O2", "main.cpp", "other.cpp"))
    assert changed_lines(report) == ["-  static\tconst int table[] = { // a",
                                     "+  inline const int table[] = { // a"]
    assert report["diff"].count(b"\n") == 3 + 2 + 6


def test_spaces_in_paths_and_a_linked_header(project):
    project.write(SOURCES | {"my headers/the täble.h": DEFINITION + b"\n"})
    os.symlink("my headers/the täble.h", project / "table.h")
    report = fix(project, BUILD)
    assert "my headers/the täble.h" in report["files"] and (project / "table.h").is_symlink()


def test_apply_writes_what_the_patch_holds(project):
    project.write(SOURCES | {"table.h": DEFINITION + b"\n"})
    (project / "table.h").chmod(0o640)
    record(project, BUILD)
    before = tree(project)
    assert run_fix(project, "--apply")["applied"]
    assert (project / "table.h").read_text() == "extern const int table[64];\n"
    assert (project / "table.h").stat().st_mode & 0o777 == 0o640
    project.run("git apply -R", PATCH)
    (project / PATCH).unlink()
    assert ({path: state[0] for path, state in tree(project).items()}
            == {path: state[0] for path, state in before.items()})


@pytest.mark.parametrize("meddling, status, message", [
    ("echo >> table.h", 3, "table.h has changed"),
    ("mkdir -p out.patch/full", 2, "no file was changed"),
], ids=["changed meanwhile", "cannot be written"])
def test_apply_changes_all_files_or_none(project, meddling, status, message):
    record(project.write(SOURCES | {"table.h": DEFINITION + b"\n"}), BUILD)
    names = set(tree(project))
    # The test is the one thing of the user's that runs between reading and writing.
    result = run_tare("fix", "--apply", "-o", "out.patch", "--time-limit", LEAP, "--test",
                      f"./app && {meddling}", cwd=project.root, status=status)
    assert message in result.stderr and set(tree(project)) == names
    assert (project / "table.h").read_bytes().rstrip() == DEFINITION
    assert all((project / name).read_bytes() == text for name, text in SOURCES.items())


@pytest.mark.parametrize("options", [[], ["--apply"]], ids=["patch", "apply"])
@pytest.mark.parametrize("room, culprit", [(1000, "scratch"), (60_000, "scratch"),
                                           (150_000, "out.patch")])
def test_a_full_disk_leaves_every_file_as_it_was(project, options, room, culprit):
    # The comment moves with the definition, so a source gets it once and the patch twice.
    comment = b"/*" + b" long\n" * 17_000 + b"*/"
    record(project.write(SOURCES | {"table.h": DEFINITION.replace(b"{", b"{" + comment) + b"\n",
                                    "out.patch": "--- an earlier patch"}), BUILD)
    before = tree(project)
    result = subprocess.run(
        ["prlimit", f"--fsize={room}", TARE, "fix", "-o", "out.patch", "--time-limit", LEAP,
         *options],
        cwd=project.root, env=ENVIRONMENT, capture_output=True, text=True, timeout=HANG_SECONDS)
    assert (result.returncode, result.stdout) == (2, "") and culprit in result.stderr
    assert tree(project) == before


def test_apply_puts_the_sources_back_if_the_last_rename_fails(project):
    record(project.write(SOURCES | {"table.h": DEFINITION + b"\n"}), BUILD)
    before = {path: state[:2] for path, state in tree(project).items()}
    result = run_tare("fix", "--apply", "-o", "out.patch", "--time-limit", LEAP, "--test",
                      "./app && mkdir -p out.patch", cwd=project.root, status=2)
    assert "no file was changed" in result.stderr
    assert {path: state[:2] for path, state in tree(project).items()} == before


def test_output_replaces_only_a_patch(project):
    record(project.write({"table.h": DEFINITION, "Makefile": "all:\n", **SOURCES}), BUILD)
    assert "choose another" in run_tare("fix", "-o", "Makefile", cwd=project.root, status=2).stderr
    assert (project / "Makefile").read_text() == "all:\n"
    for _ in range(2):
        run_tare("fix", "-o", "mine.patch", "--time-limit", LEAP, cwd=project.root)
        assert "table.h" in (project / "mine.patch").read_text()
