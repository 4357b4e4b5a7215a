// What the detectors of repeated things share.
#pragma once

#include "waste/finding.h"

namespace tare {

/// A finding about `copies`, named after the first, with the source line that most of them have.
Finding finding_about(const Program &program, WasteKind kind, const std::vector<NodeId> &copies);

/// Claims a copy with its cold part, exception table and the literals that only it uses.
void claim_copy(Finding &finding, const Program &program, NodeId copy,
                std::span<const Share> shares = all_shares);

/// Whether a node's declaration is in another file than its unit's own.
bool is_from_header(const Program &program, NodeId node);

} // namespace tare
