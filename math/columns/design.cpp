#include "math/columns/design.h"

#include <algorithm>
#include <array>

#include "math/lanes.h"
#include "math/regression.h"

namespace cenote::math::columns {
namespace {

/// Two vectors, so that a dot product has two sums under way.
constexpr std::size_t places_at_a_time = 2 * lane_count;

alignas(sizeof(Lanes)) constexpr auto bits_of_nibbles = [] {
  std::array<double, (1U << lane_count) * lane_count> bits{};
  for (std::size_t i = 0; i < bits.size(); ++i) {
    bits[i] = static_cast<double>((i / lane_count >> i % lane_count) & 1U);
  }
  return bits;
}();

struct BinaryColumn {
  const std::uint8_t* nibbles;

  const Lanes& operator[](std::size_t i) const {
    return Lanes::over(bits_of_nibbles.data())[nibbles[i]];
  }
};

}  // namespace

Design::Design(const Indices& group_of_row, std::size_t groups, const Source& source, bool folds)
    : reference_(source.starts.size() - 1) {
  if (folds) {
    fold(group_of_row, groups, source);
  } else {
    copy_rows(group_of_row, groups, source);
  }
}

void Design::add_group(std::size_t rows) {
  first_places_.push_back(places() +
                          (rows + places_at_a_time - 1) / places_at_a_time * places_at_a_time);
}

void Design::add_column(const Vector& by_place) {
  if (!std::ranges::all_of(by_place, [](double x) { return x == 0 || x == 1; })) {
    columns_.push_back({false, reals_.size()});
    reals_.insert(reals_.end(), by_place.begin(), by_place.end());
    return;
  }
  columns_.push_back({true, nibbles_.size()});
  for (std::size_t first = 0; first < places(); first += lane_count) {
    double nibble = 0;
    for (std::size_t lane = lane_count; lane-- > 0;) {
      nibble = 2 * nibble + by_place[first + lane];
    }
    nibbles_.push_back(static_cast<std::uint8_t>(nibble));
  }
}

void Design::copy_rows(const Indices& group_of_row, std::size_t groups, const Source& source) {
  std::vector<std::size_t> counts(groups);
  for (const std::int32_t group : group_of_row) {
    place_of_row_.push_back(counts[group]++);
  }
  for (const std::size_t count : counts) {
    add_group(count);
  }
  for (std::size_t row = 0; row < group_of_row.size(); ++row) {
    place_of_row_[row] += first_place(group_of_row[row]);
  }
  Vector by_place(places());
  for (std::size_t j = 1; j < source.starts.size(); ++j) {
    for (std::size_t row = 0; row < place_of_row_.size(); ++row) {
      by_place[place_of_row_[row]] = source.starts[j][row * source.strides[j]];
    }
    add_column(by_place);
  }
}

void Design::fold(const Indices& group_of_row, std::size_t groups, const Source& source) {
  const RegressionShape shape(group_of_row, groups, reference_.size());
  Vector memory(FoldedRows<double>::size(shape));
  const FoldedRows<double> folded(shape, memory.data());
  fold_rows(shape, source.starts, source.strides, folded);
  std::copy_n(folded.reference + 1, reference_.size(), reference_.begin());
  const auto batch_of = [&](std::size_t group) -> const GroupBatch& {
    return shape.batches[shape.slot_of_group[group] / shape.lanes];
  };
  for (std::size_t group = 0; group < groups; ++group) {
    add_group(batch_of(group).rows);
  }
  Vector by_place(places());
  for (std::size_t j = 0; j < source.starts.size(); ++j) {
    for (std::size_t group = 0; group < groups; ++group) {
      const GroupBatch& batch = batch_of(group);
      const double* column = folded.factors + shape.slot_of_group[group] % shape.lanes +
                             (batch.rows_before * shape.width + j * batch.rows) * shape.lanes;
      for (std::size_t i = 0; i < batch.rows; ++i) {
        by_place[first_place(group) + i] = column[i * shape.lanes];
      }
    }
    if (j == 0) {
      folded_response_ = by_place;
    } else {
      add_column(by_place);
    }
  }
}

/// `work` gets what gives the column's vectors by their number.
template <typename Work>
void Design::with_column(std::size_t column, const Work& work) const {
  const auto [is_binary, first] = columns_[column];
  if (is_binary) {
    run_vectorised([&, at = first] { work(BinaryColumn{nibbles_.data() + at}); });
  } else {
    run_vectorised([&, at = first] { work(Lanes::over(reals_.data() + at)); });
  }
}

void Design::dot(std::size_t column, std::span<const double> values,
                 std::span<double> by_group) const {
  with_column(column, [=, this](const auto x) {
    const Lanes* other = Lanes::over(values.data());
    for (std::size_t group = 0, i = 0; group < by_group.size(); ++group) {
      Lanes even{};
      Lanes odd{};
      for (const std::size_t end = first_place(group + 1) / lane_count; i < end; i += 2) {
        even += x[i] * other[i];
        odd += x[i + 1] * other[i + 1];
      }
      by_group[group] = total(even + odd);
    }
  });
}

void Design::subtract(std::size_t column, std::span<const double> steps,
                      std::span<const double> weights, std::span<double> values) const {
  const auto subtract_each = [=, this](const auto term) {
    Lanes* target = Lanes::over(values.data());
    for (std::size_t group = 0, i = 0; group < steps.size(); ++group) {
      const Lanes step = Lanes::all(steps[group]);
      for (const std::size_t end = first_place(group + 1) / lane_count; i < end; i += 2) {
        target[i] -= step * term(i);
        target[i + 1] -= step * term(i + 1);
      }
    }
  };
  with_column(column, [=](const auto x) {
    if (weights.empty()) {
      subtract_each([=](std::size_t i) { return x[i]; });
    } else {
      subtract_each([=, w = Lanes::over(weights.data())](std::size_t i) { return x[i] * w[i]; });
    }
  });
}

Vector Design::weighted(std::size_t column, std::span<const double> weights) const {
  Vector values(places());
  subtract(column, Vector(groups(), -1.0), weights, values);
  return values;
}

}  // namespace cenote::math::columns
