#pragma once

#include "workflow/model_data.h"

/// The data of a setting that a fit has not seen.
namespace cenote {

/// The level whose scale an unseen one is given.
std::size_t level_of_median_scale(const Transform& step);

/// The new level has no rows. What the data say of each level is the mean of the others for it.
void add_level(const Model& model, ModelData& data, const std::string& factor);

/// Adds a level, and puts the rows from the `first` on in it.
void move_to_new_level(const Model& model, ModelData& data, const std::string& factor,
                       std::size_t first);

}  // namespace cenote
