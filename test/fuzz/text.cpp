// Text from users and from binaries: sizes, times, command lines, producers, names, paths, link
// maps, linker scripts and preprocessed sources. The first byte chooses which.
#include "fuzzing.h"

#include "base/names.h"
#include "base/sorted.h"
#include "base/units.h"
#include "build/arguments.h"
#include "build/validate/source_scan.h"
#include "compare/producer.h"
#include "dwarf/line_table.h"
#include "profile/views.h"
#include "toolchain/compiler_options.h"
#include "toolchain/language_standard.h"
#include "toolchain/link_map.h"
#include "toolchain/linker_options.h"
#include "toolchain/option_rules.h"
#include "toolchain/script_patterns.h"

namespace tare::fuzz {
namespace {

void try_size(const std::string &text) { format_size(parse_amount("", text).bytes); }

void try_time(const std::string &text) { require(parse_seconds("", text) >= 0); }

void check_option_parsers(const Words &words) {
  require(concatenate(split_compiler_options(words)) == words);
  std::size_t word_count = 0;
  for (const LinkerOption &option : parse_linker_options(words)) {
    require(option.index == word_count);
    word_count += option.word_count;
  }
  require(word_count == words.size());
  const auto middle = words.begin() + static_cast<std::ptrdiff_t>(words.size() / 2);
  remove_overriding_options({words.begin(), middle}, {middle, words.end()});
  get_lto_compatibility_options(words);
  for (const bool variant : {false, true}) {
    remove_stripping_options(words, variant);
    get_lto_link_options(words, variant);
    find_option_incompatible_with_lto(words, variant);
    find_option_ignored_at_size_level(words, variant);
  }
}

void try_command_line(const std::string &text) {
  const Words words = split_words(text);
  for (const char *tool : {"gcc", "ld"}) {
    Step call;
    call.directory = "/nowhere";
    call.tool = tool;
    for (const Step &step : steps_of_call(call, words)) {
      linker_values(step, {"T", "u", "version-script"});
    }
  }
  check_option_parsers(words);
  get_standard_revision(text);
  tool_named(text);
  shell_line(words);
}

void try_producer(const std::string &text) {
  compiler_in(text);
  parse_producer(text, Language::C, "");
  parse_producer(text, Language::Cxx, "");
}

void try_name(const std::string &text) {
  Demangler demangler;
  without_linkage_marks(demangler.demangle(text));
  demangler.concise(text);
  std::ignore = Labels().namespace_of(demangler.scoped(text).scope);
  collapse_brackets(text, "...");
  is_member_of(text, std::string_view(text).substr(text.size() / 2));
  is_clone(stable_name(text));
  dwarf::join_path(text.substr(0, text.size() / 2), text.substr(text.size() / 2));
}

void try_layout(const std::string &text) {
  Grid grid{{{"name", Column::Kind::Name}, {"text", Column::Kind::Text}}, {}};
  grid.add({name_cell(text), text}).notes.push_back({code(text)});
  write_every_format(
      {[&] { return Document{Heading{text}, Paragraph{text}, grid, Listing{{text}}}; },
       [&](Json &json) { json.text("name", text); }, [&](Csv &csv) { csv.text(text); }});
}

void try_linker_output(const std::string &text) {
  for (const MappedSection &section : parse_link_map(text)) {
    require(section.size != 0);
  }
  parse_link_trace(text, "/nowhere", "/nowhere");
}

void try_linker_script(const std::string &text) {
  ScriptPatterns patterns;
  scan_linker_script(text, [&](const std::string &) { return text; }, patterns);
  std::ignore = patterns.selects_file("a.a", "b.o") || patterns.selects_section(".text.a");
}

void try_preprocessed_source(const std::string &text) { scan_preprocessed_source(text); }

} // namespace

void try_input(Bytes bytes) {
  static constexpr std::array parsers{
      try_size,   try_time,          try_command_line,  try_producer,           try_name,
      try_layout, try_linker_output, try_linker_script, try_preprocessed_source};
  if (!bytes.empty()) {
    parsers[bytes.front() % parsers.size()](std::string(as_text(bytes.subspan(1))));
  }
}

} // namespace tare::fuzz
