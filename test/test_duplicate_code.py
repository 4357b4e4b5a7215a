"""`duplicate-code`: functions that are identical once their references are resolved."""
import functools

import pytest

from support import (C_COMPILERS, CXX_COMPILERS, LLD, by_name, findings, loaded_bytes, read_symbols,
                     sizes)

# Long enough that alignment is a small part of a function's size.
BODY = "".join(f"x = x * {3 + 2 * step} + (x >> {step % 7 + 1});" for step in range(12))
PAIRS = f"""
    #define KEEP extern "C" __attribute__((noinline, used))
    extern "C" int puts(const char *);
    extern "C" int atoi(const char *);
    void risky();
    int left, right;
    KEEP int twin_a(int x) {{ {BODY} return x; }}
    KEEP int twin_b(int x) {{ {BODY} return x; }}
    KEEP int plus_one(int x) {{ return x + 1; }}
    KEEP int plus_two(int x) {{ return x + 2; }}
    KEEP int callee_a(int x) {{ return plus_one(x) * 5; }}
    KEEP int callee_b(int x) {{ return plus_two(x) * 5; }}
    KEEP int import_a(const char *x) {{ return puts(x) * 7; }}
    KEEP int import_b(const char *x) {{ return atoi(x) * 7; }}
    KEEP int variable_a(int x) {{ return left * x; }}
    KEEP int variable_b(int x) {{ return right * x; }}
    KEEP int string_a() {{ return puts("some text") * 9; }}
    KEEP int string_b() {{ return puts("more text") * 9; }}
    KEEP double factor_a(double x) {{ return x * 1.25; }}
    KEEP double factor_b(double x) {{ return x * 1.75; }}
    KEEP int caught_a() {{ try {{ risky(); }} catch (int) {{ return 1; }} return 0; }}
    KEEP int caught_b() {{ try {{ risky(); }} catch (long) {{ return 1; }} return 0; }}
    KEEP int same_catch_a() {{ try {{ risky(); }} catch (char) {{ return 2; }} return 0; }}
    KEEP int same_catch_b() {{ try {{ risky(); }} catch (char) {{ return 2; }} return 0; }}
    KEEP int via_twin_a(int x) {{ return twin_a(x) * 11; }}
    KEEP int via_twin_b(int x) {{ return twin_b(x) * 11; }}
    KEEP int recursive_a(int x) {{ return x > 1 ? recursive_a(x - 1) / recursive_a(x - 2) : x; }}
    KEEP int recursive_b(int x) {{ return x > 1 ? recursive_b(x - 1) / recursive_b(x - 2) : x; }}
"""


def groups(path):
    return sorted(sorted(finding["symbols"]) for finding in findings(path, "duplicate-code"))


@pytest.mark.parametrize("compiler", [*CXX_COMPILERS, "i686-linux-gnu-g++"])
@pytest.mark.parametrize("output", ["-pie", "-fno-pie -no-pie", "-c", "-c -ffunction-sections"])
def test_functions_are_equal_only_if_all_that_they_refer_to_is(project, compiler, output):
    project.write({"a.cpp": PAIRS, "b.cpp": "void risky() {} int main() {}"})
    sources = "a.cpp" if "-c" in output else "a.cpp b.cpp"
    path = project.build("out", f"{compiler} -O1 {output} {sources}")
    ours = [group for group in groups(path) if any(name.endswith(("_a", "_b")) for name in group)]
    assert ours == [[f"{name}_a", f"{name}_b"]
                    for name in ("recursive", "same_catch", "twin", "via_twin")]


def build_from_header(project, command, header, use, suffix):
    """The callers only jump to the function, so their size does not depend on its linkage."""
    sources = {f"unit{unit}.{suffix}":
               f'#include "work.h"\nint use{unit}(int x) {{ x += {unit + 1}; return {use}; }}'
               for unit in range(4)}
    project.write({**sources, "work.h": header, f"main.{suffix}": "int main() {}"})
    return project.build("app", command, *sources, f"main.{suffix}")


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_static_function_from_a_header_saves_what_inline_does(project, compiler):
    function = f"__attribute__((noinline)) int work(int x) {{ {BODY} return x; }}"
    build = functools.partial(build_from_header, project, f"{compiler} -O2 -g", use="work(x)",
                              suffix="cpp")
    path = build(f"// Shared.\nstatic {function}")
    [finding] = findings(path, "duplicate-code")
    assert (finding["name"], finding["count"]) == ("work(int)", 4)
    assert finding["source"] == {"file": str(project / "work.h"), "line": 2}
    assert {finding["bytes_each"]} == {symbol.size for symbol in read_symbols(path)
                                       if symbol.name == "_ZL4worki"}
    before = loaded_bytes(path)
    after = loaded_bytes(build(f"inline {function}"))
    assert sizes(finding) == pytest.approx((before[0] - after[0], before[1] - after[1]), rel=0.05)
    assert findings(path, "duplicate-code") == []


@pytest.mark.parametrize("compiler", C_COMPILERS)
def test_header_function_with_a_variable_of_its_own_is_no_duplicate(project, compiler):
    header = "static __attribute__((noinline)) int next(int x) { static int n; return n += x; }"
    path = build_from_header(project, f"{compiler} -O2", header, "next(x)", "c")
    assert groups(path) == []


def test_gcc_clones_are_reported_as_clones(project):
    header = f"static __attribute__((noinline)) int work(int x, int y) {{ {BODY} return x / y; }}"
    path = build_from_header(project, "gcc -O2", header, "work(x, 37)", "c")
    [finding] = findings(path, "duplicate-code")
    assert finding["symbols"] == ["work.constprop.0"] * 4
    assert "clone" in finding["remedy"]


@pytest.fixture(scope="module")
def folding(new_project):
    """Links one object with each ICF mode. Only Clang tells the linker which addresses matter."""
    project = new_project({"a.cpp": f"""
        #define KEEP __attribute__((noinline))
        template <int Tag> KEEP int called(int x) {{ {BODY} return x + 1; }}
        template <int Tag> KEEP int compared(int x) {{ {BODY} return x + 2; }}
        template <int Tag> KEEP int mixed(int x) {{ {BODY} return x + 3; }}
        int (*volatile pointers[])(int) = {{compared<0>, compared<1>, compared<2>, mixed<0>}};
        int main(int x, char **) {{
          return called<0>(x) + called<1>(x) + called<2>(x) + called<3>(x) + mixed<1>(x) +
                 mixed<2>(x) + pointers[x](x);
        }}
    """})
    project.compile("clang++-19 -O2 -ffunction-sections", ["a.cpp"])
    return {mode: project.build(mode, f"clang++-19 {LLD} -Wl,--icf={mode} a.o")
            for mode in ("none", "safe", "all")}


def test_safe_icf_figure_is_what_lld_folds(folding):
    found = findings(folding["none"], "duplicate-code")
    real = loaded_bytes(folding["none"])[0] - loaded_bytes(folding["safe"])[0]
    assert sum(finding["safe_icf_bytes"] for finding in found) == pytest.approx(real, rel=0.05)
    addresses = {symbol.name: symbol.value for symbol in read_symbols(folding["safe"])}
    for finding in found:
        folded = finding["count"] - len({addresses[name] for name in finding["symbols"]})
        share = finding["safe_icf_bytes"] / finding["file_bytes"]
        assert round(share * (finding["count"] - 1)) == folded, finding["name"]


def test_total_is_what_lld_folds_when_addresses_do_not_matter(folding):
    found = findings(folding["none"], "duplicate-code")
    assert sorted(finding["count"] for finding in found) == [3, 3, 4]
    real = loaded_bytes(folding["none"])[0] - loaded_bytes(folding["all"])[0]
    assert sum(finding["file_bytes"] for finding in found) == pytest.approx(real, rel=0.05)


def test_functions_that_are_already_folded_are_not_reported(folding):
    assert groups(folding["all"]) == []
    assert all(each["safe_icf_bytes"] == 0 for each in findings(folding["safe"], "duplicate-code"))


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_exported_functions_are_not_safe_to_fold(project, compiler):
    project.write({"a.cpp": PAIRS})
    path = project.build("a.so", f"{compiler} -O1 -shared -fPIC a.cpp")
    finding = by_name(findings(path, "duplicate-code"))["twin_a"]
    assert finding["safe_icf_bytes"] == 0 and "cannot" in finding["remedy"]
