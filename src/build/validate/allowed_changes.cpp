#include "build/validate/allowed_changes.h"

#include "base/sorted.h"
#include "build/validate/call_checks.h"
#include "build/validate/input_fields.h"
#include "build/validate/placement_fields.h"
#include "build/validate/symbol_fields.h"
#include "graph/roots.h"

namespace tare {
namespace {

using Difference = ManifestDifference;

bool has_key_prefix(const Difference &difference, const Words &key_prefixes) {
  return std::ranges::any_of(
      key_prefixes, [&](const std::string &prefix) { return difference.key.starts_with(prefix); });
}

bool is_addition_or_removal(const Difference &difference) { return !difference.is_modification(); }

/// An archive member is extracted only while code refers to it, as to the external definition of an
/// inline function. Other fields show whether that matters, unless the member has a constructor, or
/// replaces a C library function that the compiler has begun to call.
bool is_inert_member_change(const Difference &difference) {
  const Words &value = difference.is_addition() ? *difference.after : *difference.before;
  return has_word(value, member_marker) && !has_word(value, constructors_marker) &&
         (difference.is_removal() || !has_word(value, builtin_marker));
}

bool requires_no_newer_version(const Difference &difference) {
  if (difference.is_removal()) {
    return true;
  }
  const std::string &version = difference.after->front();
  // Every libgcc_s.so.1 and libstdc++.so.6 since GCC 3.4 has these.
  return is_any(version, {"GCC_3.0", "GCC_3.3", "GCC_3.3.1", "CXXABI_1.3", "GLIBCXX_3.4"}) ||
         (difference.before &&
          split_symbol_version(version) < split_symbol_version(difference.before->front()));
}

/// An output section without notes. NamedSection and UnwindEntry check what it holds.
bool is_plain_section_change(const Difference &difference) {
  if (difference.is_addition()) {
    return *difference.after == Words{"allocated"};
  }
  return difference.is_removal() && !difference.key.starts_with(".note") &&
         difference.before->front() == "allocated";
}

/// The tags of tables that are left out when they are empty. Other fields check their entries.
AllowedChange allow_empty_tables() {
  return {ManifestField::DynamicTag, [](const Difference &difference) {
            return !difference.key.starts_with("DT_RELR") &&
                   has_key_prefix(difference, {"DT_REL", "DT_PLT", "DT_JMPREL", "DT_VERNEED",
                                               "DT_VERSYM", "DT_INIT_ARRAY", "DT_FINI_ARRAY",
                                               "DT_PREINIT_ARRAY", "DT_TLSDESC", "DT_X86_64_PLT"});
          }};
}

AllowedChange allow_import_changes(const LinkedFile &original) {
  const bool is_fortified = std::ranges::any_of(
      original.imports, [](const std::string &name) { return name.ends_with("_chk"); });
  return {ManifestField::Import, [is_fortified](const Difference &difference) {
            if (difference.is_modification()) {
              return difference.get_added_elements() == Words{"weak"};
            }
            if (difference.is_removal()) {
              return true;
            }
            // A weak reference that the linker resolved to null could now be bound at run time.
            const bool is_new_hook =
                has_word(*difference.after, "weak") && !difference.key.starts_with('_');
            return !is_new_hook && !has_word(*difference.after, unresolved_marker) &&
                   (is_fortified || !difference.key.ends_with("_chk"));
          }};
}

/// A program exports an inline function only because a library has the same one.
AllowedChange allow_incidental_exports() {
  return {ManifestField::Export, [](const Difference &difference) {
            return difference.is_addition()
                       ? difference.key.starts_with("_Z")
                       : difference.is_removal() &&
                             is_vague_function(difference.key, *difference.before);
          }};
}

} // namespace

AllowedChange allow_any_change(ManifestField field) {
  return {field, [](const Difference &) { return true; }};
}

AllowedChange allow_change_of(ManifestField field, Words key_prefixes) {
  return {field, [prefixes = std::move(key_prefixes)](const Difference &difference) {
            return has_key_prefix(difference, prefixes);
          }};
}

AllowedChange allow_removal_of(ManifestField field, Words key_prefixes) {
  return {field, [prefixes = std::move(key_prefixes)](const Difference &difference) {
            return difference.is_removal() && has_key_prefix(difference, prefixes);
          }};
}

AllowedChange allow_optional_constructors(std::function<bool(std::string_view)> is_optional,
                                          bool may_be_added) {
  return {ManifestField::Constructors,
          [is_optional = std::move(is_optional), may_be_added](const Difference &difference) {
            const auto can_skip = [&](const std::string &element) {
              return is_optional(get_element_symbol(element));
            };
            Words actual = *difference.after;
            if (may_be_added) {
              std::erase_if(actual, can_skip);
            }
            auto next = actual.begin();
            for (const std::string &expected : *difference.before) {
              if (next != actual.end() && *next == expected) {
                ++next;
              } else if (!can_skip(expected)) {
                return false;
              }
            }
            return next == actual.end();
          }};
}

bool is_dynamic_initializer(std::string_view symbol) {
  return starts_with_any(symbol, {"_GLOBAL__", "__cxx_global_var_init", "_sub_I_"});
}

AllowedChange allow_same_libraries(bool may_drop_runtime) {
  const auto get_file_names = [may_drop_runtime](const std::optional<Words> &libraries) {
    Words names;
    for (const std::string &library : libraries.value_or(Words())) {
      if (!may_drop_runtime || !starts_with_any(library, {"libstdc++.", "libc++.", "libc++abi.",
                                                          "libgcc_s.", "libunwind.", "libc.so"})) {
        names.push_back(fs::path(library).filename());
      }
    }
    return names;
  };
  return {ManifestField::NeededLibraries, [=](const Difference &difference) {
            return get_file_names(difference.before) == get_file_names(difference.after) &&
                   difference.get_added_elements().size() <=
                       difference.get_removed_elements().size();
          }};
}

AllowedChanges allow_code_generation(const LinkedFile &original) {
  AllowedChanges changes{
      {ManifestField::Input, is_inert_member_change},
      {ManifestField::Definition, is_addition_or_removal},
      {ManifestField::RequiredVersion, requires_no_newer_version},
      {ManifestField::LazyImport,
       [](const Difference &difference) {
         return !difference.is_modification() || *difference.after == Words{"lazy"};
       }},
      allow_import_changes(original),
      allow_optional_constructors(is_dynamic_initializer, /*may_be_added=*/false),
      {ManifestField::FunctionPlacement,
       [](const Difference &difference) {
         return difference.is_addition() || difference.get_added_elements().empty();
       }},
      {ManifestField::UnwindEntry,
       [](const Difference &difference) {
         return !difference.is_modification() || *difference.after == Words{"present"};
       }},
      allow_removal_of(ManifestField::ProgramHeader, {"PT_TLS", "PT_ARM_EXIDX"}),
      allow_empty_tables(),
      // DF_STATIC_TLS restricts where a library can be loaded.
      allow_removal_of(ManifestField::DynamicTag, {"DT_FLAGS bit 0x10"}),
      {ManifestField::Section, is_plain_section_change},
      allow_removal_of(ManifestField::ExcessPermission, {""}),
      {ManifestField::StackProtector,
       [](const Difference &difference) { return !has_word(*difference.before, buffer_marker); }}};
  if (!exports_everything(original.image)) {
    changes.push_back(allow_incidental_exports());
  }
  return changes;
}

AllowedChanges allow_dead_code_removal(const LinkedFile &original) {
  AllowedChanges changes = allow_code_generation(original);
  for (AllowedChange &change : changes) {
    change.accepts = [accepts = std::move(change.accepts)](const Difference &difference) {
      // A linker cannot evaluate a constructor, so it must keep them all.
      return !difference.is_addition() && difference.field != ManifestField::Constructors &&
             accepts(difference);
    };
  }
  return changes;
}

AllowedChanges allow_section_layout(const LinkManifest &original) {
  AllowedChanges changes{{ManifestField::Section, is_plain_section_change},
                         allow_empty_tables(),
                         allow_removal_of(ManifestField::ExcessPermission, {""}),
                         allow_change_of(ManifestField::ProgramHeader, {"PT_PHDR"})};
  if (original.get_keys(ManifestField::GnuProperty).empty()) {
    changes.push_back(allow_change_of(ManifestField::ProgramHeader, {"PT_GNU_PROPERTY"}));
    if (std::ranges::none_of(original.get_keys(ManifestField::Section),
                             [](const std::string &name) { return name.starts_with(".note"); })) {
      changes.push_back(allow_change_of(ManifestField::ProgramHeader, {"PT_NOTE"}));
    }
  }
  return changes;
}

AllowedChanges allow_other_linker(const LinkManifest &original) {
  AllowedChanges changes = allow_section_layout(original);
  append(changes,
         AllowedChanges{
             allow_change_of(ManifestField::ProgramHeader, {"PT_LOAD base address"}),
             {ManifestField::ProgramHeader,
              [](const Difference &difference) {
                return difference.is_addition() && difference.key == "PT_GNU_RELRO";
              }},
             allow_change_of(ManifestField::Section, {".note.gnu.gold-version"}),
             {ManifestField::Section,
              [](const Difference &difference) {
                return difference.key == ".note.gnu.build-id" && difference.is_modification();
              }},
             // The linkers differ in which weak references of the start-up files they import.
             allow_change_of(ManifestField::Import, {"_ITM_", "__gmon_start__", "__cxa_finalize"}),
             {ManifestField::UnwindEntry, is_addition_or_removal}});
  return changes;
}

} // namespace tare
