#!/usr/bin/env python3
"""Real projects from Debian's source packages, with how to build, test and time each.

usage: bench/packages.py NAME... --into DIR
Leaves DIR/NAME configured but not built, with tare-build.sh, tare-test.sh and tare-target in it.
"""

import argparse
import getpass
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import corpus

SOURCES = corpus.CACHE.resolve() / "sources"
PROGRAMS = Path(__file__).resolve().parent / "programs"
AUTOTOOLS = ("autoconf", "automake")


@dataclass(frozen=True)
class Recipe:
    """Commands run in the shell, in the source root. No test may rebuild the target."""

    name: str
    target: str
    configure: str
    build: str
    test: str
    workload: str = ""  # CPU-bound, for about a second.
    source: str = ""  # Debian's name, where it differs.
    upstream: bool = False  # Debian's patches replace or break the plain build.
    needs: tuple[str, ...] = ()
    companion: str = ""  # A package that the test runs, built in a subfolder.


def round_trip(program: str) -> str:
    return f"seq 2000000 | {program} | {program} -d >/dev/null"


# A test finds programs/NAME as tare-checks. `make -o` keeps a file from being remade.
C_PROGRAMS = [
    Recipe("ed", "ed", "./configure", "make", "make -o ed check",
           workload="seq 200000 >tare-input"
                    r" && printf '%s\n' ',s/1/one/g' ',t$' ',j' Q | ./ed -s tare-input"),
    Recipe("bzip2", "bzip2", "true", "make libbz2.a bzip2", "make -o bzip2 test",
           workload=round_trip("./bzip2"), upstream=True),
    # zlib's own test never looks at what minigzip wrote.
    Recipe("zlib", "minigzip", "./configure --static", "make",
           "make -o static teststatic && ./minigzip <zlib.h | gzip -d | cmp - zlib.h"
           " && gzip <zlib.h | ./minigzip -d | cmp - zlib.h",
           workload=round_trip("./minigzip")),
    Recipe("gzip", "gzip", "./configure", "make MAKEINFO=true", "make -C tests check",
           workload=round_trip("./gzip"), needs=(*AUTOTOOLS, "less")),
    # dash has no tests, so it runs ed's.
    Recipe("dash", "src/dash", "./configure", "make",
           'test "$(src/dash tare-checks/language.sh)" = ok'
           " && cd ed && ../src/dash testsuite/check.sh testsuite dash",
           workload="src/dash tare-checks/workload.sh", needs=AUTOTOOLS, companion="ed"),
    Recipe("gdbm", "tools/gdbmtool",
           "./configure --disable-shared --disable-nls --without-readline",
           "make MAKEINFO=true", "make -C tests check",
           workload="seq 100000 | sed 's/.*/store k& v&/' | tools/gdbmtool -N -n -q tare.db",
           needs=(*AUTOTOOLS, "bison", "dejagnu", "flex")),
    Recipe("make", "make", "autoreconf -fi && ./configure --disable-nls --without-guile", "make",
           "sh tare-checks/test.sh", workload="./make -rf tare-checks/workload.mk",
           source="make-dfsg", needs=(*AUTOTOOLS, "autopoint", "perl", "pkg-config")),
    Recipe("lua", "src/lua", "true", "make linux", "sh tare-checks/test.sh",
           workload="src/lua tare-checks/workload.lua", source="lua5.4", upstream=True),
]

MORE_C = [
    Recipe("bc", "bc/bc", "autoreconf -fi && ./configure", "make -C lib && make -C bc",
           "echo 'define f(n) { if (n < 2) return 1; return n * f(n - 1); }; f(20) + 4 * a(1)'"
           " | bc/bc -l | grep -x 2432902008176640003.14159265358979323844",
           needs=(*AUTOTOOLS, "bison", "ed", "flex")),
    # The tests named no_* need a file that cannot be written, and so fail for root.
    Recipe("byacc", "yacc", "./configure", "make",
           "make -o yacc check >tare-log; grep '^...ok' tare-log"
           " && ! grep '^...diff' tare-log | grep -v /no_"),
    Recipe("figlet", "figlet", "true", "make figlet", "sh run-tests.sh fonts"),
    Recipe("jq", "jq",
           "autoreconf -fi && ./configure --disable-shared --disable-docs"
           " --disable-maintainer-mode --disable-valgrind --without-oniguruma", "make",
           "./jq -L tests/modules --run-tests tests/jq.test",
           needs=(*AUTOTOOLS, "bison", "flex", "libtool")),
    Recipe("less", "less", "./configure", "make less", "./less NEWS | cmp - NEWS",
           needs=("libncurses-dev",)),
    Recipe("libyaml", "build/libyaml.so", "cmake -B build -DBUILD_SHARED_LIBS=ON",
           "cmake --build build", "ctest --test-dir build --no-tests=error", needs=("cmake",)),
    Recipe("lz4", "programs/lz4", "true", "make -C programs lz4 CFLAGS=-O1",
           "for level in 1 9 12; do"
           " programs/lz4 -$level <NEWS | programs/lz4 -d | cmp - NEWS || exit; done",
           upstream=True),
    Recipe("mawk", "mawk", "./configure", "make", "make -o mawk check", needs=("bison",)),
    Recipe("original-awk", "a.out", "true", "make",
           "./a.out '{ n += gsub(/[aeiou]+/, \"&\") } END { print NR, n }' FIXES >tare-log"
           " && echo $(wc -l <FIXES) $(grep -Eo '[aeiou]+' FIXES | wc -l) | cmp - tare-log",
           needs=("bison",)),
    Recipe("pigz", "pigz", "true", "make pigz", "make -o pigz test", needs=("zlib1g-dev",)),
    Recipe("sed", "sed/sed", "./configure --disable-nls", "make MAKEINFO=true SUBDIRS=.",
           "make -o sed/sed check-TESTS MAKEINFO=true TESTS='testsuite/misc.pl testsuite/dc.sh'",
           needs=(*AUTOTOOLS, "perl")),
    Recipe("tree", "tree", "true", "make", "./tree -J doc | grep '\"name\":\"tree.1\"'"),
]

OTHERS = [
    # The test program is built once, and loads whichever library stands at the target's path.
    Recipe("yaml-cpp", "build/libyaml-cpp.so.0.7.0",
           "cmake -B build -DCMAKE_BUILD_TYPE=Release -DYAML_BUILD_SHARED_LIBS=ON"
           " -DYAML_CPP_BUILD_TESTS=OFF -DYAML_CPP_BUILD_TOOLS=OFF",
           "cmake --build build",
           "{ test -x tare-tests || c++ -Iinclude -Itest -o tare-tests test/main.cpp"
           " test/integration/handler_test.cpp test/integration/load_node_test.cpp"
           " -Lbuild -lyaml-cpp -lgmock -lgtest -pthread; }"
           " && LD_LIBRARY_PATH=build LD_BIND_NOW=1 ./tare-tests --gtest_brief=1",
           needs=("cmake", "libgmock-dev")),
    Recipe("bamtools", "build/src/libbamtools.so.2.5.2",
           "cmake -B build -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON",
           "cmake --build build", "ctest --test-dir build --no-tests=error",
           needs=("cmake", "libjsoncpp-dev", "pkg-config", "zlib1g-dev")),
    Recipe("btop", "bin/btop", "true", "make", "bin/btop --version | grep 'btop version'"),
    Recipe("fribidi", "build/bin/fribidi",
           "meson setup build --buildtype=release --default-library=static -Ddocs=false",
           "ninja -C build", "meson test -C build --no-rebuild", needs=("meson",)),
]

# Six C and four C++ packages for `shrink.py --recipe`. A library's test program is compiled once,
# and loads whichever file is at the target's path.
COMPARISON_PACKAGES = [
    # cJSON's common.h includes cJSON.c, so with that header a test would not call the library.
    Recipe("cjson", "build/libcjson.so.1.7.15",
           "cmake -B build -DCMAKE_BUILD_TYPE=Release -DENABLE_CJSON_TEST=OFF",
           "cmake --build build",
           "{ test -x tare-tests || sed 's/common.h/cJSON.h/' tests/readme_examples.c"
           " | cc -I. -Itests '-Dcompare_double(a,b)=((a)==(b))' -o tare-tests -xc -"
           " tests/unity/src/unity.c -Lbuild -lcjson; }"
           " && LD_LIBRARY_PATH=build ./tare-tests", needs=("cmake",)),
    Recipe("cmark", "build/src/cmark",
           "cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMARK_SHARED=OFF -DCMARK_TESTS=OFF",
           "cmake --build build",
           "python3 test/spec_tests.py --no-normalize --spec test/spec.txt"
           " --program build/src/cmark", needs=("cmake", "python3")),
    Recipe("dos2unix", "dos2unix", "true", "make dos2unix unix2dos mac2unix unix2mac",
           "make -C test check", needs=("perl",)),
    Recipe("expat", "expat/lib/.libs/libexpat.so.1.8.10",
           "cd expat && ./buildconf.sh && ./configure --disable-static --without-docbook",
           "make -C expat/lib && make -C expat/xmlwf",
           "mkdir -p tare-output && printf '<!DOCTYPE a [<!ENTITY e \"x\">]><a c=\"&e;\" b=\"1\"/>'"
           " >tare.xml && expat/xmlwf/xmlwf -d tare-output tare.xml"
           " && grep -Fx '<a b=\"1\" c=\"x\"></a>' tare-output/tare.xml"
           " && echo '<a></b>' | expat/xmlwf/xmlwf | grep 'mismatched tag'",
           needs=(*AUTOTOOLS, "libtool")),
    Recipe("indent", "src/indent", "autoreconf -fi && ./configure", "make -C src",
           "cd regression && rm -rf output && ./TEST", needs=(*AUTOTOOLS, "autopoint", "gperf")),
    Recipe("patch", "src/patch", "autoreconf -fi && ./configure --disable-xattr",
           "make -C lib && make -C src", "make -C tests check", needs=(*AUTOTOOLS, "bison", "ed")),
    Recipe("gperf", "src/gperf", "./configure", "make -C lib && make -C src",
           "make -C tests check"),
    Recipe("lzip", "lzip", "./configure", "make", "make -o lzip check"),
    Recipe("tinyxml2", "build/libtinyxml2.so.9.0.0",
           "cmake -B build -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON -DBUILD_TESTING=OFF",
           "cmake --build build",
           "{ test -x tare-tests || c++ -o tare-tests xmltest.cpp -Lbuild -ltinyxml2; }"
           " && mkdir -p resources/out && LD_LIBRARY_PATH=build ./tare-tests", needs=("cmake",)),
    Recipe("uchardet", "build/src/libuchardet.so.0.0.7",
           "cmake -B build -DCMAKE_BUILD_TYPE=Release -DBUILD_STATIC=OFF",
           "cmake --build build", "ctest --test-dir build --no-tests=error", needs=("cmake",)),
]

RECIPES = {recipe.name: recipe for recipe in C_PROGRAMS + MORE_C + OTHERS + COMPARISON_PACKAGES}


def shell(command: str, folder: Path) -> None:
    """Silent unless the command fails."""
    result = subprocess.run(command, shell=True, cwd=folder, stdin=subprocess.DEVNULL, text=True,
                            errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode != 0:
        sys.exit(f"{result.stdout[-4000:]}\nfailed in {folder}: {command}")


def install(packages: Iterable[str]) -> None:
    listing = corpus.output_of("dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}\n")
    missing = [name for name in packages if f"installed {name}" not in listing.splitlines()]
    if missing:
        print("Installing", *missing, file=sys.stderr)
        apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive",
               "apt-get", "-qq"]
        corpus.output_of(*apt, "update")
        corpus.output_of(*apt, "install", "-y", "--no-install-recommends", *missing)


def debian_sources() -> str:
    """A deb-src line for each of the system's Debian repositories."""
    lines = corpus.output_of(
        "apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)",
        "Origin: Debian", "Identifier: Packages").splitlines()
    if not lines:
        sys.exit("apt knows no Debian repository: run `apt-get update`")
    return "".join(f"{line}\n" for line in sorted(set(lines)))


@cache
def private_apt() -> list[str]:
    """An apt-get that knows source packages, and leaves the system's state alone."""
    state = SOURCES / "apt"
    for folder in ("lists/partial", "cache", "empty"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    (state / "sources.list").write_text(debian_sources())
    settings = {"Dir::Etc::SourceList": state / "sources.list",
                "Dir::Etc::SourceParts": state / "empty", "Dir::State::Lists": state / "lists",
                "Dir::Cache": state / "cache", "APT::Sandbox::User": getpass.getuser()}
    apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
    corpus.output_of(*apt, "update")
    return apt


def downloaded(source: str) -> Path:
    """The folder that holds a source package's files."""
    folder = SOURCES / source
    if not folder.exists():
        apt = private_apt()
        # Renamed once whole, so that a broken download is never taken for a cached one.
        with tempfile.TemporaryDirectory(dir=SOURCES) as scratch:
            files = Path(scratch) / source
            files.mkdir()
            corpus.output_of(*apt, "source", "--download-only", "--only-source", source, cwd=files)
            files.rename(folder)
    return folder


def configured(recipe: Recipe, folder: Path) -> Path:
    """Makes `folder`, which must not exist, a configured copy that is not yet built."""
    install(("build-essential", "bzip2", "xz-utils", *recipe.needs))
    files = downloaded(recipe.source or recipe.name)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    if recipe.upstream:
        folder.mkdir()
        tarball = next(path for path in files.glob("*.orig.tar.*") if path.suffix != ".asc")
        corpus.output_of("tar", "-xf", tarball, "--strip-components=1", "--no-same-owner",
                         cwd=folder)
    else:
        # apt has already checked the files against the signed index.
        corpus.output_of("dpkg-source", "-q", "--no-check", "--no-copy", "-x",
                         next(files.glob("*.dsc")), folder)
    if (PROGRAMS / recipe.name).is_dir():
        shutil.copytree(PROGRAMS / recipe.name, folder / "tare-checks")
    if recipe.companion:
        companion = RECIPES[recipe.companion]
        shell(companion.build, configured(companion, folder / companion.name))
    shell(recipe.configure, folder)
    return folder


def write_script(path: Path, command: str) -> None:
    path.write_text(f'#!/bin/sh\ncd "$(dirname "$0")" || exit\n{command}\n')
    path.chmod(0o755)


def main() -> None:
    parser = argparse.ArgumentParser(description="Unpacks and configures Debian source packages.")
    parser.add_argument("names", nargs="+", choices=RECIPES, metavar="NAME",
                        help=", ".join(RECIPES))
    parser.add_argument("--into", type=Path, required=True, metavar="DIR")
    options = parser.parse_args()
    for name in options.names:
        if (options.into / name).exists():
            parser.error(f"{options.into / name} exists: remove it for a fresh copy")
    for name in dict.fromkeys(options.names):
        recipe = RECIPES[name]
        folder = configured(recipe, options.into / name)
        write_script(folder / "tare-build.sh", recipe.build)
        write_script(folder / "tare-test.sh", recipe.test)
        (folder / "tare-target").write_text(f"{recipe.target}\n")
        print(folder, flush=True)


if __name__ == "__main__":
    main()
