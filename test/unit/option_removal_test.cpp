#include "build/arguments.h"

#include <gtest/gtest.h>

namespace tare {
namespace {

/// A link whose inputs are the flags that end in `.o`.
Step make_link(const std::string &tool, std::string_view flags) {
  Step link{.kind = StepKind::Link, .tool = tool, .flags = split_words(flags)};
  for (std::size_t index = 0; index < link.flags.size(); ++index) {
    if (link.flags[index].ends_with(".o")) {
      link.inputs.push_back({link.flags[index], 1, index});
    }
  }
  return link;
}

void expect_remaining_flags(const std::string &tool, std::string_view flags,
                            std::string_view expected_flags) {
  SCOPED_TRACE(flags);
  const Step actual = remove_file_writing_options(make_link(tool, flags));
  const Step expected = make_link(tool, expected_flags);
  EXPECT_EQ(actual.flags, expected.flags);
  ASSERT_EQ(actual.inputs.size(), expected.inputs.size());
  for (std::size_t index = 0; index < actual.inputs.size(); ++index) {
    EXPECT_EQ(actual.inputs[index].path, expected.inputs[index].path);
    EXPECT_EQ(actual.inputs[index].position, expected.inputs[index].position);
  }
}

TEST(FileWritingOptions, InputsKeepTheirFlags) {
  expect_remaining_flags("gcc", "-MF d a.o -Wl,--thinlto-cache-dir -Wl,c -Wl,b.o --write-dep c.o",
                         "a.o -Wl,b.o c.o");
  expect_remaining_flags("gcc", "a.o -Wl,--out-implib lib.o -Wl,-o -Wl,app b.o", "a.o b.o");
  expect_remaining_flags("ld", "-Ma=m a.o -plugin-opt obj-path=p -plugin-opt=O2 b.o",
                         "a.o -plugin-opt=O2 b.o");
}

TEST(FileWritingOptions, OtherWordsOfAListStay) {
  expect_remaining_flags("gcc", "-Wa,--noexecstack,-alh=l,--MD -Xassembler d -Wa,-La=l a.o",
                         "-Wa,--noexecstack -Wa,-L a.o");
  expect_remaining_flags("gcc", "-Wp,-DA,-MMD,d,-MT,t,-DB -Wp,-MD -Wp,-DC", "-Wp,-DA,-DB -Wp,-DC");
  expect_remaining_flags("clang", "-Xclang -stack-usage-file -Xclang=s -Xclang -include -Xclang h",
                         "-Xclang -include -Xclang h");
}

TEST(FileWritingOptions, SimilarNamesStay) {
  const char *flags =
      "-Wa,-alternate,-a64,-M -object-file-name=a -Wl,-M -mllvm -inline-threshold=1";
  expect_remaining_flags("gcc", flags, flags);
}

} // namespace
} // namespace tare
