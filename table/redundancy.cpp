#include "table/redundancy.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <span>

#include <Eigen/Core>
#include <boost/dynamic_bitset.hpp>

#include "support/memory.h"
#include "support/partition.h"

namespace cenote {
namespace {

using RowSet = boost::dynamic_bitset<>;

/// With fewer distinct rows than this for each column, a dependency is likely an accident.
constexpr std::size_t rows_to_trust_a_dependency = 3;

constexpr std::size_t sampled_rows_a_column = 20;

/// What may be left of a centred column of length one that the others reproduce: rounding.
constexpr double exact_fit = 1e-9;

/// Exact cover is hard in general. Real groups are found in about as many steps as they have
/// members; this bounds the search through accidents in sparse tables.
constexpr std::size_t search_steps_a_column = 1000;

bool is_constant(const Numbers& column, const Indices& rows) {
  return std::ranges::all_of(rows, [&](std::size_t row) { return column[row] == column[0]; });
}

std::optional<RowSet> rows_switched_on(const Numbers& column, const Indices& rows) {
  RowSet on(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double value = column[rows[i]];
    if (value != 0 && value != 1) {
      return std::nullopt;
    }
    on[i] = value == 1;
  }
  return on;
}

/// Whether `chosen` and some of the candidates switch on each row of `open` exactly once. If so,
/// it adds those to `group`.
bool completes_group(const RowSet& chosen, RowSet open, std::span<const RowSet* const> candidates,
                     std::vector<const RowSet*>& group, std::size_t& steps_left) {
  open -= chosen;
  if (open.none()) {
    return true;
  }
  std::vector<const RowSet*> fitting;
  RowSet reachable(open.size());
  for (const RowSet* candidate : candidates) {
    if (!candidate->intersects(chosen)) {
      fitting.push_back(candidate);
      reachable |= *candidate;
    }
  }
  if (reachable != open) {
    return false;
  }
  const std::size_t row = open.find_first();
  return std::ranges::any_of(fitting, [&](const RowSet* next) {
    if (!next->test(row) || steps_left == 0) {
      return false;
    }
    --steps_left;
    const bool completes = completes_group(*next, open, fitting, group, steps_left);
    if (completes) {
      group.push_back(next);
    }
    return completes;
  });
}

void mark_defaults(const std::vector<Numbers>& columns, const Indices& rows,
                   const std::vector<std::size_t>& by_name, std::vector<ColumnVerdict>& verdicts) {
  std::vector<std::size_t> binary;
  std::vector<RowSet> sets;
  for (const std::size_t column : by_name) {
    if (auto on = rows_switched_on(columns[column], rows)) {
      binary.push_back(column);
      sets.push_back(std::move(*on));
    }
  }
  std::vector<const RowSet*> candidates(sets.size());
  std::iota(candidates.begin(), candidates.end(), sets.data());
  const RowSet all = ~RowSet(rows.size());
  for (std::size_t i = 0; i < sets.size(); ++i) {
    std::size_t steps_left = search_steps_a_column;
    std::vector<const RowSet*> group;
    if (completes_group(sets[i], all, std::span(candidates).subspan(i + 1), group, steps_left)) {
      ColumnVerdict& verdict = verdicts[binary[i]] = {Redundancy::Default, 1};
      for (const RowSet* other : group) {
        verdict.weights[binary[other - sets.data()]] = -1;
      }
    }
  }
}

/// A column is its mean, plus its length times its direction.
struct Centred {
  Centred(const Numbers& values, const Indices& rows) : direction(rows.size()) {
    for (Eigen::Index row = 0; row < direction.size(); ++row) {
      direction[row] = values[rows[row]] - values[0];
    }
    mean = values[0] + direction.mean();
    direction.array() -= direction.mean();
    length = direction.stableNorm();
    direction /= length;
  }

  Eigen::VectorXd direction;
  double mean = 0;
  double length = 0;
};

/// Gram-Schmidt, over the columns that are independent of those before.
class Basis {
 public:
  Basis(std::size_t rows, std::size_t most) {
    require_memory(static_cast<double>(rows + most) * most * sizeof(double), "drop_redundant");
    directions_.resize(rows, most);
    triangle_.resize(most, most);
  }

  ColumnVerdict offer(std::size_t column, Centred centred) {
    const auto rank = std::ssize(members_);
    Eigen::VectorXd& rest = centred.direction;
    Eigen::VectorXd along = Eigen::VectorXd::Zero(rank);
    for (int pass = 0; pass < 2; ++pass) {  // the second removes the rounding of the first
      const Eigen::VectorXd more = directions_.leftCols(rank).transpose() * rest;
      rest -= directions_.leftCols(rank) * more;
      along += more;
    }
    if (rest.norm() < exact_fit) {
      return dependency(centred, along);
    }
    directions_.col(rank) = rest.normalized();
    triangle_.col(rank).head(rank) = along;
    triangle_(rank, rank) = rest.norm();
    members_.push_back({column, centred.mean, centred.length});
    return {};
  }

 private:
  struct Member {
    std::size_t column;
    double mean;
    double length;
  };

  ColumnVerdict dependency(const Centred& centred, const Eigen::VectorXd& along) const {
    const Eigen::VectorXd shares = triangle_.topLeftCorner(along.size(), along.size())
                                       .triangularView<Eigen::Upper>()
                                       .solve(along);
    ColumnVerdict verdict{Redundancy::Dependent, centred.mean};
    for (Eigen::Index k = 0; k < shares.size(); ++k) {
      if (std::abs(shares[k]) > exact_fit) {
        const double weight = verdict.weights[members_[k].column] =
            shares[k] * centred.length / members_[k].length;
        verdict.intercept -= weight * members_[k].mean;
      }
    }
    return verdict;
  }

  Eigen::MatrixXd directions_;
  Eigen::MatrixXd triangle_;
  std::vector<Member> members_;
};

/// Columns that are independent in some of the rows are so in all. That spares most long tables
/// a factorisation, whose cost grows with the rows times the square of the columns.
bool are_independent_in_a_sample(const std::vector<Numbers>& columns, const Indices& rows,
                                 const std::vector<std::size_t>& chosen) {
  const std::size_t step = rows.size() / (sampled_rows_a_column * (chosen.size() + 1));
  if (step < 2) {
    return false;
  }
  Indices sample;
  for (std::size_t i = 0; i < rows.size(); i += step) {
    sample.push_back(rows[i]);
  }
  Basis basis(sample.size(), chosen.size());
  return std::ranges::all_of(chosen, [&](std::size_t column) {
    return !is_constant(columns[column], sample) &&
           basis.offer(column, Centred(columns[column], sample)).reason == Redundancy::None;
  });
}

void mark_dependent(const std::vector<Numbers>& columns, const Indices& rows,
                    const std::vector<std::size_t>& by_name, std::vector<ColumnVerdict>& verdicts) {
  if (are_independent_in_a_sample(columns, rows, by_name)) {
    return;
  }
  Basis basis(rows.size(), by_name.size());
  for (std::size_t i = by_name.size(); i-- > 0;) {
    verdicts[by_name[i]] = basis.offer(by_name[i], Centred(columns[by_name[i]], rows));
  }
}

}  // namespace

std::vector<ColumnVerdict> find_redundant(const std::vector<std::string>& names,
                                          const std::vector<Numbers>& columns) {
  std::vector<ColumnVerdict> verdicts(columns.size());
  if (columns.empty()) {
    return verdicts;
  }
  const auto cell = [&](std::size_t row, std::size_t column) { return columns[column][row]; };
  const Indices rows = partition_rows(columns[0].size(), columns.size(), cell).first_row;

  std::vector<std::size_t> left(columns.size());
  std::iota(left.begin(), left.end(), 0);
  std::ranges::sort(left, {}, [&](std::size_t column) { return std::string_view(names[column]); });
  const auto is_dropped = [&](std::size_t column) {
    return verdicts[column].reason != Redundancy::None;
  };

  for (const std::size_t column : left) {
    if (is_constant(columns[column], rows)) {
      verdicts[column] = {Redundancy::Constant, columns[column][0]};
    }
  }
  std::erase_if(left, is_dropped);
  mark_defaults(columns, rows, left, verdicts);
  std::erase_if(left, is_dropped);
  if (rows.size() >= rows_to_trust_a_dependency * left.size()) {
    mark_dependent(columns, rows, left, verdicts);
  }
  return verdicts;
}

}  // namespace cenote
