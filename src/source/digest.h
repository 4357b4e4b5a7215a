// Digests of things that have several parts.
#pragma once

#include "base/files.h"

#include <array>

namespace tare {

/// Folds one more value into a digest.
inline Digest mixed(Digest digest, std::uint64_t more) {
  const std::array<std::uint64_t, 2> both{digest, more};
  return digest_of({reinterpret_cast<const char *>(both.data()), sizeof both});
}

} // namespace tare
