// What is kept for its own sake, by the linker's rules.
#pragma once

#include "graph/program.h"

namespace tare {

/// In the order in which they explain things best.
enum class RootKind : std::uint8_t {
  Entry,
  VectorTable,
  Requested,
  Initialiser,
  Finaliser,
  Retained,
  Set,
  Personality,
  Resolver,
  Imported, ///< Another module is known to use it.
  Export,   ///< Another module might.
  ThreadLocal,
  Unsure,
};
std::string_view describe(RootKind kind);

struct Root {
  NodeId node;
  RootKind kind = RootKind::Unsure;
};

/// Sorted by kind.
std::vector<Root> find_roots(const Program &program);

/// For objects: the symbols that the link must keep.
std::vector<std::pair<SymbolRef, RootKind>> root_symbols(const Program &program);

/// Why the linker keeps a section whether or not anything refers to it, if it does.
std::optional<RootKind> reason_to_keep(const Section &section);

/// The section that `__start_NAME` or `__stop_NAME` stands for; empty for other symbols.
std::string_view bounded_section(std::string_view symbol);

/// Whether a linked file exports all its globals, as libraries and -rdynamic programs do.
bool exports_everything(const Image &image);

} // namespace tare
