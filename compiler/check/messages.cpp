#include "compiler/check/messages.h"

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"

namespace cenote::messages {
namespace {

/// In every message, {0} is the name that the error points at.
template <typename... Arguments>
UserError at(const Name& place, std::string_view wording, const Arguments&... arguments) {
  return UserError(place.span,
                   fmt::vformat(wording, fmt::make_format_args(place.text, arguments...)));
}

std::string suggestion_or_list(const Name& name, const Names& known) {
  const std::string suggestion = did_you_mean(name.text, known);
  return !suggestion.empty() || known.empty() ? suggestion : "; choose from " + join(known, ", ");
}

}  // namespace

UserError stated_twice(const Name& name, const Name& first) {
  const std::string file = first.span.file->name == name.span.file->name
                               ? ""
                               : " of " + printable(first.span.file->name);
  return at(name, "'{0}' is already stated on line {1}{2}", first.span.line, file);
}

UserError uses_itself(const Name& target) {
  return at(target, "this file is already being read: files may not use one another in a circle");
}

UserError too_many_files(const Name& target, std::size_t limit) {
  return at(target, "a model may use {1} files at most", limit);
}

UserError use_in_prior(const Name& target) {
  return at(target, "{1} cannot use another model; write a .pool file that does",
            option::prior.name());
}

UserError prior_replaces_nothing(const Name& name, const Names& known) {
  return at(name, "the model has no '{0}' to replace{1}", did_you_mean(name.text, known));
}

UserError reserved_name(const Name& name) {
  return at(name, "'{0}' is reserved for {1}; choose another name",
            name.text == row_dimension ? "the table's rows" : "ArviZ");
}

UserError name_too_long(const Name& name, std::size_t limit) {
  return at(name, "a name may have {1} bytes at most", limit);
}

UserError taken_by_factor_column(const Name& name, const std::string& factor) {
  return at(name, "a fit stores the column of '{1}' as '{0}'; choose another name", factor);
}

UserError not_a_factor(const Name& name, const Names& factors) {
  const std::string suggestion = did_you_mean(name.text, factors);
  return at(name, "'{0}' is not a factor{1}",
            suggestion.empty() ? "; declare it with: factor " + name.text : suggestion);
}

UserError nested_in_itself(const Name& factor) { return at(factor, "'{0}' is nested in itself"); }

UserError one_subscript_only(const Name& extra, const ast::Statement& column) {
  return at(extra, "'{1}' can have one subscript only", column.name.text);
}

UserError unknown_transform(const Name& name, const Names& known) {
  return at(name, "there is no transform '{0}'{1}", suggestion_or_list(name, known));
}

UserError transform_takes_no_factor(const ast::Transform& transform) {
  return at(transform.factor, "'{1}' cannot be applied by a factor", transform.name.text);
}

UserError transform_needs_block(const Name& transform) {
  return at(transform, "'{0}' needs a block, as in: columns x[option] with {0}");
}

UserError transform_factor_too_fine(const Name& factor, const Symbol& column) {
  return at(factor, "'{1}' has one value for each {2}, and '{2}' is not nested in '{0}'",
            column.name(), column.dimensions[0]);
}

UserError unknown_derivation(const Name& name) {
  return at(name,
            "'{0}' derives no block; write columns z[pair] = pairs(x), parities(x, 2), "
            "steps(x, 6) or spline(x, 8)");
}

UserError malformed_parities(const Name& name) {
  return at(
      name,
      R"(write parities(x, 3) for all up to degree 3, or parities(x, "a", "a:b") for just those)");
}

UserError label_as_number(const Name& label) {
  return at(label, R"(a label is no number; write effect["cctv"], or workload == "cctv")");
}

UserError derivation_needs_block(const Name& place) {
  return at(place, "a block is derived from the name of one that the table has, as in pairs(x)");
}

UserError column_defined(const Name& name) {
  return at(name, "'{0}' is data, so '=' cannot define it; write {0} ~ distribution(...)");
}

UserError response_not_per_row(const Name& name) {
  return at(name, "only a column with one value a row, as in 'data y', can stand before '~'");
}

UserError response_subscripted(const Name& subscript, const Symbol& response) {
  if (response.has_cells()) {
    return wrong_subscripts(subscript, response);
  }
  return at(subscript,
            "a likelihood holds once for each row; write {1} ~ ..., or declare data {1}[{0}]",
            response.name());
}

UserError no_parameters(const SourceSpan& start) {
  return {start, "the model has no parameter; state one, as in: mu ~ normal(0, 1)"};
}

UserError unknown_name(const Name& name, const Names& known) {
  const std::string suggestion = did_you_mean(name.text, known);
  if (name.text == "pi") {
    return at(name, "'pi' is not stated anywhere; write const pi = 3.141592653589793");
  }
  return at(
      name, "'{0}' is not stated anywhere{1}",
      suggestion.empty() ? "; give it a prior, or declare it with: data " + name.text : suggestion);
}

UserError dimension_as_number(const Name& name, bool could_be_ordered) {
  return at(name, "'{0}' is a dimension, not a number; use it as a subscript, as in effect[{0}]{1}",
            could_be_ordered ? ". If its labels are numbers, declare it 'ordered'" : "");
}

UserError unknown_dimension(const Name& name, const Names& known) {
  const std::string suggestion = did_you_mean(name.text, known);
  return at(name, "'{0}' is not a dimension{1}",
            suggestion.empty() ? "; those come from 'factor', 'dim' and 'columns' statements"
                               : suggestion);
}

UserError no_rows(const Name& row) {
  return at(row, "the model declares no column, so it has no rows");
}

UserError repeated_dimension(const Name& name) {
  return at(name, "'{0}' stands too often in these subscripts");
}

UserError wrong_subscripts(const Name& place, const Symbol& symbol) {
  Names expected = symbol.written_dimensions();
  if (symbol.is_column()) {
    std::erase(expected, row_dimension);
  }
  if (expected.empty()) {
    return at(place, "'{1}' takes no subscripts{2}", symbol.name(),
              symbol.kind == Symbol::Kind::Data ? ", unless it is declared with them" : "");
  }
  return at(place, "the subscripts do not fit; write {1}[{2}]", symbol.name(),
            join(expected, ", "));
}

UserError not_in_scope(const Name& place, const std::string& dimension) {
  return at(place, "{1}'{2}' is not in scope here; add it to the left side, or write sum({2}, ...)",
            place.text == dimension ? "" : quote(place.text) + " has a value for each row, but ",
            dimension);
}

UserError unknown_function(const Name& name, const Names& known) {
  return at(name, "there is no function '{0}'{1}", suggestion_or_list(name, known));
}

UserError distribution_as_function(const Name& name) {
  return at(name, "'{0}' is a distribution; it can only stand right after '~'");
}

UserError unknown_distribution(const Name& name, const Names& known) {
  return at(name, "there is no distribution '{0}'{1}", suggestion_or_list(name, known));
}

UserError wrong_argument_count(const ast::Expression& call, const Names& expected) {
  return at(call.name, "{0}({1}) takes {2}, not {3}", join(expected, ", "),
            counted(expected.size(), "argument"), call.operands.size());
}

UserError malformed_reduction(const Name& name) {
  return at(name, "{0} takes a dimension and an expression, as in {0}(option, beta[option])");
}

UserError discrete_parameter(const Name& distribution, const Name& parameter) {
  return at(distribution,
            "'{0}' is for counts here, and a discrete parameter comes from a plain categorical or "
            "bernoulli; if '{1}' is a column, declare it with: data {1}",
            parameter.text);
}

UserError improper_likelihood(const Name& distribution) {
  return at(distribution, "'{0}' says nothing about data; it can only be a prior");
}

UserError invalid_argument(const Name& place, const std::string& requirement, double value) {
  return at(place, "{1}, but it is {2}", requirement, value);
}

UserError label_on_the_left(const Name& label) {
  return at(label,
            "a statement is of all labels at once; to treat one apart, write if(setting == "
            "\"label\", a, b) on the right");
}

UserError rows_have_no_labels(const Name& label) {
  return at(label, "rows have no labels; declare a factor that names them");
}

UserError unknown_label(const Name& label, const std::string& dimension, const Names& labels) {
  return at(label, "{1} has no label {2}; it has {3}", dimension, quote(label.text),
            quote_all(labels, 10));
}

UserError combination_as_parent(const Name& factor) {
  return at(factor,
            "'{0}' is a combination, so no factor can be in it or made of it; combine the columns "
            "themselves, as in a:b:c");
}

UserError taken_by_matrix(const Name& name, const std::string& matrix) {
  return at(name, "a fit stores the second dimension of '{1}' as '{0}'; choose another name",
            matrix);
}

UserError not_a_component(const Name& place) {
  return at(
      place,
      "a mixture is of two proper distributions, as in mixture(w, normal(0, 1), normal(0, 5))");
}

UserError mixes_counts_and_reals(const Name& place) {
  return at(place, "a mixture is of two distributions of counts, or of two continuous ones");
}

UserError bounds_reversed(const Name& place) {
  return at(place, "the upper bound must be above the lower");
}

UserError unsound_limit(const Name& place) {
  return at(place,
            "a limit is a number, a const, or a column without transforms that is no response");
}

UserError parameter_censored(const Name& name) {
  return at(
      name,
      "only data can be censored; bound a parameter with in (lower, upper), or declare: data {0}");
}

UserError not_a_correlation(const Name& name) {
  return at(name, "'{0}' is no correlation matrix; state one, as in: {0}[k, k] ~ lkj(2)");
}

UserError only_normals_correlate(const Name& distribution) {
  return at(distribution, "only a normal without bounds can be correlated");
}

UserError lacks_correlated_dimension(const Name& matrix, const Symbol& effect,
                                     const std::string& dimension) {
  return at(matrix, "'{0}' correlates over {2}, which is no subscript of '{1}'", effect.name(),
            dimension);
}

UserError malformed_structure(const Name& distribution, bool is_matrix) {
  return at(distribution, "write {1}, over a dimension other than row and without bounds",
            is_matrix ? "rho[k, k] ~ lkj(2)" : "share[k] ~ dirichlet(1)");
}

UserError lkj_shape_varies(const Name& use) {
  return at(use, "the shape of lkj is a number or a const");
}

UserError rows_are_independent(const Name& response) {
  return at(response,
            "'{0}' is data, whose rows are independent; lkj, dirichlet and 'correlated by' are for "
            "parameters");
}

UserError function_name_taken(const Name& name) {
  return at(name, "'{0}' is a distribution or a reduction; give the function another name");
}

UserError function_calls_itself(const Name& call) {
  return at(call,
            "'{0}' calls itself, so it cannot be written out; for a recurrence, write x[t] = ... "
            "x[t - 1] else ...");
}

UserError argument_needs_name(const Name& place, const std::string& argument) {
  return at(place,
            "the function gives '{1}' subscripts, or uses it as one, so it takes a bare name here",
            argument);
}

UserError too_large_written_out(const Name& call, std::size_t limit) {
  return at(
      call,
      "with '{0}' written out, the statement has over {1} parts; give some of them definitions",
      limit);
}

UserError combination_has_no_column(const Name& factor) {
  return at(
      factor,
      "'{0}' is a combination, which can be neither ordered nor optional; say that of its parts");
}

UserError lag_on_the_left(const Name& subscript) {
  return at(subscript,
            "a lag stands on the right side, as in x[{0}] ~ normal(x[{0} - 1], 1) else flat()");
}

UserError not_ordered(const Name& place, const std::string& dimension) {
  return at(place, "'{1}' has no order; only a dim has one, or a factor such as: factor t ordered",
            dimension);
}

UserError unsound_lag(const Name& subscript, std::size_t limit) {
  return at(subscript,
            "a lag is a whole number, or a dim of at most {1} of them, such as: dim k = 1 to 5",
            limit);
}

UserError lag_is_subscript(const Name& subscript) {
  return at(subscript,
            "'{1}' cannot be both a lag and a subscript of one variable; give the lags a dim of "
            "their own",
            subscript.lag);
}

UserError lag_in_sum(const Name& subscript) {
  return at(subscript,
            "a lag cannot run along the dimension of a sum; define the terms first, as in d[{0}] = "
            "x[{0}] - x[{0} - 1] else 0");
}

UserError lag_needs_else(const Name& subscript, bool is_random) {
  return at(
      subscript,
      "the first levels of '{0}' have nothing before them; say what holds there, as in: else {1}",
      is_random ? "normal(0, 10), or else flat()" : "0");
}

UserError else_needs_lag(const Name& place) {
  return at(place,
            "'else' says what holds where a lag reaches before the first level, and this statement "
            "has no lag; to choose by a condition, write if(condition, a, b)");
}

UserError lag_after_else(const Name& subscript) {
  return at(subscript,
            "what follows 'else' holds at the first levels of '{0}', so it can have no lag");
}

UserError clause_after_flat(const Name& place) {
  return at(place, "'else flat()' leaves those terms out, so no clause can follow it");
}

UserError sides_of_counts_and_reals(const Name& place) {
  return at(place, "both sides of 'else' are of counts, or both are continuous");
}

UserError sides_censored_differently(const Name& place) {
  return at(place,
            "a response is recorded in one way; give both sides of 'else' the same censoring");
}

UserError cycle_leaves_its_steps(const Name& name, const std::string& dimension) {
  return at(name,
            "'{0}' is in a cycle through a lag along '{1}', so it needs '{1}' as one subscript, "
            "outside any sum over that, and no other lag",
            dimension);
}

UserError bound_in_cycle(const Name& use) {
  return at(use,
            "a bound cannot read '{0}', which is in the same cycle; for a rising series, write "
            "'increasing', or add up positive steps");
}

UserError joint_with_lag(const Name& name) {
  return at(name, "'{0}' is drawn as a whole, so it can have no lag and be in no cycle");
}

UserError nothing_to_increase_along(const Name& name) {
  return at(name,
            "'increasing' is for a parameter whose last subscript is a dim or an ordered factor, "
            "as in mu[k] ~ normal(0, 5) increasing");
}

UserError parameter_weighted(const Name& name) {
  return at(name, "only data can be weighted; if '{0}' is a column, declare it with: data {0}");
}

UserError unsound_weight(const Name& place) {
  return at(place,
            "a weight is a column that is no response, with one subscript at most and no lag");
}

UserError label_is_no_number(const Name& dimension, const std::string& label) {
  return at(dimension, "'{0}' stands for its label as a number, but it has the label {1}",
            quote(label));
}

UserError response_has_parent(const Name& parent) {
  return at(parent, "a factor that is a response is not nested in another or combined with one");
}

UserError malformed_basis(const Name& call, double least, double most) {
  return at(call, "write {0}(x, 6), with a whole number from {1} to {2}", least, most);
}

UserError spline_needs_column(const Name& place) {
  return at(place,
            "a spline is of one column that has no gaps and is no response, as after: data x");
}

UserError optional_by_level(const Name& column) {
  return at(column, "only a column of the rows, or a response, can be optional");
}

UserError variable_on_the_left(const Name& subscript) {
  return at(subscript, "a subscript on the left is a dimension, and has no subscripts itself");
}

UserError cannot_be_imputed(const Name& column) {
  return at(
      column,
      "other statements read '{0}', so its missing cells would be parameters; those cannot be "
      "counts other than 0 or 1, or have a weight or a hurdle");
}

UserError taken_by_imputation(const Name& column, const std::string& name) {
  return at(column, "the missing cells of '{0}' need the name '{1}'; choose another for that",
            name);
}

UserError malformed_law_of_labels(const Name& call) {
  return at(call, "write {0}({1}), where k is a dimension",
            call.text == "ordered_logistic" ? "eta, k, cut[k]" : "k, p[k]");
}

UserError misplaced_point(const Name& place) {
  return at(place,
            "a point is only a part of a response's mixture, as in y ~ mixture(p, point(0), "
            "lognormal(mu, sigma))");
}

UserError unsound_point(const Name& place) {
  return at(
      place,
      "a point is a number, a const or a column, and neither it nor its response has transforms");
}

UserError takes_no_bounds(const Name& law, bool nor_censoring) {
  return at(law, "this {0} takes no bounds{1}", nor_censoring ? " and no censoring" : "");
}

UserError not_a_kernel(const Name& place, const Names& known) {
  return at(
      place,
      "a process is correlated by a kernel, as in rbf(x / length), or by a product of kernels{1}",
      suggestion_or_list(place, known));
}

UserError malformed_kernel(const Name& call) {
  return at(
      call,
      call.text == "periodic"
          ? "write periodic(u, period)"
          : "write {0}(x / length), or for several inputs {0}(option, x[option] / length[option])");
}

UserError kernel_as_function(const Name& call) {
  return at(call, "'{0}' is a kernel, and stands only after 'correlated by'");
}

UserError process_needs_subscript(const Name& name) {
  return at(name, "a process runs over its first subscript, so give it one, as in {0}[row]");
}

UserError within_is_no_factor(const Name& within, const std::string& dimension) {
  return at(within, "'{0}' must be a factor of which each {1} has one level", dimension);
}

UserError value_is_no_label(const Name& place) {
  return at(place,
            "'{0}' is a number, and only a parameter from categorical or categorical_logit is a "
            "label; to choose by a number, write if({0}, a, b)");
}

UserError labels_of_another(const Name& subscript, const std::string& given,
                            const std::string& expected) {
  return at(subscript, "'{0}' is a label of {1}, but this subscript is one of {2}", given,
            expected);
}

UserError labels_of_no_parameter(const Name& law, const Name& parameter) {
  return at(law,
            "a parameter takes the labels of a dim, a factor or a block, from categorical or "
            "categorical_logit; if '{1}' is a column, declare it with: factor {1} ordered",
            parameter.text);
}

UserError sides_have_other_values(const Name& place) {
  return at(
      place,
      "both sides of 'else' must give the same kind of value: numbers, 0 or 1, or the labels of "
      "one dimension");
}

UserError response_is_no_factor(const Name& law, const std::string& column) {
  return at(law, "'{0}' gives a label, so declare its response with: factor {1} ordered", column);
}

UserError response_has_own_labels(const Name& place, const std::string& factor) {
  return at(place, "a factor takes one of its own labels, so write '{1}' here", factor);
}

UserError cycle(const Name& place, const Names& path) {
  return at(place, "'{0}' depends on itself: {1}", join(path, " uses "));
}

std::string labels_can_switch(const Name& parameter, const std::string& dimension,
                              const std::string& anchor) {
  return annotate(parameter.span, "warning",
                  fmt::format("nothing tells the labels of {} apart, so they can switch places and "
                              "chains may disagree; put them in order, as in: {} increasing",
                              dimension, printable(anchor)));
}

std::string touches_no_data(const Name& parameter) {
  return annotate(parameter.span, "warning",
                  quote(parameter.text) + " touches no data, so its posterior is its prior");
}

std::string can_be_negative(const Name& place, const std::string& argument) {
  return annotate(place.span, "warning",
                  fmt::format("{} can be negative here; give it a positive prior, such "
                              "as half_normal, or wrap it in exp()",
                              argument));
}

}  // namespace cenote::messages
