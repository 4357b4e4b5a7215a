#include "build/validate/linked_file.h"

#include "base/error.h"
#include "base/names.h"
#include "elf/debug_file.h"
#include "elf/relocations.h"
#include "elf/symbols.h"
#include "elf/unwind.h"
#include "profile/regions.h"

#include <fmt/core.h>

namespace tare {

bool LinkedFile::has_symbol(std::string_view name) const {
  return std::ranges::any_of(
      image.symbols, [&](const Symbol &symbol) { return without_version(symbol.name) == name; });
}

LinkedFile read_linked_file(const std::string &path) try {
  elf::ElfFile elf_file = elf::open_elf_at(path);
  elf::read_symbols(elf_file, nullptr);
  elf::read_relocations(elf_file, false, Workers(1));
  elf::read_unwind(elf_file);
  LinkedFile file{std::move(elf_file.image)};
  file.is_firmware = is_firmware(file.image);
  std::set<Place> copy_sites;
  for (const Relocation *relocation : file.image.loader_relocations(RelocationKind::Copy)) {
    copy_sites.insert(relocation->site);
  }
  for (const Symbol &symbol : file.image.symbols) {
    if (symbol.dynamic && !symbol.name.empty() &&
        (symbol.undefined || (symbol.size != 0 && copy_sites.contains(symbol.place)))) {
      file.imports.emplace(symbol.name);
    } else if (symbol.exported()) {
      file.exports.emplace(symbol.name);
    }
  }
  return file;
} catch (const Malformed &error) {
  throw Error(fmt::format("{}: {}", path, error.what()));
}

} // namespace tare
