// Writes and reads compile_commands.json.
#include "build/compile_commands.h"
#include "base/process.h"
#include "base/sorted.h"
#include "build/arguments.h"
#include "build/json_reading.h"
#include "build/launchers.h"
#include "build/settings.h"

#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

namespace tare {
namespace {

std::string readable(const std::string &text) {
  return json::isUTF8(text) ? text : json::fixUTF8(text);
}

/// The programs that the command of `entry` runs.
std::vector<Command> get_entry_commands(const json::Object &entry, const std::string &directory) {
  Command command{{}, directory, own_environment()};
  if (const json::Array *arguments = entry.getArray("arguments")) {
    for (const json::Value &word : *arguments) {
      command.words.push_back(required(word.getAsString(), "arguments").str());
    }
  } else {
    std::string script = required(entry.getString("command"), "command").str();
    // CMake leaves a dollar sign escaped for Make or Ninja, as well as for the shell.
    RE2::GlobalReplace(&script, RE2(R"(\\\$\$)"), R"(\\$)");
    command.words = {"sh", "-c", script};
  }
  return resolve_launchers(std::move(command));
}

/// `words` from the compiler's name on. Empty if they run no compiler.
Words find_compiler_command(const Words &words, bool entry_has_output) {
  if (tool_named(words.front()) == Tool::Compiler) {
    return words;
  }
  // These take a compiler's arguments, and make no object.
  static const RE2 other_tool(R"(cc1\w*|(.*-)?as|clang-(scan-deps|tidy|check)(-[0-9.]+)?)");
  // Ninja lists every rule, each with its output. A database without outputs lists only compiles.
  const bool is_compile =
      !entry_has_output || (has_word(words, "-c") && !last_with_prefix(words, {"-o"}).empty());
  if (!is_compile || RE2::FullMatch(fs::path(words.front()).filename().string(), other_tool)) {
    return {};
  }
  // The first word is a launcher, or a compiler with an unknown name.
  for (auto word = words.begin(); word != words.end();) {
    if (!word->starts_with('-') && tool_named(*word) == Tool::Compiler) {
      return {word, words.end()};
    }
    const Words next_words(word, word + std::min<std::ptrdiff_t>(2, words.end() - word));
    word += static_cast<std::ptrdiff_t>(options_in(next_words).front().size());
  }
  return words;
}

/// A path for `name` that does not depend on the directory or on the PATH of `command`.
std::string resolve_tool_path(const std::string &name, const Command &command) {
  if (name.find('/') != std::string::npos) {
    return name.starts_with('/') ? name : path_from(command.directory, name);
  }
  const std::string search_path = value_in(command.environment.value_or(Words()), "PATH");
  if (search_path != value_in(own_environment(), "PATH")) {
    for (const llvm::StringRef directory : llvm::split(search_path, ':')) {
      if (std::string path = path_from(command.directory, fs::path(directory.str()) / name);
          is_file(path)) {
        return path;
      }
    }
  }
  return name;
}

/// Throws Error if `arguments`, whose response files are expanded, still name one.
void require_response_files(const Words &arguments, const std::string &directory) {
  for (const Words &option : options_in(arguments)) {
    // CMake writes a module map during the build, and it lists only C++ modules.
    if (const std::string &word = option.front();
        word.starts_with('@') && !word.ends_with(".modmap")) {
      throw Error(fmt::format("{}: the response file of a compile cannot be read; write the "
                              "database with 'ninja -t compdb -x', which expands response files",
                              short_path(path_from(directory, word.substr(1)))));
    }
  }
}

/// CMake gives Clang a precompiled header, which may not be built yet, and then the header itself.
Words replace_precompiled_header(const Words &arguments) {
  const std::vector<Words> options = options_in(arguments);
  Words flags;
  for (auto option = options.begin(); option != options.end(); ++option) {
    const bool has_value = option + 1 != options.end() && option[1].front() == "-Xclang";
    if (has_value && *option == Words{"-Xclang", "-include-pch"} &&
        has_word(arguments, "-include")) {
      ++option;
    } else if (has_value && *option == Words{"-Xclang", "-include"}) {
      append(flags, Words{"-include", (++option)->back()});
    } else {
      append(flags, *option);
    }
  }
  return flags;
}

/// Ninja names only the first input of a rule as its `file`, so every source of a command counts.
std::vector<Step> get_entry_compiles(const json::Object &entry, const std::string &base_directory) {
  const std::string directory =
      path_from(base_directory, required(entry.getString("directory"), "directory").str());
  const std::string file = required(entry.getString("file"), "file").str();
  std::vector<Step> steps;
  for (const Command &command : get_entry_commands(entry, directory)) {
    const Words words = find_compiler_command(command.words, entry.get("output") != nullptr);
    if (words.empty()) {
      continue;
    }
    Step call;
    call.tool = resolve_tool_path(words.front(), command);
    call.directory = command.directory;
    call.environment = compiler_environment(command.environment.value_or(Words()));
    const Words arguments = expand_response_files({words.begin() + 1, words.end()}, call.directory);
    if (!language_by_suffix(file, call.tool).empty()) {
      require_response_files(arguments, call.directory);
    }
    append(steps, steps_of_call(call, Words{"-c"} + replace_precompiled_header(arguments)));
  }
  std::erase_if(steps, [](const Step &step) { return step.kind != StepKind::Compile; });
  return steps;
}

} // namespace

std::string encode_compile_commands(const Recording &recording) {
  json::Array entries;
  for (const Step &step : recording.steps()) {
    if (step.kind != StepKind::Compile) {
      continue;
    }
    json::Array arguments;
    for (const std::string &word : step.compile_command({"-c"}) +
                                       (step.output.empty() ? Words() : Words{"-o", step.output})) {
      arguments.push_back(readable(word));
    }
    entries.push_back(json::Object{{"directory", readable(step.directory)},
                                   {"file", readable(step.source_path())},
                                   {"arguments", std::move(arguments)}});
  }
  return llvm::formatv("{0:2}\n", json::Value(std::move(entries)));
}

std::vector<Step> read_compile_commands(const std::string &path) {
  const SharedBytes file = map_file(path);
  llvm::StringRef text = as_text(file.bytes);
  text.consume_front("\xef\xbb\xbf");
  try {
    const json::Value document = parse_json(text);
    std::vector<Step> steps;
    std::set<Words> commands;
    for (const json::Value &entry : required(document.getAsArray(), "the list of commands")) {
      for (Step &step : get_entry_compiles(required(entry.getAsObject(), "an entry"),
                                           fs::absolute(path).parent_path())) {
        if (commands.insert(step.compile_command({step.directory}) + step.environment).second) {
          steps.push_back(std::move(step));
        }
      }
    }
    return steps;
  } catch (const Malformed &damage) {
    throw Error(fmt::format("{}: is no compilation database: {}", path, damage.what()));
  }
}

} // namespace tare
