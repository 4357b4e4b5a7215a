#include "source/merge/unused_defines.h"

namespace tare::merge {
namespace {

/// The digest of each unmerged source in `flags.link`, preprocessed with `flags.compile`. Nothing
/// if the preprocessor fails.
std::optional<std::vector<Digest>> preprocess_sources(const Job &job, Replay &replay,
                                                      const Flags &flags) {
  // __TIME__ would make two runs differ.
  const Words options{"-E", "-P", "-w", R"(-D__TIME__="00:00:00")"};
  std::vector<Digest> digests;
  for (const Step *unit : job.left_out) {
    if (unit->language == "assembler" || !has_word(flags.link, unit->source_path())) {
      continue;
    }
    const Built preprocessed = replay.run_like(
        *unit, Words{unit->tool} + flags.compile + options + Words{unit->source_path()},
        "preprocessed");
    if (!preprocessed) {
      return std::nullopt;
    }
    digests.push_back(digest_of_file(preprocessed.path));
  }
  return digests;
}

} // namespace

void remove_unused_defines(const Job &job, Replay &replay, Flags &flags) {
  Words defines;
  std::ranges::copy_if(flags.compile, std::back_inserter(defines),
                       [](const std::string &word) { return word.starts_with("-D"); });
  const auto expected = defines.empty() ? std::nullopt : preprocess_sources(job, replay, flags);
  if (!expected) {
    return;
  }
  // Bisection: a group that cannot be removed as a whole is tried in halves.
  for (std::vector<Words> groups{defines}; !groups.empty();) {
    const Words group = std::move(groups.back());
    groups.pop_back();
    Flags reduced = flags;
    std::erase_if(reduced.compile, [&](const std::string &word) { return has_word(group, word); });
    if (preprocess_sources(job, replay, reduced) == expected) {
      flags = std::move(reduced);
    } else if (group.size() > 1) {
      const auto middle = group.begin() + (std::ssize(group) / 2);
      groups.emplace_back(middle, group.end());
      groups.emplace_back(group.begin(), middle);
    }
  }
}

} // namespace tare::merge
