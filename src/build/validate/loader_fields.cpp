#include "build/validate/loader_fields.h"

#include <fmt/core.h>
#include <llvm/Support/MathExtras.h>

namespace tare {
namespace {

constexpr std::uint64_t min_page_size = 4096;

bool is_relro_eligible(const Section &section, const Linkage &linkage) {
  return section.role == Role::Initialisers || section.role == Role::Finalisers ||
         is_any(section.name, {".got", ".dynamic", ".data.rel.ro", ".bss.rel.ro"}) ||
         (section.name == ".got.plt" && linkage.binds_now);
}

/// The loader rounds the end of PT_GNU_RELRO down to a page boundary.
bool is_in_relro(const Section &section, const Linkage &linkage) {
  return section.address >= linkage.protected_start &&
         section.address + section.size <= llvm::alignDown(linkage.protected_end, min_page_size);
}

/// A segment maps whole pages of the file, and so the bytes of its neighbors too.
bool is_in_executable_page(const Section &section, const Image &image) {
  return std::ranges::any_of(image.segments, [&](const Segment &segment) {
    const std::uint64_t page_size = std::max(segment.alignment, min_page_size);
    return segment.executable &&
           section.offset < llvm::alignTo(segment.offset + segment.sizes.file, page_size) &&
           section.offset + section.bytes.size() > llvm::alignDown(segment.offset, page_size);
  });
}

void add_section_permissions(const Image &image, const Section &section, LinkManifest &manifest) {
  const auto add_if = [&](bool condition, ManifestField field, std::string key) {
    if (condition) {
      manifest.add_entry(field, std::move(key));
    }
  };
  const Segment unmapped;
  const Segment &segment = section.segment ? image.segments[section.segment] : unmapped;
  const Linkage &linkage = image.linkage;
  const bool is_code = section.content == Content::Code;
  const bool is_relro = is_relro_eligible(section, linkage);
  const bool is_padding = is_any(section.name, {".pad_relro", ".relro_padding"});
  const bool is_constant =
      !is_code && !is_relro && !section.writable && !is_padding && section.role != Role::Slots;
  add_if(!section.segment || (is_code && !segment.executable) ||
             (section.writable && !segment.writable) ||
             (section.writable && !is_relro && !is_padding && is_in_relro(section, linkage) &&
              is_any(section.name, {".data", ".bss"})),
         ManifestField::LoadDefect,
         fmt::format("section {} is not mapped with the permissions that it needs", section.name));
  add_if(segment.writable && segment.executable, ManifestField::ExcessPermission,
         "a segment is both writable and executable");
  add_if(is_constant && segment.executable, ManifestField::ExcessPermission,
         executable_constants_key);
  add_if(is_constant && segment.writable && !is_in_relro(section, linkage),
         ManifestField::ExcessPermission, fmt::format("section {} is writable", section.name));
  add_if(is_relro && linkage.read_only_after_relocation && !is_in_relro(section, linkage),
         ManifestField::ExcessPermission,
         fmt::format("section {} is outside PT_GNU_RELRO", section.name));
  add_if(!is_code && !section.bytes.empty() && is_in_executable_page(section, image),
         ManifestField::ExcessPermission, data_in_code_pages_key);
}

/// A static program applies the IRELATIVE relocations between two symbols itself.
bool applies_irelative_relocations(const Image &image) {
  std::set<Place> bounds;
  for (const Symbol &symbol : image.symbols) {
    if (starts_with_any(symbol.name, {"__rela_iplt_", "__rel_iplt_"})) {
      bounds.insert(symbol.place);
    }
  }
  return image.linkage.dynamic || bounds.size() > 1 ||
         std::ranges::all_of(image.relocation_tables, [](const RelocationTable &table) {
           return table.target || table.relocations.empty();
         });
}

} // namespace

void add_loader_fields(const LinkedFile &file, LinkManifest &manifest) {
  const Image &image = file.image;
  if (!applies_irelative_relocations(image)) {
    manifest.add_entry(ManifestField::LoadDefect,
                       "__rela_iplt_start does not cover the ifunc relocations");
  }
  if (image.section_named(".relr.dyn") && !image.linkage.unpacks_relocations) {
    manifest.add_entry(ManifestField::LoadDefect, ".relr.dyn has no DT_RELR tag");
  }
  // Firmware has no loader that applies permissions.
  if (file.is_firmware) {
    return;
  }
  // The later mapping would replace the earlier one's permissions for the whole page.
  if (std::ranges::adjacent_find(image.segments, [](const Segment &first, const Segment &second) {
        return ((first.executable && !second.executable) || (first.writable && !second.writable)) &&
               second.sizes.memory != 0 &&
               first.address + first.sizes.memory > llvm::alignDown(second.address, min_page_size);
      }) != image.segments.end()) {
    manifest.add_entry(ManifestField::LoadDefect,
                       "two segments with different permissions share a page");
  }
  for (const Section &section : image.sections) {
    if (section.allocated && !section.synthetic && section.size != 0 &&
        !section.thread_local_storage) {
      add_section_permissions(image, section, manifest);
    }
  }
}

} // namespace tare
