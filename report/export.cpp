#include "report/export.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "report/files.h"
#include "support/outputs.h"
#include "support/text.h"
#include "workflow/predict/pointwise.h"

namespace cenote {
namespace {

/// Calls `take` with each draw of one chain: all its elements.
void for_each_draw(const Posterior& fit, std::size_t chain,
                   const std::function<void(std::size_t, const Vector&)>& take) {
  const std::size_t step = 1 + (std::size_t{1} << 20U) / (1 + total_size(fit.shapes()));
  for (std::size_t first = 0; first < fit.draws(); first += step) {
    std::vector<Vector> draws(std::min(step, fit.draws() - first));
    for (const LabelledShape& shape : fit.shapes()) {
      const Vector values = fit.read_draws(shape, chain * fit.draws() + first, draws.size());
      for (std::size_t i = 0; i < values.size(); ++i) {
        draws[i / shape.size()].push_back(values[i]);
      }
    }
    for (std::size_t i = 0; i < draws.size(); ++i) {
      take(first + i, draws[i]);
    }
  }
}

struct StanColumn {
  std::string name;
  std::string own_name;
  std::size_t element;
};

/// Stan's readers take a name that ends in two underscores for the sampler's.
std::string stan_name(std::string name, const std::vector<LabelledShape>& shapes) {
  if (name.ends_with("__")) {
    name += "own";
    while (std::ranges::count(shapes, name, &LabelledShape::name) > 0) {
      name += "_own";
    }
  }
  return name;
}

/// Stan's first subscript varies fastest.
std::vector<StanColumn> stan_columns(const Posterior& fit) {
  std::vector<StanColumn> columns;
  for (const LabelledShape& shape : fit.shapes()) {
    const std::size_t first = columns.size();
    const std::string own = stan_name(shape.name, fit.shapes());
    for (std::size_t i = 0; i < shape.size(); ++i) {
      std::string name = own;
      std::size_t element = 0;
      std::size_t rest = i;
      for (const Dimension& dimension : shape.dimensions) {
        name += fmt::format(".{}", rest % dimension.labels.size() + 1);
        element = element * dimension.labels.size() + rest % dimension.labels.size();
        rest /= dimension.labels.size();
      }
      columns.push_back({name, shape.element_name(element), first + element});
    }
  }
  return columns;
}

std::string chain_file_name(std::size_t chain, std::string_view ending = ".csv") {
  return fmt::format("chain-{}{}", chain + 1, ending);
}

std::string stan_configuration(const Posterior& fit, std::size_t chain) {
  const SamplerSettings& sampler = fit.record().sampler;
  return fmt::format(R"(# stan_version_major = 2
# stan_version_minor = 33
# stan_version_patch = 0
# model = {}
# method = sample (Default)
#   sample
#     num_samples = {}
#     num_warmup = {}
#     save_warmup = 0 (Default)
#     thin = 1 (Default)
#     adapt
#       engaged = 1 (Default)
#       delta = {}
#     algorithm = hmc (Default)
#       hmc
#         engine = nuts (Default)
#           nuts
#             max_depth = {}
#         metric = diag_e (Default)
#         stepsize = 1 (Default)
# id = {}
# init = 2 (Default)
# random
#   seed = {}
# output
#   file = {}
#   sig_figs = 17
)",
                     outputs::stan_model_name, fit.draws(), sampler.warmup,
                     sampler.target_acceptance.value_or(0.8), sampler.max_depth, chain + 1,
                     fit.record().seed, chain_file_name(chain));
}

// CmdStanPy 1 reads a chain's settings from the comments above; CmdStanPy 2 from these two files.
std::string stan_config_json(const Posterior& fit, std::size_t chain) {
  const SamplerSettings& sampler = fit.record().sampler;
  const nlohmann::ordered_json hmc{
      {"engine", {{"value", "nuts"}, {"nuts", {{"max_depth", sampler.max_depth}}}}}};
  const nlohmann::ordered_json sample{{"num_samples", fit.draws()},
                                      {"num_warmup", sampler.warmup},
                                      {"algorithm", {{"value", "hmc"}, {"hmc", hmc}}}};
  const nlohmann::ordered_json config{
      {"model_name", outputs::stan_model_name},
      {"stan_major_version", "2"},
      {"stan_minor_version", "33"},
      {"stan_patch_version", "0"},
      {"method", {{"value", "sample"}, {"sample", sample}}},
      {"id", chain + 1},
      {"random", {{"seed", fit.record().seed}}},
      {"output", {{"file", chain_file_name(chain)}, {"sig_figs", 17}}}};
  return config.dump(2) + "\n";
}

std::string stan_metric_json(const Posterior& fit, std::size_t chain) {
  const nlohmann::ordered_json metric{
      {"model_name", outputs::stan_model_name},
      {"stepsize", fit.read_statistic(Statistic::StepSize)[chain * fit.draws()]},
      {"metric_type", "diag_e"},
      {"inv_metric", Vector(total_size(fit.shapes()), 1.0)}};
  return metric.dump() + "\n";
}

void write_stan_csv(const Posterior& fit, std::size_t chain, const LineWriter& write) {
  const std::vector<StanColumn> columns = stan_columns(fit);
  std::vector<Vector> statistics;
  for (std::size_t i = 0; i <= static_cast<std::size_t>(Statistic::Energy); ++i) {
    statistics.push_back(fit.read_statistic(static_cast<Statistic>(i)));
  }
  std::string header =
      "lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__";
  for (const StanColumn& column : columns) {
    header += "," + column.name;
  }
  const std::size_t first = chain * fit.draws();
  // Our metric is a change of coordinates, in which it is the unit one.
  write(
      fmt::format("{}{}\n# Adaptation terminated\n# Step size = {}\n# Diagonal elements of inverse "
                  "mass matrix:\n# {}\n",
                  stan_configuration(fit, chain), header,
                  statistics[static_cast<std::size_t>(Statistic::StepSize)][first],
                  fmt::join(std::vector(columns.size(), 1), ", ")));
  for_each_draw(fit, chain, [&](std::size_t draw, const Vector& values) {
    Vector line;
    for (const Vector& statistic : statistics) {
      line.push_back(statistic[first + draw]);
    }
    for (const StanColumn& column : columns) {
      line.push_back(values[column.element]);
    }
    write(fmt::format("{}\n", fmt::join(line, ",")));
  });
  const std::vector<ChainSeconds>& all = fit.record().seconds;
  const auto [warmup, sampling] = chain < all.size() ? all[chain] : ChainSeconds();
  write(
      fmt::format("# \n#  Elapsed Time: {:.6f} seconds (Warm-up)\n#                {:.6f} seconds "
                  "(Sampling)\n#                {:.6f} seconds (Total)\n# \n",
                  warmup, sampling, warmup + sampling));
}

ResultTable stan_names_table(const Posterior& fit) {
  ResultTable table{{{"column"}, {"parameter"}}};
  for (const StanColumn& column : stan_columns(fit)) {
    table.rows.push_back({column.name, column.own_name});
  }
  return table;
}

}  // namespace

void write_tidy_csv(const Posterior& fit, const LineWriter& write) {
  ResultTable names{{{"parameter"}}};
  for (const LabelledShape& shape : fit.shapes()) {
    for (std::size_t i = 0; i < shape.size(); ++i) {
      names.rows.push_back({shape.element_name(i)});
    }
  }
  std::vector<std::string> quoted;  // after the header's
  render(names, TableFormat::Csv,
         [&](std::string_view line) { quoted.emplace_back(line.substr(0, line.size() - 1)); });
  write("chain,draw,parameter,value\n");
  for (std::size_t chain = 0; chain < fit.chains(); ++chain) {
    for_each_draw(fit, chain, [&](std::size_t draw, const Vector& values) {
      std::string lines;
      for (std::size_t i = 0; i < values.size(); ++i) {
        fmt::format_to(std::back_inserter(lines), "{},{},{},{}\n", chain + 1, draw + 1,
                       quoted[i + 1], values[i]);
      }
      write(lines);
    });
  }
}

void write_tidy_log_likelihood(const Posterior& fit, const LineWriter& write) {
  std::string lines = "chain,draw,parameter,value\n";  // it waits, in case the fit is refused
  for_each_log_likelihood(fit, 1, [&](const PredictedRows& rows) {
    const std::string& response = fit.record().model.likelihoods[rows.response].name.text;
    for (std::size_t row = 0; row < rows.count; ++row) {
      for (std::size_t i = 0; i < fit.all_draws(); ++i) {
        fmt::format_to(std::back_inserter(lines), "{},{},{}[{}],{}\n", i / fit.draws() + 1,
                       i % fit.draws() + 1, response, rows.first + row + 1, rows.draws(row)[i]);
      }
      write(std::exchange(lines, {}));
    }
  });
}

void export_for_stan(const Posterior& fit, const std::string& name,
                     const std::vector<std::string>& inputs) {
  const std::filesystem::path folder = folder_named(name);
  const auto file_of = [&](std::size_t chain, std::string_view ending = ".csv") {
    return folder / chain_file_name(chain, ending);
  };
  if (std::error_code absent; std::filesystem::exists(file_of(fit.chains()), absent)) {
    throw UserError(fmt::format(
        "{} is of another fit, and would be read as a chain of this one; name another folder",
        quote(file_of(fit.chains()).string())));
  }
  require_harmless_output("export", folder / "names.txt", outputs::stan_names, inputs);
  for (std::size_t chain = 0; chain < fit.chains(); ++chain) {
    require_harmless_output("export", file_of(chain), outputs::stan_chain, inputs);
    require_harmless_output("export", file_of(chain, "_config.json"), outputs::stan_settings);
    require_harmless_output("export", file_of(chain, "_metric.json"), outputs::stan_settings);
  }
  for (std::size_t chain = 0; chain < fit.chains(); ++chain) {
    write_file({"export", file_of(chain), outputs::stan_chain},
               [&](const LineWriter& write) { write_stan_csv(fit, chain, write); });
    write_text({"export", file_of(chain, "_config.json"), outputs::stan_settings},
               stan_config_json(fit, chain));
    write_text({"export", file_of(chain, "_metric.json"), outputs::stan_settings},
               stan_metric_json(fit, chain));
  }
  write_table({"export", folder / "names.txt", outputs::stan_names}, stan_names_table(fit));
}

}  // namespace cenote
