#include "base/scratch.h"

#include <gtest/gtest.h>

namespace tare {
namespace {

class ScratchTest : public testing::Test {
protected:
  /// Every entry has the same size.
  std::string add_entry(Digest key, const Words &arguments = {}) {
    std::string path = scratch.place(key, "file");
    replace_file(path, std::string(8192, 'x'));
    scratch.add_dependencies(key, arguments);
    return path;
  }

  Scratch scratch{"/nonexistent"};
};

TEST_F(ScratchTest, APinProtectsDependenciesOnlyIfAskedTo) {
  const std::string object = add_entry(1);
  const std::string archive = add_entry(2, {"ar", object});
  const std::string program = add_entry(3, {"-Wl,--whole-archive," + archive});
  const Scratch::Pin file_pin = scratch.pin_files({program});
  Scratch::Pin closure_pin = scratch.pin_with_dependencies(program);
  scratch.evict_unpinned_entries();
  EXPECT_TRUE(is_file(object) && is_file(archive));
  closure_pin.reset();
  scratch.evict_unpinned_entries();
  EXPECT_TRUE(is_file(program) && !is_file(object) && !is_file(archive));
}

TEST_F(ScratchTest, AnOldEntryIsPinnedOnceItIsUsedAgain) {
  const std::string reused = add_entry(1);
  const std::string unused = add_entry(2);
  const Scratch::Pin pin = scratch.pin_future_entries();
  EXPECT_EQ(scratch.place(1, "file"), reused);
  scratch.evict_unpinned_entries();
  EXPECT_TRUE(is_file(reused) && !is_file(unused));
}

TEST_F(ScratchTest, EvictsTheLeastRecentlyUsedEntriesBeyondThePinnedSize) {
  Words paths;
  for (Digest key = 0; key < 3; ++key) {
    paths.push_back(add_entry(key));
  }
  const Scratch::Pin pin = scratch.pin_existing_entries();
  for (Digest key = 3; key < 9; ++key) {
    paths.push_back(add_entry(key));
  }
  scratch.evict_excess_entries();
  std::string survivors;
  for (const std::string &path : paths) {
    survivors += is_file(path) ? '1' : '0';
  }
  EXPECT_EQ(survivors, "111000011");
}

} // namespace
} // namespace tare
