// The files, sections and symbols that a user's linker scripts name.
#pragma once

#include "base/words.h"

#include <functional>
#include <optional>

namespace tare {

struct ScriptPatterns {
  Words file_globs;         ///< Those of input section descriptions, except `*`.
  Words section_globs;      ///< Those that select less than a whole standard section.
  NameSet tokens;           ///< Every name in the scripts, output sections and symbols among them.
  NameSet assigned_symbols; ///< Assigned without PROVIDE, which overrides a definition.
  bool has_sections_command = false;
  bool has_insert_command = false;

  /// Whether the default linker script is not used at all.
  [[nodiscard]] bool replaces_default_script() const {
    return has_sections_command && !has_insert_command;
  }
  [[nodiscard]] bool selects_section(const std::string &name) const;
  /// `archive_path` is empty for an object that is not an archive member.
  [[nodiscard]] bool selects_file(const std::string &archive_path,
                                  const std::string &object_path) const;
};

/// Returns the text of the script that an INCLUDE command names, if it exists.
using ScriptLoader = std::function<std::optional<std::string>(const std::string &)>;

/// Adds what one script names to `patterns`. Invalid syntax is skipped; the linker reports it.
void scan_linker_script(std::string_view text, const ScriptLoader &load_script,
                        ScriptPatterns &patterns);

} // namespace tare
