#include "base/sorted.h"
#include "toolchain/compiler_options.h"
#include "toolchain/language_standard.h"
#include "toolchain/linker_options.h"
#include "toolchain/option_rules.h"

#include <gtest/gtest.h>
#include <llvm/ADT/StringExtras.h>

#include <random>

namespace tare {
namespace {

MergePolicy get_policy(std::string_view option) {
  return get_compiler_option_info(split_words(option)).merge_policy;
}

/// Each option as `name=value`, separated by spaces.
std::string format_linker_options(std::string_view line) {
  Words options;
  for (const LinkerOption &option : parse_linker_options(split_words(line))) {
    options.push_back(option.name + "=" + option.value);
  }
  return llvm::join(options, " ");
}

Words list_compiler_names() {
  Words names;
  for (const CompilerOptionRow &row : get_compiler_option_rows()) {
    append(names, split_words(row.names));
  }
  return names;
}

Words list_linker_names() {
  Words names;
  for (const LinkerOptionRow &row : get_linker_option_rows()) {
    for (const std::string &aliases : split_words(row.names)) {
      for (const llvm::StringRef alias : llvm::split(aliases, '|')) {
        names.push_back(alias.str());
      }
    }
  }
  return names;
}

/// Well-formed driver flags, drawn from a random part of the table so that settings recur.
class FlagGenerator {
public:
  explicit FlagGenerator(unsigned seed) : random_(seed) {
    static const Words compiler_names = list_compiler_names();
    static const Words linker_names = list_linker_names();
    for (int count = 0; count < 6; ++count) {
      compiler_names_.push_back(choose_word(compiler_names));
      linker_names_.push_back(choose_word(linker_names));
    }
  }

  Words generate_flags() {
    Words flags;
    for (auto count = random_() % 10; count > 0; --count) {
      append(flags, random_() % 3 == 0 ? generate_linker_option() : generate_compiler_option());
    }
    return flags;
  }

private:
  std::string choose_word(const Words &words) { return words[random_() % words.size()]; }

  Words generate_compiler_option() {
    std::string name = choose_word(compiler_names_);
    if (name.ends_with('*')) {
      name.back() = '1';
    }
    if (name.starts_with("-f") && !name.starts_with("-fno-") && random_() % 2 == 0) {
      name.insert(2, "no-");
    }
    if (name == "-Map" || name == "-m" || name == "-soname" || name == "--Map") {
      return {};
    }
    return split_compiler_options({name, choose_word({"a", "b"})}).front();
  }

  Words generate_linker_option() {
    const std::string name = choose_word(linker_names_);
    if (name.starts_with("z:")) {
      return {"-Wl,-z," + name.substr(2)};
    }
    const std::string word = (name.size() == 1 ? "-" : "--") + name;
    const bool takes_value = parse_linker_options({word, "a"}).size() == 1;
    return {"-Wl," + word + (takes_value ? choose_word({",a", ",b"}) : "")};
  }

  std::mt19937 random_;
  Words compiler_names_;
  Words linker_names_;
};

TEST(OptionTable, NamesAreUnique) {
  for (const Words &names : {list_compiler_names(), list_linker_names()}) {
    NameSet seen;
    for (const std::string &name : names) {
      EXPECT_TRUE(seen.insert(name).second) << name;
    }
  }
}

TEST(OptionTable, HardeningOptionsAreNeverDroppedByAMerge) {
  for (const CompilerOptionRow &row : get_compiler_option_rows()) {
    const bool hardens = (row.traits & compiler_trait::Hardens) != 0;
    EXPECT_FALSE(hardens && row.merge_policy == MergePolicy::Drop) << row.names;
  }
}

TEST(CompilerOptions, SplitsJoinedAndSeparateValues) {
  EXPECT_EQ(split_compiler_options(split_words("-I a -Ib -include-pch c -undef d.c -x c -MD -o")),
            (std::vector<Words>{{"-I", "a"},
                                {"-Ib"},
                                {"-include-pch", "c"},
                                {"-undef"},
                                {"d.c"},
                                {"-x", "c"},
                                {"-MD"},
                                {"-o"}}));
}

TEST(CompilerOptions, TranslatesLongAndAbbreviatedNames) {
  for (const auto &[given, expected] : std::initializer_list<std::pair<const char *, const char *>>{
           {"--compi --lang c --output=a --library-dir b", "-c -x c -o a -Lb"},
           {"--include a --include-directory=b --std c99", "-include a -Ib -std=c99"},
           {"--for-linker=-E --write-dep --entry=main", "-Xlinker -E -MD -e main"},
           {"--warn-all --optimize=2 --machine-avx --no-common", "-Wall -O2 -mavx -fno-common"},
           {"--dump a --target=b --help=c --unknown", "--dump a --target=b --help=c --unknown"}}) {
    Words flags;
    for (const Words &option : split_compiler_options(split_words(given))) {
      append(flags, get_short_spelling(option));
    }
    EXPECT_EQ(shell_line(flags), expected);
  }
}

TEST(CompilerOptions, MergePolicyDependsOnPolarity) {
  EXPECT_EQ(get_policy("-fno-jump-tables"), MergePolicy::IfAny);
  EXPECT_EQ(get_policy("-fjump-tables"), MergePolicy::IfAll);
  EXPECT_EQ(get_policy("-ftrapv"), MergePolicy::MustAgree);
  EXPECT_EQ(get_policy("-fno-trapv"), MergePolicy::Amends);
  EXPECT_EQ(get_policy("-mno-avx2"), MergePolicy::MustAgree);
  EXPECT_EQ(get_policy("-mindirect-branch=thunk"), MergePolicy::IfAny);
  EXPECT_EQ(get_policy("-mindirect-branch=keep"), MergePolicy::IfAll);
  EXPECT_EQ(get_policy("-funknown"), MergePolicy::MustAgree);
  EXPECT_EQ(get_policy("-fno-unknown"), MergePolicy::MustAgree);
  EXPECT_EQ(get_policy("-fno-diagnostics-color"), MergePolicy::Drop);
}

TEST(CompilerOptions, LaterOptionsOverrideEarlierOnes) {
  const Words flags =
      split_words("-m32 -fwrapv -DA -fsanitize=a --param x=1 -fstack-protector "
                  "-m64 -fno-wrapv -DB -fsanitize=b --param=x=2 -fno-stack-protector");
  EXPECT_EQ(shell_line(concatenate(get_effective_options(flags))),
            "-DA -fsanitize=a -m64 -fno-wrapv -DB -fsanitize=b --param=x=2 -fno-stack-protector");
}

TEST(LinkerOptions, AcceptsEverySpelling) {
  for (const char *line : {"-h a", "-ha", "-soname a", "--soname a", "-soname=a", "--sona=a"}) {
    EXPECT_EQ(format_linker_options(line), "soname=a") << line;
  }
  EXPECT_EQ(format_linker_options("-x -S -M -m elf_i386 a.o -export-dynamic -emain -omagic -L=/a"),
            "discard-all= strip-debug= print-map= m=elf_i386 =a.o export-dynamic= entry=main "
            "output=magic library-path==/a");
  EXPECT_EQ(format_linker_options("--build-id a.o -Ttext=0 -Ta.ld --unknown=1 -lto-O1 -ltomcrypt"),
            "build-id= =a.o Ttext=0 script=a.ld unknown=1 lto-O1= library=tomcrypt");
}

TEST(LinkerOptions, MapsWordsToDriverFlags) {
  const LinkerArguments arguments =
      get_linker_arguments(split_words("-O2 -Wl,-z,now -Xlinker -E -u main a.o"), false);
  EXPECT_EQ(arguments.words, split_words("-z now -E -u main a.o"));
  EXPECT_EQ(arguments.flag_indices, (std::vector<std::size_t>{1, 1, 3, 4, 5, 6}));
}

TEST(LanguageStandard, NormalizesAliases) {
  EXPECT_EQ(get_standard_revision("iso9899:1990"), "89");
  EXPECT_EQ(get_standard_revision("iso9899:199409"), "94");
  EXPECT_EQ(get_standard_revision("gnu18"), "17");
  EXPECT_EQ(get_standard_revision("gnu++1z"), "++17");
  EXPECT_EQ(get_standard_revision("f2008"), "");
  EXPECT_EQ(format_c_standard_option("94", false), "-std=iso9899:199409");
  EXPECT_EQ(format_c_standard_option("23", true), "-std=gnu2x");
}

TEST(OptionProperties, HoldForRandomCommandLines) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    FlagGenerator generator(seed);
    const Words flags = generator.generate_flags();
    const Words added = generator.generate_flags();
    SCOPED_TRACE("flags: " + shell_line(flags) + "; added: " + shell_line(added));
    ASSERT_EQ(concatenate(split_compiler_options(flags)), flags);

    const std::vector<Words> effective = get_effective_options(flags);
    ASSERT_EQ(get_effective_options(concatenate(effective)), effective);
    ASSERT_EQ(get_effective_options(flags + flags), effective);

    const Words allowed = remove_overriding_options(added, flags);
    ASSERT_EQ(remove_overriding_options(allowed, flags), allowed);
    ASSERT_EQ(remove_overriding_options(added, {}), added);
    // Every explicit option stays in force, in some spelling.
    const std::vector<Words> combined = get_effective_options(flags + allowed);
    for (const Words &option : effective) {
      const bool is_implicitly_reset =
          is_fast_math_negation(option.front()) && has_word(allowed, "-ffast-math");
      ASSERT_TRUE(std::ranges::count(combined, option) == 1 || is_implicitly_reset)
          << option.front();
    }

    for (const LinkerOption &option : parse_linker_options(
             get_linker_arguments(remove_stripping_options(flags, false), false).words)) {
      ASSERT_FALSE(option.has_any(linker_trait::Strips));
    }
  }
}

} // namespace
} // namespace tare
