#include "base/files.h"

#include "base/interruption.h"

#include <fmt/core.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/xxhash.h>

#include <unistd.h>

namespace tare {

std::error_code write_to(llvm::raw_fd_ostream &out, Writer write) {
  out.SetBufferSize(1 << 16);
  write(out);
  out.flush();
  const std::error_code failure = out.error();
  out.clear_error();
  return failure;
}

void throw_write_error(const std::string &path, std::error_code cause) {
  const std::string message = fmt::format("{}: cannot be written: {}", path, cause.message());
  if (cause.value() == ENOSPC || cause.value() == EDQUOT || cause.value() == EFBIG) {
    throw DiskFullError(message);
  }
  throw Error(message);
}

std::error_code create_file(const std::string &path, Writer write, fs::perms mode) {
  int descriptor = -1;
  if (const std::error_code failure =
          llvm::sys::fs::openFileForWrite(path, descriptor, llvm::sys::fs::CD_CreateNew,
                                          llvm::sys::fs::OF_None, static_cast<unsigned>(mode))) {
    return failure;
  }
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/true);
  return write_to(out, write);
}

void replace_file(const std::string &path, Writer write, fs::perms mode) {
  // LLVM's TempFile would take over the signal handlers, and reads any % in a path as a pattern.
  const std::string part = fs::path(path).replace_filename(fmt::format(".tare-{}.part", gettid()));
  // A signal waits until the file is whole, so that no part is left behind.
  sigset_t stopping;
  sigset_t before;
  sigemptyset(&stopping);
  for (const int number : termination_signals) {
    sigaddset(&stopping, number);
  }
  pthread_sigmask(SIG_BLOCK, &stopping, &before);
  const auto unblock =
      llvm::make_scope_exit([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
  unlink(part.c_str());
  const auto remove_part = llvm::make_scope_exit([&] { unlink(part.c_str()); });
  std::error_code failure = create_file(part, write, mode);
  if (!failure) {
    fs::rename(part, path, failure);
  }
  if (failure) {
    throw_write_error(path, failure);
  }
}

void replace_file(const std::string &path, std::string_view contents, fs::perms mode) {
  replace_file(path, [&](llvm::raw_ostream &out) { out << contents; }, mode);
}

std::string path_from(const std::string &directory, const std::string &name) {
  const fs::path path = fs::absolute(fs::path(".") / directory / name);
  std::error_code failure;
  const fs::path folder = fs::weakly_canonical(path.parent_path(), failure);
  return ((failure ? path.parent_path() : folder) / path.filename()).lexically_normal();
}

std::string short_path(const std::string &path) {
  const std::string relative = fs::path(path).lexically_proximate(fs::current_path());
  return relative.size() < path.size() ? relative : path;
}

bool is_under(const std::string &path, const std::string &folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || path[folder.size()] == '/' || folder.ends_with('/'));
}

bool is_file(const std::string &path) { return llvm::sys::fs::is_regular_file(path); }

bool is_same_file(const std::string &one, const std::string &other) {
  return llvm::sys::fs::equivalent(one, other);
}

Digest digest_of(std::string_view bytes) { return llvm::xxh3_64bits(llvm::StringRef(bytes)); }

Digest digest_of_file(const std::string &path) {
  try {
    return is_file(path) ? digest_of(as_text(map_file(path).bytes)) : 0;
  } catch (const Error &) {
    return 0;
  }
}

} // namespace tare
