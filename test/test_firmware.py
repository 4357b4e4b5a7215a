"""Flash and RAM of Cortex-M images against `size` and the link map, their roots, and budgets."""
import re

import pytest

from graphs import GC, SPLIT, dead_symbols, why
from support import (read_section, read_symbols, run_tare, run_tool, size_rows, tare_error,
                     tare_json)

SOURCE = """
    #include <stdlib.h>
    #include <string.h>
    extern char stack_top[], data_load[], data_start[], data_end[];
    volatile int ticks, gains[25] = {1, 2};
    char buffer[300];
    __attribute__((section(".noinit"))) volatile int boots;
    __attribute__((noinline, section(".ramfunc"))) void in_ram(void) { ++boots; }
    __attribute__((noinline)) void on_tick(void) { ticks += gains[ticks]; }
    void SysTick_Handler(void) { on_tick(); }
    void Default_Handler(void) { for (;;) {} }
    void NMI_Handler(void) __attribute__((weak, alias("Default_Handler")));
    int unused(int x) { return x * x + 3; }
    int main(void) { in_ram(); return atoi(buffer); }
    void Reset_Handler(void) { memcpy(data_start, data_load, data_end - data_start); main(); }
    __attribute__((used, section(".isr_vector"))) void (*const vectors[16])(void) = {
        (void *)stack_top, Reset_Handler, NMI_Handler, [15] = SysTick_Handler};
"""
SCRIPT = """
    MEMORY {{ FLASH (rx) : ORIGIN = {origin}, LENGTH = 64K
              RAM (rwx) : ORIGIN = {ram}, LENGTH = 16K }}
    ENTRY(Reset_Handler)
    SECTIONS {{
        {own}
        .text : {{ {merged} *(.text*) *(.rodata*) . = ALIGN(4); }} > FLASH
        .ARM.exidx : {{ *(.ARM.exidx*) }} > FLASH
        .data : {{ data_start = .; *(.data*) *(.ramfunc) . = ALIGN(4); data_end = .; }}
            > RAM AT > FLASH
        data_load = LOADADDR(.data);
        .bss : {{ *(.bss*) *(COMMON) . = ALIGN(4); }} > RAM
        .noinit (NOLOAD) : {{ *(.noinit) }} > RAM
        .stack (NOLOAD) : {{ . += 1024; stack_top = .; }} > RAM
    }}
"""
VECTORS = "KEEP(*(.isr_vector))"


@pytest.fixture(scope="module", params=[
    ("m4", 0x8000000, 0x20000000, True), ("m4", 0x8000000, 0x20000000, False),
    ("m0", 0, 0x20000000, True), ("m3", 0, 0x10000000, False)],
    ids=["own vectors", "merged vectors", "own vectors at 0", "merged vectors at 0"])
def board(request, new_project):
    core, origin, ram, own = request.param
    project = new_project({"a.c": SOURCE, "board.ld": SCRIPT.format(
        origin=origin, ram=ram, own=f".isr_vector : {{ {VECTORS} }} > FLASH" if own else "",
        merged="" if own else VECTORS)})
    compiler = f"arm-none-eabi-gcc -mcpu=cortex-{core} -mthumb"
    project.compile(f"{compiler} -Os -g {SPLIT}", ["a.c"])
    link = f"{compiler} -nostartfiles --specs=nano.specs --specs=nosys.specs -T board.ld a.o"
    project.usage = project.run(f"{link} -Wl,-Map=map,--print-memory-usage -o image")
    project.build("collected", f"{link} {GC}")
    return project


def test_flash_and_ram_are_those_of_size_and_the_linker(board):
    report = tare_json("size", board / "image")
    assert report["firmware"]
    used = {name: int(number) * (1024 if unit == "KB" else 1) for name, number, unit
            in re.findall(r"(FLASH|RAM): +(\d+) (K?B)", board.usage)}
    assert (report["flash_bytes"], report["ram_bytes"]) == (used["FLASH"], used["RAM"])
    text, data, bss = map(int, run_tool("arm-none-eabi-size", board / "image").split()[6:9])
    # `size` counts .data as text, because it also holds a function.
    copied = int(re.search(r"^\.data +\w+ +(\w+) load", (board / "map").read_text(), re.M)[1], 16)
    assert (report["flash_bytes"], report["ram_bytes"]) == (text + data, copied + bss)


def test_regions(board):
    report, rows = tare_json("size", board / "image"), size_rows(board / "image", "region")
    both = rows["flash and RAM"]["memory_bytes"]
    assert both == read_section(board / "image", ".data").size
    assert rows["flash"]["memory_bytes"] + both == report["flash_bytes"]
    assert rows["RAM"]["memory_bytes"] + both == report["ram_bytes"]


def test_vector_table_keeps_its_handlers(board):
    for file in ("image", "a.o"):
        [match] = why("on_tick", board / file)
        assert match["chain"] == ["vectors", "SysTick_Handler", "on_tick"]
        assert "vector table" in match["root"]
    dead = dead_symbols(board / "image")
    assert "unused" in dead
    # The C library is not split by function, so the linker keeps more than is reachable.
    before, after = ({symbol.name for symbol in read_symbols(board / file)
                      if symbol.type == "FUNC"} for file in ("image", "collected"))
    assert before - after <= dead
    assert not dead & {"vectors", "Reset_Handler", "NMI_Handler", "Default_Handler", "in_ram",
                       "gains", "ticks", "buffer", "boots", "_impure_ptr", "_ctype_"}
    listing = run_tool("arm-none-eabi-objdump", "-d", board / "image")
    for name, body in re.findall(r"^\w+ <(\S+)>:\n(.*?)\n\n", listing, re.M | re.S):
        assert name in dead or not dead & set(re.findall(r"\tb\S*\t\w+ <([^+>]+)", body))


def test_each_budget_fails_one_byte_below_what_is_used(board):
    image = board / "image"
    report = tare_json("size", image)
    limits = [(f"--max-{name}", "", report[f"{name}_bytes"])
              for name in ("flash", "ram", "file", "memory")]
    limits += [("--max-section", f"{name}=", read_section(image, name).size)
               for name in (".text", ".bss")]
    tare_json("size", image, *(f"{option}={name}{used}" for option, name, used in limits))
    for option, name, used in limits:
        result = run_tare("size", image, option, f"{name}{used - 1}", status=1)
        assert f"{used} bytes" in result.stderr and result.stdout


@pytest.fixture(scope="module")
def hosted(new_project):
    return new_project({"a.c": "int main() {}"}).build("app", "gcc a.c")


@pytest.mark.parametrize("typed, limit", [
    ("65536", 65536), ("0x10000", 65536), ("64k", 65536), ("64K", 65536), ("64KiB", 65536),
    ("64 kB", 65536), ("65,536", 65536), ("65_536", 65536), ("1.5M", 3 << 19), ("2g", 2 << 30),
    ("65536 bytes", 65536), (" 64k\n", 65536), ("065536", 65536), ("0x1000B", 0x1000b)])
def test_sizes_as_people_type_them(hosted, typed, limit):
    [budget] = tare_json("size", hosted, "--max-file", typed)["budgets"]
    assert (budget["limit_bytes"], budget["exceeded"]) == (limit, False)


@pytest.mark.parametrize("word", [
    "--max-file=k", "--max-file=-1", "--max-file=1,5M", "--max-file=1.5", "--max-file=10%",
    "--max-file=64x", "--max-file=99999999999999999999", "--max-section=.text",
    "--max-section=.txet=4k"])
def test_doubtful_budget_is_bad_usage(hosted, word):
    assert word.partition("=")[0] in tare_error("size", hosted, word)


def test_filter_and_row_limit_do_not_hide_a_broken_budget(hosted):
    run_tare("size", hosted, "--filter", "text", "-n", "1", "--max-file", "4k", status=1)


@pytest.mark.parametrize("compiler", ["gcc", "arm-linux-gnueabihf-gcc", "riscv64-linux-gnu-gcc"])
def test_static_linux_program_is_no_firmware(project, compiler):
    path = project.write({"a.c": "int main() {}"}).build("app", f"{compiler} -static a.c")
    assert not tare_json("size", path)["firmware"]
