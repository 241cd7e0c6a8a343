#pragma once

#include <optional>

#include "workflow/formula/family.h"
#include "workflow/formula/quantity.h"

namespace cenote::formula {

/// `y`, `log(y)`, `cbind(y, failures)`, `y | trials(n)` or `ordered(y, 'low', 'high')`, with its
/// family.
struct LeftSide {
  /// Throws if it is none of those, or does not suit the family.
  LeftSide(const Expression& written, const Family& chosen);

  const Family* family;
  Expression column;
  bool is_logged = false;
  std::optional<Expression> trials;
  bool trials_read_response = false;
  std::vector<Expression> listed_labels;
};

/// Where the linear predictor lies, less its offset, and how far it can vary.
struct PredictorScale {
  double location = 0;
  double spread = 1;
};

/// From the response, whose values it checks. Empty if they are continuous and all the same.
std::optional<PredictorScale> scale_from_response(const LeftSide& left, const Frame& frame,
                                                  const Vector& trials, const Vector& offset);

/// Of a response that is a factor, in their order.
std::vector<std::string> labels_of_response(const LeftSide& left, const Frame& frame);

}  // namespace cenote::formula
