"""Generated programs with colliding names must print the same, merged or not."""
import os

import pytest
from colliding import program
from merging import assert_same_behaviour, merge


@pytest.mark.parametrize("seed", range(int(os.environ.get("TARE_SEEDS", 5))))
def test_merged_and_separate_builds_agree(project, seed):
    report = assert_same_behaviour(project.write(program(seed, units=6)))
    assert report["renamed"] and report["ignored_warnings"] == []


def test_the_same_input_gives_the_same_bytes(new_project):
    files = program(seed=100, units=4)
    sources = [name for name in files if name.endswith(".c")]
    one, other = (merge(new_project(files), *sources, "-j", threads) for threads in (1, 3))
    assert one["text"] == other["text"]
