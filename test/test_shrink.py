"""The search, its report and its trades, against real rebuilds and readelf."""
import random
import re
import shlex

import pytest

from recorded import (BUILD, LEAP, LTO, PROGRAM, THOROUGH, behaviour, compiled, exports,
                      program_headers, record, shrink, shrink_error, taken)
from support import (C_COMPILERS, CHECKOUT, Project, by_name, loaded_bytes, read_section,
                     read_sections, read_segments, read_symbol, read_symbols, run_tare, run_tool,
                     size_rows)

HARDENED = "-O2 -fstack-protector-all -D_FORTIFY_SOURCE=2"
TRADES = ["unwind", "section-headers", "shared-segment", "newer-libc", "hardening", "exports"]


def size_after(project, commands, path):
    for command in commands:
        project.run("sh -c", command)
    return (project / path).stat().st_size


@pytest.fixture(scope="module", params=C_COMPILERS)
def searched(request, new_project):
    project = new_project(PROGRAM)
    project.compiler = request.param
    record(project, f"{request.param} -g -O2 -c main.c scale.c; {request.param} *.o -o app")
    project.report = shrink(project, limit=THOROUGH)
    return project


def test_the_ladder_adds_up(searched):
    report = searched.report
    assert searched.run("./small") == "42\n" and not report["tested"] and report["untried"] == 0
    assert report["before"]["file_bytes"] == (searched / "app").stat().st_size
    assert (report["before"]["file_bytes"] - sum(step["saved_bytes"] for step in report["steps"])
            == report["after"]["file_bytes"])
    assert report["after"]["loaded_bytes"] == loaded_bytes(searched / "small")[0]
    searched.run("strip app -o stripped")
    assert report["stripped"]["file_bytes"] == (searched / "stripped").stat().st_size
    assert report["after"]["file_bytes"] < report["stripped"]["file_bytes"] / 2
    assert all(price["saved_bytes"] is not None for price in report["trades_left"])
    assert not re.search("icf=all|merge-all|fast-math",
                         " ".join(report["compile_flags"] + report["link_flags"]))


def test_the_json_flags_give_the_size(searched, project):
    report = searched.report
    own = {entry["source"]: entry["flags"] for entry in report["unit_flags"]}
    project.write({**PROGRAM, **{name: (searched / name).read_bytes() for name in report["files"]}})
    for name in PROGRAM:
        project.run(f"{searched.compiler} -g -O2 -c {name}", *report["compile_flags"],
                    *own.get(str(searched / name), []))
    project.build("app", f"{searched.compiler} main.o scale.o", *report["link_flags"])
    assert size_after(project, report["commands"], "app") == report["after"]["file_bytes"]


def test_symbols_and_debug_info_are_set_apart(searched):
    assert not [section for section in read_sections(searched / "small")
                if section.name.startswith((".symtab", ".debug"))]
    main = read_symbol(searched / "small.debug", "main")
    assert read_section(searched / "small", ".text").address <= main.value
    assert "main.c:3" in searched.run(f"llvm-addr2line-19 -i -e small.debug {main.value:#x}")
    assert "main" in size_rows(searched / "small", "symbol", "--debug-file",
                               searched / "small.debug")


SYSTEMS = {
    "Make": ("Makefile", "CFLAGS = -O2\n@\napp: main.o scale.o\n\t$(CC) $(LDFLAGS) $^ -o $@\n",
             "make", "make -B", "app"),
    "CMake": ("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(app C)\n"
                                "add_executable(app main.c scale.c)\n@\n",
              "cmake -B b -G Ninja -DCMAKE_BUILD_TYPE=Release; ninja -C b", "ninja -C b", "b/app"),
    "Meson": ("meson.build", "project('app', 'c')\nsize_link_flags = []\n@\n"
                             "executable('app', 'main.c', 'scale.c', link_args: size_link_flags)\n",
              "CC=gcc meson setup b --buildtype=release; ninja -C b", "ninja -C b", "b/app"),
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_pasted_snippet_gives_the_size(tmp_path, system):
    name, text, build, rebuild, target = SYSTEMS[system]
    project = Project(tmp_path / "two words").write({**PROGRAM, name: text.replace("@", "", 1)})
    record(project, build)
    assert compiled(project) == ["main.c", "scale.c"], "probes are left out"
    report = run_tare("shrink", "-o", "small", "--time-limit", LEAP, "--allow", "section-headers",
                      cwd=project.root).stdout
    assert "Untested" in report and LTO in report
    snippet, commands = (re.search(rf"^# {title}.*\n((?:.+\n)+)", report, re.M)[1]
                         for title in (system, "After the link"))
    project.write({name: text.replace("@", snippet, 1)}).run(rebuild)
    assert size_after(project, commands.splitlines(), target) == (project / "small").stat().st_size
    assert project.run(f"./{target}") == "42\n"


def test_the_report_says_how_to_compare_by_symbol(project):
    record(project.write(PROGRAM), BUILD)
    text = run_tare("shrink", "-o", "small", "--time-limit", LEAP, cwd=project.root).stdout
    command = " ".join(text.split()).partition("To compare: `tare ")[2].partition("`")[0]
    assert command == "diff app small --debug-file small.debug"
    assert "unnamed" not in run_tare(*command.split(), "-n", "0", cwd=project.root).stdout


def test_flags_for_a_direct_link_are_the_linkers(project):
    project.write({"start.c": """
        int unused(int x) { return x * x; }
        void _start(void) { __asm__ volatile("syscall" : : "a"(60), "D"(12)); }"""})
    record(project, "gcc -c start.c; ld -m elf_x86_64 -E start.o -o app")
    report = shrink(project)
    assert behaviour(project, "./small") == (12, "") and len(report["steps"]) > 1
    project.run("gcc -c start.c", *report["compile_flags"])
    project.build("app", "ld -m elf_x86_64 -E start.o", *report["link_flags"])
    assert size_after(project, report["commands"], "app") == report["after"]["file_bytes"]


@pytest.fixture(scope="module")
def untraded(new_project):
    project = new_project({**PROGRAM, "table.c": "char *table[40] = {[0 ... 39] = \"text\"};"})
    project.write({"main.c": PROGRAM["main.c"].replace("!words", "!words || !table[count]").replace(
        "int scale", "extern char *table[]; int scale")})
    record(project, f"gcc {HARDENED} -c *.c; gcc *.o -rdynamic -o app")
    project.report = shrink(project)
    return project


def qualities(path):
    """For each trade, whether readelf finds what it would give up."""
    headers = program_headers(path)
    dynamic = run_tool("readelf", "-dsDW", path)
    return {"unwind": "GNU_EH_FRAME" in headers,
            "section-headers": bool(read_sections(path)),
            "shared-segment": read_segments(path)[0].flags == "R",
            "newer-libc": "(RELR)" not in dynamic,
            "hardening": ("GNU_RELRO" in headers, "PIE" in dynamic, "__stack_chk_fail" in dynamic,
                          "__printf_chk" in dynamic),
            "exports": " unused\n" in dynamic}


def test_no_trade_is_taken_unasked(untraded):
    assert qualities(untraded / "small") == qualities(untraded / "app")
    assert exports(untraded / "small") == exports(untraded / "app")
    assert [price["name"] for price in untraded.report["trades_left"]] == TRADES


@pytest.mark.parametrize("trade", TRADES)
def test_a_trade_gives_up_one_thing_and_saves_its_price(untraded, trade):
    report = shrink(untraded, "--allow", trade, output=trade)
    assert untraded.run(f"./{trade}") == "42\n"
    assert qualities(untraded / trade) == {**qualities(untraded / "app"),
                                           trade: (False,) * 4 if trade == "hardening" else False}
    saved = untraded.report["after"]["file_bytes"] - report["after"]["file_bytes"]
    # A slow machine has no time for prices.
    assert saved > 0
    assert by_name(untraded.report["trades_left"])[trade]["saved_bytes"] in (saved, None)
    assert trade not in by_name(report["trades_left"])


def test_the_tiny_dietlibc_program(project):
    project.write({
        "foo.c": "static volatile int foo;\nint get_foo(void) { return foo; }\n"
                 "void set_foo(int value) { foo = value; }",
        "main.c": "int get_foo(void); void set_foo(int);\n"
                  "int main(void) { set_foo(get_foo() + 12); return get_foo(); }"})
    record(project, "diet clang-19 -Os -s main.c foo.c -o app")
    report = shrink(project, "--allow", "unwind,section-headers,shared-segment,newer-libc",
                    "--test", "./app; test $? = 12", limit=THOROUGH)
    assert report["tested"] and report["before"]["file_bytes"] > 12000
    assert report["after"]["file_bytes"] <= 1700
    assert behaviour(project, "./small") == (12, "")


def test_a_cortex_m_image(project):
    programs = shlex.quote(str(CHECKOUT / "bench/programs"))
    compiler = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb"
    record(project, f"{compiler} -O2 -c {programs}/firmware.c; {compiler} -nostartfiles firmware.o "
                    f"--specs=nano.specs --specs=nosys.specs -T {programs}/firmware.ld -lm -o app")
    report = shrink(project)
    assert report["after"]["loaded_bytes"] < report["before"]["loaded_bytes"]
    vectors = read_section(project / "small", ".isr_vector")
    assert (vectors.address, vectors.size) == (0x8000000, 64)
    table = (project / "small").read_bytes()[vectors.offset:]
    handlers = {symbol.name: symbol.value for symbol in read_symbols(project / "small.debug")}
    assert [int.from_bytes(table[4 * slot:][:4], "little") for slot in (0, 1, 15)] == [
        0x20010000, handlers["Reset_Handler"], handlers["SysTick_Handler"]]


def test_a_build_that_cannot_be_beaten_is_only_stripped(project):
    project.write({"start.s": ".globl _start\n_start: mov $60, %eax\nmov $12, %edi\nsyscall\n"})
    record(project, "gcc -c start.s; ld -N -s start.o -o app")
    report = shrink(project)
    assert report["after"]["file_bytes"] <= report["before"]["file_bytes"]
    assert taken(report) == "strip" and behaviour(project, "./small") == (12, "")


@pytest.mark.parametrize("typed, valid", [
    *((typed, True) for typed in ["90", "90s", "1.5m", "2 min", "1m30s", "1H", " 30 seconds "]),
    *((typed, False) for typed in ["", "0", "-5s", "1,5m", "soon", "5d", "1e9", "99999h"])])
def test_times_as_people_type_them(project, typed, valid):
    for option in ("--time-limit", "--test-timeout"):
        message = run_tare("shrink", "-o", "small", f"{option}={typed}" if typed else option,
                           *([] if typed else [""]), cwd=project.root, status=2).stderr
        assert ("no build is recorded" if valid else option) in message


def test_bad_usage(project):
    record(project.write(PROGRAM), BUILD)
    assert "-o" in run_tare("shrink", cwd=project.root, status=2).stderr
    assert "unwind" in shrink_error(project, "--allow", "unwinding", status=2)
    assert "--max-slowdown" in shrink_error(project, "--benchmark", "./app", status=2)


def random_program(seed):
    """Units whose functions, tables, statics and constructors all feed one number."""
    chance = random.Random(seed)
    count = chance.randint(3, 5)
    head = "extern unsigned state;\n" + "".join(f"unsigned f{n}(unsigned);\n" for n in range(count))
    files = {"main.c": f"#include <stdio.h>\n{head}unsigned state;\nint main(void) {{\n"
                       'for (unsigned x = 0; x < 40; ++x) printf("%u\\n", f0(x + state)); }\n'}
    for unit in range(count):
        terms = ["x", "table[x % 4]", "++calls", "(unsigned char)name[x % 3]", "zeroed[x % 9]",
                 *(f"f{later}(x / 2)" for later in range(unit + 1, count))]
        cases = "".join(f"case {case}: x {chance.choice('+^*-')}= {chance.choice(terms[1:])} + 0u;"
                        f" break;\n" for case in range(6))
        files[f"u{unit}.c"] = head + f"""
            static const unsigned table[] = {{{str(chance.sample(range(9999), 4))[1:-1]}}};
            static const char *name = "u{chance.randrange(100, 999)}";
            static {chance.choice(["", "__thread"])} unsigned calls = {chance.randrange(9)};
            static unsigned zeroed[9];
            __attribute__((constructor)) static void start(void) {{ state = state * 31 + {unit}; }}
            unsigned f{unit}(unsigned x) {{
                switch (x % 7) {{ {cases} }}
                zeroed[x % 9] += x;
                return x + {f"f{unit + 1}(x)" if unit + 1 < count else "state"};
            }}"""
    return files, (f"{chance.choice(C_COMPILERS)} -O{chance.choice('0123')} "
                   f"{chance.choice(['', '-no-pie', '-fPIC', '-Wl,-z,now'])}")


@pytest.mark.parametrize("seed", range(3))
def test_random_programs_print_the_same(project, seed):
    files, compiler = random_program(seed)
    record(project.write(files), f"{compiler} *.c -o app")
    assert len(shrink(project)["steps"]) > 1
    assert project.run("./small") == project.run("./app")


def test_cmake_snippet_has_the_name_of_the_target_and_not_of_its_file(project):
    record(project.write({**PROGRAM, "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(app C)
        add_executable(front_end main.c scale.c)
        set_target_properties(front_end PROPERTIES OUTPUT_NAME app)
    """}), "cmake . && make")
    report = run_tare("shrink", "app", "-o", "small", "--time-limit", LEAP, cwd=project.root).stdout
    assert "target_link_options(front_end PRIVATE" in report
