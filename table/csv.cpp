#include "table/csv.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "table/aligned.h"
#include "table/builder.h"
#include "table/cells.h"
#include "table/layout.h"
#include "table/records.h"

namespace cenote {
namespace {

std::vector<std::string> read_header(RecordReader& reader, const Layout& layout,
                                     const std::string& origin) {
  reader.skip_to(layout.header_line);
  if (!reader.next()) {
    throw UserError(fmt::format("{} is empty; it needs a header and rows", printable(origin)));
  }
  std::vector<std::string> names;
  for (const std::string_view cell : reader.cells()) {
    names.emplace_back(trim(cell));
  }
  if (layout.is_header_commented) {
    names[0] = std::string(trim(std::string_view(names[0]).substr(1)));
  }
  return names;
}

struct LineTally {
  void add(std::size_t line) {
    if (count++ == 0) {
      first = line;
    }
  }

  std::size_t count = 0;
  std::size_t first = 0;
};

/// R quotes every label, its header's too, and writes a missing one as a bare NA.
class GapFinder {
 public:
  /// While the reader is at the header.
  explicit GapFinder(const RecordReader& reader) {
    for (std::size_t position = 0; position < reader.cells().size(); ++position) {
      if (reader.is_quoted(position)) {
        candidates_.push_back({position});
      }
    }
  }

  void take(const RecordReader& reader, std::span<const std::string_view> cells, std::size_t row) {
    for (Candidate& column : candidates_) {
      const std::string_view cell = cells[column.position];
      if (reader.is_quoted(column.position)) {
        column.has_quotes = true;
      } else if (!spells_missing(cell)) {
        column.has_bare_labels = true;
      } else if (!cell.empty()) {
        column.gaps.push_back(row);
      }
    }
    std::erase_if(candidates_, [](const Candidate& column) { return column.has_bare_labels; });
  }

  void mark(TableBuilder& builder) const {
    for (const Candidate& column : candidates_) {
      std::vector<bool>& gaps = builder.column(column.position).gaps;
      for (const std::size_t row : column.has_quotes ? column.gaps : std::vector<std::size_t>()) {
        gaps.resize(builder.rows());
        gaps[row] = true;
      }
    }
  }

 private:
  struct Candidate {
    std::size_t position;
    bool has_quotes = false;
    bool has_bare_labels = false;
    std::vector<std::size_t> gaps;
  };

  std::vector<Candidate> candidates_;
};

class CsvReader {
 public:
  CsvReader(std::string_view text, const std::string& origin, const Layout& layout)
      : origin_(origin),
        layout_(layout),
        reader_(text, origin, layout.separator),
        names_(read_header(reader_, layout, origin)),
        builder_(origin, names_),
        gaps_(reader_),
        named_(names_.size()) {
    while (named_ > 0 && names_[named_ - 1].empty()) {
      --named_;
    }
    if (layout.has_title) {
      notes_.push_back(fmt::format("note: {}: line {} is taken for the header; {} names another",
                                   printable(origin), layout.header_line,
                                   option::header_line.name()));
    }
  }

  Table read(std::optional<char> decimal) && {
    while (reader_.next()) {
      take_record();
    }
    if (builder_.rows() == 0) {
      throw UserError(fmt::format("{} has a header but no rows", printable(origin_)));
    }
    suspect_comments();
    gaps_.mark(builder_);
    for (const auto& [position, counts] : padded_labels_) {
      find_uneven_padding(builder_.column(position), counts);
    }
    Table table = std::move(builder_).finish({decimal, layout_.separator});
    table.notes.insert(table.notes.begin(), notes_.begin(), notes_.end());
    return table;
  }

 private:
  using Counts = std::map<std::string, std::size_t, std::less<>>;

  void take_record() {
    const std::vector<std::string_view>& cells = reader_.cells();
    const auto is_ruled = [](std::string_view cell) { return cell.empty() || is_rule(cell); };
    if (named_ > 1 && std::ranges::all_of(cells, is_ruled)) {
      return;
    }
    if (cells.size() == names_.size() && !is_lone_comment(cells)) {
      take_row(cells);
    } else if (!reader_.is_comment() || (fits(cells) && !is_lone_comment(cells))) {
      take_row(fitted(cells));
    } else if (!cells[0].starts_with("# ")) {
      skipped_comments_.add(reader_.line());
    }
  }

  /// A label may start with #, so only its number of cells tells a row from a comment.
  void suspect_comments() {
    if (commented_rows_.count > 0 && 2 * commented_rows_.count <= builder_.rows()) {
      notes_.push_back(
          fmt::format("warning: {}, line {}: it starts with # but has every cell, so it is read as "
                      "a row ({} in all); delete what is meant to be left out",
                      printable(origin_), commented_rows_.first, commented_rows_.count));
    }
    if (skipped_comments_.count > 0) {
      notes_.push_back(
          fmt::format("{}: {}, line {}: it starts with #, and its cells do not fit the "
                      "header, so it is passed over as a comment ({} in all)",
                      commented_rows_.count > 0 ? "warning" : "note", printable(origin_),
                      skipped_comments_.first, skipped_comments_.count));
    }
  }

  bool is_lone_comment(std::span<const std::string_view> cells) const {
    return reader_.is_comment() && (cells.size() > 1 || cells[0].starts_with("# ")) &&
           std::ranges::all_of(cells.subspan(1), &std::string_view::empty);
  }

  /// A row and the header may differ in their empty cells at the end.
  bool fits(std::span<const std::string_view> cells) const {
    const std::span extra = cells.subspan(std::min(cells.size(), names_.size()));
    return (cells.size() >= named_ || layout_.has_short_rows) &&
           std::ranges::all_of(extra, &std::string_view::empty);
  }

  std::vector<std::string_view> fitted(std::vector<std::string_view> cells) const {
    if (!fits(cells)) {
      const bool is_first = builder_.rows() == 0;
      const bool may_be_aligned =
          layout_.separator == '\t'
              ? std::ranges::count(names_, "") + std::ranges::count(cells, "") > 0
              : names_.size() == 1 && names_[0].find(' ') != std::string::npos;
      throw UserError(fmt::format(
          "{}, line {}: this row has {}, but the header has {}{}{}", printable(origin_),
          reader_.line(), counted(cells.size(), "cell"), names_.size(),
          is_first ? fmt::format("\nThe header is taken from line {}, and {} as the separator; {} "
                                 "and {} name others. A cell with that character needs quotes, and "
                                 "row names need a cell in the header.",
                                 layout_.header_line, quote({&layout_.separator, 1}),
                                 option::header_line.name(), option::separator.name())
                   : "",
          may_be_aligned
              ? fmt::format("\nIf blanks line up its columns, add {}", option::separator.with(" "))
              : ""));
    }
    cells.resize(names_.size());
    return cells;
  }

  void take_row(std::span<const std::string_view> cells) {
    if (named_ > 1 && std::ranges::equal(cells, names_) && !parse_number(cells[named_ - 1])) {
      if (!has_repeated_header_) {
        notes_.push_back(fmt::format("note: {}, line {}: a repeated header is passed over",
                                     printable(origin_), reader_.line()));
      }
      has_repeated_header_ = true;
      return;
    }
    gaps_.take(reader_, cells, builder_.rows());
    builder_.add_row(cells, reader_.line());
    if (reader_.is_comment()) {
      commented_rows_.add(reader_.line());
    }
    if (reader_.last_line() > reader_.line()) {
      suspect_stray_quotes(cells);
    }
    for (const std::size_t position : reader_.padded()) {
      if (position < cells.size() && !cells[position].empty() && !parse_number(cells[position])) {
        ++padded_labels_[position][std::string(cells[position])];
      }
    }
  }

  /// Two stray quotes make one cell of all the rows between them.
  void suspect_stray_quotes(std::span<const std::string_view> cells) {
    const auto holds_a_row = [&](std::string_view cell) {
      return cell.find('\n') != std::string_view::npos &&
             std::cmp_greater_equal(1 + std::ranges::count(cell, layout_.separator), named_);
    };
    if (!has_suspected_quotes_ && std::ranges::any_of(cells, holds_a_row)) {
      has_suspected_quotes_ = true;
      notes_.push_back(
          fmt::format("warning: {}, line {}: a quoted cell goes on to line {}, and seems to hold "
                      "whole rows; if the quotes are stray, those rows are lost",
                      printable(origin_), reader_.line(), reader_.last_line()));
    }
  }

  static void find_uneven_padding(Column& column, Counts padded) {
    for (std::size_t row = 0; row < column.cells.size(); ++row) {
      const auto found = padded.find(column.cells[row]);
      if (found != padded.end() && found->second-- == 0) {
        column.unevenly_padded = found->first;
        return;
      }
    }
  }

  const std::string& origin_;
  Layout layout_;
  RecordReader reader_;
  std::vector<std::string> names_;
  TableBuilder builder_;
  GapFinder gaps_;
  std::size_t named_;  // up to the last column with a name
  std::map<std::size_t, Counts> padded_labels_;
  bool has_repeated_header_ = false;
  bool has_suspected_quotes_ = false;
  LineTally commented_rows_;
  LineTally skipped_comments_;
  std::vector<std::string> notes_;
};

}  // namespace

Table parse_records(std::string_view text, const std::string& origin, const Layout& layout,
                    std::optional<char> decimal) {
  return CsvReader(text, origin, layout).read(decimal);
}

char read_separator(std::string_view text) {
  if (text == "tab" || text == "\\t") {
    return '\t';
  }
  if (text.size() != 1 || text.find_first_of("\"\r\n") == 0 || length_of_text(text) == 0) {
    throw UserError(fmt::format("{} takes one character, as in {}, or the word tab; not {}",
                                option::separator.name(), option::separator.with(";"),
                                quote(text)));
  }
  return text[0];
}

char read_decimal_mark(std::string_view text) {
  if (text != "." && text != ",") {
    throw UserError(fmt::format("{} takes . or , and not {}", option::decimal.name(), quote(text)));
  }
  return text[0];
}

void Dialect::validate() const {
  if (separator) {
    read_separator({&*separator, 1});
  }
  if (decimal) {
    read_decimal_mark({&*decimal, 1});
  }
  option::header_line.require(header_line);
}

Table parse_csv(std::string_view text, const std::string& origin, const Dialect& dialect) {
  dialect.validate();
  const std::optional<std::string> unaligned =
      dialect.separator == ' ' ? without_alignment(text, dialect.header_line.value_or(1))
                               : std::nullopt;
  text = unaligned ? *unaligned : text;
  return parse_records(text, origin, find_layout(text, dialect), dialect.decimal);
}

}  // namespace cenote
