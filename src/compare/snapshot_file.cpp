// Users keep snapshots, so every version that was ever written must stay readable. A change to any
// `transfer` below needs a new version number, a branch on it when reading, and a stored sample in
// test/test_snapshot.py. Settings, views and kinds are stored by name, so adding one needs neither.
#include "compare/snapshot_file.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/LEB128.h>
#include <llvm/Support/raw_ostream.h>
#include <zstd.h>

namespace tare {
namespace {

constexpr std::string_view magic = "tare snapshot ";
constexpr unsigned version = 1;
constexpr std::uint64_t largest_contents = std::uint64_t{4} << 30;
constexpr std::uint64_t max_ratio = 2000;

struct Encoder {
  static constexpr bool reads = false;
  std::string bytes;
  llvm::raw_string_ostream out{bytes};

  void number(std::uint64_t &value) { llvm::encodeULEB128(value, out); }
  void count(std::uint64_t &value) { number(value); }
  void text(std::string &value) {
    llvm::encodeULEB128(value.size(), out);
    out << value;
  }
};

struct Parser {
  static constexpr bool reads = true;
  Reader in;

  void number(std::uint64_t &value) { value = in.uleb(); }
  void count(std::uint64_t &value) {
    if (number(value); value > in.remaining()) {
      throw Malformed("a list is longer than the data");
    }
  }
  void text(std::string &value) { value = as_text(in.bytes(in.uleb())); }
};

/// Reads or writes each field in turn. Writing changes nothing.
template <class Stream> class Transfer {
public:
  explicit Transfer(Stream &stream) : stream_(stream) {}

  void operator()(auto &...fields) { (transfer(fields), ...); }

private:
  template <class Number>
    requires std::is_integral_v<Number>
  void transfer(Number &value) {
    auto wide = static_cast<std::uint64_t>(value);
    stream_.number(wide);
    value = static_cast<Number>(wide);
  }
  template <class Tag> void transfer(Id<Tag> &id) { transfer(id.value); }
  void transfer(std::string &text) { stream_.text(text); }

  template <class Enum> void transfer_named(Enum &value, std::span<const std::string_view> names) {
    std::string name(names[static_cast<std::size_t>(value)]);
    transfer(name);
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw Malformed(fmt::format("it names the unknown '{}'", name));
    }
    value = static_cast<Enum>(found - names.begin());
  }
  void transfer(View &view) { transfer_named(view, view_names); }
  void transfer(Certainty &certainty) { transfer_named(certainty, certainty_names); }
  void transfer(Language &language) { transfer_named(language, language_names); }
  void transfer(Setting &setting) {
    std::array<std::string_view, settings.size()> names;
    std::ranges::transform(settings, names.begin(), &SettingInfo::name);
    transfer_named(setting, names);
  }

  template <class Item> void transfer(std::vector<Item> &items) {
    std::uint64_t count = items.size();
    stream_.count(count);
    for (std::uint64_t index = 0; index < count; ++index) {
      transfer(Stream::reads ? items.emplace_back() : items[index]);
    }
  }
  template <class Key, class Value, class Order> void transfer(std::map<Key, Value, Order> &map) {
    std::vector<std::pair<Key, Value>> entries(map.begin(), map.end());
    transfer(entries);
    map.insert(entries.begin(), entries.end());
  }
  template <class First, class Second> void transfer(std::pair<First, Second> &pair) {
    (*this)(pair.first, pair.second);
  }

  void transfer(Sizes &sizes) { (*this)(sizes.file, sizes.memory); }
  void transfer(Totals &totals) {
    (*this)(totals.sizes, totals.regions.flash, totals.regions.ram, totals.firmware,
            totals.of_objects, totals.sections);
  }
  void transfer(Fact &fact) { (*this)(fact.value, fact.certainty, fact.evidence, fact.by_default); }
  void transfer(UnitSetup &unit) {
    (*this)(unit.name, unit.path, unit.language, unit.facts, unit.digest);
  }
  void transfer(FunctionTraits &function) {
    (*this)(function.name, function.size, function.digest, function.guards_stack,
            function.has_landing_pads);
  }
  void transfer(Setup &setup) {
    (*this)(setup.facts, setup.units, setup.unit_facts, setup.functions, setup.libraries,
            setup.checkable_imports);
  }
  void transfer(WasteEntry &entry) { (*this)(entry.kind, entry.name, entry.count, entry.saved); }
  void transfer(Traits &traits) {
    (*this)(traits.waste, traits.constructed, traits.initialisers, traits.exports,
            traits.unique_symbols, traits.executable_stack);
  }
  void transfer(Snapshot &snapshot) {
    (*this)(snapshot.path, snapshot.totals, snapshot.setup, snapshot.traits, snapshot.figures,
            snapshot.leaves);
  }

  /// Labels are stored a view at a time, each as its distance from the one before, which compresses
  /// best.
  void transfer(Leaves &leaves) {
    std::vector<std::string> labels;
    for (const LabelId id : leaves.labels.ids()) {
      labels.emplace_back(leaves.labels[id]);
    }
    (*this)(leaves.views, labels, leaves.sizes);
    const std::size_t levels = leaves.views.size();
    if (levels > view_names.size()) {
      throw Malformed("it has too many views");
    }
    for (const std::string &label : labels) {
      leaves.labels.intern(label);
    }
    leaves.paths.resize(levels * leaves.sizes.size());
    for (std::size_t level = 0; level < levels; ++level) {
      std::uint32_t previous = 0;
      for (std::size_t at = level; at < leaves.paths.size(); at += levels) {
        const std::uint32_t step = leaves.paths[at].value - previous;
        std::uint32_t zigzag = (step << 1) ^ -(step >> 31);
        transfer(zigzag);
        previous += (zigzag >> 1) ^ -(zigzag & 1);
        leaves.paths[at].value = previous;
      }
    }
  }

  Stream &stream_;
};

void check_consistent(const Snapshot &snapshot) {
  const Leaves &leaves = snapshot.leaves;
  const bool labels_exist = std::ranges::all_of(
      leaves.paths, [&](LabelId label) { return label.value < leaves.labels.size(); });
  const bool facts_exist = std::ranges::all_of(snapshot.setup.units, [&](const UnitSetup &unit) {
    return snapshot.setup.unit_facts.holds(unit.facts);
  });
  if (!labels_exist || !facts_exist ||
      std::accumulate(leaves.sizes.begin(), leaves.sizes.end(), Sizes()) != snapshot.totals.sizes) {
    throw Malformed("its tables contradict each other");
  }
}

Snapshot decode_contents(Bytes frame) {
  const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > std::min(largest_contents, frame.size() * max_ratio)) {
    throw Malformed("its contents are cut off, or claim an impossible size");
  }
  const Buffer contents = allocate(size);
  if (const std::size_t result =
          ZSTD_decompress(contents.bytes.data(), size, frame.data(), frame.size());
      result != size) {
    throw Malformed("it is cut off, or its checksum is wrong");
  }
  Parser parser{Reader(contents.bytes, false)};
  Snapshot snapshot;
  Transfer{parser}(snapshot);
  check_consistent(snapshot);
  return snapshot;
}

} // namespace

bool is_snapshot(Bytes bytes) { return as_text(bytes).starts_with(magic); }

std::string encode_snapshot(Snapshot &snapshot) {
  Encoder writer;
  Transfer{writer}(snapshot);
  const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx *)> context(ZSTD_createCCtx(),
                                                                         ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 7);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_enableLongDistanceMatching, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(writer.bytes.size()), '\0');
  const std::size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(),
                                          writer.bytes.data(), writer.bytes.size());
  if (ZSTD_isError(size) != 0) {
    throw Error(
        fmt::format("{}: cannot be made a snapshot: {}", snapshot.path, ZSTD_getErrorName(size)));
  }
  frame.resize(size);
  // The NUL makes git treat the file as binary, so that it leaves its line ends alone.
  return fmt::format("{}{}\n{}{}", magic, version, '\0', frame);
}

Snapshot decode_snapshot(const std::string &path, Bytes bytes) {
  llvm::StringRef rest = as_text(bytes).substr(magic.size());
  unsigned found = 0;
  const bool has_version = !rest.consumeInteger(10, found) && found != 0;
  if (has_version && found > version) {
    throw Error(fmt::format(
        "{}: is a snapshot of version {}, from a newer tare; this one reads up to version {}", path,
        found, version));
  }
  try {
    if (rest.starts_with("\r")) {
      throw Malformed("its line ends were converted; store and copy it as a binary file");
    }
    if (!has_version || !rest.consume_front(llvm::StringRef("\n\0", 2))) {
      throw Malformed("its header is wrong");
    }
    return decode_contents(as_bytes(rest));
  } catch (const Malformed &damage) {
    throw Error(fmt::format("{}: is a damaged snapshot: {}", path, damage.what()));
  }
}

} // namespace tare
