// Gives each distinct string one dense id.
#pragma once

#include "base/ids.h"

#include <llvm/ADT/CachedHashString.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/Allocator.h>

#include <string_view>

namespace tare {

template <class IdType> class Interner {
public:
  IdType intern(std::string_view text) { return add(text, true); }
  /// For text that outlives the interner, such as a name in a mapped file.
  IdType intern_without_copy(std::string_view text) { return add(text, false); }

  [[nodiscard]] IdType find(std::string_view text) const {
    return ids_.lookup(llvm::CachedHashStringRef(text));
  }
  std::string_view operator[](IdType id) const { return texts_[id]; }
  [[nodiscard]] std::size_t size() const { return texts_.size(); }
  [[nodiscard]] IdRange<IdType> ids() const { return texts_.ids(); }
  void reserve(std::size_t count) { ids_.reserve(static_cast<unsigned>(count)); }

private:
  IdType add(std::string_view text, bool copy) {
    const auto [entry, added] = ids_.try_emplace(llvm::CachedHashStringRef(text), texts_.next_id());
    if (added) {
      if (copy) {
        entry->first = {entry->first.val().copy(storage_), entry->first.hash()};
      }
      texts_.add(entry->first.val());
    }
    return entry->second;
  }

  llvm::DenseMap<llvm::CachedHashStringRef, IdType> ids_;
  Table<IdType, std::string_view> texts_;
  llvm::BumpPtrAllocator storage_;
};

} // namespace tare
