#include "build/overlay.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "build/compiler_features.h"

#include <fmt/core.h>
#include <re2/re2.h>

namespace tare {
namespace {

/// Unity builds and precompiled headers include their files by absolute paths.
std::string with_includes_inside(std::string text, const std::string &overlay) {
  std::string folder = overlay;
  RE2::GlobalReplace(&folder, R"(\\)", R"(\\\\)");
  RE2::GlobalReplace(&text, RE2(R"((?m)^(\s*#\s*include\s*")/)", RE2::Latin1),
                     "\\1" + folder + "/");
  return text;
}

} // namespace

std::string make_overlay(const Scratch &scratch, const Texts &edited, NameSet folders) {
  std::string summary;
  for (const auto &[path, text] : edited) {
    summary += fmt::format("{} {} ", path, digest_of(text));
    folders.emplace(fs::path(path).parent_path());
  }
  std::string overlay = fs::canonical(scratch.folder(digest_of(summary)));
  if (!fs::is_empty(overlay)) {
    return overlay;
  }
  for (const std::string &folder : NameSet(folders)) {
    fs::create_directories(overlay + folder);
    for (fs::path above = folder; above.has_relative_path();) {
      folders.emplace(above = above.parent_path());
    }
  }
  for (const auto &[path, text] : edited) {
    replace_file(overlay + path, with_includes_inside(text, overlay));
  }
  for (const std::string &folder : folders) {
    std::error_code ignored;
    for (const fs::directory_entry &entry : fs::directory_iterator(folder, ignored)) {
      const std::string real = entry.is_symlink() ? fs::canonical(entry, ignored) : entry.path();
      // A precompiled header would hold the old text. What is in the view already stays.
      if (entry.path().extension() != ".gch") {
        fs::create_symlink(folders.contains(real) || edited.contains(real) ? overlay + real : real,
                           overlay + entry.path().string(), ignored);
      }
    }
  }
  return overlay;
}

Step inside_overlay(Step unit, const std::string &overlay) {
  const auto move = [&](std::string &word, std::size_t start) {
    word.insert(start, word.size() > start && word[start] == '/' ? overlay : "");
  };
  Words flags{fmt::format("-f{}-prefix-map={}=", supports_file_prefix_map(unit) ? "file" : "debug",
                          overlay)};
  for (Words option : options_in(unit.flags)) {
    if (option == Words{"-Xclang", "-include-pch"} ||
        (option.front() == "-Xclang" && option.back().ends_with(".pch"))) {
      continue;
    }
    for (const std::string_view name :
         {"-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros", "-Xclang",
          "-ffile-prefix-map=", "-fmacro-prefix-map=", "-fdebug-prefix-map="}) {
      if (option.front().starts_with(name)) {
        move(option.back(), option.size() == 1 ? name.size() : 0);
      }
    }
    append(flags, option);
  }
  unit.flags = std::move(flags);
  for (std::string &entry : unit.environment) {
    if (starts_with_any(entry, {"CPATH=", "C_INCLUDE_PATH=", "CPLUS_INCLUDE_PATH="})) {
      for (std::size_t at = entry.find('='); at != std::string::npos;
           at = entry.find(':', at + 1)) {
        move(entry, at + 1);
      }
    }
  }
  move(unit.source, 0);
  unit.directory = overlay + fs::canonical(unit.directory).string();
  return unit;
}

} // namespace tare
