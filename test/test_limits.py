"""Input past a limit is refused within a cap on memory, and a failed write leaves nothing."""
import functools
import os
import resource
import struct
import subprocess

import pytest

from recorded import run_into_closed_pipe, run_with_room
from support import (ENVIRONMENT, HANG_SECONDS, TARE, patch, read_section, run_tool, size_rows,
                     tare_json)

MEMORY_CAP = 400 << 20
COMMANDS = [[], ["size", "--by", "unit,symbol"], ["waste"], ["why", "main"], ["flags"]]
WRITERS = [["size", "--ranges"], ["waste", "--format", "json"], ["--format", "html"], ["snapshot"],
           ["size", "--by", "symbol", "-n", "0", "--format", "csv"]]


def capped(*args, cap=MEMORY_CAP):
    # A sanitizer reserves terabytes of addresses, so under one only the answer is checked.
    limit = None if is_sanitized() else lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    return subprocess.run([TARE, *map(str, args), "-j2"], env=ENVIRONMENT, capture_output=True,
                          text=True, timeout=HANG_SECONDS, preexec_fn=limit)


@functools.cache
def is_sanitized():
    return "__sanitizer_" in run_tool("nm", "-D", TARE)


def section_header(path, name):
    return struct.unpack_from("<Q", path.read_bytes(), 40)[0] + 64 * read_section(path, name).index


def too_many_sections(path):
    patch(path, 60, struct.pack("<H", 0))
    patch(path, struct.unpack_from("<Q", path.read_bytes(), 40)[0] + 32, struct.pack("<Q", 1 << 31))


def too_many_segments(path):
    patch(path, 56, struct.pack("<H", 0xffff))
    patch(path, struct.unpack_from("<Q", path.read_bytes(), 40)[0] + 44, struct.pack("<I", 1 << 30))


def huge_section(path):
    patch(path, section_header(path, ".bss") + 32, struct.pack("<Q", 1 << 41))


def repeat_headers(path, offset_field, count_field, first, size):
    """Appends a table in which one header stands thousands of times."""
    contents = path.read_bytes()
    table, = struct.unpack_from("<Q", contents, offset_field)
    count, = struct.unpack_from("<H", contents, count_field)
    path.write_bytes(contents + contents[table:table + size * count]
                     + 20000 * contents[first:first + size])
    patch(path, offset_field, struct.pack("<Q", len(contents)))
    patch(path, count_field, struct.pack("<H", count + 20000))


def overlapping_sections(path):
    repeat_headers(path, 40, 60, section_header(path, ".symtab"), 64)


def overlapping_segments(path):
    repeat_headers(path, 32, 56, 64 + 2 * 56, 56)


def one_long_name_for_all(path):
    contents = path.read_bytes()
    name, symbols = b"\0" + b"x" * (1 << 20) + b"\0", struct.pack("<I20x", 1) * 40000
    headers = [section_header(path, each) + 24 for each in (".strtab", ".symtab")]
    path.write_bytes(contents + name + symbols)
    patch(path, headers[0], struct.pack("<QQ", len(contents), len(name)))
    patch(path, headers[1], struct.pack("<QQ", len(contents) + len(name), len(symbols)))


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("change", [too_many_sections, too_many_segments, huge_section,
                                    overlapping_sections, overlapping_segments,
                                    one_long_name_for_all])
def test_file_beyond_a_limit_is_refused(samples, project, command, change):
    change(project.write({"app": samples["pie"].read_bytes()}) / "app")
    result = capped(*command, project / "app")
    assert (result.returncode, result.stdout) == (2, "")
    assert "limit" in result.stderr.partition("app: ")[2]


@pytest.mark.parametrize("command", COMMANDS)
def test_section_that_claims_to_inflate_to_terabytes_is_left_out(samples, project, command):
    project.run("objcopy --compress-debug-sections", samples["pie"], "app")
    patch(project / "app", read_section(project / "app", ".debug_info").offset + 8,
          struct.pack("<Q", 1 << 39))
    result = capped(*command, project / "app")
    assert result.returncode == 0 and "over the limit" in result.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_huge_array_takes_no_memory_to_measure(project, command):
    path = project.write({"a.c": "char big[1L << 39]; int main(int n) { return big[n]; }"}).build(
        "app", "gcc -w -mcmodel=medium a.c")
    assert capped(*command, path).returncode == 0


def test_snapshot_that_claims_to_be_huge_is_refused(project):
    frame = b"\x28\xb5\x2f\xfd\xe0" + struct.pack("<Q", 1 << 33) + bytes(100)
    result = capped("flags", project.write({"a.tare": b"tare snapshot 1\n\0" + frame}) / "a.tare")
    assert result.returncode == 2 and "impossible size" in result.stderr


def doubling_names(times):
    """Each part is a pair of the one before."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    cxx = "_Z1f1a1bIS_S_E" + "".join(f"S0_IS{n}_S{n}_E" for n in digits[1:times])
    rust, last = "INvC1a1fTuuE", 8
    for _ in range(times):
        high, low = divmod(last - 1, 62)
        base62 = digits[:10] + digits[10:].lower() + digits[10:]
        reference = f"B{base62[high] if high else ''}{base62[low]}_"
        rust, last = f"{rust}T{reference}{reference}E", len(rust)
    return cxx, f"_R{rust}E"


@pytest.mark.parametrize("times, demangled", [(6, True), (36, False)])
def test_name_that_would_grow_without_bound_stays_mangled(project, times, demangled):
    names = doubling_names(times)
    path = project.write({"a.c": "".join(f"int {name}[9];" for name in names)}).build(
        "a.o", "gcc -c a.c")
    for view in ("symbol", "namespace", "template"):
        assert capped("size", "--by", view, path).returncode == 0
    rows = size_rows(path, "symbol")
    assert [name in rows for name in names] == 2 * [not demangled]


def test_running_out_of_memory_is_an_error(samples):
    if is_sanitized():
        pytest.skip("a sanitizer cannot run under a cap")
    results = [capped(samples["static"], cap=mebibytes << 20) for mebibytes in range(24, 60, 2)]
    assert {result.returncode for result in results} <= {0, 2}
    assert any(result.returncode == 2 and result.stderr.startswith("tare: ") for result in results)


def test_chain_deeper_than_any_stack(project):
    depth = 200_000
    path = project.write({"a.s": "".join(
        f".type f{n}, @function\nf{n}: jmp f{n + 1}\nnop\n.size f{n}, . - f{n}\n"
        for n in range(depth)) + f"f{depth}: ret\n.globl _start\n_start: jmp f0\n"
    }).build("app", "clang-19 -nostdlib -static a.s")
    [match] = tare_json("why", f"f{depth}", path)["matches"]
    assert len(match["chain"]) == depth + 2
    assert tare_json("waste", path, "--kind", "dead-code,duplicate-code")["findings"] == []


@pytest.mark.parametrize("command", WRITERS)
def test_full_disk_leaves_the_earlier_output(samples, project, command):
    project.write({"out": "earlier"})
    result = run_with_room(project, 1000, *command, samples["static"], "-o", "out")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "out: cannot be written" in result.stderr
    assert os.listdir(project.root) == ["out"] and (project / "out").read_text() == "earlier"


@pytest.mark.parametrize("command", WRITERS)
def test_standard_output_that_is_full_or_closed(samples, project, command):
    words = [*command, samples["static"], "-o", "-"]
    with open("/dev/full", "w") as full:
        result = subprocess.run([TARE, *words], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2 and "No space left" in result.stderr
    assert run_into_closed_pipe(project, "stdout", *words).stderr == ""
