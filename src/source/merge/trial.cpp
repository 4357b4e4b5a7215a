#include "source/merge/trial.h"

#include "base/sorted.h"
#include "build/warnings.h"
#include "toolchain/option_rules.h"

#include <fmt/core.h>

namespace tare::merge {

Trial::Trial(const Job &job, Replay &replay, std::string file_name)
    : job_(job), replay_(replay), file_name_(std::move(file_name)),
      folder_(fs::canonical(replay.scratch().folder(0))) {}

Step Trial::unit(const Flags &flags) const {
  Step step = *job_.merged.front();
  step.tool =
      step.tool.find('/') == std::string::npos ? step.tool : path_from(step.directory, step.tool);
  step.directory = folder_;
  step.flags = flags.compile;
  step.source = as_operand(file_name_);
  return step;
}

Built Trial::build(const std::string &text, const Flags &flags) {
  Step step = unit(flags);
  step.directory = fs::path(replay_.scratch().write(file_name_, text)).parent_path();
  step.kind = StepKind::Link;
  Words command = Words{step.tool, "-Wall"} + step.flags + Words{"-x", "c", step.source} +
                  (job_.is_unlinked ? Words{"-r", "-nostdlib"} : Words());
  // The source's name need not end in .c. Clang warns of an -x that no input follows.
  append(command,
         Words{"-x", "none"} +
             (replay_.is_clang(step) ? Words{"-Wno-unused-command-line-argument"} : Words()));
  for (const std::string &word : flags.link) {
    const auto object = flags.objects.find(word);
    append(command, object != flags.objects.end() ? Words{replay_.build(*object->second, {}).path}
                    : job_.is_unlinked && word.starts_with("-l") ? Words()
                                                                 : Words{word});
  }
  step.output = job_.link.output;
  // The manifest needs local symbols, and the size is measured after stripping in any case.
  Built built = replay_.run_traced_link(step, remove_stripping_options(command, false));
  if (!built) {
    throw Error(fmt::format("no faithful merge was found: the merged file does not build: {}. "
                            "Leave the unit at fault out with --exclude",
                            built.outcome.cause()),
                Exit::Refused);
  }
  return built;
}

Words Trial::new_warnings(const Built &built) {
  std::multiset<std::string> after;
  count_warnings(built.outcome.output, after);
  std::vector<std::string> outputs(after.empty() ? 0 : job_.merged.size());
  replay_.workers().for_each(outputs.size(), [&](std::size_t index, std::size_t) {
    outputs[index] =
        replay_.build(*job_.merged[index], {.compile_flags = {"-Wall", "-Wno-error", "-fno-lto"}})
            .outcome.output;
  });
  std::multiset<std::string> before;
  for (const std::string &output : outputs) {
    count_warnings(output, before);
  }
  // Only a warning with an option can be turned off.
  after.erase("");
  return added_warnings(before, after);
}

BuiltSize Trial::measure(const std::string &path) {
  return size_of_built(path, job_.link, replay_);
}

std::optional<BuiltSize> Trial::measure_lto() {
  const bool clang = replay_.is_clang(*job_.merged.front());
  const Words compile{
      "-flto", "-fno-strict-aliasing", "-ffunction-sections", "-fdata-sections", "-g0", "-w"};
  const Words link = job_.is_unlinked ? (clang ? Words() : Words{"-flinker-output=nolto-rel"})
                                      : Words{"-Wl,--gc-sections"};
  const Built built = replay_.build(
      job_.link, {.compile_flags = compile,
                  .link_flags = compile + link + (clang ? Words{"-fuse-ld=lld"} : Words()),
                  .untouched = job_.unused});
  return built ? std::optional(measure(built.path)) : std::nullopt;
}

std::string Trial::test(const Built &built, Tester &tester) {
  std::string candidate = built.path;
  if (job_.target->step->kind == StepKind::Archive) {
    const std::string archiver = replay_.companion(*job_.merged.front(), "ar");
    const Built archive =
        replay_.run_tool({archiver, built.path}, job_.target->path, [&](const std::string &path) {
          return Words{archiver, "rcs", path, built.path};
        });
    if (!archive) {
      throw Error("the merged library cannot be put in an archive: " + archive.outcome.cause());
    }
    candidate = archive.path;
  }
  return tester.require_pass(candidate, "the merged program");
}

} // namespace tare::merge
