// Failures that end a command, each with its exit status.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace tare {

enum class Exit : std::uint8_t { Done = 0, GateFailed = 1, BadInput = 2, Refused = 3 };

/// Carries the whole one-line message for the user.
class Error : public std::runtime_error {
public:
  explicit Error(const std::string &message, Exit status = Exit::BadInput)
      : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Exit status() const { return status_; }

private:
  Exit status_;
};

/// Bytes that break their format. Parsers give the cause; whoever knows the file adds its name.
class Malformed : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

} // namespace tare
