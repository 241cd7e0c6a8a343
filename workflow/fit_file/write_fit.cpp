#include "workflow/fit_file/write_fit.h"

#include <algorithm>

#include "support/outputs.h"
#include "workflow/fit_file/checks.h"
#include "workflow/fit_file/fit_file.h"
#include "workflow/fit_file/groups.h"
#include "workflow/fit_file/metadata.h"

namespace cenote {
namespace {

using netcdf::Group;
using netcdf::Type;

constexpr std::size_t doubles_a_write = 1U << 17U;

Type type_of(Statistic statistic) {
  if (statistic == Statistic::Diverging || statistic == Statistic::Irreversible) {
    return Type::Boolean;
  }
  const bool is_count = statistic == Statistic::TreeDepth || statistic == Statistic::Steps ||
                        statistic == Statistic::DividedSteps;
  return is_count ? Type::Integer : Type::Double;
}

/// A variable of the file, and where a spooled record has its values.
struct Destination {
  netcdf::Variable variable;
  std::size_t first;
  std::size_t size;
};

/// It stores only the first `statistics`.
std::vector<Destination> add_destinations(const Group& root, const Spool& spool,
                                          std::size_t statistics) {
  const Group posterior = add_group_of_draws(root, "posterior", spool.chains(), spool.draws());
  const Group stats = add_group_of_draws(root, "sample_stats", spool.chains(), spool.draws());
  std::vector<Destination> destinations;
  destinations.reserve(statistics + spool.shapes().size());
  for (std::size_t i = 0; i < statistics; ++i) {
    destinations.push_back(
        {stats.add_variable(std::string(statistic_names[i]), type_of(static_cast<Statistic>(i)),
                            {"chain", "draw"}),
         i, 1});
  }
  std::size_t first = statistic_names.size();
  for (const LabelledShape& shape : spool.shapes()) {
    destinations.push_back(
        {add_variable(posterior, shape, Type::Double, {"chain", "draw"}), first, shape.size()});
    first += shape.size();
  }
  return destinations;
}

void write_draws(const Group& root, const Spool& spool, std::size_t statistics) {
  const std::vector<Destination> destinations = add_destinations(root, spool, statistics);
  const std::size_t step = std::max<std::size_t>(1, doubles_a_write / spool.record_size());
  std::vector<double> records;
  std::vector<double> values;
  for (std::size_t chain = 0; chain < spool.chains(); ++chain) {
    for (std::size_t first = 0; first < spool.draws(); first += step) {
      const std::size_t count = std::min(step, spool.draws() - first);
      records.resize(count * spool.record_size());
      spool.read_records(chain, first, records);
      for (const auto& [variable, field, size] : destinations) {
        values.resize(count * size);
        for (std::size_t i = 0; i < count; ++i) {
          std::copy_n(records.data() + field + i * spool.record_size(), size,
                      values.data() + i * size);
        }
        netcdf::Extents box = variable.extents();
        netcdf::Extents start(box.size());
        std::tie(start[0], start[1], box[0], box[1]) = std::tuple(chain, first, 1, count);
        variable.write(start, box, values);
      }
    }
  }
}

void write_block(const Group& group, const LabelledShape& shape,
                 const std::vector<ColumnData>& columns) {
  const bool is_compact = std::ranges::all_of(
      columns, [](const ColumnData& column) { return column.values.is_compact(); });
  const netcdf::Variable variable =
      add_variable(group, shape, is_compact ? Type::Short : Type::Double);
  const std::size_t rows = shape.dimensions[0].labels.size();
  const std::size_t step = 1 + doubles_a_write / (columns.size() + 1);
  for (std::size_t first = 0; first < rows; first += step) {
    const std::size_t count = std::min(step, rows - first);
    std::vector<double> values(count * columns.size());
    for (std::size_t j = 0; j < columns.size(); ++j) {
      for (std::size_t i = 0; i < count; ++i) {
        values[i * columns.size() + j] = columns[j].values[first + i];
      }
    }
    variable.write({first, 0}, {count, columns.size()}, values);
  }
}

void write_data(const Group& root, const Model& model, const ModelData& data) {
  const Group observed = root.add_group("observed_data");
  const Group constant = root.add_group("constant_data");
  for (const auto& [name, columns] : data.columns) {
    const Symbol& symbol = model.at(name);
    const LabelledShape shape = shape_of(model, data, symbol);
    if (symbol.kind == Symbol::Kind::Block) {
      write_block(constant, shape, columns);
    } else {
      const std::vector<double> values = columns[0].values.to_vector();
      const bool is_count = std::ranges::any_of(model.likelihoods, [&](const ast::Statement& it) {
        return it.name.text == shape.name && are_counts(it, values);
      });
      add_variable(model.is_response(name) ? observed : constant, shape,
                   is_count ? Type::Integer : Type::Double)
          .write(values);
    }
  }
  for (const auto& [name, factor] : data.factors) {
    if (!constant.has_dimension(row_dimension)) {
      add_numbered_dimension(constant, row_dimension, data.rows, 1);
    }
    add_dimension(constant, {name, factor.levels.labels});
    constant.add_variable(name + "_index", Type::Integer, {row_dimension})
        .write(std::vector<double>(factor.levels.of_row.begin(), factor.levels.of_row.end()));
  }
}

}  // namespace

void write_pending_fit(const PendingFile& file, const SpooledPosterior& fit,
                       bool with_log_likelihood) {
  const FitRecord& record = fit.record();
  const Spool& spool = fit.spool();
  std::vector<std::string> saved(spool.shapes().size());
  std::ranges::transform(spool.shapes(), saved.begin(), &LabelledShape::name);
  const Group root = Group::create(file.path());
  root.set_attribute(
      "cenote_format",
      std::to_string(record.approximation ? approximate_fit_format_version : fit_format_version));
  if (record.is_partial) {
    root.set_attribute("cenote_partial", "true");
  }
  root.set_attribute("cenote_source", record.model.source);
  root.set_attribute("cenote_metadata", write_metadata(record, saved));
  // Of the statistics, an approximation has only the log density.
  write_draws(root, spool, record.approximation ? 1 : statistic_names.size());
  write_data(root, record.model, record.data);
  if (with_log_likelihood) {
    write_log_likelihood(root, fit);
  }
  root.close();
}

void write_fit_file(const std::filesystem::path& path, const SpooledPosterior& fit,
                    bool with_log_likelihood) {
  require_harmless_output("write_fit_file", path, outputs::fit);
  PendingFile file(path);
  write_pending_fit(file, fit, with_log_likelihood);
  file.commit();
}

}  // namespace cenote
