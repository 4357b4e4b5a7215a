#include "build/journal_file.h"
#include "build/recording_file.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

namespace tare {
namespace {

std::set<std::pair<std::string, Digest>> list_input_files(const Step &step) {
  std::set<std::pair<std::string, Digest>> files;
  for (const auto &file : step.input_files) {
    files.emplace(file->path, file->digest);
  }
  return files;
}

TEST(RecordingFile, KeepsAnySubsetOfInputFiles) {
  constexpr std::size_t step_count = 200;
  std::seed_seq seed{15};
  std::mt19937_64 generator(seed);
  InputFiles files;
  for (int index = 0; index < 64; ++index) {
    // Pairs share a path, as two versions of one header do. The path is not UTF-8.
    files.push_back(std::make_shared<const InputFile>(
        InputFile{fmt::format("/caf\xe9/{}.h", index / 2), index % 5 == 0 ? 0 : generator()}));
  }
  std::vector<Step> steps(step_count);
  for (Step &step : steps) {
    const std::uint64_t percentage = generator() % 101;
    std::ranges::copy_if(files, std::back_inserter(step.input_files),
                         [&](const auto &) { return generator() % 100 < percentage; });
  }
  const Recording decoded = decode_recording("input", encode_recording({"/project", steps}));
  ASSERT_EQ(decoded.steps().size(), step_count);
  for (std::size_t index = 0; index < step_count; ++index) {
    EXPECT_EQ(list_input_files(decoded.steps()[index]), list_input_files(steps[index]));
  }
}

TEST(RecordingFile, RejectsInvalidIndexRanges) {
  Step step;
  for (const char *path : {"/a.h", "/b.h"}) {
    step.input_files.push_back(std::make_shared<const InputFile>(InputFile{path, 1}));
  }
  const std::string valid = encode_recording({"/project", {step}});
  const std::size_t offset = valid.find("0-1");
  ASSERT_NE(offset, std::string::npos);
  for (const char *ranges : {"0-2", "1-0", "1,0", "0,0", "-1", "0-", "x"}) {
    EXPECT_THROW(decode_recording("input", std::string(valid).replace(offset, 3, ranges)), Error)
        << ranges;
  }
}

TEST(JournalFile, FollowsACopiedProject) {
  const JournalRecord original{{{ChangeKind::Edit, "/old/src/table.h", 1, 2}},
                               {{"/old/build/main.o", 3, Prerequisite::Role::Intermediate}}};
  const JournalRecord copy =
      decode_journal(encode_journal(original, "/old/build/.tare"), "/new/build/.tare");
  ASSERT_EQ(copy.entries.size(), 1);
  EXPECT_EQ(copy.entries[0].path, "/new/src/table.h");
  EXPECT_EQ(copy.entries[0].kind, ChangeKind::Edit);
  ASSERT_EQ(copy.prerequisites.size(), 1);
  EXPECT_EQ(copy.prerequisites[0].path, "/new/build/main.o");
}

} // namespace
} // namespace tare
