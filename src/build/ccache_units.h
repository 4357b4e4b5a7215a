// Finds the compiles whose paths ccache rewrote. With a `base_dir`, it makes absolute paths
// relative, which changes `__FILE__`.
#pragma once

#include "build/recording.h"
#include "build/tracer.h"

#include <map>

namespace tare {

struct CcacheQuery {
  std::string program; ///< Empty if the process is not ccache.
  Words environment;   ///< The variables that choose its configuration.
  auto operator<=>(const CcacheQuery &) const = default;
};

CcacheQuery get_ccache_query(const Process &process);

class CcacheUnits {
public:
  void add_unit(const CcacheQuery &query, const Step &unit);
  /// Runs ccache once for each configuration, so the build must have ended.
  void mark_rewritten_units(std::vector<Step> &steps) const;

private:
  std::map<CcacheQuery, std::set<Digest>> unit_digests_;
};

} // namespace tare
