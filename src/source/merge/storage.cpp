#include "source/merge/storage.h"

namespace tare::merge {
namespace {

/// Calls `visit` with each token of the statement that is outside brackets and bodies.
template <class Visit>
void for_each_outer_token(const UnitFacts &facts, const Declaration &declaration, Visit visit) {
  const bool is_function = facts.entities[declaration.entity].kind == Kind::Function;
  const Index end = is_function && !declaration.body.empty()
                        ? declaration.body.begin
                        : facts.chunk_declaring(declaration).tokens.end;
  for (Index at = declaration.statement; at < end && facts.tokens[at].text != ";";
       at = facts.after_brackets(at)) {
    visit(at);
  }
}

} // namespace

void remove_attributes(const UnitFacts &facts, const Declaration &declaration, Choices names,
                       TokenChanges &changes) {
  const auto remove = [&](Index first, Index end) {
    for (Index at = first; at < end; ++at) {
      changes[at].instead = "";
    }
  };
  for_each_outer_token(facts, declaration, [&](Index start) {
    const Index end =
        is_attribute(facts.tokens[start].text) ? facts.after_brackets(start + 1) : start;
    bool removes_all = end > start;
    for (Index at = start + 3; at + 2 < end;) {
      const Index next = facts.tokens[at + 1].text == "(" ? facts.after_brackets(at + 1) : at + 1;
      if (is_any(attribute_name(facts.tokens[at].text), names)) {
        remove(at, next);
      } else {
        removes_all = removes_all && facts.tokens[at].text == ",";
      }
      at = next;
    }
    remove(start, removes_all ? end : start);
  });
}

TokenChanges change_storage(const UnitFacts &facts, const Declaration &declaration,
                            const std::string &storage) {
  TokenChanges changes;
  bool has_storage = false;
  for_each_outer_token(facts, declaration, [&](Index at) {
    if (is_any(facts.tokens[at].text, {"extern", "static"})) {
      has_storage = true;
      if (facts.tokens[at].text != storage) {
        changes[at].instead = storage;
      }
    }
  });
  if (storage == "static") {
    remove_attributes(facts, declaration, {"visibility", "gnu_inline", "leaf"}, changes);
  }
  if (!has_storage) {
    changes[declaration.statement +
            (facts.tokens[declaration.statement].text == "__extension__" ? 1 : 0)]
        .before = storage;
  }
  return changes;
}

bool are_portable(const UnitFacts &facts, const TokenChanges &changes) {
  if (facts.macro_names.contains("static")) {
    return false;
  }
  return std::ranges::all_of(changes, [&](const auto &entry) {
    const Span call = facts.call_of(entry.first);
    if (!facts.tokens[entry.first].from_macro ||
        (!entry.second.instead && call.begin == entry.first)) {
      return true;
    }
    for (Index at = call.begin; at < call.end; ++at) {
      const Token &token = facts.tokens[at];
      const bool is_argument = token.spelled != none && !token.spelled_in_main;
      if (!changes.contains(at) && !is_argument &&
          (token.text.starts_with("__") && !token.text.starts_with("__inline"))) {
        return false;
      }
    }
    return call.end - call.begin < 64;
  });
}

} // namespace tare::merge
