// What Clang finds out about a project's header objects, as plain tables that span its units.
#pragma once

#include "base/files.h"
#include "base/words.h"
#include "source/digest.h"
#include "source/file_text.h"

#include <optional>
#include <unordered_set>

namespace tare::fix {

/// Names one thing in every unit that sees it.
using Key = Digest;

struct Spot {
  const FileText *file = nullptr; ///< Null outside the project.
  Index offset = 0;

  explicit operator bool() const { return file != nullptr; }
  bool operator==(const Spot &) const = default;
  std::strong_ordering operator<=>(const Spot &other) const;
  [[nodiscard]] Index line() const { return file->line_at(offset); }
  /// `file:line`
  [[nodiscard]] std::string where() const;
};

/// Something that the code does, and where.
struct Deed {
  Spot spot;
  std::string what;
  auto operator<=>(const Deed &) const = default;
  [[nodiscard]] std::string told() const;
};

struct Change {
  Span bytes;
  std::string text;
  bool operator==(const Change &) const = default;
};

enum class Shape : std::uint8_t { Scalar, Data, Constructed, Function };

/// Where the parts of a definition stand in its header.
struct Spelling {
  Span whole;              ///< Without the semicolon.
  Span alignment;          ///< An `alignas` in front of that.
  Index initialiser = 0;   ///< Where its `=`, its bracket or a function's body starts.
  Span type;               ///< Without qualifiers and bounds; empty if it is not that plain.
  std::string deduced;     ///< What `auto`, or a bare template name, stands for.
  std::uint64_t bound = 0; ///< Of an array.
  Words scopes;            ///< Such as `namespace app`, outermost first.
  bool is_static = false;
  bool defines_type = false;
  /// For `std::string`s made of literals: what leaves just the literals.
  std::optional<std::vector<Change>> to_literals;
};

/// A variable or function that a header defines with internal linkage.
struct Object {
  Key key = 0;
  std::string name;   ///< With its scope.
  std::string symbol; ///< As `plain_symbol` gives it.
  Spot place;         ///< Of its name.
  Shape shape = Shape::Data;
  std::uint64_t size = 0;
  Digest value = 0; ///< Of its type, and of all that its initialiser or body comes to.
  bool is_constant_expression = false;
  std::string fault;          ///< Why one copy cannot serve all units.
  std::string stays_local;    ///< Why it cannot have external linkage.
  std::string unedited;       ///< Why its text cannot be changed.
  std::set<Key> dependencies; ///< The header objects that it refers to.
  Spelling spelling;

  std::map<Index, Index> positions; ///< By unit: how many header objects come before it.
  std::map<Digest, Index> values;   ///< The first unit with each.
  std::set<Index> users;            ///< The units that would need its definition.
  std::set<Index> keepers;          ///< Those that cannot do with just its value.
};

struct Cost {
  std::uint64_t copies = 0;
  std::uint64_t bytes = 0; ///< What all copies but one take, in the file or in memory.
};

/// How one use stays the same when a `std::string` gets another type.
struct Adaptation {
  std::vector<Change> changes;
  bool makes_temporary = false; ///< Where there was no copy before.
  bool operator==(const Adaptation &) const = default;
};

struct Use {
  std::optional<Adaptation> as_view;
  std::optional<Adaptation> as_pointer;
  std::set<Key> parameters; ///< Those that get it by reference.
  bool needs_constant = false;
};

using Edge = std::pair<Key, Key>;

/// Who calls, or mentions, whom. A variable stands for its initialiser and destructor.
struct Calls {
  std::vector<Edge> direct;
  std::vector<Edge> indirect; ///< Through a node for each signature or virtual name.
  std::map<Key, Deed> effects;
  std::unordered_set<Key> defined;
  std::map<Key, Deed> unseen;   ///< The project's functions that a unit calls and lacks.
  std::map<Key, Deed> starters; ///< What runs before or after `main`.
};

/// A place that may hold an address. Its kind is in the low bits of its key.
enum class Cell : std::uint8_t { Local, Parameter, Stored, Address };
constexpr Key cell(Cell kind, Key key) { return (key << 2) | static_cast<Key>(kind); }
constexpr Cell kind_of(Key key) { return static_cast<Cell>(key & 3); }
using Cells = std::vector<Key>;

struct Comparison {
  Spot spot;
  Cells left;
  Cells right;
  bool spans_range = false; ///< It takes a distance, or ends a loop that steps one side.
  auto operator<=>(const Comparison &) const = default;
};

/// Where addresses go, whatever the order of the statements.
struct Flows {
  std::vector<Edge> edges;
  std::set<Comparison> comparisons;
  std::map<Key, Deed> keyed;  ///< Cells whose address becomes a number or a key.
  std::map<Key, Deed> opened; ///< Cells whose const is cast away.
  std::set<Key> dispatched;   ///< Parameters of calls whose function is chosen at run time.
  std::map<Key, Key> unseen;  ///< Parameters of functions without a body, with the function.
  /// From a cell that is stored in an object of some type to the `get_representation_cell` of that
  /// type, which flows wherever a pointer to such an object goes after a cast.
  std::vector<Edge> representations;
  std::map<Key, Deed> byte_reads; ///< Cells whose pointee is read as untyped bytes.
  /// Cells that a library's clients can read, with the declarations that give them access.
  std::map<Key, std::set<Deed>> exported;
};

/// The declarations of a translation unit that unrecorded code can link to.
enum class ExportScope : std::uint8_t { None, DefaultVisibility, ExternalLinkage };

/// With local variables replaced by what flows into them, since their keys hold in one unit only.
Flows without_locals(Flows flows);

struct Facts {
  std::map<Key, Object> objects;
  std::map<Key, std::map<Spot, Use>> uses;
  /// Where the name of some header object is written, and is known to be a use or something else.
  std::set<Spot> explained;
  std::map<std::string, std::set<Spot>> other_definitions; ///< By symbol, and declarations too.
  Calls calls;
  Flows flows;
  std::map<Index, std::string> errors; ///< By unit.
  std::map<Index, unsigned> standards; ///< By unit: the last year that matters to a remedy.
  std::set<Index> in_c;

  /// The result is the same in whatever order units come.
  void absorb(Facts unit);
  void add_use(Key object, Spot spot, Use use);
  [[nodiscard]] const std::map<Spot, Use> &uses_of(const Object &object) const;
  /// Among the units that define it.
  [[nodiscard]] unsigned oldest_standard(const Object &object) const;
};

/// Keeps the earlier of two deeds.
void note(std::map<Key, Deed> &deeds, Key key, Deed deed);

} // namespace tare::fix
