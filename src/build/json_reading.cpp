#include "build/json_reading.h"

#include "base/expected.h"

#include <llvm/ADT/StringExtras.h>

namespace tare {

json::Value parse_json(std::string_view text) {
  // LLVM's parser recurses, and no format of a build nests deeply.
  constexpr int deepest = 64;
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (in_string || text[at] == '"') {
      in_string = in_string != (text[at] == '"');
      at += text[at] == '\\' ? 1 : 0;
    } else {
      depth += (text[at] == '[' || text[at] == '{') - (text[at] == ']' || text[at] == '}');
    }
    if (depth > deepest) {
      throw Malformed("its values nest too deeply");
    }
  }
  return or_malformed(json::parse(text));
}

json::Value encode_bytes(const std::string &bytes) {
  return json::isUTF8(bytes) ? json::Value(bytes) : json::Object{{"hex", llvm::toHex(bytes)}};
}

std::string decode_bytes(const json::Value *value) {
  const json::Object *object = required(value, "a string").getAsObject();
  if (object == nullptr) {
    return required(value->getAsString(), "a string").str();
  }
  std::string bytes;
  if (!llvm::tryGetFromHex(required(object->getString("hex"), "hex"), bytes)) {
    throw Malformed("'hex' is not hexadecimal");
  }
  return bytes;
}

json::Value encode_digest(Digest digest) { return llvm::utohexstr(digest); }

Digest decode_digest(const json::Value *value) {
  Digest digest = 0;
  if (required(required(value, "digest").getAsString(), "digest").getAsInteger(16, digest)) {
    throw Malformed("'digest' is not hexadecimal");
  }
  return digest;
}

} // namespace tare
