#include "source/merge/unused_macros.h"

#include <llvm/ADT/StringExtras.h>

#include <ranges>
#include <unordered_map>

namespace tare::merge {
namespace {

using ViewSet = std::unordered_set<std::string_view>;

bool is_command_line_definition(const MacroEvent &event) {
  return event.macro.origin == Origin::CommandLine && !event.macro.definition.empty();
}

/// Whether `name` is a concatenation of `operands`.
bool is_concatenation(std::string_view name, const ViewSet &operands) {
  std::vector<bool> is_prefix_formed(name.size() + 1);
  is_prefix_formed[0] = true;
  for (std::size_t begin = 0; begin < name.size(); ++begin) {
    for (std::size_t end = begin + 1; is_prefix_formed[begin] && end <= name.size(); ++end) {
      is_prefix_formed[end] =
          is_prefix_formed[end] || operands.contains(name.substr(begin, end - begin));
    }
  }
  return is_prefix_formed.back();
}

/// Finds which of one unit's command-line macros it uses.
class MacroUseScanner {
public:
  MacroUseScanner(const UnitFacts &facts, const Dialect &dialect, FileTexts &files)
      : facts_(facts), dialect_(dialect), files_(files) {}

  /// Removes the definitions that the unit uses from `unused_definitions`.
  void remove_used_definitions(ViewSet &unused_definitions) {
    for (const MacroEvent &event : facts_.events | std::views::filter(is_command_line_definition)) {
      unreferenced_[event.name] = event.macro.definition;
    }
    const auto original = unreferenced_;
    // From the cheapest scan to the most expensive.
    for (const auto scan :
         {&MacroUseScanner::scan_project_files, &MacroUseScanner::scan_system_files,
          &MacroUseScanner::scan_inactive_pasting, &MacroUseScanner::scan_unread_headers}) {
      if (std::ranges::any_of(unreferenced_, [&](const auto &entry) {
            return unused_definitions.contains(entry.second);
          })) {
        (this->*scan)();
      }
    }
    for (const auto &[name, definition] : original) {
      if (!unreferenced_.contains(name)) {
        unused_definitions.erase(definition);
      }
    }
  }

private:
  void add_reference(std::string_view name) {
    if (const auto entry = unreferenced_.extract(name)) {
      add_references_in(entry.mapped());
    }
  }

  void add_references_in(std::string_view text) {
    for (const std::string_view name : names_in(text)) {
      add_reference(name);
    }
  }

  void add_references_if(auto predicate) {
    for (const auto &[name, definition] : decltype(unreferenced_)(unreferenced_)) {
      if (predicate(name, definition)) {
        add_reference(name);
      }
    }
  }

  /// `expansions` has the names that macro expansion formed, by offset, as token pasting does.
  void scan_file(const FileText &file,
                 std::span<const std::pair<Index, std::string_view>> expansions = {}) {
    // After an unconditional #undef or #define, a name no longer refers to the command line's
    // value.
    std::unordered_map<std::string_view, Index> override_offsets;
    int conditional_depth = 0;
    for (const Directive &directive : file.directives) {
      conditional_depth += directive.opens() ? 1 : directive.name == "endif" ? -1 : 0;
      if (conditional_depth == 0 && is_any(directive.name, {"undef", "define"})) {
        override_offsets.try_emplace(file.word(directive, 0), directive.bytes.begin);
      }
    }
    const auto add_reference_at = [&](Index offset, std::string_view name) {
      if (const auto entry = override_offsets.find(name);
          entry == override_offsets.end() || offset <= entry->second) {
        add_reference(name);
      }
    };
    for (const RawToken &token : file.tokens | std::views::filter(&RawToken::is_name)) {
      add_reference_at(token.offset, token.text);
    }
    for (const auto &[offset, name] : expansions) {
      add_reference_at(offset, name);
    }
  }

  void scan_project_files() {
    for (const Inclusion &inclusion : facts_.inclusions) {
      scan_file(*inclusion.file, inclusion.reached);
    }
    // push_macro names a macro in a string literal.
    for (const Pragma &pragma : facts_.pragmas) {
      add_references_in(pragma.text);
    }
  }

  void scan_system_files() {
    for (const Inclusion &inclusion : facts_.inclusions) {
      for (const Include &include : inclusion.includes) {
        for (const std::string &path : include.system_files) {
          scan_file(files_.get(path));
        }
      }
    }
  }

  /// Inactive branches are never expanded. If one can reach a `##`, each name that the reachable
  /// tokens can form counts as referenced.
  void scan_inactive_pasting() {
    std::unordered_multimap<std::string_view, std::string_view> definitions;
    for (const MacroEvent &event : facts_.events) {
      definitions.emplace(event.name, event.macro.definition);
    }
    std::vector<std::string_view> pending_texts;
    for (const Inclusion &inclusion : facts_.inclusions) {
      const FileText &file = *inclusion.file;
      for (const Directive &directive : file.directives) {
        if (directive.name == "define" && inclusion.is_skipped(directive.bytes.begin)) {
          definitions.emplace(file.word(directive, 0), file.slice(directive.bytes));
        }
      }
      for (const Span branch : inclusion.skipped) {
        std::ranges::transform(file.tokens_in(branch), std::back_inserter(pending_texts),
                               &RawToken::text);
      }
    }
    ViewSet operands;
    bool has_paste_operator = false;
    while (!pending_texts.empty()) {
      llvm::StringRef text = pending_texts.back();
      pending_texts.pop_back();
      has_paste_operator = has_paste_operator || text.contains("##") || text.contains("%:%:");
      // Unlike names_in, this includes numbers.
      const auto is_operand_character = [](char character) {
        return llvm::isAlnum(character) || character == '_';
      };
      while (!(text = text.drop_until(is_operand_character)).empty()) {
        const std::string_view operand = text.take_while(is_operand_character);
        text = text.drop_front(operand.size());
        if (operands.insert(operand).second) {
          const auto [first, last] = definitions.equal_range(operand);
          std::transform(first, last, std::back_inserter(pending_texts),
                         [](const auto &entry) { return entry.second; });
        }
      }
    }
    add_references_if([&](std::string_view name, std::string_view) {
      return has_paste_operator && is_concatenation(name, operands);
    });
  }

  /// Queues each system header that an #include of `file` can name, in any branch. Returns whether
  /// each name in angle brackets was found.
  bool queue_included_headers(const FileText &file) {
    bool found_all = true;
    for (const Directive &directive : file.directives | std::views::filter(&Directive::includes)) {
      const llvm::StringRef operand =
          llvm::StringRef(file.slice(directive.bytes)).drop_until([](char character) {
            return character == '<' || character == '"';
          });
      const std::string name = operand.substr(1, operand.find_first_of(">\"", 1) - 1).str();
      bool is_found = false;
      for (const std::string &directory : dialect_.system_folders) {
        if (const std::string path = (fs::path(directory) / name).lexically_normal();
            is_file(path)) {
          is_found = true;
          if (queued_paths_.insert(path).second) {
            pending_paths_.push_back(path);
          }
        }
      }
      found_all = found_all && (is_found || !operand.starts_with("<"));
    }
    return found_all;
  }

  /// Clang did not read the system headers of inactive branches, nor those of GCC that its own
  /// replace. Their conditionals can test feature macros such as NDEBUG.
  void scan_unread_headers() {
    bool found_all = true;
    for (const Inclusion &inclusion : facts_.inclusions) {
      found_all = queue_included_headers(*inclusion.file) && found_all;
    }
    while (!pending_paths_.empty()) {
      const FileText &file = files_.get(pending_paths_.back());
      pending_paths_.pop_back();
      queue_included_headers(file);
      for (const Directive &directive :
           file.directives | std::views::filter(&Directive::is_conditional)) {
        for (const RawToken &token : file.tokens_in(directive.bytes)) {
          add_reference(token.text);
        }
      }
    }
    // Another platform's header can test any macro, so those that were given no value are kept.
    add_references_if([&](std::string_view name, std::string_view definition) {
      return !found_all && definition.substr(name.size()) == " 1";
    });
  }

  const UnitFacts &facts_;
  const Dialect &dialect_;
  FileTexts &files_;
  std::map<std::string_view, std::string_view> unreferenced_; ///< Definitions by macro name.
  NameSet queued_paths_;
  Words pending_paths_;
};

} // namespace

void undefine_unused_macros(Units &units, const std::vector<Dialect> &dialects, FileTexts &files) {
  ViewSet unused_definitions;
  for (const UnitFacts &facts : units) {
    for (const MacroEvent &event : facts.events | std::views::filter(is_command_line_definition)) {
      unused_definitions.insert(event.macro.definition);
    }
  }
  for (std::size_t index = 0; index < units.size(); ++index) {
    MacroUseScanner(units[index], dialects[index], files)
        .remove_used_definitions(unused_definitions);
  }
  for (UnitFacts &facts : units) {
    for (MacroEvent &event : facts.events) {
      if (is_command_line_definition(event) &&
          unused_definitions.contains(event.macro.definition)) {
        event.macro.definition = "";
      }
    }
  }
}

} // namespace tare::merge
