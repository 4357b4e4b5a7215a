// Units are grouped by their whole list of flags. Each listing states the most frequent list once,
// as the default, and names only the units that differ from it.
#include "report/build_snippets.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "build/build_system.h"
#include "report/printable.h"

#include <fmt/format.h>
#include <llvm/Support/ConvertUTF.h>
#include <re2/re2.h>

#include <bit>

namespace tare {
namespace {

struct UnitGroup {
  Words flags;
  std::vector<const Step *> units;
};

/// What the three listings are generated from.
struct SnippetModel {
  const BuildFlags &flags;
  ProjectDirectories directories;
  std::string link_target;
  /// By descending unit count, so the first is the default. Never empty.
  std::vector<UnitGroup> groups;
  /// For each target, the indexes of the groups that its units are in.
  std::map<std::string, std::set<std::size_t>> groups_by_target;
  bool has_c = false;
  bool has_cxx = false;
  bool has_assembly = false;

  [[nodiscard]] const Words &get_default_flags() const { return groups.front().flags; }
  [[nodiscard]] std::span<const UnitGroup> get_exceptions() const {
    return std::span(groups).subspan(1);
  }
  [[nodiscard]] std::string get_target_name(const Step &unit) const {
    const std::string name = get_unit_target_name(unit);
    return name.empty() ? link_target : name;
  }
  [[nodiscard]] std::string get_source_relative_path(const std::string &path) const {
    return fs::path(path).lexically_proximate(directories.source_directory);
  }
};

SnippetModel build_model(const BuildFlags &flags) {
  SnippetModel model{flags, find_project_directories(*flags.link)};
  model.link_target = find_link_target_name(*flags.link, model.directories);
  std::map<Words, std::vector<const Step *>> units_by_flags;
  for (const Step *unit : flags.units) {
    if (unit->language.starts_with("assembler")) {
      model.has_assembly = true;
      continue;
    }
    (unit->language.starts_with("c++") ? model.has_cxx : model.has_c) = true;
    const auto entry = flags.unit_flags.find(unit);
    units_by_flags[flags.compile_flags +
                   (entry == flags.unit_flags.end() ? Words() : entry->second)]
        .push_back(unit);
  }
  for (const auto &[unit_flags, units] : units_by_flags) {
    model.groups.push_back({unit_flags, units});
  }
  // Of equally frequent lists, one that is not empty becomes the default.
  std::ranges::stable_sort(model.groups, std::greater(), [](const UnitGroup &group) {
    return std::pair(group.units.size(), !group.flags.empty());
  });
  if (model.groups.empty()) {
    model.groups.emplace_back();
  }
  for (std::size_t index = 0; index < model.groups.size(); ++index) {
    for (const Step *unit : model.groups[index].units) {
      model.groups_by_target[model.get_target_name(*unit)].insert(index);
    }
  }
  return model;
}

/// A list of flags, which may start with the default list, as the flags of an LTO link do.
struct AbbreviatedFlags {
  bool starts_with_default = false;
  Words remainder;
};

AbbreviatedFlags abbreviate_flags(const SnippetModel &model, const Words &flags) {
  const Words &prefix = model.get_default_flags();
  const auto [prefix_end, remainder] = std::ranges::mismatch(prefix, flags);
  if (prefix.empty() || prefix_end != prefix.end()) {
    return {false, flags};
  }
  return {true, Words(remainder, flags.end())};
}

/// A flag that ends with the path of a generated file.
struct FileFlag {
  std::string prefix;
  std::string path; ///< Relative to the source directory.
};

std::optional<FileFlag> parse_file_flag(const SnippetModel &model, const std::string &word) {
  for (const std::string &path : model.flags.generated_files) {
    if (!word.ends_with(path)) {
      continue;
    }
    const std::string prefix = word.substr(0, word.size() - path.size());
    if (prefix.empty() || std::string_view("=@,").find(prefix.back()) != std::string_view::npos) {
      return FileFlag{prefix,
                      model.get_source_relative_path(path_from(model.flags.link->directory, path))};
    }
  }
  return std::nullopt;
}

std::string escape_text(std::string_view text, std::string_view special, char escape) {
  std::string result;
  for (const char character : text) {
    if (special.find(character) != std::string_view::npos) {
      result.push_back(escape);
    }
    result.push_back(character);
  }
  return result;
}

std::string join_nonempty(Words words, std::string_view separator = " ") {
  std::erase(words, "");
  return fmt::format("{}", fmt::join(words, separator));
}

// Make

std::string format_make_flags(const Words &flags) {
  std::string text = escape_text(shell_line(flags), "$", '$');
  // Make halves the backslashes in front of a `#`.
  static const RE2 comment_start(R"((\\*)#)");
  RE2::GlobalReplace(&text, comment_start, R"(\1\1\\#)");
  return text;
}

/// The target of the rule that compiles `unit`, as the Makefile in its directory names it.
fs::path get_make_target(const Step &unit, const Step &link) {
  const fs::path object = unit.output.empty() ? link.output : unit.output;
  // libtool compiles NAME.o and .libs/NAME.o in the rule for NAME.lo.
  fs::path directory = object.parent_path();
  if (directory.filename() == ".libs") {
    directory = directory.parent_path();
  }
  const fs::path libtool_object = directory / object.filename().replace_extension(".lo");
  return (is_file(libtool_object) ? libtool_object : object).lexically_proximate(unit.directory);
}

std::string format_make_target(const fs::path &target) {
  return escape_text(escape_text(target.string(), "$", '$'), " #:%", '\\');
}

/// The rules that compile the units, as patterns where possible.
std::string format_make_patterns(const SnippetModel &model) {
  NameSet patterns;
  for (const UnitGroup &group : model.groups) {
    for (const Step *unit : group.units) {
      const fs::path target = get_make_target(*unit, *model.flags.link);
      patterns.insert(unit->output.empty() || !target.has_extension()
                          ? format_make_target(target)
                          : "%" + target.extension().string());
    }
  }
  return fmt::format("{}", fmt::join(patterns, " "));
}

/// The target-specific assignments for each working directory of a unit, including empty lists.
std::map<std::string, Words> generate_make_exceptions(const SnippetModel &model) {
  std::map<std::string, Words> lines_by_directory;
  for (const Step *unit : model.groups.front().units) {
    lines_by_directory.try_emplace(unit->directory);
  }
  for (const UnitGroup &group : model.get_exceptions()) {
    std::map<std::string, NameSet> targets_by_directory;
    for (const Step *unit : group.units) {
      targets_by_directory[unit->directory].insert(
          format_make_target(get_make_target(*unit, *model.flags.link)));
      if (unit->output.empty()) {
        lines_by_directory[unit->directory].push_back(
            fmt::format("# Compile {} to an object file, and name that below", unit->source));
      }
    }
    const auto [starts_with_default, remainder] = abbreviate_flags(model, group.flags);
    for (const auto &[directory, targets] : targets_by_directory) {
      lines_by_directory[directory].push_back(
          join_nonempty({fmt::format("{}: SIZE_FLAGS", fmt::join(targets, " ")),
                         starts_with_default ? "+=" : "=", format_make_flags(remainder)}));
    }
  }
  return lines_by_directory;
}

Listing generate_make_snippet(const SnippetModel &model) {
  Words lines{"# Make, after the lines that set these variables",
              join_nonempty({"SIZE_FLAGS =", format_make_flags(model.get_default_flags())})};
  // Appending to a global variable that was set with := would expand SIZE_FLAGS for all objects.
  const std::string scope = model.groups.size() > 1 ? format_make_patterns(model) + ": " : "";
  if (model.has_c) {
    lines.push_back(scope + "CFLAGS += $(SIZE_FLAGS)");
  }
  if (model.has_cxx) {
    lines.push_back(scope + "CXXFLAGS += $(SIZE_FLAGS)");
  }
  const std::string &link_directory = model.flags.link->directory;
  std::map<std::string, Words> exceptions = generate_make_exceptions(model);
  Words link_lines = std::move(exceptions[link_directory]);
  exceptions.erase(link_directory);
  const auto [starts_with_default, remainder] = abbreviate_flags(model, model.flags.link_flags);
  link_lines.push_back(join_nonempty(
      {"LDFLAGS +=", starts_with_default ? "$(SIZE_FLAGS)" : "", format_make_flags(remainder)}));
  if (!exceptions.empty()) {
    Words directories;
    for (const auto &[directory, directory_lines] : exceptions) {
      directories.push_back(short_path(directory) + "/");
    }
    lines.push_back(fmt::format("# Repeat those lines in {}", fmt::join(directories, " ")));
    for (const auto &[directory, directory_lines] : exceptions) {
      if (!directory_lines.empty()) {
        lines.push_back(fmt::format("# Only in {}/", short_path(directory)));
        append(lines, directory_lines);
      }
    }
    lines.push_back(fmt::format("# Only in {}/", short_path(link_directory)));
  }
  return {lines + link_lines};
}

// CMake

std::string escape_cmake_text(std::string_view text) { return escape_text(text, "\\\"$;", '\\'); }

std::string format_cmake_argument(std::string_view word) {
  return shell_quoted(word) == word ? std::string(word)
                                    : fmt::format("\"{}\"", escape_cmake_text(word));
}

/// CMake splits a SHELL: group itself. It expands nothing, and a backslash escapes even in quotes.
std::string escape_cmake_shell_word(std::string_view word) {
  return escape_text(word, " \t\n\v\f\r'\"\\", '\\');
}

/// CMake has no numeric escapes, so each non-printable byte becomes a reference to a variable,
/// which is defined at the start.
Words replace_non_printable_cmake_bytes(Words lines) {
  std::set<unsigned char> bytes;
  for (std::string &line : lines) {
    if (printable(line) == line) {
      continue;
    }
    for (const unsigned char byte : std::exchange(line, {})) {
      if (std::isprint(byte) != 0) {
        line.push_back(static_cast<char>(byte));
      } else {
        line += fmt::format("${{size_byte_{}}}", byte);
        bytes.insert(byte);
      }
    }
  }
  Words definitions;
  for (const unsigned char byte : bytes) {
    definitions.push_back(fmt::format("string(ASCII {0} size_byte_{0})", byte));
  }
  return definitions + lines;
}

/// For a target's options, where CMake drops a repeated word unless it is in a SHELL: group.
std::string format_cmake_target_options(const SnippetModel &model, const Words &flags) {
  Words arguments;
  for (const Words &option : options_in(flags)) {
    const std::optional<FileFlag> file_flag = parse_file_flag(model, option.back());
    const bool is_group = option.size() > 1;
    const auto escape_word = [&](const std::string &word) {
      return escape_cmake_text(is_group ? escape_cmake_shell_word(word) : word);
    };
    Words words;
    std::ranges::transform(option, std::back_inserter(words), escape_word);
    if (file_flag) {
      words.back() =
          fmt::format("{1}{0}${{CMAKE_CURRENT_SOURCE_DIR}}/{2}{0}", is_group ? "\\\"" : "",
                      escape_word(file_flag->prefix), escape_word(file_flag->path));
    }
    arguments.push_back(is_group || file_flag ? fmt::format("\"{}{}\"", is_group ? "SHELL:" : "",
                                                            fmt::join(words, " "))
                                              : format_cmake_argument(option.front()));
  }
  return join_nonempty(arguments);
}

/// For a source file's options, which CMake takes word by word.
std::string format_cmake_source_options(const Words &flags) {
  Words arguments;
  for (const std::string &word : flags) {
    arguments.push_back(format_cmake_argument(word));
  }
  return join_nonempty(arguments);
}

bool is_generated_source(const SnippetModel &model, const Step &unit) {
  const auto &[source_directory, build_directory] = model.directories;
  return !build_directory.empty() && build_directory != source_directory &&
         is_under(unit.source_path(), build_directory);
}

std::string format_cmake_source_path(const SnippetModel &model, const Step &unit) {
  if (is_generated_source(model, unit)) {
    const fs::path path =
        fs::path(unit.source_path()).lexically_proximate(model.directories.build_directory);
    return "${CMAKE_CURRENT_BINARY_DIR}/" + escape_cmake_text(path.string());
  }
  return "${CMAKE_CURRENT_SOURCE_DIR}/" +
         escape_cmake_text(model.get_source_relative_path(unit.source_path()));
}

/// `variable` is the name of a list.
std::string format_cmake_language_condition(const SnippetModel &model, std::string_view variable) {
  return model.has_assembly ? fmt::format("$<$<COMPILE_LANGUAGE:C,CXX>:${{{}}}>", variable)
                            : fmt::format("${{{}}}", variable);
}

std::string get_variable_name(std::size_t group_index) {
  return group_index == 0 ? "size_flags" : fmt::format("size_flags_{}", group_index + 1);
}

/// Defines a variable for each group that has flags.
Words generate_cmake_variables(const SnippetModel &model,
                               llvm::function_ref<std::string(const Words &)> format_options) {
  Words lines;
  for (std::size_t index = 0; index < model.groups.size(); ++index) {
    const Words &flags = model.groups[index].flags;
    const auto [starts_with_default, remainder] =
        index == 0 ? AbbreviatedFlags{false, flags} : abbreviate_flags(model, flags);
    if (!flags.empty()) {
      lines.push_back(fmt::format(
          "set({})",
          join_nonempty({get_variable_name(index), starts_with_default ? "${size_flags}" : "",
                         format_options(remainder)})));
    }
  }
  return lines;
}

/// For a build in which all units of a target have the same flags.
Words generate_cmake_target_lines(const SnippetModel &model) {
  Words lines = generate_cmake_variables(
      model, [&](const Words &flags) { return format_cmake_target_options(model, flags); });
  for (const auto &[target, group_indexes] : model.groups_by_target) {
    const std::size_t index = *group_indexes.begin();
    if (!model.groups[index].flags.empty()) {
      lines.push_back(fmt::format("target_compile_options({0} PRIVATE {2}{1}{2})",
                                  format_cmake_argument(target),
                                  format_cmake_language_condition(model, get_variable_name(index)),
                                  model.has_assembly ? "\"" : ""));
    }
  }
  return lines;
}

/// A source file cannot opt out of its target's options, so each file gets its own. Its properties
/// apply to every target in the directory, hence the test of the target's name.
Words generate_cmake_source_lines(const SnippetModel &model) {
  Words lines = generate_cmake_variables(model, format_cmake_source_options);
  append(lines,
         Words{"function(add_size_flags target source)",
               "  set_property(SOURCE \"${source}\" TARGET_DIRECTORY ${target} APPEND PROPERTY",
               fmt::format("    COMPILE_OPTIONS "
                           "\"$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,${{target}}>:{}>\")",
                           format_cmake_language_condition(model, "ARGN")),
               "endfunction()"});
  Words exceptions;
  for (std::size_t index = 0; index < model.groups.size(); ++index) {
    for (const Step *unit : model.groups[index].units) {
      // The loop below would resolve the relative path of a generated file in the wrong directory.
      if (index == 0 && !is_generated_source(model, *unit)) {
        continue;
      }
      const std::string target = model.get_target_name(*unit);
      const std::string source = format_cmake_source_path(model, *unit);
      exceptions.push_back(fmt::format("\"{}:{}\"", escape_cmake_text(target), source));
      if (!model.groups[index].flags.empty()) {
        lines.push_back(fmt::format("add_size_flags({} \"{}\" ${{{}}})",
                                    format_cmake_argument(target), source,
                                    get_variable_name(index)));
      }
    }
  }
  if (model.get_default_flags().empty()) {
    return lines;
  }
  Words targets;
  for (const auto &[target, group_indexes] : model.groups_by_target) {
    if (group_indexes.contains(0)) {
      targets.push_back(format_cmake_argument(target));
    }
  }
  return lines +
         Words{fmt::format("set(size_exceptions {})", fmt::join(exceptions, " ")),
               fmt::format("foreach(size_target {})", fmt::join(targets, " ")),
               "  get_target_property(size_base ${size_target} SOURCE_DIR)",
               "  get_target_property(size_sources ${size_target} SOURCES)",
               "  foreach(source IN LISTS size_sources)",
               R"(    get_filename_component(source "${source}" ABSOLUTE BASE_DIR "${size_base}"))",
               R"(    if(NOT "${size_target}:${source}" IN_LIST size_exceptions))",
               R"(      add_size_flags(${size_target} "${source}" ${size_flags}))",
               "    endif()",
               "  endforeach()",
               "endforeach()"};
}

Listing generate_cmake_snippet(const SnippetModel &model) {
  const bool has_mixed_target = std::ranges::any_of(
      model.groups_by_target, [](const auto &entry) { return entry.second.size() > 1; });
  const Words compile_lines =
      has_mixed_target ? generate_cmake_source_lines(model) : generate_cmake_target_lines(model);
  AbbreviatedFlags link_flags = abbreviate_flags(model, model.flags.link_flags);
  const Words &default_flags = model.get_default_flags();
  if (has_mixed_target && options_in(default_flags).size() != default_flags.size()) {
    // The variable lacks the SHELL: groups that a target's options need.
    link_flags = {false, model.flags.link_flags};
  }
  const std::string link_line =
      fmt::format("target_link_options({})",
                  join_nonempty({format_cmake_argument(model.link_target), "PRIVATE",
                                 link_flags.starts_with_default ? "${size_flags}" : "",
                                 format_cmake_target_options(model, link_flags.remainder)}));
  return {Words{"# CMake, at the end of the top-level CMakeLists.txt"} +
          replace_non_printable_cmake_bytes(compile_lines + Words{link_line})};
}

// Meson

std::string format_meson_string(std::string_view text) {
  std::string escaped = escape_text(text, "\\'", '\\');
  // To Meson, the `\xNN` that a report writes for each byte is a code point, not a byte.
  if (std::wstring code_points;
      printable(escaped) != escaped && llvm::ConvertUTF8toWide(escaped, code_points)) {
    escaped.clear();
    for (const wchar_t code_point : code_points) {
      escaped += code_point >= ' ' && code_point <= '~'
                     ? std::string(1, static_cast<char>(code_point))
                     : fmt::format("\\U{:08x}", std::bit_cast<std::uint32_t>(code_point));
    }
  }
  return fmt::format("'{}'", escaped);
}

std::string format_meson_flags(const SnippetModel &model, const AbbreviatedFlags &flags) {
  Words elements;
  for (const std::string &word : flags.remainder) {
    const std::optional<FileFlag> file_flag = parse_file_flag(model, word);
    elements.push_back(file_flag ? fmt::format("{} + meson.project_source_root() / {}",
                                               format_meson_string(file_flag->prefix),
                                               format_meson_string(file_flag->path))
                                 : format_meson_string(word));
  }
  return fmt::format("{}[{}]", flags.starts_with_default ? "size_flags + " : "",
                     fmt::join(elements, ", "));
}

/// Meson has flags only for a project or a target, so these lines tell what to give each target.
Words generate_meson_target_lines(const SnippetModel &model) {
  Words lines;
  for (std::size_t index = 1; index < model.groups.size(); ++index) {
    if (const Words &flags = model.groups[index].flags; !flags.empty()) {
      lines.push_back(fmt::format("{} = {}", get_variable_name(index),
                                  format_meson_flags(model, abbreviate_flags(model, flags))));
    }
  }
  const auto describe_arguments = [&](std::size_t index) {
    if (model.groups[index].flags.empty()) {
      return std::string("none of these flags");
    }
    const std::string variable = get_variable_name(index);
    return fmt::format("`{}`", join_nonempty({model.has_c ? "c_args: " + variable : "",
                                              model.has_cxx ? "cpp_args: " + variable : ""},
                                             ", "));
  };
  for (const auto &[target, group_indexes] : model.groups_by_target) {
    lines.push_back(fmt::format("# Give {} {}", format_meson_string(target),
                                describe_arguments(*group_indexes.begin())));
    for (auto index = std::next(group_indexes.begin()); index != group_indexes.end(); ++index) {
      Words sources;
      for (const Step *unit : model.groups[*index].units) {
        if (model.get_target_name(*unit) == target) {
          sources.push_back(model.get_source_relative_path(unit->source_path()));
        }
      }
      lines.push_back(fmt::format("#   but move {} to a static_library() with {}",
                                  fmt::join(sources, " "), describe_arguments(*index)));
    }
  }
  return lines;
}

Listing generate_meson_snippet(const SnippetModel &model) {
  Words lines{"# Meson, after project(); then give the target `link_args: size_link_flags`",
              "size_flags = " + format_meson_flags(model, {false, model.get_default_flags()})};
  if (model.groups.size() > 1) {
    append(lines, generate_meson_target_lines(model));
  } else if (model.has_c || model.has_cxx) {
    lines.push_back(
        fmt::format("add_project_arguments(size_flags, language: [{}])",
                    join_nonempty({model.has_c ? "'c'" : "", model.has_cxx ? "'cpp'" : ""}, ", ")));
  }
  lines.push_back("size_link_flags = " +
                  format_meson_flags(model, abbreviate_flags(model, model.flags.link_flags)));
  return {lines};
}

} // namespace

std::vector<Listing> generate_build_snippets(const BuildFlags &flags) {
  const SnippetModel model = build_model(flags);
  if (flags.link_flags.empty() && model.groups.size() == 1 && model.get_default_flags().empty()) {
    return {};
  }
  return {generate_make_snippet(model), generate_cmake_snippet(model),
          generate_meson_snippet(model)};
}

} // namespace tare
