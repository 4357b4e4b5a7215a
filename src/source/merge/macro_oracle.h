// A preprocessor that is fed a few directives at a time, and tells which macros they leave.
#pragma once

#include "source/dialect.h"
#include "source/merge/facts.h"

namespace tare::merge {

class MacroOracle {
public:
  explicit MacroOracle(const Dialect &dialect);
  ~MacroOracle();

  void feed(const std::string &directives);
  [[nodiscard]] Macro macro(std::string_view name);
  [[nodiscard]] bool has_read(const std::string &path) const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace tare::merge
