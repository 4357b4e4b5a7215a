#include "report/printable.h"

#include "base/names.h"

#include <fmt/core.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Unicode.h>

#include <algorithm>
#include <array>

namespace tare {
namespace {

bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

void use_familiar_names(std::string &name) {
  static constexpr auto spellings = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"std::__cxx11::", "std::"},
      {"std::__1::", "std::"},
      {"std::basic_string<char, std::char_traits<char>, std::allocator<char>>", "std::string"},
      {"std::basic_string_view<char, std::char_traits<char>>", "std::string_view"},
      {"std::basic_ostream<char, std::char_traits<char>>", "std::ostream"},
      {"(anonymous namespace)", "{anon}"},
      {"[abi:cxx11]", ""},
  });
  for (const auto &[full, familiar] : spellings) {
    for (std::size_t at = name.find(full); at != std::string::npos; at = name.find(full, at)) {
      name.replace(at, full.size(), familiar);
    }
  }
}

} // namespace

std::string printable(std::string_view text) {
  if (is_plain(text)) {
    return std::string(text);
  }
  std::string result;
  const auto *at = reinterpret_cast<const llvm::UTF8 *>(text.data());
  for (const auto *end = at + text.size(); at != end;) {
    const auto *next = at;
    llvm::UTF32 letter = 0;
    if (llvm::convertUTF8Sequence(&next, end, &letter, llvm::strictConversion) ==
            llvm::conversionOK &&
        llvm::sys::unicode::isPrintable(static_cast<int>(letter))) {
      result.append(at, next);
      at = next;
    } else {
      result += fmt::format("\\x{:02x}", *at++);
    }
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  const int width = is_plain(text) ? -1 : llvm::sys::unicode::columnWidthUTF8(text);
  return width < 0 ? text.size() : static_cast<std::size_t>(width);
}

std::string abridged(std::string name) {
  use_familiar_names(name);
  return collapse_brackets(name, "…");
}

std::string shorten(std::string name, std::size_t width) {
  const auto fits = [&] { return display_width(name) <= width; };
  const bool is_path = name.find('/') != std::string::npos && name.find("::") == std::string::npos;
  if (!fits() && !is_path) {
    use_familiar_names(name);
  }
  if (!fits() && !is_path) {
    name = collapse_brackets(name, "…");
  }
  if (fits()) {
    return name;
  }
  // A path's end says the most, and so does a scoped name's.
  std::size_t head = is_path ? 0 : width / 3;
  std::size_t tail = name.size() - (width - 1 - head);
  while (head > 0 && is_continuation(name[head])) {
    --head;
  }
  while (tail < name.size() && is_continuation(name[tail])) {
    ++tail;
  }
  return name.substr(0, head) + "…" + name.substr(tail);
}

} // namespace tare
