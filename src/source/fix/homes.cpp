#include "source/fix/homes.h"

#include "source/fix/reader.h"
#include "source/fix/rewrite.h"

namespace tare::fix {
namespace {

/// After the run of directives that holds the include, if that stands outside any brace or branch.
std::optional<Index> place_after(const FileText &source, Index include) {
  int braces = 0;
  for (const RawToken &token : source.tokens_in({0, include})) {
    braces += token.directive != none ? 0 : token.text == "{" ? 1 : token.text == "}" ? -1 : 0;
  }
  const auto later = source.tokens_in({include, source.size()});
  const auto code = std::ranges::find(later, none, &RawToken::directive);
  std::optional<Index> place;
  for (const Directive &directive :
       source.directives_in({0, code == later.end() ? source.size() : code->offset})) {
    const bool is_outermost = source.is_balanced({0, directive.bytes.end});
    if (directive.bytes.begin <= include && include <= directive.bytes.end && !is_outermost) {
      return std::nullopt;
    }
    if (directive.bytes.end >= include && is_outermost && directive.includes()) {
      place = static_cast<Index>(
          std::min(source.text.find('\n', directive.bytes.end), source.text.size() - 1) + 1);
    }
  }
  return braces == 0 ? place : std::nullopt;
}

/// Literals mean the same anywhere, and the compiler checks the type against the declaration.
bool has_only_literals(const Object &object) {
  return std::ranges::none_of(
      object.place.file->tokens_in({object.spelling.initialiser, object.spelling.whole.end}),
      [](const RawToken &token) { return token.is_name; });
}

} // namespace

bool is_conditional(const FileText &file, Index offset) {
  std::vector<const Directive *> open;
  for (const Directive &directive : file.directives_in({0, offset})) {
    if (directive.is_conditional() && !directive.opens() && !open.empty()) {
      open.pop_back();
    }
    if (directive.is_conditional() && directive.name != "endif") {
      open.push_back(&directive);
    }
  }
  const auto is_guard = [&](const Directive *directive) {
    const Directive *next = directive + 1;
    return directive->opens() && next != file.directives.data() + file.directives.size() &&
           next->name == "define" &&
           std::ranges::count(file.tokens_in(directive->bytes), file.word(*next, 0),
                              &RawToken::text) != 0;
  };
  return !std::ranges::all_of(open, is_guard);
}

std::vector<Home> Homes::find(const Object &object, const std::vector<const Product *> &products) {
  const std::vector<Unit> &units = project_.units();
  const std::string &header = object.place.file->path;
  std::vector<Home> homes;
  for (const Index index : project_.linked_by(project_.products().front())) {
    const auto reading = std::ranges::find(units[index].readings, header, &Reading::path);
    const UnitIds &compiles = project_.readers().at(units[index].source());
    const auto times_in = [&](const UnitIds &all) {
      return std::ranges::count_if(compiles, [&](Index each) { return all.contains(each); });
    };
    const bool serves_all =
        reading != units[index].readings.end() && reading->include != none &&
        std::ranges::all_of(compiles,
                            [&](Index each) {
                              return object.positions.contains(each) &&
                                     units[each].source() == units[index].source();
                            }) &&
        std::ranges::all_of(project_.products(),
                            [&](const Product &product) { return times_in(product.units) <= 1; }) &&
        std::ranges::all_of(products, [&](const Product *product) {
          return times_in(product->units) == 1 && times_in(project_.linked_by(*product)) == 1;
        });
    const FileText *source = serves_all ? &project_.text_of(units[index].source()) : nullptr;
    if (const std::optional<Index> offset =
            serves_all ? place_after(*source, reading->include) : std::nullopt) {
      homes.push_back({source, *offset, index});
    }
  }
  const auto is_namesake = [&](const Home &home) {
    return fs::path(home.file->path).stem() == fs::path(header).stem();
  };
  std::ranges::stable_sort(homes, std::greater(), is_namesake);
  // Telling a generated file takes a process, so only the likely choices are asked about here.
  while (!homes.empty() && !generators_.of(homes.front().file->path).empty()) {
    homes.erase(homes.begin());
  }
  return homes;
}

const std::vector<Home> &Homes::of(const Object &object) {
  const std::vector<const Product *> products = project_.products_with(object.users);
  const auto [entry, added] = known_.try_emplace({object.place.file, products});
  return added ? entry->second = find(object, products) : entry->second;
}

std::set<Key> Homes::changed_by_moving(const Plan &plan) {
  std::map<Spot, std::pair<Home, std::vector<const Object *>>> unchecked;
  for (const auto &[key, choice] : plan) {
    const Object &object = project_.facts().objects.at(key);
    const Spot spot{choice.home.file, choice.home.offset};
    if (choice.is_moved() && changes_.try_emplace({key, spot}, false).second &&
        !has_only_literals(object)) {
      unchecked[spot].first = choice.home;
      unchecked[spot].second.push_back(&object);
    }
  }
  const std::vector tasks(unchecked.begin(), unchecked.end());
  std::mutex mutex;
  project_.replay().workers().for_each(tasks.size(), [&](std::size_t index, std::size_t) {
    const auto &[home, objects] = tasks[index].second;
    const Unit &unit = project_.units()[home.unit];
    std::map<std::string, Digest> values =
        read_values(unit.dialect, unit.step->source, with_copies(home, objects));
    const std::scoped_lock lock(mutex);
    for (const Object *object : objects) {
      changes_[{object->key, tasks[index].first}] = values[copy_name(*object)] != object->value;
    }
  });
  std::set<Key> changed;
  for (const auto &[key, choice] : plan) {
    if (choice.is_moved() && changes_[{key, {choice.home.file, choice.home.offset}}]) {
      changed.insert(key);
    }
  }
  return changed;
}

} // namespace tare::fix
