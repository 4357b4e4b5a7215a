#include "transform/shrink/narrowing.h"

#include "base/sorted.h"
#include "build/validate/placement_fields.h"
#include "build/validate/symbol_fields.h"
#include "transform/shrink/build_flags.h"

#include <re2/re2.h>

#include <numeric>
#include <ranges>

namespace tare {
namespace {

using Kind = TransformationKind;

/// The kinds of transformation that can cause a failure, the likeliest first.
std::vector<Kind> get_likely_causes(const Attempt &attempt, const ManifestDifference *violation) {
  if (violation == nullptr) {
    if (attempt.built.failed_unit != nullptr) {
      return {Kind::Level, Kind::Lto};
    }
    return attempt.built.outcome.output.find("tare.ld") != std::string::npos
               ? std::vector{Kind::Layout}
               : std::vector{Kind::Lto, Kind::Level};
  }
  switch (violation->field) {
  case ManifestField::RequiredVersion:
  case ManifestField::NeededLibraries:
  case ManifestField::FortifyCheck:
    return {Kind::Level, Kind::Lto};
  case ManifestField::Import:
    // A GOT entry turns a weak reference into an import.
    return has_word(violation->get_added_elements(), "weak")
               ? std::vector{Kind::NoPlt, Kind::Level, Kind::Lto}
               : std::vector{Kind::Level, Kind::Lto};
  case ManifestField::LazyImport:
    return {Kind::NoPlt, Kind::Lto, Kind::Level};
  case ManifestField::NamedSection:
  case ManifestField::UsedSymbol:
  case ManifestField::EntryPoint:
    return violation->get_added_elements().empty() && !violation->get_removed_elements().empty()
               ? std::vector{Kind::GcSections, Kind::Lto, Kind::Level}
               : std::vector{Kind::Lto, Kind::Level};
  case ManifestField::FunctionPlacement:
  case ManifestField::Section:
    return {Kind::Layout, Kind::GcSections, Kind::Lto, Kind::Level};
  case ManifestField::ElfHeader:
  case ManifestField::ProgramHeader:
  case ManifestField::DynamicTag:
  case ManifestField::ExcessPermission:
  case ManifestField::LoadDefect:
    return {Kind::Layout, Kind::Lto, Kind::Level};
  default:
    return {Kind::Lto, Kind::Level};
  }
}

/// The indexes of the new transformations, the likeliest cause first.
std::vector<std::size_t> rank_suspects(const Attempt &attempt, const ManifestDifference *violation,
                                       const Configuration &configuration) {
  const std::vector<Kind> causes = get_likely_causes(attempt, violation);
  std::vector<std::size_t> indexes(configuration.transformations.size() -
                                   configuration.first_new_index);
  std::iota(indexes.rbegin(), indexes.rend(), configuration.first_new_index);
  std::ranges::stable_sort(indexes, {}, [&](std::size_t index) {
    return std::ranges::find(causes, configuration.transformations[index].kind);
  });
  return indexes;
}

const ManifestDifference *get_first_violation(const Attempt &attempt) {
  return attempt.built ? &attempt.validation.violations.front() : nullptr;
}

/// The candidate's imports that need a newer version of `violation`'s family than the original.
Words find_newer_imports(const LinkManifest &candidate, const ManifestDifference &violation) {
  Words imports;
  for (const std::string &name : candidate.get_keys(ManifestField::Import)) {
    const auto version =
        split_symbol_version(candidate.find_value(ManifestField::Import, name)->back());
    if (version.first == violation.key &&
        (!violation.before || split_symbol_version(violation.before->front()) < version)) {
      imports.push_back(name);
    }
  }
  return imports;
}

bool has_same_failure(const Attempt &attempt, const Attempt &other) {
  const ManifestDifference *violation = get_first_violation(attempt);
  return !other.built ||
         (violation != nullptr &&
          std::ranges::any_of(other.validation.violations, [&](const ManifestDifference &each) {
            return each.field == violation->field && each.key == violation->key;
          }));
}

/// Repairs and exemptions are discarded too, since they may have been that transformation's fault.
Configuration remove_transformation(const Configuration &configuration, std::size_t index) {
  Configuration rest{.transformations = configuration.transformations,
                     .may_drop_transformations = true};
  rest.transformations.erase(rest.transformations.begin() + index);
  for (Transformation &transformation : rest.transformations) {
    transformation.exempt_units.clear();
  }
  return rest;
}

Exemption make_exemption(const Attempt &attempt, const ManifestDifference *violation) {
  if (violation == nullptr) {
    return {"it does not build: " + attempt.describe_failure(), std::nullopt};
  }
  return {violation->describe(), *violation};
}

} // namespace

Narrower::Narrower(const ShrinkTarget &target, Replay &replay, Builder build)
    : target_(target), replay_(replay), build_(std::move(build)) {}

Narrower::Units Narrower::find_definers(const Transformation &transformation,
                                        const Words &symbols) const {
  Units units = get_affected_units(target_, transformation);
  std::erase_if(units, [&](const Step *unit) {
    const ObjectSummary &object = target_.validator->get_analyses().at(unit).object;
    return std::ranges::none_of(symbols,
                                [&](const std::string &symbol) { return object.defines(symbol); });
  });
  return units;
}

Narrower::Units Narrower::find_referrers(const Transformation &transformation,
                                         const Attempt &attempt, const Words &symbols) {
  Units units = get_affected_units(target_, transformation);
  // The symbol tables of machine code, of GCC's LTO and of bitcode all hold names as plain text.
  std::erase_if(units, [&](const Step *unit) {
    const SharedBytes object = map_file(replay_.build(*unit, attempt.flags).path);
    return std::ranges::none_of(symbols, [&](const std::string &symbol) {
      return as_text(object.bytes).find(symbol) != std::string_view::npos;
    });
  });
  return units;
}

Narrower::Units Narrower::trace_violation(const Transformation &transformation,
                                          const Attempt &attempt,
                                          const ManifestDifference &violation) {
  switch (violation.field) {
  case ManifestField::RequiredVersion:
    return find_referrers(transformation, attempt,
                          find_newer_imports(attempt.validation.manifest, violation));
  case ManifestField::Definition:
    return violation.key.starts_with("_Z")
               ? find_referrers(transformation, attempt, {violation.key})
               : find_definers(transformation, {violation.key});
  case ManifestField::Import:
  case ManifestField::LazyImport:
    return find_referrers(transformation, attempt, {violation.key});
  case ManifestField::Export: {
    const Words symbols{get_symbol_name(violation.key)};
    if (violation.is_addition()) {
      return find_referrers(transformation, attempt, symbols);
    }
    // The first copy of an inline definition prevails, so one unit is enough.
    Units units = find_definers(transformation, symbols);
    units.resize(std::min<std::size_t>(units.size(), 1));
    return units;
  }
  case ManifestField::Constructors:
  case ManifestField::NamedSection:
  case ManifestField::EntryPoint:
    return find_definers(transformation, get_displaced_symbols(violation));
  default:
    return find_definers(transformation, {violation.key});
  }
}

Narrower::Units Narrower::trace_build_error(const Transformation &transformation,
                                            const Attempt &attempt) const {
  if (const Step *unit = attempt.built.failed_unit) {
    return std::ranges::count(get_affected_units(target_, transformation), unit) != 0 ? Units{unit}
                                                                                      : Units();
  }
  // The optimizer does not see references from assembly text, and removes their targets.
  static const RE2 undefined(R"(undefined (?:reference to [`']|(?:hidden )?symbol: )(\w+))");
  Words symbols;
  re2::StringPiece rest(attempt.built.outcome.output);
  for (std::string symbol; RE2::FindAndConsume(&rest, undefined, &symbol);) {
    symbols.push_back(symbol);
  }
  return find_definers(transformation, symbols);
}

bool Narrower::exempt_traced_units(const Attempt &attempt, Configuration &configuration) {
  // Every violation is traced in the configuration that caused it.
  const Configuration failed = configuration;
  bool is_changed = false;
  const auto exempt_units = [&](const ManifestDifference *violation) {
    for (const std::size_t index : rank_suspects(attempt, violation, failed)) {
      const Transformation &suspect = failed.transformations[index];
      if (!suspect.is_narrowable()) {
        continue;
      }
      const Units units = violation == nullptr ? trace_build_error(suspect, attempt)
                                               : trace_violation(suspect, attempt, *violation);
      for (const Step *unit : units) {
        configuration.transformations[index].exempt_units.try_emplace(
            unit, make_exemption(attempt, violation));
      }
      if (!units.empty()) {
        is_changed = true;
        return;
      }
    }
  };
  if (!attempt.built) {
    exempt_units(nullptr);
  }
  for (const ManifestDifference &violation : attempt.validation.violations) {
    exempt_units(&violation);
  }
  return is_changed;
}

bool Narrower::exempt_bisected_unit(const Attempt &attempt, Configuration &configuration,
                                    std::size_t transformation_index) {
  constexpr int max_bisection_count = 4;
  Transformation &suspect = configuration.transformations[transformation_index];
  const Units units = suspect.is_narrowable() ? get_affected_units(target_, suspect) : Units();
  const Exemption exemption = make_exemption(attempt, get_first_violation(attempt));
  const auto fails_without = [&](std::size_t last_index) {
    Configuration narrowed = configuration;
    for (const Step *unit : std::span(units).first(last_index + 1)) {
      narrowed.transformations[transformation_index].exempt_units.emplace(unit, exemption);
    }
    return has_same_failure(attempt, build_(narrowed));
  };
  if (units.empty() || bisection_count_ == max_bisection_count || fails_without(units.size() - 1)) {
    return false;
  }
  ++bisection_count_;
  const std::size_t index = *std::ranges::partition_point(
      std::views::iota(std::size_t{0}, units.size() - 1), fails_without);
  suspect.exempt_units.emplace(units[index], exemption);
  return true;
}

void Narrower::drop_transformation(const Attempt &attempt, Configuration &configuration,
                                   std::size_t transformation_index) {
  dropped_.push_back({configuration.transformations[transformation_index],
                      make_exemption(attempt, get_first_violation(attempt)).reason});
  dropped_.back().transformation.exempt_units.clear();
  configuration = remove_transformation(configuration, transformation_index);
}

bool Narrower::narrow_configuration(const Attempt &attempt, Configuration &configuration) {
  const ManifestDifference *violation = get_first_violation(attempt);
  const std::vector<std::size_t> suspects = rank_suspects(attempt, violation, configuration);
  if (suspects.empty()) {
    return false;
  }
  const bool may_drop = configuration.may_drop_transformations && suspects.size() > 1;
  const Transformation &first_suspect = configuration.transformations[suspects.front()];
  const bool is_link_step_at_fault =
      !first_suspect.needs_units() &&
      std::ranges::count(get_likely_causes(attempt, violation), first_suspect.kind) != 0;
  if (!(may_drop && is_link_step_at_fault) &&
      (exempt_traced_units(attempt, configuration) ||
       std::ranges::any_of(suspects, [&](std::size_t index) {
         return exempt_bisected_unit(attempt, configuration, index);
       }))) {
    const auto emptied = std::ranges::find_if(suspects, [&](std::size_t index) {
      const Transformation &suspect = configuration.transformations[index];
      return suspect.needs_units() && get_affected_units(target_, suspect).empty();
    });
    if (emptied != suspects.end() && may_drop) {
      drop_transformation(attempt, configuration, *emptied);
    }
    return emptied == suspects.end() || may_drop;
  }
  if (may_drop) {
    // If the failure has more than one cause, no single removal cures it.
    const auto culprit = std::ranges::find_if(suspects, [&](std::size_t index) {
      return !has_same_failure(attempt, build_(remove_transformation(configuration, index)));
    });
    drop_transformation(attempt, configuration,
                        culprit == suspects.end() ? suspects.front() : *culprit);
  }
  return may_drop;
}

} // namespace tare
