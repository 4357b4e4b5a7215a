#include "build/validate/manifest.h"

#include "base/names.h"
#include "base/sorted.h"
#include "build/validate/call_checks.h"

#include <fmt/format.h>

namespace tare {
namespace {

/// What a message calls an entry of the field. `{}` stands for the key.
std::string_view get_entry_format(ManifestField field) {
  switch (field) {
    // clang-format off
  case ManifestField::Input:             return "linker input {}";
  case ManifestField::Definition:        return "the definition of `{}`";
  case ManifestField::RequiredVersion:   return "the required {} symbol version";
  case ManifestField::LazyImport:        return "the binding of import `{}`";
  case ManifestField::Import:            return "import `{}`";
  case ManifestField::Export:            return "export `{}`";
  case ManifestField::Constructors:      return "the list of {}";
  case ManifestField::NamedSection:      return "the content of section {}";
  case ManifestField::UsedSymbol:        return "`{}`, which is marked as used,";
  case ManifestField::EntryPoint:        return "the {}";
  case ManifestField::FunctionPlacement: return "the output section of `{}`";
  case ManifestField::UnwindEntry:       return "the unwind entry of `{}`";
  case ManifestField::ElfHeader:         return "ELF header field {}";
  case ManifestField::ProgramHeader:     return "program header {}";
  case ManifestField::DynamicTag:        return "dynamic tag {}";
  case ManifestField::GnuProperty:       return "GNU property {}";
  case ManifestField::Section:           return "section {}";
  case ManifestField::Comment:           return "the .comment string \"{}\"";
  case ManifestField::NeededLibraries:
  case ManifestField::Trailer:
  case ManifestField::ExcessPermission:
  case ManifestField::LoadDefect:        return "{}";
  case ManifestField::StackProtector:    return "the stack protector of `{}`";
  case ManifestField::FortifyCheck:      return "a _FORTIFY_SOURCE check in `{}`";
  case ManifestField::Interposition:     return "an interposable reference in `{}`";
    // clang-format on
  }
  return "{}";
}

/// The elements of `minuend` that `subtrahend` lacks, counting repeats.
Words subtract_elements(const std::optional<Words> &minuend,
                        const std::optional<Words> &subtrahend) {
  std::multiset<std::string> remaining;
  if (subtrahend) {
    remaining.insert(subtrahend->begin(), subtrahend->end());
  }
  Words result;
  for (const std::string &element : minuend.value_or(Words())) {
    if (!remaining.extract(element)) {
      result.push_back(element);
    }
  }
  return result;
}

std::string format_elements(const Words &elements) {
  constexpr std::size_t max_element_count = 3;
  return fmt::format("{}{}", fmt::join(first_of(elements, max_element_count), ", "),
                     elements.size() > max_element_count ? ", ..." : "");
}

ManifestDifferences compare_entries(const LinkManifest &original, const LinkManifest &candidate) {
  ManifestDifferences differences;
  auto before = original.entries.begin();
  auto after = candidate.entries.begin();
  while (before != original.entries.end() || after != candidate.entries.end()) {
    if (after == candidate.entries.end() ||
        (before != original.entries.end() && before->first < after->first)) {
      differences.push_back({before->first.first, before->first.second, before->second, {}});
      ++before;
    } else if (before == original.entries.end() || after->first < before->first) {
      differences.push_back({after->first.first, after->first.second, {}, after->second});
      ++after;
    } else {
      if (before->second != after->second) {
        differences.push_back(
            {before->first.first, before->first.second, before->second, after->second});
      }
      ++before;
      ++after;
    }
  }
  return differences;
}

} // namespace

const Words *LinkManifest::find_value(ManifestField field, std::string key) const {
  const auto entry = entries.find({field, std::move(key)});
  return entry == entries.end() ? nullptr : &entry->second;
}

Words LinkManifest::get_keys(ManifestField field) const {
  Words keys;
  for (auto entry = entries.lower_bound({field, ""});
       entry != entries.end() && entry->first.first == field; ++entry) {
    keys.push_back(entry->first.second);
  }
  return keys;
}

Words ManifestDifference::get_removed_elements() const { return subtract_elements(before, after); }

Words ManifestDifference::get_added_elements() const { return subtract_elements(after, before); }

std::string ManifestDifference::describe() const {
  const std::string entry =
      fmt::format(fmt::runtime(get_entry_format(field)), Demangler().concise(key));
  if (field == ManifestField::ExcessPermission || field == ManifestField::LoadDefect) {
    return is_removal() ? "it is no longer true that " + entry : entry;
  }
  const Words removed = get_removed_elements();
  const Words added = get_added_elements();
  if (!is_modification()) {
    const Words &value = is_removal() ? removed : added;
    return fmt::format("{} is {}{}", entry, is_removal() ? "removed" : "added",
                       value.empty() ? "" : " (" + format_elements(value) + ")");
  }
  if (removed.empty() && added.empty()) {
    const auto [expected, actual] = std::ranges::mismatch(*before, *after);
    return fmt::format("{} changes order: {} now precedes {}", entry, *actual, *expected);
  }
  if (removed.empty() || added.empty()) {
    return fmt::format("{} {} {}", entry, added.empty() ? "loses" : "gains",
                       format_elements(removed + added));
  }
  return fmt::format("{} changes from {} to {}", entry, format_elements(removed),
                     format_elements(added));
}

bool is_allowed(const ManifestDifference &difference, const AllowedChanges &allowed_changes) {
  return std::ranges::any_of(allowed_changes, [&](const AllowedChange &change) {
    return change.field == difference.field && change.accepts(difference);
  });
}

ManifestDifferences find_violations(const LinkManifest &original, const LinkManifest &candidate,
                                    const AllowedChanges &allowed_changes) {
  ManifestDifferences differences = compare_entries(original, candidate);
  append(differences, compare_call_graphs(original.calls, candidate.calls));
  std::erase_if(differences, [&](const ManifestDifference &difference) {
    return is_allowed(difference, allowed_changes);
  });
  return differences;
}

} // namespace tare
