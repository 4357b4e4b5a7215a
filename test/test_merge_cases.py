"""Each folder in merge-cases/ is a small program with one hazard for a merger."""
import shutil

import pytest
from merging import assert_same_behaviour, merge_error, record_case
from support import CHECKOUT

CASES = sorted(path for path in (CHECKOUT / "test/merge-cases").iterdir() if path.is_dir())


def cases(refused):
    return [pytest.param(case, id=case.name) for case in CASES
            if (case / "may-refuse").exists() == refused]


@pytest.mark.parametrize("case", cases(refused=False))
def test_prints_the_expected_text_under_both_compilers(project, case):
    shutil.copytree(case, project.root, dirs_exist_ok=True)
    report = assert_same_behaviour(project)
    assert report["output"] == (case / "expected.txt").read_text()
    # Clang warns of each K&R declaration that it sees a definition for.
    assert report["ignored_warnings"] == ["deprecated-non-prototype"] * ("knr" in case.name)


@pytest.mark.parametrize("name", ["compiler-specific-branches", "constructor-order",
                                  "func-name-of-renamed-static"])
def test_merges_what_clang_built(project, name):
    shutil.copytree(CHECKOUT / "test/merge-cases" / name, project.root, dirs_exist_ok=True)
    report = assert_same_behaviour(project, recorded_with="clang-19")
    assert report["ignored_warnings"] == []


@pytest.mark.parametrize("case", cases(refused=True))
def test_refuses_and_names_a_way_out_that_works(project, case):
    shutil.copytree(case, project.root, dirs_exist_ok=True)
    record_case(project)
    message = merge_error(project)
    assert "a.c" in message and "main.c" in message
    report = assert_same_behaviour(project, "--exclude", message.partition("--exclude ")[2])
    assert report["output"] == (case / "expected.txt").read_text()
