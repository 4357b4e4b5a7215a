// For test_option_table.py. Prints each argument that the option table says takes a separate value.
// The first argument is `compiler` or `linker`.
#include "toolchain/compiler_options.h"
#include "toolchain/linker_options.h"

#include <cstdio>

int main(int argument_count, char **arguments) {
  const bool is_linker = argument_count > 1 && std::string_view(arguments[1]) == "linker";
  for (int index = 2; index < argument_count; ++index) {
    const tare::Words words{arguments[index], "value"};
    const std::size_t option_count = is_linker ? tare::parse_linker_options(words).size()
                                               : tare::split_compiler_options(words).size();
    if (option_count == 1) {
      std::puts(arguments[index]);
    }
  }
}
