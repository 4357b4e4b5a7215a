#include "build/validate/user_scripts.h"

#include "build/arguments.h"

namespace tare {

ScriptPatterns read_user_scripts(const Step &link) {
  const Words search_directories = Words{"."} + linker_values(link, {"L", "library-path"});
  const auto load_script = [&](const std::string &name) -> std::optional<std::string> {
    for (const std::string &directory : search_directories) {
      if (const std::string path = path_from(link.directory, fs::path(directory) / name);
          is_file(path)) {
        return std::string(as_text(map_file(path).bytes));
      }
    }
    return std::nullopt;
  };
  ScriptPatterns patterns;
  // A script among the inputs adds to the default script, as one with INSERT does.
  for (const std::string &argument : linker_words(link)) {
    if (is_any(fs::path(argument).extension().string(), {".ld", ".lds", ".x"}) &&
        !argument.starts_with('-')) {
      scan_linker_script(load_script(argument).value_or(""), load_script, patterns);
    }
  }
  const Words script_names = linker_values(link, {"T", "script", "dT", "default-script"});
  for (const std::string &name : script_names) {
    scan_linker_script(load_script(name).value_or(""), load_script, patterns);
  }
  patterns.has_insert_command = patterns.has_insert_command || script_names.empty();
  return patterns;
}

} // namespace tare
