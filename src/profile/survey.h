// Profiles every file among a command's inputs, one at a time, without keeping the profiles.
#pragma once

#include "profile/rollup.h"

namespace tare {

/// What was met on the way.
struct Survey {
  std::vector<std::string> warnings;
  bool any_symbol_table = false;
  bool any_debug_info = false;
  bool any_compressed_debug_info = false;

  void add(const Profile &profile);
  /// What the user could give for `needs` to be met better.
  [[nodiscard]] std::vector<std::string> notes(const Needs &needs) const;
};

/// Called with the index of the worker, and the threads that this profile may use.
using ProfileVisitor = std::function<void(const Profile &, std::size_t, Workers)>;

/// Large files use all threads, one file after another. Small ones are shared out between the
/// threads, unless `in_order` is set.
Survey survey(const Inputs &inputs, const Needs &needs, Workers workers, bool in_order,
              const ProfileVisitor &visit);

/// Surveys the inputs into one rollup. `also` sees each image, one at a time.
std::pair<Rollup, Survey> roll_up(const Inputs &inputs, const std::vector<View> &views,
                                  Workers workers,
                                  const std::function<void(const Image &)> &also = {});

/// What a user could give to have names, or units and source lines.
constexpr std::string_view stripped_note =
    "The file is stripped, so names are missing. To see them, give the unstripped build, or its "
    "debug file with `--debug-file`.";
constexpr std::string_view no_debug_info_note =
    "There is no debug info. To see every unit and source line, build with `-g`, or give "
    "`--debug-file`.";

} // namespace tare
