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

/// Names, subscripts, scopes and calls on every right side.
void check_expressions(const Model& model);

/// What a `~` may say, of a parameter and of data.
void check_random_statements(const Model& model);

std::vector<std::string> order_by_dependence(const Model& model);

std::vector<std::string> find_warnings(const Model& model);

/// `row`, the factors, each `dim` and the blocks' dimensions.
std::vector<std::string> dimension_names(const Model& model);

/// Throws unless the dimension has the label.
std::size_t position_of_label(const ast::Name& label, const std::string& dimension,
                              const std::vector<std::string>& labels);

/// Throws unless `name` is one of them.
void require_dimension(const Model& model, const ast::Name& name);

}  // namespace cenote
