#include "base/memory.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include <sys/mman.h>

namespace tare {

SharedBytes map_file(const std::string &path) {
  llvm::sys::fs::file_status status;
  if (!llvm::sys::fs::status(path, status) &&
      (status.type() == llvm::sys::fs::file_type::character_file ||
       status.type() == llvm::sys::fs::file_type::block_file)) {
    throw Error(fmt::format("{}: is a device, not a file", path));
  }
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file) {
    throw Error(fmt::format("{}: {}", path, file.getError().message()));
  }
  const Bytes bytes = as_bytes((*file)->getBuffer());
  const bool mapped = (*file)->getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap;
  return {bytes, std::shared_ptr<llvm::MemoryBuffer>(std::move(*file)), mapped};
}

void release_pages(const SharedBytes &file, Bytes part) {
  constexpr std::size_t largest_page = 64 << 10;
  void *start = const_cast<std::uint8_t *>(part.data());
  std::size_t size = part.size();
  if (file.mapped && std::align(largest_page, largest_page, start, size) != nullptr) {
    madvise(start, size - (size % largest_page), MADV_DONTNEED);
  }
}

Buffer allocate(std::size_t size) {
  constexpr std::size_t huge_page = 2 << 20;
  const std::align_val_t alignment{size < huge_page ? alignof(std::max_align_t) : huge_page};
  void *memory = operator new(size, alignment);
  if (size >= huge_page) {
    madvise(memory, size, MADV_HUGEPAGE);
  }
  return {{static_cast<std::uint8_t *>(memory), size},
          std::shared_ptr<void>(memory, [=](void *used) { operator delete(used, alignment); })};
}

} // namespace tare
