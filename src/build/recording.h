// The compile, archive and link steps of a user's build.
//
// Steps are joined by the digests of their files, not by paths, so an object is still known after
// the build has moved it, copied it, or taken it out of one archive to put it in another.
#pragma once

#include "base/files.h"
#include "base/words.h"

#include <unordered_map>

namespace tare {

enum class StepKind : std::uint8_t { Compile, Archive, Link };

/// A file that a link read, or a member of an archive.
struct StepInput {
  std::string path; ///< For a member, its name.
  Digest digest = 0;
  std::size_t position = 0; ///< Which of a link's flags names it.
  std::string archive_path; ///< For a member. A Recording fills it in.
};

/// A file that a compile or link read, or a path at which a compile looked for one in vain.
struct InputFile {
  std::string path;  ///< Absolute, with symbolic links unresolved.
  Digest digest = 0; ///< `digest_of_product`; 0 if nothing was there.
};
/// Steps share the entries for the same file.
using InputFiles = std::vector<std::shared_ptr<const InputFile>>;

struct Step {
  StepKind kind = StepKind::Compile;
  std::string directory;
  std::string tool; ///< The compiler or linker itself, without a wrapper such as ccache.
  /// Without the output and a compile's source, and without options that write other files.
  Words flags;
  Words environment;
  std::string source;   ///< As it was given.
  std::string language; ///< As -x names it.
  std::string output;   ///< Empty for a source that was compiled and linked in one call.
  Digest digest = 0;    ///< `digest_of_product`; for an archive, of its members.
  std::vector<StepInput> inputs;
  /// Sources, headers, scripts, libraries and tools, without `inputs`. Empty if they are unknown.
  InputFiles input_files;
  /// A cache came between the command and its output in a way that the input files do not show.
  bool may_differ_on_replay = false;
  std::int64_t cpu_time_ms = 0;   ///< 0 if it is unknown, as after a cache hit.
  std::int64_t start_time_ms = 0; ///< UTC, since 1970; 0 if it is unknown.
  /// The local time, as seconds since 1970, between which `__TIME__` was read.
  std::int64_t started = 0;
  std::int64_t finished = 0;

  [[nodiscard]] std::string source_path() const { return path_from(directory, source); }
  /// The tool and flags of a compile, then `more`, then its source.
  [[nodiscard]] Words compile_command(const Words &more) const;
};

/// A directory of the project, before and after the project was moved or copied.
struct DirectoryMove {
  std::string old_directory;
  std::string new_directory;
};

using UnitSet = std::set<const Step *>;

class Recording {
public:
  /// `root` is the folder that the build was started in. Later steps are newer.
  Recording(std::string root, std::vector<Step> steps, std::vector<DirectoryMove> moves = {});

  [[nodiscard]] const std::string &root() const { return root_; }
  [[nodiscard]] const std::vector<Step> &steps() const { return steps_; }
  [[nodiscard]] const std::vector<DirectoryMove> &get_moves() const { return moves_; }
  /// The step that made an input; null if it came ready-built.
  [[nodiscard]] const Step *maker_of(const StepInput &input) const;
  /// The link or archive step that made a file with a canonical path and a digest, or else the
  /// last that wrote to its path, or null.
  [[nodiscard]] const Step *find_target_step(const StepInput &file) const;
  /// The links of the executables and shared libraries that still exist.
  [[nodiscard]] std::vector<const Step *> targets() const;
  /// Calls `visit` with each object that goes into a link or archive, whether it is needed or not.
  /// It gets the input, its maker or null, and the archive that holds it or null.
  void for_each_object(
      const Step &step,
      llvm::function_ref<void(const StepInput &, const Step *, const Step *)> visit) const;
  /// `step`, and the compiles, archives and partial links that it is built from.
  [[nodiscard]] std::vector<const Step *> list_contributing_steps(const Step &step) const;
  /// The compiles among those, each once.
  [[nodiscard]] std::vector<const Step *> units_of(const Step &step) const;

  /// With the steps of a later build, and without those that it has outdated.
  [[nodiscard]] Recording updated(const std::vector<Step> &newer) const;

private:
  std::string root_;
  std::vector<Step> steps_;
  std::vector<DirectoryMove> moves_;
  std::unordered_map<Digest, std::vector<std::size_t>> by_digest_;
};

/// What tells a built file from others. For a linked one that is what is loaded, which `strip`
/// leaves alone. 0 if it cannot be read.
Digest digest_of_product(const std::string &path);
Digest digest_of_product(const SharedBytes &file);
/// Goes by the file name.
bool is_shared_library(const std::string &path);

/// Whether a link makes an object for a later link.
bool is_partial_link(const Step &step);

} // namespace tare
