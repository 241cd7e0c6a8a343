#include "math/sparse/quadratic_form.h"

#include <cmath>
#include <numeric>
#include <utility>

#include <boost/container_hash/hash.hpp>

#include "math/lanes.h"
#include "math/sparse/numbering.h"

namespace cenote::math::sparse {
namespace {

/// What an entry that is reached through an index costs in a gradient, as multiplications.
constexpr double operations_an_entry = 8;
/// The reverse sweep takes twice the factorisation's operations.
constexpr double factorisations_a_gradient = 3;

/// Analysing a form and summing its Gram values visit each pair of cells in each row, and may keep
/// an index for each.
constexpr double most_monomials = 1e8;

/// design * factor * variable
struct Cell {
  std::int32_t variable;
  std::int32_t factor;
  double design;
};

/// It adds weight * first.factor * second.factor * first.design * second.design to the entry of
/// its two variables.
struct Monomial {
  std::int32_t weight;
  Cell first;
  Cell second;

  std::array<std::int32_t, 3> product() const {
    return {weight, std::min(first.factor, second.factor), std::max(first.factor, second.factor)};
  }

  /// To the two halves of a Gram value.
  void add_to(double& high, double& low) const {
    const DoubleDouble sum =
        DoubleDouble{high, low} + DoubleDouble::product(first.design, second.design);
    high = sum.high;
    low = sum.low;
  }
};

/// Hands out a model's data in their order. Without data, every number is 0.
class DataReader {
 public:
  explicit DataReader(LinearModel::Data data) : data_(data) {}

  /// Returns the number of the first of `count` arrays.
  std::size_t take(std::size_t count) { return std::exchange(next_, next_ + count); }
  double at(std::size_t array, std::size_t i) const { return data_.empty() ? 0 : data_[array][i]; }

 private:
  LinearModel::Data data_;
  std::size_t next_ = 0;
};

template <typename Visit>
void for_each_row(const LinearModel::Rows& rows, DataReader& data, const Visit& visit) {
  const std::size_t first_array = data.take(rows.terms.size());
  std::vector<Cell> cells;
  for (std::size_t row = 0; row < rows.count; ++row) {
    cells.clear();
    for (std::size_t i = 0; i < rows.terms.size(); ++i) {
      const LinearModel::Term& term = rows.terms[i];
      const std::size_t width = term.variable.by_column.size();
      for (std::size_t column = 0; column < width; ++column) {
        cells.push_back({term.variable.at(row, column), term.factor.at(row, column),
                         data.at(first_array + i, row * width + column)});
      }
    }
    visit(rows.weight.at(row), cells);
  }
}

/// The term 2 * weight * a * b of the form. The lower triangle holds half of it, unless both are
/// the same variable.
Monomial cross_term(std::int32_t weight, Cell a, const Cell& b) {
  a.design *= a.variable == b.variable ? 2 : 1;
  return {weight, a, b};
}

template <typename Visit>
void for_each_monomial_of(const LinearModel::Prior& prior, std::int32_t response, DataReader& data,
                          const Visit& visit) {
  const std::size_t means = data.take(prior.has_mean ? 1 : 0);
  const std::size_t parts = prior.has_mean ? 2 : 1;
  const auto deviation = [&](std::size_t element) {
    return std::array{Cell{prior.variables[element], 0, 1},
                      Cell{response, 0, prior.has_mean ? data.at(means, element) : 0}};
  };
  for (std::size_t element = 0; element < prior.variables.size(); ++element) {
    const std::size_t row = element % prior.width;
    const auto own = deviation(element);
    const auto precision = [&](std::size_t column) {
      return static_cast<std::int32_t>(prior.precision_of_block[element / prior.width] +
                                       row * prior.width + column);
    };
    for (std::size_t column = 0; column < row; ++column) {
      const auto other = deviation(element - row + column);
      for (std::size_t pair = 0; pair < parts * parts; ++pair) {
        visit(cross_term(precision(column), own[pair / parts], other[pair % parts]));
      }
    }
    visit(Monomial{precision(row), own[0], own[0]});
    if (prior.has_mean) {
      visit(cross_term(precision(row), own[0], own[1]));
      visit(Monomial{precision(row), own[1], own[1]});
    }
  }
}

template <typename Visit>
void for_each_monomial_of(const LinearModel::Sums& sums, std::int32_t response, DataReader& data,
                          const Visit& visit) {
  const std::size_t array = data.take(1);
  const std::size_t width = sums.term.variable.by_column.size();
  for (std::size_t group = 0; group < sums.groups; ++group) {
    for (std::size_t column = 0; column < width; ++column) {
      visit(cross_term(sums.weight.at(group),
                       {sums.term.variable.at(group, column), sums.term.factor.at(group, column),
                        data.at(array, group * width + column)},
                       {response, sums.factor_of_response.at(group), 1}));
    }
  }
}

template <typename Visit>
void for_each_monomial_of_rows(const LinearModel& model, LinearModel::Data arrays,
                               const Visit& visit) {
  DataReader data(arrays);
  for (const LinearModel::Rows& rows : model.rows) {
    for_each_row(rows, data, [&](std::int32_t weight, const std::vector<Cell>& cells) {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
          visit(cross_term(weight, cells[i], cells[j]));
        }
        visit(Monomial{weight, cells[i], cells[i]});
      }
    });
  }
}

template <typename Visit>
void for_each_monomial_of_rest(const LinearModel& model, LinearModel::Data arrays,
                               const Visit& visit) {
  DataReader data(arrays);
  for (const LinearModel::Sums& sums : model.sums) {
    for_each_monomial_of(sums, model.response(), data, visit);
  }
  for (const LinearModel::Prior& prior : model.priors) {
    for_each_monomial_of(prior, model.response(), data, visit);
  }
}

void for_each_clique(const LinearModel& model, const CliqueVisitor& visit) {
  DataReader no_data({});
  Indices clique;
  for (const LinearModel::Rows& rows : model.rows) {
    for_each_row(rows, no_data, [&](std::int32_t /*weight*/, const std::vector<Cell>& cells) {
      clique.clear();
      for (const Cell& cell : cells) {
        if (cell.variable != model.response()) {
          clique.push_back(cell.variable);
        }
      }
      visit(clique);
    });
  }
  for (const LinearModel::Prior& prior : model.priors) {
    for (std::size_t first = 0; prior.width > 1 && first < prior.variables.size();
         first += prior.width) {
      visit(std::span(prior.variables).subspan(first, prior.width));
    }
  }
}

double monomials_in(const LinearModel& model) {
  double monomials = 0;
  for (const LinearModel::Rows& rows : model.rows) {
    double cells = 0;
    for (const LinearModel::Term& term : rows.terms) {
      cells += term.variable.by_column.size();
    }
    monomials += rows.count * cells * (cells + 1) / 2;
  }
  return monomials;
}

/// A product, and a slot that it adds to.
using Entry = std::pair<std::array<std::int32_t, 3>, std::int32_t>;

/// Rows visit neighbouring slots, so those have neighbouring hashes.
struct HashOfEntry {
  std::size_t operator()(const Entry& entry) const {
    return boost::hash_value(entry.first) * 0x9e3779b97f4a7c15 / 1024 + entry.second;
  }
};

/// The entries' numbers, in the order of the entries. Those of one product mostly come in order.
Indices in_order(const std::vector<Entry>& entries) {
  Numbering<Entry::first_type, boost::hash<Entry::first_type>> products;
  Indices product_of(entries.size());
  std::ranges::transform(entries, product_of.begin(),
                         [&](const Entry& it) { return products.number_of(it.first); });
  Indices sorted(products.keys().size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::sort(sorted, {}, [&](std::int32_t product) { return products.keys()[product]; });
  Indices ends(sorted.size());
  for (const std::int32_t product : product_of) {
    ++ends[product];
  }
  std::int32_t start = 0;
  for (const std::int32_t product : sorted) {
    start += std::exchange(ends[product], start);
  }
  Indices order(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    order[ends[product_of[i]]++] = static_cast<std::int32_t>(i);
  }
  start = 0;
  for (const std::int32_t product : sorted) {
    std::ranges::stable_sort(order.begin() + std::exchange(start, ends[product]),
                             order.begin() + ends[product], {},
                             [&](std::int32_t i) { return entries[i].second; });
  }
  return order;
}

/// Stops a visit that has found too many entries.
struct TooManyEntries : std::exception {};

}  // namespace

std::unique_ptr<QuadraticForm> QuadraticForm::analyse(LinearModel model, double most_operations) {
  if (monomials_in(model) > most_monomials) {
    return nullptr;
  }
  const std::optional<std::vector<Front>> fronts = order_into_fronts(
      model.variables, [&](const CliqueVisitor& visit) { for_each_clique(model, visit); },
      most_operations / factorisations_a_gradient);
  if (!fronts) {
    return nullptr;
  }
  Pattern pattern(model.variables, *fronts);
  std::unique_ptr<QuadraticForm> form(new QuadraticForm(std::move(model), std::move(pattern)));
  const double left = most_operations - form->operations_a_gradient();
  return left > 0 && form->find_contributions(left / operations_an_entry) ? std::move(form)
                                                                          : nullptr;
}

QuadraticForm::QuadraticForm(LinearModel model, Pattern pattern)
    : model_(std::move(model)), pattern_(std::move(pattern)) {
  const auto largest = std::ranges::max_element(model_.rows, {}, &LinearModel::Rows::count);
  common_ = {largest->weight.at(0), 0, 0};
}

double QuadraticForm::operations_a_gradient() const {
  double entries = slots_.size() + contributions_.size();
  for (const Family& family : pattern_.families()) {
    entries += family.update_slots.size();
  }
  return factorisations_a_gradient * pattern_.operations() + 2.0 * pattern_.slots() +
         operations_an_entry * entries;
}

bool QuadraticForm::find_contributions(double most_entries) {
  Numbering<Entry, HashOfEntry> numbers;
  const auto number_entry = [&](const Monomial& monomial) {
    if (monomial.product() == common_) {
      return;
    }
    const Entry entry{monomial.product(),
                      pattern_.slot_of(monomial.first.variable, monomial.second.variable)};
    value_of_monomial_.push_back(numbers.number_of(entry));
    if (numbers.keys().size() > most_entries) {
      throw TooManyEntries();
    }
  };
  try {
    for_each_monomial_of_rows(model_, {}, number_entry);
    for_each_monomial_of_rest(model_, {}, number_entry);
  } catch (const TooManyEntries&) {
    return false;
  }

  Indices value_of_number(numbers.keys().size());
  for (const std::int32_t number : in_order(numbers.keys())) {
    const Entry& entry = numbers.keys()[number];
    if (contributions_.empty() || contributions_.back().product != entry.first) {
      contributions_.push_back({entry.first, 0});
    }
    value_of_number[number] = static_cast<std::int32_t>(values());
    slots_.push_back(entry.second);
    contributions_.back().end = slots_.size();
  }
  for (std::int32_t& value : value_of_monomial_) {
    value = value_of_number[value];
  }
  find_values_of_rest();
  return true;
}

/// Moves those of the rest out of `value_of_monomial_`, which ends with them.
void QuadraticForm::find_values_of_rest() {
  constexpr std::int32_t has_other_product = -1;
  for_each_monomial_of_rest(model_, {}, [&](const Monomial& monomial) {
    value_in_rest_.push_back(
        monomial.product() == common_
            ? pattern_.slot_of(monomial.first.variable, monomial.second.variable)
            : has_other_product);
  });
  for (std::size_t i = value_in_rest_.size(); i-- > 0;) {
    if (value_in_rest_[i] == has_other_product) {
      value_in_rest_[i] = value_of_monomial_.back();
      value_of_monomial_.pop_back();
    }
  }
}

void QuadraticForm::sum_rows(LinearModel::Data of_rows, double* gram) const {
  std::fill_n(gram, gram_size(), 0.0);
  const std::int32_t* next_value = value_of_monomial_.data();
  run_vectorised([&] {
    for_each_monomial_of_rows(model_, of_rows, [&](const Monomial& monomial) {
      const std::int32_t value =
          monomial.product() == common_
              ? pattern_.slot_of(monomial.first.variable, monomial.second.variable)
              : *next_value++;
      monomial.add_to(gram[value], gram[values() + value]);
    });
  });
}

void QuadraticForm::add_rest(LinearModel::Data of_rest, double* gram) const {
  run_vectorised([&] {
    const std::int32_t* value = value_in_rest_.data();
    double* low = gram + values();
    for_each_monomial_of_rest(model_, of_rest, [&](const Monomial& monomial) {
      monomial.add_to(gram[*value], low[*value]);
      ++value;
    });
  });
}

double QuadraticForm::magnitude_of_response(const double* gram, const double* inputs) const {
  return value_of<double>(common_, inputs) * gram[pattern_.diagonal().back()] +
         magnitude_of_contributions(gram, inputs, false);
}

/// The response's own design is a residual, and so small. Those with factors may be large.
double QuadraticForm::rounding_of_sums(const double* gram, const double* inputs) const {
  return model_.sums.empty() ? 0 : 0x1p-50 * magnitude_of_contributions(gram, inputs, true);
}

double QuadraticForm::magnitude_of_contributions(const double* gram, const double* inputs,
                                                 bool needs_factors) const {
  double magnitude = 0;
  // The response's is the last slot, and so the last of any contribution that has it.
  for (const auto& [product, end] : contributions_) {
    if (slots_[end - 1] == pattern_.diagonal().back() && (!needs_factors || product[1] != 0)) {
      magnitude += std::abs(value_of<double>(product, inputs) * gram[pattern_.slots() + end - 1]);
    }
  }
  return magnitude;
}

}  // namespace cenote::math::sparse
