"""`tare why`: finding a name, who defines it, the chain that keeps it and what it retains."""
import csv
import io
import random

import pytest

from graphs import why
from support import by_name, read_symbol, run_tare, tare_error, tare_json

WIDGETS = """
    namespace ui {
    struct Widget { virtual int draw(int); int size(); int size(int); };
    int Widget::draw(int x) { return size(x); }
    int Widget::size() { return 1; }
    int Widget::size(int x) { return x; }
    template <class T> struct Box { static int get() { return 2; } int operator*() { return 3; } };
    }
    extern "C" {
    int puts(const char *);
    static int local() { return puts("x"); }
    __attribute__((weak)) int feeble() { return local(); }
    __attribute__((visibility("hidden"))) int concealed() { return feeble(); }
    __attribute__((visibility("protected"))) int guarded() { return 1; }
    int orphan() { return feeble(); }
    __attribute__((constructor)) void early() {}
    __attribute__((destructor)) void late() {}
    __attribute__((used, retain)) int pinned() { return 0; }
    }
    int main() {
        return (new ui::Widget)->draw(concealed()) + ui::Box<ui::Box<int>>::get() + *ui::Box<int>();
    }
"""
SIZES = {"_ZN2ui6Widget4sizeEv", "_ZN2ui6Widget4sizeEi"}


@pytest.fixture(scope="module")
def widgets(new_project):
    project = new_project({"a.cpp": WIDGETS})
    project.compile("g++ -g", ["a.cpp"])
    project.build("app", "g++ a.o")
    return project


@pytest.mark.parametrize("pattern, symbols", [
    ("_ZN2ui6Widget4sizeEv", {"_ZN2ui6Widget4sizeEv"}),
    ("ui::Widget::size(int)", {"_ZN2ui6Widget4sizeEi"}),
    ("ui::Widget::size", SIZES), ("Widget::size", SIZES), ("size", SIZES),
    ("vtable for ui::Widget", {"_ZTVN2ui6WidgetE"}),
    ("ui::Box<ui::Box<int> >::get()", {"_ZN2ui3BoxINS0_IiEEE3getEv"}),
    ("ui::Box<ui::Box<int>>::get()", {"_ZN2ui3BoxINS0_IiEEE3getEv"}),
    ("ui::Box<int>::operator*()", {"_ZN2ui3BoxIiEdeEv"}),
    ("ui::*::si?e*", SIZES), ("_ZN2ui6Widget4size*", SIZES),
    ("^(feeble|orphan)$", {"feeble", "orphan"}), (r"Widget::s.*\(", SIZES),
    ("main", {"main"}),  # Not also __libc_start_main.
])
def test_patterns(widgets, pattern, symbols):
    assert {match["symbol"] for match in why(pattern, widgets / "app")} == symbols


@pytest.mark.parametrize("pattern, meant", [
    ("concaeled", "concealed"), ("ORPHAN", "orphan"), ("ui::Widget::drow", "ui::Widget::draw(int)"),
    ("vtable for ui::Wigdet", "vtable for ui::Widget"), ("[(qqqqqqqqqqqq", None)])
def test_no_match_suggests_near_names(widgets, pattern, meant):
    report = tare_json("why", pattern, widgets / "app")
    assert report["matches"] == []
    assert report["suggestions"][:1] == ([meant] if meant else [])


@pytest.mark.parametrize("name, binding, visibility", [
    ("local", "local", "default"), ("feeble", "weak", "default"),
    ("concealed", "global", "hidden"), ("guarded", "global", "protected")])
def test_definition(widgets, name, binding, visibility):
    [match] = why(name, widgets / "a.o")
    [definition] = match["definitions"]
    assert (definition["binding"], definition["visibility"]) == (binding, visibility)
    assert definition["bytes"] == read_symbol(widgets / "a.o", name).size
    assert definition["source"]["line"] == widgets.line_of("a.cpp", f"int {name}()")


@pytest.mark.parametrize("file", ["a.o", "app"])
@pytest.mark.parametrize("name, reason", [
    ("local", "entry point"), ("early", "initialiser"), ("late", "finaliser")])
def test_root_reasons(widgets, file, name, reason):
    [match] = why(name, widgets / file)
    assert match["live"] and reason in match["root"] and match["chain"][-1] == name


def test_retained_function_is_a_root_in_its_object(widgets):
    [match] = why("pinned", widgets / "a.o")
    assert match["live"] and "retained" in match["root"]


def test_chain_through_a_vtable(widgets):
    [match] = why("ui::Widget::size(int)", widgets / "app")
    assert match["chain"][:2] == ["_start", "main"]
    assert match["chain"][-3:] == ["vtable for ui::Widget", "ui::Widget::draw(int)",
                                   "ui::Widget::size(int)"]


def test_users_dead_symbols_and_imports(widgets):
    found = by_name(why("^(feeble|orphan|puts)$", widgets / "app"))
    assert found["feeble"]["used_by"] == ["concealed", "orphan"]
    assert [found["orphan"][key] for key in ("live", "root", "chain")] == [False, None, []]
    assert (found["puts"]["defined_in"], found["puts"]["used_by"]) == ([], ["local"])


def test_export_and_keep_are_reasons(widgets):
    exported = widgets.build("exported", "g++ -rdynamic a.o")
    [match] = why("orphan", exported)
    assert match["root"] == "it is exported" and len(match["definitions"]) == 1
    assert "--keep" in why("orphan", widgets / "a.o", "--keep", "orphan")[0]["root"]


def test_folders_stand_for_their_objects(project):
    holder = "struct Shape { virtual void f() {} }; Shape *%s() { return new Shape; }"
    project.write({"a.cpp": holder % "a", "b.cpp": holder % "b", "c.cpp": "int main() {}",
                   "debug/deep/notes.txt": "not ELF", "release/a.d": "a.o: a.cpp"})
    project.compile("g++", ["a.cpp", "b.cpp", "c.cpp"])
    for command in ("cp a.o c.o debug", "cp b.o debug/deep", "cp a.o c.o release",
                    "ar rcs release/libb.a b.o"):
        project.run(command)
    matches = why("vtable for Shape", "debug", "release", cwd=project.root)
    assert sorted(file for match in matches for file in match["defined_in"]) == [
        "debug/a.o", "debug/deep/b.o", "release/a.o", "release/libb.a(b.o)"]


def test_overridden_definition_is_marked(project):
    project.write({"a.c": "__attribute__((weak)) void hook(void) {} int main() { hook(); }",
                   "b.c": "void hook(void) {}"}).compile("gcc", ["a.c", "b.c"])
    [match] = why("hook", "a.o", "b.o", cwd=project.root)
    assert {each["file"]: each["linked"] for each in match["definitions"]} == {
        "a.o": False, "b.o": True}


def test_stripped_file_calls_nothing_dead(widgets):
    report = tare_json("why", "orphan", widgets.build("bare", "g++ -s -rdynamic a.o"))
    assert report["matches"][0]["live"] and "symbol table" in report["notes"][0]


def test_formats_agree(widgets):
    def output(form):
        return run_tare("why", "local", widgets / "app", "--format", form).stdout

    [match] = why("local", widgets / "app")
    [row] = csv.DictReader(io.StringIO(output("csv")))
    assert (row["chain"], int(row["retained_bytes"])) == (" -> ".join(match["chain"]),
                                                          match["retained_bytes"])
    for form in ("text", "markdown"):
        text = output(form)
        assert all(word in text for word in [*match["chain"], "entry point"])
        assert ("|" in text) == (form == "markdown")


def test_pattern_without_files_is_bad_usage(widgets):
    assert "pattern" in tare_error("why", widgets / "app")


def assemble(project, edges, sizes):
    """Functions of exactly these sizes, with no unwind entries to blur what they retain."""
    project.write({"a.s": "".join(
        f".globl {name}\n.type {name}, @function\n{name}:\n"
        + "".join(f"call {to}\n" for to in targets)
        + f".fill {sizes[name] - 5 * len(targets) - 1}, 1, 0xfc\nret\n.size {name}, . - {name}\n"
        for name, targets in edges.items())})
    return project.build("app", "ld", project.build("a.o", "as a.s"))


def distances(edges, without=None):
    found = {} if without == "_start" else {"_start": 0}
    queue = list(found)
    for node in queue:
        for to in edges[node]:
            if to not in found and to != without:
                found[to] = found[node] + 1
                queue.append(to)
    return found


@pytest.mark.parametrize("seed", range(6))
def test_random_graph_against_brute_force(project, seed):
    dice = random.Random(seed)
    names = [f"node{number}" for number in range(120)]
    edges = {"_start": names[:3],
             **{name: dice.sample(names, dice.choice([0, 1, 1, 2, 2, 4])) for name in names}}
    sizes = {name: dice.randrange(30, 200) for name in edges}
    path = assemble(project, edges, sizes)
    live = distances(edges)
    retained = {name: sum(sizes[lost] for lost in live.keys() - distances(edges, name).keys())
                for name in live}
    for file in (path, project / "a.o"):
        found = by_name(why("node*", file))
        assert set(found) == set(names)
        for name, match in found.items():
            assert match["live"] == (name in live)
            assert match["retained_memory_bytes"] == retained.get(name, sizes[name])
            assert set(match["used_by"]) == {user for user in edges
                                             if name in edges[user] and user != name}
            chain = match["chain"]
            assert len(chain) == live.get(name, -1) + 1
            assert all(to in edges[user] for user, to in zip(chain, chain[1:]))
    top = tare_json("why", "--top", path)["matches"]
    assert top[0]["name"] == "_start" and top[0]["retained_memory_bytes"] == retained["_start"]
    amounts = [match["retained_bytes"] for match in top]
    assert amounts == sorted(amounts, reverse=True)
    assert [match["name"] for match in why("--top", path, "-n", "3")] == [
        match["name"] for match in top[:3]]


def test_chain_100000_deep(project):
    names = ["_start", *(f"f{number}" for number in range(100_000))]
    edges = {name: names[index + 1:index + 2] for index, name in enumerate(names)}
    path = assemble(project, edges, dict.fromkeys(names, 6))
    assert why("f99999", path)[0]["chain"] == names
    assert why("f0", path)[0]["retained_memory_bytes"] == 600_000
    assert len(run_tare("why", "f99999", path).stdout.splitlines()) < 100
