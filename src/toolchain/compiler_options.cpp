#include "toolchain/compiler_options.h"

#include "base/sorted.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <ranges>

namespace tare {
namespace {

using namespace compiler_trait;

struct RowMatch {
  const CompilerOptionRow *row = nullptr;
  std::size_t length = 0; ///< The number of characters of the word that the name covers.
};

class CompilerRowIndex {
public:
  CompilerRowIndex() {
    for (const CompilerOptionRow &row : get_compiler_option_rows()) {
      for (llvm::StringRef name : llvm::split(row.names, ' ')) {
        auto &rows = name.consume_back("*") ? prefixes_ : names_;
        rows.try_emplace(name, &row);
        max_length_ = std::max(max_length_, name.size());
      }
    }
  }

  [[nodiscard]] RowMatch find_longest_match(llvm::StringRef word) const {
    for (std::size_t length = std::min(word.size(), max_length_); length > 0; --length) {
      const llvm::StringRef name = word.take_front(length);
      const bool is_whole_name = length == word.size() || word[length] == '=';
      if (const CompilerOptionRow *row = is_whole_name ? names_.lookup(name) : nullptr) {
        return {row, length};
      }
      if (const CompilerOptionRow *row = prefixes_.lookup(name)) {
        return {row, length};
      }
    }
    return {};
  }

private:
  llvm::StringMap<const CompilerOptionRow *> names_;
  llvm::StringMap<const CompilerOptionRow *> prefixes_;
  std::size_t max_length_ = 0;
};

RowMatch find_compiler_row(std::string_view word) {
  static const CompilerRowIndex index;
  return index.find_longest_match(word);
}

/// The row that `word` names in full, or abbreviates. GCC accepts no `=` after an abbreviation.
const LongOptionRow *find_long_option_row(llvm::StringRef word) {
  if (!word.starts_with("--")) {
    return nullptr;
  }
  const std::string_view name = word.split('=').first;
  const LongOptionRow *abbreviated = nullptr;
  std::size_t abbreviated_count = 0;
  for (const LongOptionRow &row : get_long_option_rows()) {
    if (row.long_name == name) {
      return name.size() == word.size() || row.value_syntax != ValueSyntax::None ? &row : nullptr;
    }
    if (row.long_name.starts_with(word)) {
      abbreviated = &row;
      ++abbreviated_count;
    }
  }
  return abbreviated_count == 1 && find_compiler_row(word).row == nullptr ? abbreviated : nullptr;
}

/// GCC's translation of a long option that has no row: by its prefix, or else to an -f option.
std::string translate_long_prefix(const std::string &word) {
  if (!word.starts_with("--") || find_compiler_row(word).row != nullptr) {
    return word;
  }
  for (const auto &[prefix, short_prefix] : {std::pair("--debug=", "-g"),
                                             {"--optimize=", "-O"},
                                             {"--machine-", "-m"},
                                             {"--warn-", "-W"}}) {
    if (llvm::StringRef suffix = word; suffix.consume_front(prefix)) {
      return short_prefix + suffix.str();
    }
  }
  // Clang has long options of its own, so only a known -f option is assumed.
  const std::string f_option = "-f" + word.substr(2);
  return get_compiler_option_info({f_option}).is_known ? f_option : word;
}

bool takes_separate_value(const std::string &word) {
  if (const LongOptionRow *row = find_long_option_row(word)) {
    return row->value_syntax != ValueSyntax::None && word.find('=') == std::string::npos;
  }
  const RowMatch match = find_compiler_row(word);
  return match.row != nullptr && (match.row->traits & TakesValue) != 0 &&
         match.length == word.size();
}

struct ForwardingSyntax {
  std::string_view option_name; ///< Passes its value as one word.
  std::string_view list_prefix; ///< Passes a comma-separated list. Empty if there is none.
};

ForwardingSyntax get_forwarding_syntax(Subtool subtool) {
  switch (subtool) {
  case Subtool::Preprocessor:
    return {"-Xpreprocessor", "-Wp,"};
  case Subtool::Frontend:
    return {"-Xclang", ""};
  case Subtool::Backend:
    return {"-mllvm", ""};
  case Subtool::Assembler:
    return {"-Xassembler", "-Wa,"};
  case Subtool::Linker:
    break;
  }
  return {"-Xlinker", "-Wl,"};
}

bool is_negative(std::string_view word) { return starts_with_any(word, {"-fno-", "-mno-"}); }

std::string get_positive_spelling(std::string word) {
  return is_negative(word) ? word.erase(2, 3) : word;
}

/// A row for `word` in either polarity.
struct PolarMatch {
  const CompilerOptionRow *row = nullptr;
  bool is_opposite = false;
};

PolarMatch find_row_in_either_polarity(std::string word) {
  const RowMatch direct = find_compiler_row(word);
  if (!starts_with_any(word, {"-f", "-m"})) {
    return {direct.row};
  }
  const bool negative = is_negative(word);
  const RowMatch opposite = find_compiler_row(negative ? word.erase(2, 3) : word.insert(2, "no-"));
  // The lengths are compared as if both names had `no-`.
  const bool is_opposite_longer =
      negative ? opposite.length + 3 > direct.length : opposite.length > direct.length + 3;
  if (opposite.row != nullptr && (direct.row == nullptr || is_opposite_longer)) {
    return {opposite.row, true};
  }
  return {direct.row};
}

/// The opposite of an option that is safe to add is safe to remove, and vice versa, except that
/// disabling an optimization is no more binding than enabling it.
MergePolicy get_opposite_policy(const CompilerOptionRow &row, std::string_view word) {
  switch (row.merge_policy) {
  case MergePolicy::IfAny:
    return MergePolicy::IfAll;
  case MergePolicy::IfAll:
    return (row.traits & ChangesMeaning) != 0 ? MergePolicy::IfAny : MergePolicy::IfAll;
  case MergePolicy::MustAgree:
    return word.starts_with("-m") ? MergePolicy::MustAgree : MergePolicy::Amends;
  default:
    return row.merge_policy;
  }
}

/// One string for all spellings of `option`.
std::string get_canonical_spelling(const Words &option) {
  const std::string &name = option.front();
  if (option.size() == 1) {
    return name;
  }
  const bool has_two_dashes = name == "-mllvm" && option.back().starts_with("--");
  return name + (name.size() == 2 ? "" : "=") + option.back().substr(has_two_dashes ? 1 : 0);
}

/// The name of the setting that `option` gives a value to.
std::string get_setting_name(const Words &option, const CompilerOptionInfo &info) {
  if (!info.group.empty()) {
    return std::string(info.group);
  }
  const std::string spelling = get_positive_spelling(get_canonical_spelling(option));
  const bool has_inner_name = starts_with_any(spelling, {"--param=", "-mllvm="});
  return spelling.substr(0, spelling.find('=', has_inner_name ? spelling.find('=') + 1 : 0));
}

/// Of two options with the same key, only the later has an effect.
std::string get_override_key(const Words &option) {
  const CompilerOptionInfo info = get_compiler_option_info(option);
  return info.is_known && !info.has_any(Accumulates)
             ? get_setting_name(option, info)
             : get_positive_spelling(get_canonical_spelling(option));
}

} // namespace

std::vector<Words> split_compiler_options(const Words &flags) {
  std::vector<Words> options;
  for (auto word = flags.begin(); word != flags.end();) {
    const bool has_separate_value = takes_separate_value(*word) && word + 1 != flags.end();
    const auto end = word + (has_separate_value ? 2 : 1);
    options.emplace_back(word, end);
    word = end;
  }
  return options;
}

CompilerOptionInfo get_compiler_option_info(const Words &option) {
  const std::string &name = option.front();
  if (!name.starts_with('-')) {
    return {true, LinkOnly | Accumulates, MergePolicy::Drop};
  }
  if (name.starts_with("--")) {
    if (const Words short_option = get_short_spelling(option); short_option != option) {
      return get_compiler_option_info(short_option);
    }
  }
  if (name == "-Xclang" && option.size() == 2) {
    // CMake passes precompiled headers and their paths this way.
    const CompilerOptionInfo inner = get_compiler_option_info({option.back()});
    if (!option.back().starts_with('-') ||
        (inner.merge_policy == MergePolicy::Drop && !inner.has_any(LinkOnly | ChangesMeaning))) {
      return {true, TakesValue | ResolvedBeforeLto | Accumulates, MergePolicy::Drop};
    }
  }
  const std::string word = name == "--param" ? get_canonical_spelling(option) : name;
  const auto [row, is_opposite] = find_row_in_either_polarity(word);
  if (row == nullptr) {
    return {false, ChangesMeaning | RepeatOnLtoLink, MergePolicy::MustAgree};
  }
  if (!is_opposite) {
    return {true, row->traits, row->merge_policy, row->group};
  }
  constexpr CompilerTraits polar_traits = TakesValue | WritesFile | ProducesNoObject |
                                          BreaksGccLto | BreaksClangLto | IgnoredByGccForSize |
                                          IgnoredByClangForSize;
  return {true, row->traits & ~polar_traits, get_opposite_policy(*row, word), row->group};
}

Words get_short_spelling(const Words &option) {
  const std::string &word = option.front();
  const LongOptionRow *row = find_long_option_row(word);
  if (row == nullptr) {
    return option.size() == 1 ? Words{translate_long_prefix(word)} : option;
  }
  const std::string name(row->short_name);
  if (row->value_syntax == ValueSyntax::None) {
    return {name};
  }
  const std::string value =
      option.size() == 2 ? option.back() : llvm::StringRef(word).split('=').second.str();
  const bool is_joined =
      row->value_syntax == ValueSyntax::Joined && (!value.empty() || name.ends_with('='));
  return is_joined ? Words{name + value} : Words{name, value};
}

Words get_forwarded_words(const Words &option, Subtool subtool) {
  if (option.empty()) {
    return {};
  }
  const auto [option_name, list_prefix] = get_forwarding_syntax(subtool);
  const Words short_option = get_short_spelling(option);
  llvm::StringRef text = short_option.front();
  if (!list_prefix.empty() && text.consume_front(list_prefix)) {
    Words words;
    for (const llvm::StringRef word : llvm::split(text, ',')) {
      words.push_back(word.str());
    }
    return words;
  }
  if (text.consume_front(option_name) && (text.empty() || text.starts_with("="))) {
    return {text.empty() ? short_option.back() : text.drop_front().str()};
  }
  if (subtool != Subtool::Linker) {
    return {};
  }
  if (option.front() == "-rdynamic") {
    return {"--export-dynamic"};
  }
  return get_compiler_option_info(option).has_any(LinkOnly) ? option : Words();
}

Words format_forwarded_words(const Words &words, Subtool subtool) {
  const auto [option_name, list_prefix] = get_forwarding_syntax(subtool);
  if (words.size() == 1 && (list_prefix.empty() || words.front().find(',') != std::string::npos)) {
    return {std::string(option_name), words.front()};
  }
  return words.empty() ? Words() : Words{std::string(list_prefix) + llvm::join(words, ",")};
}

void filter_forwarded_words(std::vector<Words> &options, Subtool subtool,
                            const WordFilter &filter) {
  std::vector<Words> forwarded;
  forwarded.reserve(options.size());
  for (const Words &option : options) {
    forwarded.push_back(get_forwarded_words(option, subtool));
  }
  const std::vector<std::optional<std::string>> replacements = filter(concatenate(forwarded));
  auto next_replacement = replacements.begin();
  for (std::size_t index = 0; index < options.size(); ++index) {
    Words remaining;
    for (std::size_t count = forwarded[index].size(); count > 0; --count) {
      if (const std::optional<std::string> &replacement = *next_replacement++) {
        remaining.push_back(*replacement);
      }
    }
    if (remaining != forwarded[index]) {
      options[index] = format_forwarded_words(remaining, subtool);
    }
  }
}

std::vector<Words> get_effective_options(const Words &flags) {
  const std::vector<Words> all_options = split_compiler_options(flags);
  std::vector<Words> options;
  NameSet keys;
  bool precedes_fast_math = false;
  for (const Words &option : std::views::reverse(all_options)) {
    const bool is_overridden = precedes_fast_math && is_fast_math_negation(option.front());
    if (keys.insert(get_override_key(option)).second && !is_overridden) {
      options.push_back(option);
      precedes_fast_math = precedes_fast_math || option.front() == "-ffast-math";
    }
  }
  std::ranges::reverse(options);
  return options;
}

bool are_conflicting_options(const Words &first, const Words &second) {
  const CompilerOptionInfo info = get_compiler_option_info(first);
  if (get_canonical_spelling(first) == get_canonical_spelling(second) ||
      get_setting_name(first, info) != get_setting_name(second, get_compiler_option_info(second))) {
    return false;
  }
  // An -m option without a row of its own may replace an earlier value.
  return !info.has_any(Accumulates) || !info.group.empty() || first.front().starts_with("-m") ||
         is_negative(first.front()) != is_negative(second.front());
}

bool is_fast_math_negation(std::string_view word) {
  const auto [row, is_opposite] = find_row_in_either_polarity(std::string(word));
  return is_opposite && (row->traits & FastMath) != 0;
}

} // namespace tare
