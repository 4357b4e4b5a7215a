#include "build/journal_file.h"

#include "build/json_reading.h"

namespace tare {
namespace {

constexpr std::int64_t journal_version = 1;
constexpr auto change_kind_names =
    std::to_array<std::string_view>({"substitute", "replace", "edit"});
constexpr auto role_names = std::to_array<std::string_view>({"source", "intermediate", "proxy"});

} // namespace

std::string encode_journal(const JournalRecord &record, const std::string &base_directory) {
  const auto encode_path = [&](const fs::path &path) {
    return encode_bytes(path.lexically_relative(base_directory));
  };
  json::Array entries;
  for (const JournalEntry &entry : record.entries) {
    entries.push_back(json::Object{{"kind", encode_enum(entry.kind, change_kind_names)},
                                   {"path", encode_path(entry.path)},
                                   {"old_digest", encode_digest(entry.old_digest)},
                                   {"new_digest", encode_digest(entry.new_digest)}});
  }
  json::Array prerequisites;
  for (const Prerequisite &prerequisite : record.prerequisites) {
    prerequisites.push_back(json::Object{{"path", encode_path(prerequisite.path)},
                                         {"time", prerequisite.modification_time},
                                         {"role", encode_enum(prerequisite.role, role_names)}});
  }
  return llvm::formatv("{0}\n",
                       json::Value(json::Object{{"version", journal_version},
                                                {"entries", std::move(entries)},
                                                {"prerequisites", std::move(prerequisites)}}));
}

JournalRecord decode_journal(std::string_view text, const std::string &base_directory) {
  const auto decode_path = [&](const json::Object &fields) {
    return (fs::path(base_directory) / decode_bytes(fields.get("path"))).lexically_normal();
  };
  const json::Value value = parse_json(text);
  const json::Object &document = required(value.getAsObject(), "the journal");
  if (required(document.getInteger("version"), "version") != journal_version) {
    throw Malformed("its version needs a newer tare");
  }
  JournalRecord record;
  for (const json::Value &element : required(document.getArray("entries"), "entries")) {
    const json::Object &fields = required(element.getAsObject(), "entries");
    record.entries.push_back({decode_enum<ChangeKind>(fields, "kind", change_kind_names),
                              decode_path(fields), decode_digest(fields.get("old_digest")),
                              decode_digest(fields.get("new_digest"))});
  }
  for (const json::Value &element : required(document.getArray("prerequisites"), "prerequisites")) {
    const json::Object &fields = required(element.getAsObject(), "prerequisites");
    record.prerequisites.push_back({decode_path(fields),
                                    required(fields.getInteger("time"), "time"),
                                    decode_enum<Prerequisite::Role>(fields, "role", role_names)});
  }
  return record;
}

} // namespace tare
