"""The inputs and options of merge, and what its file and report hold."""
import json
import re
import shlex

import pytest
from merging import (alone, assert_same_behaviour, build_merged, merge, merge_error, new_names,
                     run_merged)
from recorded import (BUILD, PASSES, PROGRAM, exports, record, run_into_closed_pipe, run_with_room,
                      tree, workspace_files)
from support import read_symbols, run_tare, tare_error

LIBRARY = {
    "include/stack.h": """
        #pragma once
        #include <stddef.h>
        #include "limits_of_stack.h"
        void push(int grow);
        #define POP() pop_for_macro()
    """,
    "include/limits_of_stack.h": "#define MOST 8\nint pop_for_macro(void);\n",
    "push.c": """
        #include "stack.h"
        int cells[MOST];
        int grow(void);
        void push(int n) { cells[grow()] = n; }
    """,
    "pop.c": """
        #include "stack.h"
        extern int cells[];
        static int top;
        int grow(void) { return top++; }
        int pop_for_macro(void) { return cells[--top]; }
    """,
}


def external_symbols(project, report):
    empty = alone(project, report)
    path = empty.build("merged.o", "gcc -c merged.c", *report["compile_flags"])
    return sorted(symbol.name for symbol in read_symbols(path)
                  if symbol.binding != "LOCAL" and symbol.section != "UND")


def test_two_files_lose_both_accessors(project):
    project.write({
        "foo.c": """
            static volatile int foo;
            int get_foo(void) { return foo; }
            void set_foo(int value) { foo = value; }
        """,
        "main.c": """
            int get_foo(void);
            void set_foo(int);
            int main(void) { set_foo(get_foo() + 12); return get_foo() - 12; }
        """})
    report = merge(project, "foo.c", "main.c", "--", "-Os")
    assert sorted(report["made_static"]) == ["get_foo", "set_foo"]
    run_merged(project, report)
    assert not {"get_foo", "set_foo"} & {each.name for each in read_symbols(project / "alone/app")}
    assert report["merged"]["loaded_bytes"] <= report["lto"]["loaded_bytes"]
    assert report["merged"]["loaded_bytes"] < report["separate"]["loaded_bytes"]


def test_the_file_reads_as_its_sources_did(project):
    lexer = """
        /* Copyright the authors. */
        #include <stdio.h>
        #define   TWICE(x) (2 * (x))
        static int count  =  1; // Of tokens.
        int lex(void) { return TWICE(count); }
    """
    project.write({"the src/lexer.c": lexer, "the src/a.c": """
        static int count, alone;
        int lex(void);
        int dead(void) { return 1; }
        int main(void) { return lex() + count + alone - 2; }
    """})
    report = merge(project, "the src/a.c", "the src/lexer.c")
    assert report["renamed"] == [{"from": "count", "to": "lexer_count", "kind": "variable",
                                  "source": "the src/lexer.c:4"}]
    assert report["removed"] == ["dead"] and "#line" not in report["text"]
    assert "==== the src/lexer.c ====" in report["text"]
    edited = (project / "the src/lexer.c").read_text().replace("count", "lexer_count")
    assert edited.replace("int lex(", "static int lex(") in report["text"]
    assert report["command"] in report["text"].partition("*/")[0]
    alone(project, report).run(report["command"])
    project.run("alone/merged")


def test_old_code_becomes_static_too(project):
    project.write({"a.c": """
        enum mode { OFF };
        int set(enum mode);
        int main() { extern char text[], *end; return late(end - text) + set(OFF); }
    """, "b.c": """
        enum mode { OFF };
        char text[4], *end = text;
        int set(enum mode);
        int set(mode) enum mode mode; { return mode; }
        int late(n) long n; { return n; }
    """})
    report = merge(project, "a.c", "b.c", "--", "-std=gnu89")
    assert report["conflicts"] == [] and external_symbols(project, report) == ["main"]
    run_merged(project, report)


def test_line_directives_point_back_to_the_sources(project):
    project.write({**PROGRAM, "scale.c": "\n/**/\n\nint scale(int x) { int idle; return x; }\n"})
    report = merge(project, "main.c", "scale.c", "--line-directives")
    assert re.search(r"^scale.c:3:.*idle", build_merged(project, report, "-Wall").stderr, re.M)


def test_conflicting_declarations_are_reported(project):
    project.write({"a.c": "unsigned mask = -1;\nint same(void) { return 0; }\n",
                   "main.c": "int same();\nextern int mask;\nint main() { return same() < mask; }"})
    report = assert_same_behaviour(project)
    assert report["conflicts"] == [{"name": "mask", "sources": ["main.c:2", "a.c:1"],
                                    "unit": "main.c"}]
    assert "Conflicting" in run_tare("merge", "-o", "merged.c", cwd=project.root).stdout


def test_a_warning_that_only_merging_brings_is_reported_and_turned_off(project):
    project.write({"a.c": "int at(int *cells, int n) { return cells[n]; }\n", "main.c": """
        int at(int *, int);
        int main(int count, char **words) { int cells[2] = {count}; return at(cells, 7); }
    """})
    report = merge(project, "a.c", "main.c", "--", "-O2")
    assert "array-bounds" in report["ignored_warnings"]
    assert build_merged(project, report, "-Wall").stderr == ""


def test_only_the_archive_members_that_are_linked_are_merged(project):
    project.write({**PROGRAM, "spare.c": "int main(void) { return 1; }\n",
                   "ready.c": "int unused(int);\nint ready(void) { return unused(1); }\n"})
    project.run("gcc -c ready.c")
    record(project, "gcc -c main.c scale.c spare.c && ar rc libs.a scale.o spare.o"
                    " && gcc main.o ready.o -L. -ls -lm -o app")
    report = merge(project)
    assert report["units"] == ["main.c", "scale.c"]
    assert report["link_flags"] == [str(project / "ready.o"), "-lm"]
    assert external_symbols(project, report) == ["main", "unused"]
    assert run_merged(project, report) == "42\n"


def test_a_partial_link_is_seen_through(project):
    record(project.write(PROGRAM), "gcc -c scale.c && ld -r scale.o -o part.o"
                                   " && gcc main.c part.o -o app")
    report = merge(project)
    assert external_symbols(project, report) == ["main"] and run_merged(project, report) == "42\n"


def test_the_test_runs_on_the_merged_program_and_gates_it(project):
    record(project.write(PROGRAM), BUILD)
    before = tree(project, is_tested=True)
    message = merge_error(project, "--test", f"{PASSES} && nm app | grep unused", status=1)
    assert "the test fails with the merged program" in message
    assert tree(project, is_tested=True) == before
    assert not merge(project)["tested"]
    assert merge(project, "app", "--test", PASSES)["tested"]
    report = merge(project, "--test", "true", status=1)
    assert not report["tested"] and "does not run app" in report["doubts"][0]


def test_a_merged_archive_is_tested_as_an_archive(project):
    record(project.write(PROGRAM), "gcc -c scale.c && ar rc libs.a scale.o")
    assert merge(project, "libs.a", "--test", f"gcc main.c libs.a -o app && {PASSES}")["tested"]


def test_a_compilation_database_gives_each_unit_its_flags(project):
    project.write({"my src/a.c": "int a(void) { return VALUE + (char)200; }\n", "my src/b.cpp": """
        extern "C" int c();
        extern "C" int b() { if constexpr (VALUE > 0) return c() + VALUE; }
    """, "my src/c.c": "int c(void) { return VALUE; }\n", "my src/main.c": """
        #include <stdio.h>
        int a(void), b(void);
        int main(void) { printf("%d %d %d", a(), b(), VALUE); }
    """})
    flags = {"a.c": "-DVALUE=1 -funsigned-char", "b.cpp": "-DVALUE=20 -std=c++17",
             "c.c": "-DVALUE=300", "main.c": "-DVALUE=4"}
    project.write({"compile_commands.json": json.dumps([
        {"directory": str(project / "my src"), "file": name, "command": f"gcc {more} -c {name}"}
        for name, more in flags.items()])})
    assert "--exclude" in merge_error(project, "compile_commands.json")
    report = merge(project, "compile_commands.json", "--exclude", "my src/a.c")
    assert report["left_out"] == ["my src/a.c", "my src/b.cpp"]
    assert shlex.quote(str(project / "merged.a.o")) in report["command"]
    assert run_merged(project, report) == "201 320 4"


def test_a_shared_library_keeps_exactly_its_exports(project):
    project.write({**LIBRARY, "api.map": "V0 { local: old*; cells; grow; }; V1 { p*; } V0;",
                   "old.c": '__attribute__((symver("push@V0"))) void old_push(void) {}'})
    record(project, "gcc -shared -fPIC -Iinclude push.c pop.c old.c -o libstack.so"
                    " -Wl,--version-script=api.map,-soname,libstack.so.1")
    report = merge(project)
    assert external_symbols(project, report) == ["old_push", "pop_for_macro", "push", "push"]
    assert build_merged(project, report).returncode == 0
    assert exports(project / "alone/app") == exports(project / "libstack.so")


def test_an_archive_keeps_every_symbol_unless_headers_name_its_api(project):
    record(project.write(LIBRARY), "gcc -c -Iinclude push.c pop.c && ar rc libstack.a push.o pop.o")
    report = merge(project, "libstack.a")
    assert external_symbols(project, report) == ["cells", "grow", "pop_for_macro", "push"]
    report = merge(project, "libstack.a", "--api", "include/stack.h", "--header", "one.h",
                   "--keep", "cells")
    assert external_symbols(project, report) == ["cells", "pop_for_macro", "push"]
    user = alone(project, report).write({"one.h": (project / "one.h").read_bytes(), "user.c": """
        #include "one.h"
        #include "one.h"
        int main(void) { push(MOST); return POP() - 8; }
    """})
    user.run(str(user.build("user", "gcc -Wall -Werror user.c merged.c")))


def test_sources_without_main_are_a_library(project):
    report = merge(project.write(LIBRARY), "push.c", "pop.c", "--", "-Iinclude", "-lm")
    assert " -c merged.c" in report["command"] and report["link_flags"] == ["-lm"]
    assert new_names(report) == report["made_static"] == []


@pytest.mark.parametrize("args, status, cause", [
    (["lost.c"], 2, "lost.c"),
    (["main.c", "broken.c"], 2, "broken.c:1"),
    (["main.c", "needy.c"], 2, "needy.c:1: 'lost.h' file not found"),
    (["main.c"], 2, "undefined reference to `scale'"),
    (["main.c", "scale.c", "again.c"], 3, "scale is defined at scale.c:4 and at again.c:1"),
    (["other.cpp"], 3, "other.cpp (C++)"),
    (["main.c", "scale.c", "--test", "true"], 2, "--test needs a recorded target"),
    (["main.c", "scale.c", "--exclude", "lost.c"], 2, "lost.c"),
    (["main.c", "scale.c", "--header", "one.h"], 2, "--api"),
    (["empty.json"], 2, "lists no source"),
])
def test_bad_input_is_named(project, args, status, cause):
    project.write({**PROGRAM, "broken.c": "int scale(int x) { return x +; }",
                   "needy.c": '#include "lost.h"', "again.c": "int scale(int x) { return x; }",
                   "other.cpp": "int main() {}", "empty.json": "[]"})
    assert cause in merge_error(project, *args, status=status)


def test_a_source_is_never_overwritten(project):
    project.write({"main.c": '#include "part.c"\n', "part.c": "int main(void) { return 0; }\n"})
    before = tree(project)
    for name in ("main.c", "part.c"):
        assert name in run_tare("merge", "main.c", "-o", name, cwd=project.root, status=2).stderr
    assert tree(project) == before


def test_an_output_replaces_only_an_earlier_one(project):
    project.write({**LIBRARY, "Makefile": "all:\n", "unused.h": "int spare;\n", "x.pop.o": "Mine."})
    before = tree(project)
    library = ["merge", "push.c", "pop.c", "--api", "include/stack.h"]
    for outputs, says in [("-o Makefile", "Makefile: is not what"),
                          ("-o x.c --header unused.h", "unused.h: is not what"),
                          ("-o x.c --header include/stack.h", "stack.h: is not what"),
                          ("-o x.c --header ./x.c", "both -o and --header"),
                          ("-o x.c --exclude pop.c", "x.pop.o: is not what")]:
        assert says in tare_error(*library, *outputs.split(), "--", "-include", "stddef.h",
                                  "-Iinclude", cwd=project.root)
    assert tree(project) == before
    for _ in range(2):
        merge(project, *library[1:], "--header", "one.h", "--", "-Iinclude")


@pytest.mark.parametrize("room", [0, 4000, 30000])
def test_a_full_disk_harms_nothing(project, room):
    # The merged file is the largest, and its builds fit.
    project.write({**PROGRAM, "scale.c": f"/*{' ' * 40000}*/ int scale(int x) {{ return 7 * x; }}"})
    record(project, BUILD)
    before = tree(project, is_tested=True)
    run = run_with_room(project, room, "merge", "-o", "merged.c", "--test", PASSES)
    assert run.returncode == 2
    assert "disk is full" in run.stderr or "cannot be written" in run.stderr
    assert tree(project, is_tested=True) == before
    assert workspace_files(project) == [".gitignore", "recording.json"]


def test_the_outputs_are_written_together_or_not_at_all(project):
    project.write({**PROGRAM, "api.h": f"/*{' ' * 90000}*/ int scale(int);"})
    before = tree(project)
    run = run_with_room(project, 60000, "merge", "scale.c", "-o", "merged.c", "--api", "api.h",
                        "--header", "one.h")
    assert run.returncode == 2 and "tare: one.h: cannot be written" in run.stderr
    assert tree(project) == before


def test_a_closed_pipe_harms_nothing(project):
    record(project.write(PROGRAM), BUILD)
    whole, before = merge(project)["text"], tree(project, is_tested=True)
    (project / "merged.c").unlink()
    run = run_into_closed_pipe(project, "stdout", "merge", "-o", "merged.c", "--test", PASSES)
    assert run.returncode == 2 and "standard output: cannot be written" in run.stderr
    assert (project / "merged.c").read_text() == whole and tree(project).keys() == before.keys()
    assert tree(project, is_tested=True)[project / "app"] == before[project / "app"]
    assert workspace_files(project) == [".gitignore", "recording.json"]
