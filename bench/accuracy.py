#!/usr/bin/env python3
"""Checks what tare says of real links against the linker itself, and prints Markdown tables.

usage: bench/accuracy.py [--verbose]
Exits with 1 if a target is missed.
"""

import json
import re
import shlex
import subprocess
import sys
from bisect import bisect_right
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import corpus
import links
from links import Link

SECTIONS = [".text", ".rodata", ".data.rel.ro", ".gcc_except_table"]


class Symbol(NamedTuple):
    address: int
    size: int
    name: str


def tare(*arguments: str | Path) -> Any:
    return json.loads(corpus.output_of(corpus.TARE, *arguments, "--format=json", "-n0"))


def explain(*words: object) -> None:
    if "--verbose" in sys.argv:
        print("   ", *words, file=sys.stderr)


def symbols_of(path: Path) -> list[Symbol]:
    listing = corpus.output_of("llvm-nm-19", "--defined-only", "--print-size", path)
    return [Symbol(int(address, 16), int(size, 16), name)
            for address, size, name in re.findall(r"^(\w+) (\w+) [^aAN] (.+)$", listing, re.M)]


def input_sections_of(link_map: Path) -> list[tuple[int, int, str, str]]:
    """The address, size, output section and input file of each line of lld's map."""
    rows, output = [], ""
    pattern = r"^ *(\w+) +\w+ +(\w+) +\d+ (?:(\S+)| {8}(\S.*):\(\S+\))$"
    for address, size, section, source in re.findall(pattern, link_map.read_text(), re.M):
        output = section or output
        if source and output in SECTIONS and int(size, 16):
            rows.append((int(address, 16), int(size, 16), output, source))
    return sorted(rows)


def linker_inputs(link: Link) -> list[str]:
    """The files that the compiler driver hands to the linker, in order."""
    trace = corpus.output_of(*link.command(".traced", "-Wl,--trace"))
    archives = [line.partition("(")[0] for line in trace.splitlines()]
    return list(dict.fromkeys(archives))


def check_objects(link: Link) -> bool:
    printed = corpus.output_of(*link.command(".printed", "-Wl,--gc-sections,--print-gc-sections"))
    real = Counter(re.findall(r"removing unused section (.+):\((.+)\)$", printed, re.M))
    findings = tare("waste", "--kind=dead-code", *linker_inputs(link))["findings"]
    predicted = Counter((section["input"], section["name"])
                        for finding in findings for section in finding.get("sections", []))
    explain("missed", list(real - predicted)[:9], "wrong", list(predicted - real)[:9])
    print(f"| {link.name} | {real.total():,} | {(real & predicted).total():,} "
          f"| {(predicted - real).total()} |")
    return real == predicted


def runs_without(link: Link, program: Path, dead: list[Symbol]) -> bool:
    """Whether the program prints the same once every dead byte is overwritten."""
    image = bytearray(program.read_bytes())
    loads = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", corpus.output_of("readelf", "-lW", program))
    for offset, start, size in ([int(number, 16) for number in load] for load in loads):
        for symbol in dead:
            if start <= symbol.address <= start + size - symbol.size:
                at = offset + symbol.address - start
                image[at:at + symbol.size] = b"\xff" * symbol.size
    poisoned = link.path(".poisoned")
    poisoned.write_bytes(image)
    poisoned.chmod(0o755)
    before, after = (subprocess.run([*shlex.split(link.runner or ""), str(path)],
                                    capture_output=True, check=False)
                     for path in (program, poisoned))
    return (before.returncode, before.stdout) == (after.returncode, after.stdout) != (0, b"")


def live_uses_of(link: Link, dead: set[str]) -> list[str]:
    """The dead symbols that a relocation in a live one names, as the linker itself recorded."""
    relocated = link.build(".relocs", "-Wl,--emit-relocs")
    starts = sorted(symbol for symbol in symbols_of(relocated) if symbol.size)
    dead_starts = {symbol.address for symbol in starts if symbol.name in dead}
    uses = []
    for table in corpus.output_of("readelf", "-rW", relocated).split("Relocation section '")[1:]:
        if re.match(r"\.rela?\.(text|rodata|data|isr_vector|init_array)", table):
            for site, name in re.findall(r"^(\w+) +\w+ R_\w+ +\w+ +(\S+)", table, re.M):
                user = starts[bisect_right(starts, (int(site, 16) + 1,)) - 1]
                if (name in dead and int(site, 16) - user.address < user.size
                        and user.address not in dead_starts):
                    uses.append(f"{user.name} -> {name}")
    return uses


def check_linked(link: Link) -> bool:
    whole, collected = link.build(".whole"), link.build(".gc", "-Wl,--gc-sections")
    symbols = symbols_of(whole)
    copies = Counter(symbol.name for symbol in symbols)
    kept = Counter(symbol.name for symbol in symbols_of(collected))
    called_dead = Counter(name for finding in tare("waste", "--kind=dead-code", whole)["findings"]
                          for name in finding["symbols"])
    # Aliases share their bytes, and tare lists one name for them.
    aliases: dict[int, list[Symbol]] = {}
    for symbol in symbols:
        aliases.setdefault(symbol.address, []).append(symbol)
    removed = found = beyond = 0.0
    missed = []
    for group in aliases.values():
        size = max(symbol.size for symbol in group)
        # Namesakes cannot be told apart across two links, so each stands for its share of them.
        gone = min(max(0, 1 - kept[symbol.name] / copies[symbol.name]) for symbol in group)
        dead = max(called_dead[symbol.name] / copies[symbol.name] for symbol in group)
        removed += size * gone
        found += size * min(gone, dead)
        beyond += size * max(0, dead - gone)
        missed.append((round(size * (gone - dead)), group[0].name))
    explain("missed", sorted(missed, reverse=True)[:8], "beyond", sorted(missed)[:4])
    surely_dead = [symbol for symbol in symbols if called_dead[symbol.name] == copies[symbol.name]]
    runs = link.runner is None or runs_without(link, whole, surely_dead)
    uses = live_uses_of(link, {symbol.name for symbol in surely_dead})
    explain("used", uses[:9])
    print(f"| {link.name} | {removed:,.0f} | {found / removed:.1%} | {beyond:,.0f} | {len(uses)} "
          f"| {'not run' if link.runner is None else 'yes' if runs else 'NO'} |")
    return runs and not uses and found >= 0.92 * removed


def check_units() -> bool:
    link_map = links.FOLDER / "units.map"
    program = links.word_counter(
        "units", "g++ -g", f"{links.LLD} -static-libstdc++ -Wl,-Map={link_map} "
        f"-Wl,--whole-archive {corpus.libstdcxx()} -Wl,--no-whole-archive").build(".whole")
    runs = sorted((run["address"], run["bytes"], run["name"])
                  for run in tare("size", "--ranges", "--by=unit", program)["ranges"]
                  if run["address"] is not None)
    right: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for address, size, section, source in input_sections_of(link_map):
        member = re.fullmatch(r".*libstdc\+\+\.a\((?:lt\d+-)?(.+)\.o\)", source)
        index = bisect_right(runs, (address + 1,)) - 1
        while member and index < len(runs) and runs[index][0] < address + size:
            start, length, name = runs[index]
            shared = min(start + length, address + size) - max(start, address)
            total[section] += shared
            right[section] += shared * (Path(name).stem == member[1])
            if Path(name).stem != member[1] and shared > 100:
                explain(section, hex(start), shared, name, member[1])
            index += 1
    for section in SECTIONS:
        print(f"| `{section}` | {total[section]:,} | {right[section] / total[section]:.1%} |")
    return all(right[section] >= 0.95 * total[section] for section in SECTIONS)


def check_unknown(binary: corpus.Binary) -> bool:
    shares = []
    for view in ("symbol", "unit"):
        rows = tare("size", f"--by={view}", binary.path)["rows"]
        # Zeroed data would flatter the share, so only bytes that are loaded from the file count.
        loaded = [(min(row["file_bytes"], row["memory_bytes"]), row["name"]) for row in rows]
        shares.append(sum(size for size, name in loaded if name.startswith("[unknown"))
                      / sum(size for size, _ in loaded))
    print(f"| {binary.name} | {shares[0]:.3%} | {shares[1]:.3%} |")
    return all(share <= 0.02 for share in shares)


def main() -> int:
    pie = links.ir_reader("LLVM IR reader, PIE")
    static = links.word_counter("libstdc++.a and glibc, static", "g++", f"-static {links.LLD}")
    print("| File | `[unknown` by symbol | By unit |\n|---|--:|--:|")
    met = [check_unknown(binary) for binary in (corpus.python(), corpus.libjvm(), corpus.ceph())]
    print("\n| Link | Sections lld removes | Predicted | Predicted wrongly |\n|---|--:|--:|--:|")
    met += [check_objects(link) for link in (pie, links.regex_tool(), static)]
    print("\n| Linked file | Bytes gc removes | Found | Dead beyond gc | Live uses of them "
          "| Runs without them |\n|---|--:|--:|--:|--:|---|")
    met += [check_linked(link) for link in (
        pie, links.ir_reader("LLVM IR reader, not PIE", "-no-pie"),
        links.ir_reader("LLVM IR reader, static", "-static"), static,
        links.cross("AArch64", "aarch64-linux-gnu", "aarch64"),
        links.cross("Arm", "arm-linux-gnueabihf", "arm"),
        links.cross("RISC-V", "riscv64-linux-gnu", "riscv64"),
        links.cross("i386", "i686-linux-gnu", "i386"), links.firmware())]
    print("\n| Section | Bytes from libstdc++.a | In the unit that the map gives |\n|---|--:|--:|")
    met.append(check_units())
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
