"""Input that cannot be read, how options may be spelled, and where the output goes."""
import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from support import TARE, run_tare, tare_error, tare_json

COMMANDS = pytest.mark.parametrize("command", [[], ["size"], ["waste"]], ids=str)
LLVM = "/usr/lib/llvm-19/bin"
FOREIGN = {
    "PE": ["clang-19 --target=x86_64-windows-msvc -c a.c -o a.obj",
           f"{LLVM}/lld-link /entry:main /subsystem:console /out:input a.obj"],
    "COFF": ["clang-19 --target=x86_64-windows-msvc -c a.c -o input"],
    "Mach-O": ["clang-19 --target=arm64-apple-macos -c a.c -o input"],
    "Wasm": ["clang-19 --target=wasm32 -c a.c -o input"],
    "LLVM bitcode": ["clang-19 -flto -c a.c -o input"],
}


@pytest.fixture
def app(samples, project):
    return shutil.copy(samples["pie"], project / "app")


@pytest.mark.parametrize("format_name", FOREIGN)
def test_other_formats_are_named(project, format_name):
    project.write({"a.c": "int main(void) { return 0; }"})
    for command in FOREIGN[format_name]:
        project.run(command)
    message = tare_error("input", cwd=project.root)
    assert message.startswith("tare: input: ") and format_name in message


@COMMANDS
@pytest.mark.parametrize("contents, cause", [
    (b"", "empty"), (b"GROUP ( libc.so.6 libc_nonshared.a )\n", "linker script"),
    (b"#!/bin/sh\nexec app\n", "script"), (b"hello\n", "not an ELF"),
    (bytes(range(200)), "not an ELF"), (b"\x7fELF", "truncated")], ids=range(6))
def test_file_that_is_not_elf_gets_one_line_with_the_cause(project, command, contents, cause):
    project.write({"input": contents})
    message = tare_error(*command, "input", cwd=project.root)
    assert message.startswith("tare: input: ") and cause in message


@COMMANDS
def test_one_missing_file_fails_the_whole_command(app, project, command):
    message = tare_error(*command, app, "absent", cwd=project.root)
    assert message.startswith("tare: absent: ") and "no such file" in message.lower()


def test_folder_is_refused(project):
    assert re.search("directory|folder", tare_error(".", cwd=project.root))


def test_missing_member_of_a_thin_archive_is_named(samples, project):
    shutil.copy(samples["object"], project / "gone.o")
    project.run("ar rcsT thin.a gone.o")
    (project / "gone.o").unlink()
    assert "gone.o" in tare_error(project / "thin.a")


def test_newline_in_a_path_does_not_break_the_line(project):
    assert "two" in tare_error(project / "two\nlines")


@pytest.mark.parametrize("args, mention", [
    (["size", "--by", "colour"], "section"), (["waste", "--kind", "fluff"], "duplicate-data"),
    (["size", "--format", "xml"], "json"), (["size", "--sort", "age"], "memory"),
    (["size", "-n", "-1"], "-n"), (["size", "-n", "1.5"], "-n"), (["size", "-j", "many"], "-j"),
    (["size", "--filter", "(open"], "(open"), (["size", "--nonsense"], "--nonsense"),
    (["size", "--color", "pink"], "never"), (["size", "--ranges", "--by", "unit,symbol"], "--by"),
], ids=str)
def test_bad_usage_says_what_is_wrong(samples, args, mention):
    assert mention in tare_error(*args, samples["pie"])


@COMMANDS
def test_no_file_is_bad_usage_but_help_is_not(command):
    assert "--help" in tare_error(*command)
    assert "Usage" in run_tare(*command, "--help").stdout


def test_version():
    assert re.fullmatch(r"tare \d+\.\d+\.\d+\n", run_tare("--version").stdout)


@pytest.mark.parametrize("spelling", [
    "size FILE --by=unit,symbol -n3 --format=csv",
    "size --by unit --by symbol --rows 3 --format csv FILE",
    "size --by 'Units, SYMBOLS' FILE -n 3 --format CSV",
    "size --by unit,symbol, -n 9 -n 3 --format json --format csv -- FILE",
    "--format csv -n 3 size --by unit,symbol FILE",
])
def test_spellings_of_one_command_agree(samples, spelling):
    path = samples["pie"]
    expected = run_tare("size", path, "--by", "unit,symbol", "-n", 3, "--format", "csv").stdout
    words = [path if word == "FILE" else word for word in shlex.split(spelling)]
    assert run_tare(*words).stdout == expected


def test_kind_may_be_spelled_with_an_underscore(samples):
    assert tare_json("waste", samples["pie"], "--kind", "Duplicate_Data") == tare_json(
        "waste", samples["pie"], "--kind", "duplicate-data")


@pytest.mark.parametrize("name", ["my app", "it's $HOME", "größe", "-dash"])
def test_awkward_paths(app, project, name):
    app.rename(project / name)
    result = run_tare("size", "--by", "input", "--format", "json", "--", name, cwd=project.root)
    assert [row["name"] for row in json.loads(result.stdout)["rows"]] == [name]


@COMMANDS
def test_output_file_gets_what_standard_output_would(app, project, command):
    project.write({"my report": "an older and longer report\n" * 1000})
    assert run_tare(*command, app, "-o", project / "my report").stdout == ""
    assert (project / "my report").read_text("utf-8") == run_tare(*command, app).stdout
    assert sorted(os.listdir(project.root)) == ["app", "my report"]


@COMMANDS
@pytest.mark.parametrize("output", ["app", "./app", "symlink", "hardlink"])
def test_output_never_overwrites_an_input(app, project, command, output):
    before = app.read_bytes()
    os.symlink("app", project / "symlink")
    os.link(app, project / "hardlink")
    assert "input" in tare_error(*command, "app", "-o", output, cwd=project.root)
    assert app.read_bytes() == before


def test_output_never_overwrites_a_given_debug_file(app, project):
    project.run("strip app -o stripped")
    assert "input" in tare_error("stripped", "--debug-file", app, "-o", app, cwd=project.root)


def test_output_never_overwrites_a_member_of_a_thin_archive(samples, project):
    member = shutil.copy(samples["object"], project / "member.o")
    project.run("ar rcsT thin.a member.o")
    assert "input" in tare_error("size", project / "thin.a", "-o", member)
    assert member.read_bytes() == samples["object"].read_bytes()


def test_failed_command_leaves_the_output_file_alone(project):
    project.write({"report": "older"})
    tare_error("size", project / "absent", "-o", project / "report")
    assert (project / "report").read_text() == "older"


def test_output_that_cannot_be_written_is_an_error(app, project):
    assert "/dev/full" in tare_error("size", app, "-o", "/dev/full")
    assert "absent/report" in tare_error("size", app, "-o", project / "absent/report")
    with open("/dev/full", "w") as full:
        result = subprocess.run([TARE, "size", app], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2 and "standard output" in result.stderr


def test_reader_that_stops_early_gets_no_complaint(app):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([TARE, "size", app], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert result.stderr == b""
