"""`relocations`: what packing would save, checked by linking again with it."""
import pytest

from support import (C_COMPILERS, LINKERS, by_name, findings, loaded_bytes, read_relocations, sizes,
                     tare_json)

PACKING = "[relative relocations]"
PACK = "-Wl,-z,pack-relative-relocs"


@pytest.fixture(scope="module", params=C_COMPILERS)
def tables(request, new_project):
    words = ", ".join(f'"word {number}"' for number in range(300))
    entries = ", ".join(f'{{"entry {number}"}}' for number in range(40))
    project = new_project({"a.c": f"""
        const char *words[] = {{{words}}};
        struct {{ const char *name; char gap[200]; }} sparse[] = {{{entries}}};
        const char *few[] = {{"one", "two"}};
        int main(void) {{}}
    """})
    project.compile(f"{request.param} -g -fPIE", ["a.c"])
    return project


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_packing_saves_what_was_predicted(tables, linker):
    plain = tables.build("plain", f"gcc -pie {LINKERS[linker]} a.o")
    packed = tables.build("packed", f"gcc -pie {LINKERS[linker]} {PACK} a.o")
    finding = by_name(findings(plain, "relocations"))[PACKING]
    assert finding["count"] == sum(each.type == "R_X86_64_RELATIVE"
                                   for each in read_relocations(plain))
    real = loaded_bytes(plain)[0] - loaded_bytes(packed)[0]
    assert sizes(finding) == pytest.approx((real, real), rel=0.02)
    assert PACK in finding["remedy"] and "glibc 2.36" in finding["remedy"]
    assert findings(packed, "relocations") == []


def test_packing_on_a_32_bit_cpu(tables):
    plain = tables.build("plain32", "i686-linux-gnu-gcc -pie a.c")
    packed = tables.build("packed32", f"i686-linux-gnu-gcc -pie {PACK} a.c")
    real = loaded_bytes(plain)[0] - loaded_bytes(packed)[0]
    finding = by_name(findings(plain, "relocations"))[PACKING]
    assert finding["file_bytes"] == pytest.approx(real, rel=0.02)


def test_large_pointer_tables_are_named(tables):
    found = by_name(findings(tables.build("app", "gcc -pie a.o"), "relocations"))
    assert set(found) == {PACKING, "words", "sparse"}
    for name, count, line in (("words", 300, 1), ("sparse", 40, 2)):
        assert (found[name]["count"], *sizes(found[name])) == (count, 24 * count, 24 * count)
        assert found[name]["source"] == {"file": str(tables / "a.c"), "line": line}


def test_total_counts_a_relocation_once_though_two_remedies_remove_it(tables):
    path = tables.build("app", "gcc -pie a.o")
    relative = sum(each.type == "R_X86_64_RELATIVE" for each in read_relocations(path))
    assert 24 * 340 <= tare_json("waste", path, "--kind", "relocations")["file_bytes"] <= (
        24 * relative)


def test_fixed_address_program_has_nothing_to_pack(tables):
    assert findings(tables.build("fixed", "gcc -no-pie a.o"), "relocations") == []
