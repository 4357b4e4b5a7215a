// Helpers for the sorted flat arrays that most tables are.
#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <span>
#include <vector>

namespace tare {

/// A stable sort. Tables mostly arrive in order, which costs one pass.
template <class Rows, class Key> void sort_by(Rows &rows, Key key) {
  if (!std::ranges::is_sorted(rows, {}, key)) {
    std::ranges::stable_sort(rows, {}, key);
  }
}

/// The last row whose key is at most `value`, or null.
template <class Rows, class Value, class Key>
auto last_at_or_before(const Rows &rows, const Value &value, Key key) {
  const auto after = std::ranges::upper_bound(rows, value, {}, key);
  return after == rows.begin() ? nullptr : &*std::prev(after);
}

/// The first row whose key equals `value`, or null.
template <class Rows, class Value, class Key>
auto find_sorted(const Rows &rows, const Value &value, Key key) {
  const auto found = std::ranges::lower_bound(rows, value, {}, key);
  return found != rows.end() && std::invoke(key, *found) == value ? &*found : nullptr;
}

template <class Row> void sort_unique(std::vector<Row> &rows) {
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
}

template <class Row, class More> void append(std::vector<Row> &rows, const More &more) {
  rows.insert(rows.end(), more.begin(), more.end());
}

/// The first `limit` rows, or all for 0.
template <class Row>
std::span<const Row> first_of(const std::vector<Row> &rows, std::size_t limit) {
  return std::span(rows).first(limit == 0 ? rows.size() : std::min(limit, rows.size()));
}

/// Joins the parts in order, freeing each as it goes.
template <class Row> std::vector<Row> concatenate(std::vector<std::vector<Row>> parts) {
  if (parts.size() == 1) {
    return std::move(parts.front());
  }
  std::size_t size = 0;
  for (const auto &part : parts) {
    size += part.size();
  }
  std::vector<Row> rows;
  rows.reserve(size);
  for (auto &part : parts) {
    std::ranges::move(part, std::back_inserter(rows));
    part = std::vector<Row>();
  }
  return rows;
}

} // namespace tare
