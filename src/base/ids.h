// Typed 32-bit indexes, and the vectors that they index.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace tare {

/// An index into one kind of table. The default value means "none" and sorts last.
template <class Tag> struct Id {
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t value = none;

  constexpr Id() = default;
  constexpr explicit Id(std::size_t index) : value(static_cast<std::uint32_t>(index)) {}
  constexpr explicit operator bool() const { return value != none; }
  constexpr auto operator<=>(const Id &) const = default;
  [[nodiscard]] constexpr Id next() const { return Id(value + 1); }
  [[nodiscard]] constexpr Id previous() const { return Id(value - 1); }
};

/// The ids from `first` up to `last`, for range loops.
template <class IdType> struct IdRange {
  struct Iterator {
    IdType id;
    IdType operator*() const { return id; }
    void operator++() { ++id.value; }
    bool operator==(const Iterator &) const = default;
  };
  IdType first, last;
  [[nodiscard]] Iterator begin() const { return {first}; }
  [[nodiscard]] Iterator end() const { return {last}; }
  [[nodiscard]] std::size_t size() const { return last.value - first.value; }
};

template <class IdType, class Row> class Table : public std::vector<Row> {
  using Base = std::vector<Row>;

public:
  using Base::Base;
  typename Base::reference operator[](IdType id) { return Base::operator[](id.value); }
  typename Base::const_reference operator[](IdType id) const { return Base::operator[](id.value); }
  [[nodiscard]] bool holds(IdType id) const { return id.value < Base::size(); }
  [[nodiscard]] IdType next_id() const { return IdType(Base::size()); }
  [[nodiscard]] IdRange<IdType> ids() const { return {IdType(0), next_id()}; }
  IdType add(Row row) {
    Base::push_back(std::move(row));
    return IdType(Base::size() - 1);
  }
};

} // namespace tare
