#include "build/recording_file.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "build/json_reading.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include <map>

namespace tare {
namespace {

constexpr std::int64_t recording_version = 2;
constexpr auto step_kind_names = std::to_array<std::string_view>({"compile", "archive", "link"});

json::Array encode_strings(const Words &strings) {
  json::Array array;
  for (const std::string &string : strings) {
    array.push_back(encode_bytes(string));
  }
  return array;
}

Words decode_strings(const json::Array *array, std::string_view field_name) {
  Words strings;
  for (const json::Value &value : required(array, field_name)) {
    strings.push_back(decode_bytes(&value));
  }
  return strings;
}

/// Most are missing paths, which are stored without a digest.
json::Value encode_input_file(const InputFile &file) {
  if (file.digest == 0) {
    return encode_bytes(file.path);
  }
  return json::Array{encode_bytes(file.path), encode_digest(file.digest)};
}

InputFile decode_input_file(const json::Value &value) {
  const json::Array *pair = value.getAsArray();
  if (pair == nullptr || pair->size() != 2) {
    return {decode_bytes(&value)};
  }
  return {decode_bytes(&pair->front()), decode_digest(&pair->back())};
}

/// Writes increasing indices as ranges, such as "0-211,340".
std::string encode_index_ranges(std::vector<std::size_t> indices) {
  sort_unique(indices);
  std::string text;
  for (std::size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) {
      ++last;
    }
    text += fmt::format("{}{}", text.empty() ? "" : ",", indices[first]);
    text += last == first ? "" : fmt::format("-{}", indices[last]);
  }
  return text;
}

class RecordingEncoder {
public:
  json::Object encode_document(const Recording &recording) {
    json::Array steps;
    for (const Step &step : recording.steps()) {
      steps.push_back(encode_step(step));
    }
    json::Array moves;
    for (const DirectoryMove &move : recording.get_moves()) {
      moves.push_back(json::Object{{"from", encode_bytes(move.old_directory)},
                                   {"to", encode_bytes(move.new_directory)}});
    }
    return json::Object{{"version", recording_version}, {"root", encode_bytes(recording.root())},
                        {"moves", std::move(moves)},    {"lists", std::move(lists_)},
                        {"files", std::move(files_)},   {"steps", std::move(steps)}};
  }

private:
  /// Most steps share their flags and environment.
  std::size_t intern_list(const Words &list) {
    const auto [entry, is_new] = list_indices_.try_emplace(list, lists_.size());
    if (is_new) {
      lists_.push_back(encode_strings(list));
    }
    return entry->second;
  }

  std::string intern_files(const InputFiles &files) {
    std::vector<const InputFile *> new_files;
    for (const auto &file : files) {
      if (!indices_by_address_.contains(file.get())) {
        new_files.push_back(file.get());
      }
    }
    std::ranges::sort(new_files, {},
                      [](const InputFile *file) { return std::tie(file->path, file->digest); });
    for (const InputFile *file : new_files) {
      const auto [entry, is_new] =
          indices_by_value_.try_emplace({file->path, file->digest}, files_.size());
      if (is_new) {
        files_.push_back(encode_input_file(*file));
      }
      indices_by_address_[file] = entry->second;
    }
    std::vector<std::size_t> indices;
    for (const auto &file : files) {
      indices.push_back(indices_by_address_.at(file.get()));
    }
    return encode_index_ranges(std::move(indices));
  }

  json::Object encode_step(const Step &step) {
    json::Array inputs;
    for (const StepInput &input : step.inputs) {
      inputs.push_back(json::Object{{"path", encode_bytes(input.path)},
                                    {"digest", encode_digest(input.digest)},
                                    {"position", input.position}});
    }
    return json::Object{{"kind", encode_enum(step.kind, step_kind_names)},
                        {"directory", encode_bytes(step.directory)},
                        {"tool", encode_bytes(step.tool)},
                        {"flags", intern_list(step.flags)},
                        {"environment", intern_list(step.environment)},
                        {"source", encode_bytes(step.source)},
                        {"language", encode_bytes(step.language)},
                        {"output", encode_bytes(step.output)},
                        {"digest", encode_digest(step.digest)},
                        {"started", step.started},
                        {"finished", step.finished},
                        {"start_time_ms", step.start_time_ms},
                        {"cpu_time_ms", step.cpu_time_ms},
                        {"may_differ", step.may_differ_on_replay},
                        {"files", intern_files(step.input_files)},
                        {"inputs", std::move(inputs)}};
  }

  json::Array lists_;
  json::Array files_;
  std::map<Words, std::size_t> list_indices_;
  std::unordered_map<const InputFile *, std::size_t> indices_by_address_;
  std::map<std::pair<std::string_view, Digest>, std::size_t> indices_by_value_;
};

class RecordingDecoder {
public:
  Recording decode_document(const json::Object &document, std::int64_t version) {
    has_input_files_ = version >= 2;
    for (const json::Value &list : required(document.getArray("lists"), "lists")) {
      lists_.push_back(decode_strings(list.getAsArray(), "lists"));
    }
    std::vector<DirectoryMove> moves;
    if (has_input_files_) {
      for (const json::Value &value : required(document.getArray("moves"), "moves")) {
        const json::Object &move = required(value.getAsObject(), "moves");
        moves.push_back({decode_bytes(move.get("from")), decode_bytes(move.get("to"))});
      }
      for (const json::Value &value : required(document.getArray("files"), "files")) {
        files_.push_back(std::make_shared<const InputFile>(decode_input_file(value)));
      }
    }
    std::vector<Step> steps;
    for (const json::Value &step : required(document.getArray("steps"), "steps")) {
      steps.push_back(decode_step(required(step.getAsObject(), "steps")));
    }
    return {decode_bytes(document.get("root")), std::move(steps), std::move(moves)};
  }

private:
  [[nodiscard]] Step decode_step(const json::Object &fields) const {
    constexpr std::int64_t year_10000 = 253'402'300'800;
    Step step;
    step.kind = decode_enum<StepKind>(fields, "kind", step_kind_names);
    step.directory = decode_bytes(fields.get("directory"));
    step.tool = decode_bytes(fields.get("tool"));
    step.flags = lists_[decode_integer(fields, "flags", std::ssize(lists_))];
    step.environment = lists_[decode_integer(fields, "environment", std::ssize(lists_))];
    step.source = decode_bytes(fields.get("source"));
    step.language = decode_bytes(fields.get("language"));
    step.output = decode_bytes(fields.get("output"));
    step.digest = decode_digest(fields.get("digest"));
    step.started = decode_integer(fields, "started", year_10000);
    step.finished = decode_integer(fields, "finished", year_10000);
    for (const json::Value &value : required(fields.getArray("inputs"), "inputs")) {
      const json::Object &input = required(value.getAsObject(), "inputs");
      const std::size_t position = step.kind == StepKind::Link
                                       ? decode_integer(input, "position", std::ssize(step.flags))
                                       : 0;
      step.inputs.push_back(
          {decode_bytes(input.get("path")), decode_digest(input.get("digest")), position});
    }
    if (has_input_files_) {
      step.start_time_ms = decode_integer(fields, "start_time_ms", year_10000 * std::milli::den);
      step.cpu_time_ms = decode_integer(fields, "cpu_time_ms", year_10000);
      step.may_differ_on_replay = required(fields.getBoolean("may_differ"), "may_differ");
      step.input_files = decode_file_ranges(required(fields.getString("files"), "files"));
    }
    // Version 1 may hold options that write files, which a replay must not.
    return has_input_files_ ? step : remove_file_writing_options(std::move(step));
  }

  [[nodiscard]] InputFiles decode_file_ranges(llvm::StringRef text) const {
    InputFiles files;
    for (std::size_t min_index = 0; !text.empty(); text.consume_front(",")) {
      std::size_t first = 0;
      bool is_invalid = text.consumeInteger(10, first);
      std::size_t last = first;
      is_invalid = is_invalid || (text.consume_front("-") && text.consumeInteger(10, last));
      if (is_invalid || first < min_index || last < first || last >= files_.size()) {
        throw Malformed("'files' of a step is not a list of increasing index ranges");
      }
      append(files, std::span(files_).subspan(first, last - first + 1));
      min_index = last + 1;
    }
    return files;
  }

  /// From 0 up to, and without, `limit`.
  static std::int64_t decode_integer(const json::Object &fields, const char *key,
                                     std::int64_t limit) {
    const std::int64_t value = required(fields.getInteger(key), key);
    return required(value >= 0 && value < limit ? std::optional(value) : std::nullopt, key);
  }

  bool has_input_files_ = false;
  std::vector<Words> lists_;
  InputFiles files_;
};

} // namespace

std::string encode_recording(const Recording &recording) {
  return llvm::formatv("{0:1}\n", json::Value(RecordingEncoder().encode_document(recording)));
}

Recording decode_recording(const std::string &path, std::string_view text) {
  try {
    const json::Value value = parse_json(text);
    const json::Object &document = required(value.getAsObject(), "the recording");
    const std::int64_t version = required(document.getInteger("version"), "version");
    if (version < 1 || version > recording_version) {
      throw Error(
          fmt::format("{}: is a recording of version {}, which needs a newer tare", path, version));
    }
    return RecordingDecoder().decode_document(document, version);
  } catch (const Malformed &damage) {
    throw Error(fmt::format("{}: is damaged: {}. Delete it, and record a clean build", path,
                            damage.what()));
  }
}

} // namespace tare
