// Prints how long each stage took when TARE_TIMINGS is set in the environment.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace tare {

/// Runs one named stage and returns its result.
template <class Stage> auto phase(std::string_view name, const Stage &stage) {
  struct Timer {
    std::string_view name;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    ~Timer() {
      if (std::getenv("TARE_TIMINGS") != nullptr) {
        const std::chrono::duration<double, std::milli> time =
            std::chrono::steady_clock::now() - start;
        std::fprintf(stderr, "%9.1f ms  %.*s\n", time.count(), static_cast<int>(name.size()),
                     name.data());
      }
    }
  } const timer{name};
  return stage();
}

} // namespace tare
