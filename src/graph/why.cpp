#include "graph/why.h"

#include "base/names.h"
#include "base/phase.h"
#include "base/sorted.h"
#include "graph/keeping.h"
#include "graph/matching.h"
#include "profile/views.h"

#include <fmt/core.h>

#include <deque>
#include <map>

namespace tare {
namespace {

using NameId = Id<struct MatchedName>;

bool is_nameable(const Symbol &symbol) {
  return symbol.type <= SymbolType::Object && !symbol.name.empty() &&
         !symbol.name.starts_with(".L") && (symbol.place || symbol.undefined);
}

template <class Item> void cut(std::vector<Item> &items, std::size_t limit) {
  items.resize(first_of(items, limit).size());
}

/// The graph of one program, with what is needed to answer for any of its nodes.
class Explainer {
public:
  explicit Explainer(const Program &program) : program_(program), keeping_(program) {}

  [[nodiscard]] const Program &program() const { return program_; }
  [[nodiscard]] const Keeping &keeping() const { return keeping_; }

  void explain(const std::vector<NodeId> &nodes, std::size_t limit, Explanation &out) const {
    std::vector<NodeId> shortest;
    std::vector<NodeId> users;
    std::vector<NodeId> retained;
    for (const NodeId node : nodes) {
      if (std::vector<NodeId> chain = chain_to(node);
          !chain.empty() && (shortest.empty() || chain.size() < shortest.size())) {
        shortest = std::move(chain);
      }
      append(users, program_.principal_users(node));
      append(retained, keeping_.dominators().retained_by(node));
    }
    out.root = keeping_.reason(shortest.empty() ? NodeId() : shortest.front());
    out.live = !out.root.empty();
    NodeId previous;
    for (const NodeId link : shortest) {
      const NodeId whole = keeping_.told_as(link, link == shortest.back());
      if (std::exchange(previous, whole) != whole) {
        out.chain.push_back(label(whole));
      }
    }
    sort_unique(users);
    std::ranges::stable_partition(users,
                                  [&](NodeId user) { return keeping_.live().contains(user); });
    out.user_count = users.size();
    cut(users, limit);
    for (const NodeId user : users) {
      out.users.push_back(label(user));
    }
    std::erase_if(retained, [&](NodeId node) {
      return !program_.block(node).stands_alone() || std::ranges::binary_search(nodes, node);
    });
    sort_unique(retained);
    std::ranges::stable_sort(retained, std::greater(), [&](NodeId node) {
      return keeping_.dominators().retained_size(node);
    });
    cut(retained, 5);
    for (const NodeId node : retained) {
      out.largest_retained.emplace_back(label(node), keeping_.dominators().retained_size(node));
    }
  }

private:
  [[nodiscard]] std::string label(NodeId node) const {
    return block_label(program_.profile(node), program_.block_id(node));
  }

  [[nodiscard]] std::vector<NodeId> chain_to(NodeId node) const {
    std::vector<NodeId> chain;
    for (const Reached &live = keeping_.live();
         live.contains(node) && (chain.empty() || chain.back() != node); node = live.from[node]) {
      chain.push_back(node);
    }
    std::ranges::reverse(chain);
    return chain;
  }

  const Program &program_;
  Keeping keeping_;
};

/// One name in one program.
struct Match {
  NameId name;
  const Explainer *explainer = nullptr; ///< Null if only files that are not linked define it.
  std::vector<SymbolRef> symbols;
  std::vector<NodeId> nodes;
  Sizes retained;
};

SymbolDefinition define(const Image &image, const Symbol &symbol, std::string_view fate) {
  return {image.display_name(), symbol.binding, symbol.visibility, symbol.size, {}, {}, fate};
}

void add_definitions(const Match &match, Explanation &out) {
  const Program &program = match.explainer->program();

  for (const SymbolRef ref : match.symbols) {
    const Part &part = program.parts()[ref.part];
    const Symbol &symbol = part.profile.image.symbols[ref.symbol];
    // An export is in both symbol tables.
    if (symbol.undefined ||
        (symbol.dynamic && part.profile.image.has_symbol_table && !out.definitions.empty())) {
      continue;
    }
    const bool chosen = part.resolution.bound.empty() || part.resolution.bound[ref.symbol] == ref;
    SymbolDefinition &definition = out.definitions.emplace_back(
        define(part.profile.image, symbol, chosen ? "" : "another definition is used"));
    if (const NodeId node = program.node_at(ref.part, symbol.place)) {
      definition.unit =
          program.unit(node) != nullptr ? std::string_view(program.unit(node)->name) : "";
      definition.source = program.source(node);
    }
  }
}

class Search {
public:
  explicit Search(const Programs &programs) : programs_(programs) {}

  /// Keeps only the names that the pattern means, and returns near ones if there are none.
  std::vector<std::string> choose_names(const std::string &pattern, Workers workers) {
    for (const Program &program : programs_.programs) {
      for (const Part &part : program.parts()) {
        add_names(part.profile.image, !pattern.empty());
      }
    }
    for (const Image &image : pattern.empty() ? std::span<const Image>() : programs_.left_out) {
      add_names(image, false);
    }
    if (pattern.empty()) {
      return {};
    }
    std::vector<std::string_view> all;
    for (const NameId id : names_.ids()) {
      all.push_back(names_[id]);
    }
    NameMatches matches = match_names(pattern, all, workers);
    names_ = {};
    for (const std::string_view name : matches.names) {
      names_.intern_without_copy(name);
    }
    return std::move(matches.suggestions);
  }

  [[nodiscard]] bool empty() const { return names_.size() == 0; }
  [[nodiscard]] std::string_view name(NameId id) const { return names_[id]; }

  std::vector<Match> find(const std::deque<Explainer> &explainers) {
    std::vector<Match> matches;
    Table<NameId, bool> linked(names_.size());
    for (const Explainer &explainer : explainers) {
      const Program &program = explainer.program();
      Table<NameId, Match> by_name(names_.size());
      for (const PartId part : program.parts().ids()) {
        for_each_named(program.parts()[part].profile.image, [&](NameId name, SymbolId symbol) {
          by_name[name].symbols.push_back({part, symbol});
          if (const NodeId node = program.node(SymbolRef{part, symbol})) {
            by_name[name].nodes.push_back(node);
          }
        });
      }
      for (const NameId name : by_name.ids()) {
        if (Match &match = by_name[name]; !match.nodes.empty()) {
          sort_unique(match.nodes);
          linked[name] = true;
          matches.push_back({name, &explainer, std::move(match.symbols), match.nodes,
                             explainer.keeping().retained(match.nodes)});
        }
      }
    }
    for (const Image &image : programs_.left_out) {
      for_each_named(image, [&](NameId name, SymbolId symbol) {
        if (!image.linked() && image.symbols[symbol].place) {
          unlinked_.emplace(
              name, define(image, image.symbols[symbol], "this archive member is not linked"));
          if (!linked[name]) {
            linked[name] = true;
            matches.push_back({name, nullptr, {}, {}, {}});
          }
        }
      });
    }
    return matches;
  }

  void add_unlinked_definitions(NameId name, Explanation &out) const {
    for (auto [entry, end] = unlinked_.equal_range(name); entry != end; ++entry) {
      out.definitions.push_back(entry->second);
    }
  }

private:
  void add_names(const Image &image, bool with_imports) {
    for (const Symbol &symbol : image.symbols) {
      if (is_nameable(symbol) && (with_imports || symbol.place)) {
        names_.intern_without_copy(without_version(symbol.name));
      }
    }
  }

  void for_each_named(const Image &image, auto visit) const {
    for (const SymbolId id : image.symbols.ids()) {
      if (const NameId name = is_nameable(image.symbols[id])
                                  ? names_.find(without_version(image.symbols[id].name))
                                  : NameId()) {
        visit(name, id);
      }
    }
  }

  const Programs &programs_;
  Interner<NameId> names_;
  std::multimap<NameId, SymbolDefinition> unlinked_;
};

} // namespace

Explanations explain(const Programs &programs, const std::string &pattern, std::size_t limit,
                     Workers workers) {
  Explanations result;
  Search search(programs);
  result.suggestions = phase("match names", [&] { return search.choose_names(pattern, workers); });
  if (search.empty()) {
    return result;
  }
  std::deque<Explainer> explainers;
  for (const Program &program : programs.programs) {
    phase("graph", [&] { explainers.emplace_back(program); });
    if (!explainers.back().keeping().unknown().empty()) {
      result.notes.push_back(fmt::format("Chains and retained sizes may be incomplete: {}.",
                                         explainers.back().keeping().unknown()));
    }
  }
  std::vector<Match> matches = search.find(explainers);
  std::ranges::stable_sort(matches, std::greater(), &Match::retained);
  if (pattern.empty()) {
    // Aliases would fill the list with the same thing.
    matches.erase(std::ranges::unique(matches,
                                      [](const Match &left, const Match &right) {
                                        return left.explainer == right.explainer &&
                                               left.nodes == right.nodes;
                                      })
                      .begin(),
                  matches.end());
  }
  result.match_count = matches.size();
  cut(matches, limit);
  for (const Match &match : matches) {
    Explanation &out = result.matches.emplace_back();
    out.name = search.name(match.name);
    out.retained = match.retained;
    if (match.explainer != nullptr) {
      out.input = match.explainer->program().first_image().path;
      add_definitions(match, out);
      match.explainer->explain(match.nodes, limit, out);
      if (!out.chain.empty()) {
        out.chain.back() = out.name;
      }
    }
    search.add_unlinked_definitions(match.name, out);
  }
  return result;
}

} // namespace tare
