#pragma once

#include "workflow/storage/posterior.h"

namespace cenote {

/// What a measurement would record of a response: no more and no less than its limits.
class Censoring {
 public:
  /// A limit whose column the table lacks is no limit.
  Censoring(const FitRecord& record, const ast::Statement& likelihood, const Table& table);

  double operator()(double value, std::size_t row) const {
    return std::max(least_[row], std::min(value, most_[row]));
  }

 private:
  Vector least_;
  Vector most_;
};

}  // namespace cenote
