#include "toolchain/linker_options.h"

#include "base/sorted.h"
#include "toolchain/compiler_options.h"

#include <llvm/ADT/StringExtras.h>

#include <map>
#include <numeric>

namespace tare {
namespace {

using llvm::StringRef;

struct LinkerName {
  StringRef canonical;
  const LinkerOptionRow *row = nullptr;

  [[nodiscard]] bool takes_value() const { return (row->traits & linker_trait::TakesValue) != 0; }
};

using LinkerNameIndex = std::map<StringRef, LinkerName>;

const LinkerNameIndex &get_linker_name_index() {
  static const LinkerNameIndex index = [] {
    LinkerNameIndex names;
    for (const LinkerOptionRow &row : get_linker_option_rows()) {
      for (const StringRef aliases : llvm::split(row.names, ' ')) {
        for (const StringRef alias : llvm::split(aliases, '|')) {
          names.try_emplace(alias, LinkerName{aliases.split('|').first, &row});
        }
      }
    }
    return names;
  }();
  return index;
}

const LinkerName *find_linker_name(StringRef name) {
  const LinkerNameIndex &index = get_linker_name_index();
  const auto entry = index.find(name);
  return entry == index.end() ? nullptr : &entry->second;
}

/// GNU ld accepts any unambiguous prefix of a long option.
const LinkerName *find_abbreviated_name(StringRef prefix) {
  const LinkerNameIndex &index = get_linker_name_index();
  const LinkerName *match = nullptr;
  for (auto entry = index.lower_bound(prefix);
       entry != index.end() && entry->first.starts_with(prefix); ++entry) {
    if (entry->first.size() == 1 || entry->first.contains(':')) {
      continue;
    }
    if (match != nullptr) {
      return nullptr;
    }
    match = &entry->second;
  }
  return match;
}

/// Parses `word`, which starts with a dash. Sets `word_count` to 2 if the value is the next word.
LinkerOption parse_option_word(StringRef word) {
  const bool has_two_dashes = word.starts_with("--");
  const StringRef text = word.drop_front(has_two_dashes ? 2 : 1);
  auto [name, value] = text.split('=');
  bool has_value = name.size() != text.size();
  // With one dash, a word that starts with `o` is -o and its value, with these exceptions.
  const bool is_output = !has_two_dashes && text.starts_with("o") &&
                         !is_any(name, {"oformat", "optimize", "orphan-handling", "out-implib"});
  const bool is_letter = name.size() == 1;
  const LinkerName *known = has_two_dashes && is_letter ? find_abbreviated_name(name) : nullptr;
  if (known == nullptr && !is_output && !(is_letter && has_value)) {
    known = find_linker_name(name);
  }
  if (known == nullptr) {
    const LinkerName *letter = has_two_dashes ? nullptr : find_linker_name(text.take_front());
    if (letter != nullptr && letter->takes_value() && !text.starts_with("lto-")) {
      known = letter;
      value = text.drop_front();
      has_value = !value.empty();
    } else if (!is_letter) {
      known = find_abbreviated_name(name);
    }
  }
  LinkerOption option{name.str(), value.str()};
  if (known != nullptr) {
    option.name = known->canonical;
    option.traits = known->row->traits;
    option.word_count = known->takes_value() && !has_value ? 2 : 1;
  } else if (name.consume_front("no-")) {
    option.name = "no-" + get_canonical_linker_name(name);
    const LinkerName *positive = find_linker_name(name);
    option.traits = positive == nullptr ? 0 : positive->row->traits & linker_trait::Accumulates;
  }
  return option;
}

/// `name` for a value of the form `-name=...`.
StringRef get_inner_name(const LinkerOption &option) {
  return StringRef(option.value).ltrim('-').split('=').first;
}

/// The traits of the option that -plugin-opt or -mllvm passes on.
LinkerTraits get_inner_traits(const LinkerOption &option) {
  const LinkerName *inner = is_any(option.name, {"plugin-opt", "mllvm"})
                                ? find_linker_name("lto:" + get_inner_name(option).str())
                                : nullptr;
  return inner == nullptr ? 0 : inner->row->traits;
}

std::string get_linker_setting(const LinkerOption &option) {
  StringRef value = get_inner_name(option);
  if (option.name == "mllvm" || (option.name == "plugin-opt" && option.value.starts_with('-'))) {
    return "mllvm:" + value.str();
  }
  if (option.name == "plugin-opt" && value.size() == 2 && value.starts_with("O")) {
    return "lto-level";
  }
  std::string setting = option.name;
  if (option.name == "z") {
    if (value != "now") {
      value.consume_front("no");
    }
    setting = "z:" + value.str();
  } else if (setting.starts_with("no-") && find_linker_name(setting) == nullptr) {
    setting.erase(0, 3);
  }
  const LinkerName *known = find_linker_name(setting);
  return known == nullptr || known->row->group.empty() ? setting : std::string(known->row->group);
}

} // namespace

std::string get_canonical_linker_name(std::string_view alias) {
  const LinkerName *known = find_linker_name(alias);
  return known == nullptr ? std::string(alias) : known->canonical.str();
}

std::vector<LinkerOption> parse_linker_options(const Words &words) {
  std::vector<LinkerOption> options;
  int scope_depth = 0;
  for (std::size_t index = 0; index < words.size(); index += options.back().word_count) {
    const std::string &word = words[index];
    LinkerOption option = word.size() > 1 && word.starts_with('-')
                              ? parse_option_word(word)
                              : LinkerOption{.value = word, .traits = linker_trait::Accumulates};
    option.index = index;
    option.word_count = std::min(option.word_count, words.size() - index);
    if (option.word_count == 2) {
      option.value = words[index + 1];
    }
    option.traits |= get_inner_traits(option);
    option.setting = get_linker_setting(option);
    if (option.name == "push-state") {
      ++scope_depth;
    } else if (option.name == "pop-state" && scope_depth > 0) {
      --scope_depth;
    }
    option.is_scoped = scope_depth > 0;
    options.push_back(std::move(option));
  }
  return options;
}

LinkerArguments get_linker_arguments(const Words &flags, bool is_direct_link) {
  LinkerArguments arguments;
  if (is_direct_link) {
    arguments = {flags, std::vector<std::size_t>(flags.size())};
    std::iota(arguments.flag_indices.begin(), arguments.flag_indices.end(), 0);
    return arguments;
  }
  std::size_t end_index = 0;
  for (const Words &option : split_compiler_options(flags)) {
    const Words forwarded = get_forwarded_words(option, Subtool::Linker);
    const std::size_t start_index = end_index;
    end_index += option.size();
    append(arguments.words, forwarded);
    for (std::size_t offset = 0; offset < forwarded.size(); ++offset) {
      arguments.flag_indices.push_back(forwarded == option ? start_index + offset : end_index - 1);
    }
  }
  return arguments;
}

std::vector<Words> split_link_flags(const Words &flags, bool is_direct_link) {
  if (!is_direct_link) {
    return split_compiler_options(flags);
  }
  std::vector<Words> options;
  for (const std::string &word : flags) {
    options.push_back({word});
  }
  return options;
}

void erase_linker_options(std::vector<Words> &options, bool is_direct_link,
                          const std::function<bool(const LinkerOption &)> &predicate) {
  const auto filter = [&](const Words &words) {
    std::vector<std::optional<std::string>> replacements(words.begin(), words.end());
    for (const LinkerOption &option : parse_linker_options(words)) {
      if (predicate(option)) {
        std::fill_n(&replacements[option.index], option.word_count, std::nullopt);
      }
    }
    return replacements;
  };
  if (!is_direct_link) {
    filter_forwarded_words(options, Subtool::Linker, filter);
    return;
  }
  const auto replacements = filter(concatenate(options));
  for (std::size_t index = 0; index < options.size(); ++index) {
    options[index].resize(replacements[index] ? 1 : 0);
  }
}

Words remove_linker_options(const Words &flags, bool is_direct_link,
                            const std::function<bool(const LinkerOption &)> &predicate) {
  std::vector<Words> options = split_link_flags(flags, is_direct_link);
  erase_linker_options(options, is_direct_link, predicate);
  return concatenate(std::move(options));
}

} // namespace tare
