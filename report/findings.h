#pragma once

#include "analysis/effects/coverage.h"
#include "analysis/effects/interactions.h"
#include "analysis/evaluation/left_out.h"

/// What the analyses found, as a few sentences each.
namespace cenote::findings {

using Sentences = std::vector<std::string>;

Sentences options_that_matter(const Influences& influences);
Sentences options_that_interact(const Interactions& interactions);
Sentences settings_that_differ(const Influences& influences);
Sentences suite(const Coverage& coverage, std::size_t workloads);
Sentences accuracy(const LeftOut& left_out, std::size_t rows);

}  // namespace cenote::findings
