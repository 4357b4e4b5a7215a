#include "compare/path_map.h"

#include <algorithm>
#include <map>
#include <set>

namespace tare {
namespace {

/// An ending that several paths have stands for none.
std::map<std::string_view, std::string_view>
by_unique_ending(std::span<const std::string_view> paths) {
  std::map<std::string_view, std::string_view> unique;
  for (const std::string_view path : paths) {
    for (const int parts : {1, 2, 3}) {
      std::string_view &known = unique.try_emplace(path_ending(path, parts), path).first->second;
      known = known == path && !path.starts_with('[') ? path : "";
    }
  }
  return unique;
}

/// What is left of two paths without the folders and name that both end in.
std::pair<std::string_view, std::string_view> differing_starts(std::string_view from,
                                                               std::string_view to) {
  const auto last_part = [](std::string_view path) {
    return path.substr(path.size() < 2 ? 0 : path.rfind('/', path.size() - 2) + 1);
  };
  while (!from.empty() && !to.empty() && last_part(from) == last_part(to)) {
    to.remove_suffix(last_part(from).size());
    from.remove_suffix(last_part(from).size());
  }
  return {from, to};
}

bool lies_under(std::string_view path, std::string_view prefix) {
  return prefix.empty() ? !path.starts_with('/') && !path.starts_with('[')
                        : path.starts_with(prefix);
}

} // namespace

std::string_view path_ending(std::string_view path, int parts) {
  std::size_t start = path.size();
  for (int part = 0; part < parts && start != std::string_view::npos && start != 0; ++part) {
    start = path.rfind('/', start - 1);
  }
  return start == std::string_view::npos ? path : path.substr(start + (path.empty() ? 0 : 1));
}

PathMap::PathMap(std::span<const std::string_view> from, std::span<const std::string_view> to) {
  const auto targets = by_unique_ending(to);
  std::map<std::string_view, std::map<std::string_view, std::size_t>> votes;
  for (const auto &[name, path] : by_unique_ending(from)) {
    if (const auto target = targets.find(name); target != targets.end() && !path.empty() &&
                                                !target->second.empty() && path != target->second) {
      const auto [old_start, new_start] = differing_starts(path, target->second);
      ++votes[old_start][new_start];
    }
  }
  const std::set<std::string_view> known(to.begin(), to.end());
  std::vector<std::string_view> unmoved;
  std::ranges::copy_if(from, std::back_inserter(unmoved),
                       [&](std::string_view path) { return known.contains(path); });
  for (const auto &[old_start, choices] : votes) {
    const std::string_view prefix = old_start;
    if (std::ranges::none_of(unmoved, [&](std::string_view path) {
          return lies_under(path, prefix) &&
                 (!prefix.empty() || path.find('/') != std::string_view::npos);
        })) {
      moves_.emplace_back(prefix, std::ranges::max_element(choices, {}, [](const auto &choice) {
                                    return choice.second;
                                  })->first);
    }
  }
  std::ranges::stable_sort(moves_, std::greater(),
                           [](const auto &move) { return move.first.size(); });
}

std::string PathMap::operator()(std::string_view path) const {
  // With a slash at its end, a folder matches its own prefix.
  const std::string as_folder = std::string(path) + '/';
  for (const auto &[from, to] : moves_) {
    if (lies_under(as_folder, from)) {
      std::string moved = to + as_folder.substr(from.size());
      return moved.size() <= 1 ? "." : moved.erase(moved.size() - 1);
    }
  }
  return std::string(path);
}

} // namespace tare
