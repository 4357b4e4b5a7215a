#include "base/process.h"
#include "cli/io.h"

#include <llvm/Support/ErrorHandling.h>

#include <csignal>

int main(int argc, char **argv) {
  using namespace tare;
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) { throw std::bad_alloc(); });
  // A write past the limit on file size then fails like any other. Children get the default back.
  std::signal(SIGXFSZ, [](int) {});
  try {
    return static_cast<int>(run_command_line(argc, argv));
  } catch (const Error &error) {
    complain(error.what());
    return static_cast<int>(error.status());
  } catch (const Interrupted &interruption) {
    exit_by_signal(interruption.signal);
  } catch (const std::bad_alloc &) {
    complain("out of memory");
  } catch (const std::exception &error) {
    complain(error.what());
  }
  return static_cast<int>(Exit::BadInput);
}
