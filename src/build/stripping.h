// Strips built files with the tools of their own toolchain, so that a user gets the same size.
#pragma once

#include "build/replay.h"

namespace tare {

class Stripper {
public:
  /// Throws Error if no objcopy at hand can read `sample`, which `link` made.
  Stripper(const Step &link, Replay &replay, const std::string &sample);

  [[nodiscard]] const std::string &tool() const { return tool_; }
  /// These give the path of a new file, or none if the tool fails.
  [[nodiscard]] Built stripped(const std::string &path) const { return copy(path, "--strip-all"); }
  [[nodiscard]] Built debug_part(const std::string &path) const {
    return copy(path, "--only-keep-debug");
  }
  /// Keeps only what the segments hold, as `llvm-objcopy --strip-sections` does.
  [[nodiscard]] std::string without_section_headers(const std::string &path) const;

private:
  [[nodiscard]] Built copy(const std::string &path, const std::string &option) const;

  Replay &replay_;
  std::string tool_;
};

} // namespace tare
