// One binary, normalised from its container format, class and byte order.
#pragma once

#include "base/memory.h"
#include "model/place.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tare {

using SegmentId = Id<struct Segment>;
using SymbolId = Id<struct Symbol>;
using GroupId = Id<struct Group>;

enum class ImageKind : std::uint8_t {
  Executable,
  SharedLibrary,
  Object,
  Filler, ///< An archive's own bytes, or a member that holds no machine code.
};

enum class Cpu : std::uint8_t { X64, I386, AArch64, Arm, RiscV, Other };

/// What bytes are for. These are the rows of the `kind` view.
enum class Content : std::uint8_t {
  Code,
  Constants,
  Data,
  Zeroed,
  Relocations,
  Unwind,
  Symbols,
  Debug,
  Headers,
  Padding,
  Unknown,
};

/// Sections whose inner structure a later stage relies on.
enum class Role : std::uint8_t {
  None,
  Stubs,           ///< Jumps to other modules (the PLT).
  Slots,           ///< Addresses filled in by the linker or loader (the GOT).
  Initialisers,    ///< Pointers to functions that run at start-up.
  Finalisers,      ///< Pointers to functions that run at exit.
  ExceptionTables, ///< Per-function tables that unwind entries point to.
  Note,
};

/// Sections tile the file and the loaded image. Headers and gaps are synthetic sections.
struct Section {
  std::string_view name;
  Bytes bytes; ///< Empty for zeroed data.
  std::uint64_t size = 0;
  /// How many leading bytes count in the file and in memory.
  Sizes counted;
  std::uint64_t offset = 0;
  /// An object's sections get made-up addresses, so that one lookup serves every kind of image.
  std::uint64_t address = 0;
  std::uint64_t alignment = 1;
  std::uint64_t entry_size = 0;
  SegmentId segment;
  GroupId group;
  SectionId follows; ///< The section that this one is kept or dropped with.
  Content content = Content::Headers;
  Role role = Role::None;
  bool synthetic : 1 = false;
  bool allocated : 1 = false;
  bool writable : 1 = false; ///< By the program: data that only the loader writes is not.
  bool thread_local_storage : 1 = false;
  bool mergeable : 1 = false;
  bool strings : 1 = false;
  bool compressed : 1 = false;
  bool retained : 1 = false; ///< Marked so that the linker never drops it.

  /// Whether it holds the program's own functions and variables, as opposed to tables about them.
  [[nodiscard]] bool holds_blocks() const {
    return allocated && (content <= Content::Zeroed || role == Role::ExceptionTables);
  }
  [[nodiscard]] Sizes sizes_of(std::uint64_t start, std::uint64_t length) const {
    const auto within = [&](std::uint64_t limit) {
      return std::min(start + length, limit) - std::min(start, limit);
    };
    return {within(counted.file), within(counted.memory)};
  }
};

struct Segment {
  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t address = 0;
  std::uint64_t load_address = 0; ///< Where it is stored, which in firmware is flash.
  std::uint64_t alignment = 1;
  Sizes sizes;
  bool writable = false;
  bool executable = false;
};

enum class SymbolType : std::uint8_t {
  Label,
  Function,
  Object,
  Section,
  File,
  CodeMarker, ///< Arm, AArch64 and RISC-V mark where instructions and data alternate.
  ThumbMarker,
  DataMarker,
};
enum class Binding : std::uint8_t { Global, Unique, Weak, Local };
enum class Visibility : std::uint8_t { Default, Internal, Hidden, Protected };

struct Symbol {
  std::string_view name;
  Place place; ///< Nowhere for undefined and absolute symbols.
  std::uint64_t size = 0;
  SymbolId file; ///< For a local symbol, the File symbol that it stands under.
  SymbolType type = SymbolType::Label;
  Binding binding = Binding::Local;
  Visibility visibility = Visibility::Default;
  bool undefined : 1 = false;
  bool dynamic : 1 = false; ///< From the loader's table: an import or an export.
  bool thumb : 1 = false;
  bool common : 1 = false;

  [[nodiscard]] bool exported() const { return dynamic && !undefined && binding != Binding::Local; }
};

/// An array in the file with one fixed-size entry for each of a run of symbols.
struct SymbolArray {
  Place start;
  std::uint32_t entry_size = 0;
  IdRange<SymbolId> symbols;
  SectionId names; ///< The string table that the entries point into, if they do.
};

/// The bits at a reference's site that encode its target.
enum class Field : std::uint8_t {
  None,
  Bits8,
  Bits16,
  Bits32,
  Bits64,
  Instruction16, ///< Spread over an instruction's immediates; the CPU's scanner knows which bits.
  Instruction32,
  Thumb32,
};

/// The width of a field that holds a plain number; 0 for the others.
constexpr unsigned width_of(Field field) {
  return field >= Field::Bits8 && field <= Field::Bits64
             ? 1U << (static_cast<unsigned>(field) - static_cast<unsigned>(Field::Bits8))
             : 0;
}

constexpr Field field_of_width(unsigned width) {
  return static_cast<Field>(static_cast<int>(Field::Bits8) + std::countr_zero(width));
}

enum class RelocationKind : std::uint8_t {
  Ignored,  ///< A hint that names no target.
  Absolute, ///< Symbol plus addend.
  Relative, ///< Symbol plus addend, less the site's address.
  Branch,
  Indirect, ///< Reaches the symbol through a slot or thread-local storage.
  Base,     ///< Load address plus addend: the kind that packing shrinks.
  Resolver, ///< Like Base, but the loader calls the target.
  Copy,
  Add,
  Subtract,
};

struct Relocation {
  Place site;
  std::int64_t addend = 0;
  SymbolId symbol;
  std::uint32_t entry = 0; ///< Its index in the table; packed relocations share an entry.
  std::uint16_t type = 0;  ///< The format's own number.
  RelocationKind kind = RelocationKind::Ignored;
  Field field = Field::None;
};

struct RelocationTable {
  SectionId section;
  SectionId target; ///< The section that a static table applies to. None for the loader's.
  std::uint32_t entry_size = 0; ///< 0 where entries vary in size.
  bool packed = false;
  std::vector<Relocation> relocations; ///< Sorted by site.
};

/// What a pointer refers to: a symbol where a relocation names one, otherwise just a place.
struct Target {
  Place place;
  SymbolId symbol;
  explicit operator bool() const { return place || symbol; }
};

/// How to unwind one function.
struct UnwindEntry {
  Place entry;
  std::uint32_t entry_size = 0;
  Place function;
  std::uint64_t function_size = 0; ///< 0 if it runs up to the next function.
  Place exception_table;
  Target personality;
  Place index_entry; ///< Its row in the lookup table, if there is one.
};
constexpr std::uint32_t unwind_index_entry_size = 8;

/// Sections that the linker keeps or drops together.
struct Group {
  std::string_view signature;
  SectionId section;
  bool folded = false; ///< Only the first group with this signature is linked (COMDAT).
};

/// What the loader is told.
struct Linkage {
  std::string_view interpreter;
  std::string_view soname;
  std::vector<std::string_view> needed;
  std::string_view library_path;           ///< Where its own libraries are looked for.
  std::string_view inherited_library_path; ///< The older form, which serves their libraries too.
  std::uint64_t init = 0;
  std::uint64_t fini = 0;
  std::uint64_t slots_base =
      0; ///< The GOT, which position-independent i386 and Arm code counts from.
  std::uint64_t global_pointer = 0; ///< What RISC-V code reaches small data from.
  bool dynamic = false;
  bool binds_now = false;
  bool read_only_after_relocation = false;
  std::uint64_t protected_start = 0; ///< What becomes read-only then.
  std::uint64_t protected_end = 0;
  bool relocates_code = false;
  bool unpacks_relocations = false;
  std::optional<bool> executable_stack;
};

/// The path, followed by the archive member in parentheses if there is one.
std::string display_name(const std::string &path, const std::string &member);

struct Image {
  std::string path;
  std::string member; ///< Its name in the archive at `path`, if that is one.
  std::uint64_t member_offset = 0;
  SharedBytes file;
  ImageKind kind = ImageKind::Filler;
  Cpu cpu = Cpu::Other;
  std::uint16_t machine = 0; ///< The format's own number for the CPU.
  std::string_view cpu_name;
  std::uint8_t word_size = 8;
  bool big_endian = false;
  bool position_independent = false;
  bool has_section_headers = false;
  std::uint64_t entry = 0;
  std::uint64_t thread_local_base = 0;
  Bytes build_id;
  Linkage linkage;

  Table<SectionId, Section> sections;
  Table<SegmentId, Segment> segments;
  /// Allocated sections with their start, sorted, without thread-local zeroed data.
  std::vector<std::pair<std::uint64_t, SectionId>> by_address;

  Table<SymbolId, Symbol> symbols;
  std::vector<SymbolArray> symbol_arrays;
  bool has_symbol_table = false; ///< The full one, here or in the debug file.
  Table<GroupId, Group> groups;
  std::vector<RelocationTable> relocation_tables;
  Table<SectionId, std::uint32_t> table_applied_to; ///< One more than the index; 0 for none.
  std::vector<UnwindEntry> unwind;                  ///< Sorted by function.

  [[nodiscard]] bool linked() const { return kind <= ImageKind::SharedLibrary; }
  [[nodiscard]] Sizes sizes() const;
  [[nodiscard]] std::string display_name() const { return tare::display_name(path, member); }
  [[nodiscard]] SectionId section_named(std::string_view name) const;
  [[nodiscard]] const Section &section_of(Place place) const { return sections[place.section()]; }
  [[nodiscard]] Place end_of(SectionId id) const { return {id, sections[id].size}; }
  [[nodiscard]] std::uint64_t address_of(Place place) const {
    return section_of(place).address + place.offset();
  }
  /// Nowhere, if no section holds the address.
  [[nodiscard]] Place place_at(std::uint64_t address) const;
  /// The same, except that a pointer just past the end of a section still points into it.
  [[nodiscard]] Place place_pointed_to(std::uint64_t address) const;
  /// Where a thread-local variable is, given its offset in each thread's storage.
  [[nodiscard]] Place thread_local_place(std::uint64_t offset_in_storage) const;
  /// As many of the bytes as the file holds.
  [[nodiscard]] Bytes bytes_at(Place place, std::uint64_t size) const;
  [[nodiscard]] Reader reader_at(Place place) const {
    return {section_of(place).bytes, big_endian, place.offset()};
  }
  /// The table of static relocations for a section, or null.
  [[nodiscard]] const RelocationTable *table_for(SectionId section) const;
  /// The static relocations that apply to a section.
  [[nodiscard]] std::span<const Relocation> relocations_in(SectionId section) const;
  /// The relocations of one kind that the loader applies.
  [[nodiscard]] std::vector<const Relocation *> loader_relocations(RelocationKind wanted) const;
  /// Where a relocation points. `bias` undoes an addend that counts from the end of an instruction.
  [[nodiscard]] Target target_of(const Relocation &relocation, std::int64_t bias = 0) const;
};

} // namespace tare
