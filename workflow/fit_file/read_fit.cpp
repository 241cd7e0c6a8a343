#include <algorithm>
#include <fstream>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "support/text.h"
#include "workflow/binding/bases.h"
#include "workflow/fit_file/fit_file.h"
#include "workflow/fit_file/metadata.h"
#include "workflow/models.h"

namespace cenote {
namespace {

using netcdf::Extents;

constexpr std::size_t doubles_a_read = 1U << 20U;

Extents extents_of(const LabelledShape& shape, Extents leading) {
  for (const Dimension& dimension : shape.dimensions) {
    leading.push_back(dimension.labels.size());
  }
  return leading;
}

/// Narrows a box of all draws to the most elements, up to `most`, that start at `first` and are
/// one box. Returns how many those are.
std::size_t narrow_to_elements(Extents& start, Extents& box, std::size_t first, std::size_t most) {
  std::size_t taken = 1;
  bool may_grow = true;
  for (std::size_t i = box.size(); i-- > 2;) {
    const std::size_t extent = box[i];
    start[i] = first % extent;
    first /= extent;
    box[i] = may_grow ? std::min(extent - start[i], most / taken) : 1;
    taken *= box[i];
    may_grow = may_grow && box[i] == extent;
  }
  return taken;
}

bool all_below(const Indices& indices, std::size_t limit) {
  return std::ranges::all_of(
      indices, [&](std::int32_t index) { return index >= 0 && std::cmp_less(index, limit); });
}

/// Whether the metadata describe the model, so that nothing later reads out of bounds.
bool describes(const ModelData& data, const Model& model, const Symbol& symbol) {
  const auto levels_of = [&](const std::string& factor) {
    return data.factors.contains(factor) ? data.factors.at(factor).levels.labels.size() : 0;
  };
  if (symbol.kind == Symbol::Kind::Factor) {
    const std::size_t levels = levels_of(symbol.name());
    const auto codes = data.columns.find(symbol.name());
    const bool has_codes = codes != data.columns.end() && codes->second.size() == 1 &&
                           codes->second[0].transforms.empty();
    return levels > 0 && has_codes == model.is_response(symbol.name()) &&
           std::ranges::equal(
               symbol.statement.parents, data.factors.at(symbol.name()).parent_levels,
               [&](const ast::Name& parent, const Indices& of_level) {
                 return of_level.size() == levels && all_below(of_level, levels_of(parent.text));
               });
  }
  if (!symbol.is_column()) {
    return true;
  }
  if (symbol.is_derived()) {
    return data.centres.contains(symbol.name()) && data.columns.contains(symbol.source()) &&
           (symbol.is_basis()
                ? bases::is_whole(data, symbol)
                : data.centres.at(symbol.name()).size() ==
                      (symbol.is_parities() ? 0 : data.columns.at(symbol.source()).size()));
  }
  const auto columns = data.columns.find(symbol.name());
  if (columns == data.columns.end() ||
      (symbol.kind == Symbol::Kind::Data && columns->second.size() != 1)) {
    return false;
  }
  const auto is_whole = [&](const Transform& step) {
    const std::size_t levels = step.factor.empty() ? 1 : levels_of(step.factor);
    return (step.factor.empty() || model.reaches(symbol.dimensions[0], step.factor)) &&
           (step.is_log() || (step.shift.size() == levels && step.scale.size() == levels));
  };
  const auto has_whole_steps = [&](const auto& column) {
    return std::ranges::all_of(column.transforms, is_whole);
  };
  return std::ranges::all_of(columns->second, has_whole_steps) &&
         std::ranges::all_of(data.dropped, [&](const DroppedColumn& dropped) {
           return dropped.block != symbol.name() || has_whole_steps(dropped);
         });
}

/// Whether each dropped column follows from columns of its block that have had its transforms.
bool has_whole_dependencies(const ModelData& data) {
  std::map<std::pair<std::string, std::string>, std::size_t> steps;
  for (const auto& [name, columns] : data.columns) {
    for (const ColumnData& column : columns) {
      steps[{name, column.column}] = column.transforms.size();
    }
  }
  for (const DroppedColumn& dropped : data.dropped) {
    steps[{dropped.block, dropped.column}] = dropped.transforms.size();
  }
  return std::ranges::all_of(data.dropped, [&](const DroppedColumn& dropped) {
    const auto has_steps = [&](const std::string& column) {
      const auto found = steps.find({dropped.block, column});
      return found != steps.end() && found->second >= dropped.transforms.size();
    };
    return data.columns.contains(dropped.block) && has_steps(dropped.column) &&
           std::ranges::all_of(dropped.weights,
                               [&](const auto& term) { return has_steps(term.first); });
  });
}

bool has_whole_approximation(const FitRecord& record, std::size_t draws) {
  if (!record.approximation) {
    return true;
  }
  const std::size_t batch = record.approximation->draws_a_batch;
  return batch > 0 && draws % batch == 0 &&
         std::ranges::all_of(record.approximation->inducing, [&](const auto& entry) {
           const Symbol* process = record.model.find(entry.first);
           return process != nullptr && process->is_process() &&
                  std::ranges::is_sorted(entry.second) &&
                  all_below(
                      entry.second,
                      shape_of(record.model, record.data, *process).dimensions[0].labels.size());
         });
}

}  // namespace

bool is_fit_file(const std::filesystem::path& path) {
  std::error_code absent;
  std::string start(4, '\0');
  if (std::filesystem::is_regular_file(path, absent)) {
    std::ifstream(path, std::ios::binary).read(start.data(), 4);
  }
  return start == "\x89HDF" || path.extension() == ".nc";
}

FitFile::FitFile(const std::filesystem::path& path)
    : name_(quote(path.string())), root_(netcdf::Group::open(path)) {
  const std::optional<std::string> format = root_.attribute("cenote_format");
  if (!format) {
    throw UserError(name_ + " is a netCDF file, but not a fit that Cenote wrote");
  }
  const bool is_approximate = *format == std::to_string(approximate_fit_format_version);
  if (*format != std::to_string(fit_format_version) && !is_approximate) {
    throw UserError(fmt::format(
        "{} has format {}, and this Cenote reads formats {} and {}; a newer Cenote can open it",
        name_, quote(*format), fit_format_version, approximate_fit_format_version));
  }
  const auto saved = read_metadata(root_.attribute("cenote_metadata").value_or(""), record_);
  const std::optional<std::string> source = root_.attribute("cenote_source");
  require(saved && source && has_whole_dependencies(record_.data) &&
              is_approximate == record_.approximation.has_value(),
          "its metadata");
  record_.model = load_model({path.string() + "'s model", *source});
  const Model& model = record_.model;
  for (const Symbol& symbol : model.symbols) {
    require(describes(record_.data, model, symbol) && (symbol.kind != Symbol::Kind::Constant ||
                                                       record_.constants.contains(symbol.name())),
            quote(symbol.name()));
  }
  for (const Symbol* factor : model.all(Symbol::Kind::Factor)) {
    if (factor->statement.is_combination()) {
      label_combined_levels(record_.data, *factor);  // release 0.1.0 could give two the same label
    }
  }
  read_data();

  const Extents sampled = root_.group("sample_stats").variable("lp").extents();
  require(sampled.size() == 2 && sampled[0] > 0 && sampled[1] > 0, "'lp'");
  chains_ = sampled[0];
  draws_ = sampled[1];
  require(has_whole_approximation(record_, draws_), "its approximation");
  for (const std::string& name : *saved) {
    require(model.find(name) != nullptr, quote(name));
    shapes_.push_back(record_.stored_shape(name));
    require(
        root_.group("posterior").variable(name).extents() == extents_of(shapes_.back(), sampled),
        quote(name));
  }
  require_original_order();
}

/// Values are read by position, and xarray may have saved the fit again with its labels sorted.
void FitFile::require_original_order() const {
  std::map<std::string, std::vector<std::string>> expected;
  const auto add = [&](const LabelledShape& shape) {
    for (const Dimension& dimension : shape.dimensions) {
      expected.try_emplace(dimension.name, dimension.labels);
    }
  };
  std::ranges::for_each(shapes_, add);
  for (const auto& [name, columns] : record_.data.columns) {
    add(shape_of(record_.model, record_.data, record_.model.at(name)));
  }
  for (const char* group : {"posterior", "observed_data", "constant_data"}) {
    for (const auto& [dimension, labels] : expected) {
      const std::vector<std::string> stored =
          root_.has_group(group) ? root_.group(group).labels(dimension) : labels;
      require(stored == labels || stored.empty() ||
                  std::multiset(stored.begin(), stored.end()) !=
                      std::multiset(labels.begin(), labels.end()),
              "the order of " + quote(dimension));
    }
  }
}

void FitFile::require(bool holds, const std::string& what) const {
  if (!holds) {
    throw UserError(fmt::format(
        "{} is damaged or was changed: {} does not agree with the rest of it", name_, what));
  }
}

std::vector<double> FitFile::read_whole(const netcdf::Group& group, const std::string& name,
                                        const Extents& extents) const {
  require(group.variable(name).extents() == extents, quote(name));
  return group.variable(name).read();
}

void FitFile::read_data() {
  ModelData& data = record_.data;
  const Model& model = record_.model;
  for (auto& [name, factor] : data.factors) {
    for (const double level :
         read_whole(root_.group("constant_data"), name + "_index", {data.rows})) {
      require(level >= 0 && level < factor.levels.labels.size(), quote(name));
      factor.levels.of_row.push_back(static_cast<std::int32_t>(level));
    }
  }
  for (const auto& [name, centres] : data.centres) {
    require(model.find(name) != nullptr && model.at(name).is_derived(), quote(name));
  }
  for (auto& [name, columns] : data.columns) {
    require(model.is_response(name) || (model.find(name) != nullptr && model.at(name).is_column() &&
                                        !model.at(name).is_derived()),
            quote(name));
    if (columns.empty()) {
      continue;
    }
    const netcdf::Variable variable =
        root_.group(model.is_response(name) ? "observed_data" : "constant_data").variable(name);
    Extents box = variable.extents();
    require(box == extents_of(shape_of(model, data, model.at(name)), {}), quote(name));
    const std::size_t count = box[0];
    for (ColumnData& column : columns) {
      column.values = Numbers(count);
    }
    for (Extents start(box.size()); start[0] < count; start[0] += box[0]) {
      box[0] = std::min(count - start[0], 1 + doubles_a_read / columns.size());
      const std::vector<double> values = variable.read(start, box);
      for (std::size_t j = 0; j < columns.size(); ++j) {
        for (std::size_t i = 0; i < box[0]; ++i) {
          columns[j].values.set(start[0] + i, values[i * columns.size() + j]);
        }
      }
    }
  }
}

std::vector<double> FitFile::read_elements(std::size_t first, std::size_t count) const {
  const std::size_t length = chains_ * draws_;
  std::vector<double> elements;
  elements.reserve(count * length);
  for (const LabelledShape& shape : shapes_) {
    while (count > 0 && first < shape.size()) {
      Extents box = extents_of(shape, {chains_, draws_});
      Extents start(box.size());
      const std::size_t taken = narrow_to_elements(start, box, first, count);
      const std::vector<double> values =
          root_.group("posterior").variable(shape.name).read(start, box);
      for (std::size_t element = 0; element < taken; ++element) {
        for (std::size_t draw = 0; draw < length; ++draw) {
          elements.push_back(values[draw * taken + element]);
        }
      }
      first += taken;
      count -= taken;
    }
    first -= std::min(first, shape.size());
  }
  return elements;
}

std::vector<double> FitFile::read_statistic(Statistic statistic) const {
  if (record_.approximation && statistic != Statistic::LogDensity) {
    return std::vector<double>(all_draws());
  }
  return read_whole(root_.group("sample_stats"),
                    std::string(statistic_names[static_cast<std::size_t>(statistic)]),
                    {chains_, draws_});
}

std::vector<double> FitFile::read_draws(const LabelledShape& shape, std::size_t first,
                                        std::size_t count) const {
  std::vector<double> values;
  while (count > 0) {
    const Extents box = extents_of(shape, {1, std::min(count, draws_ - first % draws_)});
    Extents start{first / draws_, first % draws_};
    start.resize(box.size());
    const std::vector<double> part = root_.group("posterior").variable(shape.name).read(start, box);
    values.insert(values.end(), part.begin(), part.end());
    first += box[1];
    count -= box[1];
  }
  return values;
}

}  // namespace cenote
