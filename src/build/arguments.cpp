#include "build/arguments.h"

#include "base/sorted.h"
#include "toolchain/compiler_options.h"
#include "toolchain/file_writing_options.h"
#include "toolchain/linker_options.h"

#include <fmt/format.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>
#include <re2/re2.h>

namespace tare {
namespace {

bool is_direct_link(const Step &step) { return tool_named(step.tool) == Tool::Linker; }

/// Whether the tool exits without writing an object or a linked file.
bool produces_no_output(const Step &call, const Words &arguments) {
  if (is_direct_link(call)) {
    return std::ranges::any_of(parse_linker_options(arguments), [](const LinkerOption &option) {
      return option.has_any(linker_trait::ProducesNoOutput);
    });
  }
  return std::ranges::any_of(options_in(arguments), [](const Words &option) {
    return get_compiler_option_info(option).has_any(compiler_trait::ProducesNoObject);
  });
}

/// The recorded form of a linker's options: -l and -L are joined to their values, and a name that
/// means something else to a compiler is replaced by its long form.
std::vector<Words> normalize_linker_options(const Words &arguments) {
  std::vector<Words> options;
  for (const LinkerOption &option : parse_linker_options(arguments)) {
    const auto first_word = arguments.begin() + static_cast<std::ptrdiff_t>(option.index);
    if (option.name == "library") {
      options.push_back({"-l" + option.value});
    } else if (option.name == "library-path") {
      options.push_back({"-L" + option.value});
    } else if (option.name == "oformat") {
      options.push_back({"--oformat", option.value});
    } else if (is_any(*first_word, {"-x", "-S", "-E", "-M"})) {
      options.push_back({"--" + option.name});
    } else if (!is_file_writing_option(option)) {
      options.emplace_back(first_word, first_word + static_cast<std::ptrdiff_t>(option.word_count));
    }
  }
  return options;
}

/// `option` as one option for each word that it passes to a subtool, if it names a response file or
/// is for the linker. Otherwise `option` itself.
Words split_forwarding_option(const Words &option, const std::string &directory) {
  for (const Subtool subtool : {Subtool::Linker, Subtool::Assembler, Subtool::Preprocessor}) {
    const Words words = get_forwarded_words(option, subtool);
    if (words.empty() || !starts_with_any(option.front(), {"-W", "-X"})) {
      continue;
    }
    const Words expanded = expand_response_files(words, directory);
    if (subtool == Subtool::Linker || expanded != words) {
      Words flags;
      for (const std::string &word : expanded) {
        append(flags, format_forwarded_words({word}, subtool));
      }
      return flags;
    }
  }
  return option;
}

/// The recorded form of a driver's options: short names, `-lm`, `-Ldir`, one `-Wl,` for each linker
/// word, and no response file for a subtool.
Words normalize_driver_flags(const Words &arguments, const std::string &directory) {
  Words flags;
  for (const Words &given_option : options_in(arguments)) {
    const Words option = get_short_spelling(given_option);
    if (option.size() == 2 && is_any(option.front(), {"-l", "-L", "-o", "-x"})) {
      flags.push_back(option.front() + option.back());
    } else {
      append(flags, split_forwarding_option(option, directory));
    }
  }
  return flags;
}

std::vector<Words> normalize_driver_options(const Words &arguments, const std::string &directory) {
  std::vector<Words> options = options_in(normalize_driver_flags(arguments, directory));
  erase_file_writing_options(options, false);
  std::erase(options, Words());
  return options;
}

/// The value of the last -o that reaches the linker, which follows the driver's own. Empty if there
/// is none.
std::string find_linker_output(const Step &call, const Words &arguments) {
  Step link = call;
  link.flags = is_direct_link(call) ? arguments : normalize_driver_flags(arguments, call.directory);
  const Words outputs = linker_values(link, {"output"});
  return outputs.empty() ? "" : outputs.back();
}

} // namespace

Tool tool_named(const std::string &path) {
  static const RE2 compiler(
      R"((.*-)?(gcc|g\+\+|cc|c\+\+|clang|clang\+\+)(-?[0-9.]+)?(\.\w*real)?)");
  static const RE2 linker(R"((.*-)?(ld(\.(bfd|gold|lld|mold))?|mold)(-[0-9.]+)?)");
  static const RE2 archiver(R"((.*-)?ar(-[0-9.]+)?)");
  const std::string name = fs::path(path).filename();
  return is_any(name, {"ccache", "sccache", "distcc", "icecc", "buildcache"}) ? Tool::Wrapper
         : RE2::FullMatch(name, compiler)                                     ? Tool::Compiler
         : RE2::FullMatch(name, linker)                                       ? Tool::Linker
         : RE2::FullMatch(name, archiver)                                     ? Tool::Archiver
                                                                              : Tool::Other;
}

Words without_wrappers(const Words &command) {
  static const RE2 setting(R"(^\w+=)");
  return {std::ranges::find_if(command,
                               [](const std::string &word) {
                                 return tool_named(word) != Tool::Wrapper &&
                                        !RE2::PartialMatch(word, setting);
                               }),
          command.end()};
}

std::string language_by_suffix(const std::string &source, const std::string &tool) {
  const std::string suffix = fs::path(source).extension();
  const bool as_cxx = fs::path(tool).filename().string().find("++") != std::string::npos;
  return suffix == ".c" ? (as_cxx ? "c++" : "c")
         : is_any(suffix, {".cc", ".cp", ".cxx", ".cpp", ".CPP", ".c++", ".C"}) ? "c++"
         : suffix == ".i"                                                       ? "cpp-output"
         : suffix == ".ii"                                                      ? "c++-cpp-output"
         : suffix == ".s"                                                       ? "assembler"
         : is_any(suffix, {".S", ".sx"})                 ? "assembler-with-cpp"
         : is_any(suffix, {".h", ".hh", ".hpp", ".hxx"}) ? "c-header"
                                                         : "";
}

std::vector<Words> options_in(const Words &flags) { return split_compiler_options(flags); }

bool is_for_linking(const Words &option) {
  return get_compiler_option_info(option).has_any(compiler_trait::LinkOnly);
}

std::vector<Step> steps_of_call(const Step &call, const Words &arguments) {
  if (produces_no_output(call, arguments)) {
    return {};
  }
  const bool is_compiler = !is_direct_link(call);
  const std::vector<Words> options = is_compiler
                                         ? normalize_driver_options(arguments, call.directory)
                                         : normalize_linker_options(arguments);
  Step link = call;
  link.kind = StepKind::Link;
  std::vector<Step> steps;
  Words compile_flags;
  std::string language;
  std::string output;
  bool links = true;
  for (const Words &option : options) {
    const std::string &word = option.front();
    if (is_compiler && get_compiler_option_info(option).has_any(compiler_trait::NamesOutput)) {
      output = word.substr(2);
    } else if (is_compiler && word.starts_with("-x")) {
      language = word == "-xnone" ? "" : word.substr(2);
    } else if (is_compiler && word == "-c") {
      links = false;
    } else if (is_compiler && !word.starts_with('-') &&
               !(language + language_by_suffix(word, call.tool)).empty()) {
      Step &unit = steps.emplace_back(call);
      unit.source = word;
      unit.language = language.empty() ? language_by_suffix(word, call.tool) : language;
      link.inputs.push_back({"", 0, link.flags.size()});
      link.flags.push_back(word);
    } else {
      append(link.flags, option);
      append(compile_flags, is_for_linking(option) ? Words() : option);
    }
  }
  for (std::size_t index = 0; index < steps.size(); ++index) {
    Step &unit = steps[index];
    if (unit.language.ends_with("-header")) {
      return {};
    }
    unit.flags = compile_flags;
    if (links) {
      // No object is left to take a digest of, so the command stands for it.
      unit.digest = link.inputs[index].digest = digest_of(fmt::format(
          "{} {} {}", unit.directory, unit.started, shell_line(unit.compile_command({}))));
    } else {
      const std::string by_default = fs::path(unit.source).filename().replace_extension(".o");
      unit.output = path_from(call.directory, output.empty() ? by_default : output);
    }
  }
  if (links && !link.flags.empty()) {
    if (std::string linker_output = find_linker_output(call, arguments); !linker_output.empty()) {
      output = std::move(linker_output);
    }
    link.output = path_from(call.directory, output.empty() ? "a.out" : output);
    steps.push_back(std::move(link));
  }
  return steps;
}

Step remove_file_writing_options(Step step) {
  const std::vector<Words> original_options = split_link_flags(step.flags, is_direct_link(step));
  std::vector<Words> options = original_options;
  erase_file_writing_options(options, is_direct_link(step));
  if (options == original_options) {
    return step;
  }
  constexpr std::size_t removed = std::numeric_limits<std::size_t>::max();
  std::vector<std::size_t> new_positions;
  step.flags.clear();
  for (std::size_t index = 0; index < options.size(); ++index) {
    const bool is_unchanged = options[index] == original_options[index];
    for (std::size_t offset = 0; offset < original_options[index].size(); ++offset) {
      new_positions.push_back(is_unchanged ? step.flags.size() + offset : removed);
    }
    append(step.flags, options[index]);
  }
  if (step.kind == StepKind::Link) {
    for (StepInput &input : step.inputs) {
      input.position =
          input.position < new_positions.size() ? new_positions[input.position] : removed;
    }
    std::erase_if(step.inputs, [&](const StepInput &input) { return input.position == removed; });
  }
  return step;
}

Words expand_response_files(const Words &words, const std::string &directory) {
  llvm::BumpPtrAllocator storage;
  llvm::SmallVector<const char *> expanded;
  for (const std::string &word : words) {
    expanded.push_back(word.c_str());
  }
  llvm::cl::ExpansionContext context(storage, llvm::cl::TokenizeGNUCommandLine);
  // A file that cannot be read stays a word, as it does for the compiler.
  llvm::consumeError(context.setCurrentDir(directory).expandResponseFiles(expanded));
  return {expanded.begin(), expanded.end()};
}

Words linker_words(const Step &link) {
  return get_linker_arguments(link.flags, is_direct_link(link)).words;
}

Words linker_values(const Step &link, Choices names) {
  NameSet canonical_names;
  for (const std::string_view name : names) {
    canonical_names.insert(get_canonical_linker_name(name));
  }
  Words values;
  for (const LinkerOption &option : parse_linker_options(linker_words(link))) {
    // -Ttext, -Tdata and the like set addresses, as a linker script does.
    if (canonical_names.contains(option.name) ||
        (option.name.starts_with('T') && is_any("T", names))) {
      values.push_back(option.value);
    }
  }
  return values;
}

bool collects_sections(const Step &link) {
  bool is_enabled = false;
  for (const LinkerOption &option : parse_linker_options(linker_words(link))) {
    if (option.setting == "gc-sections") {
      is_enabled = option.name == "gc-sections";
    }
  }
  return is_enabled;
}

Words flags_for(const Step &link, const Words &flags) {
  if (!is_direct_link(link)) {
    return flags;
  }
  return get_linker_arguments(concatenate(normalize_driver_options(flags, link.directory)), false)
      .words;
}

} // namespace tare
