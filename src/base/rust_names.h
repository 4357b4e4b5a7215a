// The names that rustc gives to symbols, in its older scheme and in the newer "v0".
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tare {

/// The length of a name in the older scheme, up to its suffix; 0 for any other name.
std::size_t legacy_rust_length(std::string_view symbol);

/// Nothing unless it is Rust's. `symbol` must have no suffix. The hash is left out.
std::optional<std::string> demangle_rust(std::string_view symbol);

/// `a::B::f` for `<a::B as c::D>::f`. Where the type has no path, the trait's is taken.
std::string rust_path(std::string_view name);

} // namespace tare
