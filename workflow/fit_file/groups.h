#pragma once

#include "compiler/check/law.h"
#include "support/labelled.h"
#include "workflow/storage/netcdf.h"

/// ArviZ's layout of a group.
namespace cenote {

void add_numbered_dimension(const netcdf::Group& group, const std::string& name, std::size_t extent,
                            double first);
/// Unless the group has it.
void add_dimension(const netcdf::Group& group, const Dimension& dimension);
/// Over `dimensions`, and then its own.
netcdf::Variable add_variable(const netcdf::Group& group, const LabelledShape& shape,
                              netcdf::Type type, std::vector<std::string> dimensions = {});
netcdf::Group add_group_of_draws(const netcdf::Group& root, const std::string& name,
                                 std::size_t chains, std::size_t draws);

/// Whether they fit in integers, by which ArviZ tells a count from a measurement.
bool are_counts(const ast::Statement& likelihood, std::span<const double> values);

}  // namespace cenote
