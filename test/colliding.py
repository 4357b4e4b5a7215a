"""Makes up C programs whose units give the same few names to different things.

usage: test/colliding.py SEED UNITS FOLDER
"""
import random
import sys
from pathlib import Path

# Some are what a rename would choose, and some are in headers that only other units include.
NAMES = ["count", "state", "node", "next", "u1_count", "u2_state", "index", "time", "signal", "MAX"]
SYSTEM = {"strings.h": "index", "time.h": "time", "signal.h": "signal"}
SHARED = """#ifndef SHARED_H
#define SHARED_H
int printf(const char *, ...);
#ifndef SCALE
#define SCALE 1
#endif
#define SHOW(x) printf("%s %s=%ld\\n", __func__, #x, (long)(x))
#define PASTE(x, y) x##y
struct pair { int left; long right; };
typedef struct { char bytes[SCALE]; } scaled;
static int uses;
static inline int use(void) { return uses += SCALE; }
static inline int sum(struct pair p) { return p.left + p.right; }
#endif
"""


def declare(rng, name, values):
    """Returns a declaration of `name` that may use earlier values, and an expression for it."""
    number = rng.randint(1, 3)
    earlier = rng.choice(values)
    kind = rng.choice(["char", "int", "long"])
    return rng.choice([
        (f"static {kind} {name} = {number};", f"{name}++"),
        (f"static {kind} {name};", f"({name} += {number})"),
        (f"static const {kind} {name}[] = {{{number}, 5}};", f"PASTE({name[0]}, {name[1:]})[0]"),
        (f"static int {name}(void) {{ SHOW({earlier}); return __LINE__; }}", f"{name}()"),
        (f"static int {name}(void) {{ static int n; return n += {number}; }}", f"{name}()"),
        (f"enum {{ {name} = {number} }};", name),
        (f"typedef enum {name} {{ {name}_first = {number} }} {name};", f"({name}){name}_first"),
        (f"typedef {kind} {name};", f"sizeof({name})"),
        (f"typedef struct {{ {kind} cells[{number}]; }} {name};", f"sizeof({name})"),
        (f"struct {name} {{ struct {name} *link; {kind} {name}[{number}]; }};",
         f"sizeof(((struct {name} *)0)->link->{name})"),
        (f"union {name} {{ {kind} cells[{number}]; }};", f"sizeof(union {name})"),
        (f"#define {name} ({number} + {earlier})", name),
    ])


def unit(rng, number):
    headers = [header for header in SYSTEM if rng.random() < 0.3]
    names = [name for name in NAMES if name not in map(SYSTEM.get, headers)]
    lines = [f"#include <{header}>" for header in headers]
    lines += [f"#define SCALE {rng.randint(1, 3)}"] * rng.randint(0, 1) + ['#include "shared.h"']
    values = ["use()", "sizeof(scaled)"]
    rng.shuffle(names)
    for name in names[2:]:
        declaration, value = declare(rng, name, values)
        lines.append(declaration)
        values.append(value)
    lines += [f"int run{number}(struct pair p) {{", f"  int {names[0]} = sum(p);"]
    lines += [f"  SHOW({value});" for value in [*values, names[0]]]
    return "\n".join([*lines, "  return use();", "}", ""])


def program(seed, units):
    """Returns {file name: text}."""
    rng = random.Random(seed)
    calls = "".join(f"  SHOW(run{number}((struct pair){{{number}}}));\n" for number in range(units))
    prototypes = "".join(f"int run{number}(struct pair);\n" for number in range(units))
    return {"shared.h": SHARED,
            "main.c": f'#include "shared.h"\n{prototypes}int main(void) {{\n{calls}}}\n',
            **{f"u{number}.c": unit(rng, number) for number in range(units)}}


if __name__ == "__main__":
    for file, text in program(int(sys.argv[1]), int(sys.argv[2])).items():
        Path(sys.argv[3], file).write_text(text)
