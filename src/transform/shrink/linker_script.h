// Generates a linker script that removes the page padding between segments.
#pragma once

#include "base/words.h"
#include "model/image.h"

namespace tare {

struct Step;

/// The first characters of a generated script.
constexpr std::string_view linker_script_header = "/* Written by tare shrink";

/// The properties of the candidate link that determine its script.
struct LinkerScriptOptions {
  bool uses_lld = false; ///< Otherwise GNU ld.
  bool is_position_independent = false;
  bool has_entry_option = false;
  bool allows_data_in_code_pages = false; ///< Without it, executable pages map no allocated data.
  bool allows_shared_segment = false;     ///< Constants may be in the executable PT_LOAD.
  bool keeps_address_order = false; ///< The program compares addresses with `_end` or the like.
  bool keeps_input_order = false;   ///< Otherwise data is sorted by alignment.
  /// If set, the code is not last, and these read-only output sections follow it.
  std::optional<Words> sections_after_code;
  bool has_relro = false;
  bool binds_now = false;
  bool keeps_eh_frame = true;
  bool keeps_eh_frame_hdr = true;
  bool keeps_comment_section = false;
  bool merges_plt_into_text = false;  ///< The link has --no-ld-generated-unwind-info.
  bool discards_startup_code = false; ///< The link has -init=0 and -fini=0.
};

/// Whether a script can replace the default one in `link`, which produced `original`.
bool supports_linker_script(const Image &original, const Step &link);

/// `original` must have its symbols.
std::string generate_linker_script(const Image &original, const LinkerScriptOptions &options);

/// The driver flags that the link needs besides --script.
Words get_linker_script_flags(const LinkerScriptOptions &options);

} // namespace tare
