"""shrink preserves the parts of a Cortex-M image that only hardware or a bootloader reads."""
import struct

import pytest

from preservation import UNUSED_UNIT, record_and_shrink
from support import read_sections, read_symbol

STACK_TOP = 0x20002000
VECTOR_TABLE = f"""
    void handle_reset(void);
    __attribute__((used, section(".vectors")))
    void *const vector_table[] = {{(void *){STACK_TOP}, handle_reset}};
"""
IDLE_LOOP = "volatile int tick_count = 1;\nvoid handle_reset(void) { for (;;) ++tick_count; }\n"


def shrink_firmware(project, files, level, flash_origin=0x08000000, vectors="KEEP(*(.vectors))",
                    ram_sections="", data_inputs=""):
    """Builds `files` as `app` and shrinks it. The other parameters are parts of the script."""
    project.write({**files, **UNUSED_UNIT, "memory.ld": f"""
        ENTRY(handle_reset)
        MEMORY {{
          ROM (rx) : ORIGIN = {flash_origin}, LENGTH = 32K
          RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 8K
        }}
        SECTIONS {{
          .text : {{ {vectors} *(.text .text.* .rodata .rodata.*) }} >ROM
          {ram_sections}
          .data : {{ {data_inputs} *(.data .data.*) }} >RAM AT>ROM
          .bss : {{ *(.bss .bss.*) }} >RAM
        }}"""})
    compiler = "arm-none-eabi-gcc -mthumb -mcpu=cortex-m3"
    sources = [*files, *UNUSED_UNIT]
    objects = [source[:-1] + "o" for source in sources]
    record_and_shrink(project, f"""
        {compiler} {level} -c {" ".join(sources)}
        {compiler} -nostdlib -T memory.ld {" ".join(objects)} -o app""")


def read_flash_image(project, name):
    project.run(f"arm-none-eabi-objcopy -O binary {name} {name}.bin")
    return (project / f"{name}.bin").read_bytes()


@pytest.mark.parametrize("level", ["-O0", "-Og", "-O1"])
def test_a_read_of_address_zero_does_not_become_a_trap(project, level):
    shrink_firmware(project, {"main.c": VECTOR_TABLE + """
        volatile unsigned initial_stack = 1;
        void handle_reset(void) {
            initial_stack = *(volatile unsigned *)0;
            for (;;) __asm__ volatile("wfi");
        }"""}, level, flash_origin=0)
    for name in ("app", "small"):
        disassembly = project.run(f"arm-none-eabi-objdump -d -M force-thumb {name}")
        assert "\twfi" in disassembly and "\tudf" not in disassembly


@pytest.mark.parametrize("section, level", [
    (".noinit", "-O0"), (".noinit", "-O2"), (".bss.retained", "-O0"), (".mailbox", "-O1")])
def test_variables_in_a_noload_section_keep_their_addresses(project, section, level):
    names = ["reset_cause", "update_request", "crash_count"]
    variables = "".join(f'__attribute__((section("{section}"))) volatile int {name};\n'
                        for name in names)
    shrink_firmware(project, {"main.c": VECTOR_TABLE + variables + """
        void handle_reset(void) { for (;;) update_request = 1; }"""}, level,
                    ram_sections=f".shared (NOLOAD) : {{ KEEP(*({section})) }} >RAM",
                    data_inputs="LONG(1)")
    for name in names:
        assert (read_symbol(project / "small.debug", name).value
                == read_symbol(project / "app", name).value)


@pytest.mark.parametrize("section", [".RamFunc", ".fastcode", ".data.ram_code"])
def test_a_function_in_ram_is_not_inlined_into_flash(project, section):
    # The instruction sequence marks every copy of the function's body.
    marker = bytes.fromhex("40bf20bf10bf")
    shrink_firmware(project, {
        "main.c": VECTOR_TABLE + """
            void program_flash(void);
            void handle_reset(void) { for (;;) program_flash(); }""",
        "flash.c": f"""
            __attribute__((section("{section}"))) void program_flash(void) {{
                __asm__ volatile("sev; wfe; yield");
            }}"""}, "-O2", data_inputs=f"*({section})")
    for name in ("app", "small"):
        contents = (project / name).read_bytes()
        assert [each.name for each in read_sections(project / name)
                if marker in contents[each.offset:each.offset + each.size]] == [".data"]


@pytest.mark.parametrize("section, label", [
    (".vectors", ".globl vector_table; vector_table:"), (".isr_vector", ""),
    (".text.vectors", "vector_table:")])
def test_an_assembly_vector_table_without_keep_stays(project, section, label):
    shrink_firmware(project, {
        "startup.s": f"""
            .section {section}, "a"
            {label} .long {STACK_TOP}, handle_reset, handle_fault
            """,
        "main.c": IDLE_LOOP + 'void handle_fault(void) { for (;;) __asm__("bkpt"); }'},
        "-O2", vectors=f"*({section})")
    for name, symbol_file in [("app", "app"), ("small", "small.debug")]:
        handlers = [read_symbol(project / symbol_file, handler).value
                    for handler in ("handle_reset", "handle_fault")]
        assert struct.unpack_from("<3I", read_flash_image(project, name)) == (STACK_TOP, *handlers)


@pytest.mark.parametrize("qualifiers", ["const", "static const", "static"])
def test_data_marked_used_stays_in_the_flash_image(project, qualifiers):
    shrink_firmware(project, {
        "main.c": VECTOR_TABLE + IDLE_LOOP,
        "release.c": f'__attribute__((used)) {qualifiers} char release[] = "release 4.2";'}, "-O1")
    for name in ("app", "small"):
        assert b"release 4.2\0" in read_flash_image(project, name)
