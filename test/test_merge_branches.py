"""Branches that the build did not compile must still work in the merged file, or fail loudly."""
import pytest
from merging import build_merged, merge, record_case, run_merged
from support import Project

FIRST = """
    #include <stdio.h>
    #include "debug.h"
    static int count = 1;
    static int name(void) { return count; }
    #ifdef DEBUG
    static __attribute__((unused)) int (*hook)(void);
    #endif
    void b(void);
    int main(void) { printf("%d ", name()); b(); return 0; }
"""
START = '#include <stdio.h>\n#include "debug.h"\nstatic int count = 2;\n'
COUNTS = "#ifdef DEBUG\n#define TRACE() printf(\"%d \", count)\n#else\n#define TRACE()\n#endif\n"

# The text of debug.h, and the rest of b.c.
WORKING = {
    "a name in the branch": ("", """
        int unused_otherwise(void) { return 5; }
        #ifdef DEBUG
        static int more(void) { return count + unused_otherwise(); }
        #endif
        static void name(void) {
        #ifdef DEBUG
          printf("%s %d ", __func__, more());
        #endif
          printf("%d", count);
        }
        void b(void) { name(); }
    """),
    "statics that only the branch has": ("", """
        #ifdef DEBUG
        static __attribute__((noinline)) int name(void) { return 7; }
        static int (*hook)(void) = name;
        #endif
        typedef struct { char c; int i; } __attribute__((packed)) tight;
        void b(void) {
        #ifdef DEBUG
          printf("%d ", hook());
        #endif
          printf("%zu", count + sizeof(tight));
        }
    """),
    "a parameter of that name": ("", """
        static void old(count) int count; {
        #ifdef DEBUG
          printf("%d ", count);
        #endif
        }
        static void modern(int count) {
        #ifdef DEBUG
          printf("%d ", count);
        #endif
        }
        void b(void) { old(8); modern(9); printf("%d", count); }
    """),
    "a name in another form of a macro": (COUNTS, """
        void b(void) { TRACE(); printf("%d", count); }
    """),
    "a macro that only the branch calls": ("#define SHOW() printf(\"%d \", count)\n", """
        void b(void) {
        #ifdef DEBUG
          SHOW();
        #endif
          printf("%d", count);
        }
    """),
    "a header's member of that name": ("#ifdef DEBUG\nstruct log { int count; };\n#endif\n", """
        void b(void) {
        #ifdef DEBUG
          struct log log = {.count = count};
          printf("%d ", log.count);
        #endif
          printf("%d", count);
        }
    """),
}

STOPPED = {
    "a local of the same name": ("", """
        void b(void) {
          { int count = 3; printf("%d", count); }
        #ifdef DEBUG
        #if 1
        #endif
          printf("%d", count);
        #endif
          printf("%d", count);
        }
    """),
    "a macro beside a member": (COUNTS, """
        void b(void) { struct { int count; } s = {count}; TRACE(); printf("%d", s.count); }
    """),
    "a header's own static": ("""
        static int depth __attribute__((used));
        #ifdef DEBUG
        static inline int deeper(void) { return ++depth; }
        #endif
    """, "void b(void) { printf(\"%d\", count); }"),
    "a header of the project's": ("", """
        #ifdef DEBUG
        #include "debug.h"
        #endif
        void b(void) { printf("%d", count); }
    """),
}


def sources(header, rest):
    return {"a.c": FIRST, "debug.h": header, "b.c": START + rest}


@pytest.mark.parametrize("name", WORKING)
def test_a_branch_works_as_it_would_have(project, name):
    files = sources(*WORKING[name])
    other = Project(project / "other").write(files)
    other.run("gcc -DDEBUG a.c b.c -o app")
    expected = record_case(project.write(files))
    report = merge(project)
    assert run_merged(project, report) == expected
    assert run_merged(project, report, "-DDEBUG") == other.run("./app") != expected


@pytest.mark.parametrize("name", STOPPED)
def test_a_branch_that_might_be_wrong_stops_the_build(project, name):
    expected = record_case(project.write(sources(*STOPPED[name])))
    report = merge(project)
    assert run_merged(project, report) == expected
    built = build_merged(project, report, "-DDEBUG")
    assert built.returncode != 0 and "tare merge did not analyse this branch" in built.stderr
