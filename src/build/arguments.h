// What the words of a compiler's or linker's command line mean.
#pragma once

#include "build/recording.h"

#include <optional>

namespace tare {

enum class Tool : std::uint8_t { Compiler, Linker, Archiver, Wrapper, Other };

/// Goes by the file name, which may have a target in front and a version behind.
Tool tool_named(const std::string &path);
/// A command from the compiler's name on. A wrapper's words, its settings among them, come first.
Words without_wrappers(const Words &command);

/// The language as -x names it; empty if the file is no source.
std::string language_by_suffix(const std::string &source, const std::string &tool);

/// Splits flags into options, each with the value that follows it. A file name stands alone.
std::vector<Words> options_in(const Words &flags);
/// Whether an option matters only to the link.
bool is_for_linking(const Words &option);

/// The steps of one call of a compiler or linker: a compile for each source, and then the link if
/// there is one. Only those files are filled in that the words name. `call` has the directory, the
/// tool and the environment. A call that makes no object or linked file has no steps.
std::vector<Step> steps_of_call(const Step &call, const Words &arguments);

/// `step` without the options that write another file than the one that a final -o names. Its
/// inputs keep pointing at their flags. The result of steps_of_call has no such option.
Step remove_file_writing_options(Step step);

/// Replaces each `@file` with the words in it.
Words expand_response_files(const Words &words, const std::string &directory);

/// The words that a link passes to the linker itself.
Words linker_words(const Step &link);
/// The values that those give to an option, named by any alias without its dashes. The value of an
/// option that takes none is empty.
Words linker_values(const Step &link, Choices names);
inline bool linker_option(const Step &link, Choices names) {
  return !linker_values(link, names).empty();
}

bool collects_sections(const Step &link);
inline bool uses_lto(const Step &step) {
  return last_with_prefix(step.flags, {"-flto", "-fno-lto"}).starts_with("-flto");
}
/// Makes a program load a library, given as a path or with -l, whether or not it uses it.
inline std::string flag_to_load(const std::string &library) {
  return "-Wl,--push-state,--no-as-needed," + library + ",--pop-state";
}

/// Turns flags for a compiler into those for a link's tool, which may be the linker itself.
Words flags_for(const Step &link, const Words &flags);

} // namespace tare
