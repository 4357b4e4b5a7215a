#include "source/globs.h"

#include "base/files.h"

#include <fmt/core.h>

#include <fnmatch.h>

namespace tare {

Globs::Globs(std::string option, Words patterns, std::string root)
    : option_(std::move(option)), patterns_(std::move(patterns)), root_(std::move(root)) {}

bool Globs::matches(const std::string &pattern, const std::string &path) const {
  const std::string plain =
      llvm::StringRef(fs::path(llvm::StringRef(pattern).trim().str()).lexically_normal().string())
          .rtrim('/')
          .str();
  const auto fits = [](const std::string &glob, const char *text) {
    return fnmatch(glob.c_str(), text, FNM_LEADING_DIR) == 0;
  };
  // Folders above the project are no part of a file's name in it.
  for (std::size_t slash = is_under(path, root_) ? root_.size() : 0;
       (slash = path.find('/', slash)) != std::string::npos;) {
    if (fits(plain, &path[++slash])) {
      return true;
    }
  }
  const std::string from_here = path_from(".", plain);
  return is_under(path, from_here) || fits(from_here, path.c_str());
}

bool Globs::match(const std::string &path) const {
  return std::ranges::any_of(patterns_,
                             [&](const std::string &pattern) { return matches(pattern, path); });
}

void Globs::require_matches(const Words &paths, std::string_view noun) const {
  for (const std::string &pattern : patterns_) {
    if (std::ranges::none_of(paths,
                             [&](const std::string &path) { return matches(pattern, path); })) {
      throw Error(fmt::format("{}: '{}' matches no {}", option_, pattern, noun));
    }
  }
}

} // namespace tare
