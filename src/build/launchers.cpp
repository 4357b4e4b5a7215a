#include "build/launchers.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "build/shell_script.h"

#include <llvm/ADT/StringExtras.h>
#include <re2/re2.h>

namespace tare {
namespace {

class LauncherResolver {
public:
  explicit LauncherResolver(Command command)
      : words_(std::move(command.words)), directory_(std::move(command.directory)),
        environment_(command.environment ? *command.environment : own_environment()) {}

  /// `depth` is the number of enclosing shells.
  std::vector<Command> resolve(int depth = 0) {
    constexpr int max_depth = 8;
    while (consume_assignment() || consume_launcher()) {
    }
    if (words_.empty()) {
      return {};
    }
    if (words_.size() > 2 && is_any(get_program_name(), {"sh", "bash", "dash"}) &&
        RE2::FullMatch(words_[1], "-[a-z]*c[a-z]*") && depth < max_depth) {
      return resolve_script(depth + 1);
    }
    return {{words_, directory_, environment_}};
  }

private:
  std::vector<Command> resolve_script(int depth) {
    std::vector<Command> commands;
    std::vector<LauncherResolver> shells{*this};
    for (Words &words : split_shell_script(words_[2])) {
      LauncherResolver &shell = shells.back();
      shell.words_ = std::move(words);
      if (shell.consume_words({"("})) {
        shells.push_back(shell);
      } else if (shells.size() > 1 && shell.consume_words({")"})) {
        shells.pop_back();
      } else if (shell.consume_words({"cd"})) {
        shell.change_directory(shell.words_.empty() ? "." : shell.words_.back());
      } else if (shell.consume_words({"export"})) {
        while (shell.consume_assignment()) {
        }
      } else {
        append(commands, LauncherResolver(shell).resolve(depth));
      }
    }
    return commands;
  }

  [[nodiscard]] std::string get_program_name() const {
    return words_.empty() ? "" : fs::path(words_.front()).filename();
  }

  /// Empty if no word is left.
  std::string consume_word() {
    std::string word;
    if (!words_.empty()) {
      word = std::move(words_.front());
      words_.erase(words_.begin());
    }
    return word;
  }

  /// Removes `prefix` if the command starts with it. The program may have a directory.
  bool consume_words(const Words &prefix) {
    if (words_.size() < prefix.size() || get_program_name() != prefix.front() ||
        !std::equal(prefix.begin() + 1, prefix.end(), words_.begin() + 1)) {
      return false;
    }
    words_.erase(words_.begin(), words_.begin() + std::ssize(prefix));
    return true;
  }

  bool consume_launcher() {
    if (!words_.empty() && tool_named(words_.front()) == Tool::Wrapper) {
      consume_word();
    } else if (consume_words({"env"}) || consume_words({"cmake", "-E", "env"})) {
      consume_env_options();
    } else if (consume_words({"cmake", "-E", "chdir"})) {
      change_directory(consume_word());
    } else if (consume_words({"cmake", "-E", "__run_co_compile"})) {
      consume_co_compile_options();
    } else {
      return consume_words({"cmake", "-E", "time"}) || consume_words({"exec"});
    }
    return true;
  }

  bool consume_assignment() {
    static const RE2 assignment(R"((?s)(\w+)=(.*))", RE2::Latin1);
    std::string name;
    std::string value;
    if (words_.empty() || !RE2::FullMatch(words_.front(), assignment, &name, &value)) {
      return false;
    }
    consume_word();
    value = expand_variables(value);
    unset_variable(name);
    environment_.push_back(name + "=" + value);
    return true;
  }

  /// `cmake -E env` accepts its options after an assignment too.
  void consume_env_options() {
    while (consume_assignment() || consume_env_option()) {
    }
  }

  bool consume_env_option() {
    static const RE2 option_with_value("(-[uCS]|--(?:unset|chdir|split-string))=?(.*)",
                                       RE2::Latin1);
    if (words_.empty() || !words_.front().starts_with('-')) {
      return false;
    }
    const std::string word = consume_word();
    std::string name;
    std::string value;
    if (RE2::FullMatch(word, option_with_value, &name, &value) && value.empty()) {
      value = consume_word();
    }
    if (is_any(name, {"-u", "--unset"})) {
      unset_variable(value);
    } else if (is_any(name, {"-C", "--chdir"})) {
      change_directory(value);
    } else if (is_any(name, {"-S", "--split-string"})) {
      words_ = split_words(value) + words_;
    } else if (word == "--modify") {
      modify_variable(consume_word());
    } else if (is_any(word, {"-", "-i", "--ignore-environment"})) {
      // The compiler is still looked up in PATH.
      environment_ = {"PATH=" + value_in(environment_, "PATH")};
    }
    return true;
  }

  /// Applies `NAME=OPERATION:VALUE`, as in CMake's ENVIRONMENT_MODIFICATION property.
  void modify_variable(llvm::StringRef modification) {
    const auto [name, rest] = modification.split('=');
    const auto [operation, operand] = rest.split(':');
    const std::string old_value = value_in(environment_, name);
    const std::string separator =
        operation.starts_with("path_list") && !old_value.empty() ? ":" : "";
    const std::string value = operation.ends_with("_append") ? old_value + separator + operand.str()
                              : operation.ends_with("_prepend")
                                  ? operand.str() + separator + old_value
                              : operation == "reset" ? value_in(own_environment(), name)
                                                     : operand.str();
    unset_variable(name.str());
    append(environment_, value.empty() ? Words() : Words{name.str() + "=" + value});
  }

  /// The options name the static analyzers, and the launcher of the compile after `--`.
  void consume_co_compile_options() {
    Words launcher;
    for (std::string word; !words_.empty() && (word = consume_word()) != "--";) {
      if (llvm::StringRef list = word; list.consume_front("--launcher=")) {
        for (const llvm::StringRef element : llvm::split(list, ';')) {
          launcher.push_back(element.str());
        }
      }
    }
    words_ = launcher + words_;
  }

  /// Replaces `$NAME` and `${NAME}`, as in `CPATH=include:$CPATH`.
  [[nodiscard]] std::string expand_variables(const std::string &value) const {
    static const RE2 reference(R"((?s)(.*?)\$\{?(\w+)\}?)", RE2::Latin1);
    re2::StringPiece rest(value);
    std::string result;
    for (std::string text, name; RE2::Consume(&rest, reference, &text, &name);) {
      result += text + value_in(environment_, name);
    }
    return result.append(rest.data(), rest.size());
  }

  void unset_variable(const std::string &name) {
    std::erase_if(environment_,
                  [&](const std::string &entry) { return entry.starts_with(name + "="); });
  }

  void change_directory(const std::string &path) {
    std::error_code error;
    const fs::path directory = fs::path(directory_) / path;
    const fs::path canonical_directory = fs::canonical(directory, error);
    directory_ = error ? directory : canonical_directory;
  }

  Words words_;
  std::string directory_;
  Words environment_;
};

} // namespace

std::vector<Command> resolve_launchers(Command command) {
  return LauncherResolver(std::move(command)).resolve();
}

} // namespace tare
