#include "toolchain/option_rules.h"

#include "base/sorted.h"
#include "toolchain/compiler_options.h"
#include "toolchain/linker_options.h"

#include <ranges>

namespace tare {
namespace {

std::string find_option_with_trait(const Words &flags, CompilerTraits mask) {
  for (const Words &option : get_effective_options(flags)) {
    if (get_compiler_option_info(option).has_any(mask)) {
      return shell_line(option);
    }
  }
  return "";
}

bool overrides_linker_option(const LinkerOption &added,
                             const std::vector<LinkerOption> &explicit_options) {
  // The compiler table describes the driver's choice of linker.
  if (added.is_scoped || added.name == "fuse-ld" || added.name == "ld-path") {
    return false;
  }
  for (const LinkerOption &option : std::views::reverse(explicit_options)) {
    if (option.is_scoped || option.setting != added.setting) {
      continue;
    }
    if (option.name != added.name) {
      return true;
    }
    return option.value != added.value && !added.has_any(linker_trait::Accumulates);
  }
  return false;
}

} // namespace

Words remove_overriding_options(const Words &added_flags, const Words &explicit_flags) {
  const std::vector<Words> explicit_options = get_effective_options(explicit_flags);
  Words flags;
  for (const Words &added : split_compiler_options(added_flags)) {
    if (std::ranges::none_of(explicit_options, [&](const Words &option) {
          return are_conflicting_options(added, option);
        })) {
      append(flags, added);
    }
  }
  const std::vector<LinkerOption> explicit_linker_options =
      parse_linker_options(get_linker_arguments(explicit_flags, false).words);
  return remove_linker_options(flags, false, [&](const LinkerOption &added) {
    return overrides_linker_option(added, explicit_linker_options);
  });
}

Words remove_stripping_options(const Words &flags, bool is_direct_link) {
  return remove_linker_options(flags, is_direct_link, [](const LinkerOption &option) {
    return option.has_any(linker_trait::Strips);
  });
}

std::vector<Words> get_lto_compatibility_options(const Words &flags) {
  using namespace compiler_trait;
  const bool is_fast = last_with_prefix(flags, {"-O"}) == "-Ofast";
  const Words implied = is_fast ? Words{"-ffast-math", "-fallow-store-data-races"} : Words();
  std::vector<Words> options = get_effective_options(implied + flags);
  std::erase_if(options, [](const Words &option) {
    const CompilerOptionInfo info = get_compiler_option_info(option);
    return !info.has_any(ChangesMeaning | Hardens) || info.has_any(ResolvedBeforeLto);
  });
  std::ranges::sort(options);
  return options;
}

Words get_lto_link_options(const Words &flags, bool is_clang) {
  using namespace compiler_trait;
  const CompilerTraits mask = is_clang ? RepeatOnLtoLink : RepeatOnLtoLink | RepeatOnGccLtoLink;
  Words link_flags;
  for (const Words &option : get_effective_options(flags)) {
    if (!get_compiler_option_info(option).has_any(mask)) {
      continue;
    }
    // The Clang driver does not forward -mllvm. Both lld and the LLVMgold plugin accept
    // -plugin-opt.
    if (is_clang && option.front() == "-mllvm") {
      const std::string word = "-plugin-opt=" + option.back();
      append(link_flags,
             word.find(',') == std::string::npos ? Words{"-Wl," + word} : Words{"-Xlinker", word});
    } else {
      append(link_flags, option);
    }
  }
  return link_flags;
}

std::string find_option_incompatible_with_lto(const Words &flags, bool is_clang) {
  return find_option_with_trait(flags, is_clang ? compiler_trait::BreaksClangLto
                                                : compiler_trait::BreaksGccLto);
}

std::string find_option_ignored_at_size_level(const Words &flags, bool is_clang) {
  return find_option_with_trait(flags, is_clang ? compiler_trait::IgnoredByClangForSize
                                                : compiler_trait::IgnoredByGccForSize);
}

} // namespace tare
