"""`merge` keeps explicit options, or refuses."""
import pytest

from merging import assert_same_behaviour, merge_error, record_case

SOURCES = {"main.c": "int get(void);\nint main(void) { return get(); }\n",
           "get.c": "int get(void) { return 0; }\n"}


def write_units(project, main_flags, get_flags, link_flags=""):
    return project.write({**SOURCES, "main.c.flags": main_flags, "get.c.flags": get_flags,
                          "link.flags": link_flags})


def merge_units(project, *flags):
    return assert_same_behaviour(write_units(project, *flags), compilers=["gcc"])


def test_code_generation_options_of_one_unit_are_kept(project):
    options = "-fno-jump-tables -ffixed-r15 -mindirect-branch=thunk -fharden-compares"
    assert set(options.split()) <= set(merge_units(project, "", options)["compile_flags"])


def test_unknown_option_is_kept_if_all_units_have_it(project):
    option = "-fno-sync-libcalls"
    assert option in merge_units(project, option, option)["compile_flags"]


@pytest.mark.parametrize("main_flags, get_flags, expected", [
    ("", "-fno-sync-libcalls", "get.c is compiled with -fno-sync-libcalls, and main.c is not"),
    ("-fjump-tables", "-fno-jump-tables", "-fno-jump-tables, and main.c with -fjump-tables"),
    ("", "-fstrict-aliasing", "get.c is compiled with -fstrict-aliasing, and main.c is not")])
def test_conflicting_options_are_refused(project, main_flags, get_flags, expected):
    record_case(write_units(project, main_flags, get_flags))
    assert expected in merge_error(project)


def test_highest_stack_protector_level_is_kept(project):
    flags = merge_units(project, "-fstack-protector", "-fstack-protector-all")["compile_flags"]
    assert "-fstack-protector-all" in flags and "-fstack-protector" not in flags


def test_added_options_do_not_negate_explicit_ones(project):
    report = merge_units(project, "-fstrict-aliasing", "-fstrict-aliasing", "-Wl,-no-gc-sections")
    assert "-fno-strict-aliasing" not in report["compile_flags"]
    assert "-Wl,--gc-sections" not in report["link_flags"]


@pytest.mark.parametrize("main_flags, get_flags, expected", [
    ("-std=iso9899:199409", "-ansi", "-std=iso9899:199409"),
    ("-std=iso9899:199409", "-std=c99", "-std=c99"),
    ("-std=gnu9x", "-std=iso9899:2011", "-std=gnu11")])
def test_newest_standard_is_selected(project, main_flags, get_flags, expected):
    assert expected in merge_units(project, main_flags, get_flags)["compile_flags"]
