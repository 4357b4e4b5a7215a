"""`record` reads every spelling of an option, and a replay writes no file in the project."""
import pytest

from recorded import PROGRAM, compiled, record, shrink, steps, tree
from support import LLD

LINK_FILES = "-Wl,--dependency-file,link.d"
# The compiler, its flags for a compile and for the link, and the files that those flags write.
FILE_WRITING_BUILDS = {
    "assembler list": ("gcc", "-Wa,--noexecstack,-alh=a.lst,--MD,as.d", "", "a.lst as.d"),
    "assembler words": ("gcc", "-Xassembler --MD -Wa,as.d --for-assembler=-La=a.lst", "",
                        "a.lst as.d"),
    "assembler response file": ("gcc", "-Wa,@as.rsp", "", "a.lst"),
    "preprocessor list": ("gcc", "-Wp,-DFACTOR=7,-MMD,p.d,-MT,t", "", "p.d"),
    "preprocessor words": ("gcc", "-Xpreprocessor -MD -Xpreprocessor p.d", "", "p.d"),
    "gcc dumps": ("gcc", "-O2 -fdump-tree-original=tree --opt-info-all=info -aux-info aux "
                  "-time=times --save-t -dumpdir dump-", "", "tree info aux times dump-main.i"),
    "clang driver": ("clang-19", "-MJ entry -serialize-diagnostics dia -ftime-trace=trace"
                     " -save-stats -foptimization-record-file=remarks -fproc-stat-report=usage", "",
                     "entry dia trace main.stats remarks usage"),
    "clang -cc1": ("clang-19", "-Xclang -dependency-file -Xclang c.d -Xclang -MT -Xclang t "
                   "-Xclang -header-include-file -Xclang=headers -Xclang -stats-file=stats", "",
                   "c.d headers stats"),
    "GNU ld": ("gcc", "", "-Wl,-Ma=map,-dependency-f,link.d --for-linker=-out-implib=implib",
               "map link.d implib"),
    "gold": ("gcc", "", f"-fuse-ld=gold {LINK_FILES} --for-l --print-symbol-counts --for-l counts",
             "link.d counts"),
    "mold": ("gcc", "", f"-fuse-ld=mold {LINK_FILES} -Xlinker --Map -Xlinker map", "link.d map"),
    "lld": ("clang-19", "-flto=thin", f"{LLD} -flto=thin -Wl,--reproduce=r.tar,--why-extract=why "
            "-Wl,--print-archive-stats=archives,--thinlto-cache-dir=cache,--lto-obj-path=lto.o "
            "-Wl,--plugin-opt=stats-file=stats,--save-temps",
            "r.tar why archives cache lto.o stats"),
}


def assert_shrink_writes_only_its_output(project):
    before = tree(project)
    assert shrink(project, "app")["unit_count"] == 2
    assert project.run("./small") == "42\n"
    assert {path: state for path, state in tree(project).items()
            if not path.name.startswith("small")} == before


@pytest.mark.parametrize("name", FILE_WRITING_BUILDS)
def test_a_replay_writes_no_file_in_the_project(project, name):
    compiler, compile_flags, link_flags, written_files = FILE_WRITING_BUILDS[name]
    record(project.write({**PROGRAM, "as.rsp": "--noexecstack -al=a.lst"}), f"""
        {compiler} {compile_flags} -c main.c; {compiler} {compile_flags} -c scale.c
        {compiler} main.o {link_flags} scale.o -o app""")
    assert [file for file in written_files.split() if not (project / file).exists()] == []
    assert_shrink_writes_only_its_output(project)


@pytest.mark.parametrize("script", [
    "gcc --compile main.c --output m.o; cp scale.c s.txt; gcc --compi --lang c s.txt --output=s.o;"
    "mkdir lib; ar rc lib/libs.a s.o; gcc m.o --library-directory lib -ls -o app",
    "gcc -c --write-dep main.c scale.c; gcc main.o --for-linker=scale.o -Wl,-o,app",
    "gcc -c main.c scale.c; gcc main.o scale.o -o unused -Xlinker --output=app",
    "clang-19 -g -c main.c -o m.o -object-file-name=x; clang-19 -c scale.c -object-file-name y;"
    "clang-19 m.o scale.o -o app",
    "gcc -c main.c -oformat.o; gcc -c scale.c; gcc format.o scale.o -oapp",
], ids=["long names", "-Wl,-o", "two outputs", "-object-file-name", "-oformat"])
def test_every_spelling_is_recorded(project, script):
    record(project.write(PROGRAM), script)
    assert len(compiled(project)) == 2
    assert [step["output"] for step in steps(project, "link")] == [str(project / "app")]
    assert_shrink_writes_only_its_output(project)
