"""Generated programs that combine link features must behave the same after shrink and merge.

TARE_SEEDS sets the seed count. conftest.py reports how many programs merge refused.
"""
import json
import os
import shutil

import pytest

from link_generator import RUN_COMMAND, generate_program
from recorded import LEAP, behaviour, record, shrink
from support import run_tare

SEED_COUNT = int(os.environ.get("TARE_SEEDS", 6))
# Every tenth seed also searches beyond the first candidate.
SEARCH_TIME_LIMIT = "4s"


def run_program(project):
    return behaviour(project, "sh", "-c", RUN_COMMAND)


@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_shrink_and_merge_preserve_stdout_and_exit_status(project, seed, record_property):
    program = generate_program(seed)
    print(program.description)
    record(project.write(program.files), "sh build.sh")
    expected = run_program(project)
    assert expected[0] in range(4) and "main " in expected[1]

    shrink(project, program.target, limit=SEARCH_TIME_LIMIT if seed % 10 == 5 else LEAP)
    merge_process = run_tare("merge", program.target, "-o", "merged.c", "--format", "json",
                             cwd=project.root, status=None)
    assert merge_process.returncode in (0, 3), merge_process.stderr
    is_refused = merge_process.returncode == 3
    record_property("merge_refusal", merge_process.stderr.splitlines()[-1] if is_refused else "")

    shutil.copy(project / "small", project / program.target)
    actual = {"shrink": run_program(project)}
    if not is_refused:
        (project / program.target).unlink()
        project.run("sh -c", json.loads(merge_process.stdout)["command"])
        actual["merge"] = run_program(project)
    assert actual == dict.fromkeys(actual, expected)


def test_a_seed_determines_its_program():
    assert generate_program(1) == generate_program(1) != generate_program(2)
