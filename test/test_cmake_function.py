"""The installed CMake package, used as a project would use it."""
import subprocess
from pathlib import Path

import pytest

from support import ENVIRONMENT, HANG_SECONDS, TARE, run_tool

PROJECT = """
    cmake_minimum_required(VERSION 3.20)
    project(demo C)
    find_package(tare REQUIRED)
    enable_testing()
    add_executable(app main.c)
    target_compile_options(app PRIVATE -g ${LEVEL})
    tare_add_size_test(app MAX_FILE "1 MiB" MAX_MEMORY 1M MAX_FLASH 1M MAX_RAM 1M)
    tare_add_size_test(app NAME sections MAX_SECTION .text=1M .data=4k)
    tare_add_size_test(app NAME zero MAX_RAM 0)
    tare_add_size_test(app NAME growth BASELINE "base line.tare" MAX_GROWTH 50%)
    tare_add_size_test(app NAME fair BASELINE "base line.tare" CHECK)
    tare_add_size_test(app NAME varied BASELINE "base line.tare" CHECK VARY lto optimisation)
"""
MAIN = "char table[%d] = {1}; int main(int x, char **v) { return table[x] + !v; }"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run_tool("cmake", "--install", Path(TARE).parent.parent, "--prefix", folder)
    return folder


def attempt(project, *command):
    return subprocess.run(command, cwd=project.root, env=ENVIRONMENT, stdin=subprocess.DEVNULL,
                          capture_output=True, encoding="utf-8", timeout=HANG_SECONDS)


def failing(project):
    """The output of each test that fails."""
    results = {name: attempt(project, "ctest", "--test-dir", "out", "--output-on-failure",
                             "--no-tests=error", "-R", f"^{name}$")
               for name in ("app.size", "sections", "zero", "growth", "fair", "varied")}
    return {name: result.stdout for name, result in results.items() if result.returncode != 0}


def test_budgets_and_baselines(project, prefix):
    project.write({"CMakeLists.txt": PROJECT, "main.c": MAIN % 100})
    project.run("cmake -G Ninja -B out -DLEVEL=-O2", f"-DCMAKE_PREFIX_PATH={prefix}")
    # Updating builds the program first, and writes the baseline among the sources.
    project.run("cmake --build out --target growth.update")
    assert (project / "base line.tare").exists()
    assert set(failing(project)) == {"zero"}

    project.write({"main.c": MAIN % 50000}).run("cmake -B out -DLEVEL=-O1")
    project.run("cmake --build out")
    failed = failing(project)
    assert set(failed) == {"zero", "sections", "growth", "fair"}
    assert "table" in failed["growth"] and ".data" in failed["sections"]
    assert "optimisation" in failed["fair"]

    project.run("cmake --build out --target growth.update")
    assert set(failing(project)) == {"zero", "sections"}


@pytest.mark.parametrize("arguments, advice", [
    ("", "give a budget"), ("MAX_GROWTH 0", "need a BASELINE"), ("CHECK", "need a BASELINE"),
    ("MAX_FILE 4 KiB", "quote a size"), ("MAX_FILE", "cannot read")])
def test_misuse_stops_the_configuration(project, prefix, arguments, advice):
    project.write({"CMakeLists.txt": f"""
        cmake_minimum_required(VERSION 3.20)
        project(demo NONE)
        find_package(tare REQUIRED)
        tare_add_size_test(app {arguments})
    """})
    result = attempt(project, "cmake", "-G", "Ninja", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert result.returncode != 0 and advice in " ".join(result.stderr.split())
