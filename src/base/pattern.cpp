#include "base/pattern.h"

#include "base/error.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <memory>

namespace tare {

Pattern compile_regex(const std::string &expression) {
  auto regex = std::make_shared<const RE2>(expression, RE2::Quiet);
  if (!regex->ok()) {
    throw Error(fmt::format("'{}' is no valid regular expression: {}", expression, regex->error()));
  }
  return [regex](std::string_view text) {
    return RE2::PartialMatch({text.data(), text.size()}, *regex);
  };
}

} // namespace tare
