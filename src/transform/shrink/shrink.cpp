#include "transform/shrink/shrink.h"

#include "base/file_metadata.h"
#include "base/sorted.h"
#include "base/units.h"
#include "build/arguments.h"
#include "build/measure.h"
#include "build/outputs.h"
#include "elf/debug_file.h"
#include "transform/shrink/build_flags.h"
#include "transform/shrink/catalog.h"
#include "transform/shrink/exclusions.h"
#include "transform/shrink/page_fitting.h"
#include "transform/shrink/trade_catalog.h"

#include <fmt/core.h>

#include <ranges>

namespace tare {
namespace {

using Purpose = CandidateBuilder::Purpose;

/// The first index below `count` for which `fails` holds, given that it holds for the last.
std::size_t find_first_failure(std::size_t count, llvm::function_ref<bool(std::size_t)> fails) {
  return *std::ranges::partition_point(std::views::iota(std::size_t{0}, count - 1),
                                       [&](std::size_t index) { return !fails(index); });
}

std::string read_file(const std::string &path) {
  return std::string(as_text(map_file(path).bytes));
}

class Shrinker {
public:
  Shrinker(const RecordedTarget &recorded, Replay &replay, const ShrinkOptions &options,
           const Notify &status)
      : session_(replay.get_session()), options_(options), status_(status),
        workers_(replay.workers()), target_(recorded, replay), builder_(target_, replay),
        search_(builder_, workers_, [this](const Search &search) {
          status_(fmt::format("building candidates: {} tried, {} so far", search.get_tried_count(),
                              format_size(search.get_best().sizes.file)));
        }) {}

  ShrinkResult run(const Notify &warn) {
    run_without_time_limit([&] {
      status_("testing the original");
      tester_.emplace(session_, options_.tester);
    });
    for (const std::string &warning : tester_->get_warnings()) {
      warn(warning + ". The search goes on without it");
    }
    run_search();
    Candidate final = build_final_candidate();
    ShrinkResult result;
    result.prices = price_trades();
    result.search_time = options_.time_limit - (deadline_ - Clock::now());
    search_.release_objects();
    session_.get_scratch().evict_unpinned_entries();
    write_outputs(final, result);
    if (const std::string error = builder_.get_disk_full_error(); !error.empty()) {
      warn(error + ". The result is the best that was found until then");
    }
    describe_result(std::move(final), result);
    return result;
  }

private:
  /// Tests take as long as they take, so they do not count against the time limit.
  void run_without_time_limit(llvm::function_ref<void()> job) {
    const Clock::duration remaining = deadline_ - Clock::now();
    job();
    deadline_ = Clock::now() + remaining;
  }

  /// Leaves time to build the winner with its debug info, and to price the trades.
  [[nodiscard]] Clock::time_point get_search_deadline() const {
    const Seconds reserve = builder_.is_slow
                                ? Seconds(0)
                                : std::min(options_.time_limit / 3, search_.get_build_time() * 4.5);
    return deadline_ - std::chrono::duration_cast<Clock::duration>(reserve);
  }

  void run_search() {
    std::vector<Transformation> transformations = get_main_transformations(target_);
    for (const Trade trade : options_.allowed_trades) {
      append(transformations, get_trade_transformations(target_, trade));
    }
    // Where few builds fit into the time limit, they are not spent on what nearly always pays.
    constexpr double min_build_count = 30;
    const double build_count = options_.time_limit / target_.baseline.time;
    const bool combines_steps = build_count < min_build_count;
    builder_.is_slow = build_count < static_cast<double>(transformations.size() + 3);
    if (combines_steps) {
      search_.try_in_order({{.members = transformations}}, deadline_);
    }
    if (search_.get_steps().size() == 1) {
      search_.try_in_order(transformations, deadline_);
    }
    // These are worth more than the prices of the trades, so they may take the time kept for those.
    std::vector<Transformation> remaining = get_likely_transformations(target_);
    if (combines_steps) {
      remaining = {{.members = std::move(remaining)}};
    }
    if (!builder_.is_slow) {
      search_.try_in_order(std::exchange(remaining, {}), deadline_);
    }
    append(remaining, get_tuning_transformations(target_));
    search_.try_in_parallel(remaining, get_search_deadline());
    fit_sections_to_pages();
  }

  /// This depends on the final sizes, so it comes last.
  void fit_sections_to_pages() {
    const Candidate &best = search_.get_best();
    if (!best.configuration.has_flag("-Wl,--script") ||
        (builder_.is_slow && Clock::now() > deadline_)) {
      return;
    }
    if (std::optional<Words> sections =
            choose_sections_after_code(elf::open_elf_at(best.unstripped_path).image)) {
      search_.try_in_order({{.name = "a section order with less padding",
                             .sections_after_code = std::move(sections)}},
                           deadline_);
    }
  }

  std::string test_candidate(const Candidate &candidate) {
    std::string failure;
    run_without_time_limit([&] {
      status_(fmt::format("testing a candidate of {}", format_size(candidate.sizes.file)));
      failure =
          tester_->test_candidate(candidate.path, candidate.configuration.transformations.empty());
    });
    return failure;
  }

  [[nodiscard]] Candidate build_for_shipping(Configuration configuration) const {
    configuration.first_new_index = 0;
    configuration.may_drop_transformations = false;
    return builder_.build_candidate(std::move(configuration), Purpose::Ship);
  }

  /// Builds the best configuration as it will ship, and reverts whatever fails the user's test.
  Candidate build_final_candidate() {
    while (true) {
      const bool is_original = search_.get_steps().size() == 1;
      status_("building the best candidate for shipping");
      Candidate final =
          is_original ? search_.get_best() : build_for_shipping(search_.get_best().configuration);
      // Without room for the debug info, the candidate that was measured ships.
      if (final.is_unfinished) {
        final = search_.get_best();
      }
      if (final.sizes.file > search_.get_steps().front().candidate.sizes.file) {
        search_.revert_steps(1);
        continue;
      }
      const std::string failure = final ? test_candidate(final) : final.failure;
      if (failure.empty()) {
        return final;
      }
      if (is_original) {
        throw Error(
            fmt::format("once {} is stripped, {}", short_path(target_.recorded.path), failure),
            Exit::GateFailed);
      }
      ban_failing_option(failure, !final);
    }
  }

  /// Bisects for the one option at fault, and continues the search without it.
  void ban_failing_option(std::string failure, bool fails_to_ship) {
    const auto fails = [&](const Candidate &candidate) {
      std::string found;
      if (fails_to_ship) {
        found = build_for_shipping(candidate.configuration).failure;
      } else if (candidate) {
        found = test_candidate(candidate);
      }
      failure = found.empty() ? failure : found;
      return !found.empty();
    };
    run_without_time_limit([&] {
      const std::vector<AcceptedStep> &steps = search_.get_steps();
      const std::vector<Transformation> reverted =
          search_.revert_steps(1 + find_first_failure(steps.size() - 1, [&](std::size_t index) {
                                 return fails(steps[index + 1].candidate);
                               }));
      const std::vector<Transformation> parts = reverted.front().split_into_parts();
      const std::size_t part_index = find_first_failure(parts.size(), [&](std::size_t last_index) {
        const Transformation prefix{.members = {parts.begin(), parts.begin() + last_index + 1}};
        return fails(builder_.build_candidate(
            search_.get_best().configuration.apply_transformation(prefix), Purpose::Measure));
      });
      search_.ban_transformation(parts[part_index], failure);
      search_.try_in_order(reverted, Clock::time_point::max());
    });
    search_.try_in_parallel({}, get_search_deadline());
  }

  void measure_price(TradePrice &price, Clock::time_point deadline) const {
    const Candidate &best = search_.get_best();
    const Transformation trade{.members = get_trade_transformations(target_, price.trade)};
    const bool compiles = std::ranges::any_of(
        trade.members, [](const Transformation &member) { return !member.compile_flags.empty(); });
    if (!price.obstacle.empty() ||
        (compiles && from_now(search_.get_build_time() / 2) >= deadline)) {
      return;
    }
    const Candidate candidate = builder_.build_candidate(
        best.configuration.apply_transformation(trade), Purpose::Measure, deadline);
    if (candidate) {
      price.saved_bytes = best.sizes.file - std::min(best.sizes.file, candidate.sizes.file);
    }
    price.obstacle = candidate.is_unfinished ? "" : candidate.failure;
  }

  std::vector<TradePrice> price_trades() {
    std::vector<TradePrice> prices;
    for (std::size_t index = 0; index < trade_names.size(); ++index) {
      const auto trade = static_cast<Trade>(index);
      const std::string obstacle = trade == Trade::Unwind && !target_.get_image().unwind.empty()
                                       ? target_.find_unwind_requirement()
                                       : "";
      if (!obstacle.empty() || (!options_.allowed_trades.contains(trade) &&
                                !get_trade_transformations(target_, trade).empty())) {
        prices.push_back({trade, {}, obstacle});
      }
    }
    status_("pricing the trades");
    // A little over the limit is better than a report without its prices.
    const Clock::time_point deadline = std::max(deadline_, Clock::now()) + std::chrono::seconds(2);
    workers_.for_each(prices.size(), [&](std::size_t index, std::size_t) {
      measure_price(prices[index], deadline);
    });
    return prices;
  }

  void write_outputs(const Candidate &final, ShrinkResult &result) const {
    const Built debug = builder_.get_stripper().debug_part(final.unstripped_path);
    if (!debug) {
      throw Error(fmt::format("the debug info cannot be set apart: {}", debug.outcome.cause()));
    }
    result.files = {options_.output + ".debug"};
    std::vector<FileChange> products{{result.files.front(), read_file(debug.path)}};
    const Step &link = target_.get_link();
    result.flags = get_build_flags(
        target_, final.configuration, [&](const GeneratedFileKind &kind, const std::string &text) {
          products.push_back({result.files.emplace_back(options_.output + kind.suffix), text});
          return result.generated_files.emplace_back(
              fs::path(path_from(".", result.files.back())).lexically_relative(link.directory));
        });
    result.flags.link_flags = flags_for(link, result.flags.link_flags);
    products.push_back(
        {options_.output, read_file(final.path), fs::status(target_.recorded.path).permissions()});
    for (FileChange &product : products) {
      product.mode = restrict_output_mode(product.path, {target_.recorded.path}, product.mode);
    }
    session_.write_files(products);
  }

  void describe_result(Candidate final, ShrinkResult &result) const {
    const Recording &recording = *target_.recorded.recording;
    result.target = short_path(target_.recorded.path);
    result.link = &target_.get_link();
    result.units = target_.baseline.units;
    result.output = options_.output;
    result.before = elf::open_elf_at(target_.recorded.path).image.sizes();
    result.loaded_bytes_before = loaded_bytes_of(target_.get_image());
    const std::string file = shell_quoted(as_operand(result.target));
    result.commands = {
        fmt::format("{} --strip-all {}", shell_quoted(builder_.get_stripper().tool()), file)};
    if (final.configuration.has_trade(Trade::SectionHeaders)) {
      result.commands.push_back("llvm-objcopy --strip-sections " + file);
    }
    result.needs_lto_archiver =
        final.configuration.has_flag("-flto") && !target_.is_clang &&
        std::ranges::any_of(result.link->inputs, [&](const StepInput &input) {
          const Step *maker = recording.maker_of(input);
          return maker != nullptr && maker->kind == StepKind::Archive &&
                 !recording.units_of(*maker).empty();
        });
    result.rejections = search_.get_rejections();
    append(result.rejections, list_exclusions(target_, final.configuration));
    result.steps = search_.get_steps();
    result.steps.back().candidate = std::move(final);
    result.is_tested = tester_->has_effective_test();
    result.test_warnings = tester_->get_warnings();
    result.slowdown_percent = tester_->get_slowdown_percent();
    result.tried_count = search_.get_tried_count();
    result.untried_count = search_.get_untried_count();
    for (const std::string &path : target_.baseline.prebuilt) {
      if (is_under(path, target_.recorded.workspace.root())) {
        result.prebuilt.push_back(short_path(path));
      }
    }
  }

  const Session &session_;
  const ShrinkOptions &options_;
  const Notify &status_;
  Workers workers_;
  Clock::time_point deadline_ = from_now(options_.time_limit);
  ShrinkTarget target_;
  CandidateBuilder builder_;
  Search search_;
  std::optional<CandidateTester> tester_;
};

} // namespace

ShrinkResult shrink(const RecordedTarget &target, Replay &replay, const ShrinkOptions &options,
                    const Notify &status, const Notify &warn) {
  for (const char *suffix : {"", ".debug"}) {
    check_product(options.output + suffix, *target.recording, target.path, is_elf_product);
  }
  for (const GeneratedFileKind &kind : generated_file_kinds) {
    check_product(options.output + kind.suffix, *target.recording, target.path,
                  [&](std::string_view contents) { return contents.starts_with(kind.header); });
  }
  status("checking the recorded build");
  return Shrinker(target, replay, options, status).run(warn);
}

} // namespace tare
