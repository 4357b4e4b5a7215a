#include "graph/roots.h"

#include "base/names.h"
#include "base/sorted.h"
#include "profile/regions.h"

#include <map>

namespace tare {
namespace {

constexpr auto npos = std::string_view::npos;

bool contains_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != npos; });
}

/// Any other output section comes from an attribute or a linker script, which may keep it.
bool is_ordinary_output(const Section &section) {
  static constexpr auto ordinary = std::to_array<std::string_view>(
      {"text", "rodata", "data", "data1", "bss", "sdata", "sbss", "srodata", "ltext", "ldata",
       "lrodata", "lbss", "tdata", "tbss"});
  const std::string_view name = section.name;
  return section.role != Role::None ||
         (name.starts_with('.') &&
          std::ranges::find(ordinary, name.substr(1, name.find('.', 1) - 1)) != ordinary.end());
}

class RootFinder {
public:
  explicit RootFinder(const Program &program) : program_(program) {}

  std::vector<Root> run() {
    for (const PartId part : program_.parts().ids()) {
      add_kept_sections(part);
      add_personalities(part);
    }
    if (program_.linked()) {
      add_entry_points();
      add_resolvers();
      add_exports();
      add_bounded_tables();
      add_unexplained();
    } else {
      for (const auto &[symbol, kind] : root_symbols(program_)) {
        add(program_.node(symbol), kind);
      }
    }
    sort_by(roots_, &Root::kind);
    return std::move(roots_);
  }

private:
  void add(NodeId node, RootKind kind) {
    if (node && program_.present(node)) {
      roots_.push_back({node, kind});
    }
  }

  [[nodiscard]] NodeId node_at(std::uint64_t address) const {
    const Image &image = program_.first_image();
    return program_.node_at(
        PartId(0), image.place_at(image.cpu == Cpu::Arm ? address & ~std::uint64_t{1} : address));
  }

  void add_kept_sections(PartId part) {
    const Profile &profile = program_.parts()[part].profile;
    for (const SectionId id : profile.image.sections.ids()) {
      const Section &section = profile.image.sections[id];
      std::optional<RootKind> kind = reason_to_keep(section);
      if (!kind && program_.linked() && !is_ordinary_output(section)) {
        kind = RootKind::Set;
      } else if (!kind && program_.linked() && section.thread_local_storage) {
        kind = RootKind::ThreadLocal;
      }
      for (const BlockId block : kind ? profile.structure.index.in(id) : IdRange<BlockId>()) {
        add(program_.node(part, block), *kind);
      }
    }
  }

  void add_personalities(PartId part) {
    NodeId last;
    for (const UnwindEntry &entry : program_.parts()[part].profile.image.unwind) {
      // On Arm each function's own table names its routine, so the routine goes when they all do.
      const NodeId routine = program_.first_image().cpu == Cpu::Arm
                                 ? NodeId()
                                 : program_.node_of(part, entry.personality);
      if (routine && std::exchange(last, routine) != routine) {
        add(routine, RootKind::Personality);
      }
    }
  }

  void add_entry_points() {
    const Image &image = program_.first_image();
    const NodeId entry =
        image.entry != 0 || !image.position_independent ? node_at(image.entry) : NodeId();
    add(entry, RootKind::Entry);
    add(image.linkage.init != 0 ? node_at(image.linkage.init) : NodeId(), RootKind::Initialiser);
    add(image.linkage.fini != 0 ? node_at(image.linkage.fini) : NodeId(), RootKind::Finaliser);
    if (image.position_independent || image.linkage.dynamic) {
      return;
    }
    // A CPU starts from the beginning of its memory, or from a table that holds the entry point.
    for (const Segment &segment : image.segments) {
      const auto first = std::ranges::find_if(image.by_address, [&](const auto &section) {
        return section.first >= segment.address && !image.sections[section.second].synthetic;
      });
      if (first != image.by_address.end() &&
          (segment.executable || &segment == &image.segments.front()) && is_firmware(image)) {
        add(node_at(first->first), RootKind::VectorTable);
      }
    }
    for (const NodeId user : entry ? program_.users(entry) : std::span<const NodeId>()) {
      add(program_.block(user).kind == BlockKind::Object ? user : NodeId(), RootKind::VectorTable);
    }
  }

  void add_resolvers() {
    for (const Relocation *relocation :
         program_.first_image().loader_relocations(RelocationKind::Resolver)) {
      add(node_at(static_cast<std::uint64_t>(relocation->addend)), RootKind::Resolver);
    }
  }

  void add_exports() {
    const Image &image = program_.first_image();
    const bool everything = exports_everything(image);
    const std::vector<NodeId> copied = program_.copied_variables();
    for (const SymbolId id : image.symbols.ids()) {
      if (const Symbol &symbol = image.symbols[id]; symbol.exported()) {
        // An ordinary program exports a symbol only because one of its libraries names it.
        const NodeId node = program_.node(SymbolRef{PartId(0), id});
        const bool used = !everything || program_.context().imported.contains(symbol.name) ||
                          std::ranges::binary_search(copied, node);
        add(node, used ? RootKind::Imported : RootKind::Export);
      }
    }
  }

  /// Linker scripts gather tables between two labels, and code walks from one to the other.
  void add_bounded_tables() {
    const Image &image = program_.first_image();
    std::map<std::string, std::pair<Place, Place>> tables;
    for (const Symbol &symbol : image.symbols) {
      if (symbol.type != SymbolType::Label || !symbol.place) {
        continue;
      }
      for (const std::string_view word : {"start", "begin", "end", "stop"}) {
        if (const std::size_t at = symbol.name.rfind(word); at != npos) {
          auto &bounds = tables[std::string(symbol.name).erase(at, word.size())];
          (word == "start" || word == "begin" ? bounds.first : bounds.second) = symbol.place;
        }
      }
    }
    for (const auto &[stem, bounds] : tables) {
      const auto [start, end] = bounds;
      if (!start || start.section() != end.section() ||
          stem.find_first_not_of('_') == std::string::npos ||
          contains_any(stem, {"text", "data", "bss", "_rom", "_ram", "flash", "image", "code"})) {
        continue;
      }
      for (const BlockId block :
           program_.parts().front().profile.structure.blocks_within(start, end)) {
        add(program_.node(PartId(0), block), RootKind::Set);
      }
    }
  }

  /// Bytes with no name and no user may be reached in a way that was not understood.
  void add_unexplained() {
    for (const NodeId node : program_.nodes()) {
      const Block &block = program_.block(node);
      const bool unnamed = block.kind == BlockKind::Unknown || block.kind == BlockKind::Strings ||
                           (block.kind >= BlockKind::Stub && program_.principal(node) == node);
      // Only a hand-written label has no size, and it may be the middle of something.
      if ((unnamed && program_.users(node).empty()) ||
          (block.evidence == Evidence::Label && block.kind == BlockKind::Object)) {
        add(node, RootKind::Unsure);
      }
    }
  }

  const Program &program_;
  std::vector<Root> roots_;
};

} // namespace

std::string_view describe(RootKind kind) {
  static constexpr auto reasons = std::to_array<std::string_view>({
      "it is the entry point",
      "it is in the vector table",
      "--keep names it",
      "it is an initialiser, run at start-up (.init_array)",
      "it is a finaliser, run at exit (.fini_array)",
      "its section is marked to be retained",
      "it is in a set that __start_/__stop_ symbols or a linker script keep",
      "it is a personality routine, which the unwinder calls",
      "it is the resolver of an indirect function, which runs at start-up",
      "it is exported, and another module uses it",
      "it is exported",
      "it is thread-local, and such uses are not followed in a linked file",
      "nothing tells what uses it, so it is taken to be live",
  });
  return reasons[static_cast<std::size_t>(kind)];
}

std::optional<RootKind> reason_to_keep(const Section &section) {
  const std::string_view name = section.name;
  if (section.role == Role::Initialisers || name == ".init") {
    return RootKind::Initialiser;
  }
  if (section.role == Role::Finalisers || name == ".fini") {
    return RootKind::Finaliser;
  }
  static constexpr auto vector_tables = std::to_array<std::string_view>(
      {".isr_vector", ".isr_vectors", ".vectors", ".vector_table", ".intvec", ".intvecs"});
  if (std::ranges::find(vector_tables, name.substr(0, name.find('.', 1))) != vector_tables.end()) {
    return RootKind::VectorTable;
  }
  if (section.retained || name == ".jcr" || (section.role == Role::Note && !section.group)) {
    return RootKind::Retained;
  }
  return std::nullopt;
}

std::string_view bounded_section(std::string_view symbol) {
  return symbol.starts_with("__start_")  ? symbol.substr(8)
         : symbol.starts_with("__stop_") ? symbol.substr(7)
                                         : "";
}

bool exports_everything(const Image &image) {
  return image.kind == ImageKind::SharedLibrary ||
         std::ranges::any_of(image.symbols, [](const Symbol &symbol) {
           return symbol.exported() && symbol.name == "_start";
         });
}

std::vector<std::pair<SymbolRef, RootKind>> root_symbols(const Program &program) {
  const LinkContext &context = program.context();
  std::vector<std::pair<SymbolRef, RootKind>> roots;
  SymbolRef main;
  bool has_start = false;
  for (const PartId part : program.parts().ids()) {
    const Image &image = program.parts()[part].profile.image;
    for (const SymbolId id : image.symbols.ids()) {
      const Symbol &symbol = image.symbols[id];
      const SymbolRef self{part, id};
      if (symbol.binding == Binding::Local || !symbol.place ||
          program.parts()[part].resolution.bound[id] != self) {
        continue;
      }
      const bool visible =
          symbol.visibility == Visibility::Default || symbol.visibility == Visibility::Protected;
      main = symbol.name == "main" && !context.is_static_library ? self : main;
      if (symbol.name == "_start" || symbol.name == "Reset_Handler") {
        has_start = true;
        roots.emplace_back(self, RootKind::Entry);
      } else if (symbol.name == "_init" || symbol.name == "_fini") {
        roots.emplace_back(self,
                           symbol.name == "_init" ? RootKind::Initialiser : RootKind::Finaliser);
      } else if (std::ranges::find(context.keep, symbol.name) != context.keep.end()) {
        roots.emplace_back(self, RootKind::Requested);
      } else if (visible && context.imported.contains(without_version(symbol.name))) {
        roots.emplace_back(self, RootKind::Imported);
      } else if ((visible && context.exports_all) ||
                 context.exported.contains(without_version(symbol.name)) ||
                 context.is_static_library) {
        roots.emplace_back(self, RootKind::Export);
      }
    }
  }
  // The start-up code of the C library, which was not given, calls main.
  if (main.part && !has_start) {
    roots.emplace_back(main, RootKind::Entry);
  }
  return roots;
}

std::vector<Root> find_roots(const Program &program) { return RootFinder(program).run(); }

} // namespace tare
