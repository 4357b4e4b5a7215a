// Symbol names: demangling them, and taking them apart.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tare {

/// `memcpy` for `memcpy@GLIBC_2.14`.
inline std::string_view without_version(std::string_view name) {
  return name.substr(0, name.find('@', 1));
}

/// The name without what a compiler adds to a copy of a function, such as `.isra.0` or `.cold`.
std::string_view without_suffix(std::string_view name);

/// Whether it starts as a mangled name of C++ or Rust does.
inline bool is_mangled(std::string_view name) {
  return name.starts_with("_Z") || name.starts_with("_R");
}

constexpr std::string_view anonymous_namespace = "(anonymous namespace)";

/// `f` for `a::b::f`.
inline std::string_view without_scope(std::string_view name) {
  const std::size_t scope = name.rfind("::");
  return scope == std::string_view::npos ? name : name.substr(scope + 2);
}

/// Clang turns a table of pointers into one of offsets from the table, and says so in its name.
inline bool is_relative_table(std::string_view name) {
  return name.ends_with(".rel") || name.starts_with("reltable.");
}

/// Whether a mangled function is a member of the class with the mangled name `type`.
bool is_member_of(std::string_view function, std::string_view type);

/// The name without the suffixes that differ from one build to the next. Unlike `without_suffix`,
/// it keeps a dot that is a part of the name, as in `_GLOBAL__sub_I_main.cpp`.
std::string_view stable_name(std::string_view symbol);

/// A demangled name without anonymous namespaces, and without the ABI tag that only Clang gives to
/// statics.
std::string without_linkage_marks(std::string name);

/// Whether GCC or Clang made this function as a specialised or partial copy of another.
bool is_clone(std::string_view name);

/// Puts `mark` for what stands in brackets: with none, `a<b>::f(int)` becomes `a<>::f()`.
std::string collapse_brackets(std::string_view name, std::string_view mark = "");

/// Where a name stands in the program's scopes. Template arguments are collapsed.
struct ScopedName {
  std::string scope;           ///< Empty at global scope.
  std::string name;            ///< With its scope, and without return type and parameters.
  bool scope_is_class = false; ///< False where the name cannot tell a class from a namespace.
};

/// Keeps its buffers between names, so each thread needs its own.
class Demangler {
public:
  Demangler();
  Demangler(Demangler &&) noexcept;
  Demangler &operator=(Demangler &&) noexcept;
  Demangler(const Demangler &) = delete;
  Demangler &operator=(const Demangler &) = delete;
  ~Demangler();

  /// The name as the source spells it. Other names come back unchanged.
  std::string demangle(std::string_view symbol);
  std::vector<std::string> demangle_all(std::span<const std::string> symbols);
  /// The name with its scope, but no parameters or return type, and template arguments collapsed.
  std::string brief(std::string_view symbol);
  /// For a name inside a sentence: in full if that is short, otherwise brief.
  std::string concise(std::string_view symbol);
  ScopedName scoped(std::string_view symbol);
  bool is_constructor_or_destructor(std::string_view symbol);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace tare
