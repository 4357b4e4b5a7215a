// A linked ELF file with the tables that validation reads.
#pragma once

#include "base/words.h"
#include "model/image.h"

namespace tare {

struct LinkedFile {
  Image image; ///< With its symbols, dynamic relocations and unwind entries.
  bool is_firmware = false;
  NameSet imports; ///< Undefined dynamic symbols, and the targets of copy relocations.
  NameSet exports;

  /// Whether it defines or imports `name`.
  [[nodiscard]] bool has_symbol(std::string_view name) const;
};

/// Throws Error.
LinkedFile read_linked_file(const std::string &path);

} // namespace tare
