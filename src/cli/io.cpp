#include "cli/io.h"

#include "base/file_metadata.h"
#include "base/phase.h"
#include "base/sorted.h"
#include "build/workspace.h"
#include "report/printable.h"

#include <fmt/core.h>

#include <sys/ioctl.h>
#include <unistd.h>

namespace tare {
namespace {

bool to_standard_output(const SharedOptions &shared) {
  return shared.output.empty() || shared.output == "-";
}

bool to_terminal(const SharedOptions &shared) {
  return to_standard_output(shared) && isatty(STDOUT_FILENO) != 0;
}

TextStyle text_style(const SharedOptions &shared, bool one_screen) {
  const bool terminal = to_terminal(shared);
  const auto variable = [](const char *name) {
    const char *value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  TextStyle style;
  style.colour = shared.colour == Colour::Always ||
                 (shared.colour == Colour::Auto && terminal && variable("NO_COLOR").empty() &&
                  variable("TERM") != "dumb");
  style.shorten_names = terminal || one_screen;
  if (winsize window{};
      terminal && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col != 0) {
    style.width = window.ws_col;
  }
  return style;
}

} // namespace

void protect_inputs(const SharedOptions &shared, const std::vector<std::string> &paths) {
  std::error_code ignored;
  if (!to_standard_output(shared) && fs::is_regular_file(shared.output, ignored)) {
    // A binary may be read without being named: as a debug file, or a member of a thin archive.
    const auto is_output = [&](const std::string &path) {
      return fs::equivalent(path, shared.output, ignored);
    };
    const bool is_recording = std::ranges::any_of(Workspace::near(shared.output), is_output,
                                                  &Workspace::get_recording_path);
    if (is_recording || std::ranges::any_of(paths, is_output) ||
        elf::is_binary(map_file(shared.output).bytes)) {
      throw Error(
          fmt::format("{}: is an input or a binary, and -o would overwrite it", shared.output));
    }
  }
}

void protect_terminal(const SharedOptions &shared) {
  if (shared.format == Format::Html && to_terminal(shared)) {
    throw Error(
        "--format html writes a page for a browser; name its file with -o, like -o size.html");
  }
}

Inputs open_inputs(const SharedOptions &shared, bool folders) {
  recover_workspaces_near(shared.files, complain);
  std::error_code ignored;
  std::vector<std::string> paths;
  for (const std::string &path : shared.files) {
    if (folders && fs::is_directory(path, ignored)) {
      append(paths, elf::objects_under(path));
    } else {
      paths.push_back(path);
    }
  }
  protect_inputs(shared, paths);
  std::vector<elf::Input> files(paths.size());
  shared.workers.for_each(files.size(), [&](std::size_t index, std::size_t) {
    // The search for a backup costs more than reading an object that a directory holds.
    const std::string &path = paths[index];
    const bool is_listed_object = paths.size() > shared.files.size() && path.ends_with(".o");
    files[index] = elf::open_input(path, is_listed_object ? map_file(path) : map_original(path));
  });
  DebugFiles debug_files(shared.debug_files, files);
  return {std::move(files), std::move(debug_files)};
}

void complain(std::string_view message) {
  llvm::errs() << fmt::format("tare: {}\n", printable(message));
  // Otherwise a closed standard error would change the exit status.
  llvm::errs().clear_error();
}

Exit gate(const std::vector<std::string> &failures) {
  std::ranges::for_each(failures, complain);
  return failures.empty() ? Exit::Done : Exit::GateFailed;
}

void warn(const std::vector<std::string> &warnings) {
  constexpr std::size_t shown = 10;
  for (std::size_t index = 0; index < std::min(shown, warnings.size()); ++index) {
    complain("warning: " + warnings[index]);
  }
  if (warnings.size() > shown) {
    complain(fmt::format("warning: and {} more", warnings.size() - shown));
  }
}

void write_output(const SharedOptions &shared,
                  llvm::function_ref<void(llvm::raw_ostream &)> write) {
  const std::string path = to_standard_output(shared) ? "-" : shared.output;
  std::error_code failure;
  const fs::file_status status = fs::status(path, failure);
  if (path == "-" || (fs::exists(status) && !fs::is_regular_file(status)) ||
      path.starts_with("/dev/std")) {
    // A pipe or a device is written to, not replaced.
    llvm::raw_fd_ostream out(path, failure);
    failure = failure ? failure : write_to(out, write);
  } else {
    const std::string resolved = fs::exists(status) ? fs::canonical(path).string() : path;
    replace_file(resolved, write,
                 restrict_output_mode(resolved, shared.files + shared.debug_files));
    return;
  }
  if (failure) {
    throw Error(fmt::format("{}: cannot be written: {}", path == "-" ? "standard output" : path,
                            failure.message()));
  }
}

void emit(const Report &report, const SharedOptions &shared, bool one_screen) {
  phase("report", [&] {
    write_output(shared, [&](llvm::raw_ostream &out) {
      write_report(report, shared.format, text_style(shared, one_screen), out);
    });
  });
}

} // namespace tare
