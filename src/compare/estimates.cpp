#include "compare/estimates.h"

#include "base/units.h"

namespace tare {

void estimate_share(Mismatch &mismatch, const Snapshot &before, const Snapshot &after,
                    const SharedFunctions &functions) {
  using enum Setting;
  struct Cause {
    std::string_view figure, explanation;
  };
  static const std::map<Setting, Cause> causes{
      {GcSections, {"dead-code", "unreachable code that gc would remove"}},
      {FunctionSections, {"dead-code", "unreachable code that shares a section with live code"}},
      {DataSections, {"dead-code", "unreachable data that shares a section with live data"}},
      {DebugInfo, {"debug", "debug info"}},
      {DebugLevel, {"debug", "debug info"}},
      {Stripped, {"symbols", "the symbol table"}},
      {Pie, {"relocations", "relocations"}},
      {PackedRelocations, {"relocations", "relocations"}},
      {Exceptions, {"unwind", "unwind and exception tables"}},
      {UnwindTables, {"unwind", "unwind tables"}},
      {Rtti, {"type info", "type info"}},
      {Linker, {"padding", "padding"}},
      {Relro, {"padding", "padding"}},
      {PageSize, {"padding", "padding"}},
      {SeparateCode, {"padding", "padding"}},
      {EmitRelocations, {"relocations", "relocations"}},
      {ExportDynamic, {"exports", "exports and what only they keep"}},
      {Linkage, {"code", "code"}},
      {CxxLibrary, {"code", "code"}},
      {Lto, {"code", "code"}}};
  const auto change_in = [&](std::string_view figure) {
    const auto value = [&](const Snapshot &build) {
      const auto found = build.figures.find(figure);
      return found == build.figures.end() ? 0 : found->second;
    };
    return change(value(before), value(after));
  };
  const auto cause = causes.find(mismatch.setting);
  if (cause == causes.end()) {
    mismatch.explains = functions.growth();
    mismatch.explanation = "in functions that both builds have";
  } else if (mismatch.setting == Stripped && change_in("debug") != 0) {
    // The debug info goes with the symbols, and so is no mismatch of its own.
    mismatch.explains = change_in(cause->second.figure) + change_in("debug");
    mismatch.explanation = "the symbol table and debug info";
  } else {
    mismatch.explains = change_in(cause->second.figure);
    mismatch.explanation = cause->second.explanation;
  }
}

} // namespace tare
