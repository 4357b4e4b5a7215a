#include "build/warnings.h"

#include <re2/re2.h>

namespace tare {

void count_warnings(const std::string &output, std::multiset<std::string> &kinds) {
  static const RE2 colour("\x1b\\[[0-9;]*[mK]", RE2::Latin1);
  static const RE2 warning(R"((?m)warning: .*\[-W([\w+#-]+)=?\d*\]|:\d+: warning: .*[^\]\n]$)",
                           RE2::Latin1);
  std::string plain = output;
  RE2::GlobalReplace(&plain, colour, "");
  re2::StringPiece rest(plain);
  for (std::string kind; RE2::FindAndConsume(&rest, warning, &kind);) {
    kinds.insert(kind);
  }
}

Words added_warnings(const std::multiset<std::string> &before,
                     const std::multiset<std::string> &after) {
  Words kinds;
  for (const std::string &kind : std::set(after.begin(), after.end())) {
    if (after.count(kind) > before.count(kind)) {
      kinds.push_back(kind);
    }
  }
  return kinds;
}

} // namespace tare
