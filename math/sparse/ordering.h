#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "support/numbers.h"

namespace cenote::math::sparse {

/// Is given a set of variables that are all coupled with one another.
using CliqueVisitor = std::function<void(std::span<const std::int32_t>)>;
/// Gives a visitor each such set. It is called more than once.
using Cliques = std::function<void(const CliqueVisitor&)>;

/// Most fronts are tiny, and a long walk has very many, so these seldom allocate.
using FewIndices = boost::container::small_vector<std::int32_t, 6>;

/// Variables that are eliminated together, and the later ones that they are coupled with by then.
struct Front {
  FewIndices pivots;
  FewIndices border;
};

/// An order of elimination with little fill, by approximate minimum degree. Returns nothing as soon
/// as it is clear that factoring would take more than `most_operations` multiplications.
std::optional<std::vector<Front>> order_into_fronts(std::size_t variables, const Cliques& cliques,
                                                    double most_operations);

/// Multiplications to eliminate the pivots of one front.
inline double operations_of_front(std::size_t pivots, std::size_t border) {
  const auto cube = [](double rows) { return rows * (rows + 1) * (rows + 2) / 6; };
  return cube(static_cast<double>(pivots + border)) - cube(static_cast<double>(border));
}

}  // namespace cenote::math::sparse
