"""What other languages, C libraries and kernels' builds emit, against readelf and c++filt."""
import re

import pytest

from invariants import check_ranges_tile
from samples import BARE, HOSTED
from support import (LINKERS, LLD, by_name, findings, ranges, read_sections, read_symbols, run_tare,
                     run_tool, size_rows, tare_error, tare_json)

RUST = """
    mod shapes {
        pub struct Square<T>(pub T);
        impl<T: std::fmt::Display> std::fmt::Display for Square<T> {
            #[inline(never)]
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result { self.0.fmt(out) }
        }
        #[inline(never)]
        pub fn größe(side: usize) -> usize { side * side }
    }
    fn main() {
        let side = shapes::größe(std::env::args().count());
        println!("{} {}", shapes::Square(side), shapes::Square(side as f32));
    }
"""
GO = """
    package main

    var primes = [200]int32{2, 3, 5, 7}

    //go:noinline
    func lookup(index int) int32 { return primes[index] }

    func main() { println(lookup(3)) }
"""
MODULE = """
    #define IN(name) __attribute__((section(name), used))
    extern int printk(const char *, ...);
    static int level = 3;
    static int set_level(const char *text) { return level = text[0]; }
    static int start(void) { return printk("level %d", level); }
    static void fix_up(void) { printk("fixed"); }
    static __attribute__((used)) int forgotten(int x) { return x * 77 + level; }
    int init_module(void) __attribute__((alias("start")));
    IN(".modinfo") static const char licence[] = "license=GPL";
    IN("__param") static const void *const parameter[] = {"level", set_level};
    IN(".static_call_sites") static void (*sites[])(void) = {fix_up};
    IN(".gnu.linkonce.this_module") int (*__this_module[40])(void) = {init_module};
"""
THREADED = """
    #include <stdio.h>
    __thread int depth = 3;
    __thread char scratch[300];
    const short primes[40] = {2, 3, 5};
    __attribute__((noinline)) int lookup(int x) { return primes[x] + scratch[x] + depth++; }
    int forgotten(int x) { return x * 77 + depth; }
    int main(int count, char **words) { return printf("%s %d", words[0], lookup(count)); }
"""


def check_functions_match_readelf(path):
    runs = ranges(path)
    check_ranges_tile(runs, path)
    size_at = {run["address"]: run["bytes"] for run in runs}
    functions = [each for each in read_symbols(path) if each.type == "FUNC" and each.size]
    assert functions and all(size_at[each.value] == each.size for each in functions)


@pytest.mark.parametrize("command", [
    *(f"gcc {link} {linker}" for linker in LINKERS.values() for link in ("-pie", "-static")),
    *(f"gcc -static-pie {LINKERS[name]}" for name in ("bfd", "lld", "mold")),
    "musl-gcc", "musl-gcc -static", "i686-linux-gnu-gcc -static-pie", "gcc -mcmodel=large",
    f"clang-19 -mcmodel=large -fPIC {LLD}", "gcc -mcmodel=large -fPIC -no-pie",
    "gcc -mcmodel=medium -mlarge-data-threshold=8", "aarch64-linux-gnu-gcc -mcmodel=tiny",
    "aarch64-linux-gnu-gcc -mcmodel=large -fno-pic -no-pie", "arm-linux-gnueabihf-gcc -mlong-calls",
    f"clang-19 --target=aarch64-linux-gnu -mcmodel=large -fno-pic -no-pie {LLD}",
    "riscv64-linux-gnu-gcc -mcmodel=medany -fno-pic -static"])
def test_every_kind_of_link_gives_the_same_answer(project, command):
    path = project.write({"main.c": THREADED}).build("app", f"{command} -g -O1 main.c")
    own = {each.name: each.size for each in read_symbols(path)
           if each.name in ("depth", "scratch", "primes", "lookup", "forgotten", "main")}
    rows = size_rows(path, "symbol,section,unit")
    for name, size in own.items():
        body = [row for row in rows[name]["rows"]
                if re.fullmatch(r"\.l?(text|rodata|tdata)", row["name"])]
        # Zeroed thread-local data takes no room in the image.
        assert name == "scratch" or size <= body[0]["memory_bytes"] < size + 16, name
        units = {unit["name"] for row in rows[name]["rows"] for unit in row["rows"]}
        # For these CPUs the debug info does not tell where a thread-local variable is.
        untold = name in ("depth", "scratch") and re.search("aarch64|riscv", command)
        assert untold or units == {"main.c"}, name
    dead = {name for finding in findings(path, "dead-code") for name in finding["symbols"]}
    assert dead & set(own) == {"forgotten"}
    assert "Executable" in run_tare(path).stdout
    check_ranges_tile(ranges(path), path)


@pytest.mark.parametrize("scheme", ["", "-C symbol-mangling-version=v0"])
def test_rust(project, scheme):
    path = project.write({"app.rs": RUST}).build("app", f"/usr/bin/rustc -g -O {scheme} app.rs")
    check_functions_match_readelf(path)
    rows = tare_json("size", path, "--by", "symbol")["rows"]
    assert not [row for row in rows if row["name"].startswith(("_ZN", "_R"))]
    # c++filt drops a clone's suffix, and leaves letters beyond ASCII escaped.
    rows = [row for row in rows
            if "symbol" in row and "[clone" not in row["name"] and row["name"].isascii()]
    expected = run_tool("c++filt", "-i", "-s", "rust", *(row["symbol"] for row in rows))
    assert len(rows) > 300 and [row["name"] for row in rows] == expected.splitlines()
    spaces = size_rows(path, "namespace,scope")
    assert set(by_name(spaces["app::shapes"]["rows"])) == {"app::shapes", "app::shapes::Square<>"}
    [match] = tare_json("why", "größe", path)["matches"]
    assert match["live"] and match["chain"][-2:] == ["app::main", "app::shapes::größe"]
    assert str(project / "app.rs") in size_rows(path, "source")


@pytest.mark.parametrize("options", ["-mcpu=cortex-m0 -mpure-code", "-mcpu=cortex-m4 -mpure-code",
                                     "-mcpu=cortex-m4 -fpic -msingle-pic-base",
                                     "-marm -mlong-calls",
                                     "-mcpu=cortex-m4 -fpic -mno-pic-data-is-text-relative"])
@pytest.mark.parametrize("link", ["", "-r"])
def test_firmware_that_forms_addresses_in_other_ways_has_nothing_dead(project, options, link):
    path = project.write(BARE).build(
        "app", f"arm-none-eabi-gcc {options} {link} -O1 -fdata-sections -nostdlib start.c lookup.c")
    assert [finding["symbols"] for finding in findings(path, "dead-code")] == []


def test_go(project):
    project.write({"app.go": GO})
    path = project.build("app", f"env GOCACHE={project / 'cache'} GOFLAGS=-buildvcs=false sh -c",
                         'go build "$@" app.go', "go")
    check_functions_match_readelf(path)
    rows = size_rows(path, "symbol,unit,source")
    for name in ("main.lookup", "main.main"):
        [unit] = rows[name]["rows"]
        assert (unit["name"], list(by_name(unit["rows"]))) == ("main", [str(project / "app.go")])
    assert rows["main.primes"]["memory_bytes"] == 800
    assert findings(path, "dead-code") == []
    assert tare_json("why", "main.lookup", path)["matches"][0]["name"] == "main.lookup"


@pytest.fixture
def module(project):
    return project.write({"module.c": MODULE}).build(
        "module.ko", "gcc -g -O1 -mcmodel=kernel -fno-pic -nostdlib -r module.c")


def test_kernel_module_keeps_what_the_kernel_finds_by_section(module):
    dead = {name for finding in findings(module, "dead-code") for name in finding["symbols"]}
    assert dead == {"forgotten"}
    assert "Kernel module" in run_tare(module).stdout


def test_signed_and_compressed_kernel_modules(module, project):
    signature = bytes(range(200)) + b"~Module signature appended~\n"
    project.write({"module.ko": module.read_bytes() + signature})
    assert size_rows(module, "section")["[module signature]"]["file_bytes"] == len(signature)
    for tool, suffix in (("xz", "xz"), ("zstd", "zst"), ("gzip", "gz")):
        project.run(f"{tool} -k module.ko")
        assert "unpack it first" in tare_error(f"{module}.{suffix}")


@pytest.mark.parametrize("thin", ["", "T"])
def test_members_of_one_name_are_each_read(project, thin):
    project.write({"a/util.c": "int first(void) { return 1; }", "main.c": "int second(void);"
                   "int main(void) { return second(); }",
                   "b/util.c": "int second(void) { return 2; } int table[99] = {1};"})
    objects = [project.build(f"{name}.o", f"gcc -g -c {name}.c")
               for name in ("a/util", "b/util", "main")]
    project.run(f"ar qc{thin} lib.a a/util.o b/util.o")
    members = [row for name, row in size_rows(project / "lib.a", "member").items()
               if name.endswith("util.o")]
    assert sum(row["count"] for row in members) == 2
    assert sum(row["file_bytes"] for row in members) == sum(
        each.stat().st_size for each in objects[:2])
    units = size_rows(project / "lib.a", "unit,symbol")
    assert "first" in by_name(units["a/util.c"]["rows"])
    assert "table" in by_name(units["b/util.c"]["rows"])
    live = {name: tare_json("why", name, objects[2], project / "lib.a")["matches"][0]["live"]
            for name in ("first", "second")}
    assert live == {"first": False, "second": True}


@pytest.mark.parametrize("link", ["-r", "-static", "-pie", "-shared"])
def test_powerpc64_functions_are_found_behind_their_descriptors(project, link):
    objects = project.write(BARE).compile("clang-19 --target=powerpc64-linux-gnu -g -O1 -fPIC",
                                          list(BARE))
    path = project.build("app", f"powerpc64-linux-gnu-ld {link}", *objects)
    assert ".opd" in {section.name for section in read_sections(path)}
    rows = size_rows(path, "symbol,section,unit")
    sizes = {each.name: each.size for each in read_symbols(path) if each.type == "FUNC"}
    for name, unit in (("lookup", "lookup.c"), ("twice", "start.c")):
        code = by_name(rows[name]["rows"])[".text"]
        assert (code["memory_bytes"], list(by_name(code["rows"]))) == (sizes[name], [unit])
    check_ranges_tile(ranges(path), path)


def test_micromips_functions_start_before_their_mode_bit(project):
    path = project.write(BARE).build("app", f"clang-19 --target=mipsel-linux-gnu -mmicromips {LLD}"
                                     " -O1 -fPIC -nostdlib -shared -s lookup.c")
    [symbol] = [each for each in read_symbols(path, ".dynsym") if each.name == "lookup"]
    assert symbol.value % 2 == 1
    assert [(run["address"], run["bytes"]) for run in ranges(path) if run["name"] == "lookup"
            and run["section"] == ".text"] == [(symbol.value - 1, symbol.size)]


def test_large_common_symbol_takes_memory(project):
    path = project.write({"a.c": "char huge[100000];"}).build(
        "a.o", "gcc -fcommon -mcmodel=medium -c a.c")
    assert size_rows(path, "symbol")["huge"]["memory_bytes"] == 100000


@pytest.mark.parametrize("compiler", ["gcc", "aarch64-linux-gnu-gcc"])
def test_name_with_a_dollar_is_no_mapping_symbol(project, compiler):
    path = project.write({"a.c": "int $data[9] = {1};"}).build("a.o", f"{compiler} -c a.c")
    assert size_rows(path, "symbol")["$data"]["memory_bytes"] == 36


def test_functions_that_differ_after_a_short_relocation_are_no_duplicates(project):
    path = project.write({"a.s": "".join(
        f".globl {name}\n.type {name}, @function\n{name}: movw $port, %ax\n{middle}\n"
        f".fill 20, 1, 0x50\nret\n.size {name}, . - {name}\n"
        for name, middle in (("up", "inc %eax"), ("down", "dec %eax"), ("again", "inc %eax")))
    }).build("a.o", "gcc -c a.s")
    [finding] = findings(path, "duplicate-code")
    assert sorted(finding["symbols"]) == ["again", "up"]


def test_hash_table_of_s390x_has_wide_entries(project):
    objects = project.write(HOSTED).compile("clang++-19 --target=s390x-linux-gnu -fPIC",
                                            ["lib/square.cpp"])
    path = project.build("app", "s390x-linux-gnu-ld -shared --hash-style=sysv", *objects)
    project.run("llvm-objcopy-19 --strip-sections app bare")
    assert "geometry::make_square(int)" in size_rows(project / "bare", "symbol")
    rows = by_name(size_rows(path, "section,symbol")[".hash"]["rows"])
    assert rows["geometry::make_square(int)"]["file_bytes"] == 8
