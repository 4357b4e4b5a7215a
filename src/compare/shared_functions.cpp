#include "compare/shared_functions.h"

#include "base/names.h"
#include "base/sorted.h"
#include "base/units.h"

#include <fmt/core.h>

namespace tare {
namespace {

bool same_source(const FunctionTraits &before, const FunctionTraits &after) {
  return before.digest != 0 && before.digest == after.digest;
}

bool same_checksums(const FunctionTraits &before, const FunctionTraits &after) {
  return same_source(before, after) && (before.digest & 1) != 0;
}

} // namespace

SharedFunctions::SharedFunctions(const Setup &before, const Setup &after)
    : before_(before), after_(after) {
  for (const FunctionTraits &function : before.functions) {
    if (const FunctionTraits *twin =
            find_sorted(after.functions, function.name, &FunctionTraits::name)) {
      pairs_.emplace_back(&function, twin);
    }
  }
}

std::optional<Mismatch> SharedFunctions::exceptions(bool comparable_code) const {
  return change_of(&FunctionTraits::has_landing_pads, Setting::Exceptions, "their exception tables",
                   comparable_code);
}

std::optional<Mismatch> SharedFunctions::stack_protector(bool comparable_code) const {
  return change_of(&FunctionTraits::guards_stack, Setting::StackProtector, "their stack guard",
                   comparable_code);
}

std::optional<Mismatch> SharedFunctions::change_of(bool FunctionTraits::*trait, Setting setting,
                                                   std::string_view what,
                                                   bool comparable_code) const {
  const bool old_has = std::ranges::any_of(before_.functions, trait);
  const bool new_has = std::ranges::any_of(after_.functions, trait);
  std::size_t changed = 0;
  std::size_t gained = 0;
  std::size_t unedited = 0;
  std::string_view example;
  for (const auto &[old_function, new_function] : pairs_) {
    const bool edited = old_function->digest != 0 && new_function->digest != 0 &&
                        !same_source(*old_function, *new_function);
    if (old_function->*trait != new_function->*trait && !edited &&
        (old_has != new_has || same_checksums(*old_function, *new_function))) {
      ++changed;
      gained += new_function->*trait ? 1 : 0;
      unedited += same_source(*old_function, *new_function) ? 1 : 0;
      example = old_function->name;
    }
  }
  const bool one_way = gained == 0 || gained == changed;
  const bool enough = (comparable_code && unedited >= 1) || (old_has != new_has && changed >= 4);
  if (!one_way || !enough) {
    return std::nullopt;
  }
  const auto value = [&](bool has, bool more) {
    return !has ? "off" : old_has != new_has ? "on" : more ? "stronger" : "weaker";
  };
  return Mismatch{setting, value(old_has, gained == 0), value(new_has, gained != 0),
                  fmt::format("{} in both builds {} {}, such as `{}`",
                              count_of(changed, "function"), gained != 0 ? "gained" : "lost", what,
                              Demangler().concise(example))};
}

std::optional<Mismatch> SharedFunctions::resized(Setting suspect) const {
  std::size_t unedited = 0;
  std::size_t changed = 0;
  for (const auto &[old_function, new_function] : pairs_) {
    const bool same = same_checksums(*old_function, *new_function);
    unedited += same ? 1 : 0;
    changed += same && old_function->size != new_function->size ? 1 : 0;
  }
  if (changed < 3 || 3 * changed < unedited) {
    return std::nullopt;
  }
  return Mismatch{suspect, "not recorded", "not recorded, but different",
                  fmt::format("{} of {} functions changed size, though their sources have the same "
                              "checksums; an option or a macro differs",
                              changed, unedited)};
}

std::int64_t SharedFunctions::growth() const {
  std::int64_t bytes = 0;
  for (const auto &[old_function, new_function] : pairs_) {
    bytes += change(old_function->size, new_function->size);
  }
  return bytes;
}

} // namespace tare
