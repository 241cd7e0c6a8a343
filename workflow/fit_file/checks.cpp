#include "workflow/fit_file/checks.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "support/memory.h"
#include "support/text.h"
#include "workflow/fit_file/groups.h"
#include "workflow/predict/pointwise.h"
#include "workflow/predict/training_table.h"
#include "workflow/simulate/simulate.h"

namespace cenote {
namespace {

using netcdf::Group;
using netcdf::Type;

constexpr std::size_t prior_draws = 1000;

LabelledShape shape_of_response(const FitRecord& record, std::size_t likelihood) {
  return shape_of(record.model, record.data,
                  record.model.at(record.model.likelihoods[likelihood].name.text));
}

/// The group is added with its first rows, so that one which is refused leaves no trace.
auto writer_of_rows(const Group& root, const std::string& name, const Posterior& fit,
                    const std::set<std::size_t>& counts = {}) {
  return [&root, name, &fit, counts](const PredictedRows& rows) {
    const FitRecord& record = fit.record();
    if (!root.has_group(name)) {
      const Group group = add_group_of_draws(root, name, fit.chains(), fit.draws());
      for (std::size_t i = 0; i < record.model.likelihoods.size(); ++i) {
        add_variable(group, shape_of_response(record, i),
                     counts.contains(i) ? Type::Integer : Type::Double, {"chain", "draw"});
      }
    }
    std::vector<double> by_draw(rows.values.size());
    for (std::size_t i = 0; i < by_draw.size(); ++i) {
      by_draw[i] = rows.draws(i % rows.count)[i / rows.count];
    }
    root.group(name)
        .variable(record.model.likelihoods[rows.response].name.text)
        .write({0, 0, rows.first}, {fit.chains(), fit.draws(), rows.count}, by_draw);
  };
}

/// Those have a term for each cell, and not for each row.
void require_responses_by_row(const FitRecord& record) {
  for (std::size_t i = 0; i < record.model.likelihoods.size(); ++i) {
    const LabelledShape shape = shape_of_response(record, i);
    if (shape.dimensions.size() != 1 || shape.dimensions[0].name != row_dimension) {
      throw UserError(quote(shape.name) + " has subscripts of its own");
    }
  }
}

void write_predictive(const Group& root, const Posterior& fit) {
  require_responses_by_row(fit.record());
  const auto& likelihoods = fit.record().model.likelihoods;
  const Table table = training_table(fit.record());
  const PredictOptions options{.noise = PredictOptions::Noise::Independent};
  std::set<std::size_t> counts;
  for (std::size_t i = 0; i < likelihoods.size(); ++i) {
    if (are_counts(likelihoods[i], {})) {
      counts.insert(i);
    }
  }
  // The type must be known before the first row is written, and the same seed draws the same again.
  if (!counts.empty()) {
    predict_draws(fit, table, options, [&](const PredictedRows& rows) {
      if (!are_counts(likelihoods[rows.response], rows.values)) {
        counts.erase(rows.response);
      }
    });
  }
  predict_draws(fit, table, options, writer_of_rows(root, "posterior_predictive", fit, counts));
}

void write_log_prior(const Group& root, const Posterior& fit) {
  std::map<std::string, Vector> totals;
  for (const std::string& name : fit.record().model.names(Symbol::Kind::Parameter)) {
    totals[name] = total_log_prior(fit, {name}, 1);
  }
  const Group group = add_group_of_draws(root, "log_prior", fit.chains(), fit.draws());
  for (const auto& [name, values] : totals) {
    group.add_variable(name, Type::Double, {"chain", "draw"}).write(values);
  }
}

/// `of_draw` gives its elements in one draw.
template <typename OfDraw>
void write_simulated(const Group& group, const LabelledShape& shape, const Simulation& simulation,
                     const OfDraw& of_draw) {
  Vector values;
  for (const Simulator::Draw& draw : simulation.draws) {
    std::ranges::copy(of_draw(draw), std::back_inserter(values));
  }
  add_variable(group, shape, Type::Double, {"chain", "draw"}).write(values);
}

void write_prior(const Group& root, const Posterior& fit) {
  const FitRecord& record = fit.record();
  require_memory(2.0 * sizeof(double) * prior_draws * (record.data.rows + total_size(fit.shapes())),
                 "drawing from the prior");
  const Simulation simulation =
      simulate_from_prior({record.model, record.data, training_table(record), record.constants}, {},
                          {.draws = prior_draws, .seed = record.seed});
  const Group prior = add_group_of_draws(root, "prior", 1, prior_draws);
  std::size_t first = 0;
  for (const LabelledShape& shape : simulation.shapes) {
    write_simulated(prior, shape, simulation, [&](const Simulator::Draw& draw) {
      return std::span(draw.elements).subspan(first, shape.size());
    });
    first += shape.size();
  }
  const Group predictive = add_group_of_draws(root, "prior_predictive", 1, prior_draws);
  for (std::size_t i = 0; i < record.model.likelihoods.size(); ++i) {
    LabelledShape by_row{record.model.likelihoods[i].name.text,
                         {{row_dimension, std::vector<std::string>(record.data.rows)}}};
    write_simulated(predictive, by_row, simulation,
                    [&](const Simulator::Draw& draw) { return std::span(draw.responses[i]); });
  }
}

}  // namespace

void write_log_likelihood(const Group& root, const Posterior& fit) {
  for_each_log_likelihood(fit, 1, writer_of_rows(root, "log_likelihood", fit));
}

std::vector<std::string> add_checks(const std::filesystem::path& file, const Posterior& fit) {
  const std::vector<std::pair<std::string, void (*)(const Group&, const Posterior&)>> writers{
      {"log_likelihood", write_log_likelihood},
      {"posterior_predictive", write_predictive},
      {"log_prior", write_log_prior},
      {"prior", write_prior}};
  std::vector<std::string> warnings;
  const Group root = Group::extend(file);
  for (const auto& [name, write] : writers) {
    try {
      if (!root.has_group(name) && (name == "prior" || !fit.record().model.likelihoods.empty())) {
        write(root, fit);
      }
    } catch (const UserError& refusal) {
      if (root.has_group(name)) {
        throw;  // a part of it is there, and would pass for the whole
      }
      warnings.push_back(
          fmt::format("warning: ArviZ gets no {}:\n{}", quote(name), refusal.what()));
    }
  }
  root.close();
  return warnings;
}

std::vector<std::string> warnings_for_arviz(const Posterior& fit) {
  std::vector<std::string> warnings;
  for (const char* name : {"model", "column"}) {
    if (std::ranges::any_of(fit.shapes(), [&](const LabelledShape& shape) {
          return std::ranges::count(shape.dimensions, name, &Dimension::name) > 0;
        })) {
      warnings.push_back(fmt::format(
          "warning: ArviZ's plots fail on a dimension named {}; give it another name in the model",
          quote(name)));
    }
  }
  return warnings;
}

}  // namespace cenote
