#include "build/ninja_deps.h"

#include "base/files.h"

#include <llvm/Support/Endian.h>

#include <fstream>
#include <optional>

namespace tare {
namespace {

template <class Integer> Integer read_integer(llvm::StringRef bytes, std::size_t offset) {
  return llvm::support::endian::read<Integer, llvm::endianness::native>(bytes.data() + offset);
}

} // namespace

std::string make_renewed_deps_record(std::string_view log, std::string_view output,
                                     std::int64_t old_time, std::int64_t new_time) {
  // A record starts with its size, whose high bit marks dependencies: the output's id, its time in
  // nanoseconds, and the inputs' ids. Any other record is a padded path and a checksum.
  constexpr std::uint32_t dependency_bit = 1U << 31;
  constexpr std::size_t word_size = 4;
  constexpr std::size_t time_offset = 2 * word_size;
  llvm::StringRef rest = log;
  if (!rest.consume_front("# ninjadeps\n") || rest.size() < word_size ||
      read_integer<std::uint32_t>(rest, 0) != 4) {
    return "";
  }
  rest = rest.drop_front(word_size);
  std::uint32_t path_count = 0;
  std::optional<std::uint32_t> output_id;
  std::string renewed;
  while (rest.size() >= word_size) {
    const auto header = read_integer<std::uint32_t>(rest, 0);
    const std::size_t size = word_size + (header & ~dependency_bit);
    const bool is_path = (header & dependency_bit) == 0;
    if (size > rest.size() || size < time_offset + (is_path ? 0 : sizeof new_time)) {
      return "";
    }
    const llvm::StringRef record = rest.take_front(size);
    rest = rest.drop_front(size);
    if (is_path) {
      if (record.drop_front(word_size).drop_back(word_size).rtrim('\0') ==
          llvm::StringRef(output)) {
        output_id = path_count;
      }
      ++path_count;
    } else if (read_integer<std::uint32_t>(record, word_size) == output_id) {
      renewed = record;
    }
  }
  if (!rest.empty() || renewed.empty() ||
      read_integer<std::int64_t>(renewed, time_offset) < old_time) {
    return "";
  }
  std::memcpy(&renewed[time_offset], &new_time, sizeof new_time);
  return renewed;
}

void renew_ninja_deps(const std::string &build_directory, const std::string &output,
                      std::int64_t old_time, std::int64_t new_time) {
  const std::string path = fs::path(build_directory) / ".ninja_deps";
  if (is_file(path)) {
    const std::string record = make_renewed_deps_record(
        as_text(map_file(path).bytes),
        fs::path(output).lexically_relative(build_directory).string(), old_time, new_time);
    std::ofstream(path, std::ios::app | std::ios::binary) << record;
  }
}

} // namespace tare
