// Traces a failure that cannot be repaired to its translation units or its transformation, and
// takes only that part out of the configuration.
//
// A violation usually names symbols, and so the units that define them or refer to them. Otherwise
// the units are bisected, which costs only links, since both objects of each unit exist.
#pragma once

#include "transform/shrink/attempt.h"
#include "transform/shrink/shrink_target.h"
#include "transform/shrink/transformation.h"

namespace tare {

struct DroppedTransformation {
  Transformation transformation;
  std::string reason;
};

class Narrower {
public:
  using Builder = std::function<Attempt(const Configuration &)>;
  Narrower(const ShrinkTarget &target, Replay &replay, Builder build);

  /// Returns whether it changed `configuration`.
  bool narrow_configuration(const Attempt &attempt, Configuration &configuration);
  [[nodiscard]] const std::vector<DroppedTransformation> &get_dropped() const { return dropped_; }

private:
  using Units = std::vector<const Step *>;

  /// The affected units that define one of `symbols`, in link order.
  [[nodiscard]] Units find_definers(const Transformation &transformation,
                                    const Words &symbols) const;
  /// The affected units whose new objects hold the name of one of `symbols`.
  Units find_referrers(const Transformation &transformation, const Attempt &attempt,
                       const Words &symbols);
  Units trace_violation(const Transformation &transformation, const Attempt &attempt,
                        const ManifestDifference &violation);
  [[nodiscard]] Units trace_build_error(const Transformation &transformation,
                                        const Attempt &attempt) const;
  bool exempt_traced_units(const Attempt &attempt, Configuration &configuration);
  bool exempt_bisected_unit(const Attempt &attempt, Configuration &configuration,
                            std::size_t transformation_index);
  void drop_transformation(const Attempt &attempt, Configuration &configuration,
                           std::size_t transformation_index);

  const ShrinkTarget &target_;
  Replay &replay_;
  Builder build_;
  int bisection_count_ = 0;
  std::vector<DroppedTransformation> dropped_;
};

} // namespace tare
