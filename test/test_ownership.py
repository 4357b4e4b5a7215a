"""Who pays for a byte: an owner for all that only it needs, and nobody without evidence."""
import functools
import re

import pytest

from support import (C_COMPILERS, CXX_COMPILERS, LINKERS, by_name, owners, ranges, read_relocations,
                     read_section, read_symbol, run_tool, size_rows, sizes, total)

SOURCE = """
    extern "C" {
    int puts(const char *);
    void risky();
    const char *colours[3] = {"a reddish colour", "a greenish colour", "a bluish colour"};
    [[gnu::noinline]] int talker() { return puts("only the talker says this") + 1; }
    int first_sharer() { return puts("two functions say this") + 2; }
    int second_sharer() { return puts("two functions say this") + 3; }
    [[gnu::noinline]] int catcher() { try { risky(); } catch (int) { return 4; } return 5; }
    double multiplier(double x) { return x * 1.2345; }
    int chooser(int x) {
      switch (x) {
      case 0: x += talker(); [[fallthrough]];
      case 1: x ^= catcher(); [[fallthrough]];
      case 2: x *= talker(); [[fallthrough]];
      case 3: x -= catcher(); [[fallthrough]];
      case 4: x |= talker(); [[fallthrough]];
      case 5: x &= catcher();
      }
      return x;
    }
    }
"""
TOOLCHAINS = [(compiler, linker) for compiler in CXX_COMPILERS for linker in LINKERS]
TOOLCHAINS.append(("aarch64-linux-gnu-g++", "bfd"))


@pytest.fixture(scope="module")
def build(new_project):
    project = new_project({"a.cpp": SOURCE})

    @functools.cache
    def compiled(compiler):
        return project.build(f"{compiler}.o", f"{compiler} -O1 -fPIC -c a.cpp")

    def link(compiler, linker):
        return project.build(f"{compiler}-{linker}.so", f"{compiler} -shared {LINKERS[linker]}",
                             compiled(compiler))
    return link


@pytest.fixture(scope="module", params=TOOLCHAINS, ids="-".join)
def library(request, build):
    return build(*request.param)


def paid_by(path, symbol):
    rows = size_rows(path, "symbol,section")[symbol]["rows"]
    return {row["name"]: row["file_bytes"] for row in rows}


def owners_of_text(path, text):
    return owners(ranges(path), path.read_bytes().index(text.encode()), len(text) + 1, "offset")


def test_owner_pays_for_its_symbol_entries_and_names(library):
    paid = paid_by(library, "first_sharer")
    assert (paid[".symtab"], paid[".dynsym"]) == (24, 24)
    assert paid[".strtab"] == paid[".dynstr"] == len("first_sharer") + 1


def test_table_pays_for_its_relocations(library):
    start = read_symbol(library, "colours").value
    inside = [each for each in read_relocations(library) if start <= each.address < start + 24]
    assert paid_by(library, "colours")[".rela.dyn"] == 24 * len(inside) == 72


def test_function_pays_for_its_unwind_entry(library):
    frames = re.findall(r"^(\w+) (\w+) \w+ FDE cie=\w+ pc=(\w+)\.\.",
                        run_tool("readelf", "--debug-dump=frames", library), re.M)
    entry_at = {int(pc, 16): (int(offset, 16), 4 + int(size, 16)) for offset, size, pc in frames}
    runs, base = ranges(library), read_section(library, ".eh_frame").address
    for name in ("talker", "catcher", "chooser"):
        offset, size = entry_at[read_symbol(library, name).value]
        assert owners(runs, base + offset, size) == {name}
        paid = paid_by(library, name)
        assert (paid[".eh_frame"], paid[".eh_frame_hdr"]) == (size, 8)


def test_function_pays_for_its_exception_table(library):
    size = read_section(library, ".gcc_except_table").size
    assert paid_by(library, "catcher")[".gcc_except_table"] == size


def test_private_strings_go_to_their_user(library):
    assert owners_of_text(library, "only the talker says this") == {"talker"}
    assert owners_of_text(library, "a greenish colour") == {"colours"}


def test_shared_string_goes_to_neither_user(library):
    assert owners_of_text(library, "two functions say this") == {"[shared literals]"}


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_function_pays_for_its_jump_table_and_floating_point_constant(build, compiler, linker):
    path = build(compiler, linker)
    assert paid_by(path, "chooser")[".rodata"] == 6 * 4
    assert paid_by(path, "multiplier")[".rodata"] == 8


def test_in_an_object_a_function_pays_for_its_relocations(build):
    path = build("g++", "bfd").with_name("g++.o")
    function = read_symbol(path, "chooser")
    inside = [each for each in read_relocations(path) if each.table == ".rela.text"
              and 0 <= each.address - function.value < function.size]
    assert paid_by(path, "chooser")[".rela.text"] == 24 * len(inside) > 0


@pytest.mark.parametrize("compiler", C_COMPILERS)
def test_aliases_share_their_bytes(project, compiler):
    project.write({"a.c": """
        int table[100] = {1};
        extern int table_twin[100] __attribute__((alias("table")));
        int work(int x) { return x * 3; }
        int work_twin(int) __attribute__((weak, alias("work")));
    """})
    path = project.build("a.so", f"{compiler} -O1 -shared -fPIC a.c")
    rows = size_rows(path, "symbol,section")
    for name, section in (("table", ".data"), ("work", ".text")):
        [row] = [row for key, row in rows.items() if key in (name, f"{name}_twin")]
        paid = by_name(row["rows"])
        assert row["count"] == 1
        assert paid[section]["file_bytes"] == read_symbol(path, name).size
        assert paid[".symtab"]["file_bytes"] == paid[".dynsym"]["file_bytes"] == 2 * 24
    assert "work" in rows, "a strong name is better than a weak one"


@pytest.mark.parametrize("output", ["-c", "-shared -nostdlib"])
@pytest.mark.parametrize("section", [".rodata", ".data"])
def test_bytes_with_no_name_and_no_user_are_unknown(project, output, section):
    project.write({"a.s": f"""
        .section {section}
        .type before, @object
        before: .quad 1
        .size before, 8
        .rept 25
        .byte 0x81, 0x02, 0x93, 0x04, 0xa5, 0x06, 0xb7, 0x08
        .endr
        .type after, @object
        after: .quad 2
        .size after, 8
        .section .note.GNU-stack
    """})
    rows = by_name(size_rows(project.build("out", f"gcc {output} a.s"), "section,symbol")[
        section]["rows"])
    assert sizes(rows["before"]) == sizes(rows["after"]) == (8, 8)
    assert total([row for name, row in rows.items() if name.startswith("[unknown")]) == (200, 200)


@pytest.mark.parametrize("view", ["symbol", "unit"])
def test_little_of_an_ordinary_program_is_unknown(samples, view):
    rows = size_rows(samples["pie"], view)
    unknown = total([row for name, row in rows.items() if name.startswith("[unknown")])
    assert unknown[1] <= 0.02 * total(rows.values())[1]
