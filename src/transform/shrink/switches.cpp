// Ranked on ed, bzip2, dash and gzip, and checked on Lua and make. Switches that would use more
// stack, such as -fno-optimize-sibling-calls, are left out.
#include "transform/shrink/switches.h"

namespace tare {

std::vector<std::string_view> get_optimizer_switches(bool is_clang) {
  if (is_clang) {
    constexpr std::string_view usual =
        "-mllvm -enable-load-pre=false -mllvm -enable-pre=false -mllvm -disable-machine-licm "
        "-mllvm -disable-lsr -mllvm -disable-block-placement -mllvm -disable-licm-promotion";
    return {usual,
            "-fno-omit-frame-pointer",
            "-mllvm -inline-threshold=15",
            "-mllvm -phi-node-folding-threshold=0",
            "-fno-jump-tables",
            "-fno-unroll-loops",
            "-fno-vectorize -fno-slp-vectorize"};
  }
  return {"-fipa-pta -fno-jump-tables -fno-partial-inlining -fno-move-loop-invariants "
          "-fno-tree-loop-optimize -fno-tree-loop-im -fno-tree-dominator-opts -fno-thread-jumps "
          "-fno-tree-tail-merge -fno-caller-saves -fno-ssa-phiopt -fno-reorder-functions "
          "-fno-tree-forwprop -fno-tree-fre "
          "-fno-shrink-wrap -fno-forward-propagate --param=uninlined-function-insns=4 "
          "--param=logical-op-non-short-circuit=0 --param=sink-frequency-threshold=100 "
          "--param=max-inline-functions-called-once-insns=100000 "
          "--param=max-inline-functions-called-once-loop-depth=100 "
          "--param=large-function-insns=100000",
          "-fjump-tables --param=case-values-threshold=12",
          "-fno-code-hoisting",
          "--param=gcse-cost-distance-ratio=2",
          "-fno-builtin-printf -fno-builtin-fprintf -fno-builtin-fputs",
          "-fthread-jumps",
          "-ftree-dominator-opts",
          "-fno-omit-frame-pointer",
          "-ftree-slp-vectorize",
          "-fno-tree-coalesce-vars",
          "-fforward-propagate",
          "-fcaller-saves",
          "--param=uninlined-function-insns=8",
          "-ftree-forwprop",
          "-ftree-fre",
          "-fno-cprop-registers",
          "-ftree-loop-im",
          "-fno-tree-slsr",
          "-fno-rerun-cse-after-loop",
          "-fno-expensive-optimizations",
          "-fssa-phiopt",
          "-fno-if-conversion",
          "-fshrink-wrap",
          "-ftree-loop-optimize",
          "-ftree-tail-merge",
          "-fno-ipa-sra",
          "-fno-inline-small-functions"};
}

} // namespace tare
