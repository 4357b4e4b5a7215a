// Files mapped for reading, and large scratch buffers.
#pragma once

#include "base/reader.h"

#include <memory>
#include <string>

namespace tare {

/// Bytes that stay valid while any copy of this value lives.
struct SharedBytes {
  Bytes bytes;
  std::shared_ptr<const void> owner;
  bool mapped = false; ///< Backed by a file, so its pages can be dropped and read again.
};

/// Gives back the memory behind `part` of a file that has been read for the last time.
void release_pages(const SharedBytes &file, Bytes part);

/// Throws Error, naming the file, if it cannot be read.
SharedBytes map_file(const std::string &path);

struct Buffer {
  std::span<std::uint8_t> bytes;
  std::shared_ptr<const void> owner;
};

/// Uninitialised memory. Large buffers use huge pages, which fault in several times faster.
Buffer allocate(std::size_t size);

} // namespace tare
