"""`dead-vtable`: each reason why a vtable stays, and classes that must not be reported."""
import pytest

from graphs import GC, SPLIT, TARGETS, overwritten
from support import CXX_COMPILERS, findings, read_relocations, read_symbol, read_symbols

PRELUDE = """
    extern "C" int printf(const char *, ...);
    #define KEEP __attribute__((noinline))
    struct Base { virtual int value(); virtual ~Base(); };
"""
BASE = PRELUDE + """
    int Base::value() { return 1; }
    KEEP int show(Base *base) { return printf("%d", base->value()); }
    KEEP Base::~Base() { show(this); }  // An empty one would leave the vtable truly unused.
"""
GHOST = PRELUDE + """
    struct Ghost : Base { Ghost(); int value() override; };
    KEEP int only_for_ghost() { return printf("ghost"); }
    KEEP Ghost::Ghost() {}
    int Ghost::value() { return only_for_ghost() + 1; }
    int neighbour() { return 3; }
"""
MAIN = PRELUDE + "int show(Base *), neighbour(); int main() { show(new Base); neighbour(); }"


def keepers(*args):
    return {finding["name"].removeprefix("vtable for "): finding["kept_by"]
            for finding in findings(args[0], "dead-vtable", *args[1:])}


@pytest.fixture(scope="module", params=CXX_COMPILERS)
def ghost(request, new_project):
    project = new_project({"base.cpp": BASE, "ghost.cpp": GHOST, "split.cpp": GHOST,
                           "main.cpp": MAIN})
    project.compile(f"{request.param} -g -O1", ["base.cpp", "ghost.cpp", "main.cpp"])
    project.compile(f"{request.param} -O1 {SPLIT}", ["split.cpp"])
    return project


def link(project, flags):
    return project.build("app", f"g++ main.o base.o {flags}")


def has_ghost(path):
    return "_ZTV5Ghost" in {symbol.name for symbol in read_symbols(path)}


def test_nothing_keeps_it(ghost):
    assert not has_ghost(link(ghost, f"{GC} split.o"))
    assert keepers(ghost / "main.o", ghost / "base.o", ghost / "split.o") == {"Ghost": "nothing"}
    path = link(ghost, "ghost.o")
    [finding] = findings(path, "dead-vtable")
    assert (finding["name"], finding["kept_by"]) == ("vtable for Ghost", "nothing")
    assert set(finding["symbols"]) >= {"_ZTV5Ghost", "_ZTI5Ghost", "_ZTS5Ghost",
                                       "_ZN5Ghost5valueEv", "_Z14only_for_ghostv"}
    assert not any("4Base" in name for name in finding["symbols"])
    tables = [read_symbol(path, name) for name in ("_ZTV5Ghost", "_ZTI5Ghost")]
    assert finding["vtable_bytes"] == tables[0].size
    assert finding["relocation_bytes"] == 24 * sum(
        0 <= each.address - table.value < table.size
        for each in read_relocations(path) for table in tables)
    assert finding["source"]["file"] == str(ghost / "ghost.cpp")


def test_shared_section_keeps_it(ghost):
    assert has_ghost(link(ghost, f"{GC} ghost.o"))
    assert keepers(ghost / "main.o", ghost / "base.o", ghost / "ghost.o") == {
        "Ghost": "shared-section"}


def test_export_keeps_it(ghost):
    assert keepers(link(ghost, f"{GC} -rdynamic split.o")) == {"Ghost": "exported"}


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_initialiser_keeps_it(project, compiler):
    project.write({"a.cpp": """
        struct Idle { Idle(); virtual int value(); };
        Idle::Idle() {}
        int Idle::value() { return 4; }
        Idle idle;
        int main() {}"""})
    assert keepers(project.build("app", f"{compiler} {SPLIT} {GC} a.cpp")) == {
        "Idle": "initialiser"}


@pytest.mark.parametrize("compiler", CXX_COMPILERS)
def test_destructor_keeps_it(project, compiler):
    project.write({"a.cpp": """
        struct Gone { virtual int value(); ~Gone(); };
        int Gone::value() { return 4; }
        void forget(Gone *) {}
        Gone::~Gone() { forget(this); }
        Gone *volatile never_set;
        int main() { if (never_set) never_set->~Gone(); }"""})
    assert keepers(project.build("app", f"{compiler} {SPLIT} {GC} a.cpp")) == {
        "Gone": "destructor"}


IN_USE = PRELUDE + """
    int show(Base *);
    #define CLASS(name, bases, n) struct name : bases { int value() override; }; \\
        int name::value() { return n; }
    struct Abstract : Base { virtual int more() = 0; ~Abstract(); };
    KEEP Abstract::~Abstract() { show(this); }
    struct Concrete : Abstract { int more() override { return 2; } };
    CLASS(Left, virtual Base, 3) CLASS(Constant, Base, 5) CLASS(Made, Base, 6)
    CLASS(Listed, Base, 7)
    struct Right : virtual Base {};
    struct Diamond : Left, Right {};
    Constant constant;
    static Base *(*factories[4])();
    static int count;
    KEEP bool enrol(Base *(*make)()) { return factories[count++] = make; }
    static bool enrolled = enrol([]() -> Base * { return new Made; });
    Base *head;
    static Base *listed = head = new Listed;
    int main() {
        Base *all[] = {new Concrete, new Diamond, factories[0](), head};
        for (Base *each : all) { show(each); delete each; }
        show(&constant);
    }
"""


@pytest.mark.parametrize("cpu, family, flags", [
    *((cpu, "gcc", "-O2") for cpu in TARGETS), ("x86-64", "gcc", "-O0"),
    ("x86-64", "clang", "-O2 -fno-pie -no-pie"), ("aarch64", "clang", "-Os")])
def test_classes_in_use_are_not_reported(project, cpu, family, flags):
    project.write({"a.cpp": IN_USE, "base.cpp": BASE, "ghost.cpp": GHOST})
    target = TARGETS[cpu]
    path = project.build("app", f"{target.compiler(family, cxx=True)} {flags}",
                         "a.cpp", "base.cpp", "ghost.cpp")
    found = findings(path, "dead-vtable")
    names = {finding["name"].removeprefix("vtable for ") for finding in found}
    # With constructors inlined, a base's own vtable may truly have no user.
    assert names - {"Left", "Right"} == {"Ghost"}
    named = {name for finding in found for name in finding["symbols"]}
    assert target.run(overwritten(path, named)) == target.run(path)


def test_object_that_works_at_start_up_is_in_use(project):
    project.write({"a.cpp": """
        int setting;
        struct Setter { Setter(); virtual void apply(); };
        void Setter::apply() { setting = 1; }
        void use(Setter *setter) { setter->apply(); }
        Setter::Setter() { use(this); }
        Setter setter;
        int main() { return !setting; }"""})
    assert keepers(project.build("app", "g++ a.cpp")) == {}


def test_registering_in_a_variable_named_like_the_c_library(project):
    project.write({"a.cpp": """
        struct Plugin { Plugin(); virtual int value(); };
        Plugin *strategy;
        Plugin::Plugin() { strategy = this; }
        int Plugin::value() { return 0; }
        Plugin plugin;
        int main() { return strategy->value(); }"""})
    assert keepers(project.build("app", "g++ a.cpp")) == {}


def test_base_of_a_class_with_an_inlined_destructor_is_in_use(project):
    project.write({"base.cpp": PRELUDE + """
        int Base::value() { return 1; }
        KEEP int show(Base *base) { return printf("%d", base->value()); }
        Base::~Base() { show(this); }""", "a.cpp": PRELUDE + """
        struct Local : Base { int value() override { return 2; } };
        int main() { Local local; }"""})
    assert "Base" not in keepers(project.build("app", "g++ -O2 a.cpp base.cpp"))
