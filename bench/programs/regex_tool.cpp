// Links two libraries that were not compiled with a section for each function.
#include <re2/re2.h>
#include <zstd.h>

#include <array>
#include <iostream>

int main() {
  std::string word;
  RE2::PartialMatch("size 4096", "([a-z]+) \\d+", &word);
  std::array<char, 128> packed{};
  std::cout << word << ' '
            << ZSTD_compress(packed.data(), packed.size(), word.data(), word.size(), 3) << '\n';
}
