// The command line. CLI11 is slow to compile, so only this file includes it.
#include "base/units.h"
#include "base/words.h"
#include "cli/io.h"
#include "compare/settings.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Threading.h>

namespace tare {
namespace {

using Names = std::span<const std::string_view>;

constexpr Names pageless_formats =
    Names(format_names).first(static_cast<std::size_t>(Format::Html));

/// Reads one of `names` as people type it: in any case, with stray spaces, `_` for `-`, or American
/// spelling.
std::size_t index_of_name(const std::string &option, llvm::StringRef typed, Names names) {
  std::string word = typed.trim().lower();
  std::ranges::replace(word, '_', '-');
  word = word == "optimization" ? "optimisation" : word;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (word == names[index] || word == fmt::format("{}s", names[index])) {
      return index;
    }
  }
  throw Error(
      fmt::format("{}: '{}' is not one of {}", option, typed.str(), fmt::join(names, ", ")));
}

/// `take` gets the index of the name.
void add_named(CLI::App &command, const std::string &option, Names names, const std::string &help,
               const std::function<void(std::size_t)> &take) {
  command
      .add_option_function<std::string>(
          option, [=](const std::string &typed) { take(index_of_name(option, typed, names)); },
          help)
      ->type_name(fmt::format("{}", fmt::join(names, "|")))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

template <class Enum>
void add_choice(CLI::App &command, const std::string &option, Enum &value, Names names,
                const std::string &help) {
  add_named(command, option, names, help,
            [&value](std::size_t index) { value = static_cast<Enum>(index); });
}

template <class Enum>
void add_choices(CLI::App &command, const std::string &option, std::vector<Enum> &values,
                 Names names, const std::string &help) {
  const auto take = [=, &values](const std::vector<std::string> &lists) {
    for (const std::string &list : lists) {
      for (const llvm::StringRef typed : llvm::split(llvm::StringRef(list).rtrim(", "), ',')) {
        const auto value = static_cast<Enum>(index_of_name(option, typed, names));
        if (std::ranges::find(values, value) == values.end()) {
          values.push_back(value);
        }
      }
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          option, take, fmt::format("{}: {}", help, fmt::join(names, ", ")))
      ->type_name("NAME[,NAME...]")
      ->allow_extra_args(false);
}

/// An empty value is refused: it is mostly a shell variable that was never set.
void add_text(CLI::App &command, const std::string &option, const std::string &type,
              const std::string &help, const std::function<void(const std::string &)> &take) {
  command
      .add_option_function<std::string>(
          option,
          [=](const std::string &typed) {
            if (llvm::StringRef(typed).trim().empty()) {
              throw Error(fmt::format("{}: is empty", option));
            }
            take(typed);
          },
          help)
      ->type_name(type);
}

/// An option that takes one word, and may be repeated.
CLI::Option *add_list(CLI::App &command, const std::string &option, Words &list,
                      const std::string &type, const std::string &help) {
  return command.add_option(option, list, help)->type_name(type)->allow_extra_args(false);
}

template <class Number>
void add_time(CLI::App &command, const std::string &option, Number &seconds,
              const std::string &help) {
  add_text(command, option, "TIME", help,
           [=, &seconds](const std::string &typed) { seconds = parse_seconds(option, typed); });
}

bool has_page(const CLI::App &command) {
  return is_any(command.get_name(), {"size", "waste", "diff"});
}

void add_count(CLI::App &command, const std::string &option, const std::string &help,
               const std::function<void(std::size_t)> &take) {
  command
      .add_option_function<std::string>(
          option,
          [=](const std::string &typed) {
            std::size_t count = 0;
            if (llvm::StringRef(typed).trim().getAsInteger(10, count)) {
              throw Error(fmt::format("{}: '{}' is not a whole number",
                                      option.substr(0, option.find(',')), typed));
            }
            take(count);
          },
          help)
      ->type_name("N")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void add_shared_options(CLI::App &command, SharedOptions &shared) {
  static constexpr auto colours = std::to_array<std::string_view>({"auto", "always", "never"});
  add_choice(command, "--format", shared.format, format_names, "How to write the result");
  command.add_option("-o,--output", shared.output, "Write it to this file")->type_name("FILE");
  add_count(command, "-n,--rows", "Rows to show; 0 for all",
            [&](std::size_t rows) { shared.rows = rows; });
  add_count(command, "-j,--jobs", "Threads to use; by default one for each core",
            [&](std::size_t threads) {
              constexpr std::size_t most_threads = 256;
              shared.workers =
                  threads == 0 ? shared.workers : Workers(std::min(threads, most_threads));
            });
  add_list(command, "--debug-file", shared.debug_files, "FILE",
           "Read symbols and debug info from this file");
  add_choice(command, "--color", shared.colour, colours, "When to use colour");
}

std::uint64_t parse_bytes(const std::string &option, std::string_view typed) {
  const Amount amount = parse_amount(option, typed);
  if (amount.percent) {
    throw Error(fmt::format("{}: '{}' is a percentage, but this limit is a size", option, typed));
  }
  return amount.bytes;
}

void add_budget_options(CLI::App &command, std::vector<Budget> &budgets) {
  for (const Measure measure :
       {Measure::File, Measure::Memory, Measure::Flash, Measure::Ram, Measure::Section}) {
    const std::string_view name = measure_names[static_cast<std::size_t>(measure)];
    const std::string option = fmt::format("--max-{}", name);
    const bool is_section = measure == Measure::Section;
    const auto take = [=, &budgets](const std::vector<std::string> &limits) {
      for (const std::string &limit : limits) {
        const auto [section, size] = is_section
                                         ? llvm::StringRef(limit).rsplit('=')
                                         : std::pair(llvm::StringRef(), llvm::StringRef(limit));
        if (is_section && size.empty()) {
          throw Error(fmt::format("{}: write '{}' as NAME=SIZE, like .text=64k", option, limit));
        }
        budgets.push_back({measure, section.trim().str(), parse_bytes(option, size)});
      }
    };
    command
        .add_option_function<std::vector<std::string>>(
            option, take, fmt::format("Fail if the {} size is larger", name))
        ->type_name(is_section ? "NAME=SIZE" : "SIZE")
        ->allow_extra_args(false)
        ->group("Budgets");
  }
}

void add_row_options(CLI::App &command, RowOptions &rows) {
  static constexpr auto keys = std::to_array<std::string_view>({"larger", "file", "memory"});
  add_choices(command, "--by", rows.views, view_names, "How to group bytes, outermost first");
  command.add_option("--filter", rows.filter, "Count only the bytes with a label that matches")
      ->type_name("REGEX");
  add_choice(command, "--sort", rows.sort, keys, "Which size ranks the rows");
}

void add_link_options(CLI::App &command, LinkOptions &link) {
  const std::string group = "For objects and archives";
  add_list(command, "--keep", link.keep, "SYMBOL",
           "A symbol that must stay, as with the linker's -u or -e")
      ->group(group);
  command
      .add_flag("--export-dynamic", link.export_dynamic,
                "They are linked with -shared or -rdynamic")
      ->group(group);
  command.add_flag("--whole-archive", link.whole_archive, "Every archive member is linked")
      ->group(group);
  add_list(command, "--user", link.users, "FILE",
           "A program or plugin that imports from the files");
}

class Parser {
public:
  Parser()
      : app_("tare finds the dead weight in C and C++ binaries.\n"
             "Given just files, it shows one screen: how big they are, where the bytes are, and "
             "the largest waste.",
             "tare") {
    shared_.workers = Workers(llvm::hardware_concurrency().compute_thread_count());
    app_.set_version_flag("--version", "tare " TARE_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Example:\n  tare build/app");
    add_files(app_);
    add_shared_options(app_, shared_);
    add_budget_options(app_, shared_.budgets);
    add_size();
    add_waste();
    add_why();
    add_flags();
    add_diff();
    add_snapshot();
    add_record();
    add_shrink();
    add_merge();
    add_fix();
  }

  Exit run(int argc, char **argv) {
    shared_.arguments = argv;
    // CLI11 would take the compiler's flags for more files.
    if (argc > 1 && std::string_view(argv[1]) == "merge") {
      char **dashes = std::find(argv, argv + argc, std::string_view("--"));
      merge_.flags.assign(std::min(dashes + 1, argv + argc), argv + argc);
      argc = static_cast<int>(dashes - argv);
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success &request) {
      app_.exit(request);
      return Exit::Done;
    } catch (const CLI::ParseError &error) {
      throw Error(with_pointer_to_help(error.what()));
    }
    if (shared_.files.empty() && needs_files_) {
      throw Error(with_pointer_to_help("give a file to look at"));
    }
    if (shared_.format == Format::Html) {
      check_that_a_page_suits();
    }
    return run_();
  }

private:
  [[nodiscard]] std::string with_pointer_to_help(std::string_view fault) const {
    const std::vector<CLI::App *> commands = app_.get_subcommands();
    return fmt::format("{}; see 'tare {}--help'", fault,
                       commands.empty() ? "" : commands.front()->get_name() + " ");
  }

  /// Before any work is done, since some commands build or change files.
  void check_that_a_page_suits() const {
    for (const CLI::App *command : app_.get_subcommands()) {
      if (!has_page(*command)) {
        throw Error(fmt::format("{} has no HTML page; 'tare FILE', size, waste and diff do",
                                command->get_name()));
      }
    }
    protect_terminal(shared_);
  }

  void add_files(CLI::App &command,
                 const std::string &help = "ELF executables, shared libraries, objects or archives",
                 const std::string &name = "FILE") {
    command.add_option(name, shared_.files, help)->type_name("");
  }

  CLI::App &add_command(const std::string &name, const std::string &help,
                        const std::string &example, std::function<Exit()> run) {
    CLI::App &command = *app_.add_subcommand(name, help);
    command.footer("Example:\n  " + example);
    command.callback([this, run = std::move(run)] { run_ = run; });
    add_shared_options(command, shared_);
    if (!has_page(command)) {
      command.get_option("--format")
          ->type_name(fmt::format("{}", fmt::join(pageless_formats, "|")));
    }
    return command;
  }

  void add_size() {
    CLI::App &command = add_command("size", "Show where every byte is",
                                    "tare size build/app --by unit,symbol -n 10",
                                    [this] { return run_size(shared_, size_); });
    add_files(command);
    add_row_options(command, size_);
    add_budget_options(command, shared_.budgets);
    command.add_flag("--ranges", size_.ranges,
                     "List each run of bytes with its owner and the evidence");
  }

  void add_waste() {
    CLI::App &command = add_command("waste", "Show which bytes could go, and how",
                                    "tare waste build/app --kind duplicate-data,static-init",
                                    [this] { return run_waste(shared_, waste_); });
    add_files(command);
    add_choices(command, "--kind", waste_.kinds, waste_kind_names, "What to look for");
    add_link_options(command, waste_.link);
  }

  void add_why() {
    CLI::App &command = add_command(
        "why", "Show who defines a symbol, what keeps it, and what it keeps",
        "tare why 'vtable for Widget' build/app", [this] { return run_why(shared_, why_); });
    add_files(command, "A name, glob or regular expression, then files or folders of objects",
              "PATTERN_AND_FILES");
    command.add_flag("--top", why_.top,
                     "Take no pattern, and list the symbols that retain the most");
    add_link_options(command, why_.link);
  }

  void add_flags() {
    add_files(add_command("flags", "Show how a file was built", "tare flags build/app",
                          [this] { return run_flags(shared_); }),
              "A binary or a snapshot");
  }

  void add_diff() {
    CLI::App &command =
        add_command("diff", "Show what changed between builds, and whether the comparison is fair",
                    "tare diff gcc11/app gcc12/app --vary compiler --check --max-growth 1%",
                    [this] { return run_diff(shared_, diff_); });
    add_files(command, "Two or more binaries or snapshots, the oldest first");
    add_row_options(command, diff_.rows);
    add_choices(command, "--vary", diff_.vary, what_names(),
                "What the builds are meant to differ in");
    command.add_flag("--check", diff_.check, "Fail if they differ in anything else");
    command.add_flag("--sizes-only", diff_.sizes_only,
                     "Skip the set-up and side effects, which need all the debug info");
    command
        .add_option_function<std::string>(
            "--max-growth",
            [this](const std::string &typed) {
              diff_.max_growth = parse_amount("--max-growth", typed);
            },
            "Fail if the file or memory size grows by more")
        ->type_name("SIZE|PERCENT")
        ->group("Budgets");
    add_budget_options(command, shared_.budgets);
  }

  void add_snapshot() {
    CLI::App &command = add_command(
        "snapshot", "Write a small baseline that diff takes in place of a binary",
        "tare snapshot build/app -o app.tare", [this] { return run_snapshot(shared_); });
    add_files(command, "The binary");
    command.get_option("-o")->description("Where to write the snapshot");
    // It writes no report. A script may pass these to every command, so they are only hidden.
    for (const char *option : {"--format", "--rows", "--color"}) {
      command.get_option(option)->group("");
    }
  }

  void add_record() {
    CLI::App &command = *app_.add_subcommand("record", "Run a build, and keep its steps in .tare/");
    command.footer("Example:\n  make clean && tare record -- make -j8");
    command.add_option("COMMAND", record_.command, "The build command, after --")->type_name("");
    command.positionals_at_end();
    command
        .add_option("--compile-commands", record_.compile_commands,
                    "Also write a compilation database")
        ->type_name("FILE");
    command.callback([this] {
      needs_files_ = false;
      run_ = [this] { return run_record(record_); };
    });
  }

  /// A command that works on a recorded target, which may be left out.
  CLI::App &add_build_command(const std::string &name, const std::string &help,
                              const std::string &example, const std::string &product,
                              BuildOptions &options, std::function<Exit()> run) {
    CLI::App &command = add_command(name, help, example, std::move(run));
    command.preparse_callback([this](std::size_t) { needs_files_ = false; });
    command.get_option("-o")->description(product);
    command.remove_option(command.get_option("--debug-file"));
    add_text(command, "--test", "CMD",
             "A shell command that must pass, with the result at the target's path",
             [&](const std::string &typed) { options.test = typed; });
    add_time(command, "--test-timeout", options.test_timeout,
             "When a test counts as hung; by default from its first run");
    command
        .add_option("--launcher", options.launcher,
                    "Run each compile through this, such as ccache or distcc")
        ->type_name("CMD");
    return command;
  }

  void add_shrink() {
    CLI::App &command =
        add_build_command("shrink", "Search for the smallest build of a recorded target",
                          "make clean && tare record -- make\n  "
                          "tare shrink build/app -o app.small --test 'make check' --allow unwind",
                          "Where to write the smaller file", shrink_,
                          [this] { return run_shrink(shared_, shrink_); });
    add_files(command, "A recorded executable or shared library", "TARGET");
    add_choices(command, "--allow", shrink_.allowed, trade_names, "What may be given up");
    add_time(command, "--time-limit", shrink_.time_limit,
             "How long to search, not counting tests; 60s by default");
    add_text(command, "--benchmark", "CMD", "A shell command to time",
             [this](const std::string &typed) { shrink_.benchmark = typed; });
    add_text(command, "--max-slowdown", "PERCENT", "How much longer the benchmark may take",
             [this](const std::string &typed) {
               shrink_.max_slowdown = parse_amount("--max-slowdown", typed).percent;
               if (!shrink_.max_slowdown) {
                 throw Error(
                     fmt::format("--max-slowdown: write '{}' as a percentage, like 5%", typed));
               }
             });
  }

  void add_merge() {
    CLI::App &command = add_build_command("merge", "Write a C program or library as one file",
                                          "tare merge build/app -o app.c --test 'make check'\n  "
                                          "tare merge a.c b.c -o app.c -- -O2 -Iinclude -lm",
                                          "Where to write the C file", merge_,
                                          [this] { return run_merge(shared_, merge_); });
    add_files(command, "A recorded target, a compile_commands.json, or sources; flags follow --",
              "INPUT");
    add_list(command, "--exclude", merge_.exclude, "GLOB",
             "Leave these sources out, to be linked as before");
    add_list(command, "--keep", merge_.keep, "SYMBOL", "A symbol that must stay external");
    add_list(command, "--api", merge_.api_headers, "HEADER",
             "For a library: only what these headers name stays external");
    command.add_option("--header", merge_.header, "Also write the --api headers as one")
        ->type_name("FILE");
    command
        .add_option("--cc", merge_.compiler,
                    "The compiler for sources that are named; $CC or cc by default")
        ->type_name("COMPILER");
    command.add_flag("--line-directives", merge_.line_directives,
                     "Point diagnostics and debuggers back to the sources");
  }

  void add_fix() {
    static constexpr auto formats =
        std::to_array<std::string_view>({"text", "json", "csv", "markdown", "sarif"});
    CLI::App &command = add_build_command(
        "fix", "Write a measured patch that keeps one copy of each header constant",
        "tare fix build/app -o fix.patch --test 'make check'\n  "
        "tare fix --check build/compile_commands.json",
        "Where to write the patch; in check mode, the report", fix_,
        [this] { return run_fix(shared_, fix_); });
    add_files(command, "A recorded target, or a compile_commands.json to check", "TARGET");
    add_list(command, "--private", fix_.private_headers, "GLOB",
             "Headers that no code outside a library includes");
    command.add_flag("--apply", fix_.apply, "Change the sources: all of them, or none");
    add_time(command, "--time-limit", fix_.time_limit,
             "When to stop comparing remedies; twice a clean build by default");
    command.add_flag("--check", fix_.check,
                     "Build nothing: list the constants, and fail if there are any");
    add_text(command, "--max-waste", "SIZE", "How many bytes --check lets pass",
             [this](const std::string &typed) {
               fix_.check = true;
               fix_.max_waste = parse_bytes("--max-waste", typed);
             });
    command.remove_option(command.get_option("--format"));
    add_named(command, "--format", formats, "How to write the report; sarif is for check mode",
              [this](std::size_t index) {
                fix_.sarif = formats.at(index) == "sarif";
                shared_.format = static_cast<Format>(index_of_name(
                    "--format", fix_.sarif ? "json" : formats.at(index), format_names));
              });
  }

  CLI::App app_;
  FixRequest fix_;
  MergeRequest merge_;
  bool needs_files_ = true;
  RecordOptions record_;
  ShrinkRequest shrink_;
  SharedOptions shared_;
  SizeOptions size_;
  WasteOptions waste_;
  WhyOptions why_;
  DiffOptions diff_;
  std::function<Exit()> run_ = [this] { return run_overview(shared_); };
};

} // namespace

Exit run_command_line(int argc, char **argv) { return Parser().run(argc, argv); }

} // namespace tare
