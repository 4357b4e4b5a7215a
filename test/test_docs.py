"""The manual is true: its examples run, its options exist, and its links lead somewhere.

An example runs in a copy of the project below if it names a file of that, or `make`. tare only
parses one about other files, and of a synopsis just the options are looked up.
"""
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import manual
from support import CHECKOUT, ENVIRONMENT, HANG_SECONDS, TARE, Project, run_tare, run_tool

INPUTS = {path.name: path.read_bytes() for path in (CHECKOUT / "docs/examples").glob("[!.]*")}
CRC_USERS = ["src/one.cpp", "src/two.cpp", "src/widget.cpp"]
COMPILES = {**{source: "gcc -g -O2 -Iinclude" for source in ("a.c", "b.c")},
            **{source: "g++ -g -O2 -std=c++17 -fno-rtti" for source in CRC_USERS}}
OBJECTS = " ".join(Path(source).stem + ".o" for source in COMPILES)
FILES = INPUTS | {
    "include/root.h": "int root(int);\n",
    "a.c": """
        #include <stdio.h>
        #include "root.h"
        int main(int count, char **words) { printf("%d\\n", root(1763 + count)); return !words; }
    """,
    "b.c": '#include <math.h>\n#include "root.h"\nint root(int x) { return (int)sqrt(x); }\n',
    "src/crc.h": INPUTS["crc.h"],
    "src/one.cpp": '#include "crc.h"\nint one(int at) { return table[at]; }\n',
    "src/two.cpp": '#include "crc.h"\nint two(int at) { return table[at] * 2; }\n',
    "src/widget.cpp": """
        #include "crc.h"
        struct Widget { virtual int draw(int); } widget;
        int Widget::draw(int at) { return table[at] + 1; }
    """,
    "firmware.c": "int ticks = 1;\nvoid Reset_Handler(void) { for (;;) { ++ticks; } }\n",
    "Makefile": (
        "all: app build/app\n"
        f"app build/app: {OBJECTS}\n\tgcc $^ -lm -o $@\n"
        'check:\n\ttest "$$(./app)$$(build/app)" = 4242\n'
        "clean:\n\trm -f app build/app *.o\n"
        + "".join(f"{Path(source).stem}.o: {source}\n\t{command} -c $<\n"
                  for source, command in COMPILES.items())),
    "build/compile_commands.json": json.dumps([
        {"directory": "..", "file": source, "command": f"{command} -c {source}"}
        for source, command in COMPILES.items()]),
}
STAND_INS = {"FILE": "app", "OLD": "main.tare", "NEW": "app", "OUT": "out", "PATTERN": "main"}
# A page may show a check that fails. shrink would search for a minute.
PRELUDE = """
tare() {
  case "$*" in
  *--check*) "$TARE" "$@" || [ $? = 1 ] ;;
  *--time-limit*) "$TARE" "$@" ;;
  shrink*) "$TARE" "$@" --time-limit 1ms ;;
  *) "$TARE" "$@" ;;
  esac
}
"""
REJECTED = re.compile(r"^tare: (-[a-z-]+: |.*not expected|.* required)", re.M)
EXAMPLES = manual.examples()


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project(FILES)
    run_tare("record", "--", "make", cwd=project.root)
    for version in 11, 12:
        project.run(f"mkdir gcc{version} build-gcc{version}")
        project.build(f"gcc{version}/app", f"gcc-{version} -g -O2 -Iinclude a.c b.c -lm")
        project.build(f"build-gcc{version}/widget.o", f"g++-{version} -c src/widget.cpp")
    project.build("libwidget.so", "gcc -shared -fPIC -Iinclude b.c src/one.cpp -lm")
    for user in "viewer", "editor":
        project.build(user, "gcc -Iinclude a.c libwidget.so")
    project.build("firmware.elf", "arm-none-eabi-gcc -nostdlib -e Reset_Handler firmware.c")
    for snapshot in "app.tare", "main.tare":
        run_tare("snapshot", "build/app", "-o", snapshot, cwd=project.root)
    return project


def run_script(script, folder):
    return subprocess.run(["sh", "-ec", PRELUDE + script], cwd=folder, text=True,
                          env={**ENVIRONMENT, "TARE": TARE}, stdin=subprocess.DEVNULL,
                          capture_output=True, timeout=HANG_SECONDS)


def assert_choices_exist(text, choices):
    for option, values in re.findall(r"(--[a-z-]+)[ =]([a-z][a-z,|-]*)", text):
        if option in choices:
            assert set(re.split("[,|]", values)) <= choices[option], text


def assert_options_exist(script):
    for arguments in manual.CALL.findall(script):
        own = re.split(r" (?:--|\||&&|#) ", re.sub(r"'[^']*'", "", f" {arguments} "))[0]
        command = next((name for name in manual.commands() if own.split()[:1] == [name]), "")
        options = manual.options_of(command)
        assert set(re.findall(r"[ \[](--[a-z-]+|-[a-z])", own)) <= {*options, *options.values()}
        assert_choices_exist(own, manual.choices_of(command))


def assert_shows(output, shown):
    """A line of three dots stands for any lines."""
    pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n"
                      for line in shown.splitlines())
    assert re.fullmatch(pattern + r"\n*", output), output


@pytest.mark.parametrize("example", EXAMPLES,
                         ids=[f"{each.place}: {each.script.splitlines()[-1]}" for each in EXAMPLES])
def test_example(built, tmp_path, example):
    assert_options_exist(example.script)
    script = re.sub(r"(?<= )[A-Z]+(?!\S)", lambda word: STAND_INS.get(word[0], word[0]),
                    example.script)
    if re.search(r" \[|\.\.\.| [A-Z]+(?!\S)", script):
        return
    words = shlex.split(script, comments=True)
    if not any(word == "make" or built / word in built.root.rglob("*") for word in words):
        assert "--help" not in example.place
        assert not REJECTED.search(run_script(script, tmp_path).stderr)
        return
    result = run_script(script, shutil.copytree(built.root, tmp_path / "project"))
    missing = re.search(r"^tare: (\S+): no such file", result.stderr, re.I | re.M)
    if missing and missing[1] in words and "--help" not in example.place:
        return
    assert result.returncode == 0, result.stderr
    if example.output and any(name in example.script + example.output for name in INPUTS):
        assert_shows(result.stdout, example.output)


def test_each_input_in_the_repository_has_its_output_shown():
    for name in INPUTS:
        assert any(each.output and name in each.script + each.output for each in EXAMPLES), name


@pytest.mark.parametrize("text", manual.blocks("cmake"), ids=lambda text: text.split()[0])
def test_cmake_example(tmp_path, text):
    project = Project(tmp_path).write({
        "main.c": "int main(void) { return 0; }\n",
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(example C)\n" + "".join(
            f"add_executable({target} main.c)\n"
            for target in set(re.findall(r"tare_add_size_test\((\w+)", text))) + text})
    project.run("cmake --install", Path(TARE).parent.parent, "--prefix", "prefix")
    project.run("cmake -G Ninja -B build", f"-DCMAKE_PREFIX_PATH={project / 'prefix'}")
    targets = project.run("ninja -C build -t targets all")
    project.run("ninja -C build all", *re.findall(r"^(\S+\.update):", targets, re.M))
    assert "100% tests passed" in project.run("ctest --test-dir build --no-tests=error")


@pytest.mark.parametrize("command", manual.commands())
def test_help_has_an_example_and_the_manual_names_each_option(command):
    assert any(f"tare {command}" in each.script for each in manual.help_examples(command))
    code = [*(span for page in manual.PAGES for span in manual.spans_in(manual.prose_of(page))),
            *manual.blocks("")]
    named = set(re.findall(r"[\w-]+", " ".join(code))) | {"--help"}
    assert [option for option, short in manual.options_of(command).items()
            if not named & {option, short}] == []


@pytest.fixture(scope="module")
def all_choices():
    choices = {}
    for command in manual.commands():
        for option, names in manual.choices_of(command).items():
            choices.setdefault(option, set()).update(names)
    return choices


@pytest.fixture(scope="module")
def known_options():
    """tare's, the toolchain's, the benchmarks', and those that a table lists as Bloaty's."""
    texts = [*map(manual.help_of, manual.commands()), run_tool("ld", "--help"),
             run_tool("ld.gold", "--help"), run_tool("gcc", "--completion=--"),
             *(path.read_text() for path in CHECKOUT.glob("bench/*.py")),
             *(row[0] for page in manual.PAGES for table in manual.tables_in(page)
               if table[0][0] == "Bloaty" for row in table)]
    return set(re.findall(r"--[a-z-]+", " ".join(texts)))


@pytest.mark.parametrize("page", manual.PAGES)
def test_the_options_that_a_page_names_exist(page, known_options, all_choices):
    for span in manual.spans_in(manual.prose_of(page)):
        if span.startswith("--"):
            assert set(re.findall(r"--[a-z-]+", span)) <= known_options, span
            assert_choices_exist(span, all_choices)


@pytest.mark.parametrize("header, option", [("View", "--by"), ("Kind", "--kind"),
                                            ("`--vary`", "--vary"), ("Trade", "--allow")])
def test_a_table_lists_just_the_names_that_its_option_takes(header, option, all_choices):
    assert {name for page in manual.PAGES for table in manual.tables_in(page)
            if table[0][0] == header
            for row in table[1:] for name in manual.spans_in(row[0])} == all_choices[option]


@pytest.mark.parametrize("page", manual.PAGES)
def test_links_resolve(page):
    text = re.sub(r"`[^`]*`", "", manual.prose_of(page))
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
        target = (CHECKOUT / page).parent / name if name else CHECKOUT / page
        assert target.exists(), name
        assert not anchor or anchor in manual.anchors_of(target), f"{name}#{anchor}"


def test_the_readme_links_to_every_page():
    assert [page for page in manual.PAGES
            if page != "README.md" and f"]({page}" not in manual.PAGES["README.md"]] == []
