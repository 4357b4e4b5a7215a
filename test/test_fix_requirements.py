"""The includes and the language standard that the edits of `tare fix` require."""
import subprocess

import pytest

from fixing import NUMBERS, PRINTF, TABLE, fix, program, table_users
from recorded import LEAP, record
from support import run_tare

DEFINITIONS = f'const std::string title = "{NUMBERS}";\nconst std::string label = "1{NUMBERS}";\n'
INCLUDE = "#include <string_view>\n"


@pytest.mark.parametrize("prefix, suffix", [
    ("#pragma once\n#include <string>\n", "#ifdef OTHER\n#include <vector>\n#endif\n@"),
    ("#ifndef K_H\n#define K_H\n", "@#endif\n"),
    ("", "@"),
    ("#ifdef OTHER\n" + INCLUDE + "#endif\n#include <string>\n", "@"),
    ("#include <string>\r\n", "@"),
], ids=["after includes", "after guard", "no directive", "conditional include", "crlf"])
def test_a_string_view_gets_one_include(project, prefix, suffix):
    project.write({
        "k.cpp": '#include <string>\n#include "k.h"\n',
        "main.cpp": f'#include <string>\n#include "k.h"\n{PRINTF}'
                    'int main() { printf("%zu", title.size() + label.size()); }\n'})
    (project / "k.h").write_bytes((prefix + suffix.replace("@", DEFINITIONS)).encode())
    report = fix(project, program("g++", "-std=c++17 -O1", "main.cpp", "k.cpp"))
    assert report["fixed"]["title"]["detail"] == "constexpr std::string_view"
    header = (project / "k.h").read_bytes().decode()
    include = INCLUDE.replace("\n", "\r\n") if "\r" in prefix else INCLUDE
    assert header.startswith(prefix + include) and include not in header[len(prefix + include):]
    project.run("g++ -std=c++17 -fsyntax-only -x c++ k.h")


@pytest.mark.parametrize("standard, expected", [
    ("c++17", [{"header": "table.h", "standard": "C++17"}]), ("c++11", [])])
def test_the_report_names_the_standard_that_a_header_now_needs(project, standard, expected):
    project.write(table_users() | {"table.h": f"const int table[] = {TABLE};\n"})
    script = program("g++", f"-std={standard} -O2", "main.cpp", "other.cpp")
    record(project, script)
    text = run_tare("fix", "--time-limit", LEAP, cwd=project.root).stdout
    assert ("needs C++17 or later" in text) == bool(expected)
    assert fix(project, script)["required_standards"] == expected
    older = subprocess.run("g++ -std=c++11 -pedantic-errors -fsyntax-only other.cpp".split(),
                           cwd=project.root, capture_output=True)
    assert bool(older.returncode) == bool(expected)
