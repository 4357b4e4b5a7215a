// The linker rows of the option table. Names and value syntax follow `--help` of GNU ld and gold
// 2.40, lld 19 and mold 1.10. An option without a value needs a row only if it has a trait, an
// alias or a group, or if its name could be mistaken for a one-letter option with a joined value.
#include "toolchain/option_table.h"

namespace tare {

std::span<const LinkerOptionRow> get_linker_option_rows() {
  using namespace linker_trait;
  // clang-format off
  static constexpr LinkerOptionRow rows[] = { // NOLINT(modernize-avoid-c-arrays)
    {"help target-help version thinlto-index-only lto:thinlto-index-only", ProducesNoOutput},
    {"Map dependency-file out-implib print-symbol-counts print-archive-stats print-symbol-order "
     "why-extract reproduce opt-remarks-filename thinlto-cache-dir", TakesValue | WritesFile},
    {"time-trace save-temps lto-obj-path thinlto-emit-imports-files thinlto-emit-index-files "
     "lto:cache-dir lto:dwo_dir lto:obj-path lto:opt-remarks-filename lto:save-temps lto:stats-file "
     "lto:thinlto-emit-imports-files lto:time-trace lto:info-output-file lto:ir-dump-directory "
     "lto:pass-remarks-output lto:lto-pass-remarks-output lto:lto-stats-file", WritesFile},
    {"strip-all|s strip-debug|S strip-debug-gdb strip-debug-non-line", Strips},
    {"discard-all|x discard-locals|X", Strips, "discard"},
    {"discard-none", 0, "discard"},
    {"retain-symbols-file", TakesValue | Strips},

    // Files and directories.
    {"output|o default-script|dT mri-script|c sysroot chroot directory|C error-handling-script "
     "symbol-ordering-file section-ordering-file call-graph-ordering-file incremental-base in-implib "
     "lto-sample-profile lto-cs-profile-file Y", TakesValue},
    {"library-path|L script|T just-symbols|R version-script dynamic-list export-dynamic-symbol-list "
     "rpath-link plugin load-pass-plugin remap-inputs remap-inputs-file", TakesValue | Accumulates},

    // Names.
    {"entry|e init fini soname|h dynamic-linker|I task-link version-exports-section",
     TakesValue | HasLiteralValue},
    {"library|l rpath auxiliary|f filter|F audit depaudit|P undefined|u undefined-glob "
     "require-defined defsym wrap trace-symbol|y export-dynamic-symbol exclude-libs keep-unique "
     "ignore-unresolved-symbol lto-known-safe-vtables warn-backrefs-exclude",
     TakesValue | HasLiteralValue | Accumulates},

    // Keywords and numbers.
    {"z m a assert architecture|A gpsize|G optimize|O oformat hash-style hash-size icf icf-iterations "
     "image-base Tbss Tdata Ttext Ttext-segment Trodata-segment Tldata-segment sort-section "
     "spare-dynamic-tags orphan-handling compress-debug-sections ctf-share-types max-cache-size "
     "build-id-chunk-size-for-treehash build-id-min-file-size-for-treehash debug fuse-ld "
     "hash-bucket-empty-fraction incremental-patch rosegment-gap split-stack-adjust-size "
     "stub-group-size target2 thread-count thread-count-initial thread-count-middle "
     "thread-count-final android-memtag-mode error-limit opt-remarks-format opt-remarks-passes "
     "opt-remarks-hotness-threshold rsp-quoting thinlto-cache-policy time-trace-granularity",
     TakesValue | HasLiteralValue},
    {"format|b section-start compress-sections plugin-opt", TakesValue | HasLiteralValue | Accumulates},
    {"mllvm", TakesValue | HasLiteralValue},

    // Alternative values of one setting.
    {"unresolved-symbols", TakesValue | HasLiteralValue, "undefined-symbols"},
    {"no-undefined z:defs z:undefs warn-unresolved-symbols", 0, "undefined-symbols"},
    {"pack-dyn-relocs", TakesValue | HasLiteralValue, "packed-relocations"},
    {"z:pack-relative-relocs", 0, "packed-relocations"},
    {"z:now z:lazy", 0, "binding"},
    {"z:text z:textoff", 0, "text-relocations"},
    {"z:separate-code z:separate-loadable-segments rosegment nmagic|n omagic|N", 0, "segment-layout"},
    {"z:execstack z:execstack-if-needed", 0, "executable-stack"},
    {"z:muldefs allow-multiple-definition", 0, "multiple-definitions"},
    {"enable-new-dtags disable-new-dtags", 0, "new-dtags"},
    {"Bsymbolic Bsymbolic-functions Bsymbolic-non-weak Bsymbolic-non-weak-functions Bno-symbolic",
     0, "symbolic"},
    {"pie|pic-executable static-pie shared|Bshareable relocatable|r|i Ur", 0, "output-kind"},
    {"lto-O0 lto-O1 lto-O2 lto-O3", 0, "lto-level"},

    // Without a value, or with an optional one after `=`.
    {"Bstatic|dn|non_shared|static Bdynamic|dy|call_shared start-group|( end-group|) start-lib end-lib "
     "push-state pop-state whole-archive as-needed", Accumulates},
    {"export-dynamic|E print-map|M emit-relocs|q trace|t gc-sections gc-keep-exported build-id "
     "eh-frame-hdr ld-generated-unwind-info relax accept-unknown-input-arch add-needed "
     "allow-shlib-undefined android-memtag-heap android-memtag-stack apply-dynamic-relocs be8 "
     "call-graph-profile-sort check-sections cmse-implib color-diagnostics copy-dt-needed-entries "
     "cref ctf-variables ctors-in-init-array debug-names dynamic-list-data dynamic-list-cpp-new "
     "dynamic-list-cpp-typeinfo embedded-relocs emit-stub-syms enable-non-contiguous-regions "
     "enable-non-contiguous-regions-warnings error-unresolved-symbols execute-only fat-lto-objects "
     "fatal-warnings fix-arm1176 fix-cortex-a8 fix-cortex-a53-835769 fix-cortex-a53-843419 fix-v4bx "
     "fix-v4bx-interworking flto flto-partition force-exe-suffix force-group-allocation fork "
     "fortran-common incremental long-plt lto map-whole-files merge-exidx-entries mmap-output-file "
     "optimize-bb-jumps package-metadata repro threads undefined-version unique "
     "use-android-relr-tags verbose warn-backrefs", 0},
  };
  // clang-format on
  return rows;
}

} // namespace tare
