#include "compare/setup.h"

#include "base/names.h"
#include "base/sorted.h"
#include "compare/file_facts.h"
#include "compare/unit_facts.h"

namespace tare {
namespace {

std::vector<FunctionTraits> read_functions(const Program &program) {
  std::vector<FunctionTraits> functions;
  for (const NodeId node : program.nodes()) {
    const Block &block = program.block(node);
    if (block.kind != BlockKind::Function || !block.symbol || block.parent ||
        block.evidence == Evidence::Label || !program.present(node)) {
      continue;
    }
    FunctionTraits traits{std::string(program.name(node)), block.size,
                          program.unit(node) != nullptr ? program.unit(node)->digest : 0};
    for (const Reference &reference : program.references(node)) {
      const NodeId target = program.target(node, reference);
      traits.has_landing_pads =
          traits.has_landing_pads || program.block(target).kind == BlockKind::ExceptionTable;
      traits.guards_stack =
          traits.guards_stack ||
          (reference.use != Use::Implied &&
           program.name(program.principal(target)).starts_with("__stack_chk_fail"));
    }
    functions.push_back(std::move(traits));
  }
  std::ranges::sort(functions, {}, &FunctionTraits::name);
  std::vector<FunctionTraits> unique;
  for (auto first = functions.begin(); first != functions.end();) {
    const auto last = std::find_if(first, functions.end(), [&](const FunctionTraits &other) {
      return other.name != first->name;
    });
    if (last == first + 1) {
      unique.push_back(std::move(*first));
    }
    first = last;
  }
  return unique;
}

} // namespace

Setup read_setup(const Program &program, const std::vector<NodeId> &dead) {
  Setup setup;
  setup.functions = read_functions(program);
  for (const std::string_view library : program.first_image().linkage.needed) {
    setup.libraries.emplace_back(library);
  }
  add_unit_facts(program, setup);
  add_file_facts(program, dead, setup);
  return setup;
}

std::vector<Variant> variants_of(const Setup &setup, Setting setting,
                                 std::optional<Language> language) {
  std::map<std::string_view, Variant> by_value;
  for (const UnitSetup &unit : setup.units) {
    const Facts &facts = setup.unit_facts[unit.facts];
    if (const auto fact = facts.find(setting); fact != facts.end() && fact->second.known() &&
                                               language.value_or(unit.language) == unit.language) {
      by_value.try_emplace(fact->second.value, Variant{fact->second, {}, unit.language})
          .first->second.units.emplace_back(unit.name);
    }
  }
  std::vector<Variant> variants;
  variants.reserve(by_value.size());
  for (auto &[value, variant] : by_value) {
    variants.push_back(std::move(variant));
  }
  std::ranges::stable_sort(variants, std::greater(),
                           [](const Variant &variant) { return variant.units.size(); });
  if (const auto fact = setup.facts.find(setting);
      variants.empty() && !language && fact != setup.facts.end()) {
    variants.push_back({fact->second, {}});
  }
  return variants;
}

} // namespace tare
