#include "graph/matching.h"

#include "base/error.h"
#include "base/names.h"
#include "base/pattern.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/GlobPattern.h>

namespace tare {
namespace {

struct Spellings {
  std::string_view mangled;
  std::string demangled;
  std::string brief; ///< Without parameters, template arguments and return type.
};

/// Demanglers differ in spacing, as in `> >`, and people more so.
std::string without_spaces(std::string_view text) {
  std::string result(text);
  std::erase(result, ' ');
  return result;
}

std::vector<std::string> suggest(const std::string &pattern,
                                 const std::vector<Spellings> &spellings) {
  const std::string collapsed = collapse_brackets(pattern);
  const bool balanced = collapsed.ends_with(pattern.back());
  const std::string wanted = llvm::StringRef(balanced ? collapsed : pattern).rtrim("()").lower();
  const auto furthest = static_cast<unsigned>(std::max<std::size_t>(wanted.size() / 3, 2));
  std::vector<std::pair<unsigned, std::string_view>> near;
  for (const Spellings &name : spellings) {
    unsigned distance =
        llvm::StringRef(name.brief).contains_insensitive(wanted) ? furthest : furthest + 1;
    for (const llvm::StringRef form :
         {name.mangled, std::string_view(name.brief), without_scope(name.brief)}) {
      distance = std::min(distance, form.edit_distance_insensitive(wanted, true, furthest));
    }
    if (distance <= furthest) {
      near.emplace_back(distance, name.demangled);
    }
  }
  std::ranges::sort(near);
  near.erase(std::ranges::unique(near).begin(), near.end());
  constexpr std::size_t most = 5;
  std::vector<std::string> suggestions;
  for (const auto &[distance, name] : std::span(near).first(std::min(most, near.size()))) {
    suggestions.emplace_back(name);
  }
  return suggestions;
}

Pattern glob_or_nothing(const std::string &pattern) {
  auto glob = llvm::expectedToOptional(llvm::GlobPattern::create(pattern));
  return [glob = std::move(glob)](std::string_view text) { return glob && glob->match(text); };
}

Pattern regex_or_nothing(const std::string &pattern) {
  try {
    return compile_regex(pattern);
  } catch (const Error &) {
    return [](std::string_view) { return false; };
  }
}

} // namespace

NameMatches match_names(const std::string &pattern, std::span<const std::string_view> names,
                        Workers workers) {
  if (const auto exact = std::ranges::find(names, pattern);
      exact != names.end() && is_mangled(pattern)) {
    return {{*exact}, {}};
  }
  std::vector<Spellings> spellings(names.size());
  std::vector<Demangler> demanglers(workers.count());
  workers.for_slices(
      names.size(), 512, [&](std::size_t begin, std::size_t end, std::size_t worker) {
        for (std::size_t index = begin; index < end; ++index) {
          spellings[index] = {names[index], demanglers[worker].demangle(names[index]),
                              demanglers[worker].brief(names[index])};
        }
      });
  const std::string squeezed = without_spaces(pattern);
  const Pattern glob = glob_or_nothing(pattern);
  const Pattern regex = regex_or_nothing(pattern);
  const auto is_whole = [&](const std::string &name) {
    return name.size() < (2 * pattern.size()) + 8 && without_spaces(name) == squeezed;
  };
  const std::vector<std::function<bool(const Spellings &)>> readings{
      [&](const Spellings &name) { return name.mangled == pattern || is_whole(name.demangled); },
      [&](const Spellings &name) {
        return is_whole(name.brief) && without_suffix(name.mangled) == name.mangled;
      },
      [&](const Spellings &name) {
        return is_whole(name.brief) ||
               (name.brief.ends_with("::" + pattern) && !name.mangled.starts_with("_ZT"));
      },
      [&](const Spellings &name) {
        return glob(name.mangled) || glob(name.demangled) || glob(name.brief);
      },
      [&](const Spellings &name) {
        return regex(name.demangled) || regex(name.mangled) ||
               name.demangled.find(pattern) != std::string::npos;
      },
  };
  NameMatches matches;
  for (const auto &reading : readings) {
    for (const Spellings &name : spellings) {
      if (reading(name)) {
        matches.names.push_back(name.mangled);
      }
    }
    if (!matches.names.empty()) {
      return matches;
    }
  }
  return {{}, suggest(pattern, spellings)};
}

} // namespace tare
