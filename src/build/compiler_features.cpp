#include "build/compiler_features.h"

#include "base/process.h"

#include <map>
#include <mutex>

namespace tare {

bool supports_file_prefix_map(const Step &unit) {
  static std::mutex mutex;
  static std::map<std::string, bool> results_by_tool;
  const std::scoped_lock lock(mutex);
  const auto [result, is_new] = results_by_tool.try_emplace(unit.tool);
  if (is_new) {
    const Words command{unit.tool, "-ffile-prefix-map=a=b", "-E", "-x", "c", "/dev/null"};
    result->second = run({command, unit.directory, unit.environment + own_environment()}).succeeded;
  }
  return result->second;
}

} // namespace tare
