#include "waste/static_init.h"

#include "base/names.h"
#include "base/sorted.h"
#include "base/units.h"
#include "waste/copies.h"
#include "waste/sameness.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

namespace tare {
namespace {

/// One initialiser's work on one object.
struct Work {
  std::size_t initialiser = 0;
  double share = 0;
  double shares_before = 0; ///< Those of the objects before it, so that rounding loses no byte.
};

/// What an initialiser costs, with the literals that the linker has not merged.
std::vector<Finding::Claim> cost_of(const Program &program, const Initialiser &initialiser) {
  Finding all;
  for (const NodeId function : initialiser.functions) {
    claim_copy(all, program, function);
    for (const NodeId piece : program.pieces(function)) {
      if (program.block(piece).kind == BlockKind::Slot) {
        all.claim_node(program, piece);
      }
    }
  }
  return all.claims;
}

/// The last copy of an object still needs its literals.
void claim_work(Finding &finding, const Program &program, const std::vector<Finding::Claim> &cost,
                const Work &work, bool last_copy) {
  const auto portion = [&](std::uint64_t bytes) {
    const auto up_to = [&](double share) {
      return static_cast<std::uint64_t>(std::llround(static_cast<double>(bytes) * share));
    };
    return up_to(work.shares_before + work.share) - up_to(work.shares_before);
  };
  for (const Finding::Claim &whole : cost) {
    if (!last_copy || program.block(whole.node).kind != BlockKind::Literal) {
      finding.claim(whole.node, whole.share,
                    {portion(whole.sizes.file), portion(whole.sizes.memory)});
    }
  }
}

std::string remedy_for(std::string_view name, std::size_t objects, std::size_t constructions) {
  const std::string_view constant =
      "Unless its constructor is there for a side effect, give it a type that needs none, as "
      "`constexpr`: `std::string_view` or a "
      "character array for `std::string`, a plain array for a container.";
  if (name.starts_with("_ZStL8__ioinit")) {
    return "Each unit that includes `<iostream>` gets one. In headers, include `<iosfwd>`, "
           "`<istream>` or `<ostream>` instead.";
  }
  if (constructions == 1) {
    return fmt::format("{} If it needs one, making it a static in the function that uses it saves "
                       "start-up time, not size.",
                       constant);
  }
  return fmt::format("{}{} Or declare it `extern` in the header and define it in one source file, "
                     "if no other unit's "
                     "start-up code reads it.",
                     objects == 1 ? "Every unit keeps a guarded initialiser for it. " : "",
                     constant);
}

} // namespace

std::vector<NodeId> constructed_objects(const std::vector<Initialiser> &initialisers) {
  std::vector<NodeId> objects;
  for (const Initialiser &initialiser : initialisers) {
    for (const Construction &construction : initialiser.constructions) {
      objects.push_back(construction.object);
    }
  }
  sort_unique(objects);
  return objects;
}

Findings find_static_init(const Program &program, const std::vector<Initialiser> &initialisers) {
  std::map<NodeId, std::vector<Work>> work_on;
  std::vector<std::vector<Finding::Claim>> costs;
  for (const Initialiser &initialiser : initialisers) {
    double before = 0;
    for (const Construction &construction : initialiser.constructions) {
      work_on[construction.object].push_back({costs.size(), construction.share, before});
      before += construction.share;
    }
    costs.push_back(cost_of(program, initialiser));
  }
  const auto declaration = [&](NodeId object) {
    return std::tuple(without_suffix(program.name(object)), program.block(object).size,
                      program.source(object));
  };
  Findings result;
  for_each_group(
      constructed_objects(initialisers), declaration, [&](const std::vector<NodeId> &objects) {
        Finding finding = finding_about(program, WasteKind::StaticInit, objects);
        std::vector<Work> works;
        for (const NodeId object : objects) {
          append(works, work_on[object]);
        }
        // With several, one construction stays, as after `extern`. A single one can only go
        // altogether.
        for (const Work &work : std::span(works).subspan(works.size() > 1 ? 1 : 0)) {
          claim_work(finding, program, costs[work.initialiser], work, works.size() == 1);
        }
        std::uint64_t zeroed = 0;
        for (const NodeId object : std::span(objects).subspan(1)) {
          finding.claim_node(program, object);
          zeroed += program.section(object).content == Content::Zeroed
                        ? program.cost(object)[Share::Body].memory
                        : 0;
        }
        const std::uint64_t size = program.block(objects.front()).size;
        finding.count = works.size();
        finding.figures = {{"bytes_each", size}, {"zeroed_bytes", zeroed}};
        finding.name = stable_name(finding.name);
        finding.detail =
            works.size() == 1 ? "constructed at start-up"
            : objects.size() == 1
                ? fmt::format("constructed at start-up, by code that {} units each have",
                              works.size())
                : fmt::format("constructed {} times at start-up", works.size());
        if (zeroed != 0) {
          finding.detail += fmt::format("; {} of the memory saved is .bss", format_size(zeroed));
        }
        finding.remedy = remedy_for(finding.name, objects.size(), works.size());
        if (objects.size() > 1 && finding.source.file.empty() &&
            !finding.name.starts_with("_ZStL8__ioinit")) {
          finding.remedy.insert(0, "Only their name and size are known to be equal; build with "
                                   "`-g` to see whether one header declares them all. If so: ");
        }
        result.findings.push_back(std::move(finding));
      });
  return result;
}

} // namespace tare
