"""Objects whose copies a program can tell apart by their addresses, and those that it cannot."""
import pytest

from fixing import PRINTF, TABLE, fix, program, reason, remedies

# Each case has a namespace with its own `Row` and `table`. `theirs()` is the table of another unit.
# A case is what stands before `probe`, and then its body, which gives 1 only if the tables are one.
TELLING = {
    "directly": ("", "return theirs() == table;"),
    "by_element": ("", "return &theirs()->cells[3] == &table[0].cells[3];"),
    "in_a_function": ("bool same(const Row &a, const Row &b) { return &a == &b; }",
                      "return same(*theirs(), table[0]);"),
    "in_a_third_unit": ("", "return same_elsewhere(theirs(), table);"),
    "through_a_member": ("struct Box { const Row *row; };",
                         "Box box{theirs()}; return box.row == table;"),
    "through_a_constructor": ("struct Box { const Row *row; Box(const Row *r) : row(r) {} };",
                              "return Box(theirs()).row == Box(table).row;"),
    "through_a_global": ("const Row *last;", "last = theirs(); return last == table;"),
    "through_an_out_parameter": ("void get(const Row **out) { *out = theirs(); }",
                                 "const Row *row; get(&row); return row == table;"),
    "through_the_heap": ("", "auto a = new const Row *(theirs()), b = new const Row *(table);"
                             "bool same = *a == *b; delete a; delete b; return same;"),
    "through_an_exception": ("", "try { throw theirs(); } catch (const Row *a) {"
                                 "try { throw &table[0]; } catch (const Row *b) {"
                                 "return a == b; } }"),
    "through_a_function_pointer": ("bool same(const Row *a, const Row *b) { return a == b; }"
                                   "bool (*test)(const Row *, const Row *) = same;",
                                   "return test(theirs(), table);"),
    "through_a_virtual_call": ("struct Base { virtual bool is(const Row *) const = 0; };"
                               "struct Own : Base { const Row *own = table;"
                               "bool is(const Row *row) const override { return row == own; } };",
                               "Own own; const Base &base = own; return base.is(theirs());"),
    "through_std_function": ("", "std::function<const Row *()> a = [] { return theirs(); },"
                                 "b = [] { return &table[0]; }; return a() == b();"),
    "through_std_invoke": ("", "return std::invoke([] { return theirs(); }) == "
                               "std::invoke([] { return &table[0]; });"),
    "through_emplace": ("struct Box { const Row *row; Box(const Row &r) : row(&r) {} };",
                        "std::vector<Box> all; all.emplace_back(*theirs());"
                        "all.emplace_back(table[0]); return all[0].row == all[1].row;"),
    "in_a_loop_body": ("", "int found = 0; const Row *wanted = theirs();"
                           "for (const Row &row : table) found += &row == wanted; return found;"),
    "in_a_search": ("", "const Row *row = table, *wanted = theirs();"
                        "while (row != table + 2 && row != wanted) ++row; return row == table;"),
    "as_a_key": ("", "return std::set<const Row *>{theirs(), table}.size() == 1;"),
    "as_a_number": ("", "return (unsigned long)theirs() == (unsigned long)table;"),
    "as_a_hash": ("", "std::hash<const void *> hash; return hash(theirs()) == hash(table);"),
    "as_text": ("", 'char a[40], b[40]; snprintf(a, 40, "%p", (const void *)theirs());'
                    'snprintf(b, 40, "%p", (const void *)table); return !strcmp(a, b);'),
    "as_a_template_argument": ("", "return count_there(), Counter<table>::count;"),
}
HARMLESS = {
    "by_index": ("", "return table[at].cells[at];"),
    "by_range": ("", "int sum = 0; for (const Row &row : table) sum += row.cells[at]; return sum;"),
    "by_pointer": ("", "int sum = 0; for (const Row *row = table; row != table + 2; ++row)"
                       "sum += row->cells[at]; return sum;"),
    "as_a_range": ("int sum(const Row *row, const Row *end) { int all = 0;"
                   "while (row != end && row->cells[0] < 99) all += row++->cells[1]; return all; }",
                   "return sum(table, table + at) + sum(theirs(), theirs() + at);"),
    "with_null": ("const Row *find(int at) { return at < 2 ? &table[at] : nullptr; }",
                  "const Row *row = find(at); return row != nullptr ? row->cells[at] : 0;"),
    "with_algorithms": ("", "auto row = std::find_if(std::begin(table), std::end(table),"
                            "[&](const Row &each) { return each.cells[0] == at; });"
                            "return row == std::end(table) ? -1 : int(row - table);"),
    "as_a_value_to_find": ("std::vector<int> all{1, 4};",
                           "return std::find(all.begin(), all.end(), table[at].cells[1]) != "
                           "all.end();"),
    "by_contents": ("", "return memcmp(theirs(), table + at, sizeof(Row));"),
    "kept_in_a_member": ("struct Box { const Row *row; int get(int n) { return row->cells[n]; } };",
                         "return Box{table}.get(at) + Box{theirs()}.get(at);"),
}
CASES = TELLING | HARMLESS


def in_each_case(text):
    return "".join(f"namespace {name} {{ {text(name)} }}\n" for name in CASES)


def sources(storage):
    prints = "".join(f'printf("%d\\n", {name}::probe(at));' for name in CASES)
    return {
        "k.h": in_each_case(lambda name: f"""
            struct Row {{ int cells[64]; }};
            {storage} Row table[2] = {{{{{TABLE}}}, {{{{{list(CASES).index(name)}}}}}}};
            const Row *theirs();
            """ + {"in_a_third_unit": "bool same_elsewhere(const void *, const void *);",
                   "as_a_template_argument": "template <const Row *> struct Counter {"
                                             "static inline int count; }; void count_there();",
                   }.get(name, "")),
        "other.cpp": '#include "k.h"\n'
        + in_each_case(lambda name: "const Row *theirs() { return table; }")
        + "void as_a_template_argument::count_there() { ++Counter<table>::count; }\n",
        "third.cpp": "namespace in_a_third_unit {\n"
                     "bool same_elsewhere(const void *a, const void *b) { return a == b; } }\n",
        "main.cpp": '#include "k.h"\n'
        + "".join(f"#include <{name}>\n" for name in
                  ("algorithm", "cstdio", "cstring", "functional", "set", "vector"))
        + in_each_case(lambda name: "{} int probe([[maybe_unused]] int at) {{ {} }}".format(
            *CASES[name]))
        + f"int main(int at, char **) {{ {prints} }}\n",
    }


SCRIPT = program("g++", "-std=c++17 -O0", "main.cpp", "other.cpp", "third.cpp")


@pytest.fixture(scope="module")
def outcome(new_project):
    """The report, and what each case prints if every table is made `inline` by hand."""
    naive = new_project(sources("inline const"))
    naive.run("sh -ec", SCRIPT)
    project = new_project(sources("const"))
    report = fix(project, SCRIPT)
    return report, *(dict(zip(CASES, each.run("./app").split())) for each in (project, naive))


def test_an_address_that_tells_copies_apart_keeps_them(outcome):
    report, fixed, naive = outcome
    for name in TELLING:
        assert (fixed[name], naive[name]) == ("0", "1"), name
        assert "its address is" in reason(report, f"{name}::table")


def test_other_uses_of_an_address_do_not_stand_in_the_way(outcome):
    assert remedies(outcome[0]) == {f"{name}::table": "inline" for name in HARMLESS}


def test_an_object_that_notes_its_own_address(project):
    project.write({
        "k.h": """
            struct Id { const void *self; constexpr Id() : self(this) {} };
            struct Tag : Id { int cells[64] = {1}; };
            constexpr Tag tag;
        """,
        "other.cpp": '#include "k.h"\nconst Tag &theirs() { return tag; }',
        "main.cpp": f"""#include "k.h"\n{PRINTF} const Tag &theirs();
            bool same(const Id &a, const Id &b) {{ return a.self == b.self; }}
            int main() {{ printf("%d", same(theirs(), tag)); }}""",
    })
    report = fix(project, program("clang++-19", "-std=c++17", "main.cpp", "other.cpp"))
    assert "its address is compared at main.cpp" in reason(report, "tag")


def test_a_library_compares_an_address_that_its_user_hands_back(project):
    project.write({
        "k.h": f"const int table[] = {TABLE};",
        "get.cpp": '#include "k.h"\nconst int *usual() { return table; }',
        "is.cpp": '#include "k.h"\nbool is_usual(const int *given) { return given == table; }',
        "main.cpp": f"""{PRINTF} const int *usual(); bool is_usual(const int *);
            int main() {{ printf("%d", is_usual(usual())); }}""",
    })
    script = "g++ -std=c++17 -O2 -fPIC -shared get.cpp is.cpp -o libk.so"
    project.run(script)
    project.run("g++ main.cpp ./libk.so -o app")
    report = fix(project, script, target="libk.so")
    assert "its address is compared at is.cpp:2" in reason(report, "table")


def test_a_recorded_program_compares_the_addresses_that_a_library_gives(project):
    project.write({
        "k.h": f"const int table[] = {TABLE};",
        "one.cpp": '#include "k.h"\nconst int *one() { return table; }',
        "two.cpp": '#include "k.h"\nconst int *two() { return table; }',
        "main.cpp": f"""{PRINTF} const int *one(), *two();
            int main() {{ printf("%d", one() == two()); }}""",
    })
    report = fix(project, "g++ -std=c++17 -O2 -fPIC -c one.cpp two.cpp main.cpp\n"
                          "g++ -shared one.o two.o -o libk.so\ng++ main.o ./libk.so -o app",
                 target="libk.so")
    assert "its address is compared at main.cpp" in reason(report, "table")


def test_objects_that_refer_to_each_other_share_their_faults(project):
    # Which of a pair is judged first goes by a digest, so there are several.
    pairs = range(6)
    use = "".join(f"steps{n}[at](at) + " for n in pairs)
    project.write({
        "k.h": "".join(f"""
            static int step{n}(int);
            static int (*const steps{n}[8])(int) = {{step{n}, step{n}}};
            static int zz{n}, aa{n};
            static int step{n}(int at) {{ return at ? steps{n}[at](0) : ++aa{n} + zz{n}; }}
        """ for n in pairs),
        "other.c": f'#include "k.h"\nint other(int at) {{ return {use} 0; }}',
        "main.c": f"""#include "k.h"\n#include <stdio.h>\nint other(int);
            int main(int at, char **words) {{ printf("%d ", {use} !words);
              printf("%d", other(at)); }}""",
    })
    report = fix(project, program("gcc", "-O1", "main.c", "other.c"))
    for n in pairs:
        assert "writable" in reason(report, f"steps{n}")
