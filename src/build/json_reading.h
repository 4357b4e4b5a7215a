// Reads JSON that may be damaged, and stores paths in JSON. The readers throw Malformed.
#pragma once

#include "base/files.h"

#include <fmt/core.h>
#include <llvm/Support/JSON.h>

namespace tare {

namespace json = llvm::json;

json::Value parse_json(std::string_view text);

/// A path need not be UTF-8, but a JSON string must, so other bytes become {"hex": ...}.
json::Value encode_bytes(const std::string &bytes);
std::string decode_bytes(const json::Value *value);

json::Value encode_digest(Digest digest);
Digest decode_digest(const json::Value *value);

template <class Value> const Value &required(const Value *value, std::string_view what) {
  if (!value) {
    throw Malformed(fmt::format("'{}' is missing or has the wrong type", what));
  }
  return *value;
}

template <class Value> Value required(const std::optional<Value> &value, std::string_view what) {
  return required(value ? &*value : nullptr, what);
}

/// `names` has the name of each enumerator, in order.
template <class Enum> json::Value encode_enum(Enum value, std::span<const std::string_view> names) {
  return std::string(names[static_cast<std::size_t>(value)]);
}

template <class Enum>
Enum decode_enum(const json::Object &fields, const char *key,
                 std::span<const std::string_view> names) {
  const auto name = std::ranges::find(names, decode_bytes(fields.get(key)));
  if (name == names.end()) {
    throw Malformed(fmt::format("'{}' has an unknown value", key));
  }
  return static_cast<Enum>(name - names.begin());
}

} // namespace tare
