"""`tare FILE`: one screen that says how big, where the bytes are, the waste and what to run."""
import contextlib
import os
import pty
import re
import shlex
import shutil
import subprocess
import termios

import pytest

from samples import ELF_FILES
from support import ENVIRONMENT, TARE, run_tare, sizes, tare_json

COLOUR = re.compile(r"\x1b\[[\d;]*m")


def on_terminal(*args, columns=100, cwd=None, **variables):
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (50, columns))
    environment = {**ENVIRONMENT, "TERM": "xterm", "NO_COLOR": "", **variables}
    with subprocess.Popen([TARE, *args], stdout=device, env=environment, cwd=cwd) as process:
        os.close(device)
        output = b""
        # Linux reports the end of a terminal's output as an error.
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 1 << 16):
                output += chunk
    os.close(screen)
    assert process.returncode == 0
    return output.decode()


@pytest.mark.parametrize("name", [*ELF_FILES, "stripped", "no-sections", "archive"])
def test_every_kind_of_file_gets_one_screen(samples, name):
    result = run_tare(name, cwd=samples[name].parent)
    lines = result.stdout.splitlines()
    assert result.stderr == ""
    assert len(lines) <= 50 and max(map(len, lines)) <= 100
    assert "Where the bytes are" in lines and "Next" in lines


@pytest.mark.parametrize("name, words", [
    ("pie", "Executable for x86-64"), ("no-pie", "Executable"), ("shared", "Shared library"),
    ("object", "Object"), ("archive", "Archive"), ("aarch64", "AArch64")])
def test_file_is_described(samples, name, words):
    assert words.lower() in run_tare(name, cwd=samples[name].parent).stdout.lower().split("\n")[1]


def test_screen_has_the_size_the_largest_symbol_and_the_largest_waste(samples):
    text = run_tare(samples["pie"]).stdout
    assert f"{samples['pie'].stat().st_size / 1024:.1f} KiB on disk" in text
    assert re.search(r"3\.91 KiB +history", text)
    assert re.search(r"duplicate-data +geometry::sines ×2", text)
    assert "█" in text


def test_overview_agrees_with_the_other_commands(samples):
    path = samples["pie"]
    overview, kinds = tare_json(path), tare_json("size", path, "--by", "kind")
    assert sizes(overview) == sizes(kinds)
    assert {row["name"]: sizes(row) for row in overview["rows"]} == {
        row["name"]: sizes(row) for row in kinds["rows"]}
    assert overview["waste"]["findings"] == tare_json("waste", path)["findings"]


@pytest.mark.parametrize("name", ["my app", "it's $HOME", "-dash"])
def test_next_commands_run_as_printed(samples, project, name):
    shutil.copy(samples["pie"], project / name)
    next_steps = run_tare("--", name, cwd=project.root).stdout.partition("\nNext\n")[2]
    commands = re.findall(r"`tare (.*)`", next_steps)
    assert commands
    for command in commands:
        run_tare(*shlex.split(command), cwd=project.root)


def test_colour_is_for_terminals_unless_asked_for(samples):
    path = samples["pie"]
    assert COLOUR.search(on_terminal(path))
    assert COLOUR.search(run_tare(path, "--color", "always").stdout)
    for plain in (run_tare(path).stdout, on_terminal(path, "--color", "never"),
                  on_terminal(path, NO_COLOR="1"), on_terminal(path, TERM="dumb"),
                  on_terminal(path, "--format", "json")):
        assert "\x1b" not in plain


def test_long_names_are_shortened_only_for_a_terminal(project):
    project.write({"a.cpp": """
        template <class...> struct a_container_with_a_long_name {};
        template <class T> using Pair = a_container_with_a_long_name<T, T>;
        template <class T> int table_of_things[1000] = {1};
        int *first = table_of_things<Pair<Pair<Pair<int>>>>;
    """})
    project.build("a.so", "g++ -shared -fPIC a.cpp")
    for command in ([], ["size", "--by", "symbol"], ["waste"]):
        text = COLOUR.sub("", on_terminal(*command, "a.so", columns=80, cwd=project.root))
        assert max(map(len, text.splitlines())) <= 80
        assert "table_of_things" in text or command == ["waste"]
    piped = run_tare("size", project / "a.so", "--by", "symbol").stdout
    assert piped.count("a_container_with_a_long_name") == 7
