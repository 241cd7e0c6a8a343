#include "table/aligned.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/text.h"
#include "support/unicode.h"
#include "table/layout.h"
#include "table/units.h"

namespace cenote {
namespace {

using Lines = std::vector<std::string>;

/// With one space for each run of blanks between cells. Those within quotes stay.
std::string squeezed(std::string_view line) {
  std::string kept;
  bool is_quoted = false;
  for (const char c : trim(line)) {
    const bool starts_cell = kept.empty() || kept.back() == ' ';
    if (c == '"' && (is_quoted || starts_cell || kept.back() == '"')) {
      is_quoted = !is_quoted;
    }
    if (is_quoted || (c != ' ' && c != '\t')) {
      kept += c;
    } else if (!starts_cell) {
      kept += ' ';
    }
  }
  return kept;
}

bool has_cells(const std::string& line) {
  return !trim(line).empty() && !line.starts_with('#') && !is_rule(line);
}

/// How a writer counts the places of a line: pandas counts code points, and R and `column -t` count
/// columns on screen. They differ for Chinese, emoji and combining accents.
enum class Ruler : std::uint8_t { CodePoints, Screen };

/// Removes the first character of a line, and returns the places that it took.
std::size_t skip_character(std::string_view& line, Ruler ruler) {
  const bool is_on_screen = ruler == Ruler::Screen;
  const std::string_view character = is_on_screen ? first_grapheme(line) : characters(line, 0, 1);
  line.remove_prefix(character.size());
  return is_on_screen ? display_width(character) : 1;
}

/// The characters that show in these columns of the screen, if only by half.
std::string_view shown_in(std::string_view line, std::size_t first, std::size_t end) {
  std::string_view from_first = line;
  for (std::size_t place = 0; place < end && !line.empty();) {
    place += skip_character(line, Ruler::Screen);
    from_first = place <= first && first > 0 ? line : from_first;
  }
  return from_first.substr(0, from_first.size() - line.size());
}

/// A stretch of places, counted from the start of a line.
struct Field {
  std::string_view of(std::string_view line) const {
    return trim(ruler == Ruler::Screen ? shown_in(line, first, end())
                                       : characters(line, first, count));
  }
  std::size_t end() const { return first + count; }

  std::size_t first;
  std::size_t count;
  Ruler ruler;
};

/// The stretches between the places at which every line is blank.
std::vector<Field> fields_of(std::span<const std::string> lines, Ruler ruler) {
  std::string inked;
  for (const std::string& line : lines) {
    std::string_view rest = has_cells(line) ? std::string_view(line) : "";
    for (std::size_t place = 0; !rest.empty();) {
      const std::string_view start = rest;
      const std::size_t width = skip_character(rest, ruler);
      inked.resize(std::max(inked.size(), place + width), ' ');
      if (!trim(start.substr(0, start.size() - rest.size())).empty()) {
        inked.replace(place, width, width, '*');
      }
      place += width;
    }
  }
  std::vector<Field> fields;
  for (std::size_t end = 0, first = 0; (first = inked.find('*', end)) != std::string::npos;) {
    end = std::min(inked.find(' ', first), inked.size());
    fields.push_back({first, end - first, ruler});
  }
  return fields;
}

std::size_t count_words(std::string_view cell) {
  return parse_quantity(cell) ? 1 : 1 + std::ranges::count(squeezed(cell), ' ');
}

/// How a stretch of the first lines looks as one column.
enum class Look : std::uint8_t { NoColumn, Loose, Flush };

Look look_of(const Field& field, const Lines& lines) {
  const auto all_have_ink_at = [&](std::size_t place) {
    return std::ranges::all_of(lines, [&](const std::string& line) {
      return field.of(line).empty() || !Field{place, 1, field.ruler}.of(line).empty();
    });
  };
  const auto most_cells = [&](const auto& holds) {
    const auto holds_in = [&](const std::string& line) { return holds(field.of(line)); };
    return 2 * std::count_if(lines.begin() + 1, lines.end(), holds_in) >= std::ssize(lines);
  };
  const std::string_view name = field.of(lines[0]);
  if (name.empty()) {  // only an index of row numbers has none
    const auto is_number = [](std::string_view cell) { return parse_number(cell).has_value(); };
    return field.first == 0 && most_cells(is_number) ? Look::Flush : Look::NoColumn;
  }
  const auto is_unit = [](std::string_view cell) { return find_unit(cell).has_value(); };
  if (most_cells(is_unit) && lower_case(name).find("unit") == std::string::npos) {
    return Look::Loose;  // they are likely the ends of the cells before
  }
  const auto is_filled = [&](const std::string& line) { return !field.of(line).empty(); };
  const bool is_flush = std::ranges::count_if(lines, is_filled) > 1 &&
                        (all_have_ink_at(field.first) || all_have_ink_at(field.end() - 1));
  if (count_words(name) == 1) {
    return is_flush ? Look::Flush : Look::Loose;
  }
  // Several words over as many are likely several columns that are not lined up.
  const auto is_split_alike = [&](std::string_view cell) {
    return count_words(cell) == count_words(name);
  };
  return is_flush && !most_cells(is_split_alike) ? Look::Flush : Look::NoColumn;
}

/// One blank on every line may part two columns, or be inside one, as in "1.5 ms" or "time (ms)".
/// This finds the way of joining the fields that has the most flush columns and the fewest loose.
std::vector<Field> columns_among(const std::vector<Field>& fields, const Lines& lines) {
  constexpr std::size_t most_joined = 8;
  struct Way {
    int score = 0;
    std::size_t start = 0;  // the first field of its last column
  };
  std::vector<std::optional<Way>> best(fields.size() + 1);  // for so many of the fields
  best[0] = Way();
  const auto joined = [&](std::size_t start, std::size_t end) {
    return Field{fields[start].first, fields[end - 1].end() - fields[start].first,
                 fields[start].ruler};
  };
  for (std::size_t end = 1; end <= fields.size(); ++end) {
    for (std::size_t count = 1; count <= std::min(end, most_joined); ++count) {
      const std::size_t start = end - count;
      const Look look = best[start] ? look_of(joined(start, end), lines) : Look::NoColumn;
      if (look != Look::NoColumn) {
        const Way way{best[start]->score + (look == Look::Flush ? 1 : -1), start};
        best[end] = !best[end] || way.score >= best[end]->score ? way : best[end];
      }
      if (start > 0 && fields[start - 1].end() + 1 < fields[start].first) {
        break;
      }
    }
  }
  std::vector<Field> columns;
  for (std::size_t end = fields.size(); end > 0 && best[end]; end = best[end]->start) {
    columns.push_back(joined(best[end]->start, end));
  }
  std::ranges::reverse(columns);
  return columns;
}

std::ptrdiff_t count_flush(const std::vector<Field>& columns, const Lines& lines) {
  return std::ranges::count_if(columns,
                               [&](const Field& it) { return look_of(it, lines) == Look::Flush; });
}

Lines first_with_cells(std::span<const std::string> lines) {
  constexpr std::size_t lines_sampled = 100;
  Lines sample;
  std::ranges::copy_if(lines.first(std::min(lines.size(), lines_sampled)),
                       std::back_inserter(sample), has_cells);
  return sample;
}

/// By code points, unless more columns are flush on screen.
std::vector<Field> columns_of(std::span<const std::string> table) {
  const Lines sample = first_with_cells(table);
  std::vector<Field> by_code_points = columns_among(fields_of(table, Ruler::CodePoints), sample);
  const auto is_plain = [](const std::string& it) {
    return display_width(it) == character_count(it);
  };
  if (std::ranges::all_of(table, is_plain)) {
    return by_code_points;
  }
  const std::vector<Field> on_screen = columns_among(fields_of(table, Ruler::Screen), sample);
  return count_flush(on_screen, sample) > count_flush(by_code_points, sample) ? on_screen
                                                                              : by_code_points;
}

/// Cuts by place, which allows a cell to have spaces or to be empty.
std::optional<std::string> cut_by_place(Lines lines, std::size_t first_line) {
  const auto from = static_cast<std::ptrdiff_t>(std::min(first_line - 1, lines.size()));
  const std::span table(std::find_if(lines.begin() + from, lines.end(), has_cells), lines.end());
  const std::vector<Field> fields = columns_of(table);
  if (fields.size() < 2) {
    return std::nullopt;
  }
  for (std::string& line : table) {
    std::vector<std::string> cells;
    for (const Field& field : std::span(fields).first(has_cells(line) ? fields.size() : 0)) {
      const std::string cell(field.of(line));
      const bool is_plain = cell.starts_with('"') || cell.find(' ') == std::string::npos;
      cells.push_back(is_plain ? cell : '"' + join(split(cell, '"'), "\"\"") + '"');
    }
    line = join(cells, " ");
  }
  return join(lines, "\n");
}

}  // namespace

std::optional<std::string> without_alignment(std::string_view text, std::size_t first_line) {
  const Lines lines = split_lines(text);
  Lines narrow(lines.size());
  std::ranges::transform(lines, narrow.begin(), squeezed);
  std::string by_runs = join(narrow, "\n");

  const std::size_t as_written = count_odd_records(text, ' ', first_line);
  const std::size_t as_runs = count_odd_records(by_runs, ' ', first_line);
  // Lines that are padded to one width may have equally many spaces by chance.
  const std::string& header = lines[std::min(first_line, lines.size()) - 1];
  const bool is_padded = header.find("  ") != std::string::npos;
  if (as_written == 0 && (!is_padded || as_runs > 0)) {
    return std::nullopt;
  }
  if (std::optional<std::string> by_place = cut_by_place(lines, first_line)) {
    return by_place;
  }
  if (as_runs < as_written || (as_runs == as_written && is_padded)) {
    return by_runs;
  }
  return std::nullopt;
}

}  // namespace cenote
