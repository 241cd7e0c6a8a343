#include "targets.h"

#include <cmath>
#include <regex>

#include <fmt/format.h>

#include "compiler/compiled_model.h"
#include "math/vectors.h"
#include "measure/design.h"
#include "support/text.h"
#include "table/builder.h"
#include "table/read.h"
#include "workflow/complete_rows.h"
#include "workflow/formula.h"
#include "workflow/models.h"
#include "workflow/predict/new_rows.h"
#include "workflow/sampling/diagnose.h"

namespace cenote::fuzz {
namespace {

/// Returns false if it was refused, which it must be in text that is safe to print.
template <typename Work>
bool is_accepted(const Work& work) {
  try {
    work();
    return true;
  } catch (const UserError& error) {
    for (const std::string& line : split(error.what(), '\n')) {
      ensure(printable(line) == line, "a message is printable");
    }
    return false;
  }
}

/// Its cells suit most models: a factor has two labels, and the same in each column, so that any
/// nesting holds.
std::string cell_for(const Symbol& symbol, std::size_t row, std::size_t column, bool is_binary) {
  if (symbol.kind == Symbol::Kind::Factor) {
    return row % 2 == 0 ? "a" : "b";
  }
  if (symbol.kind == Symbol::Kind::Block) {
    return std::to_string((row >> (column + 1)) & 1U);
  }
  const std::size_t value = symbol.is_per_row() ? row * 7 % 5 : row % 2;
  return std::to_string(is_binary ? value % 2 : value + 1);
}

Table table_for(const Model& model, BindOptions& binding) {
  constexpr std::size_t rows = 11;
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> cells(rows);
  for (const Symbol& symbol : model.symbols) {
    const bool is_block = symbol.kind == Symbol::Kind::Block;
    for (std::size_t column = 0; symbol.is_read() && column < (is_block ? 3U : 1U); ++column) {
      names.push_back(is_block ? fmt::format("{} {}", symbol.name(), column) : symbol.name());
      binding.columns[symbol.name()] = is_block ? symbol.name() + " *" : symbol.name();
      for (std::size_t row = 0; row < rows; ++row) {
        cells[row].push_back(
            cell_for(symbol, row, column, model.source.find("bernoulli") != std::string::npos));
      }
    }
  }
  TableBuilder builder("t.csv", names);
  for (const std::vector<std::string>& row : cells) {
    builder.add_row(std::vector<std::string_view>(row.begin(), row.end()), builder.rows() + 2);
  }
  return model.reads_table() ? std::move(builder).finish() : Table();
}

void compile_and_run(const Model& model, const Table& table, const BindOptions& binding) {
  const BoundModel bound(model, bind_table(model, table, binding), table);
  ModelDensity density(bound.compiled(), bound.constants());
  const Vector position(density.dimension(), 0.1);
  Vector gradient(position.size());
  if (!std::isfinite(density.log_density_gradient(position, gradient))) {
    require_finite_density(bound);
  }
}

void bind_and_match(const Table& given) {
  static const Model model = load_model(find_model("partial_pooling"));
  const BindOptions binding{{{"setting", given.names().front()}, {"y", given.names().back()}}};
  const Table table = complete_rows(given, model, binding);
  const ModelData data = bind_table(model, table, binding);
  for (const std::string& note : NewRows(model, data, table).notes()) {
    ensure(note.find("far outside") == std::string::npos, "a fit's own rows are within its range");
  }
}

Table table_for_formulas() {
  std::string text = "a,b,c,g,h,n,flag,x,z,y,one,p 99\n";
  for (int i = 0; i < 24; ++i) {
    text += fmt::format("{},{},{},{},{},{},{},{},{},{},1,0.{}\n", "pqr"[i % 3], "st"[i / 3 % 2],
                        "uv"[i / 12], i / 4, i * 7 % 5, 4 + i % 7, i % 5 < 2 ? "TRUE" : "FALSE",
                        std::sin(i), 2 + std::cos(3 * i), 1 + i * i % 4, i + 1);
  }
  return parse_csv(text, "t.csv");
}

void design_in(const tuning::Space& space) {
  tuning::ValidSpace valid(space);
  tuning::Design design(valid, 1);
  for (int i = 0; i < 3; ++i) {
    const std::optional<tuning::Configuration> next = design.next();
    if (!next) {
      return;
    }
    ensure(space.meets_requirements(*next), "a design meets the requirements");
    ensure(space.table_of({*next}).rows() == 1, "a configuration is a row");
    std::vector<std::string> words(next->size());
    for (std::size_t variable = 0; variable < next->size(); ++variable) {
      words[variable] = space.variables[variable].choices()[(*next)[variable]].words;
    }
    if (space.command) {
      space.command->words_for(words);
    }
  }
}

}  // namespace

bool try_program(std::string_view source) {
  static const std::regex quoted_use(R"(use\s*")");
  const bool may_read_a_file = std::regex_search(source.begin(), source.end(), quoted_use);
  return !may_read_a_file && is_accepted([&] {
    const Model model = load_model({"m.pool", std::string(source)});
    BindOptions binding;
    const Table table = table_for(model, binding);
    compile_and_run(model, table, binding);
  });
}

bool try_formula(std::string_view text) {
  static const Table table = table_for_formulas();
  const std::size_t end = text.find('\n');
  ModelFormula formula{std::string(text.substr(0, end))};
  if (end != std::string_view::npos) {
    formula.family = text.substr(end + 1);
  }
  return is_accepted([&] {
    formula.validate();
    compile_and_run(formula.to_model(table), table, {});
  });
}

bool try_space(std::string_view toml) {
  const bool may_read_a_file = toml.find("configurations") != std::string_view::npos;
  return !may_read_a_file &&
         is_accepted([&] { design_in(tuning::Space::parse(toml, "s.toml", "/dev/null")); });
}

bool try_table(std::string_view bytes) {
  is_accepted([&] { parse_table(std::string(bytes), "t.txt", {.separator = ' '}); });
  Table table;
  if (!is_accepted([&] { table = parse_table(std::string(bytes), "t.csv"); })) {
    return false;
  }
  ensure(table.rows() > 0 && !table.names().empty(), "a table has a cell");
  for (const std::string& name : table.names()) {
    ensure(length_of_text(name) == name.size(), "a name is UTF-8");
    is_accepted([&] { table.numbers(name); });
    is_accepted([&] {
      for (const std::string& label : table.levels(name).labels) {
        ensure(length_of_text(label) == label.size(), "a label is UTF-8");
      }
    });
  }
  is_accepted([&] { bind_and_match(table); });
  is_accepted([&] { bind_and_match(melt(table, {{table.names().back()}, {"names", "cells"}})); });
  const Table other = parse_csv("g,b,y\nu,1,2\nv,0,3", "other.csv");
  is_accepted([&] { bind_and_match(assemble({table, other}, nullptr, {.missing = {true, 0}})); });
  is_accepted(
      [&] { bind_and_match(assemble({table}, &other, {.missing = {true}, .keys = {"g"}})); });
  return true;
}

}  // namespace cenote::fuzz
