"""`exports`: what only an export keeps, checked by linking again without it."""
import pytest

from graphs import GC, SPLIT
from support import LINKERS, findings, loaded_bytes, read_symbols, tare_json

SPARE = {f"spare_function_{number}" for number in range(100)}
LIBRARY = """
    int table[64] = {1}, counter = 2;
    static __attribute__((noinline)) int behind(int x) { return table[x]; }
    int inner(int x) { return x + 1; }
    int first(int x) { return inner(x); }
    int second(int x) { return x - 1; }
""" + "".join(f"int {name}(int x) {{ return behind(x) + 5; }}\n" for name in sorted(SPARE))


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project({
        "lib.c": LIBRARY, "two.c": "int second(int); int plug() { return second(1); }",
        "one.c": "extern int counter; int first(int); int main() { return first(counter) - 3; }",
        "some.map": "{ global: first; counter; local: *; };"})
    project.compile(f"gcc -O1 -fPIC {SPLIT}", ["lib.c", "two.c"])
    project.compile("gcc -O1", ["one.c"])
    project.build("libwork.so", f"gcc -shared {GC} lib.o")
    project.build("one", "gcc one.o -L. -lwork")
    project.build("two.so", "gcc -shared two.o -L. -lwork")
    return project


@pytest.mark.parametrize("linker", LINKERS)
def test_rdynamic_costs_what_a_relink_saves(built, linker):
    command = f"gcc {LINKERS[linker]} {GC} one.o lib.o"
    wide, narrow = built.build("wide", f"{command} -rdynamic"), built.build("narrow", command)
    [finding] = findings(wide, "exports")
    assert set(finding["symbols"]) >= SPARE
    assert finding["memory_bytes"] == pytest.approx(
        loaded_bytes(wide)[1] - loaded_bytes(narrow)[1], rel=0.1)
    assert findings(narrow, "exports") == []


def test_plugin_keeps_what_it_imports_from_the_program(built):
    host = built.build("host", "gcc -rdynamic one.o lib.o")
    assert "second" in findings(host, "exports")[0]["symbols"]
    assert "second" not in findings(host, "exports", "--user", built / "two.so")[0]["symbols"]


@pytest.mark.parametrize("option", [["--user"], []], ids=["option", "beside"])
@pytest.mark.parametrize("users", [["one"], ["two.so"], ["one", "two.so"]])
def test_exports_that_no_user_imports(built, option, users):
    def names(path, keep):
        return {each.name for each in read_symbols(built / path, ".dynsym") if keep(each)}

    exported = names("libwork.so", lambda symbol: symbol.section != "UND")
    imported = set().union(*(names(user, bool) for user in users))
    words = [word for user in users for word in (*option, built / user)]
    [finding] = [each for each in findings(built / "libwork.so", "exports", *words)
                 if each["input"].endswith("libwork.so")]
    assert set(finding["symbols"]) == exported - imported


def test_hiding_saves_what_was_predicted(built):
    [finding] = findings(built / "libwork.so", "exports", "--user", built / "one")
    hidden = built.build("libhidden.so", f"gcc -shared {GC} -Wl,--version-script=some.map lib.o")
    assert finding["memory_bytes"] == pytest.approx(
        loaded_bytes(built / "libwork.so")[1] - loaded_bytes(hidden)[1], rel=0.1)


def test_stripped_user_still_counts(built):
    user = built.build("stripped", "gcc -s one.o -L. -lwork")
    [finding] = findings(built / "libwork.so", "exports", "--user", user)
    assert not {"first", "counter"} & set(finding["symbols"])


def test_library_alone_gets_advice_and_no_claim(built):
    report = tare_json("waste", built / "libwork.so", "--kind", "exports,dead-code")
    assert report["findings"] == []
    assert any("--user" in note for note in report["notes"])


def test_program_export_that_its_library_needs_is_not_surplus(project):
    project.write({"lib.c": "int callback(void); int work(void) { return callback(); }",
                   "a.c": "int work(void); int callback(void) { return 0; } void spare(void) {}"
                          "int main() { return work(); }"})
    library = project.build("libwork.so", "gcc -shared -fPIC lib.c")
    assert findings(project.build("plain", "gcc a.c -L. -lwork"), "exports") == []
    wide = project.build("wide", "gcc -rdynamic a.c -L. -lwork")
    [finding] = findings(wide, "exports", library)
    assert "spare" in finding["symbols"] and "callback" not in finding["symbols"]
