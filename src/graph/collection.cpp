#include "graph/collection.h"

#include "graph/roots.h"

#include <map>

namespace tare {
namespace {

using PartSection = std::pair<PartId, SectionId>;

class Collector {
public:
  explicit Collector(const Program &program) : program_(program), parts_(program.parts()) {
    for (const PartId part : parts_.ids()) {
      const Image &image = image_of(part);
      kept_.emplace_back(image.sections.size());
      companions_.emplace_back(image.sections.size(), [&](auto emit) {
        for (const SectionId id : image.sections.ids()) {
          const Section &section = image.sections[id];
          if (section.follows) {
            emit(section.follows, id);
          }
          // A group lives or dies as one, so its members are linked through its own section.
          if (section.group && section.allocated) {
            emit(id, image.groups[section.group].section);
            emit(image.groups[section.group].section, id);
          }
        }
      });
      for (const SectionId id : image.sections.ids()) {
        if (image.sections[id].allocated && !image.sections[id].name.starts_with('.')) {
          named_sets_.emplace(image.sections[id].name, PartSection(part, id));
        }
      }
    }
  }

  KeptSections run() {
    for (const auto &[symbol, kind] : root_symbols(program_)) {
      keep_symbol(symbol);
    }
    for (const PartId part : parts_.ids()) {
      const Image &image = image_of(part);
      for (const SectionId id : image.sections.ids()) {
        if (image.sections[id].name == ".eh_frame") {
          keep_unwind_needs(part, id);
        } else if (image.sections[id].allocated && reason_to_keep(image.sections[id])) {
          keep(part, id);
        }
      }
    }
    while (!pending_.empty()) {
      const auto [part, section] = pending_.back();
      pending_.pop_back();
      for (const Relocation &relocation : image_of(part).relocations_in(section)) {
        keep_symbol({part, relocation.symbol});
      }
      for (const SectionId companion : companions_[part][section]) {
        keep(part, companion);
      }
    }
    return std::move(kept_);
  }

private:
  [[nodiscard]] const Image &image_of(PartId part) const { return parts_[part].profile.image; }

  void keep(PartId part, SectionId section) {
    if (!kept_[part][section] && !parts_[part].resolution.discarded[section]) {
      kept_[part][section] = true;
      pending_.emplace_back(part, section);
    }
  }

  void keep_symbol(SymbolRef mention) {
    if (!mention.symbol) {
      return;
    }
    const auto [part, id] = parts_[mention.part].resolution.bound[mention.symbol];
    if (const Symbol &symbol = image_of(part).symbols[id]; symbol.place) {
      keep(part, symbol.place.section());
    } else if (const std::string_view set = bounded_section(symbol.name); !set.empty()) {
      for (auto member = named_sets_.extract(set); member; member = named_sets_.extract(set)) {
        keep(member.mapped().first, member.mapped().second);
      }
    }
  }

  /// Unwind entries do not keep their functions. They do keep personality routines, and any
  /// exception table that no group or link ties to its function.
  void keep_unwind_needs(PartId part, SectionId frames) {
    kept_[part][frames] = true;
    const Image &image = image_of(part);
    for (const UnwindEntry &entry : image.unwind) {
      keep_symbol({part, entry.personality.symbol});
      const Section &table = image.section_of(entry.exception_table);
      if (entry.exception_table && !table.group && !table.follows) {
        keep(part, entry.exception_table.section());
      }
    }
  }

  const Program &program_;
  const Table<PartId, Part> &parts_;
  KeptSections kept_;
  Table<PartId, Adjacency<SectionId, SectionId>> companions_;
  std::multimap<std::string_view, PartSection> named_sets_;
  std::vector<PartSection> pending_;
};

} // namespace

KeptSections collect_sections(const Program &program) { return Collector(program).run(); }

} // namespace tare
