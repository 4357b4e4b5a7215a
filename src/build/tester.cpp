#include "build/tester.h"

#include "base/file_metadata.h"
#include "elf/debug_file.h"
#include "elf/input.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

namespace tare {
namespace {

/// The same file with every instruction a trap, so that only running it tells it from the original.
std::string broken_copy(const std::string &path) {
  const SharedBytes file = map_file(path);
  std::string bytes(as_text(file.bytes));
  for (const elf::Member &member : elf::open_input(path, file).members) {
    const Image image = elf::open_elf(member.file).image;
    const char trap = image.cpu <= Cpu::I386 ? '\xcc' : image.cpu == Cpu::Arm ? '\xde' : '\0';
    for (const Section &section : image.sections) {
      if (section.content == Content::Code &&
          member.offset + section.offset + section.bytes.size() <= bytes.size()) {
        std::fill_n(&bytes[member.offset + section.offset], section.bytes.size(), trap);
      }
    }
  }
  return bytes;
}

} // namespace

std::string last_words(const Outcome &outcome) {
  if (outcome.timed_out) {
    return fmt::format("it timed out after {:.1f} s", outcome.time.count());
  }
  llvm::SmallVector<llvm::StringRef> lines;
  llvm::StringRef(outcome.output).take_back(400).trim().split(lines, '\n', -1, /*KeepEmpty=*/false);
  return lines.empty() ? "it printed nothing"
                       : "it ended with: " + llvm::join(llvm::ArrayRef(lines).take_back(3), " | ");
}

Tester::Tester(const Session &session, const TestOptions &options)
    : session_(session), target_(session.get_target()), command_(options.command),
      noun_(options.is_benchmark ? "benchmark" : "test"),
      timeout_(options.timeout.value_or(Seconds(600))) {
  const Outcome original = run_with(target_.path);
  if (!original.succeeded) {
    throw Error(fmt::format("the {} fails with the original {}; {}{}", noun_,
                            short_path(target_.path), last_words(original),
                            original.timed_out ? "; see --test-timeout" : ""),
                Exit::GateFailed);
  }
  constexpr double slack = 5;
  timeout_ = options.timeout.value_or(Seconds(slack) + slack * original.time);
  const auto misses_traps = [&] {
    return doubt_.empty() && run_on(broken_copy(target_.path)).succeeded && doubt_.empty();
  };
  bool is_ineffective = misses_traps();
  // After so short a run, a tool that compares whole seconds has not seen the target change.
  if (is_ineffective && original.time < Seconds(1)) {
    spaces_candidates_ = true;
    is_ineffective = misses_traps();
  }
  spaces_candidates_ = spaces_candidates_ || !options.is_benchmark;
  if (is_ineffective) {
    doubt_ = fmt::format("the {} does not run {}, or ignores its failures: it also passes with a "
                         "target that is broken on purpose",
                         noun_, short_path(target_.path));
  }
}

Outcome Tester::run_with(const std::string &candidate) {
  return run_on(as_text(map_file(candidate).bytes));
}

std::string Tester::require_pass(const std::string &candidate, std::string_view change) {
  if (const Outcome outcome = doubt_.empty() ? run_with(candidate) : Outcome{.succeeded = true};
      !outcome.succeeded) {
    throw Error(fmt::format("the test fails with {}, so nothing was written; {}", change,
                            last_words(outcome)),
                Exit::GateFailed);
  }
  return doubt_;
}

Outcome Tester::run_on(std::string_view bytes) {
  if (spaces_candidates_) {
    session_.wait_for_next_second();
  }
  Outcome outcome;
  session_.run_with_substitute(bytes, [&] {
    const std::int64_t substitute_time = get_modification_time(target_.path);
    outcome = run({.words = {"/bin/sh", "-c", command_},
                   .directory = target_.workspace.root(),
                   .terminates_gracefully = true,
                   .output_pipe = session_.get_test_output_pipe()},
                  from_now(timeout_));
    if (digest_of_file(target_.path) != digest_of(bytes) ||
        get_modification_time(target_.path) != substitute_time) {
      doubt_ = fmt::format("the {} rebuilds or replaces {}, so it does not run the candidate",
                           noun_, short_path(target_.path));
    }
  });
  // After an edit, a failure says nothing about the candidate.
  if (!outcome.succeeded) {
    session_.require_unchanged_inputs();
  }
  return outcome;
}

} // namespace tare
