#include "profile/views.h"

#include "base/units.h"
#include "profile/regions.h"

#include <fmt/core.h>

namespace tare {
namespace {

constexpr std::string_view global_scope = "[global namespace]";

bool is_by_origin(View view) { return view >= View::Unit && view <= View::Inline; }
bool is_by_name(View view) {
  return view == View::Symbol || (view >= View::Namespace && view <= View::Template);
}

std::string section_label(const Section &section) {
  return section.synthetic ? std::string(section.name) : fmt::format("[{}]", section.name);
}

std::string_view folder_of(std::string_view path) {
  const std::size_t slash = path.find_last_of("/\\");
  if (path.starts_with('[')) {
    return path;
  }
  return slash == std::string_view::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

} // namespace

std::string views_title(std::span<const View> views) {
  std::string title;
  for (const View view : views) {
    title.append(title.empty() ? "" : " > ").append(view_names[static_cast<std::size_t>(view)]);
  }
  return title;
}

std::string others_label(std::size_t count) {
  return fmt::format("[{}]", count_of(count, "other"));
}

Needs needs_of(std::span<const View> views) {
  Needs needs;
  for (const View view : views) {
    needs.owners = needs.owners || is_by_name(view) || is_by_origin(view) || view == View::Kind;
    if (is_by_origin(view)) {
      needs.reach = Reach::Data;
      needs.debug.units = needs.debug.claims = true;
      needs.debug.sources = needs.debug.sources || view != View::Unit;
      needs.debug.lines = needs.debug.lines || view == View::Inline;
    }
  }
  return needs;
}

std::string_view content_name(Content content) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"code", "constants", "data", "zeroed", "relocations", "unwind", "symbols", "debug",
       "headers", "padding", "[unknown]"});
  return names[static_cast<std::size_t>(content)];
}

std::string block_label(const Profile &profile, BlockId id) {
  const Block &block = profile.structure.blocks[id];
  if (block.symbol) {
    return std::string(without_version(profile.symbol_name(id)));
  }
  const Image &image = profile.image;
  const Section &section = image.section_of(block.start);
  switch (block.kind) {
  case BlockKind::Function:
    return image.linked()
               ? fmt::format("[function at {:#x}]", image.address_of(block.start))
               : fmt::format("[function at {}+{:#x}]", section.name, block.start.offset());
  case BlockKind::Literal:
    return section.writable ? "[shared unnamed data]" : "[shared literals]";
  case BlockKind::Strings:
    return "[strings with no known user]";
  case BlockKind::Unknown:
    return fmt::format("[unknown {}]",
                       section.synthetic ? content_name(section.content) : section.name);
  default:
    return section_label(section);
  }
}

std::string unowned_label(const Section &section, Evidence evidence) {
  return evidence == Evidence::Fill ? "[padding]" : section_label(section);
}

std::string_view Labels::namespace_of(std::string_view scope) const {
  if (scope.starts_with('[')) {
    return scope;
  }
  std::size_t outer_end = 0;
  while (outer_end < scope.size()) {
    const std::size_t end = std::min(scope.find("::", outer_end + 1), scope.size());
    const std::string_view inner = scope.substr(0, end);
    if (inner.find_first_of("<'{$", outer_end) != std::string_view::npos ||
        classes.contains(inner)) {
      break;
    }
    outer_end = end;
  }
  return outer_end == 0 ? global_scope : scope.substr(0, outer_end);
}

Labeller::Labeller(const Profile &profile, View view, Labels &labels, Workers workers)
    : profile_(profile), view_(view), labels_(labels), by_block_(profile.structure.blocks.size()),
      by_section_(profile.image.sections.size()), by_unit_(profile.attribution.units.size()),
      by_file_(profile.debug.files.size()) {
  if (view == View::Symbol && labels.texts.size() == 0) {
    labels.texts.reserve(profile.image.symbols.size());
  } else if (is_by_name(view) && view != View::Symbol) {
    label_scopes(workers);
  }
}

void Labeller::label_scopes(Workers workers) {
  const Blocks &blocks = profile_.structure.blocks;
  Table<BlockId, ScopedName> names(blocks.size());
  std::vector<Demangler> demanglers(workers.count());
  workers.for_slices(blocks.size(), 1024,
                     [&](std::size_t begin, std::size_t end, std::size_t worker) {
                       for (const BlockId id : IdRange<BlockId>{BlockId(begin), BlockId(end)}) {
                         // Other names have no scope and no template.
                         if (is_mangled(profile_.symbol_name(id))) {
                           names[id] = demanglers[worker].scoped(profile_.symbol_name(id));
                         }
                       }
                     });
  for (const BlockId id : blocks.ids()) {
    const ScopedName &name = names[id];
    if (!blocks[id].symbol) {
      continue;
    }
    if (view_ == View::Template) {
      const bool is_instance = name.name.find("<>") != std::string::npos;
      by_block_[id] =
          labels_.texts.intern(is_instance ? std::string_view(name.name) : "[no template]");
      continue;
    }
    by_block_[id] = labels_.texts.intern(name.scope.empty() ? global_scope : name.scope);
    if (name.scope_is_class) {
      labels_.classes.insert(name.scope);
    }
  }
}

LabelId Labeller::label(const Atom &atom) {
  if (atom.block && (is_by_name(view_) || is_by_origin(view_))) {
    const BlockId payer = profile_.structure.blocks[atom.block].payer;
    LabelId &known = by_block_[payer];
    return known ? known
                 : known = is_by_name(view_) ? label_of_block(payer) : label_of_origin(payer);
  }
  if (is_by_origin(view_)) {
    if (const UnitId unit = atom.unit ? atom.unit : profile_.attribution.sole_unit) {
      return label_of_unit(unit);
    }
  }
  // Firmware keeps tables in .text, and functions in .data.
  if (const Section &section = profile_.image.section_of(atom.start);
      view_ == View::Kind && section.content == Content::Code && atom.block &&
      profile_.structure.blocks[atom.block].kind == BlockKind::Object) {
    return labels_.texts.intern(
        content_name(section.writable ? Content::Data : Content::Constants));
  }
  LabelId &known = by_section_[atom.start.section()][atom.evidence == Evidence::Fill ? 1 : 0];
  return known ? known : known = label_of_section(atom.start.section(), atom.evidence);
}

void Labeller::for_each_part(Atom atom, llvm::function_ref<void(const Atom &, LabelId)> visit) {
  const LabelId declared = label(atom);
  const Place end = atom.start + atom.size;
  const auto part = [&](Place to, FileId file) {
    if (to = std::min(to, end); atom.start < to) {
      atom.size = to - atom.start;
      visit(atom, file ? file_label(file) : declared);
      atom.start = to;
    }
  };
  if (view_ == View::Inline && is_definition(atom.evidence)) {
    const std::vector<LineRun> &lines = profile_.debug.lines;
    const auto after = std::ranges::upper_bound(lines, atom.start, {}, &LineRun::start);
    for (auto run = after == lines.begin() ? after : after - 1;
         run != lines.end() && run->start < end; ++run) {
      part(run->start, {});
      part(run->start.plus_at_most(run->size), run->file);
    }
  }
  part(end, {});
}

LabelId Labeller::label_of_block(BlockId id) {
  const Block &block = profile_.structure.blocks[id];
  if (block.symbol) {
    return labels_.texts.intern_without_copy(without_version(profile_.symbol_name(id)));
  }
  const bool lumped = block.kind == BlockKind::Function && view_ != View::Symbol;
  return labels_.texts.intern(lumped ? "[unnamed functions]" : block_label(profile_, id));
}

LabelId Labeller::label_of_origin(BlockId id) {
  const Attribution &attribution = profile_.attribution;
  const Block &block = profile_.structure.blocks[id];
  if (const FileId file = attribution.source_of[id].file; file && view_ != View::Unit) {
    return file_label(file);
  }
  if (const UnitId unit = attribution.unit_of[id]) {
    return label_of_unit(unit);
  }
  if (block.kind == BlockKind::Import) {
    return labels_.texts.intern("[imports]");
  }
  const bool made_by_linker = block.kind == BlockKind::Stub || block.kind == BlockKind::Slot;
  return labels_.texts.intern(made_by_linker        ? block_label(profile_, id)
                              : view_ == View::Unit ? "[unknown unit]"
                                                    : "[unknown source]");
}

LabelId Labeller::file_label(FileId file) {
  LabelId &known = by_file_[file];
  if (!known) {
    const std::string_view path = profile_.debug.files[file];
    known = labels_.texts.intern(view_ == View::Directory ? folder_of(path) : path);
  }
  return known;
}

LabelId Labeller::label_of_unit(UnitId id) {
  LabelId &known = by_unit_[id];
  if (!known) {
    const Unit &unit = profile_.attribution.units[id];
    known = labels_.texts.intern(view_ == View::Unit        ? unit.name
                                 : view_ == View::Directory ? folder_of(unit.path)
                                                            : unit.path);
  }
  return known;
}

LabelId Labeller::label_of_section(SectionId id, Evidence evidence) {
  const Image &image = profile_.image;
  const Section &section = image.sections[id];
  Interner<LabelId> &texts = labels_.texts;
  switch (view_) {
  case View::Segment:
    if (section.segment) {
      return texts.intern(image.segments[section.segment].name);
    }
    if (!image.linked() && section.allocated) {
      return texts.intern(section.content == Content::Code ? "[to be loaded RX]"
                          : section.writable               ? "[to be loaded RW]"
                                                           : "[to be loaded R]");
    }
    return texts.intern("[not loaded]");
  case View::Section:
    return texts.intern(section.name.empty() ? "[unnamed section]" : section.name);
  case View::Member:
    if (image.member.empty()) {
      return texts.intern(image.kind == ImageKind::Filler ? section.name : image.path);
    }
    return texts.intern(image.member);
  case View::Region: {
    const auto [flash, ram] = regions_of(image, id);
    return texts.intern(flash != 0 ? (ram != 0 ? "flash and RAM" : "flash")
                        : ram != 0 ? "RAM"
                                   : "[not loaded]");
  }
  case View::Input:
    return texts.intern(image.path);
  case View::Kind:
    return texts.intern(
        content_name(evidence == Evidence::Fill ? Content::Padding : section.content));
  default:
    return texts.intern(unowned_label(section, evidence));
  }
}

} // namespace tare
