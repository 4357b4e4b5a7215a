// Names what the merged file is linked with: the build's link, less the units that were merged.
#include "base/sorted.h"
#include "build/arguments.h"
#include "source/merge/flags.h"
#include "source/merge/option_paths.h"
#include "toolchain/compiler_options.h"
#include "toolchain/linker_options.h"
#include "toolchain/option_rules.h"

#include <fmt/core.h>

namespace tare::merge {
namespace {

/// The options that can change what a source means.
std::set<Words> meaningful_options(const Step &unit) {
  std::set<Words> options{{unit.directory}};
  for (const Words &option : options_in(unit.flags)) {
    const CompilerOptionInfo info = get_compiler_option_info(option);
    if (info.merge_policy != MergePolicy::Drop ||
        (info.has_any(compiler_trait::AffectsParsing) && !option.front().starts_with("-O"))) {
      options.insert(option);
    }
  }
  return options;
}

/// The flags of `link` with absolute paths, spelled for the compiler driver, at the same indices.
Words get_driver_flags(const Step &link, bool is_direct_link) {
  Words flags = link.flags;
  const LinkerArguments arguments = get_linker_arguments(link.flags, is_direct_link);
  for (const LinkerOption &option : parse_linker_options(arguments.words)) {
    for (std::size_t offset = 0; offset < option.word_count; ++offset) {
      std::string &flag = flags[arguments.flag_indices[option.index + offset]];
      if (!option.has_any(linker_trait::HasLiteralValue)) {
        flag = anchored(flag, link.directory);
      }
      if (is_direct_link && !option.name.empty()) {
        flag.insert(0, "-Wl,");
      }
    }
  }
  return flags;
}

/// Whether a compiler option on the link belongs in the merged command. That command also compiles,
/// so a known -f option would change code that was compiled without it.
bool is_needed_on_link(const Words &option) {
  const CompilerOptionInfo info = get_compiler_option_info(option);
  return !info.is_known ||
         (info.merge_policy != MergePolicy::Drop && !option.front().starts_with("-f"));
}

class LinkWriter {
public:
  LinkWriter(const Job &job, std::string output, Flags &flags)
      : job_(job), output_(std::move(output)), flags_(flags) {}

  void run(const Units &units) {
    const Step &link = job_.link;
    const bool direct = tool_named(link.tool) == Tool::Linker;
    const Words driver_flags = get_driver_flags(link, direct);
    std::size_t position = 0;
    for (const Words &option : options_in(link.flags)) {
      const auto input = std::ranges::find(link.inputs, position, &StepInput::position);
      const std::string &word = option.front();
      position += option.size();
      if (input != link.inputs.end() && !is_shared_library(input->path)) {
        add_input(*input);
      } else if (!job_.is_unlinked && (direct || is_for_linking(option)) &&
                 !is_any(word, {"-s", "-Wl,-s"})) {
        append(flags_.link,
               std::span(driver_flags).subspan(position - option.size(), option.size()));
      } else if (!job_.is_unlinked && is_needed_on_link(option) &&
                 !has_word(flags_.compile, word)) {
        append(flags_.link, option);
      }
    }
    append(flags_.link, direct                                      ? Words{"-nostdlib", "-no-pie"}
                        : link.tool.find("++") != std::string::npos ? Words{"-lstdc++", "-lm"}
                                                                    : Words());
    append(flags_.link, job_.libraries);
    drop_idle_folders();
    const bool has_own_sections = std::ranges::any_of(units, [](const UnitFacts &facts) {
      return std::ranges::any_of(
          facts.entities, [](const Entity &entity) { return entity.is_root && !entity.is_system; });
    });
    // It removes what is left of the start-up files, and is harmless while all else is in use.
    if (!job_.is_unlinked && !has_own_sections && job_.left_out.empty() && job_.prebuilt.empty() &&
        !collects_sections(link) && !linker_option(link, {"T", "script"})) {
      append(flags_.link, remove_overriding_options({"-Wl,--gc-sections"}, flags_.link));
    }
  }

private:
  void add_once(const std::string &word) {
    append(flags_.link,
           has_word(flags_.link, word) && !word.ends_with(".a") ? Words() : Words{word});
  }

  /// Whether the command that compiles the merged file will do for a unit that stays outside.
  [[nodiscard]] bool can_share_command(const Step &unit) const {
    const bool has_standard = !last_with_prefix(unit.flags, {"-std=", "--std=", "-ansi"}).empty();
    return language_by_suffix(unit.source, "cc") == unit.language &&
           (unit.language == "assembler" ||
            (!(unit.language == "c++" && has_standard) &&
             last_with_prefix(unit.flags, {"-include", "-imacros"}).empty() &&
             std::ranges::all_of(job_.merged, [own = meaningful_options(unit)](const Step *other) {
               return meaningful_options(*other) == own;
             })));
  }

  void add_object(const Step &unit) {
    const std::string start =
        fmt::format("{}.{}", fs::path(path_from(".", output_)).replace_extension().string(),
                    fs::path(unit.source).stem().string());
    std::string path = start + ".o";
    for (int number = 2; flags_.objects.try_emplace(path, &unit).first->second != &unit; ++number) {
      path = fmt::format("{}.{}.o", start, number);
    }
    add_once(path);
  }

  void add_unit(const Step &unit) {
    if (std::ranges::count(job_.left_out, &unit) == 0) {
      return;
    }
    if (!unit.output.empty() && digest_of_file(unit.output) == unit.digest) {
      add_once(unit.output);
      return;
    }
    if (!can_share_command(unit)) {
      add_object(unit);
      return;
    }
    add_once(unit.source_path());
    for (const Words &option : options_in(unit.flags)) {
      const std::string folder = header_folder(option);
      const Words wanted = !folder.empty() ? Words{"-I" + path_from(unit.directory, folder + "/")}
                           : starts_with_any(option.front(), {"-D", "-U"})
                               ? Words{option.size() == 2 ? option[0] + option[1] : option[0]}
                               : Words();
      append(flags_.compile,
             wanted.empty() || has_word(flags_.compile, wanted.front()) ? Words() : wanted);
    }
  }

  void add_input(const StepInput &input) {
    const Step *maker = job_.recording->maker_of(input);
    if (maker == nullptr ||
        (maker->kind == StepKind::Archive && job_.recording->units_of(*maker).empty())) {
      add_once(input.path);
    } else if (maker->kind == StepKind::Compile) {
      add_unit(*maker);
    } else {
      job_.recording->for_each_object(
          *maker, [&](const StepInput &member, const Step *unit, const Step *archive) {
            if (unit != nullptr) {
              add_unit(*unit);
            } else if (const std::string &path = archive != nullptr ? archive->output : member.path;
                       has_word(job_.prebuilt, path) && !has_word(flags_.link, path)) {
              add_once(path);
            }
          });
    }
  }

  /// The project's folders are of no use once its archives are merged.
  void drop_idle_folders() {
    const bool needs_folders = linker_option(job_.link, {"T", "script"}) ||
                               std::ranges::any_of(job_.link.inputs, [](const StepInput &input) {
                                 return is_shared_library(input.path);
                               });
    std::erase_if(flags_.link, [&](const std::string &word) {
      return !needs_folders && word.starts_with("-L") && is_under(word.substr(2), job_.root());
    });
  }

  const Job &job_;
  std::string output_;
  Flags &flags_;
};

} // namespace

void add_link_flags(const Job &job, const Units &units, const std::string &output, Flags &flags) {
  LinkWriter(job, output, flags).run(units);
}

} // namespace tare::merge
