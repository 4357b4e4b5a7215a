#include "model/atoms.h"

#include "base/sorted.h"

#include <map>

namespace tare {

Atoms::Atoms(const Image &image, std::vector<std::vector<Atom>> claims)
    : holds_blocks_(true), storage_(std::move(claims)), by_section_(image.sections.size()) {
  // Nearly always one list has all of a section's claims, and they can stay where they are.
  std::map<SectionId, std::vector<Atom>> merged;
  for (const std::vector<Atom> &list : storage_) {
    for (auto first = list.begin(); first != list.end();) {
      const SectionId id = first->start.section();
      const auto last = std::ranges::upper_bound(first, list.end(), Place(id, Place::max_offset),
                                                 {}, &Atom::start);
      if (by_section_[id].empty()) {
        by_section_[id] = {first, last};
      } else {
        append(merged[id], std::span(first, last));
      }
      first = last;
    }
  }
  for (auto &[id, atoms] : merged) {
    append(atoms, by_section_[id]);
    sort_by(atoms, &Atom::start);
    by_section_[id] = storage_.emplace_back(std::move(atoms));
  }
}

} // namespace tare
