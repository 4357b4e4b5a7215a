// Works out which remedies an object allows by itself, and what rules out the others.
#pragma once

#include "source/fix/homes.h"
#include "source/fix/proof.h"
#include "source/globs.h"

namespace tare::fix {

struct Prospects {
  /// Of the remedies that are meant for its kind. Each is empty if nothing is in the way.
  std::map<Remedy, std::string> obstacles;
  Choice common;
  Remedy better_type = Remedy::Pointer;
  std::size_t temporaries = 0; ///< With that type.
  bool needs_home = false;     ///< As an inline function of C does.
  bool pointers_stay = false;  ///< As pointers, it would still have a copy in several units.

  [[nodiscard]] bool allows(Remedy remedy) const {
    return obstacles.contains(remedy) && obstacles.at(remedy).empty();
  }
};

class Obstacles {
public:
  Obstacles(Project &project, Proof &proof, const Globs &private_headers, Generators &generators,
            Homes &homes);

  /// What rules out every remedy; empty if nothing does.
  std::string to_editing(const Object &object);
  const Prospects &prospects_of(const Object &object);
  /// Whether only `--private` stands between it and a remedy that it lacks.
  bool awaits_privacy(const Object &object);

private:
  Prospects find(const Object &object, bool is_public);
  [[nodiscard]] bool is_public(const Object &object) const;
  std::string to_linkage(const Object &object);
  std::string to_inline(const Object &object, bool is_public);
  std::string to_extern(const Object &object);
  std::string to_type(const Object &object, Remedy remedy);
  /// With `allows_twins`, a definition in another branch of an #if does not count.
  std::optional<Spot> unexplained_use(const Object &object, bool allows_twins = false);

  Project &project_;
  const Facts &facts_;
  Proof &proof_;
  const Globs &private_headers_;
  Generators &generators_;
  Homes &homes_;
  std::map<Key, Prospects> known_;
  std::optional<std::multimap<std::string_view, Spot>> unexplained_;
};

} // namespace tare::fix
