#include "waste/claims.h"

namespace tare {

std::vector<Finding::Claim> merge_claims(const Program &program,
                                         std::vector<Finding::Claim> claims) {
  std::ranges::sort(claims, {},
                    [](const Finding::Claim &claim) { return std::pair(claim.node, claim.share); });
  auto merged = claims.begin();
  for (auto next = claims.begin(); next != claims.end();) {
    const auto [node, share, first] = *next;
    Sizes sum;
    for (; next != claims.end() && next->node == node && next->share == share; ++next) {
      sum += next->sizes;
    }
    const Sizes limit = node ? program.cost(node)[share] : sum;
    *merged++ = {node, share, {std::min(sum.file, limit.file), std::min(sum.memory, limit.memory)}};
  }
  claims.erase(merged, claims.end());
  return claims;
}

} // namespace tare
