"""`fix --check --format sarif` against GitHub's "SARIF support for code scanning"."""
import json
from urllib.parse import quote

import pytest

from support import Project, run_tare


def write_project(project, header, names, header_path="include/table.h"):
    body = " + ".join(f"{name}[index]" for name in names)
    return project.write({
        header_path: header.encode(),
        **{f"{unit}.c": f'#include "{header_path}"\nint {unit}(int index) {{ return {body}; }}'
           for unit in ("one", "two")},
        "build/compile_commands.json": json.dumps([
            {"directory": str(project.root), "file": source, "arguments": ["gcc", "-c", source]}
            for source in ("one.c", "two.c")])})


def define_table(name):
    return f"static const int {name}[64] = {{1}};"


def get_sarif(project, directory="."):
    return json.loads(run_tare("fix", "--check", project / "build", "--format", "sarif",
                               cwd=project / directory, status=1).stdout)


def get_results(project, directory="."):
    return get_sarif(project, directory)["runs"][0]["results"]


def get_location(result):
    [location] = result["locations"]
    return location["physicalLocation"]


def get_fingerprints(project):
    return [result["partialFingerprints"]["primaryLocationLineHash"]
            for result in get_results(project)]


def test_required_properties(project):
    sarif = get_sarif(write_project(project, define_table("table"), ["table"]))
    assert sarif["$schema"].endswith("sarif-2.1.0.json") and sarif["version"] == "2.1.0"
    [run] = sarif["runs"]
    [rule], [result] = run["tool"]["driver"]["rules"], run["results"]
    assert run["tool"]["driver"]["name"] and rule["id"] == result["ruleId"]
    assert 0 < len(rule["name"]) <= 255 and result["message"]["text"]
    for key in "shortDescription", "fullDescription", "help":
        assert 0 < len(rule[key]["text"]) <= 1024


@pytest.mark.parametrize("directory", [".", "build", "..", "link"])
def test_uri_is_relative_to_the_repository_root(tmp_path, directory):
    path = "a: b/größe #1 100%?.h"
    project = write_project(Project(tmp_path / "checkout"), define_table("table"), ["table"], path)
    project.run("git init -q")
    (project / "link").symlink_to("build")
    [result] = get_results(project, directory)
    assert get_location(result)["artifactLocation"]["uri"] == quote(path)


def test_uri_is_resolved_and_absolute_outside_the_repository(tmp_path):
    project = write_project(Project(tmp_path / "checkout"), define_table("table"), ["table"])
    project.run("git init -q")
    target = (project / "include/table.h").rename(tmp_path.resolve() / "outside.h")
    (project / "include/table.h").symlink_to(target)
    [result] = get_results(project)
    assert get_location(result)["artifactLocation"]["uri"] == target.as_uri()


@pytest.mark.parametrize("prefix, line", [("\ufeff", 1), ("\r\n\r\n", 3)])
def test_columns_count_utf16_code_units(project, prefix, line):
    text = "\t/* é 😀 */ " + define_table("größe")
    [result] = get_results(write_project(project, prefix + text, ["größe"]))
    column = len(text.partition("größe")[0].encode("utf-16-le")) // 2 + 1
    assert get_location(result)["region"] == {
        "startLine": line, "startColumn": column, "endLine": line, "endColumn": column + 5}


@pytest.mark.parametrize("prefix, newline", [("", "\n"), ("// moved\r\n\r\n\t", "\r\n")])
def test_fingerprint_is_that_of_upload_sarif(project, prefix, newline):
    write_project(project, f"{prefix}{define_table('table')}{newline}// é 😀{newline}", ["table"])
    # Computed by src/fingerprints.ts of github/codeql-action.
    assert get_fingerprints(project) == ["a3b21b3d26d0ea54:1"]


def test_findings_on_one_line_have_distinct_fingerprints(project):
    write_project(project, define_table("first") + define_table("second"), ["first", "second"])
    assert len(set(get_fingerprints(project))) == 2


def test_result_count_is_limited_to_the_largest_findings(project):
    names = [f"table{index}" for index in range(25_001)]
    write_project(project, "\n".join(map(define_table, names))
                  + "\nstatic const int largest[999] = {1};", ["largest"])
    for unit in "one", "two":
        with open(project / f"{unit}.c", "a") as source:
            source.writelines(f"\nint {unit}_{name}(int i) {{ return {name}[i]; }}"
                              for name in names)
    [run] = get_sarif(project)["runs"]
    assert (len(run["results"]), run["properties"]["omittedResultCount"]) == (25_000, 2)
    assert "'largest'" in run["results"][0]["message"]["text"]
