// Summarizes what an instantiated function of the standard library does with addresses.
//
// A flow analysis without calling context would merge all users of `std::find<const int *>`, and
// take each `first == last` for a comparison of two copies. A summary therefore records operations
// by pointer type, over the function's body and all that it calls. Each call site applies it to the
// addresses that it passes.
#pragma once

#include "source/fix/tree.h"

namespace tare::fix {

/// An operation whose result depends on the value of an address.
struct AddressUse {
  enum class Kind : std::uint8_t {
    Comparison, ///< Matters only for elements: the ends of a range are in one object.
    IntegerConversion,
    UntrustedCall,
  };
  Kind kind = Kind::Comparison;
  const clang::Type *target = nullptr;         ///< The `get_target_type` of the operand.
  const clang::FunctionDecl *callee = nullptr; ///< For `UntrustedCall`.
  bool operator==(const AddressUse &) const = default;
};

struct LibrarySummary {
  std::vector<AddressUse> uses;
  /// The called functions that the flow analysis covers: comparators, constructors, operators.
  std::vector<const clang::FunctionDecl *> callbacks;
  /// The calls through a pointer to a function or member function.
  std::vector<const clang::CallExpr *> indirect_calls;
  /// The library functions whose address is taken, as `std::function` does with its invoker.
  std::vector<const clang::FunctionDecl *> thunks;
};

class LibrarySummaries {
public:
  explicit LibrarySummaries(Tree &tree) : tree_(tree) {}

  /// Includes all library functions that `function` reaches.
  const LibrarySummary &get_summary(const clang::FunctionDecl &function);

private:
  struct BodySummary {
    LibrarySummary summary;
    std::vector<const clang::FunctionDecl *> callees;
  };

  const BodySummary &get_body_summary(const clang::FunctionDecl &function);
  void visit_statement(const clang::Stmt *statement, BodySummary &body);
  void visit_call(const Call &call, const clang::Expr &expression, BodySummary &body);
  void add_callee(const clang::FunctionDecl &callee, BodySummary &body);
  void add_byte_read(clang::QualType type, BodySummary &body);

  Tree &tree_;
  std::map<const clang::FunctionDecl *, BodySummary> bodies_;
  std::map<const clang::FunctionDecl *, LibrarySummary> summaries_;
};

} // namespace tare::fix
