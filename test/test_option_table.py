"""The option table's "takes a value" column, checked against each tool's --help."""
import re
from pathlib import Path

import pytest

from support import Project

ROOT = Path(__file__).resolve().parent.parent

# Options for other languages, offloading and Darwin, and those that only cc1 gives a value.
UNSUPPORTED_COMPILER_OPTIONS = re.compile(
    r"-(Hd|Hf|Xf|J|gnatO|fintrinsic-modules-path|M?MD|-write-.*dependencies|.*arcmt.*|.*objcmt.*"
    r"|darwin-.*|dsym-dir|iapinotes-modules|hlsl-entry|-analyzer-output|.*openacc-macro.*)")
# Where --help is ambiguous about a value, or the linkers disagree and the table follows GNU ld.
LINKER_EXCEPTIONS = {
    "ld.bfd": {"-O", "-dT"},
    "ld.gold": {"-G"},
    "ld.lld-19": {"--lto-pgo-warn-mismatch"},
    "mold": {"--Tdata", "--Ttext", "--dynamic-list", "--export-dynamic-symbol", "--sort-section",
             "--export-dynamic-symbol-list", "--build-id", "--unique", "--run"},
}


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("option_probe"))
    sources = [ROOT / "src/toolchain" / f"{tool}_{part}.cpp"
               for tool in ("compiler", "linker") for part in ("options", "table")]
    project.run(f"g++ -std=c++20 -I{ROOT}/src -I/usr/lib/llvm-19/include -L/usr/lib/llvm-19/lib "
                f"{ROOT}/test/option_probe.cpp {' '.join(map(str, sources))} -lLLVM -o probe")
    return project


def find_options_with_values(probe, tool_kind, names):
    quoted_names = " ".join(f"'{name}'" for name in sorted(names))
    return set(probe.run(f"./probe {tool_kind} {quoted_names}").split())


def parse_linker_help(text):
    """Returns the options with a separate value, and those without a value."""
    with_value, without_value = set(), set()
    # GNU ld ends with the options of PE emulations.
    for line in re.split(r"^i386pep?:", text, flags=re.M)[0].splitlines():
        if not re.match(r" {2,4}-", line):
            continue
        # The description follows two spaces, or one space if the synopsis is long.
        synopsis = re.split(r" {2,}| (?=[A-Z][a-z]+ )", line.strip())[0]
        for spelling in re.split(r", (?=-)", synopsis):
            name, _, value = spelling.partition(" ")
            if not re.fullmatch(r"--?[\w-]+", name) or value.startswith("="):
                continue
            (with_value if value and not value.startswith("[=") else without_value).add(name)
    return with_value, without_value


@pytest.mark.parametrize("linker", LINKER_EXCEPTIONS)
def test_linker_options_match_help(probe, linker):
    with_value, without_value = parse_linker_help(probe.run(f"{linker} --help"))
    assert len(with_value) > 15 and len(without_value) > 50
    names = (with_value | without_value) - LINKER_EXCEPTIONS[linker]
    assert find_options_with_values(probe, "linker", names) == with_value & names


def test_gcc_options_match_help(probe):
    def list_options(help_class):
        names = re.findall(r"^  (-[\w+-]+)(?=[ <]|$)", probe.run(f"gcc --help={help_class}"), re.M)
        return {name for name in names if not UNSUPPORTED_COMPILER_OPTIONS.fullmatch(name)}

    with_value = list_options("separate")
    assert len(with_value) > 30
    names = with_value.union(*map(list_options, ["common", "c", "c++", "target", "optimizers"]))
    assert find_options_with_values(probe, "compiler", names) == with_value


def test_clang_options_match_help(probe):
    rows = re.findall(r"^  (-[\w+-]+)( <| |$)", probe.run("clang-19 --help-hidden"), re.M)
    names = {name for name, _ in rows if not UNSUPPORTED_COMPILER_OPTIONS.fullmatch(name)}
    with_value = {name for name, suffix in rows if suffix == " <"} & names
    assert len(with_value) > 30
    assert find_options_with_values(probe, "compiler", names) == with_value
