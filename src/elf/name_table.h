// A string table, as section headers and symbols use it.
#pragma once

#include "model/image.h"

namespace tare::elf {

class NameTable {
public:
  NameTable(Bytes bytes, const Image &image)
      : bytes_(bytes), room_(std::max<std::uint64_t>(64 * image.file.bytes.size(), 64 << 20)) {}

  /// Empty if the offset is outside the table. Throws Malformed.
  std::string_view at(std::uint64_t offset) {
    const std::string_view name =
        offset != 0 && offset < bytes_.size() ? Reader(bytes_, false, offset).string() : "";
    // Every entry could have the same long name, and each would be hashed and demangled.
    if (name.size() > room_) {
      throw Malformed("its names sum to more than the limit of 64 times its size");
    }
    room_ -= name.size();
    return name;
  }

private:
  Bytes bytes_;
  std::uint64_t room_;
};

} // namespace tare::elf
