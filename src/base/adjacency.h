// For each id, a list of values, all in one flat array.
#pragma once

#include "base/ids.h"

#include <numeric>
#include <span>

namespace tare {

template <class IdType, class Value> class Adjacency {
public:
  Adjacency() = default;
  /// `pairs(emit)` calls `emit(id, value)` for every pair. It is run twice: to count, and to fill.
  template <class Pairs> Adjacency(std::size_t ids, Pairs pairs) : starts_(ids + 2) {
    pairs([&](IdType id, const Value &) { ++starts_[id.value + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    values_.resize(starts_.back());
    pairs([&](IdType id, const Value &value) { values_[starts_[id.value + 1]++] = value; });
  }

  /// Gives the next id its list, for lists that are made in order.
  void push_back(std::span<const Value> list) {
    starts_.resize(std::max<std::size_t>(starts_.size(), 1));
    values_.insert(values_.end(), list.begin(), list.end());
    starts_.push_back(static_cast<std::uint32_t>(values_.size()));
  }

  std::span<const Value> operator[](IdType id) const {
    return {values_.data() + starts_[id.value], starts_[id.value + 1] - starts_[id.value]};
  }

private:
  std::vector<std::uint32_t> starts_;
  std::vector<Value> values_;
};

} // namespace tare
