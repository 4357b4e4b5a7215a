// The manifest differences that each kind of transformation declares.
#pragma once

#include "build/validate/linked_file.h"
#include "build/validate/manifest.h"

namespace tare {

/// Any difference in `field`.
AllowedChange allow_any_change(ManifestField field);
/// Any difference in an entry whose key starts with one of `key_prefixes`.
AllowedChange allow_change_of(ManifestField field, Words key_prefixes);
/// The same, for removals only.
AllowedChange allow_removal_of(ManifestField field, Words key_prefixes);
/// Constructors for which `is_optional` holds may come, go and move. The others keep their order.
AllowedChange allow_optional_constructors(std::function<bool(std::string_view)> is_optional,
                                          bool may_be_added);

/// Whether a constructor performs the dynamic initialization of a C++ unit, which the language lets
/// a compiler do at compile time.
bool is_dynamic_initializer(std::string_view symbol);

/// DT_NEEDED may spell a library's path differently. With `may_drop_runtime`, it may also lack a
/// library of the toolchain that nothing is imported from any more.
AllowedChange allow_same_libraries(bool may_drop_runtime);

/// What follows from generating other instructions for the same source: helper functions, imports
/// and the tables that describe them come and go.
AllowedChanges allow_code_generation(const LinkedFile &original);
/// The part of that which only removes things.
AllowedChanges allow_dead_code_removal(const LinkedFile &original);
/// Standard sections are merged or split, and permissions are tightened.
AllowedChanges allow_section_layout(const LinkManifest &original);
/// That, and the marks and addresses that each linker chooses for itself.
AllowedChanges allow_other_linker(const LinkManifest &original);

} // namespace tare
