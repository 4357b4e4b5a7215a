#include "source/merge/outside.h"

#include "elf/debug_file.h"
#include "elf/input.h"
#include "elf/symbols.h"
#include "source/merge/isolation.h"
#include "toolchain/section_names.h"

#include <fmt/core.h>

namespace tare::merge {
namespace {

/// The name of an input, by each section of it in which order matters. Constructors and
/// destructors count as one section without a name.
using OrderedSections = std::map<std::string, std::string, std::less<>>;

void note_ordered_sections(const SharedBytes &object, const std::string &name,
                           OrderedSections &found) {
  const Image image = elf::is_elf(object.bytes) ? elf::open_elf(object).image : Image();
  for (const Section &section : image.sections) {
    if (section.role == Role::Initialisers || section.role == Role::Finalisers) {
      found[""] = name;
    } else if (section.allocated && !section.bytes.empty() && !is_standard_section(section.name)) {
      found[std::string(section.name)] = name;
    }
  }
}

/// If tare itself left the earlier input out, it leaves `unit` out as well. Otherwise it refuses.
void refuse_overtaking(const Job &job, const Step &unit, const UnitFacts &facts,
                       const OrderedSections &earlier) {
  for (const Entity &entity : facts.entities) {
    if (const auto other = earlier.find(entity.section);
        entity.is_ordered && other != earlier.end()) {
      const std::string cause =
          fmt::format("the {} at {} would change places with one in {}",
                      entity.kind == Kind::Function ? "constructor or destructor" : "entry",
                      facts.where(entity.place), other->second);
      if (std::ranges::any_of(job.isolation_reasons, [&](const auto &entry) {
            return short_path(entry.first->source_path()) == other->second;
          })) {
        throw IsolationRequest{{&unit}, cause};
      }
      throw cannot_merge(cause, facts);
    }
  }
}

/// One that declares the symbol weak, which then holds for the whole file. Null if none does.
const UnitFacts *unit_that_weakens(const Units &units, std::string_view symbol) {
  const auto found = std::ranges::find_if(units, [&](const UnitFacts &facts) {
    return std::ranges::any_of(facts.entities, [&](const Entity &entity) {
      return entity.is_weak && entity.symbol == symbol;
    });
  });
  return found == units.end() ? nullptr : &*found;
}

NameSet symbols_bound(const std::string &path, Binding binding) {
  elf::ElfFile file = elf::open_elf_at(path);
  elf::read_symbols(file, nullptr);
  NameSet names;
  for (const Symbol &symbol : file.image.symbols) {
    if (symbol.binding == binding) {
      names.emplace(symbol.name);
    }
  }
  return names;
}

} // namespace

void check_link_order(const Job &job, const Units &units, Replay &replay) {
  if (std::ranges::none_of(units, [](const UnitFacts &facts) {
        return std::ranges::any_of(facts.entities,
                                   [](const Entity &entity) { return entity.is_ordered; });
      })) {
    return;
  }
  OrderedSections earlier;
  std::map<const Step *, std::vector<elf::Member>> members;
  job.recording->for_each_object(job.link, [&](const StepInput &input, const Step *unit,
                                               const Step *archive) {
    if (const auto merged = std::ranges::find(job.merged, unit); merged != job.merged.end()) {
      refuse_overtaking(job, *unit, units[merged - job.merged.begin()], earlier);
    } else if (unit != nullptr && !job.unused.contains(unit)) {
      note_ordered_sections(map_file(replay.build(*unit, {.compile_flags = {"-fno-lto"}}).path),
                            short_path(unit->source_path()), earlier);
    } else if (unit == nullptr && archive == nullptr && !is_shared_library(input.path)) {
      note_ordered_sections(map_file(input.path), short_path(input.path), earlier);
    } else if (unit == nullptr && archive != nullptr && has_word(job.prebuilt, archive->output)) {
      if (!members.contains(archive)) {
        members[archive] = elf::members_of_archive(archive->output);
      }
      for (const elf::Member &member : members[archive]) {
        if (member.name == input.path) {
          note_ordered_sections(member.file, short_path(archive->output), earlier);
        }
      }
    }
  });
}

void check_weak_symbols(const Units &units, const Separate &separate, const std::string &merged) {
  const NameSet strong = symbols_bound(separate.built.path, Binding::Global);
  for (const std::string &name : symbols_bound(merged, Binding::Weak)) {
    if (const UnitFacts *unit = strong.contains(name) ? unit_that_weakens(units, name) : nullptr) {
      throw cannot_merge(
          fmt::format("{} would become weak for all units, as {} declares it", name, unit->name),
          *unit);
    }
  }
}

} // namespace tare::merge
