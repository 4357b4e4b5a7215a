"""However a build stores its debug info, tare says the same of the program's own bytes."""
import shutil

import pytest

from invariants import check_ranges_tile
from samples import HOSTED, with_mini_debug_info
from support import (CXX_COMPILERS, LINKERS, LLD, Project, by_name, patch, ranges, read_section,
                     read_symbols, run_tare, size_rows, tare_json)

SOURCES = ["main.cpp", "lib/square.cpp"]
# Without a build id, the loaded bytes of every form are the same.
OPTIONS = "-O2 -Wl,--build-id=none -Wno-unused-command-line-argument"
FORMS = {
    "dwarf64": ("-gdwarf-5 -gdwarf64", []),
    "dwarf64-split": ("-gdwarf-5 -gdwarf64 -gsplit-dwarf", []),
    "zlib": ("-g -gz=zlib", []),
    "zlib-split": ("-g -gz=zlib -gsplit-dwarf", []),
    "zstd": ("-g", ["llvm-objcopy-19 --compress-debug-sections=zstd app"]),
    "debuglink": ("-g", ["objcopy --only-keep-debug app app.debug",
                         "objcopy -S --add-gnu-debuglink=app.debug app"]),
    "debuglink-package": ("-gdwarf-4 -gsplit-dwarf", [
        "llvm-dwp-19 -e app -o app.dwp", "rm main.dwo square.dwo",
        "objcopy --only-keep-debug app app.debug", "objcopy -S --add-gnu-debuglink=app.debug app"]),
    "gnu-package": ("-gdwarf-4 -gsplit-dwarf", ["dwp -e app", "rm main.dwo square.dwo"]),
    **{f"{name}-{version}": (f"-gdwarf-{version} {options}", steps)
       for version in (4, 5) for name, (options, steps) in {
           "types": ("-fdebug-types-section", []),
           "split": ("-gsplit-dwarf", []),
           "split-types": ("-gsplit-dwarf -fdebug-types-section", []),
           "package": ("-gsplit-dwarf",
                       ["llvm-dwp-19 -e app -o app.dwp", "rm main.dwo square.dwo"]),
       }.items()},
}
TWIN = "g++ -g -shared -fPIC lib/square.cpp -o twin"
GCC_FORMS = {
    "dwz": ("-g", ["dwz app"]),
    "dwz-shared": ("-g", [TWIN, "dwz -m common app twin"]),
    "dwz-dwarf-5": ("-g", [TWIN, "dwz --dwarf-5 -m common app twin"]),
}
CLANG_FORMS = {
    "single": ("-g -gsplit-dwarf=single", []),
    "split-inlining": ("-g -gsplit-dwarf -fsplit-dwarf-inlining", []),
}


def build(project, compiler, options, steps=()):
    objects = project.compile(f"{compiler} {OPTIONS} {options}", SOURCES)
    project.build("app", f"{compiler} {OPTIONS} {options}", *objects)
    for step in steps:
        project.run(step)
    return project / "app"


def answer(path, *options, root=None):
    """All that tare says of the loaded bytes, with the project's folder left out."""
    def loaded(rows):
        return sorted((row["name"], loaded(row["rows"]) if "rows" in row else row["memory_bytes"])
                      for row in rows if row["memory_bytes"])
    rows = tare_json("size", path, "--by", "symbol,unit,source,inline", *options)["rows"]
    waste = tare_json("waste", path, "--kind", "duplicate-data,static-init,dead-code", *options)
    found = sorted((each["name"], each["memory_bytes"], str(each["source"]))
                   for each in waste["findings"])
    return [repr(each).replace(str(root or path.parent), "") for each in loaded(rows) + found]


@pytest.fixture(scope="module")
def plain(new_project):
    return {compiler: answer(build(new_project(HOSTED), compiler, "-g"))
            for compiler in CXX_COMPILERS}


# Neither dwp nor llvm-dwp can pack GCC's DWARF 5.
@pytest.mark.parametrize("compiler, form", [
    *(("g++", form) for form in [*FORMS, *GCC_FORMS] if form != "package-5"),
    *(("clang++-19", form) for form in [*FORMS, *CLANG_FORMS])])
def test_form_gives_the_answer_of_the_plain_build(plain, project, compiler, form):
    path = build(project.write(HOSTED), compiler, *{**FORMS, **GCC_FORMS, **CLANG_FORMS}[form])
    assert answer(path) == plain[compiler]
    assert "/include/shapes.h" in "".join(plain[compiler])
    check_ranges_tile(ranges(path, "unit"), path)
    assert ranges(path, "unit", "-j1") == ranges(path, "unit", "-j4")


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
@pytest.mark.parametrize("form", ["split-4", "split-5", "types-4", "types-5"])
def test_units_own_the_debug_bytes(project, compiler, form):
    rows = size_rows(build(project.write(HOSTED), compiler, *FORMS[form]), "section,unit")
    for section in {".debug_info", ".debug_types", ".debug_addr", ".debug_line"} & set(rows):
        assert set(by_name(rows[section]["rows"])) == set(SOURCES), section


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("target", ["objects", "sections"])
def test_split_objects_and_functions_in_pieces(tmp_path, compiler, version, target):
    answers = []
    for name, split in (("plain", ""), ("split", "-gsplit-dwarf")):
        project = Project(tmp_path / name).write(HOSTED)
        options = f"-gdwarf-{version} {split} -ffunction-sections"
        options += " -fbasic-block-sections=all" if compiler != "g++" else ""
        path = build(project, compiler, options, ["ar rc lib.a main.o square.o"])
        answers.append(answer(project / "lib.a" if target == "objects" else path))
    assert answers[0] == answers[1]


def test_split_units_tell_how_they_were_compiled(project):
    settings = tare_json("flags", build(project.write(HOSTED), "g++", "-g -gsplit-dwarf -Os"))
    assert "-Os" in str(settings) and "square.dwo" not in str(settings)


def test_split_files_are_found_after_the_build_has_moved(plain, tmp_path):
    project = Project(tmp_path / "old place").write(HOSTED)
    build(project, "g++", "-g -gsplit-dwarf", ["mkdir bin", "mv app bin"])
    shutil.move(project.root, tmp_path / "new place")
    assert answer(tmp_path / "new place/bin/app", root=project.root) == plain["g++"]


def test_package_may_be_given_as_a_debug_file(plain, project):
    path = build(project.write(HOSTED), "g++", *FORMS["package-4"])
    shutil.move(project / "app.dwp", project / "elsewhere")
    assert answer(path, "--debug-file", project / "elsewhere") == plain["g++"]


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("change, warning", [
    ("rm square.dwo", "1 unit, such as square.dwo, is missing"),
    ("cp main.dwo square.dwo", "from another build"),
    ("cp main.cpp square.dwo", "square.dwo: is not an ELF file")])
def test_bad_split_file_costs_only_its_own_unit(project, version, change, warning):
    path = build(project.write(HOSTED), "g++", f"-gdwarf-{version} -gsplit-dwarf", [change])
    assert warning in run_tare("size", "--by", "unit", path).stderr
    rows = size_rows(path, "symbol,unit", warns=True)
    assert [unit["name"] for unit in rows["main"]["rows"]] == ["main.cpp"]
    assert [unit["name"] for unit in rows["geometry::make_square(int)"]["rows"]] == ["square.dwo"]


def test_variable_that_dwz_shares_between_units_keeps_the_first(project):
    shared = "".join(f"inline int table{n}[9] = {{{n}}};\n" for n in range(1, 20))
    uses = " + ".join(f"*table{n}" for n in range(1, 20))
    path = project.write({
        "a.h": shared, "a.cpp": '#include "a.h"\nint f() { return 0; }\nint *p = table9;',
        "b.cpp": f'#include "a.h"\nint g() {{ return {uses}; }}',
        "c.cpp": f'#include "a.h"\nint main() {{ return {uses}; }}'
    }).build("app", f"g++ -g {OPTIONS} a.cpp b.cpp c.cpp")
    before = answer(path)
    project.run("dwz app")
    assert "DW_TAG_partial_unit" in project.run("readelf --debug-dump=info app")
    assert answer(path) == before


def test_supplementary_file_of_another_build_is_ignored(tmp_path):
    for name, level in (("one", "-O1"), ("two", "-Os")):
        build(Project(tmp_path / name).write(HOSTED), "g++", f"-g {level}",
              GCC_FORMS["dwz-dwarf-5"][1])
    shutil.copy(tmp_path / "two/common", tmp_path / "one")
    assert "does not match" in run_tare("size", "--by", "source", tmp_path / "one/app").stderr


@pytest.mark.parametrize("compiler, options", [
    ("g++", "-flto"), ("g++", "-flto -flto-partition=max"), ("g++", "-flto -ffat-lto-objects"),
    ("g++", "-flto -gdwarf-4"), ("g++", f"-flto {LINKERS['mold']}"),
    ("clang++-19", f"-flto {LLD}"), ("clang++-19", f"-flto=thin {LLD}"),
    ("clang++-19", f"-flto -gsplit-dwarf {LLD}"),
    ("clang++-19", f"-flto=thin -gsplit-dwarf {LLD}")])
def test_after_lto_symbols_are_in_the_unit_that_defines_them(project, compiler, options):
    rows = size_rows(build(project.write(HOSTED), compiler, f"-g {options}"), "symbol,unit")
    for name, unit in {"main": "main.cpp", "history": "main.cpp", "banner": "main.cpp",
                       "geometry::Square::area() const": "lib/square.cpp"}.items():
        if name in rows:
            assert [each["name"] for each in rows[name]["rows"]] == [unit], name
    units = {unit["name"] for row in rows.values() for unit in row["rows"] if unit["memory_bytes"]}
    assert "main.cpp" in units and not any("artificial" in unit or "link-time" in unit
                                           for unit in units)


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_fat_lto_object_is_read_as_its_machine_code(tmp_path, compiler):
    answers = []
    for name, options in (("plain", ""), ("fat", "-flto -ffat-lto-objects")):
        project = Project(tmp_path / name).write(HOSTED)
        answers.append(answer(project.build("a.o", f"{compiler} -g -O2 {options} -c main.cpp")))
    assert answers[0] == answers[1]


@pytest.mark.parametrize("command", [[], ["size", "--by", "symbol"], ["waste"]])
@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_slim_lto_object_is_said_to_have_no_machine_code(project, compiler, command):
    project.write(HOSTED).build("a.o", f"{compiler} -g -O2 -flto -c main.cpp")
    project.run("ar rc lib.a a.o")
    for name in ("a.o", "lib.a"):
        result = run_tare(*command, project / name, status=None)
        assert "no machine code yet" in result.stderr


def test_mini_debug_info_names_every_function(samples):
    mini, whole = (ranges(samples[name]) for name in ("mini-debug-info", "pie"))
    functions = {each.value for each in read_symbols(samples["pie"]) if each.type == "FUNC"} - {0}
    assert len(functions) > 10 and not read_symbols(samples["mini-debug-info"])
    assert ([(run["name"], run["bytes"]) for run in mini if run["address"] in functions]
            == [(run["name"], run["bytes"]) for run in whole if run["address"] in functions])
    check_ranges_tile(mini, samples["mini-debug-info"])
    # It names no variables, so their bounds and what they keep are not known.
    assert "Nothing is called dead" in run_tare("waste", samples["mini-debug-info"]).stdout


def test_damaged_or_huge_mini_debug_info_is_ignored(samples, project):
    path = with_mini_debug_info(project, samples["pie"], "app")
    patch(path, read_section(path, ".gnu_debugdata").offset + 100, b"damage")
    assert "cannot be inflated" in run_tare("size", "--by", "symbol", path).stderr
    project.write({"zeros": bytes(30 << 20)}).run("xz -1 zeros")
    project.run("objcopy --update-section .gnu_debugdata=zeros.xz app")
    assert "more than the limit" in run_tare("size", "--by", "symbol", path).stderr
