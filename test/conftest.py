import pytest

# Must come before these modules are imported, for their assertions to show values.
pytest.register_assert_rewrite("support", "invariants", "preservation")


@pytest.fixture
def project(tmp_path):
    """An empty project for one test."""
    from support import Project
    return Project(tmp_path)


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    """Makes a project from {name: text}, for fixtures that several tests share."""
    from support import Project
    return lambda files: Project(tmp_path_factory.mktemp("project")).write(files)


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    from samples import Samples
    return Samples(tmp_path_factory.mktemp("samples"))


def get_merge_refusals(config):
    """Maps each generated link test that ran merge to its error message, or "" if it merged."""
    statistics = config.pluginmanager.get_plugin("terminalreporter").stats
    return {report.nodeid: message
            for report in statistics.get("passed", []) + statistics.get("failed", [])
            for name, message in report.user_properties if name == "merge_refusal"}


def has_too_many_refusals(refusals):
    """Most programs must merge. Fewer than 6, as when one seed is rerun, are too small a sample."""
    return len(refusals) >= 6 and 2 * sum(map(bool, refusals.values())) >= len(refusals)


# The refusal rate spans tests on several xdist workers, so hooks check it instead of a test.
def pytest_sessionfinish(session):
    is_worker = hasattr(session.config, "workerinput")
    if not is_worker and has_too_many_refusals(get_merge_refusals(session.config)):
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    refusals = get_merge_refusals(config)
    if not refusals:
        return
    lines = [f"{test}: {message}" for test, message in refusals.items() if message]
    terminalreporter.section(f"merge refused {len(lines)} of {len(refusals)} generated programs")
    for line in lines:
        terminalreporter.line(line)
    if has_too_many_refusals(refusals):
        terminalreporter.line("FAILED: merge must accept more than half of the programs", red=True)
