#include "build/recording.h"

#include "base/sorted.h"
#include "build/arguments.h"
#include "elf/debug_file.h"
#include "elf/input.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>

#include <map>
#include <ranges>
#include <set>

namespace tare {

Words Step::compile_command(const Words &more) const {
  return Words{tool} + flags + more +
         (language == language_by_suffix(source, tool) ? Words() : Words{"-x", language}) +
         Words{source};
}

Digest digest_of_product(const SharedBytes &file) {
  const std::string_view bytes = as_text(file.bytes);
  std::string summary;
  try {
    const Image image = elf::is_elf(file.bytes) ? elf::open_elf(file).image : Image();
    // The file's header says where the section headers are.
    const std::uint64_t header_size = image.word_size == 8 ? 64 : 52;
    for (const Segment &segment : image.segments) {
      const std::uint64_t start = std::max(segment.offset, header_size);
      const std::uint64_t end = std::min(segment.offset + segment.sizes.file, bytes.size());
      summary += fmt::format("{} {} {} ", segment.address, segment.sizes.memory,
                             start < end ? digest_of(bytes.substr(start, end - start)) : 0);
    }
  } catch (const std::runtime_error &) {
    // A damaged ELF file is known by all its bytes, like any other file.
    return digest_of(bytes);
  }
  return digest_of(summary.empty() ? bytes : summary);
}

Digest digest_of_product(const std::string &path) {
  try {
    return is_file(path) ? digest_of_product(map_file(path)) : 0;
  } catch (const Error &) {
    return 0;
  }
}

bool is_shared_library(const std::string &path) {
  const std::string name = fs::path(path).filename();
  return name.ends_with(".so") || (name.find(".so.") != std::string::npos && !name.ends_with(".o"));
}

bool is_partial_link(const Step &step) {
  return step.kind == StepKind::Link &&
         (has_word(step.flags, "-r") || linker_option(step, {"r", "relocatable", "Ur"}));
}

Recording::Recording(std::string root, std::vector<Step> steps, std::vector<DirectoryMove> moves)
    : root_(std::move(root)), steps_(std::move(steps)), moves_(std::move(moves)) {
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    Step &step = steps_[index];
    by_digest_[step.digest].push_back(index);
    for (StepInput &input : step.inputs) {
      input.archive_path = step.kind == StepKind::Archive ? step.output : "";
    }
  }
}

const Step *Recording::maker_of(const StepInput &input) const {
  const auto found = by_digest_.find(input.digest);
  if (found == by_digest_.end()) {
    return nullptr;
  }
  if (found->second.size() == 1) {
    return &steps_[found->second.front()];
  }
  // Different steps can give the same bytes. The name decides, then the nearest directory, then the
  // age.
  const fs::path directory =
      fs::path(input.archive_path.empty() ? input.path : input.archive_path).parent_path();
  return &steps_[std::ranges::max(found->second, {}, [&](std::size_t index) {
    const fs::path output = steps_[index].output;
    const auto first_different = std::ranges::mismatch(directory, output).in1;
    return std::tuple(output == input.path, output.filename() == fs::path(input.path).filename(),
                      std::distance(directory.begin(), first_different), index);
  })];
}

const Step *Recording::find_target_step(const StepInput &file) const {
  const Step *same = maker_of(file);
  if (same != nullptr && same->kind == StepKind::Link) {
    return same;
  }
  // The build may have changed it since, or someone may have linked it again.
  for (const Step &step : std::views::reverse(steps_)) {
    if (step.kind != StepKind::Compile && step.output == file.path) {
      return &step;
    }
  }
  return nullptr;
}

std::vector<const Step *> Recording::targets() const {
  std::map<std::string_view, const Step *> newest;
  for (const Step &step : steps_) {
    if (step.kind == StepKind::Link && !is_partial_link(step) && is_file(step.output)) {
      newest[step.output] = &step;
    }
  }
  std::vector<const Step *> links;
  links.reserve(newest.size());
  for (const auto &[output, step] : newest) {
    links.push_back(step);
  }
  return links;
}

void Recording::for_each_object(
    const Step &step,
    llvm::function_ref<void(const StepInput &, const Step *, const Step *)> visit) const {
  std::set<const Step *> entered;
  const auto enter = [&](const auto &self, const Step &user, const Step *archive) -> void {
    for (const StepInput &input :
         entered.insert(&user).second ? std::span(user.inputs) : std::span<const StepInput>()) {
      const Step *maker = maker_of(input);
      if (maker == nullptr || maker->kind == StepKind::Compile) {
        visit(input, maker, archive);
      } else if (maker->kind == StepKind::Archive || is_partial_link(*maker)) {
        self(self, *maker, maker->kind == StepKind::Archive ? maker : nullptr);
      }
    }
  };
  enter(enter, step, step.kind == StepKind::Archive ? &step : nullptr);
}

std::vector<const Step *> Recording::list_contributing_steps(const Step &step) const {
  std::vector<const Step *> steps{&step};
  std::set<const Step *> seen{nullptr, &step};
  for (std::size_t index = 0; index < steps.size(); ++index) {
    for (const StepInput &input : steps[index]->inputs) {
      if (const Step *maker = maker_of(input);
          seen.insert(maker).second && (maker->kind != StepKind::Link || is_partial_link(*maker))) {
        steps.push_back(maker);
      }
    }
  }
  return steps;
}

std::vector<const Step *> Recording::units_of(const Step &step) const {
  std::vector<const Step *> units;
  std::set<const Step *> seen{nullptr};
  for_each_object(step, [&](const StepInput &, const Step *maker, const Step *) {
    if (seen.insert(maker).second) {
      units.push_back(maker);
    }
  });
  return units;
}

Recording Recording::updated(const std::vector<Step> &newer) const {
  std::vector<Step> steps = steps_;
  append(steps, newer);
  const Recording all(root_, std::move(steps));
  // A build may link to one name twice and move each result away, so links of one run all stay.
  std::set<std::string_view> written;
  std::vector<const Step *> pending;
  for (std::size_t index = all.steps_.size(); index-- > 0;) {
    const Step &step = all.steps_[index];
    const bool is_newest = !step.output.empty() && written.insert(step.output).second;
    if (step.kind == StepKind::Link
            ? (is_newest || index >= steps_.size()) &&
                  std::ranges::all_of(step.inputs,
                                      [&](const StepInput &input) {
                                        const Step *maker = all.maker_of(input);
                                        return is_file(step.output) || maker == nullptr ||
                                               maker->kind != StepKind::Compile ||
                                               is_file(maker->source_path());
                                      })
            : is_newest &&
                  is_file(step.kind == StepKind::Archive ? step.output : step.source_path())) {
      pending.push_back(&step);
    }
  }
  std::set<const Step *> kept;
  while (!pending.empty()) {
    const Step *step = pending.back();
    pending.pop_back();
    if (step != nullptr && kept.insert(step).second) {
      for (const StepInput &input : step->inputs) {
        pending.push_back(all.maker_of(input));
      }
    }
  }
  std::vector<Step> remaining;
  remaining.reserve(kept.size());
  for (const Step *step : kept) {
    remaining.push_back(*step);
  }
  // A build that links without the old location cannot depend on it.
  std::vector<DirectoryMove> moves = moves_;
  if (std::ranges::count(newer, StepKind::Link, &Step::kind) > 0) {
    std::erase_if(moves, [](const DirectoryMove &move) {
      return !llvm::sys::fs::exists(move.old_directory);
    });
  }
  return {root_, std::move(remaining), std::move(moves)};
}

} // namespace tare
