// The Itanium C++ ABI emits a class's vtable, VTT and type info together: in the unit that defines
// its first non-inline virtual function if it has one, and otherwise in every unit that needs them,
// of which the linker keeps the first.
#include "profile/unit_hints.h"

#include "base/interner.h"
#include "base/names.h"
#include "base/sorted.h"

namespace tare {
namespace {

using FamilyId = Id<struct Family>;

constexpr int stated_weight = 12;
constexpr int key_function_weight = 12;
constexpr int instance_weight = 5;
constexpr int first_user_weight = 4;
constexpr int own_method_weight = 3;
constexpr int other_weight = 1;

/// The mangled type that a vtable, VTT, type info or type name is for; empty for other symbols.
std::string_view type_of_table(std::string_view name) {
  if (name.size() <= 4 || !name.starts_with("_ZT") ||
      std::string_view("VTIS").find(name[3]) == std::string_view::npos) {
    return {};
  }
  const std::string_view type = name.substr(4);
  // The type info of built-in types, and of pointers to them, comes with this class.
  const std::string_view pointee = type.substr(type.starts_with("PK")  ? 2
                                               : type.starts_with('P') ? 1
                                                                       : 0);
  const bool built_in = pointee.size() == 1 || (pointee.starts_with('D') && pointee.size() <= 5);
  return built_in ? "N10__cxxabiv123__fundamental_type_infoE" : type;
}

bool emitted_on_use(const Image &image, const Block &block) {
  const Symbol *symbol = block.kind == BlockKind::Object ? &image.symbols[block.symbol] : nullptr;
  return symbol != nullptr && (symbol->binding != Binding::Global ||
                               symbol->name.starts_with("_ZT") || symbol->name.starts_with("_ZG"));
}

/// Blocks that are emitted together share their hints.
struct Family {
  std::string_view type;
  std::vector<BlockId> members;
  std::vector<std::pair<UnitId, int>> hints;
  UnitId first_user;
  UnitId key_function;
  bool is_template = false; ///< An instance of a template has no key function.
};

} // namespace

std::vector<UnitHint> collect_unit_hints(const Image &image, const Structure &structure,
                                         std::size_t ordered_units,
                                         const Table<BlockId, UnitId> &stated,
                                         const Table<BlockId, UnitId> &current) {
  const Blocks &blocks = structure.blocks;
  std::vector<UnitHint> hints;
  Table<FamilyId, Family> families;
  Table<BlockId, FamilyId> family_of(blocks.size());
  llvm::DenseMap<llvm::StringRef, FamilyId> by_type;
  Demangler demangler;
  for (const BlockId id : blocks.ids()) {
    if (stated[id].value < ordered_units && blocks[id].kind == BlockKind::Object) {
      hints.push_back({id, stated[id], stated_weight});
    } else if (!stated[id] && emitted_on_use(image, blocks[id])) {
      const std::string_view type = type_of_table(image.symbols[blocks[id].symbol].name);
      family_of[id] = type.empty() ? families.next_id()
                                   : by_type.try_emplace(type, families.next_id()).first->second;
      if (!families.holds(family_of[id])) {
        families.add(
            {.type = type,
             .is_template = !type.empty() &&
                            demangler.brief(image.symbols[blocks[id].symbol].name).find("<>") !=
                                std::string::npos});
      }
      families[family_of[id]].members.push_back(id);
    }
  }
  const auto unit_of = [&](BlockId id) {
    const UnitId unit = current[structure.principal(id)];
    return unit.value < ordered_units ? unit : UnitId();
  };
  for (const BlockId id : blocks.ids()) {
    // A stub or slot stands for its target, not for a user of it.
    const bool forwards = blocks[id].kind == BlockKind::Slot || blocks[id].kind == BlockKind::Stub;
    for (const Reference &reference :
         forwards ? std::span<const Reference>() : structure.references_from(id)) {
      const BlockId target =
          blocks[reference.to].kind == BlockKind::Slot ? blocks[reference.to].payer : reference.to;
      if (family_of[target] && family_of[target] != family_of[id] && unit_of(id)) {
        Family &used = families[family_of[target]];
        used.first_user = std::min(used.first_user, unit_of(id));
        used.hints.emplace_back(unit_of(id), other_weight);
      }
      if (!family_of[id] || blocks[target].kind != BlockKind::Function || !blocks[target].symbol ||
          !unit_of(target)) {
        continue;
      }
      Family &own = families[family_of[id]];
      const Symbol &method = image.symbols[blocks[target].symbol];
      if (own.type.empty() || is_member_of(method.name, own.type)) {
        // A specialised method of a template may stand anywhere; an instantiated one came with the
        // vtable.
        const bool instantiated = method.binding != Binding::Global;
        own.hints.emplace_back(
            unit_of(target), own.is_template && instantiated ? instance_weight : own_method_weight);
        own.key_function =
            !own.key_function && !own.type.empty() && !own.is_template && !instantiated
                ? unit_of(target)
                : own.key_function;
      }
    }
  }
  for (Family &family : families) {
    family.hints.emplace_back(family.key_function ? family.key_function : family.first_user,
                              family.key_function ? key_function_weight : first_user_weight);
    // Each kind of hint counts once for a unit, however many references give it.
    sort_unique(family.hints);
    for (const BlockId member : family.members) {
      for (const auto &[unit, weight] : family.hints) {
        if (!hints.empty() && hints.back().block == member && hints.back().unit == unit) {
          hints.back().weight += weight;
        } else if (unit) {
          hints.push_back({member, unit, weight});
        }
      }
    }
  }
  std::ranges::sort(hints);
  return hints;
}

} // namespace tare
