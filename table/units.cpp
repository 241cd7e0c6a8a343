#include "table/units.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>

#include <fmt/format.h>

#include "support/text.h"
#include "table/cells.h"

namespace cenote {
namespace {

using UnitsByName = std::map<std::string, Unit, std::less<>>;

constexpr std::string_view digits = "0123456789";
constexpr Unit second{"seconds"};
constexpr Unit minute{"seconds", 60};
constexpr Unit hour{"seconds", 3600};

UnitsByName by_name(std::initializer_list<std::pair<std::string_view, Unit>> spellings) {
  UnitsByName units;
  for (const auto& [names, unit] : spellings) {
    for (const std::string& name : split(names, ' ')) {
      units.emplace(name, unit);
    }
  }
  return units;
}

std::optional<Unit> find_time(std::string_view name) {
  static const UnitsByName times =
      by_name({{"ps", {"seconds", 1, 1e12}},
               {"ns nsec nanosecond nanoseconds", {"seconds", 1, 1e9}},
               {"us \u00b5s \u03bcs usec microsecond microseconds", {"seconds", 1, 1e6}},
               {"ms msec msecs millisecond milliseconds", {"seconds", 1, 1e3}},
               {"s sec secs second seconds", second},
               {"min mins minute minutes", minute},
               {"h hr hrs hour hours", hour},
               {"d day days", {"seconds", 86'400}}});
  // A capital alone is part of a label, as in 3D.
  const auto found = times.find(name.size() == 1 ? std::string(name) : lower_case(name));
  return found == times.end() ? std::nullopt : std::optional(found->second);
}

/// Letter case matters here, since a b may be a bit.
std::optional<Unit> find_size(std::string_view name) {
  static const UnitsByName sizes = by_name({{"B byte bytes Byte Bytes", {"bytes"}},
                                            {"kB KB", {"bytes", 1e3}},
                                            {"MB", {"bytes", 1e6}},
                                            {"GB", {"bytes", 1e9}},
                                            {"TB", {"bytes", 1e12}},
                                            {"KiB kiB Ki", {"bytes", 0x1p10}},
                                            {"MiB Mi", {"bytes", 0x1p20}},
                                            {"GiB Gi", {"bytes", 0x1p30}},
                                            {"TiB Ti", {"bytes", 0x1p40}}});
  const auto found = sizes.find(name);
  return found == sizes.end() ? std::nullopt : std::optional(found->second);
}

bool has_either_mark(std::string_view numeral) {
  return parse_numeral(numeral, '.') || parse_numeral(numeral, ',');
}

/// Beside another part of a time, an m can only be a minute.
std::optional<Unit> find_part_of_time(std::string_view name) {
  return name == "m" ? minute : find_time(name);
}

/// The "1h 2m " of "1h 2m 3.5s".
struct LeadingParts {
  /// Each part has a smaller unit than the last, so "5 ms 1 ms" is two times and not one.
  bool may_precede(const Unit& unit) const { return !last || unit.to_base(1) < last->to_base(1); }

  double seconds = 0;
  std::optional<Unit> last;
};

LeadingParts take_leading_parts(std::string_view& cell) {
  LeadingParts parts;
  for (;;) {
    const std::size_t end = cell.find_first_not_of(digits);
    const std::size_t next = cell.find_first_of(digits, end);
    if (next == std::string_view::npos) {
      return parts;
    }
    const std::optional<double> count = parse_number(cell.substr(0, end));
    const std::optional<Unit> unit = find_part_of_time(trim(cell.substr(end, next - end)));
    if (!count || !unit || !parts.may_precede(*unit)) {
      return parts;
    }
    parts = {parts.seconds + unit->to_base(*count), unit};
    cell.remove_prefix(next);
  }
}

/// Whether it starts with two digits, and no more, that a clock has for minutes or seconds.
bool is_below_sixty(std::string_view text) {
  return text.substr(0, text.find_first_not_of(digits)).size() == 2 && text[0] < '6';
}

/// Hours, minutes and seconds. With one colon there is no telling which two it has.
std::optional<Quantity> parse_clock(std::string_view cell, double leading_seconds) {
  const std::size_t colon = cell.find_first_not_of(digits);
  if (colon == std::string_view::npos || cell.size() < colon + 6 || cell[colon] != ':' ||
      cell[colon + 3] != ':') {
    return std::nullopt;
  }
  const std::optional<double> hours = parse_number(cell.substr(0, colon));
  const std::optional<double> minutes = parse_number(cell.substr(colon + 1, 2));
  const std::string_view seconds = cell.substr(colon + 4);
  if (!hours || !minutes || !has_either_mark(seconds) || !is_below_sixty(cell.substr(colon + 1)) ||
      !is_below_sixty(seconds)) {
    return std::nullopt;
  }
  return Quantity{seconds, second,
                  leading_seconds + hour.to_base(*hours) + minute.to_base(*minutes)};
}

std::string describe_cell(const Column& column, const Places& places, std::size_t row) {
  return fmt::format("{}, column {}: {}", places.of(row), quote(column.name),
                     quote(column.cells[row]));
}

}  // namespace

std::optional<Unit> find_unit(std::string_view name) {
  for (const std::string_view each : {"/op", "/iter"}) {
    name.remove_suffix(name.ends_with(each) ? each.size() : 0);
  }
  const std::optional<Unit> size = find_size(name);
  return size ? size : find_time(name);
}

std::optional<double> amount_in(std::string_view cell) {
  const std::optional<Quantity> quantity = parse_quantity(cell);
  const std::optional<double> amount = quantity ? parse_number(quantity->numeral) : std::nullopt;
  if (!quantity || !amount) {
    return std::nullopt;
  }
  return quantity->leading_seconds + quantity->unit.to_base(*amount);
}

std::string_view text_after_numeral(std::string_view cell) {
  const std::size_t end = cell.find_last_of(digits) + 1;
  return has_either_mark(cell.substr(0, end)) ? trim(cell.substr(end)) : "";
}

std::optional<Quantity> parse_quantity(std::string_view cell) {
  cell = trim(cell);
  if (cell.empty() || (cell[0] >= 'A' && cell[0] <= 'z')) {
    return std::nullopt;  // as most labels are
  }
  const LeadingParts leading = take_leading_parts(cell);
  const std::string_view name = text_after_numeral(cell);
  const std::optional<Unit> unit = leading.last ? find_part_of_time(name) : find_unit(name);
  if (!unit) {
    return leading.may_precede(hour) ? parse_clock(cell, leading.seconds) : std::nullopt;
  }
  if (!leading.may_precede(*unit)) {
    return std::nullopt;
  }
  return Quantity{trim(cell.substr(0, cell.size() - name.size())), *unit, leading.seconds};
}

void check_units(Column& column, const Places& places) {
  std::optional<std::size_t> first;
  std::optional<std::size_t> unlike;
  bool is_unlike_bare = false;
  std::unordered_set<std::string_view> seen;
  for (std::size_t row = 0; !column.unit.empty() && row < column.cells.size(); ++row) {
    if (!seen.insert(column.cells[row]).second) {
      continue;
    }
    const std::optional<Quantity> quantity = parse_quantity(column.cells[row]);
    if (quantity && quantity->unit.base == column.unit) {
      first = first.value_or(row);
    } else if (!unlike && (quantity || std::islessgreater(column.value(row), 0))) {
      unlike = row;  // but zero is the same in every unit
      is_unlike_bare = !quantity;
    }
  }
  if (!first) {
    return;
  }
  column.remark =
      fmt::format("note: {} is read as {:.12g}, since the column is read in {}{}",
                  describe_cell(column, places, *first), column.value(*first), column.unit,
                  column.unit == "bytes" ? "; a kB or KB has 1000, and a KiB 1024" : "");
  if (unlike && column.doubt.empty()) {
    column.doubt =
        fmt::format("{} {} {} at {}; give every cell a unit of one kind",
                    describe_cell(column, places, *unlike),
                    is_unlike_bare ? "has no unit, unlike" : "is another kind of amount than",
                    quote(column.cells[*first]), places.of(*first));
  }
}

}  // namespace cenote
