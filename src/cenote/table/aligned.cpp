#include "cenote/table/aligned.h"

#include <algorithm>
#include <vector>

#include "cenote/support/text.h"
#include "cenote/table/layout.h"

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

/// Characters, from the first of a line.
struct Field {
  std::string_view of(std::string_view line) const { return trim(characters(line, first, count)); }

  std::size_t first;
  std::size_t count;
};

/// The stretches between the places at which every line is blank.
std::vector<Field> fields_of(std::span<const std::string> lines) {
  std::string inked;
  for (const std::string& line : lines) {
    std::string_view rest = has_cells(line) ? std::string_view(line) : "";
    for (std::size_t place = 0; !rest.empty(); ++place) {
      const std::string_view character = characters(rest, 0, 1);
      inked.resize(std::max(inked.size(), place + 1), ' ');
      inked[place] = trim(character).empty() ? inked[place] : '*';
      rest.remove_prefix(character.size());
    }
  }
  std::vector<Field> fields;
  for (std::size_t end = 0, first = 0; (first = inked.find('*', end)) != std::string::npos;) {
    end = std::min(inked.find(' ', first), inked.size());
    fields.push_back({first, end - first});
  }
  return fields;
}

/// Whether one word of the header stands over each field, but for a first one of row numbers.
bool are_named(const std::vector<Field>& fields, std::span<const std::string> lines) {
  const auto is_numbered = [&](const std::string& line) {
    return !has_cells(line) || parse_number(fields[0].of(line));
  };
  const bool has_index =
      fields[0].of(lines[0]).empty() && std::ranges::all_of(lines.subspan(1), is_numbered);
  return std::ranges::all_of(std::span(fields).subspan(has_index ? 1 : 0), [&](const Field& field) {
    const std::string_view name = field.of(lines[0]);
    return !name.empty() && name.find_first_of(" \t") == std::string_view::npos;
  });
}

/// Cuts by place, which allows a cell to have spaces or to be empty.
std::optional<std::string> cut_by_place(Lines lines, std::size_t first_line) {
  const auto from = static_cast<std::ptrdiff_t>(std::min(first_line - 1, lines.size()));
  const std::span table(std::find_if(lines.begin() + from, lines.end(), has_cells), lines.end());
  const std::vector<Field> fields = fields_of(table);
  if (fields.size() < 2 || !are_named(fields, table)) {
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
  const Lines lines = split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n');
  Lines narrow(lines.size());
  std::ranges::transform(lines, narrow.begin(), squeezed);
  std::string by_runs = join(narrow, "\n");

  const std::size_t as_written = count_odd_records(text, ' ', first_line);
  const std::size_t as_runs = count_odd_records(by_runs, ' ', first_line);
  if (as_written > 0 && as_runs > 0) {
    if (std::optional<std::string> by_place = cut_by_place(lines, first_line)) {
      return by_place;
    }
  }
  // Lines that are padded to one width may have equally many spaces by chance.
  const std::string& header = lines[std::min(first_line, lines.size()) - 1];
  const bool is_padded = header.starts_with(' ') || header.find("  ") != std::string::npos;
  if (as_runs < as_written || (as_runs == as_written && is_padded)) {
    return by_runs;
  }
  return std::nullopt;
}

}  // namespace cenote
