// Extracts the manifests of one target's links, and compares each candidate with the original.
#pragma once

#include "build/validate/input_fields.h"

namespace tare {

using SymbolNames = std::map<std::string, std::string, std::less<>>;

struct Validation {
  LinkManifest manifest;
  ManifestDifferences violations;
  std::uint64_t loaded_bytes = 0;
};

/// Safe to share between threads.
class LinkValidator {
public:
  /// `original` is an unchanged, traced replay of `link`. `analyses` may be empty, and then the
  /// `used` attribute is not checked. Throws Error if a file is malformed.
  LinkValidator(const Step &link, const Built &original, Replay &replay, ScriptPatterns script,
                UnitAnalyses analyses);

  /// `candidate` is a traced link. `original_names` maps each symbol that it renames back to the
  /// original's name. Throws Error if a file is malformed.
  Validation validate_candidate(const Built &candidate, const AllowedChanges &allowed_changes,
                                const SymbolNames &original_names = {});

  [[nodiscard]] const LinkedFile &get_original_file() const { return original_file_; }
  [[nodiscard]] const LinkManifest &get_original_manifest() const { return original_manifest_; }
  [[nodiscard]] const ScriptPatterns &get_script() const { return script_; }
  [[nodiscard]] const UnitAnalyses &get_analyses() const { return analyses_; }
  /// The object of an Input entry, or null.
  const InputObject *find_input(const std::string &name) {
    return index_.find_object_by_name(name);
  }
  /// The units whose recorded objects define a symbol, local ones included.
  [[nodiscard]] std::vector<const Step *> find_defining_units(std::string_view symbol) const;

private:
  InputObjects get_inputs(const Built &link_result);
  LinkManifest extract_manifest(const Built &link_result, const LinkedFile &file);

  ScriptPatterns script_;
  UnitAnalyses analyses_;
  InputIndex index_;
  LinkedFile original_file_;
  NameSet project_symbols_;
  NameSet used_symbols_;
  NameSet library_exports_;
  bool checks_interposable_constants_ = false;
  bool checks_interposable_functions_ = false;
  bool needs_call_graph_ = false;
  LinkManifest original_manifest_;
};

} // namespace tare
