// Turns a plan into changes to the text of files.
#pragma once

#include "source/fix/plan.h"

namespace tare::fix {

struct ByPath {
  bool operator()(const FileText *one, const FileText *other) const {
    return one->path < other->path;
  }
};
/// Each file's changes are in order, and do not overlap.
using Changes = std::map<const FileText *, std::vector<Change>, ByPath>;

Changes changes_for(const Plan &plan, const Facts &facts);

/// Some bytes of a file, with those of the changes made that lie among them.
std::string changed_text(const FileText &file, Span bytes, std::span<const Change> changes);

/// The start of the home, followed by a copy of each definition under the name `copy_name` gives.
std::string with_copies(const Home &home, const std::vector<const Object *> &objects);
std::string copy_name(const Object &object);

/// Whether the tokens before the name are just `static`, `const` and the type.
bool has_plain_specifiers(const Object &object);
/// Whether its name stands there in a definition that is spelled the same, up to the initialiser.
bool is_defined_alike(const Object &object, Spot name);

} // namespace tare::fix
