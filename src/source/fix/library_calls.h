// Applies a library function's summary, or the allowlist, to the addresses that one call passes.
#pragma once

#include "source/fix/library_summary.h"
#include "source/fix/origins.h"

namespace tare::fix {

class LibraryCalls {
public:
  LibraryCalls(Tree &tree, Origins &origins, Flows &flows)
      : tree_(tree), origins_(origins), flows_(flows), summaries_(tree) {}

  /// `call.callee` must be `is_summarized`.
  void visit_call(const Call &call, const clang::Expr &expression);
  /// Records the flows of a call through a pointer to `function`, which must be `is_summarized`.
  void expose_function(const clang::FunctionDecl &function, clang::SourceLocation location);

private:
  /// Addresses that the callee can reach, all of objects of one type.
  struct AddressSet {
    clang::QualType target;
    Cells cells;
    bool is_element = false; ///< The callee gets them as data, not as the bounds of a range.
  };
  using AddressSets = std::vector<AddressSet>;

  AddressSets find_argument_addresses(const clang::Expr &argument, bool is_object);
  AddressSets find_callback_addresses(const LibrarySummary &summary);
  void apply_summary(const LibrarySummary &summary, const AddressSets &addresses,
                     const clang::FunctionDecl &callee);
  void apply_allowlist(const Call &call);
  void apply_format(const Call &call);
  void pass_to_callback(const clang::FunctionDecl &callback, const AddressSets &addresses);
  void pass_to_dispatch(clang::QualType parameter_type, const AddressSets &addresses);
  void store_addresses(const Call &call, const clang::Expr &expression,
                       const AddressSets &addresses);
  /// Adds flows from the sets that a pointer to `target` can point into. Returns whether any can.
  bool add_matching_flows(const AddressSets &addresses, clang::QualType target, Key destination);
  void record_use(const Cells &cells, const std::string &description);

  Tree &tree_;
  Origins &origins_;
  Flows &flows_;
  LibrarySummaries summaries_;
  Spot call_site_;
};

} // namespace tare::fix
