#include "table/layout.h"

#include <algorithm>
#include <map>

#include "support/error.h"
#include "support/text.h"
#include "table/cells.h"
#include "table/records.h"

namespace cenote {
namespace {

constexpr std::size_t records_sampled = 100;
constexpr std::size_t longest_preamble = 2000;

struct Record {
  std::size_t line;
  bool is_comment;
  std::size_t cells = 0;  // none if its quotes are broken
  std::size_t reach = 0;  // up to its last cell with anything in it
  bool has_numbers = false;
};

bool is_numeral(std::string_view cell) {
  return parse_numeral(cell, '.') || parse_numeral(cell, ',');
}

Record describe(const RecordReader& reader) {
  const std::vector<std::string_view>& cells = reader.cells();
  std::size_t reach = cells.size();
  while (cells[reach - 1].empty()) {
    --reach;
  }
  return {reader.line(), reader.is_comment() || cells[0].starts_with("# "), cells.size(), reach,
          std::ranges::any_of(cells, is_numeral)};
}

std::vector<Record> first_records(std::string_view text, char separator, std::size_t first_line) {
  RecordReader reader(text, "", separator);
  reader.skip_to(first_line);
  std::vector<Record> records;
  for (std::size_t count = 0; count < records_sampled && records.size() < longest_preamble;
       count += records.back().is_comment ? 0 : 1) {
    try {
      if (!reader.next()) {
        break;
      }
      records.push_back(describe(reader));
    } catch (
        const UserError&) {  // a title may have any quotes, and so may another separator's cell
      records.push_back({reader.line(), reader.is_comment()});
    }
  }
  return records;
}

/// How many records have the commonest width above one, and that width.
std::pair<std::size_t, std::size_t> commonest(const std::vector<Record>& records,
                                              std::size_t Record::* width) {
  std::map<std::size_t, std::size_t> counts;
  std::pair<std::size_t, std::size_t> best{0, 1};
  for (const Record& record : records) {
    if (!record.is_comment && record.*width > 1) {
      best = std::max(best, {++counts[record.*width], record.*width});
    }
  }
  return best;
}

std::size_t header_among(const std::vector<Record>& records) {
  const std::size_t cells = commonest(records, &Record::cells).second;
  const std::size_t reach = commonest(records, &Record::reach).second;
  const auto wide = std::ranges::find_if(
      records, [&](const Record& record) { return !record.is_comment && record.reach >= reach; });
  if (wide == records.begin() || wide == records.end()) {
    return 0;
  }
  if (!wide->has_numbers) {
    return wide - records.begin();
  }
  // That is a row. The record before it is the header, commented out or short of a name; or else a
  // fault that the first row will show.
  const Record& before = *(wide - 1);
  const auto first_uncommented = std::ranges::find(records, false, &Record::is_comment);
  const bool fits =
      before.cells == cells && (before.reach > 1 || cells == 1) && !before.has_numbers;
  return (fits ? wide - 1 : first_uncommented) - records.begin();
}

/// The separator that Excel's line "sep=;" names.
std::optional<char> declared_separator(std::string_view text) {
  const bool is_declared =
      text.size() > 5 && text.starts_with("sep=") && (text[5] == '\n' || text[5] == '\r');
  return is_declared ? std::optional(text[4]) : std::nullopt;
}

}  // namespace

std::size_t count_odd_records(std::string_view text, char separator, std::size_t first_line) {
  const std::vector<Record> records = first_records(text, separator, first_line);
  return std::ranges::count(records, false, &Record::is_comment) -
         commonest(records, &Record::cells).first;
}

std::vector<std::string> split_lines(std::string_view text) {
  return split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n');
}

bool is_rule(std::string_view text) {
  return text.find_first_not_of("-=+:| \r") == std::string_view::npos &&
         (text.find("--") != std::string_view::npos || text.find("==") != std::string_view::npos);
}

Layout find_layout(std::string_view text, const Dialect& dialect) {
  const std::optional<char> declared = declared_separator(text);
  const std::optional<char> known = dialect.separator ? dialect.separator : declared;
  Layout layout{.header_line = dialect.header_line.value_or(declared ? 2 : 1)};
  std::vector<Record> records;
  for (const char separator : known ? std::string(1, *known) : ";,\t") {
    std::vector<Record> candidate = first_records(text, separator, layout.header_line);
    if (records.empty() ||
        commonest(candidate, &Record::cells) > commonest(records, &Record::cells)) {
      records = std::move(candidate);
      layout.separator = separator;
    }
  }
  if (!known && commonest(records, &Record::cells).first == 0) {
    layout.separator = ',';
  }
  if (records.empty()) {
    return layout;
  }
  const std::size_t header = dialect.header_line ? 0 : header_among(records);
  layout.header_line = records[header].line;
  layout.is_header_commented = records[header].is_comment;
  layout.has_title = !std::ranges::all_of(std::span(records).first(header), &Record::is_comment);
  return layout;
}

}  // namespace cenote
