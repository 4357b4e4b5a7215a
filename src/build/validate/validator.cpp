#include "build/validate/validator.h"

#include "base/names.h"
#include "build/arguments.h"
#include "build/measure.h"
#include "build/validate/call_checks.h"
#include "build/validate/call_graph.h"
#include "build/validate/header_fields.h"
#include "build/validate/loader_fields.h"
#include "build/validate/placement_fields.h"
#include "build/validate/symbol_fields.h"
#include "elf/debug_file.h"
#include "elf/symbols.h"

#include <fmt/core.h>

namespace tare {
namespace {

NameSet read_library_exports(const Step &link, const Built &link_result) {
  NameSet exports;
  for (const LinkerInput &input : get_linked_inputs(link_result)) {
    if (const std::string path = path_from(link.directory, input.path);
        is_shared_library(path) && elf::is_elf(map_file(path).bytes)) {
      elf::ElfFile library = elf::open_elf_at(path);
      elf::read_symbols(library, nullptr);
      for (const Symbol &symbol : library.image.symbols) {
        if (symbol.exported()) {
          exports.emplace(symbol.name);
        }
      }
    }
  }
  return exports;
}

} // namespace

LinkValidator::LinkValidator(const Step &link, const Built &original, Replay &replay,
                             ScriptPatterns script, UnitAnalyses analyses)
    : script_(std::move(script)), analyses_(std::move(analyses)),
      index_(link, replay, script_, analyses_), original_file_(read_linked_file(original.path)),
      project_symbols_(find_project_symbols(get_inputs(original))) {
  // mold's LTO and section GC can remove the target of an alias, which then has address 0.
  for (const std::string &assignment : linker_values(link, {"defsym"})) {
    used_symbols_.insert(assignment.substr(assignment.find('=') + 1));
  }
  for (const auto &[unit, analysis] : analyses_) {
    used_symbols_.insert(analysis.used_symbols.begin(), analysis.used_symbols.end());
    // GCC never binds a call of an interposable function. Clang does whenever it inlines one.
    checks_interposable_functions_ =
        checks_interposable_functions_ ||
        (original_file_.image.kind == ImageKind::SharedLibrary && replay.is_clang(*unit) &&
         !has_word(unit->flags, "-fno-semantic-interposition"));
  }
  // Both fold the value of a constant whose definition they see.
  checks_interposable_constants_ =
      original_file_.image.kind == ImageKind::SharedLibrary && !analyses_.empty();
  needs_call_graph_ = checks_interposable_constants_ ||
                      std::ranges::any_of(original_file_.image.symbols, [](const Symbol &symbol) {
                        return is_hardening_function(without_version(symbol.name));
                      });
  // A program does not link with an unresolved import, but a library does.
  if (original_file_.image.kind == ImageKind::SharedLibrary) {
    library_exports_ = read_library_exports(link, original);
  }
  original_manifest_ = extract_manifest(original, original_file_);
}

InputObjects LinkValidator::get_inputs(const Built &link_result) {
  InputObjects inputs;
  for (const LinkerInput &input : get_linked_inputs(link_result)) {
    if (const InputObject *object = index_.find_object(input, link_result)) {
      inputs.push_back(object);
    }
  }
  return inputs;
}

LinkManifest LinkValidator::extract_manifest(const Built &link_result, const LinkedFile &file) try {
  const std::vector<MappedSection> map =
      parse_link_map(as_text(map_file(link_result.map_path).bytes));
  if (map.empty() && !file.image.by_address.empty()) {
    throw Error("the linker wrote a map in an unknown format, so its result cannot be validated",
                Exit::Refused);
  }
  LinkManifest manifest;
  add_input_fields(get_inputs(link_result), project_symbols_, file, manifest);
  add_header_fields(file, script_, manifest);
  add_loader_fields(file, manifest);
  add_symbol_fields(
      file,
      [&](const std::string &name) {
        return file.image.kind != ImageKind::SharedLibrary || library_exports_.contains(name);
      },
      manifest);
  add_used_symbols(file, used_symbols_, manifest);
  // A map lies beside the file that it describes, which may be that of an auxiliary link.
  const std::string mapped_path =
      fs::path(link_result.map_path).replace_filename(fs::path(link_result.path).filename());
  const std::optional<LinkedFile> auxiliary_file =
      mapped_path == link_result.path ? std::nullopt : std::optional(read_linked_file(mapped_path));
  add_placement_fields(
      auxiliary_file ? *auxiliary_file : file, map, script_,
      [&](const LinkerInput &input) {
        const InputObject *object = index_.find_object(input, link_result);
        return object == nullptr ? "" : object->name;
      },
      manifest);
  if (needs_call_graph_) {
    manifest.calls = build_call_graph(file.image, checks_interposable_constants_,
                                      checks_interposable_functions_);
  }
  return manifest;
} catch (const Malformed &error) {
  throw Error(fmt::format("{}: {}", link_result.path, error.what()));
}

Validation LinkValidator::validate_candidate(const Built &candidate,
                                             const AllowedChanges &allowed_changes,
                                             const SymbolNames &original_names) {
  LinkedFile file = read_linked_file(candidate.path);
  for (Symbol &symbol : file.image.symbols) {
    if (const auto entry = original_names.find(stable_name(symbol.name));
        entry != original_names.end() && !symbol.dynamic) {
      symbol.name = entry->second;
    }
  }
  Validation validation{extract_manifest(candidate, file), {}, loaded_bytes_of(file.image)};
  validation.violations = find_violations(original_manifest_, validation.manifest, allowed_changes);
  return validation;
}

std::vector<const Step *> LinkValidator::find_defining_units(std::string_view symbol) const {
  std::vector<const Step *> units;
  for (const auto &[unit, analysis] : analyses_) {
    if (analysis.object.defines(symbol)) {
      units.push_back(unit);
    }
  }
  return units;
}

} // namespace tare
