#include "source/merge/macro_scope.h"

#include "base/sorted.h"

#include <fmt/core.h>

#include <queue>

namespace tare::merge {
namespace {

bool is_defined(Macro macro) { return !macro.definition.empty(); }
bool is_projects(Macro macro) {
  return is_defined(macro) &&
         (macro.origin == Origin::Project || macro.origin == Origin::CommandLine);
}

} // namespace

Macro MacroScope::merged(std::string_view name) {
  if (const auto unfed = unfed_.find(name); unfed != unfed_.end()) {
    return unfed->second;
  }
  const Macro macro = oracle_.macro(name);
  const auto fed = macro.origin == Origin::Project ? origins_.find(name) : origins_.end();
  return fed == origins_.end() ? macro : Macro{macro.definition, fed->second.origin};
}

Macro MacroScope::own(std::string_view name) const {
  const auto found = own_.find(name);
  return found == own_.end() ? Macro{"", Origin::Compiler} : found->second;
}

void MacroScope::set(std::string_view name, Macro macro) { unfed_[name] = macro; }

void MacroScope::define(std::string_view name, Macro macro) {
  out_.line(fmt::format("#define {}", macro.definition));
  set(name, macro);
}

void MacroScope::put_aside(std::string_view name) {
  if (const Macro macro = merged(name); is_defined(macro) && macro.origin != Origin::CommandLine &&
                                        put_aside_.try_emplace(name, macro).second) {
    out_.line(fmt::format("#pragma push_macro(\"{}\")", name));
  }
}

void MacroScope::bring_back(std::string_view name) {
  out_.line(fmt::format("#pragma pop_macro(\"{}\")", name));
  set(name, put_aside_.extract(name).mapped());
}

void MacroScope::make_it(std::string_view name, Macro wanted) {
  const auto aside = put_aside_.find(name);
  if (aside != put_aside_.end() && is_defined(wanted) &&
      (aside->second.definition == wanted.definition ||
       (wanted.origin == Origin::System && aside->second.origin == Origin::System))) {
    bring_back(name);
    return;
  }
  if (is_defined(merged(name))) {
    put_aside(name);
    out_.line(fmt::format("#undef {}", name));
    set(name, {});
  }
  if (is_defined(wanted)) {
    define(name, wanted);
  }
}

void MacroScope::begin_unit(const UnitFacts &facts) {
  facts_ = &facts;
  next_event_ = 0;
  own_.clear();
}

void MacroScope::pass_events(Index end) {
  for (; next_event_ < end; ++next_event_) {
    own_[facts_->events[next_event_].name] = facts_->events[next_event_].macro;
  }
}

void MacroScope::pass_to(Index inclusion, Index offset) {
  pass_events(facts_->inclusions[inclusion].first_event);
  while (next_event_ < facts_->events.size() &&
         facts_->events[next_event_].inclusion == inclusion &&
         facts_->events[next_event_].offset < offset) {
    pass_events(next_event_ + 1);
  }
}

bool MacroScope::prepare_for(Index index, Span bytes) {
  pass_to(index, bytes.begin);
  const Inclusion &inclusion = facts_->inclusions[index];
  std::unordered_map<Index, const MacroEvent *> events;
  for (Index at = next_event_;
       at < facts_->events.size() && facts_->events[at].inclusion == index &&
       facts_->events[at].offset < bytes.end;
       ++at) {
    events[facts_->events[at].offset] = &facts_->events[at];
  }
  std::unordered_set<std::string_view> seen;
  std::queue<std::string_view> names;
  const auto mention = [&](std::string_view name) {
    if (seen.insert(name).second) {
      names.push(name);
    }
  };
  for (const RawToken &token : inclusion.file->tokens_in(bytes)) {
    const auto event = token.directive == none ? events.end() : events.find(token.offset);
    if (event != events.end() && !seen.contains(token.text) &&
        (!is_defined(event->second->macro) ||
         (index != 0 && merged(token.text).definition == event->second->macro.definition))) {
      // What it was before does not matter.
      seen.insert(token.text);
    } else if (token.is_name && (token.directive == none ||
                                 !inclusion.file->directives[token.directive].includes())) {
      mention(token.text);
    }
  }
  for (auto entry = std::ranges::lower_bound(inclusion.reached, bytes.begin, {},
                                             &std::pair<Index, std::string_view>::first);
       entry != inclusion.reached.end() && entry->first < bytes.end; ++entry) {
    mention(entry->second);
  }
  bool tells_place = false;
  for (; !names.empty(); names.pop()) {
    const std::string_view name = names.front();
    const Macro wanted = own(name);
    const Macro present = merged(name);
    tells_place = tells_place || is_any(name, {"__LINE__", "__FILE__", "__FILE_NAME__",
                                               "__builtin_LINE", "__builtin_FILE"});
    for (const std::string_view inner : names_in(wanted.definition)) {
      mention(inner);
    }
    // The compiler's and the system's macros may rightly differ with the flags. The check sees if
    // it matters.
    const bool is_not_ours = wanted.origin == Origin::Compiler
                                 ? present.origin == Origin::Compiler
                                 : wanted.origin == Origin::System && is_defined(wanted) &&
                                       is_defined(present) && !is_projects(present);
    // With more features, the C library may reach a member by way of a macro.
    const bool is_member = !is_defined(wanted) && present.origin == Origin::System &&
                           facts_->system_members.contains(name);
    if (wanted.definition != present.definition && !is_not_ours && !is_member &&
        !names_the_compiler(name)) {
      make_it(name, wanted);
    }
  }
  for (Index at = next_event_; at < next_event_ + events.size(); ++at) {
    const MacroEvent &event = facts_->events[at];
    if (const Macro present = merged(event.name);
        index == 0 && !set_by_source_.contains(event.name) && present.origin != Origin::Compiler) {
      put_aside(event.name);
    }
    if (index == 0) {
      set_by_source_.insert(event.name);
    }
    set(event.name, event.macro);
  }
  return tells_place;
}

void MacroScope::include(const Include &include) {
  pass_events(include.events_before);
  for (const std::string &path : include.system_files) {
    const FileText &file = files_.get(path);
    // The C standard has this one header mean something new each time.
    if (!system_files_.insert(&file).second && oracle_.has_read(path) &&
        !path.ends_with("/assert.h")) {
      continue;
    }
    std::unordered_set<std::string_view> seen;
    for (const RawToken &token : file.tokens) {
      if (!token.is_name || !seen.insert(token.text).second || names_the_compiler(token.text)) {
        continue;
      }
      const Macro wanted = own(token.text);
      const auto aside = put_aside_.find(token.text);
      if (is_projects(wanted) ? wanted.definition != merged(token.text).definition
                              : is_projects(merged(token.text))) {
        make_it(token.text, is_projects(wanted) ? wanted : Macro());
      } else if (!is_projects(wanted) && aside != put_aside_.end() &&
                 aside->second.origin == Origin::System && wanted.origin != Origin::Project) {
        bring_back(token.text);
      }
    }
  }
  std::string directives;
  for (const auto &[name, macro] : std::exchange(unfed_, {})) {
    directives += fmt::format("#undef {}\n{}{}\n", name, is_defined(macro) ? "#define " : "",
                              macro.definition);
    origins_[name] = macro;
  }
  const std::string directive = "#include " + include.header;
  out_.end_line();
  out_.add(directive);
  oracle_.feed(directives + directive + "\n");
  headers_.insert(include.path);
}

void MacroScope::end_unit() {
  const FileText &source = *facts_->inclusions.front().file;
  std::set<std::string_view> done;
  for (const Directive &directive : source.directives) {
    const std::string_view name = source.word(directive, 0);
    const bool is_own = set_by_source_.contains(name)
                            ? merged(name).origin == Origin::Project
                            : !is_defined(merged(name)) && !name.starts_with("__");
    if (directive.name == "define" && is_own && !put_aside_.contains(name) &&
        !names_the_compiler(name) && done.insert(name).second) {
      out_.line(fmt::format("#undef {}", name));
      set(name, {});
    }
  }
  while (!put_aside_.empty()) {
    bring_back(put_aside_.begin()->first);
  }
  set_by_source_.clear();
}

} // namespace tare::merge
