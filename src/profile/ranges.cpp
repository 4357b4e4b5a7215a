#include "profile/ranges.h"

#include "base/sorted.h"

namespace tare {

void list_ranges(const Profile &profile, View view,
                 const std::function<bool(std::string_view)> &filter, Workers workers,
                 Ranges &list) {
  const Image &image = profile.image;
  Labels labels;
  Labeller labeller(profile, view, labels, workers);
  Demangler demangler;
  struct Shown {
    LabelId name;
    bool passes = false;
  };
  Table<LabelId, Shown> shown;
  const auto show = [&](LabelId label) {
    shown.resize(labels.texts.size());
    if (!shown[label].name) {
      const std::string_view text = labels.texts[label];
      const std::string name =
          view == View::Symbol
              ? demangler.demangle(text)
              : std::string(view == View::Namespace ? labels.namespace_of(text) : text);
      shown[label] = {list.labels.intern(name), !filter || filter(name)};
    }
    return shown[label];
  };
  std::vector<SectionId> order;
  for (const SectionId id : image.sections.ids()) {
    order.push_back(id);
  }
  sort_by(order, [&](SectionId id) {
    const Section &section = image.sections[id];
    return std::pair(section.counted.file == 0,
                     section.counted.file == 0 ? section.address : section.offset);
  });
  const LabelId input = list.labels.intern(image.display_name());
  for (const SectionId id : order) {
    const Section &section = image.sections[id];
    const LabelId section_name = list.labels.intern(section.name);
    const auto add = [&](const Atom &atom, LabelId label) {
      const Sizes sizes = section.sizes_of(atom.start.offset(), atom.size);
      const Shown owner = show(label);
      if (sizes != Sizes() && owner.passes) {
        const bool loaded = image.linked() && sizes.memory != 0;
        list.ranges.push_back({loaded ? std::optional(image.address_of(atom.start)) : std::nullopt,
                               image.member_offset + section.offset + atom.start.offset(),
                               std::max(sizes.file, sizes.memory), sizes, owner.name, section_name,
                               input, atom.evidence});
      }
    };
    profile.atoms.for_each_in(image, id,
                              [&](const Atom &atom) { labeller.for_each_part(atom, add); });
  }
}

} // namespace tare
