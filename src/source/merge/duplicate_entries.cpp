#include "source/merge/duplicate_entries.h"

#include "base/scratch.h"
#include "base/sorted.h"
#include "build/preprocess.h"
#include "build/settings.h"
#include "build/validate/object_summary.h"
#include "toolchain/compiler_options.h"

#include <fmt/format.h>

#include <map>

namespace tare::merge {
namespace {

/// The options that can make the same preprocessed text behave differently, and the -O level.
std::set<Words> get_significant_options(const Step &unit) {
  std::set<Words> options{{optimisation_of(unit)}};
  for (const Words &option : options_in_force(unit)) {
    if (get_compiler_option_info(option).has_any(compiler_trait::ChangesMeaning |
                                                 compiler_trait::Hardens)) {
      options.insert(option);
    }
  }
  return options;
}

bool have_same_settings(const Step &first, const Step &second) {
  return (fs::path(first.tool).filename() == fs::path(second.tool).filename() ||
          is_same_file(first.tool, second.tool)) &&
         first.language == second.language &&
         get_significant_options(first) == get_significant_options(second);
}

/// Empty if `unit` does not compile.
NameSet get_strong_definitions(const Step &unit) {
  const Scratch scratch(unit.directory);
  const std::string path = scratch.path() + "/unit.o";
  return run_compiler(unit, {"-fno-lto", "-c", "-o", path})
             ? summarize_object(path, map_file(path), {}).strong_definitions
             : NameSet();
}

bool define_same_symbol(const Step &first, const Step &second) {
  const NameSet definitions = get_strong_definitions(first);
  return std::ranges::any_of(get_strong_definitions(second),
                             [&](const std::string &name) { return definitions.contains(name); });
}

/// The compiler, the variables and the options of `unit`.
std::vector<Words> list_settings(const Step &unit) {
  std::vector<Words> settings{{unit.tool}, {"-x", unit.language}};
  for (const std::string &variable : unit.environment) {
    settings.push_back({variable});
  }
  append(settings, split_compiler_options(unit.flags));
  return settings;
}

/// Names the output of `unit`, and the settings that `other` lacks.
std::string describe_entry(const Step &unit, const Step &other) {
  std::vector<Words> settings = list_settings(unit);
  for (const Words &setting : list_settings(other)) {
    std::erase(settings, setting);
  }
  const std::string output = short_path(unit.output);
  return settings.empty() ? output
                          : fmt::format("{} (with {})", output, shell_line(concatenate(settings)));
}

/// Whether `second` can be dropped in favor of `first`. Throws Error if it cannot be kept either.
bool is_redundant_entry(const Step &first, const Step &second, const std::string &database_path) {
  const std::optional<std::string> first_text = preprocess_unit(first);
  const std::optional<std::string> second_text = preprocess_unit(second);
  if (!first_text || !second_text) {
    // Parsing the unit reports the error.
    return false;
  }
  if (first_text == second_text && have_same_settings(first, second)) {
    return true;
  }
  if (first_text != second_text && !define_same_symbol(first, second)) {
    return false;
  }
  throw Error(
      fmt::format("{} is listed twice in {}, and the entries compile it differently: for {} and "
                  "for {}. Keep only the entries of one target and one configuration in the "
                  "database, or run 'tare record' on the build and merge the target by its name",
                  short_path(first.source_path()), database_path, describe_entry(first, second),
                  describe_entry(second, first)),
      Exit::Refused);
}

} // namespace

void remove_duplicate_entries(std::vector<Step> &units, const std::string &database_path,
                              bool prefers_pic) {
  std::vector<Step> kept_units;
  std::map<std::string, std::vector<std::size_t>> indices_by_source;
  for (Step &unit : units) {
    std::vector<std::size_t> &indices = indices_by_source[unit.source_path()];
    const auto equivalent = std::ranges::find_if(indices, [&](std::size_t index) {
      return is_redundant_entry(kept_units[index], unit, database_path);
    });
    if (equivalent == indices.end()) {
      indices.push_back(kept_units.size());
      kept_units.push_back(std::move(unit));
    } else if (prefers_pic && !last_with_prefix(unit.flags, {"-fPIC", "-fpic"}).empty()) {
      kept_units[*equivalent] = std::move(unit);
    }
  }
  units = std::move(kept_units);
}

} // namespace tare::merge
