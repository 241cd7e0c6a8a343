#include "cenote/table/redundancy.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <span>

#include <Eigen/Core>
#include <boost/dynamic_bitset.hpp>

#include "cenote/support/partition.h"

namespace cenote {
namespace {

using RowSet = boost::dynamic_bitset<>;

/// With fewer distinct rows than this for each column, a dependency is likely an accident.
constexpr std::size_t rows_to_trust_a_dependency = 3;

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

/// Whether `chosen` and some of the candidates switch on each row of `open` exactly once.
bool completes_group(const RowSet& chosen, RowSet open, std::span<const RowSet* const> candidates,
                     std::size_t& steps_left) {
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
    return completes_group(*next, open, fitting, steps_left);
  });
}

void mark_defaults(const std::vector<Numbers>& columns, const Indices& rows,
                   const std::vector<std::size_t>& by_name, std::vector<Redundancy>& verdicts) {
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
    if (completes_group(sets[i], all, std::span(candidates).subspan(i + 1), steps_left)) {
      verdicts[binary[i]] = Redundancy::Default;
    }
  }
}

/// Gram-Schmidt from the last name to the first.
void mark_dependent(const std::vector<Numbers>& columns, const Indices& rows,
                    const std::vector<std::size_t>& by_name, std::vector<Redundancy>& verdicts) {
  Eigen::MatrixXd basis(rows.size(), by_name.size());
  Eigen::Index rank = 0;
  for (std::size_t i = by_name.size(); i-- > 0;) {
    const Numbers& column = columns[by_name[i]];
    Eigen::VectorXd rest(rows.size());
    for (Eigen::Index row = 0; row < rest.size(); ++row) {
      rest[row] = column[rows[row]] - column[0];
    }
    rest.array() -= rest.mean();
    rest.stableNormalize();
    for (int pass = 0; pass < 2; ++pass) {  // the second removes the rounding of the first
      rest -= basis.leftCols(rank) * (basis.leftCols(rank).transpose() * rest);
    }
    if (rest.norm() < exact_fit) {
      verdicts[by_name[i]] = Redundancy::Dependent;
    } else {
      basis.col(rank++) = rest.normalized();
    }
  }
}

}  // namespace

std::vector<Redundancy> find_redundant(const std::vector<std::string>& names,
                                       const std::vector<Numbers>& columns) {
  std::vector<Redundancy> verdicts(columns.size(), Redundancy::None);
  if (columns.empty()) {
    return verdicts;
  }
  const auto cell = [&](std::size_t row, std::size_t column) { return columns[column][row]; };
  const Indices rows = partition_rows(columns[0].size(), columns.size(), cell).first_row;

  std::vector<std::size_t> left(columns.size());
  std::iota(left.begin(), left.end(), 0);
  std::ranges::sort(left, {}, [&](std::size_t column) { return std::string_view(names[column]); });
  const auto is_dropped = [&](std::size_t column) { return verdicts[column] != Redundancy::None; };

  for (const std::size_t column : left) {
    if (is_constant(columns[column], rows)) {
      verdicts[column] = Redundancy::Constant;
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
