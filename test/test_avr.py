"""shrink, merge and fix on firmware with an archive, built by GCC 5 and binutils 2.26 for AVR."""
import shlex

import pytest

from merging import merge
from recorded import LTO, THOROUGH, record, shrink, taken
from support import loaded_bytes, tare_json

SOURCES = {
    "table.h": "static const unsigned char table[64] = {1, 2, 3};\n",
    "main.c": """
        #include <avr/interrupt.h>
        #include "table.h"
        int get_entry(int);
        volatile int counter;
        ISR(TIMER0_OVF_vect) { ++counter; }
        int main(void) { for (;;) PORTB = get_entry(counter) + table[PINB]; }
    """,
    "entry.c": """
        #include "table.h"
        int get_entry(int index) { return table[index]; }
        long get_cube(long value) { return value * value * value; }
    """,
    "spare.c": "int missing(void);\nint spare(void) { return missing(); }\n",
}


@pytest.fixture(params=["", "-g", "-flto"], ids=["plain", "debug", "LTO"])
def firmware(project, request):
    compiler = f"avr-gcc -mmcu=atmega328p -Os {request.param}"
    record(project.write(SOURCES), f"""
        {compiler} -c main.c entry.c spare.c; avr-gcc-ar rcs core.a entry.o spare.o
        {compiler} main.o core.a -Wl,-Map=app.map -o app.elf""")
    project.has_lto = request.param == "-flto"
    return project


def test_shrink(firmware):
    report = shrink(firmware, "app.elf", limit=THOROUGH)
    assert report["unit_count"] == 2
    if not firmware.has_lto:
        assert LTO in taken(report)
        assert loaded_bytes(firmware / "small") < loaded_bytes(firmware / "app.elf")
    assert "T __vector_16" in firmware.run("avr-nm small.debug")


def test_merge(firmware):
    report = merge(firmware, "app.elf")
    assert sorted(report["units"]) == ["entry.c", "main.c"]
    firmware.run("", *shlex.split(report["command"]))
    assert "T __vector_16" in firmware.run("avr-nm app.elf")


def test_fix(firmware):
    tare_json("fix", "app.elf", "-o", "fix.patch", cwd=firmware.root, warns=None)
    assert firmware.has_lto or "table" in (firmware / "fix.patch").read_text()
