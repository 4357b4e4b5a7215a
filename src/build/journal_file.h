// The journal of a transaction as it is stored.
#pragma once

#include "base/files.h"

#include <vector>

namespace tare {

enum class ChangeKind : std::uint8_t {
  Substitute, ///< A candidate takes the target's path, and is always rolled back.
  Replace,    ///< An output is renamed to its path.
  Edit,       ///< A source is overwritten in place, which keeps its inode.
};

struct JournalEntry {
  ChangeKind kind = ChangeKind::Replace;
  std::string path;
  Digest old_digest = 0; ///< Of the whole file; 0 if it did not exist.
  Digest new_digest = 0; ///< `digest_of_product`, which survives `strip`.
};

/// A file that a build tool compares with the target, and its modification time when the run
/// started.
struct Prerequisite {
  enum class Role : std::uint8_t {
    Source,
    Intermediate, ///< An object or archive, which is made from sources.
    Proxy,        ///< Rules name it in place of the target, so it is as new as the target.
  };
  std::string path;
  std::int64_t modification_time = 0;
  Role role = Role::Source;
};

struct JournalRecord {
  std::vector<JournalEntry> entries;
  std::vector<Prerequisite> prerequisites;
};

/// Paths are stored relative to `base_directory`, so that a copied project recovers its own files.
std::string encode_journal(const JournalRecord &record, const std::string &base_directory);
/// Throws Malformed.
JournalRecord decode_journal(std::string_view text, const std::string &base_directory);

} // namespace tare
