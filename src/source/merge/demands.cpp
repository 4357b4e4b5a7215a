#include "source/merge/demands.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "build/validate/linked_file.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

namespace tare::merge {
namespace {

/// In the linker's table, each symbol is followed by the file that defines it, and those that use
/// it.
void read_cross_references(const Job &job, llvm::StringRef output, const Variation &variation,
                           Replay &replay, Separate &separate) {
  NameSet merged_paths;
  NameSet merged_members;
  for (const Step *unit : job.merged) {
    const std::string path = replay.build(*unit, variation).path;
    merged_paths.insert(path);
    merged_members.insert(fs::path(path).filename());
  }
  job.recording->for_each_object(
      job.link, [&](const StepInput &input, const Step *unit, const Step *archive) {
        if (archive != nullptr && !job.unused.contains(unit) &&
            std::ranges::count(job.merged, unit) == 0) {
          merged_members.erase(fs::path(input.path).filename());
        }
      });
  for (const StepInput &input : job.link.inputs) {
    const Step *maker = job.recording->maker_of(input);
    bool is_merged = maker != nullptr && is_partial_link(*maker);
    if (is_merged) {
      job.recording->for_each_object(
          *maker, [&](const StepInput &, const Step *unit, const Step *) {
            is_merged = is_merged && std::ranges::count(job.merged, unit) != 0;
          });
    }
    if (is_merged) {
      merged_paths.insert(replay
                              .build(*maker, {.compile_flags = variation.compile_flags,
                                              .untouched = variation.untouched})
                              .path);
    }
  }
  llvm::StringRef symbol;
  for (llvm::StringRef line :
       llvm::split(output.split("Cross Reference Table").second.split("File\n").second, '\n')) {
    if (!line.starts_with(" ")) {
      std::tie(symbol, line) = line.split(' ');
      symbol = symbol.split('@').first;
    }
    const llvm::StringRef file = line.trim();
    if (file.empty()) {
      continue;
    }
    const bool is_merged =
        merged_paths.contains(std::string_view(file)) ||
        (file.ends_with(")") && file.starts_with(replay.scratch().path()) &&
         merged_members.contains(std::string_view(file.rsplit('(').second.drop_back())));
    if (!is_merged) {
      separate.demands.needed.emplace(symbol);
    }
  }
}

/// A symbol may be named by an option such as -e or --defsym, or in a script.
void read_link_words(const Job &job, NameSet &needed) {
  Words texts = linker_values(job.link, {"u", "undefined", "require-defined", "e", "entry", "init",
                                         "fini", "defsym", "export-dynamic-symbol"});
  append(texts, job.script.tokens);
  for (const std::string &text : texts) {
    for (const std::string_view name : names_in(text)) {
      needed.emplace(name);
    }
  }
}

} // namespace

Separate build_separately(const Job &job, bool own_api, Replay &replay) {
  Separate separate;
  const bool has_lto =
      std::ranges::any_of(job.merged, [](const Step *unit) { return uses_lto(*unit); });
  const bool uses_mold = replay.build(job.link, {.untouched = job.unused, .traces_link = true})
                             .trace.lists_unextracted_members;
  Variation variation{.compile_flags = has_lto ? Words{"-fno-lto"} : Words(),
                      .untouched = job.unused};
  variation.link_flags = variation.compile_flags + Words{"-Wl,--cref", "-Wl,--no-demangle"} +
                         (uses_mold ? Words{"-fuse-ld=bfd"} : Words());
  separate.built = replay.build(job.link, variation);
  if (const std::string cause = separate.built.outcome.cause(); !separate.built) {
    const bool lacks_library =
        job.target == nullptr && cause.find("undefined") != std::string::npos;
    throw Error(fmt::format(
        "the units do not build as they are: {}{}", cause,
        lacks_library ? ". Give the libraries that they need after --, as in '-- -lm'" : ""));
  }
  NameSet &needed = separate.demands.needed;
  needed = {"main", "_start", "_init", "_fini", "Reset_Handler"};
  read_cross_references(job, separate.built.outcome.output, variation, replay, separate);
  read_link_words(job, needed);
  for (const std::string &name : linker_values(job.link, {"wrap"})) {
    separate.demands.wrapped.insert(name);
    needed.insert({name, "__wrap_" + name});
  }
  separate.demands.needs_all = job.is_unlinked && !own_api;
  if (!job.is_unlinked && !own_api) {
    needed.merge(read_linked_file(separate.built.path).exports);
  }
  return separate;
}

} // namespace tare::merge
