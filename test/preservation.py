"""Assertions for tests that shrink preserves one property while it reduces the file size."""
from recorded import LEAP, behaviour, record, shrink

PRINTF = "int printf(const char *, ...);\n"
# Unreferenced code and data, for links that have no page padding to remove.
UNUSED_UNIT = {"unused.c": """
    int unused_table[256] = {1};
    int read_unused_table(int index) { return unused_table[index] * index; }"""}


def assert_shrinks(project, target="app", *options, time_limit=LEAP):
    """Writes `small`, which must be smaller than the stripped `target`. Returns the report."""
    report = shrink(project, target, *options, limit=time_limit)
    assert report["after"]["file_bytes"] < report["stripped"]["file_bytes"], report["rejected"]
    return report


def record_and_shrink(project, script, target="app", time_limit=LEAP):
    record(project, script)
    return assert_shrinks(project, target, time_limit=time_limit)


def assert_both_produce(project, stdout, *arguments, status=0):
    """Checks the exit status and standard output of the original `app` and of `small`."""
    assert behaviour(project, "./app", *arguments) == (status, stdout)
    assert behaviour(project, "./small", *arguments) == (status, stdout)
