// Flash and RAM: where firmware stores each section, and where it runs.
#pragma once

#include "model/image.h"

namespace tare {

struct Regions {
  std::uint64_t flash = 0;
  std::uint64_t ram = 0;

  Regions &operator+=(Regions more) {
    flash += more.flash;
    ram += more.ram;
    return *this;
  }
};

/// Whether an image runs with no operating system's loader.
bool is_firmware(const Image &image);

/// Initialised data counts in both: it is stored in flash, and copied to RAM at start-up.
Regions regions_of(const Image &image, SectionId id);
Regions regions_of(const Image &image);

} // namespace tare
