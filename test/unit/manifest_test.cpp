#include "build/validate/allowed_changes.h"
#include "build/validate/call_checks.h"

#include <gtest/gtest.h>

#include <random>

namespace tare {
namespace {

Words describe_violations(const LinkManifest &original, const LinkManifest &candidate,
                          const AllowedChanges &allowed_changes = {}) {
  Words descriptions;
  for (const ManifestDifference &violation :
       find_violations(original, candidate, allowed_changes)) {
    descriptions.push_back(violation.describe());
  }
  return descriptions;
}

bool is_allowed_for_code_generation(const ManifestDifference &difference) {
  LinkedFile library;
  library.image.kind = ImageKind::SharedLibrary;
  return is_allowed(difference, allow_code_generation(library));
}

std::vector<ManifestField> compare_calls(const CallGraph &original, const CallGraph &candidate) {
  std::vector<ManifestField> fields;
  for (const ManifestDifference &difference : compare_call_graphs(original, candidate)) {
    fields.push_back(difference.field);
  }
  return fields;
}

TEST(Manifest, DescribesEachKindOfDifference) {
  LinkManifest original;
  LinkManifest candidate;
  original.add_entry(ManifestField::NamedSection, ".commands", {"boot", "help"});
  candidate.add_entry(ManifestField::NamedSection, ".commands", {"help", "boot"});
  original.add_entry(ManifestField::ProgramHeader, "PT_INTERP", {"A"});
  candidate.add_entry(ManifestField::ProgramHeader, "PT_INTERP", {"B"});
  original.add_entry(ManifestField::DynamicTag, "DT_HASH");
  candidate.add_entry(ManifestField::Section, ".new");
  EXPECT_EQ(describe_violations(original, candidate),
            (Words{"the content of section .commands changes order: help now precedes boot",
                   "program header PT_INTERP changes from A to B", "dynamic tag DT_HASH is removed",
                   "section .new is added"}));
}

TEST(Manifest, EveryChangedEntryIsOneViolation) {
  std::mt19937 random(14);
  for (int round = 0; round < 200; ++round) {
    LinkManifest original;
    LinkManifest candidate;
    std::size_t change_count = 0;
    for (int key = 0; key < 20; ++key) {
      const auto field = static_cast<ManifestField>(random() % 20);
      const auto before = random() % 3;
      const auto after = random() % 3;
      if (before != 0) {
        original.add_entry(field, std::to_string(key), {std::to_string(before)});
      }
      if (after != 0) {
        candidate.add_entry(field, std::to_string(key), {std::to_string(after)});
      }
      change_count += before != after ? 1 : 0;
    }
    ASSERT_EQ(describe_violations(original, candidate).size(), change_count);
    ASSERT_TRUE(describe_violations(candidate, candidate).empty());
  }
}

TEST(AllowedChanges, CodeGenerationRejectsWhatItDoesNotDeclare) {
  for (const ManifestDifference &difference : ManifestDifferences{
           {ManifestField::DynamicTag, "DT_<unknown:>0x6ffffdf5", Words{"0x1"}, std::nullopt},
           {ManifestField::DynamicTag, "DT_RELR", std::nullopt, Words()},
           {ManifestField::ProgramHeader, "0x6474e554", Words(), std::nullopt},
           {ManifestField::Section, ".assets", Words{"not allocated"}, std::nullopt},
           {ManifestField::Export, "_Z1fv", Words{"STB_GNU_UNIQUE"}, Words{"STB_GLOBAL"}},
           {ManifestField::Input, "a.a(b.o)", Words{"archive member", "has constructors"},
            std::nullopt},
           {ManifestField::RequiredVersion, "GLIBC", Words{"GLIBC_2.9"}, Words{"GLIBC_2.14"}},
           {ManifestField::LazyImport, "f", Words{"lazy"}, Words{"eager"}},
           {ManifestField::Constructors, "constructors", Words{"a", "b"}, Words{"b"}},
           {ManifestField::Constructors, "constructors", Words{"_GLOBAL__a", "_GLOBAL__b"},
            Words{"_GLOBAL__b", "_GLOBAL__a"}}}) {
    EXPECT_FALSE(is_allowed_for_code_generation(difference)) << difference.describe();
  }
}

TEST(AllowedChanges, CodeGenerationAcceptsItsOwnEffects) {
  for (const ManifestDifference &difference : ManifestDifferences{
           {ManifestField::DynamicTag, "DT_JMPREL", Words(), std::nullopt},
           {ManifestField::Import, "puts", std::nullopt, Words{"strong", "GLIBC_2.2.5"}},
           {ManifestField::Input, "a.a(b.o)", Words{"archive member"}, std::nullopt},
           {ManifestField::RequiredVersion, "GLIBC", Words{"GLIBC_2.14"}, Words{"GLIBC_2.9"}},
           {ManifestField::Constructors, "constructors", Words{"a", "_GLOBAL__sub_I_b", "c"},
            Words{"a", "c"}}}) {
    EXPECT_TRUE(is_allowed_for_code_generation(difference)) << difference.describe();
  }
}

TEST(CallChecks, AFortifyCheckIsFollowedThroughInlining) {
  const std::vector lost{ManifestField::FortifyCheck};
  const CallGraph inlined{{"main", {{"__strcpy_chk", 2}}}};
  const CallGraph outlined{{"main", {{"set", 2}}}, {"set", {{"__strcpy_chk", 1}}}};
  EXPECT_EQ(compare_calls(inlined, {{"main", {{"set", 2}}}, {"set", {{"strcpy", 1}}}}), lost);
  // The copy was expanded in place.
  EXPECT_EQ(compare_calls(inlined, {{"main", {{"set", 2}}}, {"set", {}}}), lost);
  // `__sprintf_chk` is also called for a buffer of unknown size.
  EXPECT_EQ(compare_calls({{"main", {{"__sprintf_chk", 2}}}},
                          {{"main", {{"set", 2}}}, {"set", {{"__sprintf_chk", 1}}}}),
            lost);
  EXPECT_TRUE(compare_calls(inlined, outlined).empty());
  EXPECT_TRUE(compare_calls(outlined, inlined).empty());
  EXPECT_TRUE(compare_calls(inlined, {{"main", {{"__strcpy_chk", 1}}}}).empty());
}

TEST(CallChecks, AStackProtectorIsFollowedThroughInlining) {
  const CallGraph original{{"main", {{"parse", 1}}}, {"parse", {{"__stack_chk_fail", 1}}}};
  EXPECT_EQ(compare_calls(original, {{"main", {}}}), std::vector{ManifestField::StackProtector});
  EXPECT_TRUE(compare_calls(original, {{"main", {{"__stack_chk_fail", 1}}}}).empty());
}

TEST(CallChecks, AnInterposableCallMayNeitherComeNorGo) {
  const CallGraph bound{{"get", {}}, {"limit", {}}};
  const CallGraph interposable{{"get", {{"interposable limit", 1}}}, {"limit", {}}};
  EXPECT_EQ(compare_calls(bound, interposable), std::vector{ManifestField::Interposition});
  EXPECT_EQ(compare_calls(interposable, bound), std::vector{ManifestField::Interposition});
}

} // namespace
} // namespace tare
