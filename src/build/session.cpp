#include "build/session.h"

#include "base/file_metadata.h"
#include "base/process.h"
#include "base/supervisor.h"
#include "build/ninja_deps.h"
#include "build/old_location.h"
#include "build/preprocess.h"
#include "build/prerequisites.h"
#include "build/relocation.h"
#include "build/staleness.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tare {

Session::Session(const Recording &recording, const RecordedTarget *target, Workers workers)
    : recording_(recording), target_(target), workers_(workers),
      scratch_(find_project_directory(recording)),
      journal_(target != nullptr ? target->workspace.get_journal() : Journal(scratch_.path())) {
  // Targets that are broken on purpose must leave no core files in the user's tree.
  disable_core_dumps();
  if (target != nullptr) {
    std::ignore = pipe2(test_output_pipe_.data(), O_CLOEXEC);
    // An open descriptor keeps the original's inode, whatever a test deletes.
    original_descriptor_ = open(target->path.c_str(), O_RDONLY | O_CLOEXEC);
    journal_.set_fallback(scratch_.path(), fmt::format("/proc/self/fd/{}", original_descriptor_));
  }
  start_supervisor(WorkerShutdown::Immediate, {[this] { journal_.restore_files(); },
                                               [this] {
                                                 journal_.roll_back();
                                                 journal_.finish_substitutions();
                                                 scratch_.remove();
                                               }});
  if (target != nullptr) {
    check_recording();
  }
}

Session::~Session() {
  try {
    finish_substitutions();
  } catch (const std::exception &error) {
    std::fprintf(stderr, "tare: %s\n", error.what());
  }
  std::ranges::for_each(test_output_pipe_, close);
  close(original_descriptor_);
}

void Session::retime_target(llvm::function_ref<void()> change) const {
  const std::int64_t old_time = get_modification_time(target_->path);
  change();
  if (const std::int64_t new_time = get_modification_time(target_->path); new_time != old_time) {
    renew_ninja_deps(target_->step->directory, target_->path, old_time, new_time);
  }
}

void Session::finish_substitutions() const {
  if (target_ != nullptr) {
    retime_target([this] { journal_.finish_substitutions(); });
  }
}

void Session::check_recording() {
  steps_ = recording_.list_contributing_steps(*target_->step);
  refuse_old_location_references(*target_, steps_);
  original_digest_ = digest_of_file(target_->path);
  prerequisites_ = list_prerequisites(*target_, steps_);
  const InputSnapshot snapshot(recording_, steps_, workers_);
  // A unit may then compile to other strings, which only a replay shows.
  const bool has_old_paths = embeds_old_location(*target_);
  for (const Step *step : steps_) {
    if (const std::string change = snapshot.describe_change(*step); !change.empty()) {
      throw Error(fmt::format("the recording of {} is stale: {}. Clean, and record the build again",
                              short_path(target_->path), change),
                  Exit::Refused);
    }
    if (!snapshot.is_verified(*step)) {
      if (step->kind == StepKind::Compile) {
        unverified_units_.push_back(step);
      }
    } else if (!has_old_paths) {
      verified_units_.insert(step);
    }
  }
  preprocessed_digests_ = digest_preprocessed_units();
}

std::vector<Digest> Session::digest_preprocessed_units() const {
  std::vector<Digest> digests(unverified_units_.size());
  workers_.for_each(digests.size(), [&](std::size_t index, std::size_t) {
    const Step &unit = *unverified_units_[index];
    // -E prints nothing for assembly and for preprocessed text.
    digests[index] =
        digest_of(preprocess_unit(unit).value_or("")) ^ digest_of_file(unit.source_path());
  });
  return digests;
}

void Session::refuse_concurrent_change(const std::string &change) const {
  throw Error(fmt::format("the recording of {} became stale during this run: {}. Nothing was "
                          "written; record the build again",
                          short_path(target_->path), change),
              Exit::Refused);
}

void Session::require_unchanged_inputs() const {
  if (target_ == nullptr) {
    return;
  }
  const InputSnapshot snapshot(recording_, steps_, workers_);
  for (const Step *step : steps_) {
    if (const std::string change = snapshot.describe_change(*step); !change.empty()) {
      refuse_concurrent_change(change);
    }
  }
  if (digest_of_file(target_->path) != original_digest_) {
    refuse_concurrent_change(short_path(target_->path) + " has changed");
  }
}

void Session::run_with_substitute(std::string_view contents, llvm::function_ref<void()> job) const {
  const std::string &path = target_->path;
  if (struct stat status{}; stat(path.c_str(), &status) == 0 && status.st_uid != geteuid() &&
                            access(path.c_str(), W_OK) != 0) {
    throw Error(fmt::format("{}: belongs to another user and is not writable, so it cannot be "
                            "restored as the newest file after a test",
                            short_path(path)),
                Exit::Refused);
  }
  require_unchanged_inputs();
  // A multi-call program has several names, and a test may run any of them.
  Words paths =
      find_hard_links(path, {find_project_directory(recording_), fs::path(path).parent_path()});
  std::erase_if(paths, [&](const std::string &link) {
    return !find_old_directory(link, recording_.get_moves()).empty();
  });
  try {
    retime_target([&] { journal_.substitute_files(paths, contents, prerequisites_); });
    job();
  } catch (...) {
    journal_.roll_back();
    throw;
  }
  retime_target([this] { journal_.roll_back(); });
}

void Session::write_files(const std::vector<FileChange> &changes) const {
  finish_substitutions();
  const std::vector<Digest> digests = digest_preprocessed_units();
  for (std::size_t index = 0; index < digests.size(); ++index) {
    if (digests[index] != preprocessed_digests_[index]) {
      refuse_concurrent_change(fmt::format("{} or one of its headers has changed",
                                           short_path(unverified_units_[index]->source_path())));
    }
  }
  require_unchanged_inputs();
  throw_if_interrupted();
  try {
    journal_.write_files(changes);
  } catch (const Error &error) {
    throw Error(fmt::format("{}{}", error.what(),
                            journal_.has_transaction() ? "" : "; no file was changed"));
  }
}

} // namespace tare
