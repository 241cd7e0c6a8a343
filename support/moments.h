#pragma once

namespace cenote {

/// A running mean and variance, by Welford's update.
class Moments {
 public:
  void add(double value) {
    const double deviation = value - mean_;
    count_ += 1;
    mean_ += deviation / count_;
    squares_ += deviation * (value - mean_);
  }

  double count() const { return count_; }
  double mean() const { return mean_; }
  /// With divisor n - 1.
  double variance() const { return squares_ / (count_ - 1); }

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(count_, mean_, squares_);
  }

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace cenote
