#include "elf/relocation_types.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/Object/ELF.h>
#include <llvm/Support/MathExtras.h>

namespace tare::elf {
namespace {

using namespace llvm::ELF;
using enum RelocationKind;
using enum Field;

RelocationMeaning x86_64(std::uint32_t type, Field word) {
  switch (type) {
  case R_X86_64_64:
  case R_X86_64_DTPOFF64:
    return {Absolute, Bits64};
  case R_X86_64_GLOB_DAT:
  case R_X86_64_JUMP_SLOT:
    return {Absolute, word};
  case R_X86_64_32:
  case R_X86_64_32S:
  case R_X86_64_DTPOFF32:
  case R_X86_64_TPOFF32:
    return {Absolute, Bits32};
  case R_X86_64_PC32:
  case R_X86_64_PLT32:
    return {Relative, Bits32};
  case R_X86_64_16:
    return {Absolute, Bits16};
  case R_X86_64_8:
    return {Absolute, Bits8};
  case R_X86_64_PC16:
    return {Relative, Bits16};
  case R_X86_64_PC8:
    return {Relative, Bits8};
  case R_X86_64_PC64:
    return {Relative, Bits64};
  case R_X86_64_GOTOFF64:
    return {Absolute, Bits64};
  case R_X86_64_IRELATIVE:
    return {Resolver, word};
  case R_X86_64_COPY:
    return {Copy, None};
  case R_X86_64_DTPMOD64:
  case R_X86_64_TPOFF64:
  case R_X86_64_GOT64:
  case R_X86_64_GOTPC64:
  case R_X86_64_GOTPCREL64:
  case R_X86_64_GOTPLT64:
  case R_X86_64_PLTOFF64:
  case R_X86_64_SIZE64:
    return {Indirect, Bits64};
  case R_X86_64_TLSDESC_CALL:
    return {Indirect, None};
  default:
    return {Indirect, Bits32};
  }
}

RelocationMeaning x86_32(std::uint32_t type) {
  switch (type) {
  case R_386_32:
  case R_386_GOTOFF:
  case R_386_TLS_LDO_32:
    return {Absolute, Bits32};
  case R_386_PC32:
  case R_386_PLT32:
    return {Relative, Bits32};
  case R_386_16:
    return {Absolute, Bits16};
  case R_386_8:
    return {Absolute, Bits8};
  case R_386_PC16:
    return {Relative, Bits16};
  case R_386_PC8:
    return {Relative, Bits8};
  case R_386_IRELATIVE:
    return {Resolver, Bits32};
  case R_386_COPY:
    return {Copy, None};
  case R_386_TLS_DESC_CALL:
    return {Indirect, None};
  default:
    return {Indirect, Bits32};
  }
}

RelocationMeaning aarch64(std::uint32_t type) {
  switch (type) {
  case R_AARCH64_ABS64:
  case R_AARCH64_GLOB_DAT:
  case R_AARCH64_JUMP_SLOT:
    return {Absolute, Bits64};
  case R_AARCH64_ABS32:
    return {Absolute, Bits32};
  case R_AARCH64_ABS16:
    return {Absolute, Bits16};
  case R_AARCH64_PREL16:
    return {Relative, Bits16};
  case R_AARCH64_GOTPCREL32:
    return {Indirect, Bits32};
  case R_AARCH64_PREL32:
  case R_AARCH64_PLT32:
    return {Relative, Bits32};
  case R_AARCH64_PREL64:
    return {Relative, Bits64};
  case R_AARCH64_CALL26:
  case R_AARCH64_JUMP26:
  case R_AARCH64_CONDBR19:
  case R_AARCH64_TSTBR14:
    return {Branch, Instruction32};
  case R_AARCH64_IRELATIVE:
    return {Resolver, Bits64};
  case R_AARCH64_COPY:
    return {Copy, None};
  default:
    return type >= R_AARCH64_COPY ? RelocationMeaning{Indirect, Bits64}
                                  : RelocationMeaning{Absolute, Instruction32};
  }
}

RelocationMeaning arm(std::uint32_t type) {
  switch (type) {
  case R_ARM_ABS32:
  case R_ARM_TARGET1:
  case R_ARM_GOTOFF32:
  case R_ARM_TLS_LDO32:
    return {Absolute, Bits32};
  case R_ARM_ABS16:
    return {Absolute, Bits16};
  case R_ARM_ABS8:
    return {Absolute, Bits8};
  case R_ARM_THM_ALU_ABS_G0_NC:
  case R_ARM_THM_ALU_ABS_G1_NC:
  case R_ARM_THM_ALU_ABS_G2_NC:
  case R_ARM_THM_ALU_ABS_G3:
    return {Indirect, Bits8};
  case R_ARM_MOVW_PREL_NC:
  case R_ARM_MOVT_PREL:
    return {Indirect, Instruction32};
  case R_ARM_THM_MOVW_PREL_NC:
  case R_ARM_THM_MOVT_PREL:
    return {Indirect, Thumb32};
  case R_ARM_REL32:
  case R_ARM_PREL31:
    return {Relative, Bits32};
  case R_ARM_PC24:
  case R_ARM_CALL:
  case R_ARM_JUMP24:
  case R_ARM_PLT32:
    return {Branch, Instruction32};
  case R_ARM_THM_CALL:
  case R_ARM_THM_JUMP24:
  case R_ARM_THM_JUMP19:
    return {Branch, Thumb32};
  case R_ARM_THM_JUMP11:
  case R_ARM_THM_JUMP8:
    return {Branch, Instruction16};
  case R_ARM_MOVW_ABS_NC:
  case R_ARM_MOVT_ABS:
    return {Absolute, Instruction32};
  case R_ARM_THM_MOVW_ABS_NC:
  case R_ARM_THM_MOVT_ABS:
    return {Absolute, Thumb32};
  case R_ARM_IRELATIVE:
    return {Resolver, Bits32};
  case R_ARM_COPY:
    return {Copy, None};
  case R_ARM_V4BX:
    return {Ignored, None};
  default:
    return {Indirect, Bits32};
  }
}

RelocationMeaning riscv(std::uint32_t type, Field word) {
  switch (type) {
  case R_RISCV_64:
    return {Absolute, Bits64};
  case R_RISCV_JUMP_SLOT:
    return {Absolute, word};
  case R_RISCV_32:
  case R_RISCV_SET32:
    return {Absolute, Bits32};
  case R_RISCV_SET16:
    return {Absolute, Bits16};
  case R_RISCV_SET8:
    return {Absolute, Bits8};
  case R_RISCV_GOT32_PCREL:
    return {Indirect, Bits32};
  case R_RISCV_32_PCREL:
  case R_RISCV_PLT32:
    return {Relative, Bits32};
  case R_RISCV_ADD8:
  case R_RISCV_ADD16:
  case R_RISCV_ADD32:
  case R_RISCV_ADD64:
    return {Add, static_cast<Field>(static_cast<unsigned>(Bits8) + type - R_RISCV_ADD8)};
  case R_RISCV_SUB8:
  case R_RISCV_SUB16:
  case R_RISCV_SUB32:
  case R_RISCV_SUB64:
    return {Subtract, static_cast<Field>(static_cast<unsigned>(Bits8) + type - R_RISCV_SUB8)};
  case R_RISCV_BRANCH:
  case R_RISCV_JAL:
  case R_RISCV_CALL:
  case R_RISCV_CALL_PLT:
    return {Branch, Instruction32};
  case R_RISCV_RVC_BRANCH:
  case R_RISCV_RVC_JUMP:
    return {Branch, Instruction16};
  case R_RISCV_IRELATIVE:
    return {Resolver, word};
  case R_RISCV_COPY:
    return {Copy, None};
  case R_RISCV_RELAX:
  case R_RISCV_ALIGN:
  case R_RISCV_SET6:
  case R_RISCV_SUB6:
  case R_RISCV_SET_ULEB128:
  case R_RISCV_SUB_ULEB128:
    return {Ignored, None};
  default:
    return type <= R_RISCV_TLSDESC ? RelocationMeaning{Indirect, word}
                                   : RelocationMeaning{Absolute, Instruction32};
  }
}

/// On other CPUs only the types that debug and unwind data use are told apart.
RelocationMeaning other(std::uint16_t machine, std::uint32_t type) {
  struct DataTypes {
    std::uint16_t machine;
    std::uint32_t absolute32, absolute64, relative32;
  };
  constexpr std::uint32_t absent = 0;
  static constexpr auto known = std::to_array<DataTypes>({
      {EM_PPC, R_PPC_ADDR32, absent, R_PPC_REL32},
      {EM_PPC64, R_PPC64_ADDR32, R_PPC64_ADDR64, R_PPC64_REL32},
      {EM_S390, R_390_32, R_390_64, R_390_PC32},
      {EM_MIPS, R_MIPS_32, R_MIPS_64, R_MIPS_PC32},
      {EM_LOONGARCH, R_LARCH_32, R_LARCH_64, R_LARCH_32_PCREL},
      {EM_SPARCV9, R_SPARC_UA32, R_SPARC_UA64, R_SPARC_DISP32},
      {EM_68K, R_68K_32, absent, R_68K_PC32},
      {EM_XTENSA, R_XTENSA_32, absent, R_XTENSA_32_PCREL},
      {EM_AVR, R_AVR_32, absent, absent},
      {EM_MSP430, R_MSP430_32, absent, absent},
  });
  for (const DataTypes &types : known) {
    if (types.machine == machine && (type == types.absolute32 || type == types.absolute64)) {
      return {Absolute, type == types.absolute32 ? Bits32 : Bits64};
    }
    if (types.machine == machine && type == types.relative32) {
      return {Relative, Bits32};
    }
  }
  return {Absolute, None};
}

std::int64_t arm_instruction_addend(const Image &image, const Relocation &relocation) {
  Reader site = image.reader_at(relocation.site);
  if (relocation.field == Instruction32) {
    const std::uint32_t word = site.u32();
    return llvm::SignExtend64<16>(((word >> 4) & 0xf000) | (word & 0xfff));
  }
  const std::uint32_t first = site.u16();
  const std::uint32_t second = site.u16();
  return llvm::SignExtend64<16>(((first & 0xf) << 12) | ((first & 0x400) << 1) |
                                ((second & 0x7000) >> 4) | (second & 0xff));
}

} // namespace

RelocationMeaning meaning_of(const Image &image, std::uint32_t type) {
  const Field word = image.word_size == 8 ? Bits64 : Bits32;
  if (type == 0) {
    // R_*_NONE with a symbol is how an object asks for that symbol to be kept.
    return {Indirect, None};
  }
  if (type == llvm::object::getELFRelativeRelocationType(image.machine) ||
      (image.machine == EM_PPC && type == R_PPC_RELATIVE)) {
    return {Base, word};
  }
  switch (image.cpu) {
  case Cpu::X64:
    return x86_64(type, word);
  case Cpu::I386:
    return x86_32(type);
  case Cpu::AArch64:
    return aarch64(type);
  case Cpu::Arm:
    return arm(type);
  case Cpu::RiscV:
    return riscv(type, word);
  case Cpu::Other:
    break;
  }
  return other(image.machine, type);
}

void recover_addend(const Image &image, Relocation &relocation) {
  const Symbol *symbol = relocation.symbol ? &image.symbols[relocation.symbol] : nullptr;
  if (symbol == nullptr || symbol->type != SymbolType::Section) {
    relocation.addend = 0;
    return;
  }
  if (relocation.field != Bits32 || (relocation.kind != Absolute && relocation.kind != Relative)) {
    relocation.kind = Ignored;
    return;
  }
  const bool from_slots = relocation.type == (image.cpu == Cpu::Arm ? std::uint32_t{R_ARM_GOTOFF32}
                                                                    : std::uint32_t{R_386_GOTOFF});
  const std::uint64_t base = relocation.kind == Relative ? image.address_of(relocation.site)
                             : from_slots                ? image.linkage.slots_base
                                                         : 0;
  relocation.addend = llvm::SignExtend64<32>(static_cast<std::uint64_t>(relocation.addend) + base -
                                             image.address_of(symbol->place));
}

std::int64_t stored_addend(const Image &image, const Relocation &relocation) {
  const unsigned width = relocation.field >= Instruction32 ? 4 : width_of(relocation.field);
  if (width == 0 || relocation.kind == Indirect || relocation.kind == Branch ||
      image.bytes_at(relocation.site, width).size() != width) {
    return 0;
  }
  if (relocation.field >= Instruction32) {
    return image.cpu == Cpu::Arm ? arm_instruction_addend(image, relocation) : 0;
  }
  Reader site = image.reader_at(relocation.site);
  if (relocation.kind == Base || relocation.kind == Resolver) {
    return static_cast<std::int64_t>(site.number(width));
  }
  const std::int64_t value = site.signed_number(width);
  return image.cpu == Cpu::Arm && relocation.type == R_ARM_PREL31
             ? llvm::SignExtend64<31>(static_cast<std::uint64_t>(value))
             : value;
}

} // namespace tare::elf
