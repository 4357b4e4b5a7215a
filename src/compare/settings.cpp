#include "compare/settings.h"

#include <llvm/ADT/StringExtras.h>

namespace tare {

const std::vector<std::string_view> &what_names() {
  static const std::vector<std::string_view> names = [] {
    std::vector<std::string_view> distinct;
    for (const SettingInfo &setting : settings) {
      if (std::ranges::find(distinct, setting.what) == distinct.end()) {
        distinct.push_back(setting.what);
      }
    }
    return distinct;
  }();
  return names;
}

bool Fact::allows(const Fact &other) const {
  return llvm::any_of(llvm::split(value, '|'), [&](llvm::StringRef one) {
    return llvm::is_contained(llvm::split(other.value, '|'), one);
  });
}

std::string own_words(const std::string &words, const std::string &others) {
  std::vector<llvm::StringRef> own;
  llvm::copy_if(llvm::split(words, ' '), std::back_inserter(own), [&](llvm::StringRef word) {
    return !llvm::is_contained(llvm::split(others, ' '), word);
  });
  return own.empty() ? "none" : llvm::join(own, " ");
}

std::string spell(const Fact &fact) {
  return fact.known() ? llvm::join(llvm::split(fact.value, '|'), " or ") : "unknown";
}

} // namespace tare
