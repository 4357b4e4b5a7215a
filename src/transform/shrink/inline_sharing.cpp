#include "transform/shrink/inline_sharing.h"

#include "toolchain/option_rules.h"

namespace tare {
namespace {

using Definers = std::map<std::string_view, const Step *>;

/// The weak C++ definitions of the units that keep their flags and whose options are not `options`.
Definers find_foreign_definitions(const ShrinkTarget &target, const std::vector<Words> &options) {
  Definers definers;
  for (const auto &[unit, analysis] : target.validator->get_analyses()) {
    if (target.constraints.at(unit).keeps_flags.empty() ||
        get_lto_compatibility_options(unit->flags) == options) {
      continue;
    }
    for (const std::string &name : analysis.object.weak_definitions) {
      if (name.starts_with("_Z") && !starts_with_any(name, {"_ZT", "_ZZ", "_ZGV"})) {
        definers.emplace(name, unit);
      }
    }
  }
  return definers;
}

} // namespace

ManifestDifferences find_shared_inline_functions(const ShrinkTarget &target, const Variation &flags,
                                                 Replay &replay) {
  std::vector<const Step *> units = target.baseline.units;
  std::erase_if(units, [&](const Step *unit) {
    return unit->language != "c++" || !target.constraints.at(unit).keeps_flags.empty();
  });
  // All C++ units that get new flags have the same options.
  const Definers definers =
      units.empty()
          ? Definers()
          : find_foreign_definitions(target, get_lto_compatibility_options(units.front()->flags));
  ManifestDifferences differences;
  if (definers.empty()) {
    return differences;
  }
  Definers shared;
  for (const Step *unit : units) {
    const ObjectSummary &original = target.validator->get_analyses().at(unit).object;
    const SharedBytes object = map_file(replay.build(*unit, flags).path);
    // Names are plain text in every kind of object, but bitcode does not terminate them.
    const std::string_view text = as_text(object.bytes);
    for (std::size_t offset = text.find("_Z"); offset != std::string_view::npos;
         offset = text.find("_Z", offset + 2)) {
      const auto next = definers.upper_bound(text.substr(offset));
      if (next == definers.begin()) {
        continue;
      }
      if (const std::string_view name = std::prev(next)->first;
          text.substr(offset).starts_with(name) && !original.defines(name) &&
          !original.references.contains(name)) {
        shared.insert(*std::prev(next));
      }
    }
  }
  for (const auto &[name, definer] : shared) {
    differences.push_back(
        {ManifestField::Definition, std::string(name), Words{"inlined code"},
         Words{"the copy in " + short_path(definer->source_path()) + ", which has other options"}});
  }
  return differences;
}

} // namespace tare
