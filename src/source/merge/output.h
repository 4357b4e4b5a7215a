// The merged text as it grows, and what the compiler will take each line's number to be.
#pragma once

#include "source/merge/facts.h"

namespace tare::merge {

class Output {
public:
  explicit Output(std::string name) : name_(std::move(name)), presumed_name_(name_) {}

  [[nodiscard]] Index size() const { return static_cast<Index>(text_.size()); }
  std::string take() { return std::move(text_); }

  /// Line ends become plain newlines.
  void add(std::string_view text);
  void end_line();
  /// Whether the last thing added was a whole line of tare's own.
  [[nodiscard]] bool is_after_own_line() const { return own_line_end_ == text_.size(); }
  /// Adds a line of its own. What follows it goes on where the text stood.
  void line(std::string_view text);
  void comment(std::string_view text);
  void blank_line();
  void banner(const std::string &title);

  /// Adds a `#line` unless the compiler already believes that it is there.
  void pretend_to_be(const std::string &name, Index number);
  /// After the source's own `#line`, nothing is known.
  void lose_place() { presumed_name_.clear(); }
  void stop_pretending();

private:
  std::string text_;
  std::string name_;
  std::string presumed_name_;
  std::size_t own_line_end_ = 0;
  Index lines_ = 1;
  Index presumed_line_ = 1;
};

/// The path from the project's folder, or only the file's name if it lies elsewhere.
std::string name_in_banner(const std::string &path, const std::string &root);

/// Text that can stand in a block comment, and still means the same to a shell.
std::string safe_in_comment(std::string text);

} // namespace tare::merge
