#include "build/validate/input_index.h"

#include <fmt/core.h>
#include <llvm/ADT/Twine.h>
#include <llvm/BinaryFormat/Magic.h>

namespace tare {
namespace {

bool is_relocatable_object(const std::string &path) {
  llvm::file_magic magic;
  return !llvm::identify_magic(path, magic) &&
         (magic == llvm::file_magic::elf_relocatable || magic == llvm::file_magic::bitcode);
}

std::string resolve_path(const std::string &directory, const std::string &path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::path(directory) / path, ignored);
}

std::string format_input(const LinkerInput &input) {
  return display_name(short_path(input.path), input.member);
}

} // namespace

std::vector<LinkerInput> get_linked_inputs(const Built &link_result) {
  const LinkTrace &trace = link_result.trace;
  std::set<LinkerInput> mapped_inputs;
  if (trace.lists_unextracted_members) {
    for (MappedSection &section : parse_link_map(as_text(map_file(link_result.map_path).bytes))) {
      mapped_inputs.insert(std::move(section.input));
    }
  }
  std::vector<LinkerInput> inputs;
  std::set<LinkerInput> seen;
  for (const LinkerInput &input : trace.inputs) {
    if ((!trace.lists_unextracted_members || input.member.empty() ||
         mapped_inputs.contains(input)) &&
        seen.insert(input).second) {
      inputs.push_back(input);
    }
  }
  return inputs;
}

InputIndex::InputIndex(const Step &link, const Replay &replay, const ScriptPatterns &script,
                       const UnitAnalyses &analyses)
    : link_(link), replay_(replay), script_(script), analyses_(analyses) {
  for (const StepInput &input : link.inputs) {
    add_recorded_input(input);
  }
}

std::string InputIndex::get_recorded_path(const Step &step) {
  return resolve_path("/", step.output.empty() ? step.source_path() : step.output);
}

void InputIndex::add_recorded_input(const StepInput &input) {
  const Recording &recording = replay_.recording();
  const Step *maker = recording.maker_of(input);
  if (is_shared_library(input.path)) {
    return;
  }
  const auto add_object = [&](const LinkerInput &key, const Step *object_maker) {
    InputObject &object = objects_[key];
    object.name = format_input(key);
    object.is_project = true;
    object.is_member = !key.member.empty();
    if (object_maker == nullptr) {
      return;
    }
    for (const Step *unit : object_maker->kind == StepKind::Compile
                                ? std::vector{object_maker}
                                : recording.units_of(*object_maker)) {
      if (std::ranges::count(object.units, unit) == 0) {
        object.units.push_back(unit);
        aliases_.emplace(get_recorded_path(*unit), key);
      }
    }
  };
  const std::string path =
      maker == nullptr ? resolve_path("/", input.path) : get_recorded_path(*maker);
  if (!input.path.empty() && resolve_path("/", input.path) != path) {
    aliases_.emplace(resolve_path("/", input.path), LinkerInput{path, ""});
  }
  if (maker == nullptr || maker->kind != StepKind::Archive) {
    add_object({path, ""}, maker);
    return;
  }
  for (const StepInput &member : maker->inputs) {
    add_object({path, fs::path(member.path).filename()}, recording.maker_of(member));
  }
}

void InputIndex::summarize(InputObject &object, const LinkerInput &file) {
  for (const Step *unit : object.units) {
    if (const auto analysis = analyses_.find(unit); analysis != analyses_.end()) {
      object.summaries.push_back(analysis->second.object);
    }
  }
  if (!object.summaries.empty()) {
    return;
  }
  if (file.member.empty()) {
    object.summaries.push_back(summarize_object(object.name, map_file(file.path), script_));
    return;
  }
  if (!archives_.contains(file.path)) {
    archives_[file.path] = elf::members_of_archive(file.path);
  }
  for (const elf::Member &member : archives_[file.path]) {
    if (fs::path(member.name).filename() == file.member) {
      object.summaries.push_back(summarize_object(object.name, member.file, script_));
    }
  }
}

const InputObject *InputIndex::find_object(const LinkerInput &input, const Built &link_result) {
  const std::scoped_lock lock(mutex_);
  const LinkerInput file{resolve_path(link_.directory, input.path), input.member};
  LinkerInput key = file;
  if (const auto rebuilt = link_result.rebuilt_inputs.find(input.path);
      rebuilt != link_result.rebuilt_inputs.end()) {
    key.path = get_recorded_path(*rebuilt->second);
  }
  if (const auto alias = aliases_.find(key.path);
      alias != aliases_.end() && !objects_.contains(key)) {
    key = {alias->second.path, key.member.empty() ? alias->second.member : key.member};
  }
  if (!objects_.contains(key)) {
    if (input.path.starts_with(replay_.scratch().path()) || !is_file(file.path) ||
        (file.member.empty() && !is_relocatable_object(file.path))) {
      return nullptr;
    }
    objects_[key] = {.name = format_input(key), .is_member = !key.member.empty()};
  }
  InputObject &object = objects_[key];
  if (object.summaries.empty()) {
    summarize(object, file);
  }
  return &object;
}

const InputObject *InputIndex::find_object_by_name(const std::string &name) {
  const std::scoped_lock lock(mutex_);
  const auto entry =
      std::ranges::find_if(objects_, [&](const auto &each) { return each.second.name == name; });
  return entry == objects_.end() ? nullptr : &entry->second;
}

} // namespace tare
