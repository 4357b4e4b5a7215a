"""A page written with --filter holds no name that the filter excludes, in any part of the file."""
import pytest

from pages import Page

SOURCES = {
    "public/main.cpp": """
        int enter(int) asm("entry_secret");
        int visible(int value) { return value * 5; }
        #ifndef STANDALONE
        int main(int argc, char **) { return enter(argc); }
        #endif
    """,
    "secret_directory/secret_header.h": """
        static const int secret_table[300] = {1};
        inline int secret_inline(int value) { return secret_table[value]; }
    """,
    "secret_directory/secret_unit.cpp": """
        #include <stdio.h>
        #include "secret_header.h"
        #ifdef STANDALONE
        #define visible(value) value
        #else
        int visible(int);
        #endif
        namespace secret_namespace {
        template <class T> struct SecretClass {
          virtual int run_secret(T value, T, T) { return visible(value) + secret_inline(value); }
        };
        __attribute__((section("secret_section"))) int secret_counter = 1;
        #ifdef NEWER
        int secret_addition = puts("");
        int secret_unused[400] = {1};
        #endif
        }
        extern "C" int entry_secret(int value) {
          return secret_namespace::SecretClass<int>().run_secret(value, 1, 2);
        }
        extern "C" int secret_alias(int) __attribute__((alias("entry_secret")));
    """,
}
UNITS = [name for name in SOURCES if name.endswith(".cpp")]
FILTERS = pytest.mark.parametrize("options", [
    ["--by", "symbol", "--filter", "^visible"], ["--by", "unit", "--filter", "public"],
    ["--by", "directory,template,inline", "--filter", "public"],
    ["--by", "section,symbol", "--filter", r"^\.interp$|^visible"]], ids=" ".join)


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project(SOURCES)
    project.build("old", "g++ -g -rdynamic", *UNITS)
    project.build("new", "g++ -g -rdynamic -DNEWER -fno-rtti -fstack-protector-all", *UNITS)
    # An undefined symbol labels bytes of its object, so these must not refer to each other.
    objects = project.compile("g++ -g -ffunction-sections -fdata-sections -DSTANDALONE", UNITS)
    project.run("ar rc library.a", *objects)
    return project


def find_leaking_parts(page):
    return [name for name, data in {**page.parts, "html": page.html.encode()}.items()
            if b"secret" in data.lower()]


@FILTERS
@pytest.mark.parametrize("args", [["size", "new"], ["size", "library.a"],
                                  ["size", "main.o", "secret_unit.o"], ["diff", "old", "new"],
                                  ["diff", "old", "new", "old"]], ids=" ".join)
def test_excluded_names_are_absent(built, args, options):
    assert find_leaking_parts(Page(*args, *options[:2], cwd=built.root))
    page = Page(*args, *options, cwd=built.root)
    assert find_leaking_parts(page) == []
    assert "visible(int)" in page.sums("symbol")


def test_excluded_input_is_not_listed(built):
    args = ["--by", "input", "--filter", "main"]
    assert Page("size", "main.o", "secret_unit.o", *args, cwd=built.root).about["files"] == [
        "main.o"]
    assert find_leaking_parts(Page("size", "secret_unit.o", *args, cwd=built.root)) == []


def test_chain_keeps_its_length(built):
    def get_chain(*options):
        page = Page("size", "app", "--by", "symbol", *options, cwd=built.root)
        return next(chain for name, chain, *_ in page.keeping() if name == "visible(int)")

    built.build("app", "g++", *UNITS)
    assert get_chain("--filter", "^visible|^main$") == [
        name if name in ("main", "visible(int)") else "[filtered out]" for name in get_chain()]
