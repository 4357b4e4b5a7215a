#include "source/merge/api.h"

#include "source/merge/chunks.h"
#include "source/merge/output.h"
#include "source/merge/pragmas.h"
#include "source/merge/reader.h"

#include <fmt/core.h>

namespace tare::merge {
namespace {

constexpr std::string_view header_opening = "The public headers of";

void flatten(const UnitFacts &facts, Index index, const std::string &root, Output &out) {
  const Inclusion &inclusion = facts.inclusions[index];
  const FileText &file = *inclusion.file;
  Index at = file.start();
  for (const Directive &directive : file.directives) {
    const auto include = std::ranges::find(inclusion.includes, directive.bytes, &Include::bytes);
    const bool is_projects = include != inclusion.includes.end() && !include->is_system;
    if (!is_projects && !is_out_of_place(file, directive)) {
      continue;
    }
    out.add(file.slice({at, directive.bytes.begin}));
    at = directive.bytes.end;
    for (const Index entered : is_projects ? include->entered : std::vector<Index>()) {
      out.banner(name_in_banner(facts.inclusions[entered].file->path, root));
      flatten(facts, entered, root, out);
    }
  }
  out.add(file.slice({at, file.size()}));
  out.end_line();
}

} // namespace

UnitFacts read_api(const Words &headers, const Dialect &dialect, const Scratch &scratch,
                   FileTexts &files) {
  std::string includes;
  for (const std::string &header : headers) {
    static_cast<void>(map_file(header));
    includes += fmt::format("#include \"{}\"\n", path_from(".", header));
  }
  const std::string source = scratch.path() + "/api.c";
  // Users of the library do not have the headers that its build forces in.
  Dialect of_users = dialect;
  for (auto &words = of_users.arguments; has_word(words, "-include");) {
    const auto option = std::ranges::find(words, "-include");
    words.erase(option, option + 2);
  }
  return read_unit(of_users, source, files, {{source, includes}});
}

NameSet symbols_of_api(const UnitFacts &api) {
  NameSet names;
  for (const Inclusion &inclusion : api.inclusions) {
    for (const RawToken &token : inclusion.file->tokens) {
      if (token.is_name && (token.directive != none || inclusion.is_skipped(token.offset)) &&
          may_name_entity(*inclusion.file, token, true)) {
        names.emplace(token.text);
      }
    }
  }
  for (const Entity &entity : api.entities) {
    names.emplace(entity.is_symbol() ? entity.symbol : "");
  }
  return names;
}

bool is_single_header(std::string_view text) {
  return text.starts_with(fmt::format("/* {}", header_opening));
}

std::string single_header(const UnitFacts &api, const std::string &file_name,
                          const std::string &merged_name, const std::string &root) {
  Output out(file_name);
  std::string guard = "MERGED_" + llvm::StringRef(file_name).upper();
  std::ranges::replace_if(
      guard, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  out.comment(fmt::format("{} {}, merged by tare.", header_opening, merged_name));
  out.line(fmt::format("#ifndef {0}\n#define {0}", guard));
  flatten(api, 0, root, out);
  out.line("#endif");
  return out.take();
}

} // namespace tare::merge
