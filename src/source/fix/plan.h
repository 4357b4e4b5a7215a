// The remedy that each object gets.
#pragma once

#include "source/fix/facts.h"

namespace tare::fix {

enum class Remedy : std::uint8_t { Inline, View, Pointer, Extern };

/// The keyword that reports call it by.
constexpr std::string_view keyword_of(Remedy remedy) {
  return remedy == Remedy::Inline ? "inline" : remedy == Remedy::Extern ? "extern" : "constexpr";
}

/// The source that holds an object's one definition.
struct Home {
  const FileText *file = nullptr;
  Index offset = 0; ///< The start of a line after its includes.
  Index unit = none;
  bool operator==(const Home &) const = default;
};

struct Choice {
  Remedy remedy = Remedy::Inline;
  bool is_inline = false; ///< Also for a new type, where the language allows it.
  bool is_hidden = false;
  bool has_constexpr = true;
  Home home;

  [[nodiscard]] bool gives_linkage() const { return is_inline || is_moved(); }
  /// Whether only a declaration stays in the header.
  [[nodiscard]] bool is_moved() const { return home.file != nullptr && remedy != Remedy::Inline; }
  [[nodiscard]] bool changes_type() const {
    return remedy == Remedy::View || remedy == Remedy::Pointer;
  }
  bool operator==(const Choice &) const = default;
};

using Plan = std::map<Key, Choice>;

} // namespace tare::fix
