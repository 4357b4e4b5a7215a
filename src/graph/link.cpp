// Inputs are taken in order. An archive member is pulled in as soon as a strong undefined symbol
// names it, wherever it stands in the order, and before the rest of the object that needs it.
#include "graph/link.h"

#include "base/interner.h"

namespace tare {
namespace {

using NameId = Id<struct GlobalName>;

/// A stronger definition replaces a weaker one; among equals the first stays.
enum class Strength : std::uint8_t { Undefined, Weak, Common, Strong };

struct Global {
  SymbolRef symbol;
  Strength strength = Strength::Undefined;
  bool needed = false;

  bool in_library = false;
  PartId offered_by; ///< The first archive member that defines it.
};

class Resolver {
public:
  explicit Resolver(const Table<PartId, LinkInput> &inputs)
      : inputs_(inputs), result_(inputs.size()), names_of_(inputs.size()) {}

  Table<PartId, Resolution> run(const std::vector<std::string> &wanted) {
    for (const std::string &name : wanted) {
      globals_[name_id(name)].needed = true;
    }
    for (const PartId part : inputs_.ids()) {
      if (inputs_[part].image->linked()) {
        use_library(part);
      } else if (inputs_[part].lazy) {
        offer(part);
      } else {
        link(part);
      }
    }
    for (const PartId part : inputs_.ids()) {
      for (const SymbolId symbol : result_[part].bound.ids()) {
        const NameId name = names_of_[part][symbol];
        result_[part].bound[symbol] = name ? globals_[name].symbol : SymbolRef{part, symbol};
      }
    }
    return std::move(result_);
  }

private:
  NameId name_id(std::string_view name) {
    // `f@@VERSION` is the definition that plain `f` binds to.
    const NameId id = names_.intern_without_copy(name.substr(0, name.find("@@")));
    globals_.resize(names_.size());
    return id;
  }

  void offer(PartId part) {
    for (const Symbol &symbol : inputs_[part].image->symbols) {
      if (symbol.binding == Binding::Local || symbol.undefined) {
        continue;
      }
      Global &global = globals_[name_id(symbol.name)];
      if (global.strength == Strength::Undefined && global.needed && !global.in_library) {
        link(part);
        return;
      }
      global.offered_by = global.in_library ? global.offered_by : std::min(global.offered_by, part);
    }
  }

  /// Returns the archive member that must now be linked, if there is one.
  PartId need(Global &global) {
    global.needed = true;
    const PartId member = global.offered_by;
    return global.strength == Strength::Undefined && member && !result_[member].linked ? member
                                                                                       : PartId();
  }

  void use_library(PartId part) {
    for (const Symbol &symbol : inputs_[part].image->symbols) {
      if (!symbol.dynamic || symbol.binding == Binding::Local) {
        continue;
      }
      Global &global = globals_[name_id(symbol.name)];
      global.in_library = global.in_library || !symbol.undefined;
      global.offered_by = global.in_library ? PartId() : global.offered_by;
      if (const PartId member =
              symbol.undefined && symbol.binding == Binding::Global ? need(global) : PartId()) {
        link(member);
      }
    }
  }

  void define(PartId part) {
    const Image &image = *inputs_[part].image;
    Resolution &resolution = result_[part];
    resolution.linked = true;

    resolution.bound.resize(image.symbols.size());
    Table<GroupId, bool> lost(image.groups.size());
    for (const GroupId id : image.groups.ids()) {
      const std::size_t known = signatures_.size();
      lost[id] = image.groups[id].folded &&
                 signatures_.intern_without_copy(image.groups[id].signature).value < known;
    }
    for (const Section &section : image.sections) {
      resolution.discarded.push_back(section.group && lost[section.group]);
    }
    names_of_[part].resize(image.symbols.size());
    for (const SymbolId id : image.symbols.ids()) {
      const Symbol &symbol = image.symbols[id];
      if (symbol.binding == Binding::Local) {
        continue;
      }
      names_of_[part][id] = name_id(symbol.name);
      Global &global = globals_[names_of_[part][id]];
      const Strength strength = symbol.undefined || resolution.discarded[symbol.place.section()]
                                    ? Strength::Undefined
                                : symbol.common                     ? Strength::Common
                                : symbol.binding == Binding::Global ? Strength::Strong
                                                                    : Strength::Weak;
      if (!global.symbol.part || strength > global.strength) {
        global.symbol = {part, id};
        global.strength = strength;
      }
    }
  }

  /// Members can pull each other in thousands deep, so the stack is explicit.
  void link(PartId first) {
    define(first);
    std::vector<SymbolRef> stack{{first, SymbolId(0)}};
    while (!stack.empty()) {
      const SymbolRef at = stack.back();
      const Image &image = *inputs_[at.part].image;
      if (!image.symbols.holds(at.symbol)) {
        stack.pop_back();
        continue;
      }
      stack.back().symbol = at.symbol.next();
      const Symbol &symbol = image.symbols[at.symbol];
      if (!symbol.undefined || symbol.binding != Binding::Global) {
        continue;
      }
      if (const PartId member = need(globals_[names_of_[at.part][at.symbol]])) {
        define(member);
        stack.push_back({member, SymbolId(0)});
      }
    }
  }

  const Table<PartId, LinkInput> &inputs_;
  Table<PartId, Resolution> result_;
  Table<PartId, Table<SymbolId, NameId>> names_of_;
  Interner<NameId> names_;
  Interner<GroupId> signatures_;
  Table<NameId, Global> globals_;
};

} // namespace

Table<PartId, Resolution> resolve_symbols(const Table<PartId, LinkInput> &inputs,
                                          const std::vector<std::string> &wanted) {
  return Resolver(inputs).run(wanted);
}

} // namespace tare
