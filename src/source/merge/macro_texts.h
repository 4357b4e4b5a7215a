// The project's macros as they are written, in every branch.
#pragma once

#include "source/merge/chunks.h"

#include <unordered_map>

namespace tare::merge {

struct MacroText {
  const Inclusion *inclusion = nullptr; ///< The first of its file.
  const Directive *directive = nullptr;
};

class MacroTexts {
public:
  void add(const UnitFacts &facts) {
    for (const Inclusion &inclusion : facts.inclusions) {
      const FileText &file = *inclusion.file;
      for (const Directive &directive : files_.insert(&file).second
                                            ? std::span(file.directives)
                                            : std::span<const Directive>()) {
        if (directive.name == "define") {
          texts_[file.word(directive, 0)].push_back({&inclusion, &directive});
        }
      }
    }
  }

  /// Calls `visit(text, name)` for what may name an entity in each definition of a macro.
  template <class Visit> void for_each_name(std::string_view macro, Visit visit) const {
    const auto found = texts_.find(macro);
    for (const MacroText &text :
         found == texts_.end() ? std::span<const MacroText>() : std::span(found->second)) {
      const FileText &file = *text.inclusion->file;
      for (const RawToken &token : file.tokens_in(text.directive->bytes)) {
        if (token.is_name && may_name_entity(file, token, true)) {
          visit(text, token.text);
        }
      }
    }
  }

private:
  std::unordered_set<const FileText *> files_;
  std::unordered_map<std::string_view, std::vector<MacroText>> texts_;
};

} // namespace tare::merge
