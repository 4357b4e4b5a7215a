// The target that is being shrunk, and what its build and toolchain allow.
#pragma once

#include "build/baseline.h"
#include "build/validate/unit_constraints.h"
#include "build/validate/validator.h"

namespace tare {

struct ShrinkTarget {
  const RecordedTarget &recorded;
  Baseline baseline;
  std::unique_ptr<LinkValidator> validator;
  std::map<const Step *, UnitConstraints> constraints;
  std::string project_level; ///< The -O option in force in the units that have none of their own.
  bool is_clang = false;
  bool has_own_script = false; ///< Its link has a script, or addresses, of its own.
  bool has_version_script = false;
  bool is_direct_link = false; ///< It calls the linker without a compiler driver.
  /// It has --wrap for a function that it defines. Which calls that catches depends on the linker,
  /// and GCC's LTO bypasses it.
  bool wraps_own_function = false;

  /// Throws Error, as a refusal, unless an unchanged replay reproduces the whole file.
  ShrinkTarget(const RecordedTarget &target, Replay &replay);

  [[nodiscard]] const Step &get_link() const { return *recorded.step; }
  [[nodiscard]] const LinkedFile &get_file() const { return validator->get_original_file(); }
  [[nodiscard]] const Image &get_image() const { return get_file().image; }
  [[nodiscard]] const LinkManifest &get_manifest() const {
    return validator->get_original_manifest();
  }
  [[nodiscard]] bool has_entry(ManifestField field, const std::string &key) const {
    return get_manifest().find_value(field, key) != nullptr;
  }
  [[nodiscard]] bool is_library() const { return get_image().kind == ImageKind::SharedLibrary; }
  [[nodiscard]] bool is_x86() const { return get_image().cpu <= Cpu::I386; }
  template <class Predicate> [[nodiscard]] bool has_unit(Predicate predicate) const {
    return std::ranges::any_of(baseline.units, [&](const Step *unit) { return predicate(*unit); });
  }
  /// Why the unwind tables must stay even if the user would trade them; empty if they need not.
  [[nodiscard]] std::string find_unwind_requirement() const;
  /// Why the link must stay lazy unless the user trades that; empty if it need not.
  [[nodiscard]] std::string find_lazy_binding_requirement() const;
};

} // namespace tare
