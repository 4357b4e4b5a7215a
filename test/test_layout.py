"""`layout`: padding, headers and strippable sections, checked by following each remedy."""
import pytest

from support import (C_COMPILERS, LLD, by_name, findings, read_sections, read_segments, run_tare,
                     sizes, tare_json)


@pytest.fixture(scope="module", params=C_COMPILERS)
def hello(request, new_project):
    project = new_project({"a.c": 'int puts(const char *); int main(void) { puts("hello"); }'})
    project.compile(f"{request.param} -O2 -g", ["a.c"])
    project.build("app", "gcc a.o")
    return project


def layout_of(path):
    return by_name(findings(path, "layout"))


def size_of(path):
    return path.stat().st_size


@pytest.mark.parametrize("name, prefixes", [("[debug info]", (".debug_",)),
                                            ("[symbol table]", (".symtab", ".strtab"))])
def test_strippable_sections_are_exact(hello, name, prefixes):
    sections = [each for each in read_sections(hello / "app") if each.name.startswith(prefixes)]
    finding = layout_of(hello / "app")[name]
    assert sizes(finding) == (sum(section.size for section in sections), 0)
    assert (finding["count"], finding["certainty"]) == (len(sections), "exact")


def test_stripping_everything_saves_what_was_predicted(hello):
    hello.run("llvm-strip-19 --strip-sections app -o bare")
    predicted = sum(finding["file_bytes"] for name, finding in layout_of(hello / "app").items()
                    if name != "[page padding]")
    # A few bytes of alignment between the removed tables go with them.
    assert 0 <= size_of(hello / "app") - size_of(hello / "bare") - predicted < 32
    assert set(layout_of(hello / "bare")) == {"[page padding]"}


def test_page_padding_is_the_gaps_between_segments(hello):
    segments = read_segments(hello / "app")
    gaps = [after.offset - before.offset - before.file_size
            for before, after in zip(segments, segments[1:])]
    finding = layout_of(hello / "app")["[page padding]"]
    assert (finding["count"], *sizes(finding)) == (len(gaps), sum(gaps), 0)


def test_lld_removes_the_page_padding(hello):
    relinked = hello.build("relinked", f"gcc {LLD} a.o")
    finding = layout_of(hello / "app")["[page padding]"]
    assert "lld" in finding["remedy"]
    real = size_of(hello / "app") - size_of(relinked)
    assert finding["file_bytes"] == pytest.approx(real, rel=0.1)
    assert "[page padding]" not in layout_of(relinked)


def test_link_time_relocations_are_strippable(hello):
    path = hello.build("kept", "gcc -Wl,--emit-relocs a.o")
    expected = sum(each.size for each in read_sections(path)
                   if each.type == "RELA" and "A" not in each.flags)
    assert sizes(layout_of(path)["[link-time relocations]"]) == (expected, 0)


def test_small_file_is_explained(hello):
    hello.run("strip app -o small")
    code = sum(each.size for each in read_sections(hello / "small") if "X" in each.flags)
    notes = " ".join(tare_json("waste", hello / "small")["notes"])
    assert f"Only {code} B of this" in notes and "padding" in notes
    assert f"Only {code} B of this" in run_tare(hello / "small").stdout


def test_an_object_has_no_layout_yet(hello):
    assert findings(hello / "a.o", "layout") == []


def test_total_counts_link_time_relocations_of_dead_code_once(project):
    calls = "".join(f"int f{n}(void) {{ return f{n - 1}() + {n}; }}\n" for n in range(1, 200))
    path = project.write({"a.c": "int f0(void) { return 0; }\n" + calls + "int main() {}"}).build(
        "app", "gcc -Wl,--emit-relocs a.c")
    dead, layout, both = (tare_json("waste", path, "--kind", kinds)
                          for kinds in ("dead-code", "layout", "dead-code,layout"))
    # All that dead code adds to the unloaded parts is what it loads.
    assert both["file_bytes"] == layout["file_bytes"] + dead["memory_bytes"]
