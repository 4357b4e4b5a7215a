// Runs the stages that turn one ELF file into owned bytes.
#pragma once

#include "elf/elf_file.h"
#include "elf/input.h"
#include "model/atoms.h"
#include "profile/attribution.h"

namespace tare {

/// What a command will ask of a profile. Stages that nothing needs are not run.
struct Needs {
  bool owners = false; ///< Without it, each section is one atom.
  Reach reach = Reach::Literals;
  DebugNeeds debug;
};

/// A file with its headers and symbols read, which is enough to decide whether a link takes it.
struct Opened {
  elf::ElfFile elf;
  std::optional<elf::ElfFile> debug_file;
  std::vector<std::string> packages; ///< Those of split DWARF that the user named.
};

struct Profile {
  Image image;
  Image debug_file; ///< Empty if there is none. Names may point into it.
  DebugInfo debug;
  Structure structure;
  Attribution attribution; ///< Empty unless units were asked for.
  Atoms atoms;
  std::vector<std::string> warnings; ///< Each names the file.

  [[nodiscard]] std::string_view symbol_name(BlockId id) const {
    const SymbolId symbol = structure.blocks[id].symbol;
    return symbol ? image.symbols[symbol].name : std::string_view();
  }
};

/// The files given with --debug-file. Each must match one of the inputs, or be split DWARF,
/// which is matched a unit at a time.
class DebugFiles {
public:
  /// Throws Error if one cannot be read, or belongs to none of `inputs`.
  DebugFiles(const std::vector<std::string> &paths, const std::vector<elf::Input> &inputs);
  /// The given one, or else the one that a search finds.
  std::optional<elf::ElfFile> for_image(const Image &image,
                                        std::vector<std::string> &warnings) const;
  [[nodiscard]] const std::vector<std::string> &packages() const { return packages_; }

private:
  std::vector<std::pair<std::string, std::string>> by_input_;
  std::vector<std::string> packages_;
};

/// The files that a command was given.
struct Inputs {
  std::vector<elf::Input> files;
  DebugFiles debug_files;
};

/// Both throw Error, naming the file, if it is damaged.
Opened open_member(const elf::Member &member, const DebugFiles &debug_files, const Needs &needs);
Profile make_profile(Opened opened, const Needs &needs, Workers workers);

/// The profile of bytes that are in no ELF file, such as an archive's headers.
Profile filler_profile(Image image);

} // namespace tare
