#include "compare/snapshot.h"

#include "base/phase.h"
#include "base/sorted.h"
#include "compare/summing.h"
#include "profile/survey.h"
#include "waste/waste.h"

#include <fmt/core.h>

namespace tare {
namespace {

Leaves leaves_of(const Rollup &rollup, const std::vector<View> &views) {
  Leaves leaves;
  leaves.views = views;
  std::vector<std::pair<std::string_view, LabelId>> last(views.size());
  rollup.for_each_leaf([&](std::span<const std::string_view> path, Sizes sizes) {
    for (std::size_t level = 0; level < path.size(); ++level) {
      auto &[text, label] = last[level];
      if (!label || text.data() != path[level].data() || text.size() != path[level].size()) {
        text = path[level];
        label = leaves.labels.intern(text);
      }
      leaves.paths.push_back(label);
    }
    leaves.sizes.push_back(sizes);
  });
  return leaves;
}

void add_traits(const Program &program, const Waste &waste, Traits &traits) {
  for (const Finding &finding : waste.findings) {
    if (finding.kind == WasteKind::StaticInit) {
      traits.constructed.push_back(finding.name);
    }
    // These follow the size of the file, and a change in them is no news.
    if (finding.kind != WasteKind::Layout && finding.kind != WasteKind::Relocations &&
        finding.kind != WasteKind::Exports) {
      traits.waste.push_back(
          {std::string(name_of(finding.kind)), finding.name, finding.count, finding.saved});
    }
  }
  // A library's variable that the program has room for is exported, but is no export of its own.
  const std::vector<NodeId> copied = program.copied_variables();
  for (const Part &part : program.parts()) {
    const Image &image = part.profile.image;
    for (const Symbol &symbol : image.symbols) {
      if (symbol.exported() && symbol.place &&
          !std::ranges::binary_search(copied, program.node_at(PartId(0), symbol.place))) {
        traits.exports.emplace_back(symbol.name);
      }
      if (symbol.binding == Binding::Unique && (symbol.dynamic || !image.linked())) {
        traits.unique_symbols.emplace_back(symbol.name);
      }
    }
    for (const Section &section : image.sections) {
      traits.initialisers +=
          section.role == Role::Initialisers ? section.size / image.word_size : 0;
    }
  }
  for (auto *names : {&traits.constructed, &traits.exports, &traits.unique_symbols}) {
    sort_unique(*names);
  }
  traits.executable_stack = program.first_image().linkage.executable_stack.value_or(false);
}

void add_figures(const Program &program, const Waste &waste, Snapshot &snapshot) {
  auto &figures = snapshot.figures;
  for (const Part &part : program.parts()) {
    for (const Section &section : part.profile.image.sections) {
      const bool loaded_symbols = section.content == Content::Symbols && section.allocated;
      figures[loaded_symbols ? "dynamic symbols" : std::string(content_name(section.content))] +=
          section.counted.file;
    }
  }
  for (const NodeId node : program.nodes()) {
    const std::string_view name = program.name(node);
    figures["type info"] +=
        name.starts_with("_ZTI") || name.starts_with("_ZTS") ? program.cost(node).total().file : 0;
  }
  for (const KindTotal &total : waste.kinds) {
    figures[std::string(name_of(total.kind))] +=
        total.kind == WasteKind::DeadCode || total.kind == WasteKind::Exports ? total.saved.file
                                                                              : 0;
  }
}

} // namespace

std::vector<View> all_views() {
  // From coarse to fine, so that neighbouring leaves share most of their labels.
  using enum View;
  return {Input,    Member, Unit,   Directory, Source,  Namespace, Scope,
          Template, Symbol, Inline, Segment,   Section, Region,    Kind};
}

Snapshot take_snapshot(const Inputs &inputs, const std::vector<View> &views, bool sizes_only,
                       Workers workers) {
  Snapshot snapshot;
  snapshot.path = inputs.files.front().path;
  if (sizes_only) {
    const auto [rollup, found] = roll_up(
        inputs, views, workers, [&](const Image &image) { snapshot.totals.add(image, true); });
    snapshot.leaves = leaves_of(rollup, views);
    snapshot.warnings = found.warnings;
    return snapshot;
  }
  DebugNeeds needs = needs_of(views).debug;
  needs.producers = true;
  const Programs programs = load_programs(inputs, {}, workers, needs);
  snapshot.warnings = programs.warnings;
  snapshot.totals = totals_of(inputs, programs, true);
  if (!views.empty()) {
    snapshot.leaves = phase("leaves", [&] {
      return leaves_of(roll_up_programs(inputs, programs, views, workers), views);
    });
  }
  if (programs.programs.empty()) {
    return snapshot;
  }
  const Program &program = programs.programs.front();
  const Waste waste = find_waste(
      programs, views.empty() ? std::vector{WasteKind::DeadCode} : std::vector<WasteKind>(),
      workers);
  std::vector<NodeId> dead;
  for (const Finding &finding : waste.findings) {
    if (finding.kind == WasteKind::DeadCode && finding.program == &program) {
      append(dead, finding.nodes);
    }
  }
  sort_unique(dead);
  snapshot.setup = phase("set-up", [&] { return read_setup(program, dead); });
  add_traits(program, waste, snapshot.traits);
  add_figures(program, waste, snapshot);
  return snapshot;
}

} // namespace tare
