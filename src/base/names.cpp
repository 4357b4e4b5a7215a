#include "base/names.h"

#include "base/name_growth.h"
#include "base/rust_names.h"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <array>

namespace tare {
namespace {

constexpr auto npos = std::string_view::npos;

/// The length of the operator name that `text` starts with, such as `operator<<`; or 0.
std::size_t operator_length(std::string_view text) {
  constexpr std::string_view keyword = "operator";
  if (!text.starts_with(keyword)) {
    return 0;
  }
  static constexpr auto bracketed = std::to_array<std::string_view>(
      {"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "<", ">"});
  text.remove_prefix(keyword.size());
  for (const std::string_view sign : bracketed) {
    // In `operator<<int>` the second bracket opens the arguments.
    const bool opens_arguments = sign == "<<" && text.size() > 2 && text[2] != '(' &&
                                 text[2] != '<' && text[2] != '>' && text[2] != ',';
    if (text.starts_with(sign) && !opens_arguments) {
      return keyword.size() + sign.size();
    }
  }
  return 0;
}

/// Drops words such as "vtable for ". True if what is left is a class.
bool drop_special_prefix(std::string &name) {
  const bool names_class = name.starts_with("vtable for") || name.starts_with("VTT for") ||
                           name.starts_with("typeinfo") || name.starts_with("construction vtable");
  const std::size_t end = std::min(name.find(" for "), name.find(" to "));
  if (end != npos) {
    name.erase(0, name.find(' ', end + 1) + 1);
  }
  if (const std::size_t derived = name.find("-in-"); derived != npos) {
    name.erase(0, derived + 4);
  }
  return names_class;
}

} // namespace

std::string_view without_suffix(std::string_view name) {
  const auto end_after = [&](std::size_t start) {
    return std::min(name.find('.', start), name.find('@', start));
  };
  // Rust's older names have dots inside.
  const std::size_t end = end_after(1);
  return name.substr(0, end == npos ? end : end_after(std::max(end, legacy_rust_length(name))));
}

bool is_member_of(std::string_view function, std::string_view type) {
  const std::string_view scope = type.starts_with('N') ? type.substr(1, type.size() - 2) : type;
  const std::size_t start = function.find_first_not_of("rVKRO", 3);
  return function.starts_with("_ZN") && start != npos && function.substr(start).starts_with(scope);
}

std::string_view stable_name(std::string_view symbol) {
  static constexpr auto words = std::to_array<std::string_view>(
      {"isra", "part", "constprop", "cold", "lto_priv", "llvm", "localalias", "specialized",
       "__uniq", "argelim", "argprom"});
  for (std::size_t dot = symbol.rfind('.'); dot != npos && dot != 0; dot = symbol.rfind('.')) {
    const std::string_view last = symbol.substr(dot + 1);
    if (last.find_first_not_of("0123456789") != npos &&
        std::ranges::find(words, last) == words.end()) {
      break;
    }
    symbol = symbol.substr(0, dot);
  }
  return symbol;
}

std::string without_linkage_marks(std::string name) {
  for (const std::string_view mark : {"(anonymous namespace)::", "[abi:cxx11]"}) {
    for (std::size_t at = name.find(mark); at != npos; at = name.find(mark, at)) {
      name.erase(at, mark.size());
    }
  }
  return name;
}

bool is_clone(std::string_view name) {
  static constexpr auto marks =
      std::to_array<std::string_view>({".isra.", ".part.", ".constprop.", ".specialized."});
  const std::string_view suffix = name.substr(without_suffix(name).size());
  return std::ranges::any_of(marks,
                             [&](std::string_view mark) { return suffix.find(mark) != npos; });
}

std::string collapse_brackets(std::string_view name, std::string_view mark) {
  std::string collapsed;
  int angles = 0;
  int parentheses = 0;
  for (std::size_t at = 0; at < name.size();) {
    const char letter = name[at];
    std::size_t length = letter == 'o' ? operator_length(name.substr(at)) : 0;
    if (letter == '(' && name.substr(at).starts_with(anonymous_namespace)) {
      length = anonymous_namespace.size();
    }
    const bool was_outside = angles == 0 && parentheses == 0;
    if (length == 0) {
      length = 1;
      if (letter == '(' || (letter == ')' && parentheses > 0)) {
        parentheses += letter == '(' ? 1 : -1;
      } else if (parentheses == 0 && (letter == '<' || (letter == '>' && angles > 0))) {
        angles += letter == '<' ? 1 : -1;
      }
    }
    if (was_outside || (angles == 0 && parentheses == 0)) {
      collapsed += !was_outside && name[at - 1] != '(' ? mark : "";
      collapsed += name.substr(at, length);
    }
    at += length;
  }
  return collapsed;
}

struct Demangler::State {
  llvm::ItaniumPartialDemangler parser;
  std::string mangled;
  std::size_t capacity = 1024;
  std::unique_ptr<char, void (*)(void *)> buffer{static_cast<char *>(std::malloc(capacity)),
                                                 std::free};

  bool parse(std::string_view name) {
    if (!name.starts_with("_Z") || !itanium_name_stays_small(name)) {
      return false;
    }
    mangled = name;
    return !parser.partialDemangle(mangled.c_str());
  }

  /// Calls one of the parser's printing methods, which may move the buffer.
  std::string print(char *(llvm::ItaniumPartialDemangler::*method)(char *, std::size_t *) const) {
    std::size_t size = capacity;
    buffer.reset((parser.*method)(buffer.release(), &size));
    capacity = std::max(capacity, size);
    return {buffer.get(), size - 1};
  }
};

Demangler::Demangler() : state_(std::make_unique<State>()) {}
Demangler::Demangler(Demangler &&) noexcept = default;
Demangler &Demangler::operator=(Demangler &&) noexcept = default;
Demangler::~Demangler() = default;

std::string Demangler::demangle(std::string_view symbol) {
  symbol = without_version(symbol);
  // The ABI has these, and libstdc++ exports some, but LLVM does not know them.
  if (constexpr std::string_view mark = "_ZGTtN"; symbol.starts_with(mark)) {
    return "transaction clone for " +
           demangle(std::string("_ZN").append(symbol.substr(mark.size())));
  }
  const std::string_view base = without_suffix(symbol);
  std::string name;
  if (std::optional<std::string> rust = demangle_rust(base)) {
    name = std::move(*rust);
  } else if (state_->parse(base)) {
    name = state_->print(&llvm::ItaniumPartialDemangler::finishDemangle);
    name += base.ends_with("D0Ev") && state_->parser.isCtorOrDtor() ? " [deleting]" : "";
  } else {
    return std::string(symbol);
  }
  if (base.size() < symbol.size()) {
    name.append(" [clone ").append(symbol.substr(base.size())).append("]");
  }
  return name;
}

std::vector<std::string> Demangler::demangle_all(std::span<const std::string> symbols) {
  std::vector<std::string> names;
  names.reserve(symbols.size());
  for (const std::string &symbol : symbols) {
    names.push_back(demangle(symbol));
  }
  return names;
}

std::string Demangler::brief(std::string_view symbol) {
  using Parser = llvm::ItaniumPartialDemangler;
  const std::string_view base = without_suffix(symbol);
  if (const std::optional<std::string> rust = demangle_rust(base)) {
    return collapse_brackets(rust_path(*rust));
  }
  if (!state_->parse(base)) {
    return std::string(symbol.starts_with('[') ? symbol : base);
  }
  return collapse_brackets(state_->print(state_->parser.isFunction() ? &Parser::getFunctionName
                                                                     : &Parser::finishDemangle));
}

std::string Demangler::concise(std::string_view symbol) {
  constexpr std::size_t longest = 48;
  std::string name = demangle(symbol);
  return name.size() <= longest || !is_mangled(symbol) ? name : brief(symbol);
}

ScopedName Demangler::scoped(std::string_view symbol) {
  const std::string_view base = without_suffix(symbol);
  ScopedName result{"", brief(symbol), false};
  if (!is_mangled(base) || result.name == base) {
    return result;
  }
  std::string &name = result.name;
  if (base.starts_with("_R") || legacy_rust_length(base) == base.size()) {
    // Arguments and closures follow the function's own name, and types have a capital.
    const std::size_t split =
        name.rfind("::", std::min({name.find("::<"), name.find("::{"), name.size()}) - 1);
    result.scope = split == npos ? "" : name.substr(0, split);
    result.scope_is_class =
        std::isupper(static_cast<unsigned char>(
            result.scope[result.scope.size() - without_scope(result.scope).size()])) != 0;
    return result;
  }
  const llvm::ItaniumPartialDemangler &parser = state_->parser;
  if (parser.isSpecialName() && drop_special_prefix(name)) {
    result.scope =
        name.substr(0, name.find_first_of(" *&", name.rfind("::") == npos ? 0 : name.rfind("::")));
    result.scope_is_class = true;
    return result;
  }
  // A local name belongs to the scope of its function, and a conversion's type is no scope.
  const std::size_t own_name = std::min(
      name.find("()"), name.find("::operator") + (name.find("::operator") == npos ? 0 : 2));
  const std::size_t split = name.starts_with("operator") ? npos : name.rfind("::", own_name);
  result.scope = split == npos ? "" : name.substr(0, split);
  result.scope_is_class =
      split != npos &&
      (parser.isCtorOrDtor() || parser.hasFunctionQualifiers() || base.starts_with("_ZT")) &&
      !base.starts_with("_ZZ") && !base.starts_with("_ZTH") && !base.starts_with("_ZTW");
  return result;
}

bool Demangler::is_constructor_or_destructor(std::string_view symbol) {
  return state_->parse(without_suffix(symbol)) && state_->parser.isCtorOrDtor();
}

} // namespace tare
