// Writing files whole or not at all, and naming them.
#pragma once

#include "base/memory.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <filesystem>

namespace tare {

namespace fs = std::filesystem;

using Writer = llvm::function_ref<void(llvm::raw_ostream &)>;
constexpr auto ordinary_mode = static_cast<fs::perms>(0666);

/// A write failed for lack of space, of quota, or for RLIMIT_FSIZE.
class DiskFullError : public Error {
public:
  using Error::Error;
};

inline std::error_code get_last_error() { return {errno, std::generic_category()}; }
/// Throws DiskFullError or Error.
[[noreturn]] void throw_write_error(const std::string &path, std::error_code cause);

/// Returns the cause of a failure to write.
std::error_code write_to(llvm::raw_fd_ostream &out, Writer write);
/// Creates `path`, which must not exist. The umask applies to `mode`.
std::error_code create_file(const std::string &path, Writer write, fs::perms mode);
/// Puts a new file in the place of `path`. The umask applies to `mode`. Throws Error.
void replace_file(const std::string &path, Writer write, fs::perms mode = ordinary_mode);
void replace_file(const std::string &path, std::string_view contents,
                  fs::perms mode = ordinary_mode);

/// The absolute path of a name that is given in `directory`, with links to folders followed.
std::string path_from(const std::string &directory, const std::string &name);
/// The path from the current folder, where that is the shorter.
std::string short_path(const std::string &path);
bool is_under(const std::string &path, const std::string &folder);
/// These give false where the file cannot be reached.
bool is_file(const std::string &path);
bool is_same_file(const std::string &one, const std::string &other);

using Digest = std::uint64_t;
Digest digest_of(std::string_view bytes);
/// 0 if it cannot be read.
Digest digest_of_file(const std::string &path);

} // namespace tare
