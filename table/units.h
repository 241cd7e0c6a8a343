#pragma once

#include <optional>
#include <string_view>

#include "table/column.h"

/// Times and sizes that are written with their units.
namespace cenote {

struct Unit {
  /// Dividing by 1000 rounds once, and multiplying by 0.001 twice.
  double to_base(double amount) const { return amount * times / per; }
  bool is_time() const { return base == "seconds"; }
  bool operator==(const Unit&) const = default;

  std::string_view base;  // "seconds" or "bytes"
  double times = 1;
  double per = 1;
};

/// "ms", "ns/op" or "KiB"; not one that has two meanings, as "m", "K" and "Mb" have.
std::optional<Unit> find_unit(std::string_view name);

/// "1187.5 ms", "2m3.5s" or "1:02:03.5". Its column decides the numeral's decimal mark.
struct Quantity {
  std::string_view numeral;
  Unit unit;
  double leading_seconds = 0;  // of the hours and minutes before the numeral
};

std::optional<Quantity> parse_quantity(std::string_view cell);

/// Such a text in seconds or bytes, if its numeral has a decimal point or none.
std::optional<double> amount_in(std::string_view cell);

/// What follows a cell's numeral, whether or not it is a known unit. Empty if there is no numeral.
std::string_view text_after_numeral(std::string_view cell);

/// For a column with a unit: a doubt if it mixes times, sizes and bare numbers, and a remark that
/// says how it is read.
void check_units(Column& column, const Places& places);

}  // namespace cenote
