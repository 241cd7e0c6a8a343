#include "table/decimals.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"
#include "table/cells.h"
#include "table/units.h"

namespace cenote {
namespace {

std::string advice() {
  return fmt::format("say which mark is the decimal one, with {} or {}", option::decimal.with("."),
                     option::decimal.with(","));
}

/// The first row that is a number only with a decimal point, only with a comma, and with either.
struct Evidence {
  std::optional<std::size_t> point;
  std::optional<std::size_t> comma;
  std::optional<std::size_t> either;
  bool has_whole_numbers = false;  // as 950 beside 1.250
};

/// The cell without its unit, if it has a mark that may be the decimal one.
std::string_view numeral_in(const Column& column, std::size_t row) {
  const std::string_view cell = column.cells[row];
  const std::optional<Quantity> quantity =
      column.unit.empty() || cell.find_first_of(".,") == std::string_view::npos
          ? std::nullopt
          : parse_quantity(cell);
  return quantity ? quantity->numeral : cell;
}

/// Of a cell that is no plain number. The first with a unit gives the column its own.
double read_word(Column& column, std::string_view cell, char decimal) {
  const std::optional<Quantity> quantity = parse_quantity(cell);
  if (!quantity) {
    return parse_truth(cell).value_or(std::nan(""));
  }
  if (column.unit.empty()) {
    column.unit = quantity->unit.base;
  }
  const double amount = parse_numeral(quantity->numeral, decimal).value_or(std::nan(""));
  const double value = quantity->leading_seconds + quantity->unit.to_base(amount);
  return std::isfinite(value) ? value : std::nan("");
}

void read_values(Column& column, char decimal) {
  constexpr std::size_t most_words_kept = 1000;
  std::unordered_map<std::string_view, double> words;  // labels repeat, and are slow to rule out
  Numbers values(column.cells.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::string_view cell = column.cells[row];
    if (const auto known = words.empty() ? words.end() : words.find(cell); known != words.end()) {
      values.set(row, known->second);
      continue;
    }
    const std::optional<double> number = parse_numeral(cell, decimal);
    values.set(row, number ? *number : read_word(column, cell, decimal));
    if (!number && words.size() < most_words_kept) {
      words.emplace(cell, values[row]);
    }
  }
  column.values = std::move(values);
}

/// Of a column whose values were read with a decimal point.
Evidence evidence_in(const Column& column) {
  Evidence found;
  for (std::size_t row = 0; row < column.cells.size(); ++row) {
    const bool fits_point = !std::isnan(column.value(row));
    if (fits_point && found.point) {
      continue;
    }
    const std::string_view numeral = numeral_in(column, row);
    if (numeral.find_first_of(".,") == std::string_view::npos) {
      found.has_whole_numbers = found.has_whole_numbers || fits_point;
      continue;
    }
    const bool fits_comma = parse_numeral(numeral, ',').has_value();
    std::optional<std::size_t>& first = !fits_comma  ? found.point
                                        : fits_point ? found.either
                                                     : found.comma;
    if (!first && (fits_point || fits_comma)) {
      first = row;
    }
  }
  return found;
}

std::string describe(const Places& places, const Column& column, std::size_t row) {
  return fmt::format("{}, column {}: {}", places.of(row), quote(column.name),
                     quote(column.cells[row]));
}

std::string describe_doubt(const Places& places, const Column& column, std::size_t row) {
  return fmt::format("{} may be {} or {}; {}", describe(places, column, row),
                     parse_numeral(numeral_in(column, row), '.').value_or(0),
                     parse_numeral(numeral_in(column, row), ',').value_or(0), advice());
}

class MarkChooser {
 public:
  MarkChooser(const Places& places, char separator, const std::vector<Evidence>& all)
      : places_(places),
        separator_(separator),
        shows_a_convention_(separator == ',' && all.size() > 1) {
    for (const Evidence& evidence : all) {
      file_has_points_ = file_has_points_ || (evidence.point && !evidence.comma);
      file_has_commas_ = file_has_commas_ || (evidence.comma && !evidence.point);
    }
  }

  char choose(Column& column, const Evidence& own) {
    if (own.point && own.comma) {
      column.doubt =
          fmt::format("{} has a decimal comma, but {} at {} has a point; mend the one, or {}",
                      describe(places_, column, *own.comma), quote(column.cells[*own.point]),
                      places_.of(*own.point), advice());
    } else if (own.comma) {
      if (!has_noted_commas_) {
        notes.push_back(fmt::format("note: {} is read with a decimal comma",
                                    describe(places_, column, *own.comma)));
      }
      has_noted_commas_ = true;
      return ',';
    } else if (own.either && !own.point) {
      return choose_by_file(column, *own.either, own.has_whole_numbers);
    }
    return '.';
  }

  std::vector<std::string> notes;

 private:
  char choose_by_file(Column& column, std::size_t row, bool has_whole_numbers) {
    const std::string_view cell = column.cells[row];
    const char mark = cell[cell.find_first_of(".,")];
    column.has_guessed_mark = mark != '.' || separator_ != ',';
    const bool is_usual =
        separator_ == ',' || (separator_ != ';' && !file_has_commas_ && !has_whole_numbers);
    if (mark == '.' && is_usual) {
      if (file_has_commas_) {
        note_guess(column, row, '.', "since commas separate the cells");
      } else if (!shows_a_convention_ && !file_has_points_ &&
                 !std::exchange(has_noted_points_, true)) {
        note_guess(column, row, '.', "as nothing in the file speaks against it");
      }
      return '.';
    }
    if (file_has_points_ == file_has_commas_) {
      column.doubt = describe_doubt(places_, column, row);
      return '.';
    }
    const char decimal = file_has_points_ ? '.' : ',';
    note_guess(column, row, decimal, "as other columns suggest");
    return decimal;
  }

  void note_guess(const Column& column, std::size_t row, char decimal, std::string_view reason) {
    notes.push_back(fmt::format("note: {} is read as {}, {}; if it is not, add {}",
                                describe(places_, column, row),
                                parse_numeral(numeral_in(column, row), decimal).value_or(0), reason,
                                option::decimal.with(decimal == '.' ? "," : ".")));
  }

  const Places& places_;
  char separator_;
  bool shows_a_convention_;  // commas between cells go with decimal points
  bool file_has_points_ = false;
  bool file_has_commas_ = false;
  bool has_noted_commas_ = false;
  bool has_noted_points_ = false;
};

}  // namespace

std::vector<std::string> read_numbers(std::vector<Column>& columns, const Places& places,
                                      const NumberHints& hints) {
  std::vector<Evidence> evidence(columns.size());
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (columns[j].values || columns[j].cells.is_all_digits()) {
      continue;
    }
    read_values(columns[j], hints.decimal.value_or('.'));
    if (!hints.decimal) {
      evidence[j] = evidence_in(columns[j]);
    }
  }
  MarkChooser chooser(places, hints.separator, evidence);
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (chooser.choose(columns[j], evidence[j]) == ',') {
      read_values(columns[j], ',');
    }
    check_units(columns[j], places);
    columns[j].classify();
  }
  return chooser.notes;
}

void check_guessed_marks(std::vector<Column>& columns, const Places& places) {
  if (std::ranges::none_of(columns, &Column::has_guessed_mark)) {
    return;
  }
  std::vector<Column> as_one_file(columns.size());
  std::ranges::transform(columns, as_one_file.begin(), [](const Column& column) {
    return Column{.name = column.name, .cells = column.cells};
  });
  read_numbers(as_one_file, places, {.separator = '\t'});  // which favours neither mark
  for (std::size_t j = 0; j < columns.size(); ++j) {
    Column& column = columns[j];
    if (!column.has_guessed_mark || !column.doubt.empty()) {
      continue;
    }
    column.doubt = as_one_file[j].doubt;
    for (std::size_t row = 0; row < column.cells.size() && column.doubt.empty(); ++row) {
      if (std::islessgreater(column.value(row), as_one_file[j].value(row))) {
        column.doubt = describe_doubt(places, column, row);
      }
    }
  }
}

}  // namespace cenote
