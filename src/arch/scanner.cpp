#include "arch/scanner.h"

#include "arch/aarch64.h"
#include "arch/arm.h"
#include "arch/riscv.h"
#include "arch/x86.h"

namespace tare {

bool can_decode(const Image &image) { return image.cpu != Cpu::Other && !image.big_endian; }

std::unique_ptr<Scanner> make_scanner(const Image &image, bool with_calls) {
  switch (can_decode(image) ? image.cpu : Cpu::Other) {
  case Cpu::X64:
  case Cpu::I386:
    return make_x86_scanner(image, with_calls);
  case Cpu::AArch64:
    return make_aarch64_scanner(image);
  case Cpu::Arm:
    return make_arm_scanner(image);
  case Cpu::RiscV:
    return make_riscv_scanner(image);
  case Cpu::Other:
    break;
  }
  return nullptr;
}

bool is_code_padding(const Image &image, Bytes bytes) {
  if (image.cpu == Cpu::X64 || image.cpu == Cpu::I386) {
    return is_x86_padding(bytes);
  }
  // The halfwords of zeros, of the no-ops of each CPU, and of the traps that lld fills with.
  static constexpr auto fill =
      std::to_array<std::uint16_t>({0x0000, 0x201f, 0xd503, 0xbf00, 0x46c0, 0xf3af, 0x8000, 0xf000,
                                    0xe320, 0xe1a0, 0x0001, 0x0013, 0x6000, 0x0707, 0xd4d4});
  for (Reader halves(bytes.subspan(bytes.size() % 2), image.big_endian); !halves.done();) {
    if (std::ranges::find(fill, halves.u16()) == fill.end()) {
      return false;
    }
  }
  return true;
}

std::vector<std::uint64_t> stub_starts(const Image &image, SectionId section) {
  const Section &stubs = image.sections[section];
  if (image.cpu == Cpu::Arm && !stubs.bytes.empty()) {
    return arm_stub_starts(stubs.bytes);
  }
  // Static executables have eight-byte entries without saying so.
  const bool short_x86 = image.cpu <= Cpu::I386 && stubs.bytes.size() >= 8 &&
                         stubs.bytes[6] == 0x66 && stubs.bytes[7] == 0x90;
  const std::uint64_t size = stubs.entry_size == 8 || short_x86 ? 8 : 16;
  std::vector<std::uint64_t> starts;
  for (std::uint64_t start = 0; start < stubs.bytes.size(); start += size) {
    starts.push_back(start);
  }
  return starts;
}

void clear_field(const Image &image, std::span<std::uint8_t> bytes, Field field) {
  if (field < Field::Instruction16) {
    std::ranges::fill(bytes.first(std::min<std::size_t>(width_of(field), bytes.size())), 0);
    return;
  }
  const unsigned width = field == Field::Instruction16 ? 2 : 4;
  if (bytes.size() < width) {
    return;
  }
  const auto word = static_cast<std::uint32_t>(Reader(bytes, false).number(width));
  const std::uint32_t mask = image.cpu == Cpu::AArch64 ? aarch64_address_bits(word)
                             : image.cpu == Cpu::Arm   ? arm_address_bits(word, field)
                                                       : riscv_address_bits(word);
  for (unsigned byte = 0; byte < width; ++byte) {
    bytes[byte] &= static_cast<std::uint8_t>(~mask >> (8 * byte));
  }
}

} // namespace tare
