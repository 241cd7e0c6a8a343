#include <algorithm>
#include <numeric>

#include <fmt/compile.h>

#include "bindings.h"
#include "support/files.h"
#include "support/memory.h"
#include "support/unicode.h"
#include "table/decimals.h"
#include "table/read.h"

namespace cenote::python {
namespace {

using Labels = std::vector<std::string>;
/// Each distinct cell once, and the number of each row's; -1 is an empty cell.
using Coded = std::pair<Labels, ArrayOf<std::int64_t>>;
/// NaN is an empty cell.
using Cells = std::variant<ArrayOf<double>, ArrayOf<std::int64_t>, ArrayOf<bool>, Coded>;

void append_text(fmt::memory_buffer& text, double cell) {
  if (!std::isnan(cell)) {
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), cell);
  }
}
void append_text(fmt::memory_buffer& text, std::int64_t cell) {
  fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), cell);
}
void append_text(fmt::memory_buffer& text, bool cell) {
  text.append(std::string_view(cell ? "True" : "False"));
}

template <typename Cell>
void fill(Column& column, const ArrayOf<Cell>& cells) {
  Numbers& values = column.values.emplace(cells.size());
  fmt::memory_buffer text;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const auto value = static_cast<double>(cells.data()[row]);
    values.set(row, std::isfinite(value) ? value : std::nan(""));
    text.clear();
    append_text(text, cells.data()[row]);
    column.cells.push_back({text.data(), text.size()});
  }
}

void fill(Column& column, const Coded& cells) {
  auto [labels, codes] = cells;
  std::ranges::transform(labels, labels.begin(), composed);
  for (const std::int64_t code : std::span(codes.data(), codes.size())) {
    column.cells.push_back(code < 0 ? std::string_view() : labels.at(code));
  }
}

Dialect dialect_of(const std::optional<std::string>& separator,
                   const std::optional<std::string>& decimal,
                   std::optional<std::size_t> header_line, const std::string& encoding) {
  return {separator ? std::optional(read_separator(*separator)) : std::nullopt,
          decimal ? std::optional(read_decimal_mark(*decimal)) : std::nullopt, header_line,
          encoding};
}

Table table_of(const std::string& origin, const Labels& names, const std::vector<Cells>& cells,
               std::size_t rows, const Dialect& dialect) {
  Places places = Places::in(origin, "row");
  places.lines.resize(rows);
  std::iota(places.lines.begin(), places.lines.end(), 0);
  std::vector<Column> columns;
  for (const std::string& name : names) {
    Column& column = columns.emplace_back(Column{.name = name, .is_metadata = is_unnamed(name)});
    std::visit([&](const auto& typed) { fill(column, typed); }, cells.at(columns.size() - 1));
  }
  Table table(origin, places);
  table.notes = read_numbers(columns, places, {dialect.decimal});
  for (Column& column : columns) {
    table.add(std::move(column));
  }
  return table;
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<Dialect>(module, "Dialect")
      .def_static("of", dialect_of, nb::arg().none(), nb::arg().none(), nb::arg().none(),
                  nb::arg());
  nb::class_<Table>(module, "Table")
      .def(nb::init<>())
      .def_static("of", table_of, WithoutGil())

      .def_static("parse",
                  [](const nb::bytes& bytes, const std::string& origin, const Dialect& dialect) {
                    const nb::gil_scoped_release while_parsing;
                    return parse_table({bytes.c_str(), bytes.size()}, origin, dialect);
                  })
      .def_static(
          "assemble",
          [](const std::vector<Table>& parts, const Table* other, const Labels& keys,
             const Labels& categorical, bool drops_rows, std::optional<double> fill,
             const Labels& numeric, const Labels& melted, const Labels& into) {
            return assemble(parts, other,
                            {categorical, {drops_rows, fill}, keys, numeric, {melted, into}});
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
          nb::arg(), nb::arg(), WithoutGil());
  module.def("read_bytes", [](const std::filesystem::path& path) {
    const std::string bytes = read_bytes(path, available_memory() / 3);
    return nb::bytes(bytes.data(), bytes.size());
  });
}

}  // namespace cenote::python
