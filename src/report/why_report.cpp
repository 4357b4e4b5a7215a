#include "report/why_report.h"

#include "base/names.h"
#include "base/units.h"
#include "report/waste_report.h"

#include <fmt/format.h>

namespace tare {
namespace {

using enum Column::Kind;

std::string_view name_of(Binding binding) {
  static constexpr std::array names{"global", "unique", "weak", "local"};
  return names[static_cast<std::size_t>(binding)];
}

std::string_view name_of(Visibility visibility) {
  static constexpr std::array names{"default", "internal", "hidden", "protected"};
  return names[static_cast<std::size_t>(visibility)];
}

std::vector<std::string_view> files_of(const Explanation &match) {
  std::vector<std::string_view> files;
  for (const SymbolDefinition &definition : match.definitions) {
    if (files.empty() || files.back() != definition.file) {
      files.emplace_back(definition.file);
    }
  }
  return files;
}

Grid definitions_grid(const Explanation &match) {
  Grid grid{{{"size"}, {"binding", Text}, {"visibility", Text}, {"defined in", Text}}, {}};
  for (const SymbolDefinition &definition : match.definitions) {
    std::string where = code(definition.file);
    if (!definition.source.file.empty() || !definition.unit.empty()) {
      where += fmt::format(", from {}",
                           code(definition.source.file.empty() ? std::string(definition.unit)
                                                               : format_source(definition.source)));
    }
    grid.add({size_cell(definition.size), std::string(name_of(definition.binding)),
              std::string(name_of(definition.visibility)),
              definition.fate.empty() ? where : fmt::format("{} ({})", where, definition.fate)});
  }
  return grid;
}

void add_match(Document &page, const Explanation &match, Demangler &demangler) {
  page.emplace_back(Heading{code(demangler.demangle(match.name))});
  if (match.definitions.empty()) {
    page.emplace_back(Paragraph{"It is defined in another module."});
  } else {
    page.emplace_back(definitions_grid(match));
  }
  Grid facts{{{"", Text}, {"", Name}}, {}};
  const auto add_list = [&](const std::string &title, const std::vector<std::string> &names,
                            const std::string &next) {
    for (const std::string &name : names) {
      facts.add({{&name == &names.front() ? title : next, Tone::Faint}, name_cell(name)});
    }
  };
  if (!match.live) {
    page.emplace_back(Paragraph{"Dead: no root reaches it.", Tone::Warning});
  } else if (match.chain.empty()) {
    page.emplace_back(Paragraph{fmt::format("Live: {}.", match.root), Tone::Good});
  } else {
    page.emplace_back(
        Paragraph{fmt::format("Live, from {}, which is kept because {}.",
                              code(demangler.concise(match.chain.front())), match.root),
                  Tone::Good});
  }
  if (match.retained != Sizes()) {
    page.emplace_back(Paragraph{fmt::format("{} of the file and {} of memory would go with it.",
                                            format_size(match.retained.file),
                                            format_size(match.retained.memory))});
  }
  std::vector<std::string> chain = demangler.demangle_all(match.chain);
  if (constexpr std::ptrdiff_t each_end = 20; std::ssize(chain) > (2 * each_end) + 1) {
    chain[each_end] = fmt::format("[{} more]", std::ssize(chain) - (2 * each_end));
    chain.erase(chain.begin() + each_end + 1, chain.end() - each_end);
  }
  add_list("chain", chain.size() > 1 ? chain : std::vector<std::string>(), "    →");
  std::vector<std::string> users = demangler.demangle_all(match.users);
  if (match.user_count > users.size()) {
    users.push_back(fmt::format("[{} more]", match.user_count - users.size()));
  }
  add_list("used by", users.empty() ? std::vector<std::string>{"[nothing]"} : users, "");
  std::vector<std::string> kept;
  kept.reserve(match.largest_retained.size());
  for (const auto &[name, sizes] : match.largest_retained) {
    kept.push_back(fmt::format("{} with {}", format_size(std::max(sizes.file, sizes.memory)),
                               demangler.demangle(name)));
  }
  add_list("keeps", kept, "");
  page.emplace_back(std::move(facts));
}

Document why_document(const Explanations &found, const std::string &pattern) {
  Document page;
  Demangler demangler;
  if (found.matches.empty()) {
    page.emplace_back(Paragraph{
        pattern.empty() ? "There are no symbols."
                        : fmt::format("No symbol matches {}.{}", code(pattern),
                                      found.suggestions.empty() ? "" : " Did you mean:")});
    for (const std::string &name : found.suggestions) {
      page.emplace_back(Paragraph{code(name)});
    }
  } else if (pattern.empty()) {
    Grid grid{{{"file"}, {"memory"}, {"", Bar}, {"would go with", Name}}, {}};
    for (const Explanation &match : found.matches) {
      grid.add({size_cell(match.retained.file), size_cell(match.retained.memory),
                bar(match.retained.file, found.matches.front().retained.file),
                demangler.demangle(match.name)});
    }
    page.emplace_back(std::move(grid));
  } else {
    for (const Explanation &match : found.matches) {
      add_match(page, match, demangler);
    }
    if (found.match_count > found.matches.size()) {
      page.emplace_back(Paragraph{
          fmt::format("`-n 0` shows {} more that match.", found.match_count - found.matches.size()),
          Tone::Faint});
    }
  }
  for (const std::string &note : found.notes) {
    page.emplace_back(Paragraph{note, Tone::Warning});
  }
  return page;
}

void write_match(Json &out, const Explanation &match, Demangler &demangler) {
  out.text("name", demangler.demangle(match.name));
  out.text("symbol", match.name);
  out.text("input", match.input);
  out.texts("defined_in", files_of(match));
  out.objects("definitions", match.definitions, [&](const SymbolDefinition &definition) {
    out.text("file", definition.file);
    out.text("binding", name_of(definition.binding));
    out.text("visibility", name_of(definition.visibility));
    out.number("bytes", definition.size);
    out.flag("linked", definition.fate.empty());
    out.text("unit", definition.unit);
    write_source(out, definition.source);
  });
  out.flag("live", match.live);
  match.live ? out.text("root", match.root) : out.null("root");
  out.texts("chain", demangler.demangle_all(match.chain));
  out.texts("used_by", demangler.demangle_all(match.users));
  out.number("user_count", match.user_count);
  out.number("retained_bytes", match.retained.file);
  out.number("retained_memory_bytes", match.retained.memory);
  out.objects("keeps", match.largest_retained, [&](const auto &kept) {
    out.text("name", demangler.demangle(kept.first));
    out.sizes(kept.second);
  });
}

} // namespace

Report why_report(const Explanations &found, const std::string &pattern) {
  const auto json = [&found](Json &out) {
    Demangler demangler;
    out.number("match_count", found.match_count);
    out.objects("matches", found.matches,
                [&](const Explanation &match) { write_match(out, match, demangler); });
    out.texts("suggestions", found.suggestions);
    out.texts("notes", found.notes);
  };
  const auto csv = [&found](Csv &out) {
    Demangler demangler;
    out.header(
        {"name", "live", "retained_bytes", "retained_memory_bytes", "root", "chain", "defined_in"});
    for (const Explanation &match : found.matches) {
      out.text(demangler.demangle(match.name))
          .text(match.live ? "true" : "false")
          .sizes(match.retained)
          .text(match.root);
      out.text(fmt::format("{}", fmt::join(demangler.demangle_all(match.chain), " -> ")));
      out.text(fmt::format("{}", fmt::join(files_of(match), "; "))).end_row();
    }
  };
  return {[&found, &pattern] { return why_document(found, pattern); }, json, csv};
}

} // namespace tare
