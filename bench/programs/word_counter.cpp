// Exercises streams, locales, containers and exceptions of the standard library.
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>

int main() {
  std::istringstream text("one two 3.5 two 0x10 one two");
  std::map<std::string, int> counts;
  for (std::string word; text >> word;) {
    try {
      std::cout << std::setprecision(3) << std::stod(word) << '\n';
    } catch (const std::invalid_argument &) {
      ++counts[word];
    }
  }
  for (const auto &[word, count] : counts) {
    std::cout << std::setw(8) << word << std::hex << ' ' << count << '\n';
  }
}
