// The threads that a stage may use. Passed by value, so that there is no global pool.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <utility>
#include <vector>

namespace tare {

class Workers {
public:
  explicit Workers(std::size_t count = 1) : count_(std::max<std::size_t>(count, 1)) {}
  [[nodiscard]] std::size_t count() const { return count_; }

  /// Starts `job` beside the caller, or with one thread runs it when its result is asked for.
  template <class Job> [[nodiscard]] auto start(Job job) const {
    return std::async(count_ > 1 ? std::launch::async : std::launch::deferred, std::move(job));
  }

  /// Calls `job(task, worker)` for each task. Every worker meets its tasks in rising order.
  /// If tasks throw, the exception of the earliest one is rethrown, as with one thread.
  template <class Job> void for_each(std::size_t tasks, Job job) const {
    using Failure = std::pair<std::size_t, std::exception_ptr>;
    std::atomic<std::size_t> next = 0;
    const auto work = [&](std::size_t worker) -> Failure {
      for (std::size_t task = next++; task < tasks; task = next++) {
        try {
          job(task, worker);
        } catch (...) {
          next = tasks;
          return {task, std::current_exception()};
        }
      }
      return {tasks, nullptr};
    };
    std::vector<std::future<Failure>> helpers;
    for (std::size_t worker = 1; worker < std::min(count_, tasks); ++worker) {
      helpers.push_back(std::async(std::launch::async, work, worker));
    }
    Failure first = work(0);
    for (auto &helper : helpers) {
      if (Failure failure = helper.get(); failure.first < first.first) {
        first = std::move(failure);
      }
    }
    if (first.second) {
      std::rethrow_exception(first.second);
    }
  }

  /// Calls `job(begin, end, worker)` for slices of `items`, where one item is too small a task.
  template <class Job> void for_slices(std::size_t items, std::size_t slice, Job job) const {
    for_each((items + slice - 1) / slice, [&](std::size_t task, std::size_t worker) {
      job(task * slice, std::min(items, (task + 1) * slice), worker);
    });
  }

private:
  std::size_t count_;
};

} // namespace tare
