#include "workflow/binding/bases.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "math/spline.h"
#include "support/memory.h"
#include "support/text.h"

namespace cenote::bases {
namespace {

bool is_spline(const Symbol& block) { return block.statement.value.name.text == "spline"; }

std::size_t count_in(const Symbol& block) {
  return static_cast<std::size_t>(block.statement.value.operands[1].as_number().value_or(0));
}

/// For `steps`, each column of the source is stored as the number of its distinct values, and then
/// those in order. This gives fewer columns if that is not so.
std::vector<std::span<const double>> distinct_values(std::span<const double> stored) {
  std::vector<std::span<const double>> columns;
  while (!stored.empty() && stored[0] >= 1 && stored[0] < static_cast<double>(stored.size())) {
    columns.push_back(stored.subspan(1, static_cast<std::size_t>(stored[0])));
    stored = stored.subspan(1 + columns.back().size());
  }
  return columns;
}

/// Whether the values are more evenly spaced in their logarithms, as sizes that double are.
bool is_geometric(std::span<const double> distinct) {
  const double middle = distinct[distinct.size() / 2];
  const double share = std::floor(distinct.size() / 2.0) / (distinct.size() - 1);
  const double first = distinct.front();
  const double last = distinct.back();
  return first > 0 && std::abs(std::log(middle / first) / std::log(last / first) - share) <
                          std::abs((middle - first) / (last - first) - share);
}

/// A training value's number from 0, which is interpolated between them.
double position_among(std::span<const double> distinct, double value) {
  const std::size_t above = std::ranges::upper_bound(distinct, value) - distinct.begin();
  if (above == 0 || above == distinct.size()) {
    return above == 0 ? 0 : above - 1.0;
  }
  const double low = distinct[above - 1];
  const double high = distinct[above];
  return above - 1.0 +
         (is_geometric(distinct) ? std::log(value / low) / std::log(high / low)
                                 : (value - low) / (high - low));
}

/// One column of `steps`.
struct Feature {
  enum class Kind { Rank, AtLeast, NoneOf };
  Kind kind;
  std::string label;
  std::vector<std::size_t> sources;
  std::size_t threshold = 0;  // its position among the distinct values
};

std::string label_of_step(const ColumnData& column, double threshold) {
  for (std::size_t i = column.transforms.size(); i-- > 0;) {
    threshold = column.transforms[i].invert(threshold, 0);
  }
  return fmt::format("{}>={:.12g}", column.column, threshold);
}

class Steps {
 public:
  Steps(const ModelData& data, const Symbol& block)
      : columns_(data.columns.at(block.source())),
        distinct_(distinct_values(data.centres.at(block.name()))) {
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      add_first_label(data, j);
      features_.push_back({Feature::Kind::Rank, columns_[j].column, {j}});
      add_thresholds(j, count_in(block));
    }
    for (const DroppedColumn& dropped : data.dropped) {
      if (dropped.block == block.source() && dropped.reason == Redundancy::Default) {
        add_default(dropped);
      }
    }
  }

  const std::vector<Feature>& features() const { return features_; }

  double value_of(const Feature& feature, const Numbers& source, std::size_t row) const {
    const auto position = [&](std::size_t j) {
      return position_among(distinct_[j], source[row * columns_.size() + j]);
    };
    // Nothing says where in the gap below a threshold its step lies, so it rises across that.
    if (feature.kind == Feature::Kind::AtLeast) {
      return std::clamp(position(feature.sources[0]) + 1 - feature.threshold, 0.0, 1.0);
    }
    double ranks = 0;
    for (const std::size_t j : feature.sources) {
      ranks += distinct_[j].size() > 1 ? position(j) / (distinct_[j].size() - 1) : 0;
    }
    return feature.kind == Feature::Kind::Rank ? ranks : 1 - ranks;
  }

 private:
  /// Before the first indicator of a text column.  It needs all the others.
  void add_first_label(const ModelData& data, std::size_t first) {
    const std::string text = data.source_of(columns_[first].column);
    if (text == columns_[first].column) {
      return;
    }
    Feature feature{Feature::Kind::NoneOf, text + "=" + data.text_columns.at(text)[0]};
    for (const std::string& indicator : data.indicators_of(text)) {
      feature.sources.push_back(std::ranges::find(columns_, indicator, &ColumnData::column) -
                                columns_.begin());
    }
    if (feature.sources[0] == first && std::ranges::max(feature.sources) < columns_.size()) {
      features_.push_back(feature);
    }
  }

  /// Without it, the default of a group would be nearer to each other member than those are to one
  /// another.
  void add_default(const DroppedColumn& dropped) {
    Feature feature{Feature::Kind::NoneOf, dropped.column};
    for (const auto& [member, weight] : dropped.weights) {
      feature.sources.push_back(std::ranges::find(columns_, member, &ColumnData::column) -
                                columns_.begin());
    }
    if (feature.sources.size() > 1 && std::ranges::max(feature.sources) < columns_.size()) {
      features_.push_back(feature);
    }
  }

  void add_thresholds(std::size_t j, std::size_t most) {
    const std::size_t gaps = distinct_[j].size() - 1;
    const std::size_t count = gaps > 1 ? std::min(most, gaps) : 0;
    for (std::size_t i = 0; i < count; ++i) {
      // Among many values, the outermost gaps would each set a row or two apart.
      const bool keeps_inside = count == 1 || gaps > 4 * count;
      const double share = keeps_inside ? (i + 1.0) / (count + 1) : 1.0 * i / (count - 1);
      const std::size_t threshold = 1 + std::lround(share * (gaps - 1));
      features_.push_back({Feature::Kind::AtLeast,
                           label_of_step(columns_[j], distinct_[j][threshold]),
                           {j},
                           threshold});
    }
  }

  const std::vector<ColumnData>& columns_;
  std::vector<std::span<const double>> distinct_;
  std::vector<Feature> features_;
};

}  // namespace

std::vector<double> learn(const Model& model, const ModelData& data, const Symbol& block) {
  const Numbers source = transformed_values(model, data, model.at(block.source()));
  const std::size_t width = source.size() / data.rows;
  std::vector<double> stored;
  for (std::size_t j = 0; j < width; ++j) {
    std::set<double> distinct;
    for (std::size_t row = 0; row < data.rows; ++row) {
      distinct.insert(source[row * width + j]);
    }
    stored.push_back(static_cast<double>(distinct.size()));
    stored.insert(stored.end(), distinct.begin(), distinct.end());
  }
  if (!is_spline(block)) {
    return stored;
  }
  if (stored[0] <= static_cast<double>(count_in(block))) {
    throw UserError(
        block.statement.value.name.span,
        fmt::format("a spline of {} columns needs more distinct values than that, and {} has {}",
                    count_in(block), quote(data.columns.at(block.source())[0].column), stored[0]));
  }
  return math::SplineBasis::learn(source.to_vector(), count_in(block));
}

bool is_whole(const ModelData& data, const Symbol& block) {
  const std::vector<double>& stored = data.centres.at(block.name());
  return is_spline(block)
             ? stored.size() == math::SplineBasis::stored_size(count_in(block))
             : distinct_values(stored).size() == data.columns.at(block.source()).size();
}

std::vector<std::string> labels(const ModelData& data, const Symbol& block) {
  std::vector<std::string> all;
  if (is_spline(block)) {
    while (all.size() < count_in(block)) {
      all.push_back(std::to_string(all.size() + 1));
    }
    return all;
  }
  const Steps steps(data, block);
  std::set<std::string> taken;
  for (const Feature& feature : steps.features()) {
    all.push_back(feature.label);
    while (!taken.insert(all.back()).second) {
      all.back() = "(" + all.back() + ")";
    }
  }
  return all;
}

Numbers values(const ModelData& data, const Symbol& block, const Numbers& source) {
  const std::size_t width = labels(data, block).size();
  require_memory(static_cast<double>(data.rows * width) * (1 + sizeof(double)),
                 "the block " + quote(block.name()));
  Numbers cells(data.rows * width);
  if (is_spline(block)) {
    const math::SplineBasis basis(data.centres.at(block.name()), width);
    for (std::size_t row = 0; row < data.rows; ++row) {
      const Vector own = basis.at(source[row]);
      for (std::size_t k = 0; k < width; ++k) {
        cells.set(row * width + k, own[k]);
      }
    }
    return cells;
  }
  const Steps steps(data, block);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells.set(i, steps.value_of(steps.features()[i % width], source, i / width));
  }
  return cells;
}

}  // namespace cenote::bases
