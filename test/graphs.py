"""For tests of the reference graph: cross toolchains, oracles, and programs of known shape."""
import random
import shutil
from collections import Counter, namedtuple

from support import findings, patch, read_sections, read_symbols, run_tool, tare_json

RELINK = "[removed by relinking with --gc-sections]"
RECOMPILE = "[removed by also recompiling with -ffunction-sections]"
SPLIT = "-ffunction-sections -fdata-sections"
GC = "-Wl,--gc-sections"


class Target(namedtuple("Target", "triple emulator flags")):
    def compiler(self, family="gcc", cxx=False):
        if family == "gcc":
            return f"{self.triple}-{'g++' if cxx else 'gcc'} {self.flags}"
        return f"{'clang++' if cxx else 'clang'}-19 --target={self.triple} {self.flags}"

    def run(self, path):
        emulator = [self.emulator, "-L", f"/usr/{self.triple}"] if self.emulator else []
        return run_tool(*emulator, path)


TARGETS = {
    "x86-64": Target("x86_64-linux-gnu", None, ""),
    "i386": Target("i686-linux-gnu", "qemu-i386", ""),
    "aarch64": Target("aarch64-linux-gnu", "qemu-aarch64", ""),
    "a32": Target("arm-linux-gnueabihf", "qemu-arm", "-marm"),
    "thumb": Target("arm-linux-gnueabihf", "qemu-arm", "-mthumb"),
    "riscv": Target("riscv64-linux-gnu", "qemu-riscv64", ""),
}


def dead_symbols(path, *args, **options):
    return {name for finding in findings(path, "dead-code", *args, **options)
            for name in finding["symbols"]}


def why(pattern, *args, **options):
    return tare_json("why", pattern, *args, **options)["matches"]


def overwritten(path, names):
    """A copy with junk in place of these symbols. Names that several symbols have are spared."""
    copy = shutil.copy(path, f"{path}.overwritten")
    sections = {section.index: section for section in read_sections(path)}
    symbols = read_symbols(path)
    uses = Counter(symbol.name for symbol in symbols)
    is_arm = any(section.name == ".ARM.attributes" for section in sections.values())
    for symbol in symbols:
        section = sections.get(symbol.section)
        if (symbol.name in names and uses[symbol.name] == 1 and section
                and section.type != "NOBITS" and symbol.type != "TLS"):
            address = symbol.value & ~1 if is_arm and symbol.type == "FUNC" else symbol.value
            patch(copy, section.offset + address - section.address, b"\xff" * symbol.size)
    return copy


def reachable(edges, start, without=None):
    seen, pending = set(), [start]
    while pending:
        node = pending.pop()
        if node not in seen and node != without:
            seen.add(node)
            pending += edges[node]
    return seen


def random_graph(seed, size=60):
    """{name: successors} of `main`, functions `fN` and tables `tN`, with cycles and dead parts."""
    dice = random.Random(seed)
    names = [f"{dice.choice('fft')}{number}" for number in range(size)]
    # Anything may refer to the first two thirds; the rest is dead, and refers to what lives.
    front = names[:size * 2 // 3]
    edges = {name: dice.sample(front if name in front else names, dice.choice([1, 1, 2, 3]))
             for name in names}
    return {"main": dice.sample(front, 3), **edges}


def graph_as_c(edges):
    """A program that walks every edge that `main` reaches, and prints a checksum of the walk."""
    lines = ["""
        int printf(const char *, ...);
        struct entry { unsigned (*call)(unsigned); const struct entry *table; unsigned value; };
        static unsigned char visited[1000];
        __attribute__((noinline)) static unsigned walk(const struct entry *at, unsigned sum) {
            __asm__ volatile("" : "+r"(at));
            if (visited[at->value]++) return sum + 1;
            for (++at; at->value; ++at)
                sum = at->value + (at->call ? at->call(sum) : walk(at->table, sum));
            return sum;
        }"""]
    definitions = []
    for number, (name, targets) in enumerate(edges.items()):
        if name[0] == "t":
            head = f"{'const ' if number % 2 else ''}struct entry {name}[{len(targets) + 2}]"
            rows = "".join(f"{{0, {to}, 7}}, " if to[0] == "t" else f"{{{to}, 0, 9}}, "
                           for to in targets)
            lines.append(f"extern {head};")
            definitions.append(f"{head} = {{{{0, 0, {number}}}, {rows}{{0}}}};")
            continue
        steps = "".join(f"sum = walk({to}, sum * 3); " if to[0] == "t"
                        else f"sum = {to}(sum * 5); " for to in targets)
        if name == "main":
            definitions.append(f'int main(int sum, char **v) {{ {steps} printf("%d", sum); }}')
        else:
            lines.append(f"__attribute__((noinline)) unsigned {name}(unsigned);")
            definitions.append(f"unsigned {name}(unsigned sum) {{ if (visited[{number}]++) "
                               f"return sum + {number}; {steps} return sum; }}")
    return "\n".join(lines + definitions)
