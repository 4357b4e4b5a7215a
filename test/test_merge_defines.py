"""A merged file holds the -D values that its sources use, and no others."""
import pytest

from merging import assert_same_behaviour, merge, run_merged
from recorded import record

MAIN = """
    #include <stdio.h>
    int get_value(void);
    int main(void) { printf("%d\\n", get_value()); }
"""
PASTE = "#define PASTE(a, b) a##b\n"


def write_program(project, source, flags):
    return project.write({"main.c": MAIN, "value.c": source, "main.c.flags": flags,
                          "value.c.flags": flags, "link.flags": flags})


def get_function(expression):
    return f"int get_value(void) {{ return {expression}; }}\n"


@pytest.mark.parametrize("flags", [
    "-DAPI_TOKEN=secret", "-D API_TOKEN=secret", "-Wp,-DAPI_TOKEN=secret", "-D_API_SOURCE=secret",
    "'-DAPI_TOKEN(x)=secret x'", "-DUNUSED=API_TOKEN -DAPI_TOKEN=secret", "-Dsecret_flag",
    "-DVALUE=secret -UVALUE", "-DOVERRIDDEN=secret"])
def test_unused_value_is_absent(project, flags):
    source = ('/* API_TOKEN */\n#define _GNU_SOURCE\n#include <string.h>\n#include "api.h"\n'
              "#undef OVERRIDDEN\n#define OVERRIDDEN 2\n" + PASTE
              + "enum { API_, TOKEN };\n"
              + get_function('PASTE(VAL, UE) + OVERRIDDEN + strlen("API_TOKEN")'))
    write_program(project, source, f"{flags} -DVALUE=31").write({"api.h": "int get_value(void);"})
    report = assert_same_behaviour(project, compilers=["gcc"])
    assert report["output"] == "42\n" and "secret" not in str(report)


def test_header_and_library_hold_no_unused_value(project):
    project.write({"api.h": "int get_value(void);", "value.c": get_function("VALUE")})
    report = merge(project, "value.c", "--api", "api.h", "--header", "merged.h", "--",
                   "-DVALUE=1", "-DAPI_TOKEN=secret")
    assert "secret" not in str(report) + (project / "merged.h").read_text()


def test_value_of_a_unit_that_does_not_use_the_macro_is_absent(project):
    write_program(project, get_function("VALUE"), "-DVALUE=42")
    project.write({"main.c.flags": "-DVALUE=secret"})
    assert "secret" not in assert_same_behaviour(project, compilers=["gcc"])["text"]


@pytest.mark.parametrize("source, flags", [
    (get_function("OUTER"), "-DOUTER=INNER -DINNER=42"),
    (get_function("JOIN(VAL, UE)"), "'-DJOIN(a,b)=a##b' -DVALUE=42"),
    (PASTE + get_function("PASTE(VAL, UE)") + "#undef VALUE\n", "-DVALUE=42"),
    (PASTE + "#if PASTE(HAS_, X)\n" + get_function("42") + "#endif\n", "-DHAS_X"),
    ('#pragma push_macro("VALUE")\n#undef VALUE\n#pragma pop_macro("VALUE")\n'
     + get_function("VALUE"), "-DVALUE=42"),
    ("#include <assert.h>\n" + get_function("assert(0), 42"), "-DNDEBUG"),
    ("#include <string.h>\n" + get_function('*strchrnul("*", 42)'), "-D_GNU_SOURCE"),
], ids=["nested", "pasted by -D", "pasted, then undefined", "pasted in #if", "pushed", "NDEBUG",
        "feature macro"])
def test_indirectly_used_macro_is_kept(project, source, flags):
    write_program(project, source, flags)
    assert assert_same_behaviour(project, compilers=["gcc"])["output"] == "42\n"


def test_macro_that_a_system_header_pastes_is_kept(project, tmp_path_factory):
    directory = tmp_path_factory.mktemp("system")
    (directory / "vendor.h").write_text(PASTE + "enum { vendor_value = PASTE(VAL, UE) };\n")
    write_program(project, "#include <vendor.h>\n" + get_function("vendor_value"),
                  f"-isystem {directory} -DVALUE=42")
    assert assert_same_behaviour(project, compilers=["gcc"])["output"] == "42\n"


@pytest.mark.parametrize("branch, flags", [
    (get_function("VALUE"), "-DVALUE=42"),
    (get_function("PASTE(VALUE_, 1)"), "-DVALUE_1=42"),
    ("#include <assert.h>\n" + get_function("assert(0), 42"), "-DNDEBUG"),
], ids=["direct", "pasted", "system header"])
def test_macro_of_an_inactive_branch_is_kept(project, branch, flags):
    write_program(project, f"{PASTE}#ifdef OTHER\n{branch}#else\n{get_function('0')}#endif\n",
                  f"{flags} -DAPI_TOKEN=secret")
    report = assert_same_behaviour(project, compilers=["gcc"])
    assert "secret" not in report["text"]
    assert run_merged(project, report, "-DOTHER") == "42\n"


@pytest.mark.parametrize("name, source", [
    ("value.cpp", 'extern "C" ' + get_function("OUTER")),
    ("value.c", PASTE + get_function("PASTE(OUT, ER)"))], ids=["C++", "excluded"])
def test_command_has_only_the_values_that_unmerged_sources_use(project, name, source):
    project.write({"main.c": MAIN, name: source})
    record(project, f"gcc -DA=secret -DOUTER=INNER -D B=secret -DINNER=42 main.c {name} -o app")
    report = merge(project, "--exclude", name)
    assert "secret" not in str(report) and "-DOUTER=INNER -DINNER=42" in report["command"]
    assert run_merged(project, report) == "42\n"
