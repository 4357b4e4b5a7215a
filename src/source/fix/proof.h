// Decides from the facts of all units whether one copy of an object means the same as many.
#pragma once

#include "source/fix/project.h"
#include "source/fix/reach.h"
#include "source/globs.h"

namespace tare::fix {

/// Holds for the units that were parsed when it was made.
class Proof {
public:
  /// No client of a library uses what `private_headers` declare.
  explicit Proof(const Project &project, const Globs *private_headers = nullptr);

  /// Why the copies must stay apart; empty if they need not.
  const std::string &fault_of(Key key);
  /// Whether units that do not read its header could change that answer.
  [[nodiscard]] bool depends_on_other_units(const Object &object) const;
  /// Whether a reference that is given to one of these parameters may outlive the call.
  [[nodiscard]] bool is_retained(const std::set<Key> &parameters) const;
  /// What reads a constructed object before or after `main`, other than itself.
  [[nodiscard]] std::vector<Key> early_readers_of(Key key) const;

private:
  /// Without regard to the objects that it refers to.
  const std::string &own_fault_of(const Object &object);
  [[nodiscard]] std::string fault_of_definitions(const Object &object) const;
  [[nodiscard]] std::string fault_of_options(const Object &object) const;
  [[nodiscard]] std::string fault_of_effects(const Object &object) const;
  [[nodiscard]] std::string fault_of_address(const Object &object) const;
  /// Adds the code that reads the bytes of an object in which one of `holders` is stored.
  void add_byte_reads(const std::map<Key, Key> &holders, std::set<Deed> &deeds) const;
  [[nodiscard]] std::string find_export_fault(const std::map<Key, Key> &holders) const;
  void find_effects();
  void find_early_readers();

  const Project &project_;
  const Facts &facts_;
  const Globs *private_headers_;
  Reach flows_;
  Reach representations_;
  Reach references_;
  std::multimap<Key, const Comparison *> comparisons_; ///< By each of their cells.
  std::map<Key, Deed> effects_;
  std::multimap<Key, Key> early_readers_;
  std::multimap<std::string_view, const Object *> by_symbol_;
  std::multimap<Spot, const Object *> by_place_;
  std::map<Key, std::string> own_faults_;
  std::map<Key, std::string> faults_;
};

} // namespace tare::fix
