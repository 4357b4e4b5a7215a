#include "source/fix/symbols.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "elf/debug_file.h"
#include "elf/input.h"
#include "elf/symbols.h"

namespace tare::fix {

bool is_static(const Symbol &symbol) {
  return symbol.binding == Binding::Local || symbol.name.find('.') < symbol.name.find('@');
}

std::string plain_symbol(std::string_view mangled, Demangler &demangler) {
  return without_linkage_marks(demangler.demangle(without_suffix(mangled)));
}

ObjectNames names_in_file(const std::string &path) try {
  ObjectNames names;
  Demangler demangler;
  for (const elf::Member &member : elf::open_input(path).members) {
    elf::ElfFile file = elf::open_elf(member.file);
    elf::read_symbols(file, nullptr);
    for (const Symbol &symbol : file.image.symbols) {
      names.is_opaque = names.is_opaque || symbol.name == "__gnu_lto_slim";
      if (!is_static(symbol)) {
        names.globals.insert(plain_symbol(symbol.name, demangler));
      } else if (!file.image.linked() &&
                 (symbol.type == SymbolType::Function || symbol.type == SymbolType::Object)) {
        names.locals.insert(plain_symbol(symbol.name, demangler));
      }
    }
  }
  return names;
} catch (const std::runtime_error &) {
  return {.is_opaque = true};
}

NameSet foreign_inputs(const Step &link, Replay &replay) {
  NameSet paths;
  for (const StepInput &input : link.inputs) {
    if (const Step *maker = replay.recording().maker_of(input);
        maker == nullptr || maker->kind != StepKind::Compile) {
      paths.insert(input.path);
    }
  }
  if (link.kind != StepKind::Link) {
    return paths;
  }
  // The file itself shows what it took from the toolchain's archives.
  paths.insert(link.output);
  Words pending{link.output};
  for (const std::string &name : linker_values(link, {"l"})) {
    for (const char *suffix : {".so", ".a"}) {
      paths.insert(replay.ask(link, "-print-file-name=lib" + name + suffix));
    }
  }
  while (!pending.empty()) {
    const Image image = elf::open_elf_at(pending.back()).image;
    pending.pop_back();
    for (const std::string_view needed : image.linkage.needed) {
      if (const std::string path = replay.ask(link, "-print-file-name=" + std::string(needed));
          path.starts_with('/') && is_file(path) && paths.insert(path).second) {
        pending.push_back(path);
      }
    }
  }
  return paths;
}

} // namespace tare::fix
