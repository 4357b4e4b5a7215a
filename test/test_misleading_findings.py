"""Findings that look right from the bytes alone, and that a real rebuild would contradict."""
from support import findings, loaded_bytes, size_rows, tare_json

SECTIONS = "-O2 -ffunction-sections -fdata-sections"
CORTEX_M = "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -Os -g -fno-exceptions -nostdlib -e main"


def test_the_linker_in_the_folding_remedy_folds_code_from_gcc(project):
    project.write({"a.cpp": """
        template <int N> __attribute__((noinline)) int mix(int x) { return x * x * 77 / (x + 9); }
        int main(int n, char **) { return mix<1>(n) + mix<2>(n) + mix<3>(n); }"""})
    command = f"g++ {SECTIONS} -fno-ipa-icf a.cpp"
    plain = project.build("plain", f"{command} -fuse-ld=gold")
    [finding] = findings(plain, "duplicate-code")
    assert "`-fuse-ld=gold -Wl,--icf=safe`" in finding["remedy"]
    folded = project.build("folded", f"{command} -fuse-ld=gold -Wl,--icf=safe")
    assert loaded_bytes(plain)[0] - loaded_bytes(folded)[0] >= 2 * finding["bytes_each"]


def test_a_vtt_stays_with_the_vtable_of_its_group(project):
    project.write({"a.cpp": """
        struct B { virtual int f() { return 1; } };
        struct V : virtual B { int f() override { return 2; } };
        struct W : V { int f() override { return 3; } };
        B *volatile made;
        int main() { made = new W; return made->f(); }"""})
    [made] = project.compile(f"g++ {SECTIONS}", ["a.cpp"])
    for path in project / made, project.build("app", "g++ -Wl,--gc-sections", made):
        assert "_ZTT1W" in project.run("nm", path)
        assert "_ZTT1W" not in [name for finding in findings(path, "dead-code")
                                for name in finding["symbols"]]


def test_the_variable_at_a_section_anchor_is_not_constructed(project):
    project.write({"a.cpp": """
        volatile int seed;
        struct Device { int a, b; Device() : a(seed), b(seed) {} };
        char buffer[100];
        Device device;
        extern "C" int main() { return buffer[device.a]; }"""})
    path = project.build("app", f"{CORTEX_M} a.cpp")
    names = [finding["name"] for finding in findings(path, "static-init")]
    assert "device" in names and "buffer" not in names


def test_firmware_has_no_layout_waste_and_its_tables_are_no_code(project):
    project.write({"a.c": """
        __attribute__((section(".text.table"))) const int table[50] = {1};
        volatile int index_;
        int main(void) { return table[index_]; }"""})
    path = project.build("app", f"{CORTEX_M} a.c")
    assert findings(path, "layout") == []
    assert size_rows(path, "kind")["constants"]["memory_bytes"] == 200


def test_namesakes_without_debug_info_come_with_a_warning(project):
    unit = "struct S {{ S(int); int n; }}; static S entry({});"
    project.write({"a.cpp": unit.format(1), "b.cpp": unit.format(2),
                   "main.cpp": "struct S { S(int); int n; }; S::S(int x) : n(x) {} int main() {}"})
    [finding] = findings(project.build("app", "g++ a.cpp b.cpp main.cpp"), "static-init")
    assert finding["remedy"].startswith("Only their name and size are known to be equal")


def test_an_empty_program_has_no_dead_code(project):
    project.write({"a.c": "int main(void) {}"})
    assert findings(project.build("app", "gcc a.c"), "dead-code") == []


def test_a_static_string_is_the_same_symbol_under_both_compilers(project):
    project.write({"a.cpp": """
        #include <string>
        static const std::string greeting = "a string that is too long to stand in place";
        int main(int n, char **) { return greeting[n]; }"""})
    builds = [project.build(name, f"{name} -O1 a.cpp") for name in ("g++", "clang++-19")]
    report = tare_json("diff", *builds, "--vary", "compiler")
    [row] = [row for row in report["rows"] if row["name"].startswith("greeting")]
    assert row["old"]["memory_bytes"] == row["new"]["memory_bytes"] == 32
    assert "initialisers" not in [effect["kind"] for effect in report["side_effects"]]
