#include "build/recorder.h"

#include "base/process.h"
#include "base/sorted.h"
#include "build/archives.h"
#include "build/arguments.h"
#include "build/ccache_units.h"
#include "build/input_files.h"
#include "build/input_scan.h"
#include "build/probes.h"
#include "build/settings.h"
#include "build/tracer.h"
#include "toolchain/linker_options.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Magic.h>

#include <ctime>
#include <map>

namespace tare {
namespace {

std::int64_t local_time() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return now + local.tm_gmtoff;
}

std::int64_t get_unix_time_ms() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

/// Where a name leads from a process, without following the last link: `clang++` is one to `clang`.
std::string find_tool(const std::string &name, const Step &call) {
  const bool has_folder = name.find('/') != std::string::npos;
  const std::string listed = value_in(call.environment, "PATH");
  const std::string search = listed.empty() ? "/usr/bin" : listed;
  Words places{has_folder ? name : ""};
  for (const llvm::StringRef folder : llvm::split(search, ':')) {
    places.push_back(fs::path(folder.str()) / fs::path(name).filename());
  }
  for (const std::string &place : places) {
    // A wrapper may pose as the compiler, from a folder of links.
    if (const std::string path = fs::path(call.directory) / place;
        is_file(path) && tool_named(fs::canonical(path)) != Tool::Wrapper) {
      return fs::path(path).lexically_normal();
    }
  }
  return "";
}

class Recorder {
public:
  std::optional<InvocationObserver> observe_invocation(const Process &process) {
    const Words command = without_wrappers(process.arguments());
    const Tool tool = command.empty() ? Tool::Other : tool_named(command.front());
    if (tool == Tool::Other) {
      return {};
    }
    Step call;
    call.directory = process.directory();
    call.environment = compiler_environment(process.environment());
    call.started = local_time();
    call.start_time_ms = get_unix_time_ms();
    call.tool = find_tool(command.front(), call);
    if (const std::string program = process.program();
        tool_named(program) != Tool::Wrapper && !is_same_file(program, call.tool)) {
      call.tool = program;
    }
    const Words arguments =
        expand_response_files({command.begin() + 1, command.end()}, call.directory);
    if (tool == Tool::Archiver) {
      return InvocationObserver{.on_success = [this, call, arguments](const Process &) {
        add_archive_among(arguments, call.directory);
      }};
    }
    const auto log = std::make_shared<AccessLog>(input_files_, call, command);
    return InvocationObserver{
        [log](const FileAccess &access) { log->add_access(access); },
        [this, log, call, arguments, steps = steps_of_call(call, arguments),
         ccache = get_ccache_query(process)](const Process &ended) {
          if (steps.empty()) {
            input_files_.add_precompiled_header(call.directory, arguments, log->get_input_files());
          } else if (!log->wrote_module_interface() || steps.back().kind == StepKind::Link) {
            const std::size_t first_index = steps_.size();
            add_steps(steps, log->get_input_files(), ended.get_cpu_time());
            for (const Step &step : std::span(steps_).subspan(first_index)) {
              ccache_units_.add_unit(ccache, step);
            }
          }
        }};
  }

  std::vector<Step> finish_recording() {
    remove_probes(steps_);
    ccache_units_.mark_rewritten_units(steps_);
    scan_unobserved_units(steps_, input_files_);
    forget_outdated_input_files(steps_, input_files_);
    return std::move(steps_);
  }

private:
  void add_steps(std::vector<Step> steps, const InputFiles &input_files, Seconds cpu_time) {
    const auto unit_count = std::ranges::count(steps, StepKind::Compile, &Step::kind);
    for (Step &step : steps) {
      step.finished = local_time();
      step.digest = step.output.empty() ? step.digest : digest_of_product(step.output);
      if (step.kind == StepKind::Link) {
        add_inputs(step);
      }
      step.input_files = select_input_files(step, input_files);
      // Without input files, a cache did the work. The units of one invocation share its time.
      if (!step.input_files.empty() && (step.kind == StepKind::Compile || unit_count == 0)) {
        step.cpu_time_ms =
            1 + (std::chrono::duration_cast<std::chrono::milliseconds>(cpu_time).count() /
                 std::max<std::int64_t>(unit_count, 1));
      }
    }
    if (steps.back().digest != 0 &&
        (steps.back().kind != StepKind::Link || !steps.back().inputs.empty())) {
      append(steps_, steps);
    }
  }

  void add_archive_among(const Words &arguments, const std::string &directory) {
    for (const std::string &word : arguments) {
      if (const std::string path = path_from(directory, word);
          magic_of(path) == llvm::file_magic::archive) {
        add_archive(path);
        return;
      }
    }
  }

  /// Whatever tool made an archive, its members tell what is in it. Returns its digest.
  Digest add_archive(const std::string &path) {
    std::error_code ignored;
    const auto [known, added] = archives_.try_emplace(
        {path, fs::last_write_time(path, ignored), fs::file_size(path, ignored)});
    if (added) {
      Step archive = archive_step(path);
      archive.start_time_ms = get_unix_time_ms();
      known->second = archive.digest;
      steps_.push_back(std::move(archive));
    }
    return known->second;
  }

  static llvm::file_magic magic_of(const std::string &path) {
    llvm::file_magic magic;
    return is_file(path) && !llvm::identify_magic(path, magic) ? magic : llvm::file_magic();
  }

  /// Libraries that only the linker's own folders hold are the system's, and are not listed.
  static std::string find_library(const Step &link, const Words &folders, const std::string &name,
                                  bool only_static) {
    for (const std::string &folder : folders) {
      for (const std::string &file : name.starts_with(':') ? Words{name.substr(1)}
                                     : only_static
                                         ? Words{"lib" + name + ".a"}
                                         : Words{"lib" + name + ".so", "lib" + name + ".a"}) {
        if (std::string path = path_from(link.directory, fs::path(folder) / file); is_file(path)) {
          return path;
        }
      }
    }
    return "";
  }

  void add_inputs(Step &link) {
    Words folders = linker_values(link, {"L", "library-path"});
    const std::string library_path = value_in(link.environment, "LIBRARY_PATH");
    for (const llvm::StringRef folder : llvm::split(library_path, ':')) {
      append(folders, folder.empty() ? Words() : Words{folder.str()});
    }
    bool only_static = has_word(link.flags, "-static") || has_word(link.flags, "-static-pie");
    const LinkerArguments arguments =
        get_linker_arguments(link.flags, tool_named(link.tool) == Tool::Linker);
    for (const LinkerOption &option : parse_linker_options(arguments.words)) {
      const std::size_t position = arguments.flag_indices[option.index];
      only_static = option.name == "Bstatic" || (only_static && option.name != "Bdynamic");
      // A replay replaces an input as one flag.
      if (option.word_count != 1 || (position > 0 && link.flags[position - 1] == "-Xlinker")) {
        continue;
      }
      std::string path;
      if (option.name == "library") {
        path = find_library(link, folders, option.value, only_static);
      } else if (option.name.empty()) {
        path = path_from(link.directory, option.value);
      }
      const llvm::file_magic magic = magic_of(path);
      if (magic == llvm::file_magic::archive) {
        link.inputs.push_back({path, add_archive(path), position});
      } else if (magic == llvm::file_magic::elf_relocatable || magic == llvm::file_magic::bitcode ||
                 magic == llvm::file_magic::elf_shared_object) {
        link.inputs.push_back({path, digest_of_product(path), position});
      }
    }
    sort_by(link.inputs, &StepInput::position);
  }

  std::vector<Step> steps_;
  InputFileTable input_files_;
  CcacheUnits ccache_units_;
  std::map<std::tuple<std::string, fs::file_time_type, std::uintmax_t>, Digest> archives_;
};

} // namespace

BuildRun record_build(const Words &command) {
  Recorder recorder;
  const int status = trace_command(
      command, [&](const Process &process) { return recorder.observe_invocation(process); });
  return {status, recorder.finish_recording()};
}

} // namespace tare
