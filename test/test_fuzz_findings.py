"""Inputs on which a target in fuzz/ once found a crash, each reduced to its cause."""
from support import by_name, patch, read_section, size_rows, tare_json


def test_name_that_looks_like_one_of_tares_own_rows(project):
    path = project.write({"a.s": "".join(
        f'.type "[{name}.x", @function\n"[{name}.x": .fill 30, 1, 0x50\nret\n'
        f'.size "[{name}.x", 31\n' for name in "ab")
    }).build("a.o", "clang-19 -c a.s")
    [finding] = tare_json("waste", path, "--kind", "duplicate-code")["findings"]
    assert finding["symbols"] == ["[a.x", "[b.x"]


def test_address_that_is_formed_in_no_register(project):
    path = project.write({"a.s": """
        .globl _start
        .type _start, @function
        _start: auipc zero, 1
        lui zero, 1
        ret
        .size _start, . - _start
    """}).build("app", "riscv64-linux-gnu-gcc -nostdlib -static a.s")
    assert "_start" in size_rows(path, "symbol")


def test_constant_whose_scope_has_a_damaged_name(project):
    path = project.write({"a.cpp": """
        namespace geometry { static const int sines[9] = {1, 2}; }
        int main(int count, char **) { return geometry::sines[count]; }
    """}).build("app", "g++ -g -O2 a.cpp")
    listing = project.run("readelf --debug-dump=info app").splitlines()
    [line] = [line for line in listing if line.endswith(": geometry")]
    patch(path, read_section(path, ".debug_info").offset + int(line.split()[0][1:-1], 16),
          b"\xff" * 4)
    rows = size_rows(path, "symbol,source", warns=True)
    assert list(by_name(rows["main"]["rows"])) == [str(project / "a.cpp")]
