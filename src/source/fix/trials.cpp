#include "source/fix/trials.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "build/partial_link.h"
#include "build/validate/allowed_changes.h"
#include "build/validate/symbol_fields.h"
#include "build/validate/user_scripts.h"
#include "build/warnings.h"

#include <fmt/format.h>

namespace tare::fix {
namespace {

Texts texts_for(const Plan &plan, const Facts &facts) {
  Texts texts;
  for (const auto &[file, changes] : changes_for(plan, facts)) {
    texts[file->path] = changed_text(*file, {0, file->size()}, changes);
  }
  return texts;
}

AllowedChanges allow_header_fix(const LinkedFile &original) {
  AllowedChanges changes = allow_code_generation(original);
  // A unit has an initializer only while it defines an object that needs one, and the proof covers
  // their order. Each user of an inline function or a template makes its own copy.
  append(changes,
         AllowedChanges{allow_optional_constructors(is_dynamic_initializer, /*may_be_added=*/true),
                        allow_same_libraries(/*may_drop_runtime=*/true),
                        allow_change_of(ManifestField::Import, {"__cxa_finalize"}),
                        {ManifestField::Export, [](const ManifestDifference &difference) {
                           return !difference.is_modification() &&
                                  has_vague_linkage(difference.key, difference.before
                                                                        ? *difference.before
                                                                        : *difference.after);
                         }}});
  return changes;
}

} // namespace

Trials::Trials(Project &project, const std::string &unchanged)
    : project_(project), replay_(project.replay()), measured_(*project.products().front().step) {
  original_.path = unchanged;
  if (measured_.kind == StepKind::Archive) {
    const Step &unit = *project.units().front().step;
    measured_ = partial_link_of(measured_, unit);
    if (uses_lto(unit) && !replay_.is_clang(unit)) {
      measured_.flags.emplace_back("-flinker-output=nolto-rel");
    }
    const Built built = replay_.build(measured_, {.untouched = project.current()});
    if (!built) {
      throw Error(fmt::format("{}: its members cannot be linked to be measured: {}",
                              short_path(unchanged), built.outcome.cause()),
                  Exit::Refused);
    }
    original_.path = built.path;
  }
  original_.size = size_of_built(original_.path, measured_, replay_);
  permanent_pins_.push_back(replay_.scratch().pin_existing_entries());
  for (const Unit &unit : project.units()) {
    std::error_code ignored;
    folders_.insert(fs::weakly_canonical(unit.step->directory, ignored));
    for (const Reading &reading : unit.readings) {
      folders_.insert({reading.folder, fs::path(reading.path).parent_path()});
    }
    for (const Words &option : options_in(unit.step->flags)) {
      const std::string folder =
          fs::canonical(fs::path(unit.step->directory) / header_folder(option), ignored);
      if (fs::is_directory(folder, ignored) && !unit.dialect.is_system(folder)) {
        folders_.insert(folder);
      }
    }
  }
}

std::map<Index, Digest> Trials::versions_of(const Texts &texts) const {
  std::map<Index, Digest> versions;
  for (const auto &[path, text] : texts) {
    const Digest digest = digest_of(text);
    for (const Index unit : project_.readers().at(path)) {
      versions[unit] = mixed(versions[unit], digest);
    }
  }
  return versions;
}

Variation Trials::variation_for(const Plan &plan) {
  Texts texts = texts_for(plan, project_.facts());
  const std::map<Index, Digest> versions = versions_of(texts);
  for (const auto &[path, readers] : project_.readers()) {
    if (std::ranges::any_of(readers, [&](Index unit) { return versions.contains(unit); }) &&
        project_.text_of(path).text.find("\"/") != std::string::npos) {
      // It may include an edited file by its absolute path.
      texts.emplace(path, project_.text_of(path).text);
    }
  }
  Variation variation{.untouched = project_.current(), .with_libraries = true, .traces_link = true};
  std::string overlay;
  for (const auto &version : versions) {
    // A unit that an earlier plan left the same keeps its view, and so its object.
    const auto [entry, added] = overlays_.try_emplace(version);
    overlay = added && overlay.empty() ? make_overlay(replay_.scratch(), texts, folders_) : overlay;
    if (added) {
      entry->second = overlay;
      permanent_pins_.push_back(replay_.scratch().pin_files({overlay}));
    }
    variation.overlays[project_.units()[version.first].step] = entry->second;
    variation.untouched.erase(project_.units()[version.first].step);
  }
  return variation;
}

std::string Trials::new_warnings(const Step &step, const Variation &variation) {
  const Built built = replay_.build(step, variation);
  std::multiset<std::string> before;
  std::multiset<std::string> after;
  count_warnings(built.outcome.output, after);
  if (!after.empty()) {
    count_warnings(
        replay_
            .build(step, {.untouched = step.kind == StepKind::Link ? project_.current() : UnitSet(),
                          .traces_link = true,
                          .needs_diagnostics = step.kind == StepKind::Compile})
            .outcome.output,
        before);
  }
  const Words added = added_warnings(before, after);
  return added.empty() ? ""
                       : fmt::format("{} would get a new warning{}",
                                     short_path(step.kind == StepKind::Compile ? step.source_path()
                                                                               : step.output),
                                     added.front().empty() ? "" : ", -W" + added.front());
}

std::string Trials::build(const Step &step, const UnitIds &units, const Variation &variation,
                          std::string &path) {
  const Built built = replay_.build(step, variation);
  if (!built) {
    return fmt::format("{} would not build: {}", short_path(step.output), built.outcome.cause());
  }
  path = built.path;
  times_[&step] = built.outcome.time;
  std::vector<const Step *> steps{&step};
  for (const Index unit : units) {
    if (const Step *each = project_.units()[unit].step; variation.overlays.contains(each)) {
      times_[each] = replay_.build(*each, variation).outcome.time;
      steps.push_back(each);
    }
  }
  Words failures(steps.size());
  replay_.workers().for_each(steps.size(), [&](std::size_t index, std::size_t) {
    failures[index] = new_warnings(*steps[index], variation);
  });
  const std::string failure = std::ranges::max(failures);
  return !failure.empty() || step.kind != StepKind::Link || is_partial_link(step)
             ? failure
             : validate_link(step, built);
}

std::string Trials::validate_link(const Step &link, const Built &candidate) {
  std::unique_ptr<LinkValidator> &validator = validators_[&link];
  if (!validator) {
    const Built original =
        replay_.build(link, {.untouched = project_.current(), .traces_link = true});
    if (!original) {
      return fmt::format("{} does not link as it is: {}", short_path(link.output),
                         original.outcome.cause());
    }
    permanent_pins_.push_back(replay_.scratch().pin_with_dependencies(original.path));
    validator = std::make_unique<LinkValidator>(link, original, replay_, read_user_scripts(link),
                                                UnitAnalyses());
  }
  const ManifestDifferences violations =
      validator->validate_candidate(candidate, allow_header_fix(validator->get_original_file()))
          .violations;
  return violations.empty() ? ""
                            : fmt::format("{} would change: {}", short_path(link.output),
                                          violations.front().describe());
}

Trial Trials::attempt(const Plan &plan, bool everything) {
  const Scratch &scratch = replay_.scratch();
  scratch.evict_excess_entries();
  last_attempt_pin_ = scratch.pin_future_entries();
  const Variation variation = variation_for(plan);
  const std::vector<Product> &products = project_.products();
  Trial trial;
  trial.failure = build(measured_, products.front().units, variation, trial.path);
  for (const Product &product : std::span(products).subspan(1)) {
    const bool is_touched = std::ranges::any_of(product.units, [&](Index unit) {
      return variation.overlays.contains(project_.units()[unit].step);
    });
    if (std::string path; everything && trial.failure.empty() && is_touched) {
      trial.failure = build(*product.step, product.units, variation, path);
    }
  }
  trial.size = trial.failure.empty() ? size_of_built(trial.path, measured_, replay_) : BuiltSize();
  return trial;
}

std::string Trials::target_for(const Plan &plan) {
  return replay_.build(*project_.products().front().step, variation_for(plan)).path;
}

Seconds Trials::time_for(const Plan &plan) {
  // A variant may bring back the work that the last one spared the compiler.
  Seconds recorded{};
  for (const Unit &unit : project_.units()) {
    recorded += Seconds(unit.step->finished - unit.step->started) / project_.units().size();
  }
  Seconds compiling{};
  Seconds longest{};
  for (const auto &version : versions_of(texts_for(plan, project_.facts()))) {
    const Step *unit = project_.units()[version.first].step;
    const bool in_target = project_.products().front().units.contains(version.first);
    if (!in_target || !overlays_.contains(version)) {
      const Seconds time = std::max(times_[unit], recorded);
      compiling += time;
      longest = std::max(longest, time);
    }
  }
  return std::max(longest, compiling / static_cast<double>(replay_.workers().count())) +
         times_[&measured_];
}

} // namespace tare::fix
