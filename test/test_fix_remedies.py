"""Each remedy on ordinary code, and the choice between them."""
import random

import pytest

from fixing import NUMBERS, PRINTF, TABLE, changed_lines, fix, program, reason, remedies
from recorded import THOROUGH
from support import C_COMPILERS, CXX_COMPILERS


def shared_use(header, body, suffix="cpp", declarations=""):
    """Two units that each run `body`, which prints, with `at` as 1."""
    start = f'#include "k.h"\n#include <stdio.h>\n{declarations}\n'
    return {
        "k.h": header,
        f"main.{suffix}": start + "void other(int);\nint main(int at, char **words) {\n"
                                  f"{body}\nother(at);\nreturn !words;\n}}\n",
        f"k.{suffix}": start + f"void other(int at) {{\n{body}\n}}\n",
    }


def printed(*expressions):
    return "\n".join(f'printf("%d\\n", (int)({each}));' for each in expressions)


DATA = f"""
    #pragma once
    namespace app {{
    struct Point {{ int x, y; }};
    const int plain[] = {TABLE};  // squares
    static const int marked[] = {{1, {NUMBERS}}};
    inline namespace v1 {{
    constexpr int grid[][65] = {{{{2, {NUMBERS}}}, {{3}}}};
    }}
    static constexpr Point points[32]{{{{1, 2}}, {{3, 4}}}};
    constexpr const char *names[] = {{"zero", "one", "two", "three"}};
    const int *const rows[] = {{plain, marked, plain, marked}};
    alignas(64) const int aligned[] = {{4, {NUMBERS}}};
    __attribute__((unused)) static const char text[] = "{NUMBERS}\\0.";
    }}
"""
DATA_NAMES = ["plain", "marked", "grid", "points", "names", "rows", "aligned", "text"]
DATA_USES = printed("plain[at]", "marked[at]", "grid[at - 1][at]", "points[at].y", "*names[at]",
                    "rows[at][at]", "aligned[at] + __alignof__(aligned)", "text[at]",
                    "sizeof plain + sizeof grid + sizeof text")


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
@pytest.mark.parametrize("standard, remedy", [("c++17", "inline"), ("c++11", "extern")])
def test_tables(project, compiler, standard, remedy):
    project.write(shared_use(DATA, DATA_USES, declarations="using namespace app;"))
    report = fix(project, program(compiler, f"-std={standard} -O1", "main.cpp", "k.cpp"))
    assert remedies(report) == {"app::" + name: remedy for name in DATA_NAMES}
    assert "// squares" in (project / "k.h").read_text()
    assert sorted(report["files"]) == (["k.h"] if remedy == "inline" else ["k.cpp", "k.h"])


@pytest.mark.parametrize("compiler", C_COMPILERS)
def test_tables_and_functions_in_c(project, compiler):
    project.write(shared_use(f"""
        #ifndef K_H
        #define K_H
        #define COLOURS X(red) X(green) X(blue)
        static const int table[] = {TABLE};
        static const struct {{ const char *name; int cells[64]; }} unnamed[] = {{
          {{"a", {TABLE}}}, /* first */
          {{.name = "b"}},
        }};
        static const char *const words_of[] = {{"zero", "one", "two"}};
        #define X(name) #name,
        static const char *const colours[] = {{COLOURS}};
        #undef X
        static int sum(int count) {{
          int all = 0;
          while (count-- > 0) all += all * 31 + table[count];
          return all;
        }}
        static inline int twice(int n) {{ return 2 * n; }}
        #endif
    """, printed("sum(at + 3)", "*unnamed[at].name", "*words_of[at]", "*colours[at]", "twice(at)",
                 "table[at]"), "c"))
    report = fix(project, program(compiler, "-std=gnu11 -O0", "main.c", "k.c"))
    assert remedies(report) == {"table": "extern", "unnamed": "extern", "words_of": "extern",
                                "sum": "inline", "twice": "inline"}
    assert "would mean something else in k.c" in reason(report, "colours")
    assert "/* first */" in (project / "k.c").read_text()


def test_a_function_is_left_if_inline_would_add_a_warning_that_has_no_option(project):
    project.write(shared_use(f"""
        #include <byteswap.h>
        static const int table[] = {TABLE};
        static inline unsigned swapped(unsigned n) {{ return __bswap_32(n) + 1; }}
    """, printed("swapped(at)", "table[at]"), "c"))
    report = fix(project, "gcc -fdiagnostics-color=always -c main.c k.c; gcc main.o k.o -o app")
    assert remedies(report) == {"table": "extern"}
    assert "warning" in reason(report, "swapped")


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_static_functions(project, compiler):
    project.write(shared_use(f"""
        static int plain(int n) {{ return n * n + 1; }}
        static inline int marked(int n) {{ return plain(n) + 2; }}
        static constexpr int folded(int n) {{ return n * 3; }}
        static int looked_up(int n) {{
          static const int cells[] = {TABLE};
          return cells[n];
        }}
        static const int *identity() {{
          static const int cell = 0;
          return &cell;
        }}
        static int calls;
        static int counted() {{ return ++calls; }}
        static int indirectly() {{ return counted(); }}
        extern const int *last;
    """, printed("marked(at)", "folded(at)", "looked_up(at)", "indirectly()", "last == identity()")
        + "last = identity();"))
    project.write({"last.cpp": "const int *last;"})
    report = fix(project, program(compiler, "-std=c++11 -O0", "main.cpp", "k.cpp", "last.cpp"))
    assert set(report["fixed"]) == {"plain", "marked", "folded", "looked_up"}
    assert "its address is compared" in reason(report, "identity")
    assert "`calls`" in reason(report, "counted") and "`calls`" in reason(report, "indirectly")


# Each string has one use, in which K stands for it.
RETYPED = [
    "show(K)", "show(K + '!')", 'show("<" + K)', "show(K + word)", "show(K.substr(1))",
    "puts(K.c_str())", "puts(K.data())", "count(K.size())", "count(K[K.length()])",
    'count(K == "text")', "count(word == K)", "count(word.c_str() != K)", "count(K < word)",
    "count(word.find(K))", "count(K.find('x'))", "show(word += K)", "show(word.append(K, 1, 2))",
    "std::string own = K; show(own)", "auto own = K; show(own += 'x')", "by_value(K)",
    "count(overloaded(K))", "count(generic(K))", "show(at ? K : word)", 'show(at ? K : "no")',
    "show([] { return K; }())", "count(std::vector<std::string>{K, K}.size())",
    "count(ages[K])", "count(ages.find(K) != ages.end())", "count(ages.count(K))",
    "count(std::find(all.begin(), all.end(), K) != all.end())", "all.push_back(K)",
    "all.emplace_back(K)", "show(Owner(K).text)", "try { throw K; } catch (std::string &) {}",
]
KEEPING_THEIR_TYPE = [
    "const std::string &same = K; show(same)", "show(*&K)", "count(sizeof K)",
    "count(K.end() - K.begin())", "decltype(K) own = word; show(own)",
    "Holder holder(K); clobber(); show(holder.text)",
    "std::vector<Holder> held; held.emplace_back(K); clobber(); show(held[0].text)",
    "const std::string &kept = passed(K); clobber(); show(kept)",
    "const std::string &most = std::max(K, K); clobber(); show(most)",
    "auto task = later(K); clobber(); task.run()",
    "SPELL(K.size() + (K + K).size())",
]
HELPERS = """
    #include <algorithm>
    #include <functional>
    #include <map>
    #include <stdio.h>
    #include <vector>
    #define SPELL(code) (puts(#code), count(code))
    void show(const std::string &text) { puts(text.c_str()); }
    void count(long number) { printf("%ld\\n", number); }
    void by_value(std::string text) { show(text); }
    int overloaded(const std::string &) { return 1; }
    int overloaded(const char *) { return 2; }
    int overloaded(bool) { return 3; }
    template <class T> int generic(const T &) { return sizeof(T); }
    const std::string &passed(const std::string &text) { return text; }
    void clobber() { show(std::string(40, '#')); }
    struct Owner { std::string text; explicit Owner(const std::string &t) : text(t) {} };
    struct Holder { const std::string &text; Holder(const std::string &t) : text(t) {} };
    struct Task { std::function<void()> run; };
    Task later(const std::string &text) { return {[&] { show(text); }}; }
    std::string word = "text";
    std::vector<std::string> all;
    std::map<std::string, int> ages;
"""


@pytest.mark.parametrize("compiler, standard", [("g++", "c++11"), ("clang++-19", "c++17")])
def test_each_use_of_a_string_keeps_its_meaning(project, compiler, standard):
    uses = {f"k{number}": use for number, use in enumerate(RETYPED + KEEPING_THEIR_TYPE)}
    project.write({
        "k.h": "#include <string>\n" + "".join(
            f'const std::string {name} = "the text of {name}, too long to be inline";\n'
            for name in uses),
        "k.cpp": '#include "k.h"\n',
        "main.cpp": '#include "k.h"\n' + HELPERS + "int main(int at, char **) {\n"
        + "".join(f"{{ {use.replace('K', name)}; }}\n" for name, use in uses.items()) + "}\n",
    })
    chosen = remedies(fix(project, program(compiler, f"-std={standard}", "main.cpp", "k.cpp")))
    assert set(chosen) == set(uses)
    # One temporary costs less than start-up code; two may not.
    assert [use for name, use in uses.items() if chosen[name] != "constexpr"
            and use.count("K") == 1 and use in RETYPED] == []
    assert [use for name, use in uses.items()
            if chosen[name] == "constexpr" and use in KEEPING_THEIR_TYPE] == []


STRINGS = """
    #include <string>
    static const std::string sized("a view serves this one");  // stays
    const std::string /* also stays */ raw = std::string("a pointer serves this one");
    const std::string names[] = {"zero", "one", "two", "three", "four", "five"};
    const std::string joined = raw + "!";
    const std::string zeros("a\\0b", 3);
"""
STRING_USES = printed("sized.size()", "puts(raw.c_str())", "puts(names[at].c_str())",
                      "sizeof names / sizeof names[0]", "puts(joined.c_str())", "zeros.size()")


def test_strings_become_views_or_pointers(project):
    project.write(shared_use(STRINGS, STRING_USES))
    # Page padding would hide the saving, and leave the file larger by one section's header.
    report = fix(project, program("g++", "-std=c++17 -O2", "main.cpp", "k.cpp",
                                  link="-Wl,-z,norelro,-z,noseparate-code"))
    assert {name: entry["detail"] for name, entry in report["fixed"].items()} == {
        "sized": "constexpr std::string_view", "raw": "constexpr std::string_view",
        "names": "constexpr const char*", "joined": "extern, defined in k.cpp",
        "zeros": "extern, defined in k.cpp"}
    header = (project / "k.h").read_text()
    assert "// stays" in header and "/* also stays */" in header


@pytest.mark.parametrize("compiler, flags", [("g++", "-std=c++98 -O2"), ("g++", "-std=c++11 -O0"),
                                             ("clang++-19", "-std=c++98 -O1")])
def test_strings_in_older_standards(project, compiler, flags):
    project.write(shared_use(STRINGS, STRING_USES))
    report = fix(project, program(compiler, flags + " -pedantic", "main.cpp", "k.cpp"))
    assert set(report["fixed"]) == {"sized", "raw", "names", "joined", "zeros"}


def test_containers_and_classes_with_constructors(project):
    project.write(shared_use("""
        #include <map>
        #include <vector>
        struct Colour { int red; Colour(int); };
        const std::vector<int> primes = {2, 3, 5, 7};
        const std::map<int, const char *> names{{1, "one"}, {2, "two"}};
        static const auto doubled = std::vector<int>(primes.size(), 2);
        const Colour white(255);
    """, printed("primes[at]", "*names.find(at)->second", "names.find(at) == names.end()",
                 "doubled.back()", "white.red")))
    project.write({"colour.cpp": "struct Colour { int red; Colour(int); };\n"
                                 "Colour::Colour(int level) : red(level) {}"})
    report = fix(project, program("g++", "-std=c++11", "main.cpp", "k.cpp", "colour.cpp"))
    assert remedies(report) == dict.fromkeys(["primes", "names", "doubled", "white"], "extern")


def test_definitions_that_cannot_be_edited_alone(project):
    project.write(shared_use(f"""
        #define DEFINE(name) const int name[] = {TABLE}
        DEFINE(made);
        static const char *open[] = {{"a", "b"}}, *const closed[] = {{"c", "d", "e"}};
        template <class, class> struct Pair {{ int cells[64]; }};
        const Pair<int, Pair<int, int>> alone = {{{TABLE}}};
    """, printed("made[at]", "*open[at]", "*(open[at] = closed[at])", "alone.cells[at]")))
    report = fix(project, program("g++", "-std=c++17", "main.cpp", "k.cpp"))
    assert remedies(report) == {"alone": "inline"}
    assert "macro" in reason(report, "made") and "another name" in reason(report, "closed")


def test_a_remedy_that_saves_nothing_is_dropped(project):
    # The compiler tailors each copy to its one caller, which it cannot do for a shared one.
    cases = "".join(f"case {n}: return printf(\"{n} %d\", n * {n});" for n in range(20))
    project.write({
        "table.h": f'const int table[] = {TABLE};\n#include "f.h"\n',
        "f.h": f"{PRINTF}__attribute__((noinline)) static int pick(int which, int n) {{\n"
               f"switch (which) {{ {cases} }} return 0; }}\n",
        "main.cpp": '#include "table.h"\nint other(int);\n'
                    "int main(int at, char **) { return !pick(3, table[at] + other(at)); }",
        "other.cpp": '#include "table.h"\nint other(int at) { return pick(5, table[at]); }',
    })
    report = fix(project, program("g++", "-std=c++17 -O2", "main.cpp", "other.cpp"), limit=THOROUGH)
    assert changed_lines(report) == [f"-const int table[] = {TABLE};",
                                     f"+inline const int table[] = {TABLE};"]
    assert "the fix adds" in reason(report, "pick")
    assert report["variants_untried"] == 0


@pytest.mark.parametrize("seed", range(4))
def test_random_constants_and_uses_print_the_same(project, seed):
    choice = random.Random(seed).choice
    compiler = CXX_COMPILERS[seed % 2]
    kinds = [
        ("const int N[] = {V, " + NUMBERS + "};", ["N[at]", "sizeof N", "sum(N, N + at + 2)"]),
        ("static constexpr short N[9][9] = {{V}, {V, V}};", ["N[at][at]", "Int<N[0][0]>::value"]),
        ("const int N[32] = {V, UNIT};", ["N[at]"]),
        ("static int N[32] = {V, V};", ["++N[at]"]),
        ("const long N[32] = {V};", ["N[at - 1]", "seen(N)"]),
        ("const Box N(V);", ["N.cells[at]", "Box(N).cells[0]"]),
        ("const Box N(tick());", ["N.cells[at]"]),
        ("static inline int N(int n) { return n * V + 1; }", ["N(at)", "(&N)(at)"]),
        ("static inline int N(int n) { static int all; return all += n; }", ["N(at)"]),
    ]
    objects = {f"k{number}": choice(kinds) for number in range(30)}
    units = ["main", "one", "two"]
    files = {"k.h": PRINTF + """
        template <int n> struct Int { enum { value = n }; };
        struct Box { int cells[8]; Box(int n) { for (int &cell : cells) cell = n++; } };
        int tick(), seen(const void *), sum(const int *, const int *), one(int), two(int);
    """ + "".join(text.replace("N[", name + "[").replace("N(", name + "(")
                  .replace("V", str(choice(range(1, 99)))) + "\n"
                  for name, (text, _) in objects.items())}
    for number, unit in enumerate(units):
        uses = printed(*(choice(kind[1]).replace("N", name) for name, kind in objects.items()))
        files[unit + ".cpp"] = f'#define UNIT {number}\n#include "k.h"\n' + (
            f"int {unit}(int at) {{ {uses} return 0; }}" if number else
            f"int main(int at, char **) {{ {uses} return one(at) + two(at); }}")
    files["tools.cpp"] = """
        int tick() { static int ticks; return ++ticks; }
        int sum(const int *p, const int *end) { int n = 0; while (p != end) n += *p++; return n; }
        int seen(const void *address) {
          static const void *all[99];
          int at = 0;
          while (all[at] && all[at] != address) ++at;
          return all[at] = address, at;
        }
    """
    flags = f"-std=c++{(11, 17)[seed // 2]} {choice(['-O0', '-O2'])} -Wno-unused"
    report = fix(project.write(files), program(compiler, flags, *(u + ".cpp" for u in units),
                                               "tools.cpp"))
    assert report["fixed"] and report["skipped"]


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_a_container_of_the_project_is_shared_only_while_it_is_only_read(project, compiler):
    header = """
        class Numbers {
          int *items_;
          static void next(unsigned *at) { ++*at; }
          static void raise(int &item) { ++item; }
         public:
          __attribute__((noinline)) explicit Numbers(int first) : items_(new int[9]) {
            for (int at = 0; at < 9; ++at) items_[at] = first + at;
          }
          Numbers(const Numbers &) = delete;
          ~Numbers() { delete[] items_; }
          const int &after(unsigned at) const { next(&at); return items_[at]; }
          int count() const { raise(items_[0]); return items_[0]; }
          int *leak() const { return items_; }
        };
        const Numbers shown(1);
        const Numbers counted(2);
        const Numbers leaked(3);
        const Numbers compared(4);
        bool is_first(const int *);
    """
    files = shared_use(header, printed("shown.after(at)", "counted.count()", "++*leaked.leak()",
                                       "is_first(&compared.after(at))"))
    files["k.cpp"] += "bool is_first(const int *item) { return item == &compared.after(1); }\n"
    report = fix(project.write(files), program(compiler, "-O2", "main.cpp", "k.cpp"))
    assert remedies(report) == {"shown": "extern"}
    assert all("may write" in reason(report, name) for name in ("counted", "leaked"))
    assert "compared" in reason(report, "compared")


def test_digit_separators_and_raw_strings_hide_no_token(project):
    header = (f"const int large[] = {{1'000, {NUMBERS}}};\n"
              f'const char quoted[] = R"(" /* {NUMBERS})";\n'
              f"const int after[] = {{2, {NUMBERS}}};\n")
    files = shared_use(header, printed("large[at]", "quoted[at]", "after[at]"))
    report = fix(project.write(files), program("g++", "-O2 -std=c++14", "main.cpp", "k.cpp"))
    assert remedies(report) == {"large": "extern", "quoted": "extern", "after": "extern"}
