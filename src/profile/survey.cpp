#include "profile/survey.h"

#include "base/phase.h"
#include "base/sorted.h"

#include <mutex>

namespace tare {

void Survey::add(const Profile &profile) {
  const bool compressed = !profile.debug.claims.empty() &&
                          profile.image.section_of(profile.debug.claims.front().start).compressed;
  append(warnings, profile.warnings);
  any_symbol_table |= profile.image.has_symbol_table;
  any_debug_info |= profile.debug.present;
  any_compressed_debug_info |= compressed && !profile.attribution.sole_unit;
}

std::vector<std::string> Survey::notes(const Needs &needs) const {
  if (needs.owners && !any_symbol_table) {
    return {std::string(stripped_note)};
  }
  if (needs.debug.any() && !any_debug_info) {
    return {std::string(no_debug_info_note)};
  }
  if (needs.debug.claims && any_compressed_debug_info) {
    return {"The debug info is compressed, so each unit's share of it is an estimate."};
  }
  return {};
}

Survey survey(const Inputs &inputs, const Needs &needs, Workers workers, bool in_order,
              const ProfileVisitor &visit) {
  Survey result;
  std::mutex result_mutex;
  const auto profile_member = [&](const elf::Member &member, std::size_t worker, Workers threads) {
    const Profile profile =
        make_profile(open_member(member, inputs.debug_files, needs), needs, threads);
    visit(profile, worker, threads);
    release_pages(member.file, member.name.empty() ? Bytes() : member.file.bytes);
    const std::scoped_lock lock(result_mutex);
    result.add(profile);
  };
  constexpr std::size_t worth_all_threads = 16 << 20;
  std::vector<const elf::Member *> small;
  for (const elf::Input &input : inputs.files) {
    append(result.warnings, input.warnings);
    for (const elf::Member &member : input.members) {
      const bool alone = inputs.files.size() == 1 && input.members.size() == 1;
      if (in_order || alone || member.file.bytes.size() >= worth_all_threads) {
        profile_member(member, 0, input.archive && !alone && in_order ? Workers(1) : workers);
      } else {
        small.push_back(&member);
      }
    }
    for (const Image &filler : input.fillers) {
      visit(filler_profile(filler), 0, Workers(1));
    }
  }
  workers.for_each(small.size(), [&](std::size_t index, std::size_t worker) {
    profile_member(*small[index], worker, Workers(1));
  });
  sort_unique(result.warnings);
  return result;
}

std::pair<Rollup, Survey> roll_up(const Inputs &inputs, const std::vector<View> &views,
                                  Workers workers, const std::function<void(const Image &)> &also) {
  std::mutex one_at_a_time;
  std::vector<Rollup> rollups;
  rollups.reserve(workers.count());
  for (std::size_t worker = 0; worker < workers.count(); ++worker) {
    rollups.emplace_back(views);
  }
  Survey found = survey(inputs, needs_of(views), workers, false,
                        [&](const Profile &profile, std::size_t worker, Workers threads) {
                          phase("rollup", [&] { rollups[worker].add(profile, threads); });
                          if (also) {
                            const std::scoped_lock lock(one_at_a_time);
                            also(profile.image);
                          }
                        });
  for (const Rollup &other : std::span(rollups).subspan(1)) {
    rollups.front().merge(other);
  }
  return {std::move(rollups.front()), std::move(found)};
}

} // namespace tare
