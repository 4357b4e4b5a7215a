#include "build/archiver.h"

namespace tare {
namespace {

/// The index of LTO objects takes the archiver, or the plugin, of the compiler that made them.
Words find_archiver(const Step &unit, Replay &replay) {
  if (replay.is_clang(unit)) {
    const std::string llvm_archiver = replay.companion(unit, "llvm-ar");
    return {is_file(llvm_archiver) ? llvm_archiver : replay.companion(unit, "ar")};
  }
  const std::string plugin = replay.ask(unit, "-print-file-name=liblto_plugin.so");
  return Words{replay.companion(unit, "ar")} +
         (is_file(plugin) ? Words{"--plugin", plugin} : Words());
}

} // namespace

Words get_archiver_command(const std::vector<const Step *> &units, Replay &replay) {
  // Binutils 2.26 accepts an operation without a dash only as the first argument.
  return (units.empty() ? Words{"ar"} : find_archiver(*units.front(), replay)) + Words{"-qcs"};
}

} // namespace tare
