// Finds the addresses that machine code uses. There is one scanner for each CPU.
#pragma once

#include "model/reference.h"

#include <memory>

namespace tare {

/// An address that an instruction forms.
struct Operand {
  std::uint64_t site = 0; ///< The address of the field that encodes it.
  std::uint64_t target = 0;
  Field field = Field::None;
  Use use = Use::Address;
  bool guessed = false;
  /// Where the address counts from, such as the instruction's end, less the site.
  std::int32_t base_distance = 0;
  bool indexed = false; ///< A scaled index is added to it, so it may lie far from what it reaches.
};

/// One function, or a stretch of code with no known bounds.
struct Code {
  Place start;
  std::uint64_t address = 0;
  Bytes bytes;
  bool thumb = false;
  bool guess_thumb = false; ///< No symbol tells whether it is Thumb code.
};

/// Only for the thread that made it.
class Scanner {
public:
  Scanner() = default;
  Scanner(const Scanner &) = delete;
  Scanner &operator=(const Scanner &) = delete;
  virtual ~Scanner() = default;

  /// Appends the operands of `code`; branches within it may be left out. Returns whether the code
  /// runs on past its end, as hand-written functions sometimes do.
  virtual bool scan(const Code &code, std::vector<Operand> &operands) = 0;
};

/// Null if tare cannot decode the image's CPU. Without `with_calls`, it may leave calls out.
std::unique_ptr<Scanner> make_scanner(const Image &image, bool with_calls);
bool can_decode(const Image &image);

/// Whether bytes between functions are only what a linker or assembler aligns code with.
bool is_code_padding(const Image &image, Bytes bytes);

/// The offsets at which the entries of a section of stubs (a PLT) start.
std::vector<std::uint64_t> stub_starts(const Image &image, SectionId section);

/// Clears the bits of a field that encode its target, so that code can be compared.
void clear_field(const Image &image, std::span<std::uint8_t> bytes, Field field);

} // namespace tare
