#include "workflow/predict/paths.h"

#include <algorithm>
#include <set>

#include "compiler/ir/layout.h"
#include "workflow/binding/needs.h"

namespace cenote {

namespace dense = math::dense;

bool predicts_by_paths(const FitRecord& record, std::size_t new_rows) {
  constexpr std::size_t most_exact_rows = 300;
  return record.model.has_process() && !record.model.is_sequential() &&
         (record.approximation || new_rows > most_exact_rows ||
          record.data.rows > 10 * most_exact_rows);
}

std::optional<std::vector<std::size_t>> inducing_rows(const FitRecord& record) {
  std::set<std::size_t> rows;
  for (const Symbol& symbol : record.model.symbols) {
    if (symbol.is_process() && symbol.is_per_row()) {
      const Indices* const points = record.inducing_points(symbol.name());
      if (points == nullptr || symbol.dimensions[0] != row_dimension) {
        return std::nullopt;
      }
      rows.insert(points->begin(), points->end());
    }
  }
  if (rows.empty() || Needs(record.model).reads_all_training_rows()) {
    return std::nullopt;
  }
  return std::vector(rows.begin(), rows.end());
}

ir::Program with_processes_as_paths(ir::Program program) {
  for (ir::Random& prior : program.priors) {
    if (prior.process) {
      prior.arguments = {prior.argument(ir::Role::Location), prior.argument(ir::Role::Scale),
                         prior.argument(ir::Role::Points)};
      prior.distribution = &ir::normal();
      prior.draw_axes.clear();
    }
  }
  return program;
}

ProcessPaths::ProcessPaths(const ir::Random& prior, const ir::Axes& axes_of_points,
                           const std::vector<std::int64_t>& source)
    : process_(prior.process.value()),
      stride_(ir::Offsets(prior.axes, {}, process_.input_of.source).at(1)) {
  const ir::Axes others = prior.axes - ir::Axes{process_.input_of.source};
  first_of_copy_ = elements_read(prior.axes, {}, others);
  const Indices first_points = elements_read(axes_of_points, {}, others);
  // Copies differ in their points, and in whether the fit has seen them.
  std::map<std::pair<std::size_t, bool>, Indices> alike;
  for (std::int32_t copy = 0; copy < std::ssize(first_of_copy_); ++copy) {
    bool is_seen = false;
    for (std::size_t i = 0; i < process_.input_of.source.extent && !is_seen; ++i) {
      is_seen = source[first_of_copy_[copy] + i * stride_] >= 0;
    }
    alike[{first_points[copy], is_seen}].push_back(copy);
  }
  for (const auto& [key, copies] : alike) {
    for (auto& [level, family] : families_by_level(source, copies[0])) {
      family.first_point = key.first;
      family.level = level;
      family.copies = copies;
      families_.push_back(std::move(family));
    }
  }
}

std::map<std::int32_t, ProcessPaths::Family> ProcessPaths::families_by_level(
    const std::vector<std::int64_t>& source, std::size_t copy) const {
  const auto elements = static_cast<std::int32_t>(process_.input_of.source.extent);
  const auto is_stored = [&](std::size_t element) {
    return source[first_of_copy_[copy] + element * stride_] >= 0;
  };
  std::map<std::int32_t, Family> families;
  Indices stored_with(process_.input().extent, -1);
  for (std::int32_t element = 0; element < elements; ++element) {
    const auto input = static_cast<std::int32_t>(process_.input_of.at(element));
    if (is_stored(element) && stored_with[input] < 0) {
      stored_with[input] = element;
      Family& family = families[process_.level_of_input[input]];
      family.known_inputs.push_back(input);
      family.known_elements.push_back(element);
    }
  }
  Indices position(process_.input().extent, -1);
  for (std::int32_t element = 0; element < elements; ++element) {
    const auto input = static_cast<std::int32_t>(process_.input_of.at(element));
    Family& family = families[process_.level_of_input[input]];
    if (stored_with[input] >= 0) {
      if (!is_stored(element)) {
        family.copied.emplace_back(element, stored_with[input]);
      }
      continue;
    }
    if (position[input] < 0) {
      position[input] = static_cast<std::int32_t>(family.new_inputs.size());
      family.new_inputs.push_back(input);
    }
    family.computed.emplace_back(element, position[input]);
  }
  return families;
}

void ProcessPaths::fill(const Draws& draws, const double* points, std::span<double> values) const {
  Rng of_frequencies(draws.seed, Rng::Purpose::Paths, draws.batch);
  const math::process::Paths paths(process_.kernel, of_frequencies);
  for (const Family& family : families_) {
    for (const std::size_t copy : family.copies) {
      for (const auto& [element, equal] : family.copied) {
        std::copy_n(&values[(first_of_copy_[copy] + equal * stride_) * draws.width],
                    draws.numbers.size(),
                    &values[(first_of_copy_[copy] + element * stride_) * draws.width]);
      }
    }
    if (!family.computed.empty()) {
      fill_family(family, paths, draws, points, values);
    }
  }
}

/// With a row for each draw of each copy.
dense::OwnedMatrix ProcessPaths::coefficients(const Family& family, const Draws& draws) const {
  dense::OwnedMatrix all(family.copies.size() * draws.numbers.size(), math::process::Paths::waves);
  for (std::size_t row = 0; row < all.rows; ++row) {
    const std::uint64_t function =
        family.level * first_of_copy_.size() + family.copies[row / draws.numbers.size()];
    Rng rng(draws.seed, Rng::Purpose::Paths,
            ((1 + function) << 32U) + draws.numbers[row % draws.numbers.size()]);
    std::ranges::generate(all.row(row), [&] { return rng.normal(); });
  }
  return all;
}

void ProcessPaths::fill_family(const Family& family, const math::process::Paths& paths,
                               const Draws& draws, const double* points,
                               std::span<double> values) const {
  const std::size_t count = draws.numbers.size();
  const auto value = [&](std::size_t row, std::size_t element) -> double& {
    return values[(first_of_copy_[family.copies[row / count]] + element * stride_) * draws.width +
                  row % count];
  };
  const dense::OwnedMatrix known(family.copies.size() * count, family.known_elements.size());
  for (std::size_t i = 0; i < known.columns; ++i) {
    for (std::size_t row = 0; row < known.rows; ++row) {
      known(row, i) = value(row, family.known_elements[i]);
    }
  }
  const dense::ConstMatrix all{points + family.first_point, process_.coordinate.extent,
                               process_.input().extent};
  const dense::OwnedMatrix found =
      paths.values_at(math::process::points_at(all, family.new_inputs), coefficients(family, draws),
                      math::process::points_at(all, family.known_inputs), known);
  for (const auto& [element, position] : family.computed) {
    for (std::size_t row = 0; row < found.rows; ++row) {
      value(row, element) = found(row, position);
    }
  }
}

}  // namespace cenote
