"""Two small programs, built in every form of ELF that tare reads. Tests must not change them."""
from support import LINKERS, LLD, Project, read_symbols

# Needs no C library, so that it links for any CPU.
BARE = {
    "start.c": """
        extern int lookup(int);
        extern const char *const names[];
        int counters[300];
        volatile int sink = 7;
        static __attribute__((noinline)) int twice(int x) { return counters[x & 255] += 2 * x; }
        void _start(void) { for (;;) sink = twice(lookup(sink)) + names[sink & 1][0]; }
    """,
    "lookup.c": """
        const char *const names[] = {"first of the names", "second of the names"};
        const short primes[40] = {2, 3, 5, 7, 11, 13};
        int weights[25] = {1, 2, 3};
        int lookup(int x) { return primes[x & 31] * weights[x & 15]; }
    """,
}

# Has templates, vtables, exceptions and a constructed object, but no header that is slow to parse.
HOSTED = {
    "include/shapes.h": """
        extern "C" int printf(const char *, ...);
        namespace geometry {
        struct Shape { virtual int area() const = 0; virtual ~Shape() {} };
        struct Failure { int code; };
        static const int sines[64] = {0, 9, 19, 29, 38, 47};
        template <class T> __attribute__((noinline)) T scaled(T x) { return x * 3 + 1; }
        inline __attribute__((always_inline)) int mix(volatile int &x) { return x * x + (x >> 3); }
        Shape *make_square(int side);
        }
        static const short cosines[20] = {100, 99, 98};
    """,
    "lib/square.cpp": """
        #include "../include/shapes.h"
        namespace geometry {
        int squares_made = 5;
        struct Square : Shape {
          int side;
          explicit Square(int length) : side(length) {}
          int area() const override { return scaled(side) + sines[side & 63]; }
        };
        Shape *make_square(int side) {
          if (side < 0) throw Failure{side};
          squares_made += mix(squares_made) + cosines[side & 15];
          return new Square(side);
        }
        }
    """,
    "main.cpp": """
        #include "include/shapes.h"
        using namespace geometry;
        struct Banner { int width; Banner() : width(printf("starting up")) {} };
        Banner banner;
        long history[500];
        thread_local int depth = 1;
        thread_local int scratch[20];
        int main(int count, char **) {
          try {
            history[count] = make_square(count)->area() + scaled(count) + scaled<long>(depth);
          } catch (const Failure &failure) {
            printf("failed with %d", failure.code);
          }
          return sines[count & 63] + mix(scratch[count]) + cosines[count & 15];
        }
    """,
}

BARE_BUILDS = {
    "i686": "i686-linux-gnu-gcc -pie",
    "aarch64": "aarch64-linux-gnu-gcc -pie",
    "arm": "arm-linux-gnueabihf-gcc -pie",
    "riscv64": "riscv64-linux-gnu-gcc -pie",
    "cortex-m": "arm-none-eabi-gcc -mcpu=cortex-m4",
    "x32": "gcc -mx32 -static",
    "powerpc": f"clang-19 --target=powerpc-linux-gnu {LLD} -static",
    "mips": f"clang-19 --target=mips-linux-gnu {LLD} -fno-pic -static",
    "aarch64-be": f"clang-19 --target=aarch64_be-linux-gnu {LLD} -shared -fPIC",
    "s390x": f"clang-19 --target=s390x-linux-gnu {LLD} -pie",
    "i686-object": "i686-linux-gnu-gcc -r",
    "powerpc-object": f"clang-19 --target=powerpc-linux-gnu {LLD} -r",
    "riscv64-object": "riscv64-linux-gnu-gcc -r",
}
HOSTED_LINKS = {
    "pie": "g++ -pie",
    "no-pie": "g++ -no-pie",
    "shared": "g++ -shared",
    "gold": f"g++ {LINKERS['gold']}",
    "lld": f"g++ {LLD}",
    "mold": f"g++ {LINKERS['mold']}",
    "packed": "g++ -Wl,-z,pack-relative-relocs",
    "emit-relocs": "g++ -Wl,--emit-relocs",
}
ELF_FILES = [*HOSTED_LINKS, "clang", "static", "object", *BARE_BUILDS]
OBJECTS = [name for name in ELF_FILES if name.endswith("object")]
LINKED = [name for name in ELF_FILES if name not in OBJECTS]


def with_mini_debug_info(project, whole, name):
    """Strips a program as Fedora does: the functions that it does not export keep their names."""
    exported = {symbol.name for symbol in read_symbols(whole, ".dynsym")}
    kept = [f"--keep-symbol={symbol.name}" for symbol in read_symbols(whole)
            if symbol.type == "FUNC" and symbol.name not in exported]
    project.run("objcopy --only-keep-debug", whole, "names")
    project.run("objcopy -S --remove-section .comment names", *kept)
    project.run("xz -f names")
    project.run("objcopy -S --add-section .gnu_debugdata=names.xz", whole, name)
    return project / name


class Samples:
    """Builds each sample when it is first asked for: `samples["pie"]` is its path."""

    def __init__(self, root):
        self.project = Project(root).write({**BARE, **HOSTED, "empty.c": "int main() {}"})
        self.objects = self.project.compile("g++ -g -O2 -fPIC", ["main.cpp", "lib/square.cpp"])

    def __getitem__(self, name):
        path = self.project / name
        if name == "mini-debug-info" and not path.exists():
            with_mini_debug_info(self.project, self["pie"], name)
        elif not path.exists():
            self.project.run(self._command(name))
        return path

    def _command(self, name):
        objects = " ".join(self.objects)
        if name in BARE_BUILDS:
            return f"{BARE_BUILDS[name]} -g -O1 -nostdlib start.c lookup.c -o {name}"
        if name in HOSTED_LINKS:
            return f"{HOSTED_LINKS[name]} {objects} -o {name}"
        if name in ("stripped", "no-sections"):
            option = "--strip-all" if name == "stripped" else "--strip-sections"
            return f"llvm-strip-19 {option} {self['shared'].name} -o {name}"
        return {
            "clang": "clang++-19 -g -O2 main.cpp lib/square.cpp -o clang",
            "static": "gcc -g -static empty.c -o static",
            "object": "cp main.o object",
            "archive": f"ar rcs archive {objects}",
            "thin": f"ar rcsT thin {objects}",
        }[name]
