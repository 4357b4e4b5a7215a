"""The linker script that shrink generates: its layout, and how it links a program that changes."""
import re
import shlex
import subprocess
from collections import namedtuple

import pytest

from recorded import THOROUGH, record, shrink
from support import (ENVIRONMENT, LLD, read_section, read_sections, read_segments, read_symbol,
                     run_tool)

PAGE_SIZE = 4096
SEPARATE_CODE = "-Wl,-z,separate-code"
# Without it, lld collects a section that only __start_ and __stop_ symbols refer to.
KEEP_NAMED_SECTIONS = "-Wl,-z,nostart-stop-gc"
LLD_14 = "-fuse-ld=lld -B/usr/lib/llvm-14/bin"

SOURCES = {
    "main.c": """
        #include <stdio.h>
        int run_additions(void) __attribute__((weak));
        static const char *const names[] = {"zero", "one", "two"};
        int main(int argc, char **argv) {
          printf("%s %d\\n", names[argc], run_additions ? run_additions() : 0);
          return !argv;
        }
    """,
    "additions.c": """
        #define IN_SECTION(name) __attribute__((used, section(name)))
        __thread volatile int initialized_tls = 1;
        __thread volatile int zeroed_tls;
        IN_SECTION("new_constants") const int constant = 2;
        IN_SECTION("new_data") int variable = 3;
        IN_SECTION("new_code") int get_eight(void) { return 8; }
        __asm__(".pushsection new_bss, \\"aw\\", %nobits; .balign 4; .zero 8192; .popsection;"
                ".pushsection .note.new, \\"a\\", %note; .balign 4; .long 4, 0, 1;"
                ".asciz \\"new\\"; .popsection");
        extern const volatile int __start_new_constants[];
        extern volatile int __start_new_data[], __start_new_bss[], __stop_new_bss[];
        extern const char __start_new_code[], __stop_new_code[];
        static volatile int constructed;
        __attribute__((constructor)) static void construct(void) { constructed = 16; }
        int run_additions(void) {
          int (*volatile function)(void) = get_eight;
          __start_new_data[0] += 1;
          __start_new_bss[0] += 32;
          return initialized_tls + zeroed_tls + __start_new_constants[0] + __start_new_data[0] +
                 function() + constructed + __start_new_bss[0] + __stop_new_bss[-1] +
                 (__stop_new_code - __start_new_code > 0 ? 64 : 0);
        }
    """,
    "exceptions.cpp": """
        extern "C" int run_additions() {
          try { throw 5; } catch (int value) { return value; }
        }
    """,
}

Toolchain = namedtuple("Toolchain", "command emulator", defaults=[""])


def get_cross_toolchain(triple, cpu, flags=""):
    return Toolchain(f"{triple}-gcc {flags}", f"qemu-{cpu} -L /usr/{triple}")


TOOLCHAINS = {
    "bfd-pie": Toolchain("gcc"),
    "bfd-no-pie": Toolchain("gcc -fno-pie -no-pie"),
    "bfd-static": Toolchain("gcc -static"),
    "bfd-static-pie": Toolchain("gcc -static-pie"),
    "bfd-lazy": Toolchain("gcc -Wl,-z,lazy"),
    "bfd-no-relro": Toolchain("gcc -Wl,-z,norelro"),
    "bfd-shared-segment": Toolchain("gcc -Wl,-z,noseparate-code"),
    "musl": Toolchain("musl-gcc"),
    "musl-static": Toolchain("musl-gcc -static"),
    "lld19-pie": Toolchain(f"clang-19 {LLD} {SEPARATE_CODE}"),
    "lld19-shared-pages": Toolchain(f"clang-19 {LLD}"),
    "lld19-shared-segment": Toolchain(f"clang-19 {LLD} -Wl,--no-rosegment"),
    "lld19-lazy": Toolchain(f"clang-19 {LLD} {SEPARATE_CODE} -fno-pie -no-pie -Wl,-z,lazy"),
    "lld19-static": Toolchain(f"clang-19 {LLD} {SEPARATE_CODE} -static"),
    "lld19-static-pie": Toolchain(f"clang-19 {LLD} {SEPARATE_CODE} -static-pie"),
    "lld14-pie": Toolchain(f"clang-14 {LLD_14} {SEPARATE_CODE}"),
    "lld14-lazy": Toolchain(f"clang-14 {LLD_14} -fno-pie -no-pie -Wl,-z,lazy"),
    "lld14-static": Toolchain(f"clang-14 {LLD_14} {SEPARATE_CODE} -static"),
    "i386": get_cross_toolchain("i686-linux-gnu", "i386"),
    "aarch64": get_cross_toolchain("aarch64-linux-gnu", "aarch64"),
    "aarch64-separate-code": get_cross_toolchain("aarch64-linux-gnu", "aarch64", SEPARATE_CODE),
    "aarch64-lld": Toolchain(f"clang-19 --target=aarch64-linux-gnu {LLD}",
                             "qemu-aarch64 -L /usr/aarch64-linux-gnu"),
    "arm": get_cross_toolchain("arm-linux-gnueabihf", "arm"),
    "arm-lazy": get_cross_toolchain("arm-linux-gnueabihf", "arm", f"{SEPARATE_CODE} -Wl,-z,lazy"),
    "arm-lld": Toolchain(f"clang-19 --target=arm-linux-gnueabihf {LLD} -Wl,-z,lazy",
                         "qemu-arm -L /usr/arm-linux-gnueabihf"),
}


def read_program_headers(path):
    """Returns (type, address, memory size, flags) for each program header."""
    pattern = r"^  (\S+) +0x\w+ 0x(\w+) 0x\w+ 0x\w+ 0x(\w+) ([RWE ]{3}) "
    return [(kind, int(address, 16), int(size, 16), flags.replace(" ", ""))
            for kind, address, size, flags
            in re.findall(pattern, run_tool("readelf", "-lW", path), re.M)]


def get_header_types(path):
    return {kind for kind, *_ in read_program_headers(path)}


def get_mapped_sections(path):
    return [section for section in read_sections(path) if "A" in section.flags and section.size]


def get_section_permissions(path):
    """Maps each section to the flags of its PT_LOAD, and to whether it is in PT_GNU_RELRO."""
    relro_start, relro_end = next(
        ((address, (address + size) // PAGE_SIZE * PAGE_SIZE)
         for kind, address, size, _ in read_program_headers(path) if kind == "GNU_RELRO"), (0, 0))
    segments = read_segments(path)
    permissions = {}
    for section in get_mapped_sections(path):
        if section.name not in (".tbss", ".relro_padding"):
            [flags] = [segment.flags for segment in segments
                       if 0 <= section.address - segment.address < segment.memory_size]
            is_relro = relro_start <= section.address <= relro_end - section.size
            permissions[section.name] = "RELRO" if is_relro else flags
    return permissions


def find_data_in_code_pages(path):
    """Returns the non-code sections that share a file page with an executable PT_LOAD."""
    ranges = [("headers", 0, 64)] + [
        (section.name, section.offset, section.offset + section.size)
        for section in get_mapped_sections(path)
        if "X" not in section.flags and section.type != "NOBITS"]
    return [name for segment in read_segments(path) if "E" in segment.flags
            for name, start, end in ranges
            if start // PAGE_SIZE <= (segment.offset + segment.file_size - 1) // PAGE_SIZE
            and (end - 1) // PAGE_SIZE >= segment.offset // PAGE_SIZE]


def get_padding_sizes(path):
    """Returns the gaps in the file between segments that exceed ordinary section alignment."""
    segments = [segment for segment in read_segments(path) if segment.file_size]
    gaps = [following.offset - segment.offset - segment.file_size
            for segment, following in zip(segments, segments[1:])]
    return [gap for gap in gaps if gap > 64]


def check_layout(path, reference):
    """`reference` is the same program, linked with the linker's default script."""
    assert get_header_types(path) == get_header_types(reference)
    assert find_data_in_code_pages(reference) or not find_data_in_code_pages(path)
    actual, expected = get_section_permissions(path), get_section_permissions(reference)
    for name in actual.keys() & expected.keys():
        # With -z now, Arm's single GOT moves into PT_GNU_RELRO.
        if (name, expected[name], actual[name]) != (".got", "RW", "RELRO"):
            assert actual[name] == expected[name], name


def shrink_program(project, command, *options):
    """Builds main.c as `app`, and returns the flags to keep, which must name a linker script."""
    record(project.write(SOURCES), f"{command} -O2 main.c -o app")
    report = shrink(project, "app", *options)
    assert "small.ld" in report["files"], report["rejected"]
    return report["compile_flags"] + report["link_flags"]


def get_link_error(project, command, flags):
    result = subprocess.run([*shlex.split(command), *flags, "-o", "later"], cwd=project.root,
                            env=ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode != 0
    return result.stderr


@pytest.mark.parametrize("name", TOOLCHAINS)
def test_layout_is_correct_before_and_after_additions(project, name):
    command, emulator = TOOLCHAINS[name]
    flags = shrink_program(project, command)
    assert project.run(f"{emulator} ./small") == "one 0\n"
    check_layout(project / "small", project / "app")
    if find_data_in_code_pages(project / "app"):
        assert not get_padding_sizes(project / "small")
    else:
        assert len(get_padding_sizes(project / "small")) <= (2 if name.startswith("arm") else 1)

    build_command = f"{command} -O2 {KEEP_NAMED_SECTIONS} main.c additions.c"
    reference = project.build(
        "reference", build_command, *(flag for flag in flags if "small.ld" not in flag))
    later = project.build("later", build_command, *flags)
    project.run("llvm-objcopy-19 --strip-all later" if emulator else "objcopy --strip-all later")
    assert project.run(f"{emulator} ./later") == "one 127\n"
    check_layout(later, reference)
    assert {"new_code", "new_constants", "new_data", "new_bss"} <= get_section_permissions(
        later).keys()
    note_address = read_section(later, ".note.new").address
    assert any(kind == "NOTE" and 0 <= note_address - address < size
               for kind, address, size, _ in read_program_headers(later))


@pytest.mark.parametrize("name", ["bfd-pie", "bfd-static", "lld19-pie", "lld14-pie"])
def test_script_links_exceptions_and_cet_notes(project, name):
    command = TOOLCHAINS[name].command
    flags = shrink_program(project, command)
    cet_flags = "-Wl,-z,force-ibt,-z,shstk" if "lld" in name else "-Wl,-z,ibt,-z,shstk"
    later = project.build("later", f"{command} -O2 -fcf-protection {cet_flags} main.c "
                          "exceptions.cpp -lstdc++", *flags)
    assert project.run("./later") == "one 5\n"
    assert "GNU_PROPERTY" in get_header_types(later)
    assert "IBT, SHSTK" in run_tool("readelf", "-n", later)
    assert not find_data_in_code_pages(later)


@pytest.mark.parametrize("name", ["bfd-pie", "lld19-pie", "lld14-pie"])
def test_shared_library_links_after_additions(project, name):
    command = f"{TOOLCHAINS[name].command} -shared -fPIC"
    flags = shrink_program(project, command)
    check_layout(project / "small", project / "app")
    # The version script that hides new exports is not under test.
    flags = [flag for flag in flags if "small.hide" not in flag]
    library = project.build("liblater.so", f"{command} -O2 additions.c", KEEP_NAMED_SECTIONS,
                            *flags)
    project.build("client", "gcc main.c -Wl,--no-as-needed", library)
    assert project.run("./client") == "one 127\n"
    assert not find_data_in_code_pages(library)


@pytest.mark.parametrize("name", ["bfd-pie", "lld19-pie", "lld14-pie"])
def test_named_section_is_writable_in_a_program_without_other_data(project, name):
    command = f"{TOOLCHAINS[name].command} -fno-pie -no-pie"
    flags = shrink_program(project, command)
    project.write({"only.c": """
        __attribute__((section("new_data"))) volatile int variable = 1;
        int main(void) { variable += 1; return variable == 0; }
    """})
    later = project.build("later", f"{command} only.c", *flags)
    assert get_section_permissions(later)["new_data"] == "RW"
    project.run("./later")


@pytest.mark.parametrize("name", ["bfd-pie", "lld19-pie", "lld14-pie"])
def test_later_reference_to_etext_fails_the_link(project, name):
    command = TOOLCHAINS[name].command
    flags = shrink_program(project, command)
    project.write({"etext.c": "extern char etext; int run_additions(void) { return etext; }"})
    assert "etext is referenced" in get_link_error(project, f"{command} main.c etext.c", flags)


@pytest.mark.parametrize("name", ["bfd-pie", "lld19-pie"])
def test_program_that_uses_etext_keeps_the_address_order(project, name):
    project.write({"etext.c": """
        extern char etext, edata, end;
        char *volatile boundaries[] = {&etext, &edata, &end};
        int run_additions(void) {
          return boundaries[0] < boundaries[1] && boundaries[1] <= boundaries[2];
        }
    """})
    shrink_program(project, f"{TOOLCHAINS[name].command} etext.c")
    assert project.run("./small") == "one 1\n"
    assert not find_data_in_code_pages(project / "small")
    assert read_symbol(project / "small.debug", "main").value < read_section(
        project / "small", ".data").address


@pytest.mark.parametrize("name", ["bfd-pie", "bfd-static-pie", "lld19-pie"])
def test_exceptions_without_unwind_tables_fail_the_link(project, name):
    command = TOOLCHAINS[name].command
    flags = shrink_program(project, command, "--allow", "unwind")
    assert project.run("./small") == "one 0\n"
    assert "drops its unwind tables" in get_link_error(
        project, f"{command} main.c exceptions.cpp -lstdc++", flags)


@pytest.mark.parametrize("name", ["bfd-pie", "lld19-shared-pages"])
def test_shared_segment_trade_merges_constants_and_code(project, name):
    shrink_program(project, TOOLCHAINS[name].command, "--allow", "shared-segment")
    assert project.run("./small") == "one 0\n"
    assert [segment.flags for segment in read_segments(project / "small")] == ["RE", "RW", "RW"]
    assert not get_padding_sizes(project / "small")


def test_script_without_startup_code_runs_constructors_and_rejects_init_code(project):
    record(project.write(SOURCES), "gcc -O2 main.c -o app")
    report = shrink(project, "app", "--allow", "shared-segment", limit=THOROUGH)
    flags = report["compile_flags"] + report["link_flags"]
    assert "-Wl,-init=0,-fini=0" in flags and "small.ld" in report["files"]
    project.build("later", "gcc -O2 main.c additions.c", *flags)
    assert project.run("./later") == "one 127\n"
    project.write({"init.s": ".section .init\nnop\n"})
    assert "code in .init or .fini" in get_link_error(project, "gcc main.c init.s", flags)


def test_stack_options_apply_under_the_script(project):
    flags = shrink_program(project, f"gcc {SEPARATE_CODE} -Wl,-z,stack-size=0x200000")
    assert not any("noseparate-code" in flag for flag in flags)
    assert ("GNU_STACK", 0, 0x200000, "RW") in read_program_headers(project / "small")
    later = project.build("later", "gcc main.c -Wl,-z,execstack", *flags)
    assert ("GNU_STACK", 0, 0, "RWE") in read_program_headers(later)
