// Bridges LLVM's error values to exceptions.
#pragma once

#include "base/error.h"

#include <llvm/Support/Error.h>

namespace tare {

inline void or_malformed(llvm::Error error) {
  if (error) {
    throw Malformed(llvm::toString(std::move(error)));
  }
}

template <class Value> Value or_malformed(llvm::Expected<Value> result) {
  or_malformed(result.takeError());
  return std::move(*result);
}

} // namespace tare
