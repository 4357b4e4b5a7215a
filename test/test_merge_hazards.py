"""Programs that a merger could get silently wrong. Their separate build says what is right."""
import pytest
from merging import assert_same_behaviour, merge_error, record_case
from recorded import record
from support import Project, run_tare

MAIN = "void a(void), b(void);\nint main(void) { a(); b(); return 0; }\n"
STDIO = "#include <stdio.h>\n"

HAZARDS = {
    "pasted and stringified names": {
        "names.h": r"""
            #include <assert.h>
            #include <stdio.h>
            #define STRING(x) #x
            #define EXPANDED(x) STRING(x)
            #define SHOW(x) printf("%s %s %d\n", #x, EXPANDED(x), x)
            #define GETTER(x) static int get_##x(void) { puts(__func__); return x; }
            #define BOTH(x, y) GETTER(x) GETTER(y)
        """,
        **{f"{unit}.c": f"""
            #include "names.h"
            static int count = {value}, limit = {value + 1};
            struct box {{ int count; }};
            BOTH(count, limit)
            void {unit}(void) {{
              struct box box = {{.count = count + 5}};
              assert(count > 0);
              SHOW(count); SHOW(box.count + count); SHOW(get_count() + get_limit());
            }}
        """ for unit, value in (("a", 1), ("b", 7))},
    },
    "packing that is never undone": {
        "packed.h": """
            #define BEGIN _Pragma("pack(push, 1)")
            #define END _Pragma("pack(pop)")
            BEGIN typedef struct { char tag; long value; } wire;
            END
            #pragma pack(2)
        """,
        "a.c": STDIO + r"""
            #include "packed.h"
            _Pragma("pack(push, 1)")
            void a(void) { struct { char c; int i; } x; printf("%zu\n", sizeof x + sizeof(wire)); }
        """,
        "b.c": STDIO + r"""
            typedef struct { char c; long i; } natural;
            #include "packed.h"
            typedef struct { char c; long i; } even;
            void b(void) { printf("%zu %zu %zu\n", sizeof(natural), sizeof(even), sizeof(wire)); }
        """,
    },
    "one header under two packings": {
        "record.h": "#pragma once\ntypedef struct { char c; int i; } record;\n",
        "a.c": STDIO + '#include "record.h"\nvoid a(void) { printf("%zu ", sizeof(record)); }',
        "b.c": STDIO + """
            #pragma pack(push, 1)
            #include "record.h"
            #pragma pack(pop)
            void b(void) { printf("%zu", sizeof(record)); }
        """,
    },
    "visibility that is never undone": {
        "a.c": "#pragma GCC visibility push(hidden)\nvoid a(void) {}\n",
        "b.c": STDIO + """
            #include <dlfcn.h>
            int shown = 4;
            void b(void) { printf("%d %d", *(int *)dlsym(0, "shown"), dlsym(0, "a") != 0); }
        """,
        "link.flags": "-rdynamic",
    },
    "weak symbols by pragma": {
        "a.c": STDIO + """
            #pragma weak hook
            #pragma weak absent
            int absent(void);
            int hook(void) { return 1; }
            int target(void) { return 5; }
            #pragma weak other = target
            void a(void) { printf("%d %d ", hook(), absent ? 1 : 0); }
        """,
        "b.c": STDIO + """
            int other(void);
            int hook(void) { return 2; }
            void b(void) { printf("%d", other()); }
        """,
    },
    "attributes that name things": {
        f"{unit}.c": STDIO + f"""
            enum {{ ORDER = {order}, WIDTH = {width} }};
            typedef int lanes __attribute__((vector_size(WIDTH)));
            static void done(int *p) {{ printf("{unit} %d\\n", *p); }}
            static int real(void) {{ return {width}; }}
            int {unit}_alias(void) __attribute__((alias("real")));
            static int (*pick(void))(void) {{ return real; }}
            int {unit}_picked(void) __attribute__((ifunc("pick")));
            __attribute__((constructor(ORDER))) static void start(void) {{ puts("{unit}"); }}
            void {unit}(void) {{
              int n __attribute__((cleanup(done))) = {unit}_alias() + {unit}_picked();
              n += sizeof(lanes);
            }}
        """ for unit, order, width in (("a", 300, 8), ("b", 200, 16))
    },
    "lists and sources that are included": {
        "list.def": "X(red)\nX(green)\n",
        "stack.inc": "static T cells[2];\nstatic T top(void) { return cells[0] += 1.5; }\n",
        **{f"{unit}.c": STDIO + f"""
            #define T {kind}
            #include "stack.inc"
            #define X(name) name,
            enum colour {{ {first}
            #include "list.def"
            }};
            #undef X
            static const char *names[] = {{
            #define X(name) [name] = #name,
            #include "list.def"
            }};
            void {unit}(void) {{
              printf("%s %g %d\\n", names[green], (double)top(), __INCLUDE_LEVEL__);
            #undef X
            #define X(name) printf("%s %d %s:%d\\n", #name, name, __FILE__, __LINE__);
            #include "list.def"
            }}
        """ for unit, kind, first in (("a", "int", ""), ("b", "double", "black,"))},
    },
    "names made from the counter and the line": {
        f"{unit}.c": STDIO + f"""
            #define JOIN(x, y) x##y
            #define NAMED(x, y) JOIN(x, y)
            #define ON_START(name) __attribute__((constructor)) static void name(void)
            ON_START(NAMED(start, __COUNTER__)) {{ puts(__func__); }}
            ON_START(NAMED(start, __LINE__)) {{ puts(__func__); }}
            #line 500 "{unit}.y"
            void {unit}(void) {{ printf("%s %d %s", __FILE__, __builtin_LINE(), __BASE_FILE__); }}
        """ for unit in "ab"
    },
    "keywords of one standard as names in another": {
        "a.c": STDIO + """
            static int restrict = 1, unix = 2;
            struct options { int inline; };
            void a(void) { int typeof = 3, linux = 4; struct options o; o.inline = 5;
                           printf("%d ", restrict + unix + typeof + linux + o.inline); }
        """,
        "a.c.flags": "-std=c89",
        "b.c": STDIO + """
            static inline int first(int *restrict p) { typeof(*p) n = *p; return n + linux; }
            void b(void) { int n = 6; printf("%d %ld", first(&n), __STDC_VERSION__); }
        """,
    },
    "both kinds of inline": {
        "twice.h": "extern __inline__ int twice(int x) { return 2 * x; }\n",
        "thrice.h": """
            extern inline __attribute__((gnu_inline, always_inline)) int thrice(int x) {
              return 3 * x;
            }
        """,
        "a.c": STDIO + """
            #include "twice.h"
            __inline__ int half(int x) { return x / 2; }
            void a(void) { printf("%d ", twice(4)); }
        """,
        "a.c.flags": "-std=gnu89",
        "b.c": STDIO + """
            #include "thrice.h"
            int half(int);
            int twice(int x) { return 2 * x; }
            void b(void) { int (*volatile f)(int) = thrice; printf("%d", half(thrice(f(2)))); }
        """,
        "c.c": "int thrice(int x) { return 3 * x; }\n",
    },
    "members that the C library spells by its features": {
        "a.c": """
            #define _POSIX_C_SOURCE 200112L
            #include <stdio.h>
            #include <sys/select.h>
            #include <sys/socket.h>
            #include <sys/stat.h>
            #include <time.h>
            void a(void) {
              struct stat status = {0};
              struct tm date = {0};
              fd_set set;
              status.st_mtime = 5;
              FD_ZERO(&set);
              FD_SET(3, &set);
              printf("%ld %d %d ", status.st_mtime, FD_ISSET(3, &set), date.tm_year);
              printf("%d ", getsockname(-1, (struct sockaddr *)0, 0));
            }
        """,
        "a.c.flags": "-std=c99",
        "b.c": """
            #define _GNU_SOURCE
            #include <stdio.h>
            #include <sys/stat.h>
            #include <time.h>
            void b(void) {
              struct stat status = {.st_mtim.tv_nsec = 7};
              struct tm date = {.tm_gmtoff = 8};
              printf("%ld %ld", status.st_mtim.tv_nsec, date.tm_gmtoff);
            }
        """,
    },
    "names that another unit's system headers have": {
        "a.c": """
            int printf(const char *, ...);
            typedef char FILE;
            struct tm { int minute; };
            enum { EOF = 3, SIGINT };
            static double y1 = 0.5, time;
            int getline(FILE *text) { return text[0]; }
            short daylight = 4;
            #define strlen(text) 99
            void a(void) {
              int errno = 2, stdin = sizeof(FILE) + sizeof(struct tm);
              printf("%d %g ", errno + stdin + EOF + SIGINT + getline("x") + strlen(), y1 + time);
              printf("%d ", daylight);
            }
        """,
        "b.c": STDIO + """
            #include <errno.h>
            #include <math.h>
            #include <signal.h>
            #include <string.h>
            #include <time.h>
            void b(void) { errno = SIGINT; printf("%d %zu", errno + EOF + !time(0), strlen("ab")); }
        """,
        "c.c": "struct errors { int errno, SIGINT; } errors;\n",
    },
    "a variable that one unit takes to be constant": {
        "a.c": "int level = 1;\nconst char *names[] = {\"old\"};\n"
               "void a(void) { level = 2; names[0] = \"new\"; }\n",
        "b.c": STDIO + """
            extern const int level;
            extern const char *const names[];
            void b(void) { printf("%d %s", level, names[0]); }
        """,
    },
    "attributes that only one unit believes": {
        "a.c": STDIO + """
            int first(char *) __attribute__((nonnull)), next(void) __attribute__((const));
            void fail(int) __attribute__((noreturn));
            void a(void) { if (first("x") + next() < 0) fail(1); }
        """,
        "b.c": STDIO + """
            int first(char *), next(void);
            void fail(int);
            char *volatile nothing;
            void b(void) { fail(0); next(); next(); printf("%d", first(nothing) + (next() > 2)); }
        """,
        "c.c": """
            #include <stdlib.h>
            static int n;
            int first(char *text) { return text ? *text : 7; }
            int next(void) { return ++n; }
            void fail(int status) { if (status) exit(status); }
        """,
    },
    "symbols that no declaration leads to": {
        "a.c": STDIO + """
            static int found(void) __attribute__((weakref("real")));
            static int lost(void) __attribute__((weakref("absent")));
            #pragma redefine_extname named real
            int named(void);
            extern char b[];
            __attribute__((weak)) int table[] = {1};
            __attribute__((weak)) int spare = 8, level = 9;
            volatile double cube = 27;
            void a(void) {
              printf("%d %d %d ", found ? found() : 0, lost ? 1 : 0, named() + (b[0] || 1));
              printf("%g %d %zu ", __builtin_cbrt(cube), table[0] + spare + level, sizeof table);
            }
        """,
        "b.c": STDIO + """
            int table[] = {4, 5}, level = 30, named(void);
            static int absent(void) { return 1; }
            __attribute__((noinline)) static double cbrt(char *text) { return *text; }
            int real(void) { return 3; }
            void b(void) { printf("%g", absent() + cbrt("x") + named()); }
        """,
        "c.c": "#define static\nint named(void) { return 20; }\n",
        "link.flags": "-lm",
    },
    "entries that only their section keeps": {
        "a.c": """
            __attribute__((section("entries"))) const int first = 1;
            __attribute__((section("entries"))) static const int second = 1;
            const int *nobody_calls(void) { return &second; }
            void a(void) {}
        """,
        "b.c": STDIO + """
            extern const int __start_entries[], __stop_entries[];
            __attribute__((section("entries"), used)) static const int last = 3;
            void b(void) {
              for (const int *at = __start_entries; at < __stop_entries; at++) printf("%d", *at);
            }
        """,
    },
    "an allocator that the C library calls": {
        "a.c": STDIO + """
            #include <string.h>
            int allocations(void);
            char *volatile kept;
            void a(void) {
              int before = allocations();
              kept = strdup("text");
              printf("%d", allocations() - before);
            }
        """,
        "b.c": """
            #include <stddef.h>
            static char pool[1 << 16];
            static int calls;
            void *malloc(size_t size) { return pool + 16384 * calls++; }
            void free(void *block) {}
            int allocations(void) { return calls; }
            void b(void) {}
        """,
    },
    "one name for two functions of the C library": {
        "a.c": STDIO + '#include <libgen.h>\nvoid a(void) { char s[] = "x/"; puts(basename(s)); }',
        "b.c": STDIO + '#include <string.h>\nvoid b(void) { char s[] = "x/"; puts(basename(s)); }',
        "b.c.flags": "-D_GNU_SOURCE",
    },
    "the names of headers": {
        "top.h": '#include "sub/inner.h"\nstatic const char *top = __FILE__;\n',
        "sub/inner.h": "static const char *inner = __FILE__;\n",
        "a.c": STDIO + '#include <top.h>\nvoid a(void) { printf("%s %s ", top, inner); }',
        "a.c.flags": "-I.",
        "b.c": STDIO + '#include "top.h"\nvoid b(void) { printf("%s %s", top, inner); }',
    },
    "declarations that cannot say static": {
        "a.c": STDIO + """
            extern struct later box, *boxes[];
            extern const char *const words[];
            extern struct { int depth; } state;
            int old(int, char **), size_of(struct later *);
            extern __thread int own;
            void a(void) {
              extern int inner;
              printf("%d %s %d ", size_of(&box) + inner + own, words[1], state.depth + old(0, 0));
              printf("%d ", boxes[0] == &box);
            }
        """,
        "b.c": """
            struct later { int size; } box = {3}, *boxes[] = {&box};
            const char *const words[] = {"x", "y"};
            struct { int depth; } state = {4};
            __thread int own = 6;
            int inner = 5;
            int old() { return 1; }
            int size_of(struct later *it) { return it->size; }
            void b(void) { int inner = 0; { extern int inner; inner++; } (void)inner; }
        """,
    },
    "one source compiled twice": {
        "width.inc": STDIO + """
            static int calls;
            static int width(void) { return WIDTH + calls++; }
            void NAME(void) { width(); printf("%d ", width()); }
        """,
        "a.c": '#include "width.inc"\n', "a.c.flags": "-DNAME=a -DWIDTH=8",
        "b.c": '#include "width.inc"\n', "b.c.flags": "-DNAME=b -DWIDTH=16",
    },
    "headers that are asked for or forced in": {
        "config.h": "#define SIZE 4\nstatic int forced = 3;\n",
        "macros.h": "#define SIZE 9\n",
        "extra.h": "#define EXTRA 1\n",
        "a.c": STDIO + """
            #if defined __has_include && __has_include("extra.h") && !__has_include("lost.h")
            #include "extra.h"
            #else
            #define EXTRA 0
            #endif
            void a(void) { printf("%d %d %d ", SIZE, forced, EXTRA); }
        """,
        "a.c.flags": "-include config.h",
        "b.c": STDIO + 'void b(void) { printf("%d", SIZE); }\n',
        "b.c.flags": "-imacros macros.h -fconserve-stack",
    },
    "assertions that one unit turns off": {
        "a.c": "#define NDEBUG\n#include <assert.h>\nint n;\nvoid a(void) { assert(++n); }\n",
        "b.c": STDIO + """
            #include <assert.h>
            extern int n;
            void b(void) { assert(++n); printf("%d", n); }
        """,
        "c.c": "#include <assert.h>\nextern int n;\n"
               "__attribute__((constructor)) void c(void) { assert(n += 10); }\n",
        "c.c.flags": "-DNDEBUG",
    },
    "bytes of any kind": {
        "old mac.h": b"\xef\xbb\xbf#define TEXT \"\xe9\" \\\r\n  \"t\xe9\"\r\n// \xa9 ends in \\",
        "a.c": b'#include <stdio.h>\r\n#include "old mac.h"\r\nstatic int caf\xc3\xa9 = 1;\r\n\f'
               b'void a(void) { printf("%zu %d %d", sizeof TEXT, __LINE__, caf\xc3\xa9); }',
        "b.c": b'%:include <stdio.h>\nstatic int caf\xc3\xa9 = 2;\n'
               b'void b(void) <% printf("%d", ca\\\nf\xc3\xa9); %> /* \xff */',
    },
    "assembly that calls what a static is named": {
        "a.c": "static int getpid = 3;\nint *where(void) { return &getpid; }\nvoid a(void) {}\n",
        "b.c": STDIO + r"""
            int own_id(void), *where(void), helper(void);
            int from_c(void) { return 7; }
            __asm__(".text\n.globl own_id\nown_id: jmp getpid@PLT");
            void b(void) { printf("%d %d", own_id() > 0, *where() + helper()); }
        """,
        "c.S": '.globl helper\nhelper: jmp from_c\n.section .note.GNU-stack,"",@progbits\n',
    },
    "a promise in one unit's typedef": {
        "a.c": """
            typedef void (*handler)(void) __attribute__((noreturn));
            struct hooks { void (*run)(void) __attribute__((noreturn)); };
            handler fatal;
            struct hooks last;
            void a(void) { if (fatal) fatal(); if (last.run) last.run(); }
        """,
        "b.c": STDIO + """
            typedef void (*handler)(void);
            struct hooks { void (*run)(void); };
            static void greet(void) { puts("in"); }
            static volatile handler first = greet;
            static volatile struct hooks second = {greet};
            void b(void) { first(); second.run(); puts("back"); }
        """,
    },
}

NOT_A_NUMBER = STDIO + """
volatile double zero;
void a(void) { double x = zero / zero; printf("%d", __builtin_isnan(x)); }
void b(void) {}
"""
OVERFLOW = STDIO + """
volatile int most = 2147483647;
void a(void) { printf("%d", most + 1); }
void b(void) {}
"""

REFUSALS = {
    "a.c is compiled with -fshort-enums, and b.c is not": {
        "a.c": "void a(void) {}", "a.c.flags": "-fshort-enums", "b.c": "void b(void) {}",
    },
    "b.c is compiled with -ftrapv, and a.c is not": {
        "a.c": "void a(void) {}", "a.c.flags": "-fwrapv",
        "b.c": "void b(void) {}", "b.c.flags": "-ftrapv",
    },
    "a.c is compiled with -fwrapv, and b.c is not": {
        "a.c": "void a(void) {}", "a.c.flags": "-ftrapv -fwrapv",
        "b.c": "void b(void) {}", "b.c.flags": "-ftrapv", "main.c.flags": "-ftrapv",
    },
    "a.c is compiled with -ftrapv, and b.c is not": {
        "a.c": "void a(void) {}", "a.c.flags": "-ftrapv", "b.c": "void b(void) {}",
    },
    "a.c is compiled with -fstack-protector-all, and b.c turns that off": {
        "a.c": "void a(void) {}", "a.c.flags": "-fstack-protector-all",
        "b.c": "void b(void) {}", "b.c.flags": "-fstack-protector-all -fno-stack-protector",
    },
    "a.c is compiled with -fopenmp, and b.c turns that off": {
        "a.c": "void a(void) {}", "a.c.flags": "-fopenmp",
        "b.c": "void b(void) {\n#pragma omp parallel\n{}\n}",
    },
    "the entry at b.c:1 would change places with one in a.cpp": {
        "a.cpp": '__attribute__((section("entries"))) int first = 1;\nextern "C" void a() {}',
        "b.c": '__attribute__((section("entries"))) int second = 2;\nvoid b(void) {}',
    },
    "the alias at a.c:2 needs the weak b of a.c:1": {
        "a.c": '__attribute__((weak)) void b(void) {}\nvoid a(void) __attribute__((alias("b")));',
        "b.c": "void b(void) {}",
    },
    "one is always inlined from a.c:1, and has another body at b.c:1": {
        "a.c": "extern inline __attribute__((gnu_inline, always_inline)) int one() { return 1; }\n"
               "int n;\nvoid a(void) { n = one(); }",
        "b.c": "int one() { return 2; }\nvoid b(void) {}",
    },
    "the constructor or destructor at b.c:1 would change places with one in a.cpp": {
        "a.cpp": 'extern "C" int rand();\nint n = rand();\nextern "C" void a() {}',
        "b.c": "__attribute__((constructor)) void b(void) { static volatile int n; n++; }",
    },
    "the inline function spare at a.c:1 would no longer define its symbol": {
        "a.c": "inline int spare(void) { return 1; }\nvoid a(void) {}", "a.c.flags": "-std=gnu89",
        "b.c": "void b(void) {}", "link.flags": "-rdynamic",
    },
    "a.c:2": {
        "a.c": "#ifndef __SSP_ALL__\nvoid a(void) {}\n#endif",
        "b.c": "void b(void) {}", "b.c.flags": "-fstack-protector-all",
    },
}


@pytest.mark.parametrize("name", HAZARDS)
def test_behaves_as_the_separate_units_do(project, name):
    report = assert_same_behaviour(project.write({"main.c": MAIN, **HAZARDS[name]}))
    assert report["ignored_warnings"] == []


def test_code_that_only_gcc_compiles(project):
    project.write({"main.c": MAIN, **{f"{unit}.c": STDIO + f"""
        #define HERE() (__LINE__ + __COUNTER__)
        struct __attribute__((scalar_storage_order("{order}-endian"))) word {{ int value; }};
        static int base = {base};
        void {unit}(void) {{
          int add(int n) {{ return n + base; }}
          struct {{ char text[base]; }} sized;
          _Float128 wide = base;
          union {{ struct word word; char first; }} bytes = {{{{1}}}};
          printf("%d %zu %g %d %d ", add(1), sizeof sized, (double)wide, bytes.first, HERE(
            ));
        }}
    """ for unit, base, order in (("a", 3, "big"), ("b", 9, "little"))}})
    report = assert_same_behaviour(project, compilers=["gcc"])
    assert report["output"] == "4 3 3 0 11 10 9 9 1 11 "


@pytest.mark.parametrize("cause", REFUSALS)
def test_refuses_with_the_cause_and_a_way_out(project, cause):
    record_case(project.write({"main.c": MAIN, **REFUSALS[cause]}))
    message = merge_error(project)
    assert cause in message and "--exclude" in message


@pytest.mark.parametrize("flags", [
    "-ffast-math -fno-fast-math", "-ffast-math -fno-finite-math-only",
    "-fno-finite-math-only -Ofast", "-ftrapv -fwrapv", "-ftrapv -fno-trapv"])
def test_a_flag_that_was_taken_back_stays_so(project, flags):
    source, prints = (OVERFLOW, "-2147483648") if "trapv" in flags else (NOT_A_NUMBER, "1")
    project.write({"main.c": MAIN, "main.c.flags": flags, "a.c": source, "a.c.flags": flags})
    assert assert_same_behaviour(project, compilers=["gcc"])["output"] == prints


@pytest.mark.parametrize("compile_flags, link_flags, prints", [
    ("-ffast-math", "", "1"), ("", "-ffast-math", "0"), ("-Ofast", "-Ofast", "0")])
def test_only_the_link_decides_whether_denormals_are_flushed(project, compile_flags, link_flags,
                                                             prints):
    project.write({"main.c.flags": compile_flags, "link.flags": link_flags, "main.c": STDIO + """
        volatile double least = 0x1p-1022;
        int main(void) { least /= 4; least *= 4; printf("%d", least != 0); }
    """})
    assert assert_same_behaviour(project)["output"] == prints


def test_an_own_memset_does_not_come_to_call_itself(project):
    project.write({"main.c": STDIO + """
        void *memset(void *, int, unsigned long);
        volatile unsigned long length = 3;
        int main(void) { char text[99] = "abcd"; return puts(memset(text, 'x', length)) < 0; }
    """, "main.c.flags": "-O2", "own.c": """
        void *memset(void *start, int byte, unsigned long length) {
          for (char *at = start; length-- != 0;) *at++ = byte;
          return start;
        }
    """, "own.c.flags": "-O2 -fno-tree-loop-distribute-patterns"})
    assert assert_same_behaviour(project)["output"] == "xxxd\n"


@pytest.mark.parametrize("header, flags, says", [
    ("static inline int inner(void) { return WIDTH; }\n"
     "static inline int get(void) { return inner(); }", "-DWIDTH=2", "another definition"),
    ("static const int width = WIDTH;\n#define get() width", "-DWIDTH=2", "`width`"),
    ("static inline int get(void) { static int n; return ++n; }", "-DWIDTH=1", "share its state"),
    ("static int n;\nstatic inline int get(void) { return ++n; }", "-DWIDTH=1", "share its state"),
], ids=["function", "constant", "local state", "state"])
def test_a_static_of_a_system_header_is_not_shared_unless_it_can_be(
        project, tmp_path_factory, header, flags, says):
    system = Project(tmp_path_factory.mktemp("system")).write({"lib.h": f"#pragma once\n{header}"})
    project.write({"main.c": MAIN, "a.c.flags": f"-isystem {system.root} -DWIDTH=1",
                   "b.c.flags": f"-isystem {system.root} {flags}",
                   **{f"{unit}.c": f'#include <lib.h>\n{STDIO}void {unit}(void) '
                                   '{ printf("%d", get()); }' for unit in "ab"}})
    record_case(project)
    message = merge_error(project)
    assert says in message
    assert_same_behaviour(project, "--exclude", message.partition("--exclude ")[2])


PLUGIN = STDIO + """
__attribute__((constructor)) static void hello(void) { printf("hello "); }
int anchor(void) { return 7; }
"""


@pytest.fixture
def with_plugin(project):
    """Has a ready-built archive and shared library, each with a constructor."""
    project.write({"ready/plugin.c": PLUGIN})
    project.run("sh -ec", "cd ready; gcc -fPIC -c plugin.c; ar rc libplugin.a plugin.o;"
                          "gcc -shared plugin.o -Wl,-soname,libplugin.so -o libplugin.so")
    return project


@pytest.mark.parametrize("link", [
    "ready/libplugin.a", "ready/libplugin.a -Wl,--gc-sections", "-Wl,--as-needed -Lready -lplugin",
    "-Wl,--as-needed ready/libplugin.so"])
def test_what_only_unused_code_links_in_stays(with_plugin, link):
    with_plugin.write({
        "main.c": "int anchor(void);\nint (*forced)(void) = anchor;\nint main(void) { return 0; }",
        "link.flags": f"{link} -Wl,-rpath,{with_plugin / 'ready'}"})
    assert assert_same_behaviour(with_plugin)["output"] == "hello "


WEAK_AND_STRONG = {
    "a.c": "int anchor(void) __attribute__((weak));\nint a(void) { return anchor ? 1 : 0; }",
    "b.c": "int anchor(void);\nint b(void) { return anchor(); }"}


def test_a_weak_reference_does_not_weaken_another_units(with_plugin):
    with_plugin.write({**WEAK_AND_STRONG, "main.c": STDIO + """
        int a(void), b(void);
        int main(void) { printf("%d %d", a(), b()); }
    """, "link.flags": "ready/libplugin.a"})
    assert assert_same_behaviour(with_plugin)["output"] == "hello 1 7"
    assert "anchor would become weak" in run_tare("merge", "a.c", "b.c", "-o", "library.c",
                                                  cwd=with_plugin.root, status=3).stderr


def test_a_constructor_does_not_overtake_one_in_a_ready_built_archive(with_plugin):
    with_plugin.write({"main.c": "int anchor(void);\nint main(void) { return anchor() - 7; }",
                       "late.c": PLUGIN.replace("anchor", "spare")})
    record(with_plugin, "gcc -c main.c late.c; gcc main.o ready/libplugin.a late.o -o app")
    assert "would change places with one in ready/libplugin.a" in merge_error(with_plugin)
