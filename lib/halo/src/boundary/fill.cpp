#include "boundary/fill.hpp"

#include <multigrain/core/error.hpp>
#include <multigrain/core/wire.hpp>

#include <cmath>
#include <cstring>
#include <limits>

#include "numbers/types.hpp"

namespace multigrain::halo::detail {
namespace {

template <class T>
constexpr bool is_complex = !std::is_arithmetic_v<T>;

/// Rounds to a floating-point type, and refuses any other loss.
template <class To, class From>
To converted(From from) {
  if constexpr (is_complex<From> && is_complex<To>) {
    return To(from);
  } else if constexpr (is_complex<From>) {
    throw InputError("a fill gives a complex number for a field that has none");
  } else if constexpr (is_complex<To>) {
    return static_cast<typename To::value_type>(from);
  } else {
    if constexpr (std::is_integral_v<To>) {
      const auto wide = static_cast<long double>(from);
      if (wide != std::trunc(wide) || wide < std::numeric_limits<To>::min() ||
          wide > std::numeric_limits<To>::max())
        throw InputError("a fill gives " + std::to_string(from) + ", which the field's integers cannot hold");
    }
    return static_cast<To>(from);
  }
}

/// Returns the bytes that it has written.
std::span<std::byte> convert_numbers(Number from_number, std::span<const std::byte> from, Number to_number,
                                     std::byte* to) {
  return with_type_of(from_number, [&](auto given) {
    return with_type_of(to_number, [&]<class To>(To) {
      const std::size_t count = from.size() / sizeof given;
      for (std::size_t n = 0; n < count; ++n) {
        std::memcpy(&given, &from[n * sizeof given], sizeof given);
        const To value = converted<To>(given);
        std::memcpy(to + n * sizeof value, &value, sizeof value);
      }
      return std::span(to, count * sizeof(To));
    });
  });
}

void negate_number(Number number, std::byte* at) {
  const Word word = word_of(number);
  for (Index done = 0; done < bytes_of(number); done += bytes_of(word))
    with_type_of(word, [&](auto value) {
      std::memcpy(&value, at + done, sizeof value);
      value = combined(Operation::negate, value, value);
      std::memcpy(at + done, &value, sizeof value);
    });
}

void check_mirror(const Field& field, const Fill& fill) {
  if (fill.flips_all || !fill.flipped.empty()) require_number(field, "a mirror that flips");
  for (const int number : fill.flipped)
    if (number < 0 || number >= numbers_in_cell(field))
      throw InputError("it flips number " + std::to_string(number) + ", but a cell has " +
                       std::to_string(numbers_in_cell(field)) + ", counted from 0 (in Fortran, from 1)");
}

void check_result(const Field& field, const Fill& fill) {
  if (!fill.evaluate) throw InputError("it has no function");
  const bool of_numbers = fill.result_number != Number::unknown;
  if (of_numbers) require_number(field, "a fill with numbers");
  const Index given = static_cast<Index>(fill.result_bytes) / bytes_of(fill.result_number);
  const Index in_element =
      static_cast<Index>(field.element_bytes) / (of_numbers ? bytes_of(field.options.number) : 1);
  const Index in_cell = in_element * field.options.components;
  if (given != in_element && given != in_cell && !(of_numbers && given == 1))
    throw InputError("it gives " + std::to_string(given) + (of_numbers ? " numbers" : " bytes") +
                     ", but a cell has " + std::to_string(in_cell));
  if (fill.kind == Fill::Kind::value) CellSource(field, fill, {}).at({});
}

void check_fill(const Grid& grid, const Field& field, int axis, int side) {
  const Fill& fill = fill_of(grid, field.options, axis, side);
  if (fill.kind == Fill::Kind::value || fill.kind == Fill::Kind::function) check_result(field, fill);
  if (fill.kind != Fill::Kind::mirror) return;
  check_mirror(field, fill);
  const Sides& width = field.options.width[axis];
  if ((side == 0 ? width.low : width.high) > grid.cells(axis) &&
      fill_of(grid, field.options, axis, 1 - side).kind == Fill::Kind::none)
    throw InputError(
        "the halo is wider than the grid, so the mirror shows the far side; give that a fill too");
}

}  // namespace

const Fill& fill_of(const Grid& grid, const FieldOptions& options, int axis, int side) {
  static const Fill none;
  return axis < grid.dimensions() && !grid.periodic(axis) ? options.boundary(axis, side) : none;
}

bool has_fills(const Grid& grid, const FieldOptions& options) {
  for (int side = 0; side < 6; ++side)
    if (fill_of(grid, options, side / 2, side % 2).kind != Fill::Kind::none) return true;
  return false;
}

Index numbers_in_cell(const Field& field) {
  return static_cast<Index>(field.element_bytes) / bytes_of(field.options.number) * field.options.components;
}

void require_number(const Field& field, const std::string& purpose) {
  if (field.options.number == Number::unknown)
    throw InputError(purpose + " must know what the elements are made of; give the field's option `number`");
  if (static_cast<Index>(field.element_bytes) % bytes_of(field.options.number) != 0)
    throw InputError("elements of " + std::to_string(field.element_bytes) +
                     " bytes cannot be made of numbers of " + std::to_string(bytes_of(field.options.number)));
}

void check_fills(const Grid& grid, const Field& field) {
  if (has_fills(grid, field.options) && field.options.number != Number::unknown)
    require_number(field, "a fill");
  for (int axis = 0; axis < grid.dimensions(); ++axis)
    for (const int side : {0, 1}) {
      try {
        check_fill(grid, field, axis, side);
      } catch (const InputError& error) {
        throw InputError(std::string("the fill on the ") + (side == 0 ? "low " : "high ") + "xyz"[axis] +
                         " side: " + error.what());
      }
    }
}

std::string fill_signature(const Grid& grid, const Field& field) {
  if (!has_fills(grid, field.options)) return {};
  std::string bytes = wire::pack(field.options.number);
  for (int side = 0; side < 6; ++side) {
    const Fill& fill = fill_of(grid, field.options, side / 2, side % 2);
    bytes += wire::pack(fill.kind, fill.flipped, fill.flips_all);
    // The padding of a struct may differ.
    if (fill.kind != Fill::Kind::value || fill.result_number == Number::unknown) continue;
    CellSource source(field, fill, {});
    for (const std::byte byte : source.at({})) bytes += static_cast<char>(byte);
  }
  return bytes;
}

CellSource::CellSource(const Field& field, Fill fill, std::vector<bool> flipped, Index longest_row)
    : fill_(std::move(fill)),
      number_(field.options.number),
      cell_bytes_(static_cast<Index>(field.element_bytes) * field.options.components),
      flipped_(std::move(flipped)),
      results_(longest_row * fill_.result_bytes),
      cells_(longest_row * cell_bytes_) {
  if (fill_.result_number != Number::unknown && fill_.result_number != number_)
    converted_.resize(cells_.size());
}

std::span<std::byte> CellSource::at(const CellRow& row) {
  fill_.evaluate(row, results_.data());
  std::span values(results_.data(), row.count * fill_.result_bytes);
  if (!converted_.empty()) values = convert_numbers(fill_.result_number, values, number_, converted_.data());
  if (const Index given_bytes = std::ssize(values) / row.count; given_bytes < cell_bytes_) {
    for (Index n = 0; n < row.count; ++n)
      for (Index done = 0; done < cell_bytes_; done += given_bytes)
        std::memcpy(&cells_[n * cell_bytes_ + done], &values[n * given_bytes], given_bytes);
    values = {cells_.data(), static_cast<std::size_t>(row.count * cell_bytes_)};
  }
  for (Index number = 0; number < std::ssize(flipped_); ++number)
    for (Index n = 0; n < row.count && flipped_[number]; ++n)
      negate_number(number_, &values[n * cell_bytes_ + number * bytes_of(number_)]);
  return values;
}

}  // namespace multigrain::halo::detail
