#include "build/ccache_units.h"

namespace tare {
namespace {

/// Without an answer, a `base_dir` is assumed.
bool has_base_directory(const CcacheQuery &query) {
  if (is_interrupted()) {
    return true;
  }
  const Outcome answer = run({{query.program, "--get-config", "base_dir"}, "", query.environment});
  return !answer.succeeded || !llvm::StringRef(answer.output).trim().empty();
}

} // namespace

CcacheQuery get_ccache_query(const Process &process) {
  CcacheQuery query{process.program()};
  if (!query.program.ends_with("/ccache")) {
    return {};
  }
  query.environment = process.environment();
  std::erase_if(query.environment, [](const std::string &variable) {
    return !starts_with_any(variable, {"CCACHE_", "HOME=", "XDG_"});
  });
  return query;
}

void CcacheUnits::add_unit(const CcacheQuery &query, const Step &unit) {
  const auto is_absolute = [](const std::string &argument) {
    return starts_with_any(argument, {"/", "-I/", "-isystem/", "-iquote/", "-include/"});
  };
  if (!query.program.empty() && unit.kind == StepKind::Compile &&
      (is_absolute(unit.source) || std::ranges::any_of(unit.flags, is_absolute))) {
    unit_digests_[query].insert(unit.digest);
  }
}

void CcacheUnits::mark_rewritten_units(std::vector<Step> &steps) const {
  for (const auto &[query, digests] : unit_digests_) {
    if (has_base_directory(query)) {
      for (Step &step : steps) {
        step.may_differ_on_replay |= digests.contains(step.digest);
      }
    }
  }
}

} // namespace tare
