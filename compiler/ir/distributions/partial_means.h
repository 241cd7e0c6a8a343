#pragma once

#include <array>

#include "compiler/ir/distributions.h"

/// Closed forms of E[x] and log E[exp(t x)] between bounds, which several `Profile`s share.
namespace cenote::ir::partial {

using Part = Profile::Part;

/// The mean, where x times the density is a multiple of the density of `name(arguments)`.
/// `log_scale` is the log of the whole distribution's mean.
double size_biased_mean(const Part& part, double log_scale, const char* name,
                        std::array<double, 2> arguments);
/// The same for a count with this whole mean, where `name(arguments)` is that of one less.
double size_biased_count(const Part& part, double mean, const char* name,
                         std::array<double, 2> arguments);

double normal_mean(const Part& part, double location, double scale);
double student_mean(const Part& part, double freedom, double location, double scale);
double laplace_mean(const Part& part);
double logistic_mean(const Part& part);
double gamma_mean(const Part& part, double shape, double rate);
double weibull_mean(const Part& part);

double normal_log_mean_exp(const Part& part, double location, double scale, double t);
double gamma_log_mean_exp(const Part& part, double shape, double rate, double t);

/// A part of a half distribution, as a part of the symmetric one.
Part unfolded(const Part& half);

}  // namespace cenote::ir::partial
