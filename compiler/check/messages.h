#pragma once

#include <string>
#include <vector>

#include "compiler/check/model.h"

/// The wording of everything that the checker says. tests/bad_programs shows each message in use.
namespace cenote::messages {

using ast::Name;
using Names = std::vector<std::string>;

UserError stated_twice(const Name& name, const Name& first);
UserError uses_itself(const Name& target);
UserError too_many_files(const Name& target, std::size_t limit);
UserError use_in_prior(const Name& target);
UserError prior_replaces_nothing(const Name& name, const Names& known);

UserError reserved_name(const Name& name);
UserError name_too_long(const Name& name, std::size_t limit);
UserError taken_by_factor_column(const Name& name, const std::string& factor);
UserError not_a_factor(const Name& name, const Names& factors);
UserError nested_in_itself(const Name& factor);
UserError one_subscript_only(const Name& extra, const ast::Statement& column);
UserError unknown_transform(const Name& name, const Names& known);
UserError transform_takes_no_factor(const ast::Transform& transform);
UserError transform_needs_block(const Name& transform);
UserError transform_factor_too_fine(const Name& factor, const Symbol& column);
UserError unknown_derivation(const Name& name);
UserError malformed_parities(const ast::Name& name);
UserError label_as_number(const ast::Name& label);
UserError derivation_needs_block(const Name& place);
UserError column_defined(const Name& name);
UserError response_not_per_row(const Name& name);
UserError response_subscripted(const Name& subscript, const Symbol& response);
UserError no_parameters(const SourceSpan& start);

UserError unknown_name(const Name& name, const Names& known);
UserError dimension_as_number(const Name& name, bool could_be_ordered);
UserError unknown_dimension(const Name& name, const Names& known);
UserError no_rows(const Name& row);
UserError repeated_dimension(const Name& name);
UserError wrong_subscripts(const Name& place, const Symbol& symbol);
UserError not_in_scope(const Name& place, const std::string& dimension);
UserError unknown_function(const Name& name, const Names& known);
UserError distribution_as_function(const Name& name);
UserError unknown_distribution(const Name& name, const Names& known);
UserError wrong_argument_count(const ast::Expression& call, const Names& expected);
UserError malformed_reduction(const Name& name);
UserError discrete_parameter(const Name& distribution, const Name& parameter);
UserError improper_likelihood(const Name& distribution);
UserError invalid_argument(const Name& place, const std::string& requirement, double value);
UserError label_on_the_left(const Name& label);
UserError rows_have_no_labels(const Name& label);
UserError unknown_label(const Name& label, const std::string& dimension, const Names& labels);
UserError combination_as_parent(const Name& factor);
UserError taken_by_matrix(const Name& name, const std::string& matrix);
UserError not_a_component(const Name& place);
UserError mixes_counts_and_reals(const Name& place);
UserError bounds_reversed(const Name& place);
UserError unsound_limit(const Name& place);
UserError parameter_censored(const Name& name);
UserError not_a_correlation(const Name& name);
UserError only_normals_correlate(const Name& distribution);
UserError lacks_correlated_dimension(const Name& matrix, const Symbol& effect,
                                     const std::string& dimension);
UserError malformed_structure(const Name& distribution, bool is_matrix);
UserError lkj_shape_varies(const Name& use);
UserError rows_are_independent(const Name& response);
UserError function_name_taken(const Name& name);
UserError function_calls_itself(const Name& call);
UserError argument_needs_name(const Name& place, const std::string& argument);
UserError too_large_written_out(const Name& call, std::size_t limit);
UserError combination_has_no_column(const Name& factor);
UserError lag_on_the_left(const Name& subscript);
UserError not_ordered(const Name& place, const std::string& dimension);
UserError unsound_lag(const Name& subscript, std::size_t limit);
UserError lag_is_subscript(const Name& subscript);
UserError lag_in_sum(const Name& subscript);
UserError lag_needs_else(const Name& subscript, bool is_random);
UserError else_needs_lag(const Name& place);
UserError lag_after_else(const Name& subscript);
UserError clause_after_flat(const Name& place);
UserError sides_of_counts_and_reals(const Name& place);
UserError sides_censored_differently(const Name& place);
UserError cycle_leaves_its_steps(const Name& name, const std::string& dimension);
UserError bound_in_cycle(const Name& use);
UserError joint_with_lag(const Name& name);
UserError nothing_to_increase_along(const Name& name);
UserError parameter_weighted(const Name& name);
UserError unsound_weight(const Name& place);
UserError label_is_no_number(const Name& dimension, const std::string& label);
UserError response_has_parent(const Name& parent);
UserError malformed_basis(const Name& call, double least, double most);
UserError spline_needs_column(const Name& place);
UserError optional_by_level(const Name& column);
UserError variable_on_the_left(const Name& subscript);
UserError cannot_be_imputed(const Name& column);
UserError taken_by_imputation(const Name& column, const std::string& name);
UserError malformed_law_of_labels(const Name& call);
UserError misplaced_point(const Name& place);
UserError unsound_point(const Name& place);
UserError takes_no_bounds(const Name& law, bool nor_censoring);
UserError not_a_kernel(const Name& place, const Names& known);
UserError malformed_kernel(const Name& call);
UserError kernel_as_function(const Name& call);
UserError process_needs_subscript(const Name& name);
UserError within_is_no_factor(const Name& within, const std::string& dimension);
UserError value_is_no_label(const Name& place);
UserError labels_of_another(const Name& subscript, const std::string& given,
                            const std::string& expected);
UserError labels_of_no_parameter(const Name& law, const Name& parameter);
UserError sides_have_other_values(const Name& place);
UserError response_is_no_factor(const Name& law, const std::string& column);
UserError response_has_own_labels(const Name& place, const std::string& factor);
UserError cycle(const Name& place, const Names& path);

std::string touches_no_data(const Name& parameter);
std::string labels_can_switch(const Name& parameter, const std::string& dimension,
                              const std::string& anchor);
std::string can_be_negative(const Name& place, const std::string& argument);

}  // namespace cenote::messages
