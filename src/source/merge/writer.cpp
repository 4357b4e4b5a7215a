#include "source/merge/writer.h"

#include "base/sorted.h"
#include "source/merge/pragmas.h"
#include "source/merge/prelude.h"

#include <fmt/format.h>

namespace tare::merge {
namespace {

class Writer {
public:
  Writer(const Plan &plan, const std::vector<UnitEdits> &edits, const Style &style,
         const Dialect &dialect, FileTexts &files)
      : plan_(plan), all_edits_(edits), style_(style), out_(style.file_name), dialect_(dialect),
        macros_(dialect, files, out_) {
    for (const UnitEdits &unit : edits) {
      for (const BranchStop &stop : unit.stops) {
        branch_stops_[stop.file].try_emplace(stop.offset, stop.line);
      }
    }
  }

  Draft run() {
    write_prelude(plan_, style_, macros_, out_);
    for (unit_ = 0; unit_ < plan_.units.size(); ++unit_) {
      facts_ = &plan_.units[unit_];
      macros_.begin_unit(*facts_);
      out_.banner(facts_->name);
      const auto [opening, closing] = pragma_brackets(*facts_);
      std::ranges::for_each(opening, [&](const std::string &line) { out_.line(line); });
      write_whole(0);
      macros_.end_unit();
      std::ranges::for_each(closing, [&](const std::string &line) { out_.line(line); });
    }
    for (const UnitEdits &unit : all_edits_) {
      write_own(unit.last_lines);
    }
    out_.end_line();
    draft_.text = out_.take();
    sort_by(draft_.placements, [](const Placement &placement) { return placement.bytes.begin; });
    return std::move(draft_);
  }

private:
  /// Something to do at an offset, which may stand in for some bytes.
  struct Stop {
    Span bytes;
    int order = 0;
    std::function<void()> act;
  };

  [[nodiscard]] bool is_kept(Index chunk) const { return plan_.fates[unit_][chunk] == Fate::Kept; }

  /// The bytes of a file that this inclusion reads and no earlier one that was written did.
  [[nodiscard]] std::size_t newly_read(const Inclusion &inclusion) const {
    const std::vector<const Inclusion *> &earlier = written_.at(inclusion.file);
    std::size_t bytes = 0;
    for (const Span gap : earlier.front()->skipped) {
      for (const RawToken &token : inclusion.file->tokens_in(gap)) {
        const auto skips = [&](const Inclusion *reading) {
          return reading->is_skipped(token.offset);
        };
        bytes +=
            !skips(&inclusion) && std::ranges::all_of(earlier, skips) ? token.text.size() + 1 : 0;
      }
    }
    return bytes;
  }

  void write_header(Index index, bool in_chunk) {
    const Inclusion &inclusion = facts_->inclusions[index];
    const std::string name = name_in_banner(inclusion.file->path, style_.root);
    const bool is_known = written_.contains(inclusion.file);
    bool whole = !is_known || in_chunk || newly_read(inclusion) > inclusion.file->size() / 4;
    bool has_news = false;
    for (const Index chunk : inclusion.chunks) {
      has_news = has_news || is_kept(chunk);
      whole =
          whole || (is_kept(chunk) && !inclusion.file->is_balanced(facts_->chunks[chunk].bytes));
    }
    draft_.headers += is_known ? 0 : 1;
    draft_.variants += is_known && !in_chunk && (whole || has_news) ? 1 : 0;
    if (whole || has_news) {
      out_.banner(
          !is_known || in_chunk
              ? name
              : fmt::format("{}, {} for {}", name, whole ? "again" : "what differs", facts_->name));
    }
    whole ? write_whole(index) : write_news(index, has_news);
    if (whole || has_news) {
      out_.banner("end of " + name);
    }
  }

  void write_whole(Index index) {
    const Inclusion &inclusion = facts_->inclusions[index];
    written_[inclusion.file].push_back(&inclusion);
    write_text(index, {0, inclusion.file->size()});
  }

  /// Of a header that has been written, only what this unit makes of it differently.
  void write_news(Index index, bool has_news) {
    const Inclusion &inclusion = facts_->inclusions[index];
    std::vector<Stop> stops;
    Index covered = 0;
    for (const Index chunk : inclusion.chunks) {
      const Span bytes = facts_->chunks[chunk].bytes;
      stops.push_back({bytes, 0, [=, this] {
                         if (is_kept(chunk)) {
                           out_.end_line();
                           write_text(index, bytes);
                         } else if (has_news) {
                           write_pragmas(lasting_pragmas(*facts_, index, bytes));
                         }
                       }});
    }
    // What the header sets and undoes again matters only to what is written in between.
    const auto lasting = lasting_pragmas(*facts_, index, {0, inclusion.file->size()});
    for (const Pragma &pragma : facts_->pragmas) {
      if (pragma.inclusion == index &&
          (has_news ? sets_state(pragma) && facts_->chunk_at(index, pragma.offset) == none
                    : std::ranges::count(lasting, &pragma) != 0)) {
        stops.push_back({{pragma.offset, pragma.offset}, 0, [&] { write_pragmas({&pragma}); }});
      }
    }
    for (const Include &include : inclusion.includes) {
      stops.push_back(
          {include.bytes, 0, [&, this] { write_include(index, include, false, false); }});
    }
    sort_by(stops, [](const Stop &stop) { return stop.bytes.begin; });
    for (const Stop &stop : stops) {
      if (stop.bytes.begin >= covered) {
        stop.act();
        covered = stop.bytes.end;
      }
    }
  }

  void write_include(Index inclusion, const Include &include, bool in_text, bool in_chunk) {
    macros_.pass_to(inclusion, include.bytes.begin);
    const Index before = out_.size();
    if (include.is_system &&
        (in_text || !macros_.has_read(include) || include.path.ends_with("/assert.h"))) {
      macros_.include(include);
    }
    for (const Index entered : include.entered) {
      write_header(entered, in_chunk);
    }
    if (in_text && out_.size() == before && !include.bytes.empty()) {
      out_.add(fmt::format("/* {} is above. */", safe_in_comment(include.header)));
    }
    macros_.pass_events(include.events_after);
  }

  void write_pragmas(const std::vector<const Pragma *> &pragmas) {
    for (const Pragma *pragma : pragmas) {
      out_.line(fmt::format("#pragma {}", pragma->text));
    }
  }

  void write_own(const Words &lines) {
    if (lines.empty()) {
      return;
    }
    out_.end_line();
    const Index start = out_.size();
    std::ranges::for_each(lines, [&](const std::string &line) { out_.line(line); });
    draft_.placements.push_back({{start, out_.size()}, {}});
  }

  void add_chunk_stops(Index index, Index number, std::vector<Stop> &stops) {
    const Chunk &chunk = facts_->chunks[number];
    if (!is_kept(number)) {
      stops.push_back({chunk.bytes, 1, [=, this] { write_gap(index, number); }});
      return;
    }
    static const Frame no_frame;
    const auto found = all_edits_[unit_].frames.find(number);
    const Frame &frame = found == all_edits_[unit_].frames.end() ? no_frame : found->second;
    const auto start = std::make_shared<Index>();
    stops.push_back({{chunk.bytes.begin, chunk.bytes.begin}, 1, [&, start, index] {
                       Words lines = frame.lines_before;
                       for (const auto &[name, value] : frame.aliases) {
                         lines.push_back(fmt::format("#define {} {}", name, value));
                       }
                       write_own(lines);
                       keep_place(index, chunk.bytes.begin);
                       const Index before = out_.size();
                       out_.add(frame.prefix);
                       draft_.placements.push_back({{before, out_.size()}, {}});
                       *start = out_.size();
                     }});
    stops.push_back({{chunk.bytes.end, chunk.bytes.end}, 0, [&, start, number] {
                       draft_.placements.push_back({{*start, out_.size()}, {unit_, number}});
                       Words lines;
                       for (const auto &[name, value] : frame.aliases) {
                         lines.push_back(fmt::format("#undef {}", name.substr(0, name.find('('))));
                       }
                       write_own(lines + frame.lines_after);
                     }});
  }

  /// Takes a chunk's place. The directives in it stay, as later text may count on them.
  void write_gap(Index index, Index number) {
    const Chunk &chunk = facts_->chunks[number];
    const FileText &file = *facts_->inclusions[index].file;
    std::string_view name;
    for (const Declaration &declaration : facts_->declarations_of(chunk)) {
      name =
          name.empty() && !declaration.in_block ? facts_->entities[declaration.entity].name : name;
    }
    out_.add(fmt::format("/* {}{} */", name.empty() ? "This" : name,
                         plan_.fates[unit_][number] == Fate::Unused ? " is unused, and left out."
                                                                    : " is above."));
    const auto directives = file.directives_in(chunk.bytes);
    if (!file.is_balanced(chunk.bytes) ||
        !std::ranges::all_of(directives, [](const Directive &one) {
          return one.is_conditional() || one.includes();
        })) {
      for (const Directive &directive : directives) {
        out_.line(directive.includes() || directive.name == "pragma" ? ""
                                                                     : file.slice(directive.bytes));
      }
    }
    write_pragmas(lasting_pragmas(*facts_, index, chunk.bytes));
    for (const Include &include : facts_->inclusions[index].includes) {
      if (chunk.bytes.contains(include.bytes.begin)) {
        macros_.pass_events(include.events_after);
        prepare(index, include.bytes.end);
      }
    }
  }

  /// Whether a directive that was not carried out asks for a header that only the project has.
  [[nodiscard]] bool needs_project(const FileText &file, const Directive &directive) const {
    const std::string_view name = file.word(directive, 0);
    return directive.includes() && name.size() > 2 && name.starts_with('"') &&
           std::ranges::none_of(dialect_.system_folders, [&](const std::string &folder) {
             return !name.starts_with("\"..") &&
                    is_file(fmt::format("{}/{}", folder, name.substr(1, name.size() - 2)));
           });
  }

  void add_directive_stops(const Inclusion &inclusion, Span bytes, std::vector<Stop> &stops) {
    const FileText &file = *inclusion.file;
    for (const Directive &directive : file.directives_in(bytes)) {
      if (is_out_of_place(file, directive)) {
        stops.push_back({directive.bytes, 2, [] {}});
      } else if (inclusion.is_skipped(directive.bytes.begin) && needs_project(file, directive)) {
        stops.push_back(
            {directive.bytes, 2, [&] {
               out_.add(fmt::format(
                   R"(#error "tare merge did not analyse this branch, which includes {})",
                   file.word(directive, 0).substr(1)));
             }});
      } else if (directive.name == "line" ||
                 (!directive.name.empty() && std::isdigit(directive.name.front()) != 0)) {
        stops.push_back(
            {{directive.bytes.end, directive.bytes.end}, 2, [this] { out_.lose_place(); }});
      }
    }
    for (const Span call : inclusion.found_headers) {
      if (bytes.contains(call.begin)) {
        stops.push_back(
            {call, 2, [&, call] {
               out_.add(fmt::format("1 /* {} */", safe_in_comment(std::string(file.slice(call)))));
             }});
      }
    }
    for (const auto &stop : branch_stops_[&file]) {
      if (bytes.contains(stop.first) && inclusion.is_skipped(stop.first + 1)) {
        stops.push_back({{stop.first, stop.first}, 2, [&] { out_.line(stop.second); }});
      }
    }
  }

  std::vector<Stop> stops_in(Index index, Span bytes) {
    const Inclusion &inclusion = facts_->inclusions[index];
    const FileText &file = *inclusion.file;
    std::vector<Stop> stops;
    const auto chunk_start = [&](Index chunk) { return facts_->chunks[chunk].bytes.begin; };
    for (auto chunk = std::ranges::lower_bound(inclusion.chunks, bytes.begin, {}, chunk_start);
         chunk != inclusion.chunks.end() && chunk_start(*chunk) < bytes.end; ++chunk) {
      add_chunk_stops(index, *chunk, stops);
    }
    const std::vector<Edit> &edits = all_edits_[unit_].edits[index];
    for (auto edit = std::ranges::lower_bound(edits, bytes.begin, {},
                                              [](const Edit &one) { return one.bytes.begin; });
         edit != edits.end() && edit->bytes.begin < bytes.end; ++edit) {
      stops.push_back({edit->bytes, 2, [this, edit] { out_.add(edit->text); }});
    }
    for (const Include &include : inclusion.includes) {
      if (bytes.contains(include.bytes.begin) || include.bytes == bytes) {
        const bool in_chunk =
            is_inside_chunk_ ||
            (!include.bytes.empty() && facts_->chunk_at(index, include.bytes.begin) != none);
        stops.push_back({include.bytes, include.bytes.empty() ? -1 : 2, [&, index, in_chunk] {
                           const bool outer = std::exchange(is_inside_chunk_, in_chunk);
                           write_include(index, include, true, in_chunk);
                           is_inside_chunk_ = outer;
                           prepare(index, include.bytes.end, &include);
                         }});
      }
    }
    add_directive_stops(inclusion, bytes, stops);
    for (const Span skipped : inclusion.skipped) {
      // A `#line` in a branch that is not taken has no effect, so the place is set again after it.
      const Index next_line = file.line_at(skipped.end - 1);
      if (next_line < file.line_starts.size() && bytes.contains(file.line_starts[next_line])) {
        stops.push_back({{file.line_starts[next_line], file.line_starts[next_line]}, -2, [] {}});
      }
    }
    std::ranges::stable_sort(
        stops, {}, [](const Stop &stop) { return std::pair(stop.bytes.begin, stop.order); });
    return stops;
  }

  /// Sets the macros for the text from an offset up to the next include.
  void prepare(Index index, Index from, const Include *passed = nullptr) {
    const std::vector<Include> &includes = facts_->inclusions[index].includes;
    const auto next = std::ranges::find_if(includes, [&](const Include &include) {
      return include.bytes.begin >= from && (passed == nullptr || &include > passed);
    });
    const Index end = std::min(text_.back().end, next == includes.end() ? none : next->bytes.begin);
    text_.back().keeps_place = macros_.prepare_for(index, {from, std::max(from, end)}) ||
                               style_.line_directives || facts_->inclusions[index].lines.size() > 1;
    if (!text_.back().keeps_place &&
        !facts_->inclusions[index].file->tokens_in({from, end}).empty()) {
      out_.stop_pretending();
    }
  }

  void keep_place(Index index, Index offset) {
    const Inclusion &inclusion = facts_->inclusions[index];
    const Directive *directive = last_at_or_before(
        inclusion.file->directives, offset, [](const Directive &one) { return one.bytes.begin; });
    const bool in_directive =
        directive != nullptr && offset > directive->bytes.begin && offset <= directive->bytes.end;
    if (text_.back().keeps_place && !inclusion.is_skipped(offset) && !in_directive) {
      const LineMark &mark = *last_at_or_before(inclusion.lines, offset, &LineMark::offset);
      out_.pretend_to_be(mark.name, mark.line + inclusion.file->line_at(offset) -
                                        inclusion.file->line_at(mark.offset));
    }
  }

  void copy(Index index, Span bytes) {
    const FileText &file = *facts_->inclusions[index].file;
    bytes.begin = std::min(bytes.end, std::max(bytes.begin, file.start()));
    // What is left of a line goes first, so that a `#line` comes at the start of the next.
    const auto tokens = file.tokens_in(bytes);
    const Index line_end = static_cast<Index>(
        std::min<std::size_t>(file.text.find_first_not_of(" \t\r", bytes.begin), file.size()));
    const Index split =
        line_end < bytes.end && file.text[line_end] == '\n' ? line_end + 1 : bytes.begin;
    if (split > bytes.begin && !out_.is_after_own_line()) {
      out_.add(file.slice({bytes.begin, split}));
    }
    if (!tokens.empty()) {
      keep_place(index, split);
    }
    out_.add(file.slice({split, bytes.end}));
  }

  void write_text(Index index, Span bytes) {
    text_.push_back({bytes.end, false});
    prepare(index, bytes.begin);
    Index at = bytes.begin;
    for (const Stop &stop : stops_in(index, bytes)) {
      if (stop.bytes.begin >= at) {
        copy(index, {at, stop.bytes.begin});
        stop.act();
        at = stop.bytes.end;
      }
    }
    copy(index, {at, bytes.end});
    out_.end_line();
    text_.pop_back();
  }

  struct Text {
    Index end = 0;
    bool keeps_place = false;
  };

  const Plan &plan_;
  const std::vector<UnitEdits> &all_edits_;
  const Style &style_;
  Output out_;
  const Dialect &dialect_;
  MacroScope macros_;
  Draft draft_;
  Index unit_ = 0;
  const UnitFacts *facts_ = nullptr;
  std::map<const FileText *, std::vector<const Inclusion *>> written_;
  std::map<const FileText *, std::map<Index, std::string>> branch_stops_;
  std::vector<Text> text_; ///< Those that are being written, the innermost last.
  bool is_inside_chunk_ = false;
};

} // namespace

Draft write_draft(const Plan &plan, const std::vector<UnitEdits> &edits, const Style &style,
                  const Dialect &dialect, FileTexts &files) {
  return Writer(plan, edits, style, dialect, files).run();
}

} // namespace tare::merge
