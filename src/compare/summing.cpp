#include "compare/summing.h"

#include "profile/survey.h"

namespace tare {
namespace {

void for_each_profile(const Inputs &inputs, const Programs &programs, auto visit) {
  for (const Program &program : programs.programs) {
    for (const Part &part : program.parts()) {
      visit(part.profile);
    }
  }
  for (const elf::Input &input : inputs.files) {
    for (const Image &filler : input.fillers) {
      visit(filler_profile(filler));
    }
  }
}

} // namespace

Totals totals_of(const Inputs &inputs, const Programs &programs, bool with_sections) {
  Totals totals;
  for_each_profile(inputs, programs,
                   [&](const Profile &profile) { totals.add(profile.image, with_sections); });
  for (const Image &image : programs.left_out) {
    totals.add(image, with_sections);
  }
  return totals;
}

Rollup roll_up_programs(const Inputs &inputs, const Programs &programs,
                        const std::vector<View> &views, Workers workers) {
  if (!programs.left_out.empty()) {
    return roll_up(inputs, views, workers).first;
  }
  Rollup rollup(views);
  for_each_profile(inputs, programs, [&](const Profile &profile) { rollup.add(profile, workers); });
  return rollup;
}

} // namespace tare
