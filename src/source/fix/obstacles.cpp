#include "source/fix/obstacles.h"

#include "source/fix/rewrite.h"

#include <fmt/core.h>

#include <ranges>

namespace tare::fix {
namespace {

constexpr std::string_view public_header = "code outside the library may include its header";
constexpr std::string_view no_home = "no source that includes it is linked by all its users";

std::size_t units_in_c(const Object &object, const Facts &facts) {
  return std::ranges::count_if(std::views::keys(object.positions),
                               [&](Index unit) { return facts.in_c.contains(unit); });
}

const std::optional<Adaptation> &adaptation(const Use &use, Remedy remedy) {
  return remedy == Remedy::View ? use.as_view : use.as_pointer;
}

} // namespace

Obstacles::Obstacles(Project &project, Proof &proof, const Globs &private_headers,
                     Generators &generators, Homes &homes)
    : project_(project), facts_(project.facts()), proof_(proof), private_headers_(private_headers),
      generators_(generators), homes_(homes) {}

bool Obstacles::is_public(const Object &object) const {
  return !private_headers_.match(object.place.file->path) &&
         std::ranges::any_of(project_.products_with(project_.readers_of(object)),
                             &Product::is_library);
}

std::optional<Spot> Obstacles::unexplained_use(const Object &object, bool allows_twins) {
  if (!unexplained_) {
    NameSet names;
    for (const auto &[key, each] : facts_.objects) {
      names.emplace(without_scope(each.name));
    }
    auto &found = unexplained_.emplace();
    for (const auto &[path, readers] : project_.readers()) {
      if (std::ranges::none_of(readers,
                               [&](Index unit) { return project_.units()[unit].is_parsed; })) {
        continue;
      }
      const FileText &file = project_.text_of(path);
      for (const RawToken &token : file.tokens) {
        if (token.is_name && names.contains(token.text) &&
            !facts_.explained.contains({&file, token.offset}) &&
            (token.directive == none || file.directives[token.directive].name == "define") &&
            (&token == file.tokens.data() || !is_any((&token)[-1].text, {".", "->"}))) {
          found.emplace(token.text, Spot{&file, token.offset});
        }
      }
    }
  }
  const auto [first, last] = unexplained_->equal_range(without_scope(object.name));
  const auto found = std::find_if(first, last, [&](const auto &entry) {
    return overlap(project_.readers().at(entry.second.file->path), project_.readers_of(object)) &&
           !(allows_twins && is_defined_alike(object, entry.second));
  });
  return found == last ? std::nullopt : std::optional(found->second);
}

std::string Obstacles::to_linkage(const Object &object) {
  if (!object.stays_local.empty()) {
    return object.stays_local;
  }
  const std::string file = project_.who_has_global(object);
  return file.empty() ? "" : fmt::format("{} has a global of the same name", short_path(file));
}

std::string Obstacles::to_inline(const Object &object, bool is_public) {
  const std::size_t in_c = units_in_c(object, facts_);
  const unsigned standard = facts_.oldest_standard(object);
  if (object.shape == Shape::Function && in_c == object.positions.size()) {
    return standard < 1999             ? "it is not compiled as C99 or later"
           : is_public                 ? std::string(public_header)
           : homes_.of(object).empty() ? std::string(no_home)
                                       : to_linkage(object);
  }
  const bool may_be_c =
      is_public && object.spelling.scopes.empty() &&
      std::ranges::count(object.place.file->tokens, "__cplusplus", &RawToken::text) != 0;
  return in_c != 0                                            ? "its header is included from C"
         : may_be_c                                           ? std::string(public_header)
         : object.shape != Shape::Function && standard < 2017 ? "it is compiled as C++14 or older"
                                                              : to_linkage(object);
}

std::string Obstacles::to_extern(const Object &object) {
  for (const auto &[spot, use] : facts_.uses_of(object)) {
    if (use.needs_constant) {
      return "its value is needed at compile time at " + spot.where();
    }
  }
  if (const std::optional<Spot> spot =
          object.is_constant_expression ? unexplained_use(object) : std::nullopt) {
    return "its value may be needed at compile time at " + spot->where();
  }
  if (std::string obstacle = to_linkage(object); !obstacle.empty()) {
    return obstacle;
  }
  return object.spelling.deduced.find_first_of("([") != std::string::npos
             ? "its type is too hard to spell"
         : is_conditional(*object.place.file, object.place.offset)
             ? "it is defined in a branch of an #if"
         : homes_.of(object).empty() ? std::string(no_home)
                                     : "";
}

std::string Obstacles::to_type(const Object &object, Remedy remedy) {
  if (!has_plain_specifiers(object)) {
    return "its type is not plainly written";
  }
  // Another configuration keeps its `std::string`, which suits every use that loses no text.
  bool suits_a_string = true;
  for (const auto &[spot, use] : facts_.uses_of(object)) {
    const std::optional<Adaptation> &needed = adaptation(use, remedy);
    if (!needed ||
        (!needed->changes.empty() && (!spot || !generators_.of(spot.file->path).empty()))) {
      return fmt::format("its use at {} could change its meaning", spot.where());
    }
    if (proof_.is_retained(use.parameters)) {
      return fmt::format("a reference to it may be kept at {}", spot.where());
    }
    suits_a_string = suits_a_string &&
                     std::ranges::none_of(needed->changes,
                                          [](const Change &change) { return change.text.empty(); });
  }
  const std::optional<Spot> spot = unexplained_use(object, suits_a_string);
  return spot ? fmt::format("its name stands at {}, where its use cannot be checked", spot->where())
              : "";
}

Prospects Obstacles::find(const Object &object, bool is_public) {
  Prospects prospects;
  prospects.obstacles[Remedy::Inline] = to_inline(object, is_public);
  if (object.shape != Shape::Function) {
    prospects.obstacles[Remedy::Extern] =
        is_public ? std::string(public_header) : to_extern(object);
  }
  const unsigned standard = facts_.oldest_standard(object);
  std::map<std::tuple<std::size_t, std::size_t, bool>, Remedy> ranked;
  for (const Remedy remedy : {Remedy::View, Remedy::Pointer}) {
    if (!object.spelling.to_literals || (remedy == Remedy::View && standard < 2017)) {
      continue;
    }
    prospects.obstacles[remedy] = is_public ? std::string(public_header) : to_type(object, remedy);
    if (!prospects.allows(remedy)) {
      continue;
    }
    std::size_t temporaries = 0;
    std::size_t changes = 0;
    for (const auto &[spot, use] : facts_.uses_of(object)) {
      const Adaptation needed = adaptation(use, remedy).value_or(Adaptation());
      temporaries += needed.makes_temporary ? 1 : 0;
      changes += needed.changes.size();
    }
    // An array of views is twice as large.
    ranked[{temporaries, changes, (remedy == Remedy::View) == (object.spelling.bound != 0)}] =
        remedy;
  }
  if (!ranked.empty()) {
    prospects.temporaries = std::get<0>(ranked.begin()->first);
    prospects.better_type = ranked.begin()->second;
  }
  prospects.needs_home = object.shape == Shape::Function && units_in_c(object, facts_) != 0;
  // An optimiser drops a single pointer, and an array that nothing uses.
  const auto is_unoptimised = [&](Index unit) {
    return is_any(last_with_prefix(project_.units()[unit].step->flags, {"-O"}), {"", "-O0"});
  };
  prospects.pointers_stay =
      (object.spelling.bound != 0 && object.keepers.size() > 1) ||
      std::ranges::count_if(std::views::keys(object.positions), is_unoptimised) > 1;
  prospects.common.has_constexpr = standard >= 2011;
  prospects.common.is_hidden =
      std::ranges::any_of(project_.products_with(project_.readers_of(object)), &Product::exports);
  return prospects;
}

const Prospects &Obstacles::prospects_of(const Object &object) {
  const auto [entry, added] = known_.try_emplace(object.key);
  return added ? entry->second = find(object, is_public(object)) : entry->second;
}

bool Obstacles::awaits_privacy(const Object &object) {
  return is_public(object) && to_editing(object).empty() &&
         std::ranges::any_of(find(object, false).obstacles, [&](const auto &entry) {
           return entry.second.empty() && !prospects_of(object).allows(entry.first);
         });
}

std::string Obstacles::to_editing(const Object &object) {
  if (const std::string &fault = proof_.fault_of(object.key); !fault.empty()) {
    return fault;
  }
  const std::string &generator = generators_.of(object.place.file->path);
  return generator.empty()
             ? object.unedited
             : fmt::format("its header is generated, so the change belongs in the generator: {}",
                           generator);
}

} // namespace tare::fix
