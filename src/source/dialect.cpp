#include "source/dialect.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "toolchain/compiler_options.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

namespace tare {
namespace {

std::string canonical_folder(const Step &unit, const std::string &folder) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::path(unit.directory) / folder, ignored);
}

void take_answers(const Step &unit, llvm::StringRef report, bool is_gcc, Dialect &dialect) {
  const std::string own_headers = TARE_CLANG_RESOURCES "/include";
  bool in_search_list = false;
  bool has_own_headers = false;
  for (llvm::StringRef line : llvm::split(report, '\n')) {
    if (line.consume_front("Target: ")) {
      dialect.arguments.push_back("--target=" + line.str());
    } else if (line.starts_with("#include <...>") || line.starts_with("End of search")) {
      in_search_list = line.starts_with("#");
    } else if (in_search_list && line.consume_front(" ")) {
      const std::string folder = canonical_folder(unit, line.str());
      // Clang cannot read GCC's intrinsics, so its own stand in front of them.
      if (!has_own_headers && is_file(folder + "/stdarg.h") && is_file(folder + "/unwind.h")) {
        append(dialect.arguments, Words{"-isystem", own_headers});
        has_own_headers = true;
        append(dialect.arguments, is_gcc ? Words{"-idirafter", folder} : Words());
      } else {
        append(dialect.arguments, Words{"-isystem", folder});
      }
      dialect.system_folders.push_back(folder);
    }
  }
  dialect.system_folders.push_back(canonical_folder(unit, own_headers));
}

} // namespace

bool names_the_compiler(std::string_view macro) {
  return starts_with_any(macro, {"__GNUC_MINOR__", "__GNUC_PATCHLEVEL__", "__clang_"}) ||
         is_any(macro, {"__GNUC__", "__GNUG__", "__llvm__", "__VERSION__", "__has_feature",
                        "__has_extension", "__has_warning", "__has_declspec_attribute",
                        "__is_identifier", "__building_module"});
}

std::string header_folder(const Words &option) {
  for (const std::string_view name : {"-I", "-isystem", "-iquote", "-idirafter"}) {
    if (option.front().starts_with(name)) {
      return option.size() == 2 ? option.back() : option.front().substr(name.size());
    }
  }
  return "";
}

bool Dialect::is_system(const std::string &canonical_path) const {
  return std::ranges::any_of(
      system_folders, [&](const std::string &folder) { return is_under(canonical_path, folder); });
}

Dialect dialect_of(const Step &unit, const std::string &root, Replay &replay) {
  Dialect dialect{unit.directory, {"-nostdinc"}, {"/usr/include", "/usr/lib"}, {}};
  Words question{unit.tool};
  for (const Words &option : options_in(unit.flags)) {
    const std::string &word = option.front();
    // GCC passes over the standard of another language, where Clang stops.
    if (word.starts_with("-std=") &&
        (word.find("++") == std::string::npos) != (unit.language == "c")) {
      continue;
    }
    if (get_compiler_option_info(option).has_any(compiler_trait::AffectsParsing)) {
      append(dialect.arguments, option);
    }
    const std::string folder = header_folder(option);
    if (!folder.empty() && !word.starts_with("-I") && word != "-iquote" &&
        !is_under(canonical_folder(unit, folder), root)) {
      dialect.system_folders.push_back(canonical_folder(unit, folder));
    }
    if (folder.empty() && !starts_with_any(word, {"-D", "-U", "-W", "-g", "-include", "-imacros",
                                                  "-frandom-seed", "-Xclang"})) {
      append(question, option);
    }
  }
  // Units that differ only in their folder share the answer.
  Step asker;
  asker.kind = StepKind::Link;
  asker.environment = unit.environment;
  std::erase_if(asker.environment,
                [](const std::string &entry) { return entry.starts_with("CPATH="); });
  asker.directory = unit.directory;
  const Built answer = replay.run_like(
      asker, question + Words{"-w", "-E", "-dM", "-v", "-x", unit.language, "/dev/null"}, "macros");
  if (!answer) {
    throw Error(fmt::format("{}: its compiler cannot be asked about its set-up: {}",
                            short_path(unit.source_path()), answer.outcome.cause()));
  }
  const SharedBytes macros = map_file(answer.path);
  const bool is_gcc = as_text(macros.bytes).find("#define __clang__ ") == std::string_view::npos;
  dialect.has_unsigned_char =
      as_text(macros.bytes).find("#define __CHAR_UNSIGNED__ ") != std::string_view::npos;
  const std::string more_folders = value_in(unit.environment, "CPATH");
  for (const llvm::StringRef folder : llvm::split(more_folders, ':')) {
    append(dialect.arguments, folder.empty() ? Words() : Words{"-I" + folder.str()});
  }
  take_answers(unit, answer.outcome.output, is_gcc, dialect);
  for (llvm::StringRef line : llvm::split(is_gcc ? as_text(macros.bytes) : "", '\n')) {
    if (line.consume_front("#define ")) {
      dialect.gcc_macros.emplace(
          line.take_until([](char letter) { return letter == ' ' || letter == '('; }), line);
    }
  }
  if (const auto size = dialect.gcc_macros.find("__ARM_SIZEOF_MINIMAL_ENUM");
      size != dialect.gcc_macros.end() && size->second.ends_with(" 1")) {
    dialect.arguments.emplace_back("-fshort-enums");
  }
  return dialect;
}

} // namespace tare
