"""What `cmake --install` and `cpack` give, used from outside the checkout."""
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from recorded import PROGRAM
from support import ENVIRONMENT, TARE, run_tare, run_tool

BUILD = Path(TARE).parent.parent
ZSH_FILE = "share/zsh/vendor-completions/_tare"
COMMANDS = ["size", "waste", "why", "flags", "diff", "snapshot", "record", "shrink", "merge", "fix"]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """The Debian package, and the folder that stands for /usr once it is unpacked."""
    folder = tmp_path_factory.mktemp("package")
    run_tool("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder)
    deb = next(folder.glob("tare_*.deb"))
    run_tool("dpkg-deb", "-x", deb, folder / "root")
    return deb, folder / "root/usr"


def complete(prefix, *words):
    script = (f'source "$0"; COMP_WORDS=("$@"); COMP_CWORD={len(words)}; '
              '_tare "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
    return run_tool("bash", "-c", script, prefix / "share/bash-completion/completions/tare",
                    prefix / "bin/tare", *words, cwd=prefix).split()


def offered_to_zsh(prefix, *words):
    script = ('_describe() { print -l -- ${(P)2} }; _files() { :; }; words=("$@"); CURRENT=$#; '
              'PREFIX=$words[-1]; () { source $1 } $0')
    return run_tool("zsh", "-fc", script.replace("$0", str(prefix / ZSH_FILE)), "zsh",
                    prefix / "bin/tare", *words).splitlines()


def test_the_package(package, project):
    deb, prefix = package
    depends = run_tool("dpkg-deb", "-f", deb, "Depends")
    assert all(name in depends for name in ("libclang-cpp19", "libclang-common-19-dev", "libfmt"))
    assert (prefix / "share/cmake/tare/tare-config.cmake").exists()

    project.write(PROGRAM).run(f"{prefix}/bin/tare merge main.c scale.c -o all.c")
    project.run("gcc all.c -o app")
    assert run_tool(project / "app") == "42\n"

    manual = run_tool("groff", "-man", "-Tascii", "-P-cbou", prefix / "share/man/man1/tare.1")
    for command in COMMANDS:
        help_text = run_tare(command, "--help").stdout
        assert f"tare {command}" in help_text.partition("Example:")[2]
        assert all(option in manual for option in re.findall(r"--[a-z-]+", help_text))

    assert complete(prefix, "sn") == ["snapshot"]
    assert complete(prefix, "fix", "--pr") == ["--private"]
    assert complete(prefix, "fix", "--format", "s") == ["sarif"]
    assert complete(prefix, "waste", "--kind", "dead") == ["dead-code", "dead-vtable"]
    assert complete(prefix, "size", "app") == []
    assert [line.split(":")[0] for line in offered_to_zsh(prefix, "s")] == COMMANDS
    assert "--private" in offered_to_zsh(prefix, "fix", "--")


def test_without_clang_profiling_works_and_the_rest_says_what_to_install(project):
    alone = shutil.copy(TARE, project / "tare")
    assert "clang" not in run_tool("readelf", "-d", alone)
    assert "code" in run_tool(alone, "size", "--by", "kind", "/bin/sh")
    for command in ("merge", "fix"):
        result = subprocess.run([alone, command], env=ENVIRONMENT, capture_output=True, text=True)
        assert result.returncode == 3 and "libclang-19-dev" in result.stderr
