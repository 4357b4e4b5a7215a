#include "cli/products.h"

#include "cli/io.h"

namespace tare {

TestOptions test_options(const BuildOptions &options) {
  return {options.test,
          options.test_timeout ? std::optional(Seconds(*options.test_timeout)) : std::nullopt};
}

void emit_beside_product(const Report &report, SharedOptions shared) {
  shared.output.clear();
  emit(report, shared);
}

} // namespace tare
