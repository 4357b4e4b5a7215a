"""Units of literals, vtables and exception tables, against a link map that tare is not given."""
import re

import pytest

from graphs import TARGETS
from support import ranges

UNITS = ["one", "two", "three"]


def source(unit):
    """No two units have an equal literal, so the linker merges none away."""
    cases = " ".join(f'case {n}: return note("{unit} says {n} {"x" * 5 * n}") + {n * n};'
                     for n in range(7))
    return f"""
        #include "shared.h"
        struct Class_{unit} : Shared<{len(unit)}> {{ int a() override; virtual int b(); }};
        int Class_{unit}::a() {{ return note("the first method of {unit}"); }}
        int Class_{unit}::b() {{ Guard guard; return note("the second method of {unit}"); }}
        int {unit}(int n) {{
            try {{
                Guard guard;
                keep(new Class_{unit});
                keep(new Shared<{len(unit)}>);
                switch (n) {{ {cases} }}
            }} catch (Class_{unit} &) {{ return note("caught in {unit}"); }}
            return 0;
        }}"""


@pytest.fixture(scope="module")
def sources(new_project):
    return new_project({
        **{f"{unit}.cpp": source(unit) for unit in UNITS},
        "shared.h": """
            int note(const char *); void keep(void *);
            struct Guard { ~Guard(); };
            template <int N> struct Shared { virtual int a() { Guard guard; return note(0); } };""",
        "main.cpp": """
            #include "shared.h"
            int note(const char *) { return 0; } void keep(void *) {} Guard::~Guard() {}
            int main() {}"""})


def placed_by_lld(text):
    """(address, size, unit, section) of the sections of our objects. Merged ones are not listed."""
    pattern = rf"^ *(\w+) +\w+ +(\w+) +\d+ +({'|'.join(UNITS)})\.o:\((\S+)\)$"
    return [(int(address, 16), int(size, 16), unit, name)
            for address, size, unit, name in re.findall(pattern, text, re.M)]


def placed_by_gnu_ld(text):
    pattern = rf"^ (\.\S+)\s+0x(\w+) +0x(\w+) ({'|'.join(UNITS)})\.o$"
    return [(int(address, 16), int(size, 16), unit, name) for name, address, size, unit
            in re.findall(pattern, text.partition("Linker script and memory map")[2], re.M)]


@pytest.mark.parametrize("cpu, family", [*((cpu, "gcc") for cpu in TARGETS), ("x86-64", "clang")])
def test_units_agree_with_the_link_map(sources, cpu, family):
    flags = "-fuse-ld=lld" if family == "clang" else ""
    path = sources.build("app", f"{TARGETS[cpu].compiler(family, cxx=True)} {flags} -Wl,-Map=map",
                         *sources.compile(f"{TARGETS[cpu].compiler(family, cxx=True)} -g -O2 -fPIE",
                                          [f"{unit}.cpp" for unit in ["main", *UNITS]]))
    placed = (placed_by_lld if flags else placed_by_gnu_ld)((sources / "map").read_text())
    runs = [run for run in ranges(path, "unit") if run["address"] is not None]
    for group in [(".text",), (".rodata",), (".data.rel.ro",), (".gcc_except_table", ".ARM.extab")]:
        right = wrong = 0
        for address, size, unit, name in placed:
            for run in runs if name.startswith(group) else []:
                overlap = max(0, min(address + size, run["address"] + run["bytes"])
                              - max(address, run["address"]))
                if run["name"].endswith(f"{unit}.cpp"):
                    right += overlap
                elif run["name"] != "[padding]":
                    wrong += overlap
        assert right > 0 and right >= 0.95 * (right + wrong), (group, right, wrong)
