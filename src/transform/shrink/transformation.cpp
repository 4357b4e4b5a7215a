#include "transform/shrink/transformation.h"

#include "base/sorted.h"
#include "build/arguments.h"

namespace tare {
namespace {

void add_transformation(Configuration &configuration, Transformation transformation) {
  std::vector<Transformation> &list = configuration.transformations;
  if (const auto replaced = std::ranges::find(list, transformation.kind, &Transformation::kind);
      transformation.kind > TransformationKind::Tuning && replaced != list.end()) {
    // A unit that failed at one size level is likely to fail at the other.
    transformation.exempt_units.merge(replaced->exempt_units);
    transformation.unit_flags.swap(replaced->unit_flags);
    list.erase(replaced);
  }
  for (Transformation &earlier : list) {
    std::erase(earlier.compile_flags, transformation.removed_flag);
    // A trade lets back in the units that were exempted for what it gives up.
    std::erase_if(earlier.exempt_units, [&](const auto &entry) {
      return transformation.trade && entry.second.violation &&
             is_allowed(*entry.second.violation, transformation.allowed_changes);
    });
  }
  if (transformation.trade == Trade::Exports) {
    configuration.undefined_symbols.clear();
  }
  list.push_back(std::move(transformation));
}

} // namespace

std::string Transformation::get_title() const {
  std::string title = name.empty() ? shell_line(compile_flags + link_flags) : name;
  for (const Transformation &member : members) {
    title.append(title.empty() ? "" : ", ").append(member.get_title());
  }
  return title;
}

std::vector<Transformation> Transformation::split_into_parts() const {
  if (!members.empty()) {
    return members;
  }
  const std::vector<Words> options = options_in(compile_flags);
  if (options.size() < 2 || kind != TransformationKind::Tuning) {
    return {*this};
  }
  std::vector<Transformation> parts(options.size(), *this);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    parts[index].name.clear();
    parts[index].compile_flags = options[index];
  }
  return parts;
}

Configuration Configuration::apply_transformation(const Transformation &transformation) const {
  Configuration next = *this;
  const std::vector<Transformation> added =
      transformation.members.empty() ? std::vector{transformation} : transformation.members;
  for (const Transformation &each : added) {
    add_transformation(next, each);
  }
  const bool has_trade =
      std::ranges::any_of(added, [](const Transformation &each) { return each.trade.has_value(); });
  next.first_new_index = has_trade || added.size() > next.transformations.size()
                             ? 0
                             : next.transformations.size() - added.size();
  next.may_drop_transformations = added.size() > 1 && transformations.empty();
  return next;
}

bool Configuration::can_apply(const Transformation &transformation) const {
  // Another linker's layout can win by a little now, and would rule out the script's later gains.
  if (transformation.kind == TransformationKind::Layout && has_flag("-Wl,--script")) {
    return false;
  }

  return (transformation.required_flag.empty() || has_flag(transformation.required_flag)) &&
         (transformation.conflicting_flag.empty() || !has_flag(transformation.conflicting_flag));
}

bool Configuration::has_flag(std::string_view prefix) const {
  return std::ranges::any_of(transformations, [&](const Transformation &transformation) {
    const Words script_flags = transformation.uses_linker_script ? Words{"-Wl,--script"} : Words();
    return !last_with_prefix(
                transformation.compile_flags + transformation.link_flags + script_flags, {prefix})
                .empty();
  });
}

bool Configuration::has_trade(Trade trade) const {
  return std::ranges::count(transformations, std::optional(trade), &Transformation::trade) != 0;
}

const Transformation *Configuration::find_transformation(TransformationKind kind) const {
  const auto found = std::ranges::find(transformations, kind, &Transformation::kind);
  return found == transformations.end() ? nullptr : &*found;
}

Transformation *Configuration::find_transformation(TransformationKind kind) {
  return const_cast<Transformation *>(std::as_const(*this).find_transformation(kind));
}

AllowedChanges Configuration::get_allowed_changes() const {
  AllowedChanges changes;
  for (const Transformation &transformation : transformations) {
    append(changes, transformation.allowed_changes);
  }
  return changes;
}

} // namespace tare
