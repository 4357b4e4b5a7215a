#include "source/merge/option_paths.h"

namespace tare::merge {

std::string anchored(const std::string &word, const std::string &directory) {
  const std::size_t start = starts_with_any(word, {"-L", "-T", "-B", "-I"}) ? 2
                            : starts_with_any(word, {"-Wl,-L", "-Wl,-T"})   ? 6
                            : word.starts_with('-')
                                ? std::min(word.find_last_of(",="), word.size() - 1) + 1
                                : 0;
  const std::string name = word.substr(start);
  std::error_code ignored;
  return !name.empty() && fs::exists(fs::path(directory) / name, ignored)
             ? word.substr(0, start) + path_from(directory, name)
             : word;
}

} // namespace tare::merge
