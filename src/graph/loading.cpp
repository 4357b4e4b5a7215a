#include "graph/loading.h"

#include "base/phase.h"
#include "base/sorted.h"
#include "base/units.h"
#include "base/words.h"
#include "graph/collection.h"
#include "graph/roots.h"

#include <fmt/core.h>

#include <filesystem>
#include <map>

namespace tare {
namespace {

/// Only with a program's own objects is it known which members of an archive are needed.
bool starts_a_program(const Image &image) {
  return !image.linked() && image.member.empty() &&
         std::ranges::any_of(image.symbols, [](const Symbol &symbol) {
           return (symbol.name == "main" || symbol.name == "_start" ||
                   symbol.name == "Reset_Handler") &&
                  symbol.place && symbol.binding != Binding::Local;
         });
}

/// A module binds to another's definition even of a name that it defines itself.
void add_user(LinkContext &context, const Image &user) {
  ++context.users;
  for (const Symbol &symbol : user.symbols) {
    if (symbol.binding != Binding::Local &&
        (symbol.dynamic || (symbol.undefined && !user.linked()))) {
      context.imported.insert(symbol.name);
    }
  }
}

bool needs_library(const Image &user, const Image &library) {
  const std::string file_name = std::filesystem::path(library.path).filename();
  return std::ranges::any_of(user.linkage.needed, [&](std::string_view needed) {
    return needed == library.linkage.soname || needed.substr(needed.rfind('/') + 1) == file_name;
  });
}

class Loader {
public:
  Loader(const DebugFiles &debug_files, const LinkOptions &options, DebugNeeds more,
         Workers workers)
      : debug_files_(debug_files), options_(options), needs_{true, Reach::All, more},
        workers_(workers) {
    needs_.debug.units = needs_.debug.sources = true;
  }

  Programs run(const std::vector<elf::Input> &inputs) {
    std::vector<elf::Input> user_inputs;
    user_inputs.reserve(options_.users.size());
    for (const std::string &path : options_.users) {
      user_inputs.push_back(elf::open_input(path));
    }
    LinkContext outside{.keep = options_.keep};
    for (Opened &user : open_all(user_inputs)) {
      add_user(outside, result_.left_out.emplace_back(std::move(user.elf.image)));
    }
    for (const elf::Input &input : inputs) {
      outside.has_unread_members = outside.has_unread_members || !input.warnings.empty();
    }
    std::vector<Opened> opened = open_all(inputs);
    const bool links_program = std::ranges::any_of(
        opened, [](const Opened &file) { return starts_a_program(file.elf.image); });
    std::vector<std::pair<Opened *, LinkContext>> linked;
    std::map<std::pair<unsigned, unsigned>, Table<PartId, Opened *>> links;
    for (Opened &file : opened) {
      const Image &image = file.elf.image;
      if (!image.linked() || (links_program && image.kind == ImageKind::SharedLibrary)) {
        links[{image.machine, image.word_size}].add(&file);
        continue;
      }
      LinkContext &context = linked.emplace_back(&file, outside).second;
      context.has_unread_members = false;
      for (const Opened &other : opened) {
        if (&other != &file &&
            (needs_library(other.elf.image, image) ||
             (image.kind == ImageKind::Executable && needs_library(image, other.elf.image)))) {
          add_user(context, other.elf.image);
        }
      }
    }
    for (auto &[file, context] : linked) {
      Table<PartId, Part> parts(1);
      parts.front().profile = make_profile(std::move(*file), needs_, workers_);
      add_program(std::move(parts), std::move(context));
    }
    for (const auto &[cpu, files] : links) {
      link_objects(files, outside,
                   links_program || !options_.keep.empty() || options_.target != nullptr);
    }
    return std::move(result_);
  }

private:
  std::vector<Opened> open_all(const std::vector<elf::Input> &inputs) {
    std::vector<const elf::Member *> members;
    for (const elf::Input &input : inputs) {
      append(result_.warnings, input.warnings);
      for (const elf::Member &member : input.members) {
        members.push_back(&member);
      }
    }
    std::vector<Opened> opened(members.size());
    workers_.for_each(members.size(), [&](std::size_t index, std::size_t) {
      opened[index] = open_member(*members[index], debug_files_, needs_);
    });
    return opened;
  }

  void add_program(Table<PartId, Part> parts, LinkContext context) {
    for (const Part &part : parts) {
      append(result_.warnings, part.profile.warnings);
    }
    if (!parts.empty()) {
      phase("program",
            [&] { result_.programs.emplace_back(std::move(parts), std::move(context)); });
    }
  }

  void link_objects(const Table<PartId, Opened *> &files, LinkContext context, bool is_program) {
    context.exports_all = options_.export_dynamic;
    context.is_static_library = !is_program && !options_.export_dynamic;
    Table<PartId, LinkInput> inputs;
    for (const Opened *file : files) {
      const Image &image = file->elf.image;
      inputs.add({&image, is_program && !options_.whole_archive && !image.member.empty() &&
                              !has_word(options_.whole_archives, image.path)});
      if (image.linked()) {
        add_user(context, image);
      }
    }
    Words wanted = options_.keep;
    if (options_.target != nullptr) {
      wanted.emplace_back("main");
      for (const Symbol &symbol : options_.target->symbols) {
        if (symbol.exported()) {
          wanted.emplace_back(symbol.name);
          (exports_everything(*options_.target) ? context.exported : context.imported)
              .insert(symbol.name);
        }
      }
    }
    Table<PartId, Resolution> resolutions =
        phase("resolve symbols", [&] { return resolve_symbols(inputs, wanted); });

    // Parts are renumbered, so that members which are not linked cost nothing further.
    Table<PartId, PartId> renumbered(files.size());
    Table<PartId, PartId> original;
    for (const PartId id : files.ids()) {
      if (resolutions[id].linked) {
        renumbered[id] = original.add(id);
      } else {
        result_.left_out.push_back(std::move(files[id]->elf.image));
      }
    }
    Table<PartId, Part> parts(original.size());
    workers_.for_each(parts.size(), [&](std::size_t index, std::size_t) {
      Part &part = parts[PartId(index)];
      const PartId from = original[PartId(index)];
      part.resolution = std::move(resolutions[from]);
      for (SymbolRef &symbol : part.resolution.bound) {
        symbol.part = renumbered[symbol.part];
      }
      part.profile =
          make_profile(std::move(*files[from]), needs_, parts.size() == 1 ? workers_ : Workers(1));
    });
    result_.assumptions.push_back(
        is_program ? fmt::format("These are objects, not a link. tare linked {} of them in the "
                                 "order given, taking archive "
                                 "members as they are needed, and folded COMDAT groups.",
                                 parts.size())
                   : fmt::format("These are objects, not a link. tare assumed that {} would be "
                                 "linked into one file whose "
                                 "global symbols are all used, and folded COMDAT groups first. Add "
                                 "the object with "
                                 "`main`, or `--keep SYMBOL`, to see what a program needs.",
                                 count_of(parts.size(), "object")));
    result_.assumptions.emplace_back(
        "Savings are loaded bytes, without the relocations and symbols that a link would add.");
    if (options_.collects_sections && !parts.empty()) {
      parts = without_unused_sections(Program(std::move(parts), context));
    }
    add_program(std::move(parts), std::move(context));
  }

  static Table<PartId, Part> without_unused_sections(Program program) {
    const KeptSections kept = collect_sections(program);
    Table<PartId, Part> parts = std::move(program).take_parts();
    for (const PartId id : parts.ids()) {
      const Image &image = parts[id].profile.image;
      for (const SectionId section : image.sections.ids()) {
        if (image.sections[section].holds_blocks() && !kept[id][section]) {
          parts[id].resolution.discarded[section] = true;
        }
      }
    }
    return parts;
  }

  const DebugFiles &debug_files_;
  const LinkOptions &options_;
  Needs needs_;
  Workers workers_;
  Programs result_;
};

} // namespace

Programs load_programs(const Inputs &inputs, const LinkOptions &options, Workers workers,
                       DebugNeeds more) {
  return Loader(inputs.debug_files, options, more, workers).run(inputs.files);
}

} // namespace tare
