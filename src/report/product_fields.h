// The JSON fields that the commands share that build something.
#pragma once

#include "build/measure.h"
#include "report/report.h"

namespace tare {

/// An object, or null if it was not measured. `more` adds fields to it.
inline void write_built_size(Json &out, std::string_view key, const std::optional<BuiltSize> &size,
                             llvm::function_ref<void()> more = nullptr) {
  if (!size) {
    out.null(key);
    return;
  }
  out.object(key, [&] {
    out.sizes(size->sizes);
    if (more) {
      more();
    }
    out.number("loaded_bytes", size->loaded_bytes);
  });
}

inline void write_test_verdict(Json &out, bool tested, const Words &doubts) {
  out.flag("tested", tested);
  out.texts("doubts", doubts);
}

inline void write_build_flags(Json &out, const Words &compile, const Words &link) {
  out.texts("compile_flags", compile);
  out.texts("link_flags", link);
}

} // namespace tare
