// Runs Clang on a source. No exception may pass through it, since it is built without them.
#pragma once

#include "source/dialect.h"

#include <clang/Frontend/CompilerInstance.h>

namespace tare {

struct Diagnostic {
  std::string text;   ///< With its place in front.
  std::string option; ///< The warning's name; empty for an error that has none.
  bool is_error = false;
  bool is_fatal = false;
  std::string message; ///< Without its place.
  clang::SourceLocation place;
};

class Frontend {
public:
  /// `overlay` gives files other contents, or makes them up. Throws Error if Clang cannot be set
  /// up.
  Frontend(const Dialect &dialect, const std::string &source, const Words &more_arguments,
           const std::map<std::string, std::string> &overlay = {});
  Frontend(const Frontend &) = delete;
  Frontend &operator=(const Frontend &) = delete;
  ~Frontend();

  [[nodiscard]] clang::CompilerInstance &compiler() { return compiler_; }
  [[nodiscard]] clang::Preprocessor &preprocessor() { return compiler_.getPreprocessor(); }
  /// Goes on past errors, as GCC accepts much that Clang does not. With `in_brief`, it passes over
  /// the bodies of the system's functions, and errors in templates that have no instance.
  clang::ASTContext &parse(bool in_brief = false);
  [[nodiscard]] const std::vector<Diagnostic> &diagnostics() const { return diagnostics_; }

  /// With links followed; empty for a buffer of Clang's own.
  const std::string &path_of(clang::FileID file);
  const std::string &path_of(clang::OptionalFileEntryRef file);

private:
  const Dialect &dialect_;
  std::vector<Diagnostic> diagnostics_;
  std::map<const void *, std::string> paths_;
  clang::CompilerInstance compiler_;
};

} // namespace tare
