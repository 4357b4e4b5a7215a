#include "build/relocation.h"

#include <gtest/gtest.h>

namespace tare {
namespace {

std::string relocate_project(std::string_view text) {
  return relocate_paths(text, {{"/old/app", "/new"}});
}

TEST(RelocatePaths, ReplacesWholePathsInOptionsAndBuildFiles) {
  EXPECT_EQ(relocate_project("/old/app"), "/new");
  EXPECT_EQ(relocate_project("-I/old/app/include"), "-I/new/include");
  EXPECT_EQ(relocate_project("-Wl,-rpath,/old/app,-z,now"), "-Wl,-rpath,/new,-z,now");
  EXPECT_EQ(relocate_project("PATH=/old/app/bin:/usr/bin:/old/app"), "PATH=/new/bin:/usr/bin:/new");
  EXPECT_EQ(relocate_project(R"(-DDATA=\"/old/app/data\")"), R"(-DDATA=\"/new/data\")");
  EXPECT_EQ(relocate_project("\tcd '/old/app' && make"), "\tcd '/new' && make");
}

TEST(RelocatePaths, LeavesOtherPathsAlone) {
  for (const char *text : {"/old/app2", "/old/app.bak/main.c", "/mnt/old/app", "../old/app",
                           "$(top)/old/app", R"("$top"/old/app)", "-Isrc/old/app"}) {
    EXPECT_EQ(relocate_project(text), text);
  }
}

TEST(RelocatePaths, PrefersTheLongestDirectory) {
  const std::vector<DirectoryMove> moves{{"/a/build", "/b/out"}, {"/a", "/b"}};
  EXPECT_EQ(relocate_paths("/a/build/x.o /a/src/x.c", moves), "/b/out/x.o /b/src/x.c");
}

TEST(FindOldDirectory, IgnoresACopyInsideTheOriginal) {
  const std::vector<DirectoryMove> moves{{"/app", "/app/copy"}};
  EXPECT_EQ(find_old_directory("SOURCE = /app/main.c", moves), "/app");
  EXPECT_EQ(find_old_directory("SOURCE = /app/copy/main.c", moves), "");
}

} // namespace
} // namespace tare
