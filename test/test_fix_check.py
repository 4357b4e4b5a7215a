"""Check mode, which needs only a compilation database."""
import json

import pytest

from fixing import TABLE
from recorded import record
from support import by_name, run_tare, tare_error, tare_json

USER = '#include "my k.h"\nint {}(int at) {{ return table[at] + local[at] + small + state[at]; }}\n'
FILES = {
    "my k.h": f"""
        const int small = 3;
        const int table[] = {TABLE};
        inline const int shared[] = {TABLE};
        const int unused[] = {TABLE};
        static int state[64];
        namespace {{ const int local[8] = {{1}}; }}
    """,
    **{f"{name}.cpp": USER.format(name) for name in ("one", "two", "three")},
}


def with_database(project, compiler="g++", sources=("one.cpp", "two.cpp", "three.cpp")):
    return project.write({"build/compile_commands.json": json.dumps([
        {"directory": str(project / "build"), "file": f"../{source}",
         "command": f"{compiler} -std=c++17 -O2 -c ../{source} -o {source}.o"}
        for source in sources])})


@pytest.fixture
def root(project):
    return with_database(project.write(FILES)).root


def test_diagnostics_look_like_a_compilers(root):
    result = run_tare("fix", "--check", cwd=root, status=1)
    first, second = result.stdout.strip().splitlines()
    assert first.startswith("my k.h:2:11: warning: 'table' has 3 copies")
    assert "512 bytes; make it inline" in first
    assert "'local'" in second and "anonymous namespace" in second
    assert not list(root.rglob("*.o")) and not (root / ".tare").exists()


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_json_and_no_failure_unless_asked_for(project, compiler):
    with_database(project.write(FILES), compiler)
    report = tare_json("fix", "build/compile_commands.json", cwd=project.root, warns=None)
    table = by_name(report["findings"])["table"]
    assert (table["copies"], table["wasted_bytes"], table["remedy"]) == (3, 512, "inline")
    assert table["source"] == {"file": "my k.h", "line": 2}
    assert report["wasted_bytes"] == 512 + 64


def test_sarif(root):
    run_tare("fix", "--check", "build", "--format", "sarif", "-o", "out.sarif", cwd=root, status=1)
    sarif = json.loads((root / "out.sarif").read_text())
    [run] = sarif["runs"]
    result = run["results"][0]
    assert sarif["version"] == "2.1.0"
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == [result["ruleId"]]
    assert result["properties"] == {"copies": 3, "bytes": 512}
    assert result["locations"] == [{"physicalLocation": {
        "artifactLocation": {"uri": "my%20k.h"},
        "region": {"startLine": 2, "startColumn": 11, "endLine": 2, "endColumn": 16}}}]


def test_a_budget(root):
    run_tare("fix", "--check", "--max-waste", "576", cwd=root)
    assert "576" in run_tare("fix", "--check", "--max-waste", "575", cwd=root, status=1).stderr


def test_one_source_that_is_listed_twice_wastes_nothing(project):
    with_database(project.write(FILES), sources=["one.cpp", "one.cpp"])
    assert "No header constant" in run_tare("fix", "--check", cwd=project.root).stdout


@pytest.mark.parametrize("target", [["libk.so"], []], ids=["named", "the only one"])
def test_a_recorded_target_serves_for_a_database(project, target):
    record(project.write(FILES), "g++ -std=c++17 -fPIC -c one.cpp two.cpp three.cpp\n"
                                 "g++ -shared one.o two.o -o libk.so")
    report = tare_json("fix", "--check", *target, cwd=project.root, status=1, warns=True)
    assert by_name(report["findings"])["table"]["copies"] == 2
    assert "overwrite" in tare_error("fix", "--check", *target, "-o", "three.cpp", cwd=project.root)


def test_the_last_format_wins(root):
    assert tare_json("fix", "--format", "sarif", "--format", "json", "build/compile_commands.json",
                     cwd=root, warns=None)["findings"]


def test_bad_input(project):
    assert "compile_commands.json" in tare_error("fix", "--check", cwd=project.root)
    for text in "[]", "{", '[{"file": 3}]':
        project.write({"bad.json": text})
        assert "bad.json" in tare_error("fix", "bad.json", cwd=project.root)
    with_database(project.write(FILES | {"two.cpp": '#include "my k.h"\nint broken = ;'}))
    assert "--apply" in tare_error("fix", "--check", "--apply", cwd=project.root)
    assert "two.cpp" in run_tare("fix", "--check", cwd=project.root, status=2).stderr
    (project / "two.cpp").unlink()
    assert "two.cpp" in run_tare("fix", "--check", cwd=project.root, status=2).stderr
