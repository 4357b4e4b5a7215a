// Keeps the macros of the merged file as each piece of text had them in its own unit.
//
// Nothing is undone until some text could tell the difference. So a header's macros stay defined
// under their own conditions, and only a name that a later unit uses otherwise is put aside.
#pragma once

#include "source/merge/macro_oracle.h"
#include "source/merge/output.h"

#include <unordered_map>
#include <unordered_set>

namespace tare::merge {

class MacroScope {
public:
  MacroScope(const Dialect &dialect, FileTexts &files, Output &out)
      : oracle_(dialect), files_(files), out_(out) {}

  /// Writes a `#define`.
  void define(std::string_view name, Macro macro);

  void begin_unit(const UnitFacts &facts);
  /// Moves the unit's own state on, to before an event or an offset.
  void pass_events(Index end);
  void pass_to(Index inclusion, Index offset);
  /// Writes what a piece of text needs in front of it, and takes in the directives that it has.
  /// Returns whether it can depend on its file name or line number.
  bool prepare_for(Index index, Span bytes);
  /// Writes the directive too.
  void include(const Include &include);
  void end_unit();

  [[nodiscard]] bool has_read(const Include &include) const {
    return headers_.contains(include.path);
  }

private:
  Macro merged(std::string_view name);
  [[nodiscard]] Macro own(std::string_view name) const;
  void set(std::string_view name, Macro macro);
  void put_aside(std::string_view name);
  void bring_back(std::string_view name);
  void make_it(std::string_view name, Macro wanted);

  MacroOracle oracle_;
  FileTexts &files_;
  Output &out_;
  const UnitFacts *facts_ = nullptr;
  Index next_event_ = 0;
  std::unordered_map<std::string_view, Macro> own_;
  std::unordered_map<std::string_view, Macro> unfed_; ///< Changes that the oracle has not had yet.
  std::unordered_map<std::string_view, Macro> origins_; ///< Of what it has had, as it cannot tell.
  std::map<std::string_view, Macro> put_aside_;
  std::set<std::string_view> set_by_source_;
  std::set<std::string> headers_;
  std::unordered_set<const FileText *> system_files_;
};

} // namespace tare::merge
