// The recorded units and products, the project's files that each reads, and what has been parsed.
#pragma once

#include "build/target.h"
#include "source/fix/facts.h"
#include "source/fix/includes.h"
#include "source/fix/symbols.h"

namespace tare::fix {

using UnitIds = std::set<Index>;

struct Unit {
  const Step *step = nullptr;
  Dialect dialect;
  std::vector<Reading> readings; ///< Its source, and then its headers.
  ObjectNames names;
  bool is_parsed = false;

  [[nodiscard]] const std::string &source() const { return readings.front().path; }
};

/// An executable, a shared library, or an archive that nothing links.
struct Product {
  const Step *step = nullptr;
  UnitIds units;
  bool is_library = false; ///< Code that is out of sight may include its headers.
  bool exports = false;    ///< A new global name would be exported, or could be.
};

class Project {
public:
  /// Scans all units for their headers. Without a target, they all count as one product.
  Project(Replay &replay, const Step *target, const Notify &status);

  [[nodiscard]] Replay &replay() const { return replay_; }
  [[nodiscard]] const std::vector<Unit> &units() const { return units_; }
  /// The target comes first.
  [[nodiscard]] const std::vector<Product> &products() const { return products_; }
  /// Those that hold one of the units.
  [[nodiscard]] std::vector<const Product *> products_with(const UnitIds &units) const;
  [[nodiscard]] const std::map<std::string, UnitIds> &readers() const { return readers_; }
  [[nodiscard]] const UnitIds &readers_of(const Object &object) const;
  [[nodiscard]] const Facts &facts() const { return facts_; }
  const FileText &text_of(const std::string &path) { return files_.get(path); }

  /// The units whose objects and input files are as recorded.
  [[nodiscard]] const UnitSet &current() const { return current_; }
  /// The target with its symbols. Throws Error, as a refusal, if its recording is stale.
  std::string replay_target(const RecordedTarget &target);
  /// The units that a product really takes, since an archive may offer more.
  const UnitIds &linked_by(const Product &product);
  /// How many of the units that the target takes define it.
  std::uint64_t copies_of(const Object &object);
  /// All units that share a product with one of these.
  [[nodiscard]] UnitIds linked_with(const UnitIds &units) const;
  /// A few units that between them show each object that the target may have twice.
  UnitIds scouts();

  /// A file that defines or needs a global of the object's name, and that is linked with it.
  std::string who_has_global(const Object &object);

  [[nodiscard]] bool has_parsed(const UnitIds &units) const;
  void parse(const UnitIds &units);
  /// Reads the names of the objects that are current.
  void read_names();

private:
  void add_product(const Step &step, bool is_target);
  UnitIds add_units(const std::vector<const Step *> &steps);
  [[nodiscard]] UnitIds ids_of(const std::vector<const Step *> &steps) const;
  [[nodiscard]] ExportScope get_export_scope(Index unit) const;
  void scan();
  void find_current_units();

  Replay &replay_;
  const Notify &status_;
  std::vector<Unit> units_;
  std::map<const Step *, Index> ids_;
  std::vector<Product> products_;
  std::map<std::string, UnitIds> readers_;
  std::map<const Product *, UnitIds> linked_;
  std::map<const Product *, std::map<std::string, std::string>> globals_; ///< With a file of each.
  std::map<std::string, NameSet> foreign_globals_;                        ///< By path.
  UnitSet current_;
  FileTexts files_;
  Facts facts_;
};

bool overlap(const UnitIds &one, const UnitIds &other);

} // namespace tare::fix
