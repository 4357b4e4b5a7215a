// An initialiser builds its objects one after another: it prepares arguments, names the object, and
// registers a destructor. So the bytes up to each mention of an object are that object's, and so
// are those up to the next call of __cxa_atexit.
#include "waste/initialisers.h"

#include "base/names.h"
#include "base/sorted.h"

#include <map>
#include <set>

namespace tare {
namespace {

bool constructs_objects(std::string_view name) {
  return is_initialiser_name(name) ||
         name.find("__static_initialization_and_destruction_") != std::string_view::npos;
}

bool registers_destructor(std::string_view name) {
  name = without_version(name);
  return name == "__cxa_atexit" || name == "__aeabi_atexit" || name == "atexit";
}

class Finder {
public:
  explicit Finder(const Program &program)
      : program_(program), owner_(program.size()), copied_in_(program.copied_variables()) {}

  std::vector<Initialiser> run() {
    std::vector<Initialiser> initialisers;
    for (const NodeId node : program_.nodes()) {
      if (program_.block(node).kind == BlockKind::Function && program_.principal(node) == node &&
          program_.present(node) && is_initialiser_name(program_.name(node)) && !is_called(node)) {
        initialisers.push_back({gather_functions(node), {}});
      }
    }
    for (Initialiser &initialiser : initialisers) {
      initialiser.constructions = share_out(initialiser.functions);
    }
    std::erase_if(initialisers,
                  [](const Initialiser &initialiser) { return initialiser.constructions.empty(); });
    return initialisers;
  }

private:
  [[nodiscard]] bool is_called(NodeId function) const {
    return std::ranges::any_of(program_.users(function), [&](NodeId user) {
      return program_.block(user).kind == BlockKind::Function &&
             program_.principal(user) != function;
    });
  }

  std::vector<NodeId> gather_functions(NodeId entry) {
    std::vector<NodeId> functions{entry};
    owner_[entry] = entry;
    std::map<NodeId, std::size_t> uses;
    for (std::size_t next = 0; next < functions.size(); ++next) {
      std::vector<NodeId> parts{functions[next]};
      append(parts, program_.pieces(functions[next]));
      for (const NodeId part : parts) {
        for (const Reference &reference : program_.references(part)) {
          const NodeId callee = program_.target(part, reference);
          const Symbol *symbol = program_.symbol(callee);
          if (program_.block(callee).kind != BlockKind::Function || owner_[callee] ||
              program_.principal(callee) != callee || symbol == nullptr || !symbol->file) {
            continue;
          }
          const auto [entry_of_callee, first] = uses.try_emplace(callee, 0);
          if (first) {
            entry_of_callee->second = static_cast<std::size_t>(
                std::ranges::count_if(program_.users(callee), [&](NodeId user) {
                  return program_.principal(user) != callee;
                }));
          }
          if (--entry_of_callee->second == 0) {
            owner_[callee] = entry;
            functions.push_back(callee);
          }
        }
      }
    }
    return functions;
  }

  [[nodiscard]] bool is_variable(NodeId node) const {
    const std::string_view name = program_.name(node);
    return program_.block(node).kind == BlockKind::Object && program_.section(node).writable &&
           program_.section(node).role == Role::None &&
           !program_.section(node).thread_local_storage &&
           !std::ranges::binary_search(copied_in_, node) && name != "__dso_handle" &&
           !name.starts_with("DW.ref.") && !name.starts_with("_ZZ") && !name.starts_with("_ZGVZ");
  }

  /// An initialiser also reads and changes the globals of other units, which it does not construct.
  [[nodiscard]] bool is_constructed_by(NodeId object, NodeId function) const {
    const Symbol &symbol = *program_.symbol(object);
    if (symbol.file) {
      return true;
    }
    if (symbol.binding == Binding::Weak || symbol.binding == Binding::Unique ||
        program_.section(object).content != Content::Zeroed) {
      return false;
    }
    if (program_.unit(object) != nullptr && program_.unit(function) != nullptr) {
      return program_.unit(object) == program_.unit(function) ||
             program_.unit(function)->artificial;
    }
    return std::ranges::all_of(program_.users(object), [&](NodeId user) {
      return !owner_[program_.principal(user)] ||
             owner_[program_.principal(user)] == owner_[function];
    });
  }

  void weigh(NodeId function, std::map<NodeId, double> &weights) const {
    // An inline variable is constructed under a guard, whose name is its own with a prefix.
    std::map<std::string_view, NodeId> variables;
    std::set<std::string_view> guarded;
    const auto target_of = [&](const Reference &reference) {
      return program_.principal(program_.target(function, reference));
    };
    const auto stem = [](std::string_view name) {
      return name.substr(name.starts_with("_ZGV") ? 4 : name.starts_with("_Z") ? 2 : 0);
    };
    const auto key = [&](std::string_view name) {
      // A global variable's name is not mangled, but in its guard's it has a length in front.
      return stem(name).substr(
          std::min(stem(name).find_first_not_of("0123456789"), stem(name).size()));
    };
    for (const Reference &reference : program_.references(function)) {
      if (const NodeId target = target_of(reference); is_variable(target)) {
        const std::string_view name = program_.name(target);
        if (name.starts_with("_ZGV")) {
          guarded.insert(key(name));
        } else {
          variables.emplace(key(name), target);
        }
      }
    }
    // A section anchor has the address of the first variable, which is no use of that variable.
    std::set<NodeId> reached_from_anchor;
    for (const Reference &reference : program_.first_image().cpu > Cpu::I386
                                          ? program_.references(function)
                                          : std::span<const Reference>()) {
      if (reference.is_inferred_only() && is_variable(target_of(reference))) {
        reached_from_anchor.insert(target_of(reference));
      }
    }
    Place covered = program_.block(function).start;
    NodeId current;
    for (const Reference &reference : program_.references(function)) {
      NodeId target = target_of(reference);
      const std::string_view name = program_.name(target);
      if (is_variable(target) && !reached_from_anchor.empty() &&
          !reached_from_anchor.contains(target) && reference.use == Use::Address &&
          !guarded.contains(key(name))) {
        continue;
      }
      if (is_variable(target)) {
        const auto variable = variables.find(key(name));
        target = name.starts_with("_ZGV")
                     ? (variable == variables.end() ? NodeId() : variable->second)
                     : target;
        if (!target || !(guarded.contains(key(name)) || is_constructed_by(target, function))) {
          continue;
        }
        current = target;
      } else if (!current || !registers_destructor(name)) {
        continue;
      }
      const Place end = std::max(covered, reference.site + 4);
      weights[current] += static_cast<double>(end - covered);
      covered = end;
    }
  }

  [[nodiscard]] std::vector<Construction> share_out(const std::vector<NodeId> &functions) const {
    std::map<NodeId, double> weights;
    for (const NodeId function : functions) {
      if (constructs_objects(program_.name(function))) {
        weigh(function, weights);
      }
    }
    double total = 0;
    for (const auto &[object, weight] : weights) {
      total += weight;
    }
    std::vector<Construction> constructions;
    constructions.reserve(weights.size());
    for (const auto &[object, weight] : weights) {
      constructions.push_back({object, weight / std::max(total, 1.0)});
    }
    return constructions;
  }

  const Program &program_;
  Table<NodeId, NodeId> owner_; ///< The initialiser that each function is a part of.
  std::vector<NodeId> copied_in_;
};

} // namespace

bool is_initialiser_name(std::string_view name) {
  return name.starts_with("_GLOBAL__sub_I_") || name.starts_with("_GLOBAL__I_") ||
         name.starts_with("_sub_I_") || name.starts_with("__cxx_global_var_init");
}

std::vector<Initialiser> find_initialisers(const Program &program) { return Finder(program).run(); }

} // namespace tare
