#pragma once

#include "compiler/check/model.h"

/// A model's plate diagram: parameters are round, definitions square, and columns shaded.
namespace cenote {

std::string plates_as_dot(const Model& model);
std::string plates_as_svg(const Model& model);

}  // namespace cenote
