#include "math/columns/collapsed.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "math/lanes.h"

namespace cenote::math::columns {
namespace {

/// Integrating the companions out may cost as much as so many passes over the block. Matrix
/// products are several times quicker than a sweep, for each operation.
constexpr double most_passes = 40;

/// Subtracts from `target` each of some rows, times that row's first element.
void subtract_products(std::span<double> target, const double* rows, std::size_t stride,
                       std::size_t count) {
  run_vectorised([=] {
    // Four sums by name stay in registers, where an array of them would not.
    constexpr std::size_t at_a_time = 4 * lane_count;
    std::size_t first = 0;
    for (; first + at_a_time <= target.size(); first += at_a_time) {
      Lanes* sums = Lanes::over(&target[first]);
      Lanes::Vector a = sums[0].values;
      Lanes::Vector b = sums[1].values;
      Lanes::Vector c = sums[2].values;
      Lanes::Vector d = sums[3].values;
      for (const double* row = rows; row < rows + count * stride; row += stride) {
        const Lanes* values = Lanes::over(row + first);
        a -= row[0] * values[0].values;
        b -= row[0] * values[1].values;
        c -= row[0] * values[2].values;
        d -= row[0] * values[3].values;
      }
      sums[0] = {a};
      sums[1] = {b};
      sums[2] = {c};
      sums[3] = {d};
    }
    for (const double* row = rows; row < rows + count * stride; row += stride) {
      for (std::size_t i = first; i < target.size(); ++i) {
        target[i] -= row[0] * row[i];
      }
    }
  });
}

/// `rows` holds [P B] row by row, with P symmetric and of this size. It becomes [L' inverse(L) B],
/// where L L' = P. Returns false if a pivot kept too few digits.
bool eliminate(std::span<double> rows, std::size_t size) {
  constexpr double least_share = 1e-12;
  const std::size_t width = rows.size() / std::max<std::size_t>(size, 1);
  for (std::size_t i = 0; i < size; ++i) {
    const std::span<double> row = rows.subspan(i * width + i, width - i);
    const double diagonal = row[0];
    subtract_products(row, &rows[i], width, i);
    if (!(row[0] > least_share * diagonal)) {
      return false;
    }
    std::ranges::transform(row, row.begin(),
                           [by = 1 / std::sqrt(row[0])](double x) { return by * x; });
  }
  return true;
}

// For a factor as `eliminate` leaves it.

void solve_lower(std::span<const double> factor, std::span<double> x) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    const std::span<const double> row = factor.subspan(i * (factor.size() / x.size()));
    x[i] /= row[i];
    add_scaled(x.subspan(i + 1), -x[i], row.subspan(i + 1));
  }
}

void solve_upper(std::span<const double> factor, std::span<double> x) {
  for (std::size_t i = x.size(); i-- > 0;) {
    const std::span<const double> row = factor.subspan(i * (factor.size() / x.size()));
    x[i] = (x[i] - dot(x.subspan(i + 1), row.subspan(i + 1))) / row[i];
  }
}

/// Most schools have one companion, and a call would cost more than its product.
double short_dot(std::span<const double> a, std::span<const double> b) {
  return a.size() == 1 ? a[0] * b[0] : dot(a, b);
}

}  // namespace

Collapsed::Collapsed(Residual& residual, const std::vector<Block>& blocks, std::size_t block)
    : residual_(residual),
      blocks_(blocks),
      block_(blocks[block]),
      groups_(residual.design().groups()),
      schools_(block_.local ? groups_ : 1),
      local_factors_(groups_),
      precisions_(block_.columns * schools_),
      roundings_(block_.columns),
      by_group_(groups_) {
  choose_companions(block);
  for (const Companion& companion : shared_) {
    others_.push_back(column_of(companion));
  }
  for (std::size_t j = 0; j < block_.columns; ++j) {
    others_.push_back(block_.first_column + j);
  }
  state_.resize(local_size() + shared_.size());
  prior_precisions_ = state_;
  whitened_.resize(others_.size() * state_.size());
}

void Collapsed::choose_companions(std::size_t block) {
  for (std::size_t i = 0; i < block; ++i) {
    const Block& narrow = blocks_[i];
    const bool takes_shared = narrow.shared && !block_.local;
    const auto local = static_cast<double>(local_.size() + (narrow.local ? narrow.columns : 0));
    const auto shared = static_cast<double>(shared_.size() + (takes_shared ? narrow.columns : 0));
    if (groups_ * (local * (local / 2 + shared) + shared) + shared * shared / 2 >
        most_passes * residual_.design().places()) {
      return;
    }
    for (std::size_t j = 0; j < narrow.columns; ++j) {
      if (narrow.local) {
        local_.push_back({i, j});
      }
      if (takes_shared) {
        shared_.push_back({i, j});
      }
    }
  }
}

void Collapsed::find_products() {
  const Design& design = residual_.design();
  const auto products = [&](const std::vector<Companion>& companions,
                            const std::vector<std::size_t>& with) {
    std::vector<Vector> by_group(groups_);
    for (const Companion& companion : companions) {
      const Vector weighted = residual_.weighted_column(column_of(companion));
      for (const std::size_t column : with) {
        design.dot(column, weighted, by_group_);
        for (std::size_t group = 0; group < groups_; ++group) {
          by_group[group].push_back(by_group_[group]);
        }
      }
    }
    return by_group;
  };
  std::vector<std::size_t> all(local_.size());
  std::ranges::transform(local_, all.begin(), [&](const Companion& one) { return column_of(one); });
  all.insert(all.end(), others_.begin(), others_.end());
  local_products_ = products(local_, all);
  shared_products_ = products(shared_, others_);
  squares_.resize(block_.columns * groups_);
  for (std::size_t j = 0; j < block_.columns; ++j) {
    const std::size_t column = block_.first_column + j;
    design.dot(column, residual_.weighted_column(column),
               std::span(squares_).subspan(j * groups_, groups_));
  }
  version_of_weights_ = residual_.version_of_weights();
}

bool Collapsed::factor_local(std::size_t group, const std::vector<Priors>& priors) {
  const std::size_t size = local_.size();
  const std::size_t width = size + others_.size();
  rows_.assign(size * width, 0);
  add_scaled(rows_, residual_.precision(group), local_products_[group]);
  for (std::size_t i = 0; i < size; ++i) {
    const Priors& own = priors[local_[i].block];
    const double sd = own.local_sd[own.local_index(cell_of(local_[i], group))];
    rows_[i * width + i] += prior_precisions_[group * size + i] = 1 / (sd * sd);
  }
  if (!eliminate(rows_, size)) {
    return false;
  }
  local_factors_[group].resize(size * size);
  for (std::size_t i = 0; i < size; ++i) {
    std::copy_n(&rows_[i * width], size, &local_factors_[group][i * size]);
  }
  for (std::size_t other = 0; other < others_.size(); ++other) {
    for (std::size_t i = 0; i < size; ++i) {
      whitened(other)[group * size + i] = rows_[i * width + size + other];
    }
  }
  add_scaled(shared_factor_, residual_.precision(group), shared_products_[group]);
  for (std::size_t i = 0; size > 0 && i < shared_.size(); ++i) {
    subtract_products(std::span(shared_factor_).subspan(i * others_.size() + i, others_.size() - i),
                      &rows_[size + i], width, size);
  }
  return true;
}

bool Collapsed::factor_shared(const std::vector<Priors>& priors) {
  const std::size_t width = others_.size();
  for (std::size_t i = 0; i < shared_.size(); ++i) {
    const double sd = priors[shared_[i].block].shared_sd[shared_[i].column];
    shared_factor_[i * width + i] += prior_precisions_[local_size() + i] = 1 / (sd * sd);
  }
  if (!eliminate(shared_factor_, shared_.size())) {
    return false;
  }
  for (std::size_t other = shared_.size(); other < width; ++other) {
    for (std::size_t i = 0; i < shared_.size(); ++i) {
      whitened(other)[local_size() + i] = shared_factor_[i * width + other];
    }
  }
  return true;
}

void Collapsed::add_by_school(std::span<double> by_school) const {
  if (schools_ == 1) {
    by_school[0] = std::accumulate(by_group_.begin(), by_group_.end(), 0.0);
  } else {
    std::ranges::copy(by_group_, by_school.begin());
  }
}

void Collapsed::find_precisions() {
  constexpr double relative_rounding = 1e-15;
  for (std::size_t j = 0; j < block_.columns; ++j) {
    for (std::size_t group = 0; group < groups_; ++group) {
      by_group_[group] = residual_.precision(group) * squares_[j * groups_ + group];
    }
    const std::span<double> precisions = std::span(precisions_).subspan(j * schools_, schools_);
    add_by_school(precisions);
    roundings_[j] = 0;
    for (std::size_t school = 0; school < schools_; ++school) {
      const std::span<double> own = part(whitened(shared_.size() + j), school);
      const double explained = short_dot(own, own);
      precisions[school] = std::max(0.0, precisions[school] - explained);
      roundings_[j] += relative_rounding * explained;
    }
  }
}

bool Collapsed::factor(const std::vector<Priors>& priors) {
  if (version_of_weights_ != residual_.version_of_weights()) {
    find_products();
  }
  shared_factor_.assign(shared_.size() * others_.size(), 0);
  for (std::size_t group = 0; group < groups_; ++group) {
    if (!factor_local(group, priors)) {
      return false;
    }
  }
  if (!factor_shared(priors)) {
    return false;
  }
  find_precisions();
  return true;
}

void Collapsed::begin(std::span<const double> position) {
  const std::size_t size = local_.size();
  for (std::size_t i = 0; i < size; ++i) {
    residual_.find_pulls(column_of(local_[i]), by_group_);
    for (std::size_t group = 0; group < groups_; ++group) {
      const double effect = position[*blocks_[local_[i].block].local + cell_of(local_[i], group)];
      state_[group * size + i] = by_group_[group] - prior_precisions_[group * size + i] * effect;
    }
  }
  for (std::size_t group = 0; group < groups_; ++group) {
    solve_lower(local_factors_[group], std::span(state_).subspan(group * size, size));
  }
  for (std::size_t i = 0; i < shared_.size(); ++i) {
    residual_.find_pulls(others_[i], by_group_);
    const double effect = position[*blocks_[shared_[i].block].shared + shared_[i].column];
    state_[local_size() + i] = std::accumulate(by_group_.begin(), by_group_.end(), 0.0) -
                               prior_precisions_[local_size() + i] * effect -
                               dot(whitened(i).first(local_size()), state_);
  }
  solve_lower(shared_factor_, std::span(state_).subspan(local_size()));
}

void Collapsed::draw_companions(std::span<double> position, Rng& rng) {
  for (double& value : state_) {
    value += rng.normal();
  }
  const std::span<double> of_local = std::span(state_).first(local_size());
  const std::span<double> of_shared = std::span(state_).subspan(local_size());
  solve_upper(shared_factor_, of_shared);
  for (std::size_t i = 0; i < shared_.size(); ++i) {
    position[*blocks_[shared_[i].block].shared + shared_[i].column] += of_shared[i];
    std::ranges::fill(by_group_, of_shared[i]);
    residual_.move(others_[i], by_group_);
    add_scaled(of_local, -of_shared[i], whitened(i));
  }
  const std::size_t size = local_.size();
  for (std::size_t group = 0; group < groups_; ++group) {
    solve_upper(local_factors_[group], of_local.subspan(group * size, size));
  }
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t group = 0; group < groups_; ++group) {
      by_group_[group] = of_local[group * size + i];
      position[*blocks_[local_[i].block].local + cell_of(local_[i], group)] += by_group_[group];
    }
    residual_.move(column_of(local_[i]), by_group_);
  }
}

void Collapsed::find_pulls(std::size_t column, std::span<double> pulls) {
  residual_.find_pulls(block_.first_column + column, by_group_);
  add_by_school(pulls);
  for (std::size_t school = 0; school < schools_; ++school) {
    pulls[school] -=
        short_dot(part(whitened(shared_.size() + column), school), part(state_, school));
  }
}

void Collapsed::find_cross_precisions(std::size_t column, std::size_t other,
                                      std::span<double> cross) {
  residual_.design().dot(block_.first_column + column,
                         residual_.weighted_column(block_.first_column + other), by_group_);
  for (std::size_t group = 0; group < groups_; ++group) {
    by_group_[group] *= residual_.precision(group);
  }
  add_by_school(cross);
  for (std::size_t school = 0; school < schools_; ++school) {
    cross[school] -= dot(part(whitened(shared_.size() + column), school),
                         part(whitened(shared_.size() + other), school));
  }
}

void Collapsed::move(std::size_t column, std::span<const double> steps) {
  if (schools_ == 1) {
    std::ranges::fill(by_group_, steps[0]);
  }
  residual_.move(block_.first_column + column, schools_ == 1 ? by_group_ : steps);
  const std::span<double> own = whitened(shared_.size() + column);
  for (std::size_t school = 0; school < schools_; ++school) {
    if (state_.size() == schools_) {
      state_[school] -= steps[school] * own[school];
    } else {
      add_scaled(part(state_, school), -steps[school], part(own, school));
    }
  }
}

}  // namespace cenote::math::columns
