#include "dwarf/unit_source.h"

namespace tare::dwarf {
namespace {

/// The size of the unit that `start` is the beginning of, which must fit in `room`.
std::uint64_t unit_size(Bytes start, bool big_endian, std::uint64_t room) {
  Reader reader(start, big_endian);
  const std::uint64_t length = read_initial_length(reader).length;
  if (length > room - reader.offset()) {
    throw Malformed("a unit runs past the end of .debug_info");
  }
  return reader.offset() + length;
}

} // namespace

UnitHeader unit_at(Bytes section, std::uint64_t offset, bool big_endian) {
  Reader reader(section, big_endian, offset);
  const Bytes rest = reader.bytes(reader.remaining());
  return read_unit_header(rest.first(unit_size(rest, big_endian, rest.size())), offset, big_endian);
}

UnitSource::UnitSource(const Sections &sections, bool stream) : sections_(sections) {
  const Image &image = sections.image();
  if (const SectionId id = sections.id(Part::Info);
      id && stream && image.linked() && image.sections[id].compressed) {
    inflater_.emplace(image, id);
  }
}

Bytes UnitSource::inflate_next(std::vector<std::uint8_t> &buffer) {
  const std::uint64_t room = inflater_->remaining();
  std::size_t filled = 0;
  const auto fill_to = [&](std::uint64_t size) {
    size = std::min(size, room);
    buffer.resize(std::max<std::size_t>(buffer.size(), size));
    inflater_->read(std::span(buffer).first(size).subspan(filled));
    filled = size;
    return Bytes(buffer).first(size);
  };
  // The length takes four bytes, or twelve if those are all ones.
  Bytes start = fill_to(4);
  start = std::ranges::count(start, 0xff) == 4 ? fill_to(12) : start;
  return fill_to(unit_size(start, sections_.image().big_endian, room));
}

std::optional<UnitHeader> UnitSource::next(std::vector<std::uint8_t> &buffer) {
  const bool big_endian = sections_.image().big_endian;
  if (inflater_ ? inflater_->remaining() == 0 : offset_ == sections_.contents(Part::Info).size()) {
    return std::nullopt;
  }
  const UnitHeader header = inflater_
                                ? read_unit_header(inflate_next(buffer), offset_, big_endian)
                                : unit_at(sections_.contents(Part::Info), offset_, big_endian);
  offset_ += header.bytes.size();
  return header;
}

void list_units(const Sections &sections, std::vector<UnitHeader> &headers) {
  UnitSource source(sections, false);
  std::vector<std::uint8_t> unused;
  while (const std::optional<UnitHeader> header = source.next(unused)) {
    headers.push_back(*header);
  }
}

} // namespace tare::dwarf
