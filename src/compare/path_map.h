// Matches the paths of two builds that were made in different folders.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tare {

/// The file's name with the folders before it, `parts` in all.
std::string_view path_ending(std::string_view path, int parts);

class PathMap {
public:
  PathMap() = default;
  /// Learns which leading folders of `from` became which of `to`, from files whose ending is unique
  /// on both sides. A folder that both builds use has not moved, and is never rewritten.
  PathMap(std::span<const std::string_view> from, std::span<const std::string_view> to);

  /// The path of a file or folder, as the other build would name it.
  [[nodiscard]] std::string operator()(std::string_view path) const;

private:
  /// Each prefix is empty or ends in a slash. The longest comes first.
  std::vector<std::pair<std::string, std::string>> moves_;
};

} // namespace tare
