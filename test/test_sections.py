"""Sections and segments against readelf, in every class, byte order and kind of file."""
import re
from collections import Counter

import pytest

from invariants import check_ranges_tile, memory_size
from samples import ELF_FILES, LINKED
from support import (ranges, read_section, read_sections, read_segments, run_tool, size_rows, sizes,
                     tare_json, total)


def header_field(path, name):
    return int(re.search(rf"{name}: +(\d+)", run_tool("readelf", "-h", path))[1])


@pytest.mark.parametrize("name", ELF_FILES)
def test_sections_have_the_sizes_that_readelf_gives(samples, name):
    path = samples[name]
    in_file, in_memory = Counter(), Counter()
    for section in read_sections(path):
        zeroed = section.type == "NOBITS"
        # Each thread gets its own .tbss; the loaded image has none.
        per_thread = zeroed and "T" in section.flags and name in LINKED
        in_file[section.name] += 0 if zeroed else section.size
        in_memory[section.name] += section.size if "A" in section.flags and not per_thread else 0
    expected = {key: (in_file[key], in_memory[key]) for key in in_file + in_memory}
    rows = size_rows(path, "section")
    assert {key: sizes(row) for key, row in rows.items() if key[0] != "["} == expected
    assert not [key for key in rows if key.startswith("[unknown")]


@pytest.mark.parametrize("name", ELF_FILES)
def test_header_tables_have_the_sizes_that_the_elf_header_gives(samples, name):
    path = samples[name]
    rows = size_rows(path, "section")
    assert rows["[ELF header]"]["file_bytes"] == header_field(path, "Size of this header")
    for table in ("program headers", "section headers"):
        size = header_field(path, f"Size of {table}") * header_field(path, f"Number of {table}")
        assert rows.get(f"[{table}]", {"file_bytes": 0})["file_bytes"] == size


@pytest.mark.parametrize("name", [*LINKED, "stripped", "no-sections"])
def test_segments_have_the_sizes_and_permissions_that_readelf_gives(samples, name):
    path = samples[name]
    segments = read_segments(path)
    expected = {f"LOAD #{segment.index} [{segment.flags.replace('E', 'X')}]":
                (segment.file_size, segment.memory_size)
                for segment in segments if segment.memory_size}
    expected["[not loaded]"] = (path.stat().st_size - sum(each.file_size for each in segments), 0)
    rows = size_rows(path, "segment")
    assert {key: sizes(row) for key, row in rows.items()} == {
        key: value for key, value in expected.items() if any(value)}


@pytest.mark.parametrize("name", [*ELF_FILES, "stripped", "no-sections"])
def test_ranges_cover_the_file_and_the_image_exactly_once(samples, name):
    check_ranges_tile(ranges(samples[name]), samples[name])


@pytest.mark.parametrize("name", ["pie", "lld", "mold", "i686", "powerpc"])
def test_kinds_follow_the_sections(samples, name):
    kind_of = {".text": "code", ".rodata": "constants", ".data": "data", ".bss": "zeroed",
               ".rela.dyn": "relocations", ".rel.dyn": "relocations", ".eh_frame": "unwind",
               ".gcc_except_table": "unwind", ".symtab": "symbols", ".dynsym": "symbols",
               ".debug_info": "debug", "[ELF header]": "headers", "[padding]": "padding"}
    for section, row in size_rows(samples[name], "section,kind").items():
        if section in kind_of:
            assert {kind["name"] for kind in row["rows"]} | {"padding"} == {
                kind_of[section], "padding"}


def test_exports_are_named_without_section_headers(samples):
    rows = size_rows(samples["no-sections"], "symbol")
    assert rows["history"]["memory_bytes"] >= 4000
    assert "geometry::make_square(int)" in rows


def test_bytes_appended_to_a_file_are_unknown(samples, project):
    project.write({"app": samples["pie"].read_bytes() + bytes(range(1, 201))})
    rows = size_rows(project / "app", "section")
    assert total([row for key, row in rows.items() if key.startswith("[unknown")]) == (200, 0)


def test_more_sections_than_the_elf_header_can_count(project):
    count = 0xff00 + 10
    source = "".join(f'.section .s{index},"a"\n.byte 1\n' for index in range(count))
    project.write({"many.s": source + ".type last,@object\nlast: .quad 1\n.size last,8\n"})
    path = project.build("many.o", "clang-19 -c many.s")
    document = tare_json("size", path, "--by", "symbol", "-n", "3")
    assert sizes(document) == (path.stat().st_size, count + 8)
    assert size_rows(path, "symbol", "--filter", "^last$")["last"]["memory_bytes"] == 8


@pytest.mark.parametrize("name", ["archive", "thin"])
def test_archive_members_count_as_their_objects_do(samples, name):
    members = [samples.project / member for member in samples.objects]
    document = tare_json("size", samples[name], "--by", "member,section")
    rows = {row["name"]: row for row in document["rows"]}
    for member in members:
        assert sizes(rows[member.name]) == (member.stat().st_size, memory_size(member))
        assert rows[member.name]["rows"] == tare_json("size", member, "--by", "section")["rows"]
    # A thin archive only names its members, which are counted too.
    outside = sum(member.stat().st_size for member in members) if name == "thin" else 0
    assert document["file_bytes"] == samples[name].stat().st_size + outside


@pytest.mark.parametrize("archiver", ["ar rcs", "ar rcS", "llvm-ar-19 --format=bsd rcs"])
def test_archive_with_long_names_and_a_member_that_is_no_object(samples, project, archiver):
    long_name = "a name with more than sixteen letters.o"
    project.write({long_name: samples["object"].read_bytes(), "odd.txt": "odd"})
    project.run(archiver, "lib.a", "odd.txt", long_name)
    rows = size_rows(project / "lib.a", "member", warns=True)
    assert sizes(rows["odd.txt"]) == (3, 0)
    assert rows[long_name]["file_bytes"] == samples["object"].stat().st_size
    assert total(rows.values())[0] == (project / "lib.a").stat().st_size


def test_empty_archive(project):
    project.write({"empty.a": b"!<arch>\n"})
    assert sizes(tare_json("size", project / "empty.a")) == (8, 0)


def test_several_inputs_add_up(samples):
    paths = [samples[name] for name in ("pie", "powerpc", "object", "archive")]
    document = tare_json("size", *paths, "--by", "input")
    assert {row["name"]: sizes(row) for row in document["rows"]} == {
        str(path): sizes(tare_json("size", path)) for path in paths}
    text = size_rows(paths[0], "section", paths[1])[".text"]
    assert text["file_bytes"] == sum(read_section(path, ".text").size for path in paths[:2])
    assert text["count"] == 2
