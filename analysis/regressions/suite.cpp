#include "analysis/regressions/suite.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "analysis/decisions/contrast.h"
#include "support/text.h"
#include "table/rearrange.h"

namespace cenote {
namespace {

using Tables = std::span<const Table>;
using Names = std::vector<std::string>;

bool all_have(Tables tables, const std::string& name) {
  return std::ranges::all_of(tables, [&](const Table& table) { return table.has(name); });
}

bool names_every_result(const Column& column) {
  for (std::size_t row = 0; row < column.cells.size(); ++row) {
    if (column.lacks_label(row)) {
      return false;
    }
  }
  return column.names_a_result;
}

/// Whether a benchmarking tool has named every result in this column.
bool is_tools_name(Tables tables, const std::string& name) {
  return std::ranges::all_of(tables, [&](const Table& table) {
    return table.has(name) && names_every_result(table.at(name));
  });
}

bool tells_more_apart(Tables tables, Names names, const std::string& more) {
  return std::ranges::any_of(tables, [&](const Table& table) {
    Names own = names;
    std::erase_if(own, [&](const std::string& name) { return !table.has(name); });
    const std::size_t before = partition_by(table, own).first_row.size();
    own.push_back(more);
    return table.has(more) && partition_by(table, own).first_row.size() > before;
  });
}

/// The tool's fullest name, and whatever else its results differ in. Only `benchmark` lacks the
/// parameters.
Names names_of_tool(Tables tables, const Names& others) {
  constexpr std::array preferred{"fullname", "name", "command", "benchmark"};
  const auto base = std::ranges::find_if(
      preferred, [&](const char* name) { return is_tools_name(tables, name); });
  if (base == preferred.end()) {
    return {};
  }
  Names names{*base};
  for (const Table& table : tables) {
    for (const auto& column : table.columns()) {
      const bool is_free = column->names_a_result && column->name != "file" &&
                           std::ranges::count(others, column->name) == 0 &&
                           std::ranges::count(names, column->name) == 0;
      const bool is_lacking = names[0] == "benchmark" && !column->is_metadata;
      if (is_free && (is_lacking || tells_more_apart(tables, names, column->name))) {
        names.push_back(column->name);
      }
    }
  }
  return names;
}

/// A table with nothing else in it has one benchmark.
Names names_in(Tables tables, const Names& used, const std::string& advice) {
  if (Names names = names_of_tool(tables, used); !names.empty()) {
    return names;
  }
  if (all_have(tables, "benchmark")) {
    return {"benchmark"};
  }
  for (const Table& table : tables) {
    const auto is_used = [&](const auto& column) {
      return column->is_metadata || std::ranges::any_of(used, [&](const std::string& name) {
               return table.has(name) && &table.at(name) == column.get();
             });
    };
    if (!table.has("benchmark") && !std::ranges::all_of(table.columns(), is_used)) {
      throw UserError(
          fmt::format("{} has no column 'benchmark'; name the one that tells the "
                      "benchmarks apart, as in {}. {}",
                      printable(table.origin()), advice, table.describe_columns({"benchmark"})));
    }
  }
  return {};
}

std::string time_in(Tables tables, const SuiteOptions& options) {
  if (const auto bound = options.columns.find("time"); bound != options.columns.end()) {
    return bound->second;
  }
  for (const char* name : {"time", "real_time"}) {
    if (all_have(tables, name)) {
      return name;
    }
  }
  const Table& lacking =
      *std::ranges::find_if(tables, [](const Table& table) { return !table.has("time"); });
  throw UserError(fmt::format("{} has no column 'time'; name the one with the times, as in {}. {}",
                              printable(lacking.origin()),
                              option::bind.with_all({"time", "COLUMN"}),
                              lacking.describe_columns({"time"})));
}

/// A small table has time for more, and with few benchmarks to pool its chains mix more slowly.
std::size_t draws_for(std::size_t rows) {
  constexpr std::size_t rows_times_draws = 150'000;
  return std::clamp<std::size_t>(rows_times_draws / rows, 250, 1000);
}

}  // namespace

FitOptions SuiteOptions::default_fit() {
  FitOptions options;
  options.sampler.warmup = 150;
  options.seed = 1;
  return options;
}

double read_least_change(std::string_view text) {
  option::least_change.read(text);
  return read_threshold(text);
}

Change Change::of_logarithms(std::vector<double> draws) {
  const auto at = [&](double probability) { return std::expm1(quantile(draws, probability)); };
  return {at(0.5), at(0.05), at(0.95)};
}

SuiteColumns SuiteColumns::of(Tables tables, const SuiteOptions& options, const Names& others,
                              const std::string& advice) {
  for (const auto& [name, column] : options.columns) {
    if (name != "time" && name != "benchmark") {
      throw UserError(fmt::format("{} takes the names 'time' and 'benchmark' here, not {}",
                                  option::bind.name(), quote(name)));
    }
  }
  SuiteColumns columns{time_in(tables, options)};
  Names used = others;
  used.push_back(columns.time);
  const auto bound = options.columns.find("benchmark");
  if (bound == options.columns.end()) {
    columns.names = names_in(tables, used, advice);
    return columns;
  }
  columns.names =
      all_have(tables, bound->second) ? Names{bound->second} : split(bound->second, '+');
  for (const Table& table : tables) {
    for (const std::string& name : columns.names) {
      table.at(name);  // refuses one that it lacks
    }
  }
  return columns;
}

Table SuiteColumns::taken_from(const Table& table) const {
  Table taken = table.without_any_columns();
  taken.notes.clear();
  taken.add(labels_named("benchmark", table.rows(), [&](std::size_t row) {
    std::string label = names.empty() ? time : std::string(table.column(names[0])[row]);
    for (std::size_t i = 1; i < names.size() && !label.empty(); ++i) {
      if (table.has(names[i]) && !table.at(names[i]).lacks_label(row)) {
        label += fmt::format(" {}={}", names[i], table.column(names[i])[row]);
      }
    }
    return label;
  }));
  Column times = table.at(time);
  times.name = time;
  taken.add(std::move(times));
  return taken;
}

Column labels_named(std::string name, std::size_t rows,
                    const std::function<std::string(std::size_t)>& label_of) {
  Column column{.name = std::move(name), .is_text = true};
  for (std::size_t row = 0; row < rows; ++row) {
    column.cells.push_back(label_of(row));
  }
  return column;
}

SuiteFit::SuiteFit(const std::string& model, const Table& table, const std::string& time,
                   const SuiteOptions& options, Names keep) {
  option::least_change.require(options.threshold);
  if (options.fit.method == Inference::Variational) {
    throw UserError("a normal approximation cannot say where rare steps lie; leave out " +
                    option::inference.name());
  }
  FitOptions fit = options.fit;
  fit.keep = std::move(keep);
  fit.draws = fit.draws.value_or(draws_for(table.rows()));
  fit_ =
      sample_posterior(BoundModel::of(open_model(model, options.priors), table, {{{"time", time}}}),
                       fit, std::filesystem::temp_directory_path());
}

std::vector<double> SuiteFit::read(const std::string& name, std::size_t first,
                                   std::size_t count) const {
  return fit_.posterior->read_elements(fit_.posterior->first_element(name) + first, count);
}

bool SuiteFit::chains_disagree(const std::vector<bool>& holds) const {
  constexpr double widest_gap = 0.75;
  const std::size_t length = fit_.posterior->draws();
  std::vector<double> shares(fit_.posterior->chains());
  for (std::size_t draw = 0; draw < holds.size(); ++draw) {
    shares[draw / length] += holds[draw] ? 1.0 / length : 0;
  }
  const auto [least, most] = std::ranges::minmax(shares);
  return most - least > widest_gap;
}

Names SuiteFit::warnings(const Names& disputed) const {
  constexpr double most_divergent_share = 0.05;
  Names found = data().warnings;
  if (!disputed.empty()) {
    found.push_back(fmt::format(
        "warning: the chains disagree on {}, so those probabilities are rough. More runs would "
        "settle that, and more {} may.",
        quote_all(disputed, 5), option::draws.name()));
  }
  if (const std::size_t divergences = fit_.result.summary.divergences;
      divergences > most_divergent_share * draws()) {
    found.push_back(fmt::format(
        "warning: {} of {} transitions diverged, so the probabilities may be off. Try more {}.",
        divergences, draws(), option::warmup.name()));
  }
  return found;
}

int direction_of(double log_ratio, double threshold) {
  const double change = std::expm1(log_ratio);
  return change > threshold ? 1 : change < -threshold ? -1 : 0;
}

}  // namespace cenote
