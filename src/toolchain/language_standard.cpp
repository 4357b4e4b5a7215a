#include "toolchain/language_standard.h"

#include <llvm/ADT/StringRef.h>

#include <map>

namespace tare {

std::string get_standard_revision(std::string_view name) {
  using llvm::StringRef;
  static const std::map<StringRef, StringRef> aliases{
      {"90", "89"},     {"1990", "89"},   {"199409", "94"}, {"9x", "99"},     {"199x", "99"},
      {"1999", "99"},   {"1x", "11"},     {"201x", "11"},   {"2011", "11"},   {"18", "17"},
      {"2017", "17"},   {"2018", "17"},   {"2x", "23"},     {"2024", "23"},   {"++03", "++98"},
      {"++0x", "++11"}, {"++1y", "++14"}, {"++1z", "++17"}, {"++2a", "++20"}, {"++2b", "++23"},
      {"++2c", "++26"}};
  StringRef revision = name;
  if (!revision.consume_front("gnu") && !revision.consume_front("iso9899:") &&
      !revision.consume_front_insensitive("c")) {
    return "";
  }
  const auto alias = aliases.find(revision);
  return (alias == aliases.end() ? revision : alias->second).str();
}

std::string format_c_standard_option(std::string_view revision, bool has_gnu_extensions) {
  if (revision == "94") {
    // There is no gnu94: gnu89 includes the digraphs of the 1994 amendment.
    return has_gnu_extensions ? "-std=gnu89" : "-std=iso9899:199409";
  }
  return std::string(has_gnu_extensions ? "-std=gnu" : "-std=c")
      .append(revision == "23" ? "2x" : revision);
}

} // namespace tare
