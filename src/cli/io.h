// Reading a command's inputs, and writing its output.
#pragma once

#include "cli/options.h"

namespace tare {

/// Throws Error if one cannot be read. With `folders`, a folder stands for the objects and
/// archives under it.
Inputs open_inputs(const SharedOptions &shared, bool folders = false);

/// Throws Error if `-o` names one of `paths`, or any binary.
void protect_inputs(const SharedOptions &shared, const std::vector<std::string> &paths);

/// Throws Error if a page of HTML would be written to a terminal.
void protect_terminal(const SharedOptions &shared);

/// Prints a line to standard error.
void complain(std::string_view message);
/// Prints each failure of a gate that was asked for, and returns the exit status.
Exit gate(const std::vector<std::string> &failures);
/// Prints the first few warnings.
void warn(const std::vector<std::string> &warnings);

/// Writes to standard output or to `-o`, where the file appears whole or not at all.
void write_output(const SharedOptions &shared, llvm::function_ref<void(llvm::raw_ostream &)> write);
/// `one_screen` shortens names even when the output is no terminal.
void emit(const Report &report, const SharedOptions &shared, bool one_screen = false);

} // namespace tare
