// A step is kept if it makes a product of the build, or if such a step consumes its output. A probe
// is told by what is left of it when the build has ended.
#include "build/probes.h"

#include <llvm/ADT/Twine.h>
#include <llvm/BinaryFormat/Magic.h>
#include <re2/re2.h>

#include <array>
#include <map>
#include <optional>
#include <ranges>
#include <set>

namespace tare {
namespace {

/// Whether `path` is a device, a pipe or a file descriptor, which a replay cannot read or write.
bool is_special_file(const std::string &path) {
  static const RE2 descriptor(R"(/dev/(std\w+|fd/\d+)|/proc/\w+/fd/\d+)");
  std::error_code ignored;
  return fs::is_other(path, ignored) || RE2::FullMatch(path, descriptor);
}

bool is_missing_or_empty(const fs::path &directory) {
  std::error_code error;
  return fs::is_empty(directory, error) || error;
}

struct PrivateDirectory {
  /// Matches a path in it, relative to the build directory.
  RE2 pattern;
  /// The tool writes one of these to the build directory, or else removes the probe's files.
  Words marker_files;
};

/// Whether `output` is in a directory that a configure tool keeps for its probes.
bool is_in_private_directory(const std::string &output) {
  static const std::array<PrivateDirectory, 4> directories{{
      // CMake keeps the objects of a target in CMakeFiles/NAME.dir, and the rest is its own.
      {{R"(CMakeFiles/[^/]*/.*)", RE2::Latin1}, {"CMakeCache.txt", "CMakeFiles/cmake.check_cache"}},
      {{R"(meson-private/.*)", RE2::Latin1},
       {"meson-private/meson.lock", "meson-logs/meson-log.txt"}},
      {{R"(\.sconf_temp/conftest_[^/]*)", RE2::Latin1}, {".sconsign.dblite", "config.log"}},
      {{R"(\.conf_check_[0-9a-f]+/testbuild/.*)", RE2::Latin1}, {"config.log"}},
  }};
  static const RE2 cmake_target_directory(R"(CMakeFiles/[^/]*\.dir/)", RE2::Latin1);
  for (std::size_t slash = 0; (slash = output.find('/', slash)) != std::string::npos;) {
    const std::string parent = output.substr(0, ++slash);
    re2::StringPiece relative_path(&output[slash], output.size() - slash);
    if (RE2::Consume(&relative_path, cmake_target_directory)) {
      continue;
    }
    for (const PrivateDirectory &directory : directories) {
      if (RE2::FullMatch(relative_path, directory.pattern) &&
          (std::ranges::any_of(directory.marker_files,
                               [&](const std::string &name) { return is_file(parent + name); }) ||
           is_missing_or_empty(fs::path(output).parent_path()))) {
        return true;
      }
    }
  }
  return false;
}

/// SCons names a probe after the digest of its text, in whatever directory the project chooses.
bool is_scons_probe(const std::string &output) {
  static const RE2 name(R"(.*/conftest_[0-9a-f]{32,}_\d+(_[0-9a-f]+|\.\w+)?)", RE2::Latin1);
  return RE2::FullMatch(output, name);
}

/// The digests of the objects and linked files below `directory`.
std::set<Digest> collect_product_digests(const fs::path &directory) {
  std::set<Digest> digests;
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(directory, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    const std::string path = entry->path();
    if (llvm::file_magic magic;
        is_file(path) && !llvm::identify_magic(path, magic) && magic != llvm::file_magic::unknown) {
      digests.insert(digest_of_product(path));
    }
  }
  return digests;
}

class ProbeClassifier {
public:
  explicit ProbeClassifier(const Recording &recording) : recording_(recording) {
    for (const Step &step : recording.steps()) {
      last_writers_[step.output] = &step;
    }
  }

  /// Whether `step` is a part of the build even if no other step consumes its output.
  bool makes_product(const Step &step) {
    if (step.output.empty() || is_special_file(step.output) ||
        is_in_private_directory(step.output) || is_scons_probe(step.output)) {
      return false;
    }
    const std::vector<const Step *> units = get_own_units(step);
    if (!units.empty() && std::ranges::all_of(units, [](const Step *unit) {
          return is_special_file(unit->source_path());
        })) {
      return false;
    }
    if (is_file(step.output) && last_writers_.at(step.output) == &step) {
      return true;
    }
    // The output was moved or deleted. A probe's source is deleted with it.
    if (!units.empty() && std::ranges::none_of(units, [](const Step *unit) {
          return is_file(unit->source_path());
        })) {
      return false;
    }
    return units.size() != 1 || step.kind == StepKind::Archive || !has_temporary_output(step) ||
           has_moved_output(step);
  }

private:
  /// The compiles of `step`, without those of the libraries that it links if it has others.
  [[nodiscard]] std::vector<const Step *> get_own_units(const Step &step) const {
    if (step.kind == StepKind::Compile) {
      return {&step};
    }
    std::vector<const Step *> units;
    for (const StepInput &input : step.inputs) {
      if (const Step *maker = recording_.maker_of(input);
          maker != nullptr && maker->kind == StepKind::Compile) {
        units.push_back(maker);
      }
    }
    return units.empty() ? recording_.units_of(step) : units;
  }

  /// Whether the output's directory was removed, or is a temporary directory outside the project.
  [[nodiscard]] bool has_temporary_output(const Step &step) const {
    const fs::path directory = fs::path(step.output).parent_path();
    std::error_code ignored;
    return !fs::exists(directory, ignored) ||
           (!is_under(directory, recording_.root()) &&
            (is_same_file(directory, fs::temp_directory_path(ignored)) ||
             is_same_file(directory, "/tmp")));
  }

  bool has_moved_output(const Step &step) {
    if (!project_digests_) {
      project_digests_ = collect_product_digests(recording_.root());
    }
    return project_digests_->contains(step.digest);
  }

  const Recording &recording_;
  std::map<std::string_view, const Step *> last_writers_;
  std::optional<std::set<Digest>> project_digests_;
};

} // namespace

void remove_probes(std::vector<Step> &steps) {
  std::error_code ignored;
  const Recording recording(fs::current_path(ignored), std::exchange(steps, {}));
  ProbeClassifier classifier(recording);
  std::set<const Step *> kept;
  // A consumer follows the steps that it consumes, so those need no classification.
  for (const Step &step : std::views::reverse(recording.steps())) {
    if (kept.contains(&step) || !classifier.makes_product(step)) {
      continue;
    }
    for (std::vector<const Step *> pending{&step}; !pending.empty();) {
      const Step *current = pending.back();
      pending.pop_back();
      if (current == nullptr ||
          (current->kind == StepKind::Compile && is_special_file(current->source_path())) ||
          !kept.insert(current).second) {
        continue;
      }
      for (const StepInput &input : current->inputs) {
        pending.push_back(recording.maker_of(input));
      }
    }
  }
  std::ranges::copy_if(recording.steps(), std::back_inserter(steps),
                       [&](const Step &step) { return kept.contains(&step); });
}

} // namespace tare
