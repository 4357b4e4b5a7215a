// The symbols and sections of a relocatable object that affect how it is linked.
#pragma once

#include "base/memory.h"
#include "base/words.h"
#include "toolchain/script_patterns.h"

namespace tare {

struct ObjectSummary {
  bool is_lto_object = false; ///< It holds intermediate code, so the other fields are empty.
  NameSet strong_definitions;
  NameSet weak_definitions;  ///< Common symbols too.
  NameSet local_definitions; ///< Without clone suffixes.
  NameSet references;
  NameSet weak_references;
  bool has_constructors = false;
  /// A section with code that the source or the linker script names. Empty if there is none.
  std::string named_code_section;
  std::string named_data_section;
  NameSet named_constants; ///< The global symbols in read-only named sections.
  /// A named section in which two objects have one name, so that their order cannot be checked.
  std::string ambiguous_data_section;

  [[nodiscard]] bool defines(std::string_view name) const {
    return strong_definitions.contains(name) || weak_definitions.contains(name) ||
           local_definitions.contains(name);
  }
};

/// Whether the source or the linker script gives an input section a position of its own.
bool is_named_section(const std::string &name, const ScriptPatterns &script);

/// Throws Error, naming `path`, if the object is malformed.
ObjectSummary summarize_object(const std::string &path, const SharedBytes &object,
                               const ScriptPatterns &script);

} // namespace tare
