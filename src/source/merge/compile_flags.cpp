// Finds one set of compile flags under which each unit means what it did.
#include "base/sorted.h"
#include "build/arguments.h"
#include "build/settings.h"
#include "source/merge/flags.h"
#include "source/merge/option_paths.h"
#include "toolchain/compiler_options.h"
#include "toolchain/language_standard.h"
#include "toolchain/option_rules.h"

#include <fmt/core.h>

namespace tare::merge {
namespace {

/// The C standard that `unit` selects, as -std= names it. Empty for the compiler's default.
std::string get_c_standard_name(const Step &unit) {
  std::string name;
  for (const Words &option : options_in(unit.flags)) {
    const std::string &value = option.back();
    if (is_any(option.front(), {"-ansi", "--ansi"})) {
      name = "c89";
    } else if ((option.front() == "--std" ||
                starts_with_any(option.front(), {"-std=", "--std="})) &&
               value.find("++") == std::string::npos) {
      name = value.substr(value.find('=') + 1);
    }
  }
  return name;
}

/// The newest standard that any unit asks for, with GNU's extensions if any has them.
Words standard_of(const Job &job) {
  // The empty revision is the compiler's default. One that is not listed sorts last.
  static const Words revisions{"89", "94", "99", "11", "17", "", "23"};
  std::pair<std::ptrdiff_t, std::string> newest{-1, ""};
  bool has_gnu_extensions = false;
  for (const Step *unit : job.merged) {
    const std::string name = get_c_standard_name(*unit);
    const std::string revision = get_standard_revision(name);
    has_gnu_extensions = has_gnu_extensions || name.empty() || name.starts_with("gnu");
    newest =
        std::max(newest, {std::ranges::find(revisions, revision) - revisions.begin(), revision});
  }
  return newest.second.empty() ? Words()
                               : Words{format_c_standard_option(newest.second, has_gnu_extensions)};
}

Words commonest_level(const Job &job) {
  std::map<std::string, std::size_t> levels;
  for (const Step *unit : job.merged) {
    const std::string level = optimisation_of(*unit);
    ++levels[level == "-Ofast" ? "-O3" : level];
  }
  const std::string level =
      std::ranges::max_element(levels, {}, [](const auto &entry) { return entry.second; })->first;
  return level == "-O0" ? Words() : Words{level};
}

/// The project's own headers become text, so only the system's folders are still searched.
Words system_folders(const Job &job, const std::vector<Dialect> &dialects) {
  Words folders;
  for (std::size_t index = 0; index < job.merged.size(); ++index) {
    const Step &unit = *job.merged[index];
    for (const Words &option : options_in(unit.flags)) {
      if (const std::string folder = header_folder(option); !folder.empty()) {
        const std::string path = path_from(unit.directory, folder + "/");
        if (dialects[index].is_system(path) && !has_word(folders, path)) {
          append(folders, Words{option.front().starts_with("-I") ? "-I" : "-isystem", path});
        }
      }
    }
  }
  return folders;
}

MergePolicy get_merge_policy(const Words &option) {
  return get_compiler_option_info(option).merge_policy;
}

/// Those of a unit's options that the merged file may need.
std::vector<Words> options_to_carry(const Step &unit) {
  std::vector<Words> options = options_in_force(unit);
  const bool has_any_to_amend = std::ranges::any_of(options, [](const Words &option) {
    return option.front().starts_with("-f") && get_merge_policy(option) == MergePolicy::MustAgree;
  });
  for (Words &option : options) {
    // It keeps a memset from calling itself. Clang knows only the wider option.
    if (option.front() == "-fno-tree-loop-distribute-patterns") {
      option = {"-fno-builtin"};
    } else if (option.size() == 2 || option.back().find('/') != std::string::npos) {
      option.back() = anchored(option.back(), unit.directory);
    }
  }
  std::erase_if(options, [&](const Words &option) {
    const MergePolicy policy = get_merge_policy(option);
    return policy == MergePolicy::Drop || (policy == MergePolicy::Amends && !has_any_to_amend);
  });
  return options;
}

/// Whether `first` is a higher level of stack protection or position independence than `second`.
bool is_higher_level(const Words &first, const Words &second) {
  static const std::vector<Words> scales{{"-fstack-protector-explicit", "-fstack-protector",
                                          "-fstack-protector-strong", "-fstack-protector-all"},
                                         {"-fpie", "-fPIE", "-fpic", "-fPIC"}};
  return std::ranges::any_of(scales, [&](const Words &levels) {
    return has_word(levels, first.front()) &&
           std::ranges::find(levels, first.front()) > std::ranges::find(levels, second.front());
  });
}

/// Why `option` cannot be added to a unit that has `unit_options`, as the end of an error message.
/// Empty if it can.
std::string describe_conflict(const UnitFacts &facts, const std::vector<Words> &unit_options,
                              const Words &option) {
  for (const Words &other : unit_options) {
    if (are_conflicting_options(option, other) && !is_higher_level(option, other) &&
        !is_higher_level(other, option)) {
      return other.front().starts_with("-fno-") ? "turns that off" : "with " + shell_line(other);
    }
  }
  const bool activates_pragmas =
      option.front() == "-fopenmp" && std::ranges::any_of(facts.pragmas, [](const Pragma &pragma) {
        return pragma.text.starts_with("omp");
      });
  return activates_pragmas ? "turns that off" : "";
}

Words common_options(const Job &job, const Units &units) {
  std::vector<std::vector<Words>> given;
  given.reserve(job.merged.size());
  for (const Step *unit : job.merged) {
    given.push_back(options_to_carry(*unit));
  }
  const auto has = [&](std::size_t unit, const Words &option) {
    return std::ranges::count(given[unit], option) != 0;
  };
  std::set<Words> seen;
  Words flags;
  for (std::size_t owner = 0; owner < given.size(); ++owner) {
    for (const Words &option : given[owner]) {
      if (!seen.insert(option).second) {
        continue;
      }
      const MergePolicy policy = option.front() == "-fwrapv" && has(owner, {"-ftrapv"})
                                     ? MergePolicy::MustAgree
                                     : get_merge_policy(option);
      bool is_kept = true;
      for (std::size_t other = 0; other < given.size(); ++other) {
        if (has(other, option)) {
          continue;
        }
        if (policy == MergePolicy::IfAll) {
          is_kept = false;
          continue;
        }
        const bool must_agree = policy != MergePolicy::IfAny;
        const std::string conflict =
            must_agree ? "is not" : describe_conflict(units[other], given[other], option);
        if (!conflict.empty()) {
          throw cannot_merge(fmt::format("{} is compiled with {}, and {} {}", units[owner].name,
                                         shell_line(option), units[other].name, conflict),
                             units[must_agree ? owner : other]);
        }
        is_kept = is_kept && std::ranges::none_of(given[other], [&](const Words &other_option) {
                    return is_higher_level(other_option, option);
                  });
      }
      if (is_kept) {
        append(flags, option);
      }
    }
  }
  return flags;
}

Words signedness_of_char(const Job &job, const Units &units, const std::vector<Dialect> &dialects) {
  for (std::size_t index = 0; index < units.size(); ++index) {
    if (dialects[index].has_unsigned_char != dialects.front().has_unsigned_char) {
      throw cannot_merge(fmt::format("plain char is {} in {}, but not in {}",
                                     dialects[index].has_unsigned_char ? "unsigned" : "signed",
                                     units[index].name, units.front().name),
                         units[index]);
    }
  }
  const bool is_asked_for =
      !last_with_prefix(job.merged.front()->flags, {"-funsigned-char", "-fno-signed-char"}).empty();
  return is_asked_for && dialects.front().has_unsigned_char ? Words{"-funsigned-char"} : Words();
}

} // namespace

Words compile_flags(const Job &job, const Units &units, const std::vector<Dialect> &dialects) {
  const Words signedness = signedness_of_char(job, units, dialects);
  Words options = common_options(job, units);
  // Inlining across units can expose type punning that their boundary hid.
  const Words aliasing = remove_overriding_options({"-fno-strict-aliasing"}, options);
  std::erase(options, "-fno-strict-aliasing");
  Words flags = commonest_level(job) + aliasing + standard_of(job) + options;
  if (replaces_allocator(units) && !has_word(flags, "-fno-builtin")) {
    flags.emplace_back("-fno-builtin");
  }
  if (job.left_out.empty() && job.prebuilt.empty()) {
    // Within one file, tentative definitions are one object anyway.
    std::erase(flags, "-fcommon");
  }
  return flags + signedness + system_folders(job, dialects);
}

} // namespace tare::merge
