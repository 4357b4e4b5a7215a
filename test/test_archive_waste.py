"""Archives and objects are not a link: waste in them is what a link would still have."""
import pytest

from support import CXX_COMPILERS, findings, read_symbols, tare_json

HEADER = """
    inline const int folded_table[64] = {1, 2, 3};
    static const int copied_table[64] = {4, 5, 6};
    template <class T> __attribute__((noinline)) T folded_function(T x) { return x * x / 7; }
    __attribute__((noinline)) inline int with_static(int x) {
      static const int inner[64] = {7, 8, 9};
      return inner[x];
    }
    static __attribute__((noinline)) int copied_function(int x) { return folded_table[x] / 3; }
"""
USE = "copied_table[x] + folded_function(x) + with_static(x) + copied_function(x)"
KINDS = "duplicate-data,duplicate-code"


@pytest.fixture(scope="module", params=CXX_COMPILERS)
def library(request, new_project):
    sources = {f"unit{unit}.cpp":
               f'#include "common.h"\nint use{unit}(int x) {{ return {USE} + {unit + 1}; }}'
               for unit in range(3)}
    main = "int use0(int), use2(int); int main(int x, char **) { return use0(x) + use2(x); }"
    project = new_project({**sources, "common.h": HEADER, "main.cpp": main})
    objects = project.compile(f"{request.param} -std=c++17 -O1 -g", [*sources, "main.cpp"])[:-1]
    project.run("ar rcs lib.a", *objects)
    project.run("ar rcsT thin.a", *objects)
    return project


def summary(*paths):
    return {finding["name"]: (finding["count"], finding["source"])
            for finding in findings(paths[0], KINDS, *paths[1:])}


@pytest.mark.parametrize("inputs", [["lib.a"], ["thin.a"], ["unit0.o", "unit1.o", "unit2.o"]])
def test_comdat_groups_are_folded_as_a_link_folds_them(library, inputs):
    linked = library.build("whole", "g++ main.o unit0.o unit1.o unit2.o")
    found = summary(*(library / name for name in inputs))
    assert found == summary(linked)
    assert {name: count for name, (count, _) in found.items()} == {
        "copied_table": 3, "copied_function(int)": 3}


def test_saving_is_the_bytes_of_the_surplus_copies(library):
    [finding] = findings(library / "lib.a", "duplicate-data")
    assert finding["memory_bytes"] == 2 * 256


def test_with_a_program_only_the_members_that_it_needs_count(library):
    linked = library.build("needed", "g++ main.o lib.a")
    assert sum(symbol.name == "_ZL12copied_table" for symbol in read_symbols(linked)) == 2
    assert summary(library / "main.o", library / "lib.a") == summary(linked)


def test_assumptions_are_stated(library):
    notes = " ".join(tare_json("waste", library / "lib.a")["notes"])
    assert "not a link" in notes and "COMDAT" in notes


def test_separate_programs_share_nothing(library):
    programs = [library.build(f"one{unit}.so", f"g++ -shared -fPIC -std=c++17 unit{unit}.cpp")
                for unit in range(2)]
    assert summary(*programs) == {}


def test_objects_for_two_cpus_are_two_programs(samples):
    notes = tare_json("waste", samples["object"], samples["powerpc-object"])["notes"]
    assert sum("not a link" in note for note in notes) == 2
