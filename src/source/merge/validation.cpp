#include "source/merge/validation.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "build/validate/allowed_changes.h"
#include "build/validate/pinning.h"
#include "build/validate/placement_fields.h"
#include "build/validate/symbol_fields.h"
#include "source/merge/isolation.h"
#include "source/merge/option_paths.h"

#include <fmt/core.h>

#include <deque>

namespace tare::merge {
namespace {

Built link_separate_units(const Job &job, Replay &replay) {
  Built built = replay.build(job.link, {.untouched = job.unused, .traces_link = true});
  if (!built) {
    throw Error("the units do not build as they are: " + built.outcome.cause());
  }
  return built;
}

/// Static symbols that shared a name are told apart by their object, and the merged file has none.
/// Their order is that of the text, which the check of the draft has compared.
AllowedChange allow_merged_input_names(ManifestField field, const AllowedChanges &other_changes) {
  return {field, [other_changes](ManifestDifference difference) {
            if (!difference.is_modification()) {
              return false;
            }
            for (Words *elements : {&*difference.before, &*difference.after}) {
              for (std::string &element : *elements) {
                element = element.substr(0, element.find(" from "));
              }
            }
            return difference.before == difference.after || is_allowed(difference, other_changes);
          }};
}

AllowedChanges allow_merge(const Job &job, const LinkedFile &original, bool has_own_api) {
  AllowedChanges changes = allow_code_generation(original);
  // Clang runs the first constructors of a file at compile time, and the merged file is linked
  // first.
  const AllowedChange evaluated_constructors = allow_optional_constructors(
      [&job](std::string_view symbol) {
        return std::ranges::any_of(job.merged, [&](const Step *unit) {
          return job.analyses.at(unit).object.defines(symbol);
        });
      },
      /*may_be_added=*/false);
  append(changes, AllowedChanges{allow_same_libraries(/*may_drop_runtime=*/false),
                                 allow_merged_input_names(ManifestField::Constructors,
                                                          {evaluated_constructors}),
                                 allow_merged_input_names(ManifestField::NamedSection, {}),
                                 allow_merged_input_names(ManifestField::EntryPoint, {})});
  // A definition that overrode a weak one in another merged unit takes over its weak declaration.
  changes.push_back({ManifestField::Definition, [&job](const ManifestDifference &difference) {
                       return difference.after == Words{"a weak default"} &&
                              std::ranges::any_of(job.merged, [&](const Step *unit) {
                                return job.analyses.at(unit).object.strong_definitions.contains(
                                    difference.key);
                              });
                     }});
  // Unwind tables that only some units had are generated for all.
  changes.push_back({ManifestField::ProgramHeader, [](const ManifestDifference &difference) {
                       return difference.is_addition() && difference.key == "PT_GNU_EH_FRAME";
                     }});
  if (has_own_api) {
    append(changes, AllowedChanges{allow_removal_of(ManifestField::Export, {""}),
                                   allow_removal_of(ManifestField::Interposition, {""})});
  }
  return changes;
}

/// The parts of such an option add no start-up code to a link.
Words expand_fast_math(const Words &flags) {
  const Words unsafe_math{"-fassociative-math", "-freciprocal-math", "-fno-signed-zeros",
                          "-fno-trapping-math"};
  Words expanded;
  for (const std::string &flag : flags) {
    if (flag == "-ffast-math") {
      append(expanded, unsafe_math + Words{"-fno-math-errno", "-ffinite-math-only"});
    } else {
      append(expanded, flag == "-funsafe-math-optimizations" ? unsafe_math : Words{flag});
    }
  }
  return expanded;
}

/// The merged units that define the symbols which `violation` names.
std::vector<const Step *> find_merged_definers(const Job &job,
                                               const ManifestDifference &violation) {
  const bool is_list = violation.field == ManifestField::Constructors ||
                       violation.field == ManifestField::NamedSection ||
                       violation.field == ManifestField::EntryPoint;
  const Words symbols =
      is_list ? get_displaced_symbols(violation) : Words{get_symbol_name(violation.key)};
  std::vector<const Step *> units = job.merged;
  // An LTO link of the separate units has combined their constructors into one function.
  const bool is_combined = violation.field == ManifestField::Constructors &&
                           std::ranges::any_of(symbols, is_dynamic_initializer);
  std::erase_if(units, [&](const Step *unit) {
    return is_combined ? !job.analyses.at(unit).object.has_constructors
                       : std::ranges::none_of(symbols, [&](const std::string &symbol) {
                           return job.analyses.at(unit).object.defines(symbol);
                         });
  });
  return units;
}

bool add_flag(Words &flags, const std::string &flag) {
  const bool is_new = !has_word(flags, flag);
  if (is_new) {
    flags.push_back(flag);
  }
  return is_new;
}

} // namespace

MergeValidator::MergeValidator(const Job &job, bool has_own_api, Replay &replay)
    : job_(job), replay_(replay),
      validator_(job.link, link_separate_units(job, replay), replay, job.script, job.analyses),
      allowed_changes_(allow_merge(job, validator_.get_original_file(), has_own_api)) {}

void MergeValidator::name_temporary_objects(Built &merged, const Flags &flags) {
  std::deque<std::vector<const Step *>> sources{job_.merged};
  for (const std::string &flag : flags.link) {
    if (const auto unit = std::ranges::find(job_.left_out, flag, &Step::source_path);
        unit != job_.left_out.end()) {
      sources.push_back({*unit});
    }
  }
  for (const auto &[path, unit] : flags.objects) {
    merged.rebuilt_inputs[replay_.build(*unit, {}).path] = unit;
  }
  std::vector<LinkerInput> inputs;
  for (const LinkerInput &input : merged.trace.inputs) {
    if (sources.empty() || !input.path.starts_with(replay_.scratch().path()) ||
        is_file(input.path)) {
      inputs.push_back(input);
      continue;
    }
    for (const Step *unit : sources.front()) {
      inputs.push_back({replay_.build(*unit, {}).path, ""});
      merged.rebuilt_inputs[inputs.back().path] = unit;
    }
    sources.pop_front();
  }
  merged.trace.inputs = std::move(inputs);
}

bool MergeValidator::add_pins(const Validation &validation, Flags &flags) {
  const Pins pins = find_pins(validator_, validation);
  bool is_changed = false;
  for (const std::string &symbol : pins.undefined_symbols) {
    is_changed = add_flag(flags.link, "-Wl,--undefined=" + symbol) || is_changed;
  }
  for (const std::string &path : pins.startup_files) {
    is_changed = add_flag(flags.link, "-l:" + fs::path(path).filename().string()) || is_changed;
  }
  Words library_flags;
  for (const std::string &library : pins.libraries) {
    const bool is_path = library.find('/') != std::string::npos;
    for (const std::string &flag : get_library_pin_flags(
             job_.link, is_path ? path_from(job_.link.directory, library) : library)) {
      library_flags.push_back(flag.starts_with("-L") ? anchored(flag, job_.link.directory) : flag);
    }
  }
  if (!library_flags.empty() && !has_word(flags.link, library_flags.back())) {
    flags.link = library_flags + flags.link;
    is_changed = true;
  }
  return is_changed;
}

bool MergeValidator::repair_violation(const ManifestDifference &violation, Flags &flags) const {
  if (violation.field == ManifestField::Input && violation.is_addition() &&
      violation.key.ends_with("crtfastmath.o")) {
    const Words expanded = expand_fast_math(flags.compile);
    return std::exchange(flags.compile, expanded) != expanded;
  }
  if (violation.field == ManifestField::Interposition && violation.is_removal()) {
    return add_flag(flags.compile, "-fsemantic-interposition");
  }
  // The compiler driver passes options that a direct call of the linker did not have.
  if (violation.key == ".note.gnu.build-id" && violation.is_addition()) {
    return add_flag(flags.link, "-Wl,--build-id=none");
  }
  if (violation.key == "DT_HASH" && violation.is_removal()) {
    return add_flag(flags.link, "-Wl,--hash-style=both");
  }
  // Without optimization GCC emits variables in source order, and otherwise in reverse.
  return violation.field == ManifestField::NamedSection &&
         violation.get_removed_elements().empty() && !replay_.is_clang(*job_.merged.front()) &&
         add_flag(flags.compile, "-fno-toplevel-reorder");
}

bool MergeValidator::validate_or_repair(Built merged, const SymbolNames &original_names,
                                        Flags &flags) {
  name_temporary_objects(merged, flags);
  const Validation validation =
      validator_.validate_candidate(merged, allowed_changes_, original_names);
  if (validation.violations.empty()) {
    return true;
  }
  const auto repair = [&](const ManifestDifference &violation) {
    return repair_violation(violation, flags);
  };
  if (add_pins(validation, flags) || std::ranges::any_of(validation.violations, repair) ||
      (!collects_sections(job_.link) && std::erase(flags.link, "-Wl,--gc-sections") != 0)) {
    return false;
  }
  const ManifestDifference &violation = validation.violations.front();
  if (std::vector<const Step *> units = find_merged_definers(job_, violation); !units.empty()) {
    throw IsolationRequest{std::move(units), "in the merged program, " + violation.describe()};
  }
  throw Error(fmt::format("no faithful merge was found: in the merged program, {}. Leave the unit "
                          "at fault out with --exclude",
                          violation.describe()),
              Exit::Refused);
}

} // namespace tare::merge
