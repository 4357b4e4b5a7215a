#include "base/rust_names.h"

#include "base/name_growth.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/ConvertUTF.h>

#include <array>

namespace tare {
namespace {

constexpr std::string_view hash_mark = "17h";
constexpr std::size_t hash_length = 20; ///< The mark, 16 digits, and the E that ends the name.

/// Appends what `$code$` stands for. False if it stands for nothing.
bool append_escape(std::string &name, llvm::StringRef code) {
  static constexpr auto codes =
      std::to_array<std::string_view>({"SP", "BP", "RF", "LT", "GT", "LP", "RP", "C"});
  if (const auto *found = std::ranges::find(codes, std::string_view(code)); found != codes.end()) {
    name += "@*&<>(),"[found - codes.begin()];
    return true;
  }
  unsigned letter = 0;
  std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> bytes{};
  char *end = bytes.data();
  const bool valid = code.consume_front("u") && !code.getAsInteger(16, letter) &&
                     llvm::ConvertCodePointToUTF8(letter, end);
  name.append(bytes.data(), end);
  return valid;
}

/// The older scheme is a C++ nested name, with escapes for what a linker may not take.
std::optional<std::string> demangle_legacy(llvm::StringRef parts) {
  std::string name;
  while (!parts.empty()) {
    std::size_t length = 0;
    if (parts.consumeInteger(10, length) || length > parts.size()) {
      return std::nullopt;
    }
    llvm::StringRef part =
        parts.take_front(length).drop_front(parts.starts_with("_$") && length > 1);
    parts = parts.drop_front(length);
    name += name.empty() ? "" : "::";
    while (!part.empty()) {
      if (part.consume_front("..")) {
        name += "::";
      } else if (part.consume_front("$")) {
        const auto [code, rest] = part.split('$');
        if (!append_escape(name, code)) {
          return std::nullopt;
        }
        part = rest;
      } else {
        name += part.front();
        part = part.drop_front();
      }
    }
  }
  return name;
}

} // namespace

std::size_t legacy_rust_length(std::string_view symbol) {
  const std::size_t at = symbol.starts_with("_ZN") ? symbol.rfind(hash_mark) : symbol.size();
  const llvm::StringRef hash = llvm::StringRef(symbol).substr(at, hash_length);
  return hash.size() == hash_length && hash.back() == 'E' &&
                 llvm::all_of(hash.drop_front(hash_mark.size()).drop_back(), llvm::isHexDigit)
             ? at + hash_length
             : 0;
}

std::optional<std::string> demangle_rust(std::string_view symbol) {
  if (symbol.starts_with("_R") && rust_name_stays_small(symbol)) {
    const std::unique_ptr<char, void (*)(void *)> name(llvm::rustDemangle(symbol), std::free);
    return name ? std::optional<std::string>(name.get()) : std::nullopt;
  }
  // One letter rules out most C++ names, which then need no search for the mark.
  return symbol.size() > 3 + hash_length && symbol[symbol.size() - hash_length + 2] == 'h' &&
                 legacy_rust_length(symbol) == symbol.size()
             ? demangle_legacy(symbol.substr(3, symbol.size() - 3 - hash_length))
             : std::nullopt;
}

std::string rust_path(std::string_view name) {
  constexpr llvm::StringRef as = " as ";
  std::size_t trait = 0;
  int depth = 0;
  for (std::size_t at = 0; name.starts_with('<') && at < name.size(); ++at) {
    // The older scheme writes a function type's arrow with a dot.
    depth += (name[at] == '<') - (name[at] == '>' && name[at - 1] != '-' && name[at - 1] != '.');
    trait = depth == 1 && name.substr(at).starts_with(as) ? at : trait;
    if (depth == 0) {
      llvm::StringRef type = llvm::StringRef(name).slice(1, trait != 0 ? trait : at).ltrim('&');
      type.consume_front("mut ");
      type.consume_front("dyn ");
      const bool has_path =
          type.drop_while([](char letter) { return llvm::isAlnum(letter) || letter == '_'; })
              .starts_with("::");
      return (has_path || trait == 0 ? type : llvm::StringRef(name).slice(trait + as.size(), at))
          .str()
          .append(name.substr(at + 1));
    }
  }
  return std::string(name);
}

} // namespace tare
