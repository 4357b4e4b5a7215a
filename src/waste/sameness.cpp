// As in a linker's identical code folding, nodes start out in one class when their bytes agree
// outside their references. Classes are then split until each member's targets are in the same
// classes, so that two copies of a recursive function stay together. Only the users of a node that
// moved are looked at again, which keeps long chains linear.
#include "waste/sameness.h"

#include "arch/scanner.h"
#include "base/names.h"
#include "base/sorted.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/xxhash.h>

namespace tare {
namespace {

std::uint64_t hash_of(Bytes bytes) {
  return llvm::xxh3_64bits(llvm::ArrayRef(bytes.data(), bytes.size()));
}

std::uint64_t mix(std::uint64_t left, std::uint64_t right) {
  const std::array words{left, right};
  return hash_of({reinterpret_cast<const std::uint8_t *>(words.data()), sizeof(words)});
}

/// Whether another node with the same contents could serve in its place.
bool is_replaceable(const Program &program, NodeId node) {
  const Block &block = program.block(node);
  switch (program.present(node) ? block.kind : BlockKind::Unknown) {
  case BlockKind::Function:
    return block.evidence != Evidence::Label && !program.section(node).bytes.empty() &&
           can_decode(program.first_image());
  case BlockKind::ExceptionTable:
    return true;
  case BlockKind::Literal:
    return !program.section(node).writable;
  case BlockKind::Object:
    return !program.section(node).writable && has_internal_linkage(program, node);
  default:
    return false;
  }
}

std::uint64_t hash_own_bytes(const Program &program, NodeId node,
                             std::vector<std::uint8_t> &scratch) {
  const Profile &profile = program.profile(node);
  const Block &block = program.block(node);
  Bytes bytes = profile.image.bytes_at(block.start, block.size);
  std::uint64_t hash = block.size;
  if (block.kind == BlockKind::ExceptionTable || block.kind == BlockKind::Literal) {
    // These run up to the next one, so they end in however much padding that needed.
    bytes = bytes.first(as_text(bytes).find_last_not_of('\0') + 1);
    hash = 0;
  }
  if (const auto references = program.references(node); !references.empty()) {
    scratch.assign(bytes.begin(), bytes.end());
    for (const Reference &reference : references) {
      const std::uint64_t site = reference.site - block.start;
      if (reference.is_inferred_only()) {
        continue;
      }
      const std::uint64_t into = reference.target - profile.structure.blocks[reference.to].start;
      hash = mix(hash + (site << 8) + static_cast<std::uint64_t>(reference.field),
                 into + static_cast<std::uint64_t>(reference.excess));
      clear_field(profile.image,
                  std::span(scratch).subspan(std::min<std::size_t>(site, scratch.size())),
                  reference.field);
    }
    bytes = scratch;
  }
  return mix(hash, hash_of(bytes));
}

} // namespace

bool has_internal_linkage(const Program &program, NodeId node) {
  const Symbol *symbol = program.symbol(node);
  return program.block(node).kind == BlockKind::Object && symbol != nullptr && symbol->size != 0 &&
         symbol->binding == Binding::Local && program.present(node);
}

Sameness::Sameness(const Program &program, Workers workers)
    : program_(program), hashes_(program.size()), classes_(program.size()) {
  Table<NodeId, std::uint64_t> keys(program.size());
  workers.for_slices(program.size(), 2048, [&](std::size_t begin, std::size_t end, std::size_t) {
    std::vector<std::uint8_t> scratch;
    for (const NodeId node : IdRange<NodeId>{NodeId(begin), NodeId(end)}) {
      const bool replaceable = is_replaceable(program, node);
      if (replaceable || has_internal_linkage(program, node)) {
        hashes_[node] = hash_own_bytes(program, node, scratch);
      }
      // Two constants with different names have different addresses, which code may rely on.
      const BlockKind kind = program.block(node).kind;
      const std::uint64_t name = kind == BlockKind::Object
                                     ? hash_of(as_bytes(without_suffix(program.name(node))))
                                     : static_cast<std::uint64_t>(kind);
      keys[node] = replaceable ? (mix(hashes_[node], name) >> 1) | 1 : 0;
    }
  });
  llvm::DenseMap<std::uint64_t, std::uint32_t> first_with_key(
      static_cast<unsigned>(program.size()));
  for (const NodeId node : program.nodes()) {
    classes_[node] = keys[node] == 0
                         ? node.value
                         : first_with_key.try_emplace(keys[node], node.value).first->second;
  }
  refine();
}

std::uint64_t Sameness::contents_of(NodeId node) const {
  std::uint64_t hash = hashes_[node];
  for (const Reference &reference : program_.references(node)) {
    if (reference.is_inferred_only()) {
      continue;
    }
    const NodeId target = program_.target(node, reference);
    hash = mix(hash,
               target == node && !is_replaceable(program_, node) ? NodeId::none : classes_[target]);
  }
  return hash;
}

void Sameness::refine() {
  std::vector<std::uint32_t> members(program_.size());
  for (const std::uint32_t id : classes_) {
    ++members[id];
  }
  std::vector<NodeId> dirty =
      program_.nodes_where([&](NodeId node) { return members[classes_[node]] > 1; });
  while (!dirty.empty()) {
    std::erase_if(dirty, [&](NodeId node) { return members[classes_[node]] == 1; });
    sort_unique(dirty);
    std::vector<std::vector<NodeId>> moving;
    for_each_group(
        dirty, [&](NodeId node) { return classes_[node]; },
        [&](const std::vector<NodeId> &in_class) {
          const auto first = std::ssize(moving);
          for_each_group(
              in_class, [&](NodeId node) { return contents_of(node); },
              [&](const std::vector<NodeId> &alike) { moving.push_back(alike); });
          // Members that are not dirty keep the class. If there are none, the largest group does.
          if (in_class.size() == members[classes_[in_class.front()]]) {
            moving.erase(std::ranges::max_element(moving.begin() + first, moving.end(), {},
                                                  &std::vector<NodeId>::size));
          }
        });
    dirty.clear();
    for (const std::vector<NodeId> &group : moving) {
      members[classes_[group.front()]] -= static_cast<std::uint32_t>(group.size());
      for (const NodeId node : group) {
        classes_[node] = static_cast<std::uint32_t>(members.size());
        append(dirty, program_.users(node));
      }
      members.push_back(static_cast<std::uint32_t>(group.size()));
    }
  }
}

} // namespace tare
