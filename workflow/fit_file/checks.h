#pragma once

#include "workflow/storage/netcdf.h"
#include "workflow/storage/posterior.h"

/// The optional groups of a fit, by which ArviZ checks a model.
namespace cenote {

void write_log_likelihood(const netcdf::Group& root, const Posterior& fit);

/// Adds all of them that a file of this fit lacks. It must be a file that nothing else has open.
/// Returns a warning for each that cannot be had.
std::vector<std::string> add_checks(const std::filesystem::path& file, const Posterior& fit);

/// Of the names that ArviZ's plots cannot take.
std::vector<std::string> warnings_for_arviz(const Posterior& fit);

}  // namespace cenote
