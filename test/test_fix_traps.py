"""Each way in which the usual advice goes wrong: first by hand, and then not with tare."""
import subprocess

import pytest

from fixing import C_OF, NUMBERS, PRINTF, TABLE, fix, program, reason, remedies, replaced
from recorded import THOROUGH, behaviour, exports
from support import CXX_COMPILERS, ENVIRONMENT, Project, loaded_bytes, read_symbols

pytestmark = pytest.mark.parametrize("compiler", CXX_COMPILERS)


def two_units(header, main, other, before_main=""):
    """`main` and `other` are expressions in `at`, which is 1; the program prints both."""
    return {
        "k.h": header + "\n",
        "main.cpp": f'#include "k.h"\n{PRINTF}int other(int);\n{before_main}\n'
                    f'int main(int at, char **) {{ printf("%d ", {main}); '
                    'printf("%d\\n", other(at)); }\n',
        "other.cpp": f'#include "k.h"\nint other(int at) {{ return {other}; }}\n',
    }


def script_for(compiler, flags="-std=c++17", **options):
    return program(compiler, "-O2 " + flags, "main.cpp", "other.cpp", **options)


def by_hand(project, files, script, *changes):
    """Builds the edited files in a folder of their own. Returns it, and the build's complaints."""
    copy = Project(project / ".tare/by-hand").write(replaced(files, *changes))
    built = subprocess.run(["sh", "-ec", script], cwd=copy.root, env=ENVIRONMENT,
                           capture_output=True, text=True)
    assert bool(built.returncode) == bool(built.stderr)
    return copy, built.stderr


def silent_trap(project, files, script, *changes):
    """The edits build quietly, and change the output. Returns tare's report."""
    copy, complaints = by_hand(project, files, script, *changes)
    assert complaints == ""
    report = fix(project.write(files), script)
    assert behaviour(copy, "./app") != behaviour(project, "./app")
    return report


def inline(name, old):
    return name, old, "inline " + old.removeprefix("static ")


def test_one_name_with_two_values_in_two_headers(project, compiler):
    files = two_units(f"const int table[] = {TABLE};", "table[at] + third(at)", "table[at]",
                      "int third(int);")
    files["j.h"] = f"const int table[] = {{7, {NUMBERS}}};\n"
    files["third.cpp"] = '#include "j.h"\nint third(int at) { return table[at]; }\n'
    files["fourth.cpp"] = files["third.cpp"].replace("third", "fourth")
    script = program(compiler, "-O2 -std=c++17", "main.cpp", "other.cpp", "third.cpp", "fourth.cpp")
    report = silent_trap(project, files, script, inline("k.h", "const"), inline("j.h", "const"))
    assert "the same name" in reason(report, "table")


def test_a_value_that_depends_on_a_macro_of_each_file(project, compiler):
    files = two_units(f"const int table[] = {{0, SEED, {NUMBERS}}};", "table[at]", "table[at]")
    files["main.cpp"] = "#define SEED 1\n" + files["main.cpp"]
    files["other.cpp"] = "#define SEED 2\n" + files["other.cpp"]
    report = silent_trap(project, files, script_for(compiler), inline("k.h", "const"))
    assert "differs" in reason(report, "table")


def test_an_array_of_pointers_that_is_writable(project, compiler):
    files = two_units('static const char *names[] = {"a", "b", "c"};',
                      '*(names[at] = "z") + *names[at + 1]', "*names[at]")
    report = silent_trap(project, files, script_for(compiler), inline("k.h", "static const"))
    assert "writable" in reason(report, "names")


def test_a_mutable_member(project, compiler):
    files = two_units("struct Cache { int rows[64]; mutable int hits; };\n"
                      f"const Cache cache = {{{TABLE}, 0}};",
                      "cache.rows[at] + ++cache.hits", "cache.rows[at] + ++cache.hits")
    report = silent_trap(project, files, script_for(compiler), inline("k.h", "const"))
    assert "`hits` is mutable" in reason(report, "cache")


@pytest.mark.parametrize("member", ["Noisy()", "~Noisy()"])
def test_a_constructor_or_destructor_with_side_effects(project, compiler, member):
    files = two_units(f'{PRINTF}struct Noisy {{ int n = 3; {member} {{ printf("!"); }} }};\n'
                      "const Noisy noisy;", "noisy.n + at", "noisy.n * at")
    report = silent_trap(project, files, script_for(compiler), inline("k.h", "const Noisy"))
    assert "side effects" in reason(report, "noisy")


def test_an_initialiser_that_reads_an_object_of_its_unit(project, compiler):
    files = two_units("static int count;\nint *const counters[] = {nullptr, &count, nullptr};",
                      "++*counters[at]", "++*counters[at]")
    report = silent_trap(project, files, script_for(compiler), inline("k.h", "int *const"))
    assert "refers to `count`" in reason(report, "counters")


def test_a_function_with_state(project, compiler):
    files = two_units("__attribute__((noinline)) static int next(int by) {\n"
                      "  static int last;\n  return last += by;\n}", "next(at)", "next(at)")
    report = silent_trap(project, files, script_for(compiler), inline("k.h", "static int next"))
    assert "`last` would be shared" in reason(report, "next")


def test_a_function_that_its_units_compile_with_other_options(project, compiler):
    files = two_units("__attribute__((noinline)) static int to_int(double x) {\n"
                      "  return x != x ? -1 : int(x);\n}",
                      "to_int((at - 1.0) / (at - 1))", "to_int(at)")
    script = (f"{compiler} -O1 -c main.cpp\n{compiler} -O1 -ffast-math -c other.cpp\n"
              f"{compiler} other.o main.o -o app")
    report = silent_trap(project, files, script, inline("k.h", "static int"))
    assert "-ffast-math" in reason(report, "to_int")


def test_a_global_of_the_same_name_in_another_unit(project, compiler):
    files = two_units(f"const int table[] = {TABLE};", "table[at]", "table[at]")
    files["third.cpp"] = "int table[64] = {9, 9};\n"
    script = program(compiler, "-O2 -std=c++17", "third.cpp", "main.cpp", "other.cpp")
    copy, complaints = by_hand(project, files, script, inline("k.h", "const"))
    assert "same name" in reason(fix(project.write(files), script), "table")
    assert ("multiple definition" in complaints if compiler == "g++"
            else behaviour(copy, "./app") != behaviour(project, "./app"))


def test_a_global_of_the_same_name_in_a_library_that_was_not_recorded(project, compiler):
    files = two_units(f"const int table[] = {TABLE};", "table[at] + theirs(at)", "table[at]",
                      'extern "C" int theirs(int);')
    project.write({"theirs.c": "int table[64] = {9, 9};\nint theirs(int at) { return table[at]; }"})
    library = project.build("libtheirs.so", f"{C_OF[compiler]} -shared -fPIC theirs.c")
    report = silent_trap(project, files, script_for(compiler, link=library),
                         inline("k.h", "const"))
    assert "libtheirs.so has a global of the same name" in reason(report, "table")


def test_inline_in_a_shared_library_is_a_new_export(project, compiler):
    files = two_units(f"const int table[] = {TABLE};", "third(at)", "table[at]", "int third(int);")
    files["third.cpp"] = '#include "k.h"\nint third(int at) { return table[at + 1]; }\n'
    script = (f"{compiler} -std=c++17 -O2 -fPIC -c other.cpp third.cpp\n"
              f"{compiler} -shared other.o third.o -o libk.so\n"
              + program(compiler, "-std=c++17 -O2", "main.cpp", link="./libk.so"))
    copy, _ = by_hand(project, files, script, inline("k.h", "const"))
    [table] = [each for each in read_symbols(copy / "libk.so", ".dynsym") if each.name == "table"]
    assert table.binding == ("UNIQUE" if compiler == "g++" else "WEAK")
    report = fix(project.write(files), script, target="libk.so", libraries=["libk.so"])
    assert report["fixed"]["table"]["detail"] == "inline, hidden"
    assert "table" not in [name for name, *_ in exports(project / "libk.so")]


def test_inline_keeps_an_unused_object_with_a_constructor(project, compiler):
    files = two_units("struct Row { int cells[4]; Row(int n) : cells{n, n, n, n} {} };\n"
                      "const Row unused(3);", "at", "at")
    copy, _ = by_hand(project, files, script_for(compiler), inline("k.h", "const"))
    report = fix(project.write(files), script_for(compiler), limit=THOROUGH)
    assert sum(loaded_bytes(copy / "app")) > sum(loaded_bytes(project / "app"))
    assert report["fixed"] == {}


def test_inline_leaves_some_objects_local(project, compiler):
    reads = "hidden[at] + marked[at] + unnamed.cells[at] + local.cells[at]"
    files = two_units(f"""
namespace {{ const int hidden[] = {TABLE}; struct Local {{ int cells[64]; }}; }}
static const int marked[] = {{1, {NUMBERS}}};
const struct {{ int cells[65]; }} unnamed = {{{{2, {NUMBERS}}}}};
const Local local = {{{{3, 3}}}};""", reads, reads)
    copy, _ = by_hand(project, files, script_for(compiler), inline("k.h", "const"))
    names = [symbol.name for symbol in read_symbols(copy / "app") if symbol.binding == "LOCAL"]
    for name in "hidden", "marked", "unnamed", "local":
        assert sum(name in each for each in names) == 2
    report = fix(project.write(files), script_for(compiler))
    assert remedies(report) == {"marked": "inline"}
    assert "anonymous namespace" in reason(report, "hidden")
    assert "unnamed" in reason(report, "unnamed") and "local to each" in reason(report, "local")


def test_inline_is_too_new_for_the_standard(project, compiler):
    files = two_units(f"const int table[] = {TABLE};", "table[at]", "table[at]")
    script = script_for(compiler, "-std=c++14")
    assert "inline variables" in by_hand(project, files, script, inline("k.h", "const"))[1]
    assert remedies(fix(project.write(files), script)) == {"table": "extern"}


def test_inline_is_wrong_in_a_header_that_c_includes(project, compiler):
    files = two_units(f"static const int table[] = {TABLE};", "table[at] + third(at)", "table[at]",
                      'extern "C" int third(int);')
    files["third.c"] = '#include "k.h"\nint third(int at) { return table[at + 1]; }\n'
    script = f"{C_OF[compiler]} -O2 -Werror -c third.c\n" + script_for(compiler, link="third.o")
    assert "inline" in by_hand(project, files, script, inline("k.h", "static const"))[1]
    assert remedies(fix(project.write(files), script)) == {"table": "extern"}


def test_extern_is_read_by_the_initialiser_of_another_unit(project, compiler):
    files = two_units("int compute(int);\nconst int answer = compute(6);", "early + at",
                      "late + at", "static int peek() { return answer; }\nint early = peek();")
    files["other.cpp"] = files["other.cpp"].replace("\n", "\nint late = answer;\n", 1)
    files["third.cpp"] = "int compute(int n) { return 7 * n; }\n"
    script = program(compiler, "-O2 -std=c++11", "main.cpp", "other.cpp", "third.cpp")
    report = silent_trap(project, files, script,
                         ("k.h", "const int answer = compute(6);", "extern const int answer;"),
                         ("other.cpp", "int late", "const int answer = compute(6);\nint late"))
    assert "an order that the link decides" in reason(report, "answer")


def test_extern_is_no_constant_expression(project, compiler):
    files = two_units(f"constexpr int table[] = {TABLE};", "table[at]", "table[at]",
                      'static_assert(table[1] == 4, "");')
    script = script_for(compiler, "-std=c++11")
    _, complaints = by_hand(project, files, script,
                            ("k.h", f"constexpr int table[] = {TABLE}", "extern const int table[]"))
    assert "constant" in complaints
    assert "at compile time at main.cpp:4" in reason(fix(project.write(files), script), "table")


def test_a_character_array_means_something_else(project, compiler):
    uses = {
        "plus": "size_of(plus + char(at))",
        "equal": "copy == equal",
        "overloaded": "kind(overloaded)",
        "deduced": "[] { auto own = deduced; return sizeof own; }()",
        "measured": "sizeof measured",
    }
    files = {
        "k.h": "#include <string>\n" + "".join(
            f'const std::string {name} = "{name}";\n' for name in uses),
        "main.cpp": f"""#include "k.h"\n{PRINTF}
            inline int kind(const std::string &) {{ return 1; }}
            inline int kind(const char *) {{ return 2; }}
            inline std::size_t size_of(const std::string &text) {{ return text.size(); }}
            int main(int at, char **) {{
              char bytes[] = "equal", *copy = bytes;
              {"".join(f'printf("%d ", int({use}));' for use in uses.values())}
            }}\n""",
        "other.cpp": '#include "k.h"\n',
    }
    script = script_for(compiler, "-std=c++11")
    copy, complaints = by_hand(project, files, script, ("k.h", "const std::string", "const char"),
                               ("k.h", " =", "[] ="))
    assert complaints == ""
    report = fix(project.write(files), script)
    wrong, right = (behaviour(each, "./app")[1].split() for each in (copy, project))
    assert len(right) == len(uses) and all(map(str.__ne__, wrong, right))
    assert set(report["fixed"]) == set(uses) and remedies(report)["measured"] == "extern"
