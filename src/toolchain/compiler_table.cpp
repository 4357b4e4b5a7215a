// The compiler rows of the option table. Names and value syntax follow `gcc --help=CLASS` and
// `clang --help-hidden`. The LTO and size columns were measured with GCC 12 and Clang 19 with lld.
#include "toolchain/option_table.h"

namespace tare {

std::span<const CompilerOptionRow> get_compiler_option_rows() {
  using namespace compiler_trait;
  using enum MergePolicy;
  constexpr CompilerTraits preprocessor = ResolvedBeforeLto | Accumulates;
  constexpr CompilerTraits language = ChangesMeaning | ResolvedBeforeLto;
  constexpr CompilerTraits machine = ChangesMeaning | SelectsTarget | RepeatOnLtoLink;
  constexpr CompilerTraits runtime = ChangesMeaning | RepeatOnLtoLink;
  // clang-format off
  static constexpr CompilerOptionRow rows[] = { // NOLINT(modernize-avoid-c-arrays)
    // The driver.
    {"-o*", TakesValue | NamesOutput | Accumulates, Drop},
    {"-x* -wrapper -working-directory -ccc-install-dir -ccc-gcc-name -objc-isystem -objcxx-isystem",
     TakesValue | Accumulates, Drop},
    {"-object-file-name", TakesValue | NoEffectOnCode, Drop},
    {"-c -pipe -v -pass-exit-codes -no-canonical-prefixes -canonical-prefixes -Qunused-arguments "
     "--start-no-unused-arguments --end-no-unused-arguments -fintegrated-cc1 -objcmt-*",
     NoEffectOnCode, Drop},
    {"- -E -S -M -MM -fsyntax-only -### --version --help --target-help -dumpversion -dumpfullversion "
     "-dumpmachine -dumpspecs --precompile --analyze -print-* --print-* -cc1*", ProducesNoObject, Drop},

    // Other files than the output. Some of these are options of `clang -cc1`, which -Xclang passes.
    {"-MF* -MT* -MQ* -MJ* -aux-info -dumpbase -dumpbase-ext -dumpdir --dump -serialize-diagnostics "
     "--serialize-diagnostics -dependency-file --dependency-file -dependency-dot "
     "-module-dependency-dir -gen-cdb-fragment-path -header-include-file -diagnostic-log-file "
     "-serialize-diagnostic-file -opt-record-file -opt-record-format -opt-record-passes "
     "-stack-usage-file -split-dwarf-output -coverage-notes-file",
     TakesValue | WritesFile | NoEffectOnCode | Accumulates, Drop},
    {"-M* -sys-header-deps -save-temps --save-temps -save-stats --save-stats -stats-file -time "
     "-ftime-trace* -fproc-stat-report -fdump-* -fopt-info* -fdeps-* -fsave-optimization-record "
     "-foptimization-record-* -fstack-usage -fcallgraph-info -fprofile-note -fcrash-diagnostics-dir "
     "-fthin-link-bitcode -fmodule-output -fmodules-cache-path -fdiagnostics-format=json-file "
     "-fdiagnostics-format=sarif-file -fdiagnostics-add-output -fdiagnostics-set-output",
     WritesFile | NoEffectOnCode | Accumulates, Drop},

    // Options for the programs that the driver runs.
    {"-Xclang", TakesValue | ChangesMeaning | BreaksClangLto | Accumulates, MustAgree},
    {"-mllvm", TakesValue | ChangesMeaning | RepeatOnLtoLink, MustAgree},
    {"-Xassembler", TakesValue | ChangesMeaning | BreaksClangLto | Accumulates, IfAny},
    {"-Wa,*", ChangesMeaning | BreaksClangLto | Accumulates, IfAny},
    {"-Wa,--noexecstack", Hardens | ResolvedBeforeLto, IfAny},
    {"--config -resource-dir -F* -b -Xanalyzer -Xarch_device -Xarch_host -Xcuda-fatbinary "
     "-Xcuda-ptxas -Xopenmp-target -mmlir", TakesValue | runtime | Accumulates, MustAgree},

    // The link. A direct link's -m, -soname and -Map are here so that their values are not inputs.
    {"-l* -L* -T* -Ttext -Tdata -Tbss -u* -z* -e -h -R -rpath -Xlinker",
     TakesValue | LinkOnly | Accumulates, Drop},
    {"-Wl,* -s -r -pie -no-pie -rdynamic -nostdlib -nostdlib++ -nostartfiles -nodefaultlibs -nolibc "
     "-shared* -static* -export-dynamic -rtlib --rtlib -unwindlib --unwindlib",
     LinkOnly | Accumulates, Drop},
    {"-fuse-ld", LinkOnly, Drop, "linker"},
    {"--ld-path", LinkOnly | Accumulates, Drop, "linker"},
    {"-m -soname", TakesValue | Accumulates, Drop},
    {"-Map --Map", TakesValue | WritesFile | Accumulates, Drop},

    // Diagnostics and debug info.
    {"-W* -w -R* -H -pedantic -pedantic-errors "
     "-fdiagnostics-* -fmessage-length -fcolor-diagnostics -fansi-escape-codes -fcaret-diagnostics "
     "-fshow-* -fmax-errors -ferror-limit -fmacro-backtrace-limit -ftemplate-backtrace-limit "
     "-ftemplate-depth* -fconstexpr-* -fbracket-depth -fmax-include-depth -ftabstop -fanalyzer* "
     "-ftrack-macro-expansion -fspell-checking -felide-type -fpretty-templates -fcrash-diagnostics* "
     "-ftime-report* -fmem-report* -fverbose-asm -frandom-seed -fdebug-prefix-map -fprofile-prefix-map "
     "-fcoverage-prefix-map -fdebug-compilation-dir -ffile-compilation-dir -fpch-* "
     "-fpreprocessed -fdirectives-only -fworking-directory -fcanonical-system-headers -fmodule-mapper",
     NoEffectOnCode | Accumulates, Drop},
    {"-g* -fvar-tracking* -fdebug-* -feliminate-unused-debug-* -femit-class-debug-always "
     "-femit-struct-debug-* -fstandalone-debug -flimit-debug-info -fmerge-debug-strings "
     "-fdwarf2-cfi-asm -fsplit-dwarf-inlining", Accumulates, Drop},
    {"-gcc-toolchain", TakesValue | machine, MustAgree},

    // The preprocessor.
    {"-D* -U* -I* -isystem* -iquote* -idirafter* -imacros* -include* -iprefix* -iwithprefix* "
     "-iwithprefixbefore*", TakesValue | preprocessor | AffectsParsing, Drop},
    {"-A* -include-pch -imultilib -imultiarch -ivfsoverlay -vfsoverlay -isystem-after "
     "-cxx-isystem -stdlib++-isystem -iwithsysroot -iframework -iframeworkwithsysroot "
     "-fmodules-user-build-path -Xpreprocessor", TakesValue | preprocessor, Drop},
    {"-isysroot*", TakesValue | preprocessor, IfAll},
    {"-Wp,-D* -Wp,-U*", preprocessor | AffectsParsing, Drop},
    {"-fmacro-prefix-map -ffile-prefix-map", preprocessor | AffectsParsing | NoEffectOnCode, Drop},
    {"-Wp,* -undef -C -CC -P -emit-pch", preprocessor, Drop},
    {"-nostdinc -nostdinc++ -nostdlibinc -nobuiltininc -stdlib --stdlib", preprocessor, IfAll},
    {"-pthread", preprocessor | AffectsParsing | SelectsTarget, IfAny},

    // The language. A merge chooses one standard and one signedness of char by itself.
    {"-std -ansi", language | AffectsParsing | Accumulates, Drop},
    {"-funsigned-char -fno-signed-char", language | AffectsParsing | Accumulates, Drop},
    {"-fsigned-char -fno-unsigned-char", language | AffectsParsing | Accumulates, IfAll},
    {"-fms-extensions -fblocks -fcommon -fexceptions", language | AffectsParsing, IfAny},
    {"-fplan9-extensions -flax-vector-conversions -fdollars-in-identifiers -fdeclspec", language, IfAny},
    {"-fgnu89-inline -fno-asm -fvisibility", language | AffectsParsing, IfAll},
    {"-fshort-enums -fno-short-enums -fshort-wchar -fno-short-wchar -trigraphs",
     language | AffectsParsing, MustAgree},
    {"-fpack-struct", language | AffectsParsing | Accumulates, MustAgree},
    {"-fexec-charset -fwide-exec-charset -finput-charset -fsso-struct -funsigned-bitfields "
     "-fno-signed-bitfields -fsingle-precision-constant -fstrict-flex-arrays", language, MustAgree},
    {"-fno-strict-aliasing", language, IfAny},
    {"-fstrict-aliasing", language, MustAgree},
    {"-fhosted", ResolvedBeforeLto, IfAll},
    // Only C++ has these, and only C is merged.
    {"-frtti -fchar8_t -fsized-deallocation -fvisibility-inlines-hidden -fvisibility-ms-compat",
     language | AffectsParsing, Drop},
    {"-fthreadsafe-statics -fuse-cxa-atexit -fuse-cxa-get-exception-ptr -fpermissive -faligned-new "
     "-faligned-allocation -faccess-control -fcheck-new -fconcepts* -fcoroutines* -fmodules* "
     "-felide-constructors -fenforce-eh-specs -fext-numeric-literals -fextern-tls-init -fgnu-keywords "
     "-fimplement-inlines -fimplicit-* -fnew-inheriting-ctors -fnew-ttp-matching -fnonansi-builtins "
     "-fnothrow-opt -foperator-names -fstrict-enums -fstrong-eval-order -fabi-version "
     "-fabi-compat-version -fweak -flifetime-dse -fcxx-exceptions -fdelayed-template-parsing "
     "-fstrict-vtable-pointers -fdeclone-ctor-dtor -ffold-simple-inlines", language, Drop},

    // Assumptions of the optimizer, and conventions of code generation.
    {"-fno-builtin -fno-builtin-* -ffreestanding", ChangesMeaning | AffectsParsing, IfAny},
    {"-fwrapv -fwrapv-pointer -fno-strict-overflow -fno-delete-null-pointer-checks "
     "-fnon-call-exceptions -fno-optimize-sibling-calls -fstrict-volatile-bitfields "
     "-fno-toplevel-reorder -fno-aggressive-loop-optimizations -fstack-reuse "
     "-fno-allow-store-data-races -fno-isolate-erroneous-paths-* -fno-strict-float-cast-overflow "
     "-fno-finite-loops -fno-jump-tables -fno-tree-switch-conversion -fno-inline "
     "-fno-tree-loop-distribute-patterns -fno-omit-frame-pointer -funwind-tables "
     "-fasynchronous-unwind-tables -fno-merge-constants", ChangesMeaning, IfAny},
    {"-ftrapv -fpatchable-function-entry -finstrument-functions -finstrument-functions-*",
     ChangesMeaning, MustAgree},
    {"-fmerge-all-constants", runtime, IfAll},
    {"-fsemantic-interposition -fplt", language, IfAny},
    {"-ftls-model -fdirect-access-external-data", language, IfAll},
    {"-fPIC -fpic", ResolvedBeforeLto | AffectsParsing | Accumulates, IfAny, "pic"},
    {"-fPIE -fpie -fno-PIE -fno-pie", ResolvedBeforeLto | AffectsParsing | Accumulates, IfAll, "pic"},
    {"-ffixed-* -fsplit-stack", runtime, IfAny},
    {"-fcall-saved-* -fcall-used-* -fpcc-struct-return -freg-struct-return -fleading-underscore "
     "-femulated-tls -fno-emulated-tls -fno-gnu-unique -fstack-limit-* -fgnu-tm -pg -p",
     runtime, MustAgree},
    {"-fno-zero-initialized-in-bss", runtime | BreaksClangLto, IfAny},
    {"-fkeep-inline-functions -fkeep-static-functions -fkeep-static-consts "
     "-fkeep-persistent-storage-variables", language, IfAny},
    {"-fbasic-block-sections", ChangesMeaning | BreaksClangLto, MustAgree},
    {"-fwhole-program -flive-patching", ChangesMeaning | BreaksGccLto, MustAgree},
    {"-falign-functions", ChangesMeaning | IgnoredByGccForSize, IfAny},
    {"-falign-loops", ChangesMeaning | IgnoredByGccForSize | IgnoredByClangForSize | BreaksClangLto, IfAny},
    {"-falign-jumps -falign-labels", ChangesMeaning | IgnoredByGccForSize, IfAny},
    {"-ffunction-sections -fdata-sections -funique-section-names -fstack-size-section",
     RepeatOnLtoLink, IfAll},

    // Floating point.
    {"-ffast-math", ChangesMeaning | FastMath | AffectsParsing, MustAgree},
    {"-funsafe-math-optimizations -ffinite-math-only -fassociative-math -freciprocal-math "
     "-fno-signed-zeros -fcx-limited-range -fno-honor-nans -fno-honor-infinities -fapprox-func",
     ChangesMeaning | FastMath, MustAgree},
    {"-fno-math-errno -fno-trapping-math", ChangesMeaning | FastMath, IfAll},
    {"-frounding-math -fsignaling-nans -ffp-contract=off", ChangesMeaning, IfAny},
    {"-ffp-contract -ffp-model -ffp-exception-behavior -ffp-eval-method -ffloat-store "
     "-fexcess-precision -fdenormal-fp-math -fcx-fortran-rules", ChangesMeaning, MustAgree},

    // Hardening and instrumentation.
    {"-fstack-protector -fstack-protector-strong -fstack-protector-all -fstack-protector-explicit",
     Hardens | AffectsParsing, IfAny, "stack-protector"},
    {"-fcf-protection", Hardens | AffectsParsing, IfAny},
    {"-fstack-clash-protection -ftrivial-auto-var-init -fharden-*", Hardens, IfAny},
    {"-fstack-check -fzero-call-used-regs -fhardened", Hardens | RepeatOnLtoLink, IfAny},
    {"-mbranch-protection -msign-return-address -mharden-sls -mindirect-branch "
     "-mindirect-branch-register -mindirect-branch-cs-prefix -mfunction-return -mretpoline "
     "-mspeculative-load-hardening -mlvi-cfi -mlvi-hardening",
     Hardens | SelectsTarget | RepeatOnLtoLink, IfAny},
    {"-fcf-protection=none", Hardens | AffectsParsing, IfAll},
    {"-ftrivial-auto-var-init=uninitialized -fzero-call-used-regs=skip", Hardens, IfAll},
    {"-mbranch-protection=none -msign-return-address=none -mharden-sls=none -mindirect-branch=keep "
     "-mfunction-return=keep", Hardens | SelectsTarget | RepeatOnLtoLink, IfAll},
    {"-fsanitize*", machine | Hardens | Accumulates, MustAgree},
    {"-fopenmp -fopenmp-* -fopenacc", machine, IfAny},
    {"--coverage -coverage -fprofile-arcs -ftest-coverage -fprofile-generate -fprofile-update "
     "-fprofile-instr-generate -fcoverage-mapping", runtime | Accumulates, MustAgree},
    // A profile describes the original translation units.
    {"-fprofile-use -fprofile-instr-use -fprofile-sample-use -fauto-profile -fprofile-correction "
     "-fbranch-probabilities -fprofile-partial-training", Accumulates, Drop},

    // The target.
    {"-m*", machine | Accumulates, MustAgree},
    {"-march -mcpu -mmcu -mfpu -mfloat-abi -mabi -msse* -mavx* -mssse3 -mfma -maes -mpclmul -mbmi "
     "-mbmi2 -mpopcnt -msha -mlzcnt -mf16c", machine | AffectsParsing, MustAgree},
    {"-m32 -m64 -mx32 -m16", machine | AffectsParsing, MustAgree, "word-size"},
    {"-mthumb -marm", machine | AffectsParsing, MustAgree, "instruction-set"},
    {"-mcmodel -mfpmath -mtls-dialect -mregparm -mpreferred-stack-boundary -malign-data "
     "-mavx256-split-* -msse2avx -msseregparm", machine, MustAgree},
    {"-mtune -momit-leaf-frame-pointer -maccumulate-outgoing-args", machine, IfAll},
    {"-mthread-model -meabi -G* -arch", TakesValue | machine, MustAgree},
    {"-target --sysroot", TakesValue | machine, MustAgree},
    {"--target --gcc-toolchain --gcc-install-dir", machine, MustAgree},
    {"-B* -specs --specs", TakesValue | machine | Accumulates, MustAgree},

    // Optimizations that preserve meaning.
    {"-O*", AffectsParsing | Accumulates, Drop},
    {"-flto -flto-* -ffat-lto-objects -fuse-linker-plugin -fdevirtualize-at-ltrans -faddrsig", 0, Drop},
    {"-fident", RepeatOnGccLtoLink, Drop},
    {"-frecord-gcc-switches -frecord-command-line", RepeatOnLtoLink | NoEffectOnCode, IfAny},
    {"--param", TakesValue, IfAll},
    {"--param=ssp-buffer-size", Hardens | RepeatOnLtoLink, IfAny},
    {"-ftree-vectorize -fvectorize", IgnoredByGccForSize, IfAll, "vectorize"},
    {"-ftree-slp-vectorize -fslp-vectorize", 0, IfAll, "slp-vectorize"},
    {"-ftree-loop-vectorize -fprefetch-loop-arrays", IgnoredByGccForSize, IfAll},
    {"-fauto-inc-dec -fbit-tests -fbranch-count-reg -fcaller-saves -fcode-hoisting "
     "-fcombine-stack-adjustments -fcompare-elim -fconserve-stack -fcprop-registers -fcrossjumping "
     "-fcse-* -fdce -fdefer-pop -fdevirtualize -fdevirtualize-speculatively -fdse -fearly-inlining "
     "-fexpensive-optimizations -fforward-propagate -ffunction-cse -fgcse* -fgraphite* "
     "-fguess-branch-probability -fhoist-adjacent-loads -fif-conversion* -findirect-inlining "
     "-finline-* -fipa-* -fira-* -fivopts -flive-range-shrinkage -floop-* -flra-remat "
     "-fmodulo-sched* -fmove-loop-* -foptimize-strlen -fpartial-inlining -fpeel-loops -fpeephole* "
     "-fpredictive-commoning -free -frename-registers -freorder-* -frerun-cse-after-loop -fsched* "
     "-fsection-anchors -fsel-sched-* -fselective-scheduling* -fshrink-wrap* -fsplit-ivs-in-unroller "
     "-fsplit-loops -fsplit-paths -fsplit-wide-types* -fssa-* -fstdarg-opt -fstore-merging "
     "-fstrength-reduce -fthread-jumps -ftracer -ftree-* -funit-at-a-time -funroll-* "
     "-funswitch-loops "
     "-fvariable-expansion-in-unroller -fvect-cost-model -fversion-loops-for-strides -fweb", 0, IfAll},
    {"-ftree-parallelize-loops", runtime, MustAgree},
  };
  // clang-format on
  return rows;
}

std::span<const LongOptionRow> get_long_option_rows() {
  using enum ValueSyntax;
  // clang-format off
  static constexpr LongOptionRow rows[] = { // NOLINT(modernize-avoid-c-arrays)
    // The driver.
    {"--assemble", "-S"}, {"--compile", "-c"}, {"--preprocess", "-E"},
    {"--output", "-o", Separate}, {"--language", "-x", Separate}, {"--prefix", "-B", Joined},
    {"--for-assembler", "-Xassembler", Separate}, {"--for-linker", "-Xlinker", Separate},
    {"--dumpbase", "-dumpbase", Separate}, {"--dumpbase-ext", "-dumpbase-ext", Separate},
    {"--dumpdir", "-dumpdir", Separate}, {"--save-temps", "-save-temps"}, {"--time", "-time"},
    {"--pipe", "-pipe"}, {"--verbose", "-v"}, {"--pass-exit-codes", "-pass-exit-codes"},
    {"--no-canonical-prefixes", "-no-canonical-prefixes"}, {"--specs", "--specs=", Joined},
    {"--sysroot", "--sysroot=", Joined}, {"--version", "--version"}, {"--help", "--help"},
    {"--target-help", "--target-help"},

    // The link.
    {"--entry", "-e", Separate}, {"--force-link", "-u", Separate},
    {"--library-directory", "-L", Joined}, {"--no-standard-libraries", "-nostdlib"},
    {"--pie", "-pie"}, {"--shared", "-shared"}, {"--static", "-static"},
    {"--static-pie", "-static-pie"}, {"--symbolic", "-symbolic"},

    // The preprocessor.
    {"--assert", "-A", Joined}, {"--define-macro", "-D", Joined}, {"--undefine-macro", "-U", Joined},
    {"--imacros", "-imacros", Separate}, {"--include", "-include", Separate},
    {"--include-barrier", "-I-"}, {"--include-directory", "-I", Joined},
    {"--include-directory-after", "-idirafter", Separate}, {"--include-prefix", "-iprefix", Separate},
    {"--include-with-prefix", "-iwithprefix", Separate},
    {"--include-with-prefix-after", "-iwithprefix", Separate},
    {"--include-with-prefix-before", "-iwithprefixbefore", Separate},
    {"--comments", "-C"}, {"--comments-in-macros", "-CC"}, {"--no-line-commands", "-P"},
    {"--no-standard-includes", "-nostdinc"}, {"--trace-includes", "-H"},
    {"--dependencies", "-M"}, {"--user-dependencies", "-MM"}, {"--write-dependencies", "-MD"},
    {"--write-user-dependencies", "-MMD"}, {"--print-missing-file-dependencies", "-MG"},

    // The compiler proper.
    {"--ansi", "-ansi"}, {"--std", "-std=", Joined}, {"--trigraphs", "-trigraphs"},
    {"--all-warnings", "-Wall"}, {"--extra-warnings", "-Wextra"}, {"--no-warnings", "-w"},
    {"--pedantic", "-pedantic"}, {"--pedantic-errors", "-pedantic-errors"},
    {"--debug", "-g"}, {"--optimize", "-O"}, {"--machine", "-m", Joined}, {"--profile", "-p"},
    {"--coverage", "--coverage"},
  };
  // clang-format on
  return rows;
}

} // namespace tare
