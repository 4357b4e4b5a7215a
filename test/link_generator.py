"""Generates C programs that combine link features, for differential tests of shrink and merge.

A seed selects a toolchain, an output kind and a few features. Each feature adds definitions to
the translation units, options to the build, and statements that print what it makes observable.
The only invalid accesses run in child processes, in code whose hardening option must abort them.

usage: python3 test/link_generator.py SEED OUTPUT_DIRECTORY
"""
import random
import sys
import textwrap
from collections import defaultdict
from dataclasses import dataclass

from support import C_COMPILERS, LINKERS, Project

# The target's translation units, in link order. Each archive member has an archive of its own.
OBJECT_UNITS = ["main", "first", "second"]
ARCHIVE_MEMBERS = ["early", "middle", "late"]
# An output kind has a weight, compile options and link options.
OUTPUT_KINDS = {
    "pie": (8, "-fPIE", "-pie"),
    "no-pie": (4, "-fno-pie", "-no-pie"),
    "static": (1, "-fno-pie", "-static"),
    "static-pie": (1, "-fPIE", "-static-pie"),
    "shared": (5, "-fPIC", "-shared -Wl,-soname,libtarget.so"),
}
OPTIMIZATION_LEVELS = ["", "-O0", "-Og", "-O1", "-O2", "-O2", "-O3", "-Os"]
RPATH = "-Wl,--enable-new-dtags,-rpath,'$ORIGIN'"
# System headers would dominate the compile time, so library functions are declared directly.
PRELUDE = "int printf(const char *, ...);\n"
RUN_COMMAND = "ulimit -c 0; LD_LIBRARY_PATH=runtime exec ./app"


@dataclass(frozen=True)
class GeneratedProgram:
    """`files` includes build.sh, which builds `target`. RUN_COMMAND runs the program."""

    files: dict
    target: str
    description: str


class ProgramBuilder:
    """Accumulates sources and options. "host", "plugin" and "dependency" are outside the target."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.compiler = self.random.choice(C_COMPILERS)
        self.level = self.random.choice(OPTIMIZATION_LEVELS)
        [self.kind] = self.random.choices(
            list(OUTPUT_KINDS), [weight for weight, _, _ in OUTPUT_KINDS.values()])
        # gold cannot link a static PIE.
        self.linker = self.random.choice([
            linker for linker in ["bfd", "bfd", *LINKERS]
            if (linker, self.kind) != ("gold", "static-pie")])
        self.features = []
        self.sources = defaultdict(str)
        self.other_files = {}
        self.unit_options = defaultdict(list)
        self.link_options = []
        self.dependency_options = []
        self.whole_archives = set()
        self.statements = []
        self.host_statements = []

    def add_code(self, unit, code):
        self.sources[unit] += textwrap.dedent(code).strip("\n") + "\n"

    def add_report(self, unit, name, body):
        """Defines the function report_`name` in `unit`, and has the program call it."""
        statements = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
        self.add_code(unit, f"void report_{name}(void) {{\n{statements}\n}}")
        self.statements.append(f"void report_{name}(void); report_{name}();")

    def add_child_report(self, unit, name, statement):
        """Prints the wait status of a child process that executes `statement` in `unit`."""
        self.add_code(unit, f"""
            int fork(void), waitpid(int, int *, int);
            void _exit(int);
            static void probe_{name}(void) {{ {statement} }}""")
        self.add_report(unit, name, f"""
            void (*volatile probe)(void) = probe_{name};
            int status = 0;
            if (fork() == 0) probe(), _exit(0);
            waitpid(-1, &status, 0);
            printf("{name}: signal %d\\n", status & 127);""")

    def add_compile_option(self, units, option):
        """Gives `option` to `units`, or with probability 0.4 to all of the target's units."""
        for unit in OBJECT_UNITS + ARCHIVE_MEMBERS if self.random.random() < 0.4 else units:
            self.unit_options[unit].append(option)

    def choose_units(self, count):
        return self.random.sample(OBJECT_UNITS, count)

    def choose_member(self):
        """With duplicate definitions, extracting both "early" and "late" would be a link error."""
        if add_duplicate_definitions in self.features:
            return "middle"
        return self.random.choice(ARCHIVE_MEMBERS)

    def choose_value(self):
        return self.random.randrange(1, 1000)


def add_archive_constructor(builder):
    member, [unit] = builder.choose_member(), builder.choose_units(1)
    builder.add_code(member, """
        int codec_anchor;
        __attribute__((constructor)) static void register_codec(void) { printf("codec\\n"); }""")
    declaration = "extern int codec_anchor;\n"
    anchor = builder.random.choice(["variable", "variable", "used", "function", "option", "whole"])
    if anchor == "option":
        builder.link_options.append("-Wl,-u,codec_anchor")
    elif anchor == "whole":
        builder.whole_archives.add(member)
    elif anchor == "function":
        builder.add_code(unit, declaration + "int get_anchor(void) { return codec_anchor; }")
    else:
        attribute = "__attribute__((used)) " if anchor == "used" else ""
        builder.add_code(unit, f"{declaration}{attribute}static int *anchor = &codec_anchor;")


def add_extraction_reference(builder, member, name):
    """References `member` from live code, from dead code, or not at all."""
    [unit] = builder.choose_units(1)
    builder.add_code(member, f"int get_{name}_id(void) {{ return {builder.choose_value()}; }}")
    builder.add_code(unit, f"int get_{name}_id(void);")
    reference = builder.random.choice(["live", "dead", "dead", "none"])
    if reference == "live":
        builder.add_report(unit, f"{name}_id", f'printf("{name} id %d\\n", get_{name}_id());')
    elif reference == "dead":
        builder.add_code(unit, f"int call_{name}_id(void) {{ return get_{name}_id(); }}")


def add_weak_override(builder):
    member = builder.choose_member()
    [default_unit], [caller] = builder.choose_units(1), builder.choose_units(1)
    builder.add_code(default_unit, """
        __attribute__((weak)) const char *get_board(void) { return "default"; }
        __attribute__((weak)) int board_revision = 1;""")
    builder.add_code(member, """
        const char *get_board(void) { return "override"; }
        int board_revision = 2;""")
    add_extraction_reference(builder, member, "board")
    builder.add_code(caller, "const char *get_board(void);\nextern int board_revision;")
    builder.add_report(caller, "board", 'printf("board %s %d\\n", get_board(), board_revision);')


def add_weak_reference(builder):
    member, [unit] = builder.choose_member(), builder.choose_units(1)
    builder.add_code(member, f"int run_hook(void) {{ return {builder.choose_value()}; }}")
    add_extraction_reference(builder, member, "hook")
    builder.add_code(unit, "__attribute__((weak)) int run_hook(void), run_absent_hook(void);")
    builder.add_report(unit, "hooks", """
        printf("hook %d\\n", run_hook ? run_hook() : -1);
        printf("absent hook %d\\n", run_absent_hook ? run_absent_hook() : -1);""")


def add_duplicate_definitions(builder):
    """For a caller in "middle", GNU ld and gold extract "late"; lld and mold extract "early"."""
    for member in ("early", "late"):
        builder.add_code(member, f'const char *get_backend(void) {{ return "{member}"; }}')
    caller = builder.random.choice(["middle", "middle", *builder.choose_units(1)])
    builder.add_code(caller, "const char *get_backend(void);")
    builder.add_report(caller, "backend", 'printf("backend %s\\n", get_backend());')
    if builder.random.random() < 0.3:
        builder.add_code("first", """
            const char *get_backend(void);
            const char *call_backend(void) { return get_backend(); }""")


def add_constructors(builder):
    for unit in OBJECT_UNITS + [builder.choose_member()]:
        for attribute, name in [("constructor", "initialize"), ("constructor", "configure"),
                                ("destructor", "finalize")]:
            priority = builder.random.choice(["", "", "", "(101)", "(200)", None])
            if priority is not None:
                builder.add_code(unit, f"""
                    __attribute__(({attribute}{priority})) static void {name}(void) {{
                        printf("{name} {unit}\\n");
                    }}""")


def add_unit_level(builder):
    [unit] = builder.choose_units(1)
    project_level = builder.level or "-O0"
    builder.unit_options[unit].append(builder.random.choice(
        [level for level in ("-O0", "-O1", "-O3") if level != project_level]))
    builder.add_report(unit, "level", """
        #if defined __OPTIMIZE_SIZE__
        printf("optimized for size\\n");
        #elif defined __OPTIMIZE__
        printf("optimized for speed\\n");
        #else
        printf("not optimized\\n");
        #endif""")


def add_no_lto_unit(builder):
    """is_constant returns 1 only if it is inlined across translation units."""
    callee, caller = builder.choose_units(2)
    builder.unit_options[callee].append("-fno-lto")
    builder.add_code(callee, "int is_constant(int value) { return __builtin_constant_p(value); }")
    builder.add_code(caller, "int is_constant(int);")
    builder.add_report(caller, "inlining", 'printf("inlined %d\\n", is_constant(7));')


def add_wrapping_overflow(builder):
    callee, caller = builder.choose_units(2)
    builder.add_compile_option([callee], "-fwrapv")
    builder.add_code(callee, "int has_successor(int value) { return value + 1 > value; }")
    builder.add_code(caller, "int has_successor(int);")
    builder.add_report(caller, "overflow", """
        volatile int maximum = __INT_MAX__;
        printf("successor %d\\n", has_successor(maximum));""")


def add_unsigned_char(builder):
    units = builder.choose_units(2)
    builder.add_compile_option(units[:1], "-funsigned-char")
    for unit in units:
        builder.add_report(unit, f"char_{unit}", """
            volatile char byte = (char)200;
            printf("char %d\\n", byte);""")


def add_stack_protector(builder):
    callee, caller = builder.choose_units(2)
    builder.add_compile_option([callee], "-fstack-protector-strong")
    builder.add_code(callee, """
        void fill_stack_buffer(int count) {
            char buffer[16];
            volatile char *volatile cursor = buffer;
            while (count--) *cursor++ = 'x';
        }""")
    builder.add_code(caller, "void fill_stack_buffer(int);\nstatic volatile int fill_count = 48;")
    builder.add_child_report(caller, "stack_protector", "fill_stack_buffer(fill_count);")


def add_fortify(builder):
    """%n in a writable format is valid C, and aborts only where _FORTIFY_SOURCE=2 is active."""
    [unit] = builder.choose_units(1)
    builder.add_compile_option([unit], "-D_FORTIFY_SOURCE=2")
    builder.sources[unit] = "#include <stdio.h>\n" + builder.sources[unit]
    builder.add_code(unit, 'char count_format[] = "abc%n";')
    builder.add_child_report(unit, "fortify", (
        "char text[8]; int count; snprintf(text, sizeof text, count_format, &count);"))


def add_fixed_register(builder):
    callee, caller = builder.choose_units(2)
    builder.add_compile_option([callee, caller], "-ffixed-rbx")
    builder.add_code(callee, """
        void print_context(int index) {
            long context;
            printf("index %d ", index);
            __asm__ volatile("mov %%rbx, %0" : "=a"(context));
            printf("context %ld\\n", context + index);
        }""")
    builder.add_code(caller, "void print_context(int);")
    builder.add_report(caller, "context", f"""
        volatile long saved, count = 3;
        __asm__ volatile("mov %%rbx, %0; mov ${builder.choose_value()}, %%rbx" : "=m"(saved));
        for (int index = 0; index < count; ++index) print_context(index);
        __asm__ volatile("mov %0, %%rbx" : : "m"(saved));""")


def add_table(builder, name, section_names, begin, end):
    """Puts entries in `section_names`, and prints those from symbol `begin` to symbol `end`."""
    for unit in builder.choose_units(2) + [builder.choose_member()]:
        for index in range(builder.random.randint(1, 3)):
            section = builder.random.choice(section_names)
            builder.add_code(unit, f"""
                __attribute__((used, section("{section}")))
                static int {name}_entry{index} = {builder.choose_value()};""")
    [reader] = builder.choose_units(1)
    builder.add_code(reader, f"extern int {begin}[], {end}[];")
    builder.add_report(reader, name, f"""
        int *volatile entry = {begin}, *volatile end = {end};
        for (; entry != end; ++entry) printf("{name} %d\\n", *entry);""")


def add_start_stop_section(builder):
    name = builder.random.choice(["commands", "init_calls", "data_hooks"])
    add_table(builder, name, [name], f"__start_{name}", f"__stop_{name}")


def add_script_fragment(builder):
    prefix = builder.random.choice([".registry", ".initcall", ".table"])
    pattern = builder.random.choice(["KEEP(*(SORT({}.*)))", "*(SORT({}.*))", "*({}.*)"])
    builder.other_files["registry.ld"] = f"""
        SECTIONS {{
          {prefix} : ALIGN(4) {{ registry_begin = .; {pattern.format(prefix)} registry_end = .; }}
        }} INSERT AFTER .data;
        """
    builder.link_options.append("-Wl,-T,registry.ld")
    add_table(builder, "registry", [f"{prefix}.1", f"{prefix}.2"], "registry_begin", "registry_end")


def add_defsym(builder):
    callee, caller = builder.choose_units(2)
    builder.link_options.append("-Wl,--defsym=get_clock=get_system_clock")
    builder.add_code(callee, f"int get_system_clock(void) {{ return {builder.choose_value()}; }}")
    builder.add_code(caller, "int get_clock(void);")
    builder.add_report(caller, "clock", 'printf("clock %d\\n", get_clock());')


def add_wrap(builder):
    callee, wrapper, caller = builder.choose_units(3)
    name = builder.random.choice(["read_sensor", "getpagesize"])
    if name == "read_sensor":
        builder.add_code(callee, f"int {name}(void) {{ return {builder.choose_value()}; }}")
    builder.link_options.append(f"-Wl,--wrap={name}")
    builder.add_code(wrapper, f"""
        int __real_{name}(void);
        int __wrap_{name}(void) {{ return 2 * __real_{name}(); }}""")
    builder.add_code(caller, f"int {name}(void);")
    builder.add_report(caller, "wrapped", f'printf("wrapped %d\\n", {name}());')


def add_plugin(builder):
    callee, loader = builder.choose_units(2)
    builder.add_code(callee, f"""
        int plugin_total = {builder.choose_value()};
        int add_to_total(int value) {{ return plugin_total += value; }}""")
    builder.add_code("plugin", """
        extern int plugin_total;
        int add_to_total(int);
        int run_plugin(void) { plugin_total *= 2; return add_to_total(5); }""")
    if builder.kind != "shared":
        option = builder.random.choice(["-rdynamic", "-Wl,--dynamic-list=exports.list"])
        builder.link_options.append(option)
        builder.other_files["exports.list"] = "{ plugin_total; add_to_total; };\n"
    builder.add_code(loader, """
        void *dlopen(const char *, int), *dlsym(void *, const char *);
        extern int plugin_total;""")
    builder.add_report(loader, "plugin", """
        void *plugin = dlopen("./plugin.so", 2 /* RTLD_NOW */);
        printf("plugin %d\\n", plugin ? ((int (*)(void))dlsym(plugin, "run_plugin"))() : -1);
        printf("plugin total %d\\n", plugin_total);""")


def define_versions(builder, unit, name):
    """Defines `name`@`name`_1 and `name`@@`name`_2 in `unit`. Returns the linker option."""
    for version, separator in [(1, "@"), (2, "@@")]:
        builder.add_code(unit, f"""
            int {name}_v{version}(void) {{ return {version}; }}
            __asm__(".symver {name}_v{version}, {name}{separator}{name}_{version}");""")
    builder.other_files[f"{name}.map"] = (
        f"{name}_1 {{ local: {name}_v1; {name}_v2; }};\n{name}_2 {{ }} {name}_1;\n")
    return f"-Wl,--version-script={name}.map"


def import_versions(builder, unit, name):
    """Returns a statement for `unit` that calls the old and the default version of `name`."""
    builder.add_code(unit, f"""
        int {name}(void), {name}_old(void);
        __asm__(".symver {name}_old, {name}@{name}_1");""")
    return f'printf("{name} %d %d\\n", {name}_old(), {name}());'


def add_versioned_dependency(builder):
    [unit] = builder.choose_units(1)
    builder.dependency_options.append(define_versions(builder, "dependency", "get_format"))
    builder.add_report(unit, "format", import_versions(builder, unit, "get_format"))


def add_versioned_exports(builder):
    [unit] = builder.choose_units(1)
    builder.link_options.append(define_versions(builder, unit, "get_protocol"))
    builder.host_statements.append(import_versions(builder, "host", "get_protocol"))


def add_interposition(builder):
    """The executable redefines symbols of a shared library; either one may be the target."""
    [callee], [caller] = builder.choose_units(1), builder.choose_units(1)
    if builder.kind == "shared":
        interposer, reporter = "host", "main"
    else:
        interposer, reporter, callee, caller = callee, caller, "dependency", "dependency"
    builder.add_code(callee, "int quota = 10;\nint get_limit(void) { return 1; }")
    builder.add_code(caller, """
        extern int quota;
        int get_limit(void);
        int get_capacity(void) { return quota + get_limit(); }""")
    builder.add_code(interposer, "int quota = 20;\nint get_limit(void) { return 2; }")
    builder.add_code(reporter, "int get_capacity(void);")
    builder.add_report(reporter, "capacity", 'printf("capacity %d\\n", get_capacity());')


def add_missing_import(builder):
    """The dependency in runtime/ lacks run_extension, so the program needs lazy binding."""
    [unit] = builder.choose_units(1)
    builder.add_code("dependency", """
        #ifdef RUNTIME
        int has_extension(void) { return 0; }
        #else
        int has_extension(void) { return 1; }
        int run_extension(void) { return 7; }
        #endif""")
    builder.add_code(unit, "int has_extension(void), run_extension(void);")
    builder.add_report(unit, "extension",
                       'printf("extension %d\\n", has_extension() ? run_extension() : -1);')


def add_thread_locals(builder):
    owner, user = builder.choose_units(2)
    alignment = builder.random.choice([8, 64, 256])
    builder.add_code(owner, f"""
        __thread int thread_counter = {builder.choose_value()};
        __thread _Alignas({alignment}) char thread_buffer[24];""")
    builder.add_code(user, f"""
        extern __thread int thread_counter;
        extern __thread char thread_buffer[24];
        int pthread_create(unsigned long *, const void *, void *(*)(void *), void *);
        int pthread_join(unsigned long, void **);
        static void *print_thread_state(void *argument) {{
            static __thread int call_count;
            volatile unsigned long address = (unsigned long)thread_buffer;
            printf("thread %d %d %d %lu\\n", ++thread_counter, ++thread_buffer[23], ++call_count,
                   address % {alignment});
            return argument;
        }}""")
    builder.add_report(user, "threads", """
        unsigned long thread;
        print_thread_state(0);
        if (pthread_create(&thread, 0, print_thread_state, 0) == 0) pthread_join(thread, 0);
        print_thread_state(0);""")


def list_supported_features(builder):
    features = [add_archive_constructor, add_weak_override, add_weak_reference,
                add_duplicate_definitions, add_constructors, add_unit_level, add_no_lto_unit,
                add_wrapping_overflow, add_unsigned_char, add_stack_protector, add_fortify,
                add_start_stop_section, add_defsym, add_wrap, add_thread_locals]
    if builder.compiler == "gcc":
        features.append(add_fixed_register)
    if builder.linker in ("bfd", "lld"):
        features.append(add_script_fragment)
    if not builder.kind.startswith("static"):
        features += [add_plugin, add_versioned_dependency, add_interposition, add_missing_import]
    return features


def add_entry_point(builder):
    builder.random.shuffle(builder.statements)
    name = "run_target" if builder.kind == "shared" else "main"
    body = "".join(f"    {statement}\n" for statement in builder.statements)
    builder.add_code("main", f"int {name}(void) {{\n{body}    return "
                             f"{builder.random.randrange(4)};\n}}")
    if builder.kind == "shared":
        builder.add_code("host", f"""
            int run_target(void);
            int main(void) {{ {" ".join(builder.host_statements)} return run_target(); }}""")


def format_build_script(builder, target):
    _, compile_options, link_options = OUTPUT_KINDS[builder.kind]
    commands, inputs = [], []
    for unit in OBJECT_UNITS + [name for name in ARCHIVE_MEMBERS if name in builder.sources]:
        commands.append([builder.compiler, builder.level, compile_options,
                         *builder.unit_options[unit], f"-c {unit}.c"])
        if unit in OBJECT_UNITS:
            inputs.append(f"{unit}.o")
            continue
        commands.append([f"ar rcs lib{unit}.a {unit}.o"])
        if unit in builder.whole_archives:
            inputs.append(f"-Wl,--whole-archive lib{unit}.a -Wl,--no-whole-archive")
        else:
            inputs.append(builder.random.choice([f"lib{unit}.a", f"-L. -l{unit}"]))
    if "dependency" in builder.sources:
        command = ["gcc -shared -fPIC dependency.c", *builder.dependency_options]
        commands.append([*command, "-o libdependency.so"])
        inputs.append(f"-L. -ldependency {RPATH}")
        if add_missing_import in builder.features:
            commands += [["mkdir -p runtime"], [*command, "-DRUNTIME -o runtime/libdependency.so"]]
    if "plugin" in builder.sources:
        commands.append(["gcc -shared -fPIC plugin.c -o plugin.so"])
    commands.append([builder.compiler, LINKERS[builder.linker], link_options,
                     *builder.link_options, *inputs, "-o", target])
    if builder.kind == "shared":
        commands.append([f"gcc host.c -L. -ltarget {RPATH} -o app"])
    return "".join(" ".join(filter(None, command)) + "\n" for command in [["set -e"], *commands])


def generate_program(seed):
    builder = ProgramBuilder(seed)
    builder.features = builder.random.sample(list_supported_features(builder),
                                             builder.random.randint(3, 6))
    if builder.kind == "shared":
        builder.features += [
            feature for feature in (add_versioned_exports, add_interposition)
            if builder.random.random() < 0.5 and feature not in builder.features]
    # These options change the symbol tables and dynamic tags that validation reads.
    builder.link_options += builder.random.choice(
        [[], [], [], [], ["-Wl,-x"], ["-s"], ["-Wl,--hash-style=both"], ["-Wl,--as-needed"]])
    for unit in OBJECT_UNITS:
        builder.add_code(unit, f"static int call_total = {builder.choose_value()};")
        builder.add_report(unit, unit, f'printf("{unit} %d\\n", ++call_total);')
    for add_feature in builder.features:
        add_feature(builder)
    add_entry_point(builder)
    target = "libtarget.so" if builder.kind == "shared" else "app"
    files = {f"{unit}.c": PRELUDE + code for unit, code in builder.sources.items()}
    files |= {**builder.other_files, "build.sh": format_build_script(builder, target)}
    feature_names = [feature.__name__.removeprefix("add_") for feature in builder.features]
    return GeneratedProgram(files, target, " ".join(filter(None, [
        builder.compiler, builder.level, builder.kind, builder.linker, *feature_names])))


if __name__ == "__main__":
    program = generate_program(int(sys.argv[1]))
    Project(sys.argv[2]).write(program.files)
    print(f"{program.description}\nbuild: sh build.sh\nrun: {RUN_COMMAND}")
