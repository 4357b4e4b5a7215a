// Builds the project as a plan would leave it, without touching its files.
#pragma once

#include "build/measure.h"
#include "build/overlay.h"
#include "build/validate/validator.h"
#include "source/fix/project.h"
#include "source/fix/rewrite.h"

namespace tare::fix {

struct Trial {
  std::string failure; ///< Empty if it builds with no new warning and a valid link manifest.
  std::string path;    ///< A later attempt may evict the file.
  BuiltSize size;
};

class Trials {
public:
  /// `unchanged` is the target with its symbols.
  Trials(Project &project, const std::string &unchanged);

  /// The file that is measured: for an archive, its members linked into one object.
  [[nodiscard]] const Trial &original() const { return original_; }
  /// With `everything`, each other product that the plan touches must build too.
  Trial attempt(const Plan &plan, bool everything);
  /// The target's own form of a plan that has been tried.
  std::string target_for(const Plan &plan);
  /// How long `attempt` would take with everything, going by the builds so far.
  Seconds time_for(const Plan &plan);

private:
  /// For each unit that would change, a digest of its changed files.
  std::map<Index, Digest> versions_of(const Texts &texts) const;
  Variation variation_for(const Plan &plan);
  std::string build(const Step &step, const UnitIds &units, const Variation &variation,
                    std::string &path);
  std::string new_warnings(const Step &step, const Variation &variation);
  /// Returns the first violation of the manifest of `link`, or nothing.
  std::string validate_link(const Step &link, const Built &candidate);

  Project &project_;
  std::map<const Step *, std::unique_ptr<LinkValidator>> validators_;
  Replay &replay_;
  Step measured_;
  Trial original_;
  NameSet folders_;
  std::map<std::pair<Index, Digest>, std::string> overlays_;
  std::map<const Step *, Seconds> times_;
  std::vector<Scratch::Pin> permanent_pins_;
  Scratch::Pin last_attempt_pin_;
};

} // namespace tare::fix
