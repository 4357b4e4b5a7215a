#include "base/name_growth.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/ItaniumDemangle.h>
#include <llvm/Support/Allocator.h>

#include <cmath>
#include <numeric>

namespace tare {
namespace {

namespace itanium = llvm::itanium_demangle;

/// The parsers recurse for each level of nesting, so this bounds their stack.
constexpr std::size_t longest_name = 1 << 14;
constexpr double largest_growth = 1 << 24;

struct NodeArena {
  llvm::BumpPtrAllocator storage;

  void reset() {}
  template <class Node, class... Fields> Node *makeNode(Fields &&...fields) {
    return new (storage.Allocate<Node>()) Node(std::forward<Fields>(fields)...);
  }
  void *allocateNodeArray(std::size_t size) {
    return static_cast<void *>(storage.Allocate<void *>(size));
  }
};

/// About how many bytes a parsed name prints as. Each shared node is measured once.
class PrintedSize {
public:
  double of(const itanium::Node *node) {
    if (node == nullptr) {
      return 0;
    }
    // The printer stops at a cycle too.
    if (const auto [known, added] = sizes_.try_emplace(node, 0); !added) {
      return known->second;
    }
    double size = 1;
    node->visit([&]<class Kind>(const Kind *typed) {
      if constexpr (std::is_same_v<Kind, itanium::ForwardTemplateReference>) {
        size += of(typed->Ref);
      } else {
        typed->match([&](const auto &...fields) { size += (of(fields) + ... + 0); });
      }
      if constexpr (std::is_same_v<Kind, itanium::ParameterPack>) {
        typed->match([&](itanium::NodeArray all) { pack_ = std::max(pack_, all.size()); });
      }
    });
    // Its pattern is printed once for each element of a pack.
    const bool repeats = node->getKind() == itanium::Node::KParameterPackExpansion;
    return sizes_[node] = size * static_cast<double>(repeats ? pack_ : 1);
  }

private:
  template <class Field> double of(const Field &field) {
    if constexpr (std::is_pointer_v<Field>) {
      return of(static_cast<const itanium::Node *>(field));
    } else if constexpr (std::is_same_v<Field, itanium::NodeArray>) {
      return std::transform_reduce(field.begin(), field.end(), 0.0, std::plus(),
                                   [&](const itanium::Node *node) { return of(node); });
    } else if constexpr (std::is_same_v<Field, std::string_view>) {
      return static_cast<double>(field.size());
    } else {
      return 0;
    }
  }

  llvm::DenseMap<const itanium::Node *, double> sizes_;
  std::size_t pack_ = 1;
};

/// Passes over a name in Rust's v0 scheme, and adds up what its back references stand for.
class RustSize {
public:
  explicit RustSize(llvm::StringRef text)
      : whole_(text.size()), rest_(text), size_at_(text.size() + 1, too_large) {}

  /// A path, type or generic argument. Text that is none of these ends the name.
  double item() {
    const std::size_t start = whole_ - rest_.size();
    const char tag = rest_.empty() ? '\0' : rest_.front();
    rest_ = rest_.substr(1);
    const double size = 1 + after(tag);
    return size_at_[start] = size;
  }

private:
  static constexpr double too_large = largest_growth + 1;

  double after(char tag) {
    switch (tag) {
    case 'B':
      return size_at_[std::min(number(), whole_)];
    case 'C':
      return identifier();
    case 'N':
      rest_ = rest_.substr(1);
      return in_turn({&RustSize::item, &RustSize::identifier});
    case 'M':
    case 'X':
      optional_number("s");
      return tag == 'M' ? after('Y') : in_turn({&RustSize::item, &RustSize::item, &RustSize::item});
    case 'Y':
      return in_turn({&RustSize::item, &RustSize::item});
    case 'A':
      return in_turn({&RustSize::item, &RustSize::constant});
    case 'K':
      return constant();
    case 'L':
      number();
      return 0;
    case 'R':
    case 'Q':
      optional_number("L");
      return item();
    case 'S':
    case 'P':
    case 'O':
      return item();
    case 'I':
    case 'T':
      return list();
    case 'F':
      optional_number("G");
      rest_.consume_front("U");
      if (!rest_.consume_front("KC") && rest_.consume_front("K")) {
        identifier();
      }
      return in_turn({&RustSize::list, &RustSize::item});
    case 'D':
      optional_number("G");
      return in_turn({&RustSize::traits, &RustSize::item});
    default:
      return llvm::isLower(tag) ? 0 : too_large;
    }
  }

  double in_turn(std::initializer_list<double (RustSize::*)()> parts) {
    double size = 0;
    for (const auto part : parts) {
      size += (this->*part)();
    }
    return size;
  }

  double list() {
    double size = 0;
    while (!rest_.empty() && !rest_.consume_front("E")) {
      size += item();
    }
    return size;
  }

  double traits() {
    double size = 0;
    while (!rest_.empty() && !rest_.consume_front("E")) {
      size += rest_.consume_front("p") ? in_turn({&RustSize::identifier, &RustSize::item}) : item();
    }
    return size;
  }

  /// A constant holds no other item, so even a reference to one is short.
  double constant() {
    if (!rest_.consume_front("p")) {
      rest_ = rest_.split('_').second;
    }
    return 32;
  }

  double identifier() {
    optional_number("s");
    rest_.consume_front("u");
    std::size_t length = 0;
    if (!rest_.consume_front("0") && rest_.consumeInteger(10, length)) {
      return too_large;
    }
    rest_.consume_front("_");
    rest_ = rest_.substr(length);
    return static_cast<double>(length);
  }

  void optional_number(llvm::StringRef tag) {
    if (rest_.consume_front(tag)) {
      number();
    }
  }

  /// In base 62, and one less than it means unless it has no digits.
  std::size_t number() {
    constexpr std::string_view alphabet =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    llvm::StringRef digits;
    std::tie(digits, rest_) = rest_.split('_');
    std::size_t value = 0;
    for (const char digit : digits) {
      value = (value * alphabet.size()) + alphabet.find(digit);
    }
    return digits.empty() ? 0 : value + 1;
  }

  std::size_t whole_;
  llvm::StringRef rest_;
  std::vector<double> size_at_; ///< Of the item that starts there.
};

} // namespace

bool itanium_name_stays_small(std::string_view symbol) {
  // Each reference ends in an underscore, and at most doubles the name. Few names have many.
  const auto references = static_cast<int>(std::ranges::count(symbol, '_'));
  if (symbol.size() > longest_name) {
    return false;
  }
  if (std::ldexp(symbol.size(), references) <= largest_growth) {
    return true;
  }
  itanium::ManglingParser<NodeArena> parser(symbol.data(), symbol.data() + symbol.size());
  return PrintedSize().of(static_cast<const itanium::Node *>(parser.parse())) <= largest_growth;
}

bool rust_name_stays_small(std::string_view symbol) {
  return symbol.size() <= longest_name && RustSize(symbol.substr(2)).item() <= largest_growth;
}

} // namespace tare
