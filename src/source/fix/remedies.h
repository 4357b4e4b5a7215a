// Picks remedies for objects such that they can all stand together.
#pragma once

#include "source/fix/obstacles.h"

namespace tare::fix {

/// What to try first for an object.
enum class Wish : std::uint8_t { Likeliest, Constexpr, Extern, Inline };
using Wishes = std::map<Key, Wish>;

class Remedies {
public:
  /// `costs` holds the bytes that each object is thought to waste.
  Remedies(Project &project, Proof &proof, const Globs &private_headers,
           const std::map<Key, Cost> &costs);

  /// The objects that are wished for, less those that have no remedy, and with what they need.
  /// `obstacles` gets the reason for each that is left out.
  Plan plan(const Wishes &wishes, std::map<Key, std::string> *obstacles = nullptr);
  bool needs_temporaries(const Object &object) {
    return obstacles_.prospects_of(object).temporaries != 0;
  }
  bool awaits_privacy(const Object &object) { return obstacles_.awaits_privacy(object); }

private:
  Choice choice_of(const Object &object, Remedy remedy);
  std::vector<Remedy> preferences(const Object &object, Wish wish);
  Home likeliest_home(const Object &object);
  std::string obstacle_in(const Plan &plan, const Object &object, Home &home);
  void drop_unneeded(Plan &plan, const Wishes &wishes) const;

  Project &project_;
  const Facts &facts_;
  Proof &proof_;
  const std::map<Key, Cost> &costs_;
  Generators generators_;
  Homes homes_;
  Obstacles obstacles_;
};

} // namespace tare::fix
