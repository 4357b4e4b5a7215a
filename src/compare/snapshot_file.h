// The stored form of a snapshot. docs/ci.md describes it.
#pragma once

#include "compare/snapshot.h"

namespace tare {

/// Whether the bytes start as a snapshot does, of any version.
bool is_snapshot(Bytes bytes);

/// Leaves `snapshot` as it was, and always gives the same bytes for it.
std::string encode_snapshot(Snapshot &snapshot);

/// Throws Error, naming `path`, if it is damaged or from a newer tare.
Snapshot decode_snapshot(const std::string &path, Bytes bytes);

} // namespace tare
