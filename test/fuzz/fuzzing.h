// What the fuzz targets share. Each defines `try_input`.
#pragma once

#include "base/reader.h"
#include "report/report.h"

namespace tare::fuzz {

/// May throw Error, which is how tare refuses an input. Anything else is a finding.
void try_input(Bytes bytes);

inline void require(bool holds) {
  if (!holds) {
    std::abort();
  }
}

/// Writes a report in each format that it has.
void write_every_format(const Report &report);

/// A file of this process's own that holds `bytes`. It is also its own DWARF package.
std::string file_with(Bytes bytes);

/// Changes one of an ELF file's sections in place, which leaves the rest readable. It picks among
/// those that `wanted` passes. False if there is none.
bool mutate_a_section(std::span<std::uint8_t> file, unsigned seed,
                      bool (*wanted)(std::string_view name));

} // namespace tare::fuzz

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t *data, std::size_t size, std::size_t room);
