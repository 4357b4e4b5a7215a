#include "toolchain/option_rules.h"

#include <gtest/gtest.h>

namespace tare {
namespace {

std::string filter_added(std::string_view added, std::string_view explicit_flags) {
  return shell_line(remove_overriding_options(split_words(added), split_words(explicit_flags)));
}

std::string filter_stripping(std::string_view flags, bool is_direct_link) {
  return shell_line(remove_stripping_options(split_words(flags), is_direct_link));
}

std::vector<Words> get_lto_key(std::string_view flags) {
  return get_lto_compatibility_options(split_words(flags));
}

using FlagPairs = std::initializer_list<std::pair<const char *, const char *>>;

TEST(OptionRules, RemovesOptionsThatOverrideExplicitOnes) {
  for (const auto &[first, second] : FlagPairs{
           {"-fjump-tables", "-fno-jump-tables"},
           {"-funknown", "-fno-unknown"},
           {"-funknown=1", "-funknown=2"},
           {"--param=x=1", "--param x=2"},
           {"-fuse-ld=lld", "-fuse-ld=gold"},
           {"-fuse-ld=lld", "--ld-path=/bin/ld"},
           {"-flto", "-fno-lto"},
           {"-flto", "-flto=thin"},
           {"-fno-pie", "-fPIC"},
           {"-no-pie", "-static-pie"},
           {"-fno-stack-protector", "-fstack-protector-strong"},
           {"-fcf-protection=none", "-fcf-protection"},
           {"-ffp-contract=off", "-ffp-contract=fast"},
           {"-fno-vectorize", "-ftree-vectorize"},
           {"-malign-data=abi", "-malign-data=cacheline"},
           {"-mno-red-zone", "-mred-zone"},
           {"-mllvm -inline-threshold=15", "-mllvm --inline-threshold=9"},
           {"-Wl,-z,now", "-z lazy"},
           {"-Wl,-z,now", "-Xlinker -z -Xlinker lazy"},
           {"-Wl,-z,now", "-Wl,-zlazy"},
           {"-Wl,-z,noseparate-code", "-Wl,-z -Wl,separate-code"},
           {"-Wl,-z,pack-relative-relocs", "-Wl,--pack-dyn-relocs=none"},
           {"-Wl,--gc-sections", "-Wl,-no-gc-sections"},
           {"-Wl,--as-needed", "-Wl,--no-as-needed"},
           {"-Wl,--icf=safe", "-Wl,--icf,none"},
           {"-Wl,-O2", "-Wl,-O,1"},
           {"-Wl,--lto-O1", "-Wl,--lto-O3"},
           {"-Wl,-mllvm,-x=1", "-Wl,--mllvm=-x=2"},
           {"-Wl,-init=0", "-Wl,--init,start"},
           {"-Wl,--no-export-dynamic", "-rdynamic"},
           {"-Wl,--no-export-dynamic", "-Wl,-E"},
       }) {
    EXPECT_EQ(filter_added(first, second), "") << second;
    EXPECT_EQ(filter_added(second, first), "") << first;
    EXPECT_EQ(filter_added(first, first), first);
  }
}

TEST(OptionRules, KeepsOptionsThatOverrideNothing) {
  for (const auto &[added, explicit_flags] : FlagPairs{
           {"-Os", "-O2 -Wl,-O1"},
           {"-Wl,-O2", "-O3"},
           {"--param=x=1", "--param x=1 --param y=2"},
           {"-fjump-tables", "-fno-jump-tables -fjump-tables"},
           {"-fno-builtin-printf", "-fno-builtin-puts"},
           {"-Wl,-z,now", "-z lazy -z now -z relro"},
           {"-Wl,--gc-sections", "-Wl,-soname,--no-gc-sections"},
           {"-Wl,--version-script=a", "-Wl,--version-script=b"},
           {"-Wl,--push-state,--no-as-needed,-lm,--pop-state", "-Wl,--as-needed -lz a.o"},
       }) {
    EXPECT_EQ(filter_added(added, explicit_flags), added) << explicit_flags;
  }
}

TEST(OptionRules, RemovesOnePartOfALinkerList) {
  EXPECT_EQ(filter_added("-Os -Wl,-O2,-z,now,-z,defs", "-z lazy"), "-Os -Wl,-O2,-z,defs");
}

TEST(OptionRules, RemovesStrippingOptions) {
  EXPECT_EQ(filter_stripping("-s a.o -Wl,-S -Xlinker -x -Wl,-X,-E -Wl,-strip-all -Wl,--strip-a "
                             "-Wl,--retain-symbols-file -Wl,list -Wl,-soname -Wl,-s -shared",
                             false),
            "a.o -Wl,-E -Wl,-soname -Wl,-s -shared");
  EXPECT_EQ(filter_stripping("-s -x a.o --retain-symbols-file=list --discard-none -static", true),
            "a.o --discard-none -static");
}

TEST(OptionRules, OrdinaryUnitsAreLtoCompatible) {
  EXPECT_EQ(get_lto_key("-DA -D B -Iinclude -isystem x -std=c++17 -Wall -Wp,-D_FORTIFY_SOURCE=2 -g "
                        "-O2 -pipe -fvisibility=hidden -fvisibility-inlines-hidden -fno-rtti -fPIC "
                        "-ffile-prefix-map=a=b -frandom-seed=1 -fdiagnostics-color=always -pthread "
                        "-fPIE -ffunction-sections -flto=auto -fno-exceptions -fno-common "
                        "-fno-strict-aliasing -Xclang -include-pch -Xclang a.pch"),
            std::vector<Words>());
}

TEST(OptionRules, CodeGenerationOptionsSeparateLtoGroups) {
  for (const char *option :
       {"-mavx2", "-mno-red-zone", "-ffixed-rbx", "-fstack-protector-all", "-fno-stack-protector",
        "-fcf-protection", "-fwrapv", "-ffinite-math-only", "-Ofast", "-fno-unwind-tables",
        "-fno-asynchronous-unwind-tables", "-fsanitize=address", "-fno-jump-tables", "-fno-builtin",
        "-fno-builtin-memset", "--param ssp-buffer-size=4", "-funknown", "--unknown"}) {
    EXPECT_FALSE(get_lto_key(option).empty()) << option;
  }
  EXPECT_EQ(get_lto_key("-fwrapv -mavx2"), get_lto_key("-mavx2 -fno-wrapv -fwrapv"));
  EXPECT_EQ(get_lto_key("-Ofast -O2"), get_lto_key(""));
  EXPECT_NE(get_lto_key("-ffast-math -fsigned-zeros"), get_lto_key("-fsigned-zeros -ffast-math"));
}

TEST(OptionRules, RepeatsOptionsOnTheLtoLink) {
  EXPECT_EQ(get_lto_link_options(split_words("-DA -O2 -ffixed-rbx -fwrapv -funknown"), false),
            split_words("-ffixed-rbx -funknown"));
  EXPECT_EQ(get_lto_link_options(split_words("-mllvm -disable-lsr"), true),
            Words{"-Wl,-plugin-opt=-disable-lsr"});
}

TEST(OptionRules, FindsOptionsThatTheCompilerWouldIgnore) {
  const Words flags{"-O2", "-falign-functions=64", "-fno-zero-initialized-in-bss"};
  EXPECT_EQ(find_option_ignored_at_size_level(flags, false), "-falign-functions=64");
  EXPECT_EQ(find_option_ignored_at_size_level(flags, true), "");
  EXPECT_EQ(find_option_ignored_at_size_level(flags + Words{"-fno-align-functions"}, false), "");
  EXPECT_EQ(find_option_incompatible_with_lto(flags, true), "-fno-zero-initialized-in-bss");
  EXPECT_EQ(find_option_incompatible_with_lto(flags, false), "");
}

} // namespace
} // namespace tare
