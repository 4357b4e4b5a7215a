#include "source/merge/output.h"

#include "report/printable.h"

#include <fmt/core.h>

namespace tare::merge {

void Output::add(std::string_view text) {
  for (const char letter : text) {
    if (letter == '\n') {
      text_.resize(text_.size() - (text_.ends_with('\r') ? 1 : 0));
      ++lines_;
      ++presumed_line_;
    }
    text_ += letter;
  }
}

void Output::end_line() {
  // A backslash at the end of a file would join the next line to its own.
  if (const std::size_t end = text_.find_last_not_of(" \t\r\n");
      end != std::string::npos && text_[end] == '\\' &&
      std::count(text_.begin() + end, text_.end(), '\n') < 2) {
    text_.erase(end, 1);
  }
  const std::size_t last = text_.find_last_not_of(" \t\r");
  if (last != std::string::npos && text_[last] != '\n') {
    add("\n");
  } else {
    text_.resize(last + 1);
  }
}

void Output::line(std::string_view text) {
  end_line();
  add(text);
  add("\n");
  own_line_end_ = text_.size();
}

void Output::comment(std::string_view text) {
  line(fmt::format("/* {} */", safe_in_comment(printable(text))));
}

void Output::blank_line() {
  end_line();
  add(text_.empty() || text_.ends_with("\n\n") ? "" : "\n");
}

void Output::banner(const std::string &title) {
  constexpr std::size_t width = 72;
  blank_line();
  comment(fmt::format("==== {} {}", title,
                      std::string(width - std::min(width - 4, title.size() + 6), '=')));
}

void Output::pretend_to_be(const std::string &name, Index number) {
  if (name == presumed_name_ && number == presumed_line_) {
    return;
  }
  line(fmt::format("#line {} {}", number, string_literal(name)));
  presumed_name_ = name;
  presumed_line_ = number;
}

void Output::stop_pretending() {
  if (presumed_name_ != name_ || presumed_line_ != lines_) {
    end_line();
    pretend_to_be(name_, lines_ + 1);
  }
}

std::string name_in_banner(const std::string &path, const std::string &root) {
  return is_under(path, root) ? fs::path(path).lexically_relative(root) : fs::path(path).filename();
}

std::string safe_in_comment(std::string text) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    if ((text[at - 1] == '*' && text[at] == '/') || (text[at - 1] == '/' && text[at] == '*')) {
      text.insert(at, "''");
    }
  }
  return text;
}

} // namespace tare::merge
