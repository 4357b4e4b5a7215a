#include "toolchain/file_writing_options.h"

#include "toolchain/compiler_options.h"

#include <re2/re2.h>

namespace tare {
namespace {

using Replacements = std::vector<std::optional<std::string>>;

bool is_file_writing_compiler_option(const Words &option) {
  return get_compiler_option_info(option).has_any(compiler_trait::WritesFile);
}

/// For GCC's cc1 and `clang -cc1`, which share the driver's table.
Replacements filter_frontend_words(const Words &words) {
  Replacements replacements;
  bool follows_dependency_option = false;
  for (const Words &option : split_compiler_options(words)) {
    // Unlike the driver's, the -MD and -MMD of cc1 take the name of the file.
    const bool is_removed = is_file_writing_compiler_option(option) ||
                            (follows_dependency_option && !option.front().starts_with('-'));
    follows_dependency_option = is_any(option.front(), {"-MD", "-MMD"});
    for (const std::string &word : option) {
      replacements.push_back(is_removed ? std::nullopt : std::optional(word));
    }
  }
  return replacements;
}

/// LLVM takes an option's value after `=`, or from the next word.
Replacements filter_backend_words(const Words &words) {
  Replacements replacements(words.begin(), words.end());
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (is_file_writing_option(parse_linker_options({"-mllvm", words[index]}).front())) {
      replacements[index].reset();
      if (index + 1 < words.size() && !words[index + 1].starts_with('-')) {
        replacements[++index].reset();
      }
    }
  }
  return replacements;
}

/// For GNU as, which parses with getopt_long_only: a long option has one or two dashes and may be
/// abbreviated, and one-letter options may precede -a in one word.
Replacements filter_assembler_words(const Words &words) {
  static const RE2 listing("(?:-|(-[DJKLMRWXZfvw]+)|--)a[cdghilmns]*(?:=.*)?", RE2::Latin1);
  static const RE2 dependency_file("(?:--?MD|--M)(=.*)?", RE2::Latin1);
  Replacements replacements(words.begin(), words.end());
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (std::string other_options; RE2::FullMatch(words[index], listing, &other_options)) {
      replacements[index] = other_options.empty() ? std::nullopt : std::optional(other_options);
    } else if (std::string value; RE2::FullMatch(words[index], dependency_file, &value)) {
      replacements[index].reset();
      if (value.empty() && index + 1 < words.size()) {
        replacements[++index].reset();
      }
    }
  }
  return replacements;
}

} // namespace

bool is_file_writing_option(const LinkerOption &option) {
  return option.has_any(linker_trait::WritesFile) || option.name == "output";
}

void erase_file_writing_options(std::vector<Words> &options, bool is_direct_link) {
  erase_linker_options(options, is_direct_link, is_file_writing_option);
  if (is_direct_link) {
    return;
  }
  for (Words &option : options) {
    if (!option.empty() && is_file_writing_compiler_option(option)) {
      option.clear();
    }
  }
  filter_forwarded_words(options, Subtool::Preprocessor, filter_frontend_words);
  filter_forwarded_words(options, Subtool::Frontend, filter_frontend_words);
  filter_forwarded_words(options, Subtool::Backend, filter_backend_words);
  filter_forwarded_words(options, Subtool::Assembler, filter_assembler_words);
}

} // namespace tare
