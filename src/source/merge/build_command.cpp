#include "source/merge/build_command.h"

#include <llvm/Support/Program.h>

namespace tare::merge {
namespace {

/// The compiler's file name if PATH resolves that to the same file, and otherwise its full path.
std::string get_compiler_word(const Step &unit) {
  if (unit.tool.find('/') == std::string::npos) {
    return unit.tool;
  }
  const std::string path = path_from(unit.directory, unit.tool);
  const std::string name = fs::path(path).filename();
  const auto found = llvm::sys::findProgramByName(name);
  return found && is_same_file(*found, path) ? name : path;
}

/// Beside `source`.
std::string get_output_path(const Job &job, const fs::path &source) {
  const std::string name = job.is_unlinked         ? source.stem().string() + ".o"
                           : job.target != nullptr ? fs::path(job.target->path).filename().string()
                                                   : source.stem().string();
  return source.parent_path() / (name == source.filename() ? name + ".out" : name);
}

} // namespace

std::string format_build_command(const Job &job, const Flags &flags,
                                 const std::string &source_path) {
  const Words link_flags = job.is_unlinked ? Words() : flags.link;
  Words source{as_operand(source_path)};
  if (!source_path.ends_with(".c")) {
    source = Words{"-x", "c"} + source + (link_flags.empty() ? Words() : Words{"-x", "none"});
  }
  return shell_line(Words{get_compiler_word(*job.merged.front())} + flags.compile +
                    (job.is_unlinked ? Words{"-c"} : Words()) + source +
                    Words{"-o", as_operand(get_output_path(job, source_path))} + link_flags);
}

} // namespace tare::merge
