#pragma once

#include <vector>

#include "compiler/check/model.h"

namespace cenote {

/// Checks statements whose imports are resolved. The first fault is thrown as a UserError; one
/// that has no statement of its own points at `start`.
Model check(const std::vector<ast::Statement>& statements, const SourceSpan& start);

// Its steps, in order.

/// The symbols and likelihoods, with sound declarations.
Model declare_symbols(const std::vector<ast::Statement>& statements);

/// Tells a dimension that stands as a number from a reference to a variable, and a parameter that
/// stands as a label from a dimension.
void mark_levels(Model& model);
/// Names, subscripts, scopes and calls on every right side.
void check_expressions(const Model& model);

/// What a `~` may say, of a parameter and of data.
void check_random_statements(const Model& model);

/// Finds the order of evaluation, and the cycles through lags.
void order_by_dependence(Model& model);

std::vector<std::string> find_warnings(const Model& model);

/// A warning for each dimension whose labels a discrete parameter takes, and nothing tells apart.
std::vector<std::string> find_label_switching(const Model& model);

/// Adds a parameter for the missing cells of each optional response that something reads.
void add_imputations(Model& model);

/// Throws at the first name that repeats an earlier one.
void require_distinct(const std::vector<ast::Name>& names);

/// `row`, the factors, each `dim` and the blocks' dimensions.
std::vector<std::string> dimension_names(const Model& model);

/// Throws unless the dimension has the label.
std::size_t position_of_label(const ast::Name& label, const std::string& dimension,
                              const std::vector<std::string>& labels);

/// Throws unless `name` is one of them.
void require_dimension(const Model& model, const ast::Name& name);

/// Of a dimension that stands as a number. Throws unless all its labels are numbers.
std::vector<double> numbers_of_labels(const ast::Name& dimension,
                                      const std::vector<std::string>& labels);

/// Whether it is as `k < k_2`, which goes by the levels' order and not by their labels.
bool compares_levels(const Model& model, const ast::Expression& expression);

}  // namespace cenote
