#include "compiler/lower/gaps.h"

#include <algorithm>
#include <cmath>

#include "compiler/check/law.h"
#include "compiler/ir/build.h"

namespace cenote::lowering {
namespace {

using ir::Expr;

bool is_gap(double value) { return std::isnan(value); }

/// Where a column is missing, and the element of its array that each such row has.
struct Gaps {
  Indices rows;
  Indices elements;

  Expr marked_in(Expr array) const {
    std::vector<double> marks(size_of(array->axes));
    for (const std::int32_t element : elements) {
      marks[element] = 1;
    }
    return array->graph->data("is_missing", array->axes, marks);
  }
};

/// A cell is missing once, in its first row.
Gaps find_gaps(const Symbol& column, const Dataset& data, const ir::Program& program,
               std::size_t rows) {
  const ir::Cells* cells = column.has_cells() ? &program.cells.at(column.name()) : nullptr;
  Gaps gaps;
  for (std::int32_t row = 0; std::cmp_less(row, rows); ++row) {
    const std::int32_t element = cells != nullptr ? cells->of_row[row] : row;
    if (is_gap((*data.values.at(column.name()))[row]) &&
        (cells == nullptr || cells->first_row[element] == row)) {
      gaps.rows.push_back(row);
      gaps.elements.push_back(element);
    }
  }
  return gaps;
}

/// A response that is drawn has no gap after the fit's rows. One with subscripts always is.
std::size_t rows_with_gaps(const Symbol& response, const Dataset& data) {
  const auto training = data.training_extents.find(row_dimension);
  if (training == data.training_extents.end()) {
    return data.draws_responses ? 0 : data.rows;
  }
  return data.draws_responses || response.has_cells() ? training->second : data.rows;
}

/// The parameter in its gaps, and anything finite elsewhere. A gather is a form that the rewrites
/// know.
Expr in_gaps(Expr parameter, const Gaps& gaps, const ir::Axes& axes) {
  ir::Graph& graph = *parameter->graph;
  const ir::Axis gap = parameter->axes[0];
  if (axes.size() == 1) {
    Indices gap_of(axes[0].extent);
    for (std::size_t i = 0; i < gap.extent; ++i) {
      gap_of[gaps.elements[i]] = static_cast<std::int32_t>(i);
    }
    return gather(parameter, {graph.index_map(gap, axes[0], std::move(gap_of))});
  }
  return scatter(parameter, {gap}, positions_of(graph, axes, gap, gaps.elements));
}

class PriorSorter {
 public:
  explicit PriorSorter(std::vector<ir::Random> priors)
      : priors_(std::move(priors)), is_visited_(priors_.size()) {}

  std::vector<ir::Random> run() {
    for (std::size_t i = 0; i < priors_.size(); ++i) {
      visit(i);
    }
    return sorted_;
  }

 private:
  void visit(std::size_t position) {
    if (std::exchange(is_visited_[position], 1) != 0) {
      return;
    }
    const ir::Random& prior = priors_[position];
    for (const Expr node : ir::reachable(prior.arguments)) {
      const auto used = std::ranges::find(priors_, node, &ir::Random::value);
      if (used != priors_.end() &&
          !(prior.cycle && used->cycle && prior.cycle->name == used->cycle->name)) {
        visit(used - priors_.begin());
        require_sorted(*used, prior);
      }
    }
    sorted_.push_back(prior);
  }

  void require_sorted(const ir::Random& used, const ir::Random& user) const {
    if (std::ranges::count(sorted_, used.value, &ir::Random::value) == 0) {
      throw UserError(
          user.span,
          "missing cells depend on themselves here without a lag, so they have no distribution");
    }
  }

  std::vector<ir::Random> priors_;
  std::vector<char> is_visited_;
  std::vector<ir::Random> sorted_;
};

}  // namespace

std::shared_ptr<const Numbers> with_gaps_filled(const std::shared_ptr<const Numbers>& values) {
  std::vector<double> filled = values->to_vector();
  const auto first = std::ranges::find_if_not(filled, is_gap);
  const double stand_in = first != filled.end() ? *first : 1;
  std::ranges::replace_if(filled, is_gap, stand_in);
  return std::make_shared<const Numbers>(filled);
}

Expr is_present(const Symbol& column, const Dataset& data, const ir::Program& program) {
  if (!column.may_have_gaps()) {
    return {};
  }
  std::vector<double> marks = data.values.at(column.name())->to_vector();
  std::ranges::transform(marks, marks.begin(), [](double value) { return is_gap(value) ? 0 : 1; });
  return std::ranges::count(marks, 0) == 0
             ? Expr()
             : program.graph->data("is_present", {program.dimensions.at(row_dimension)}, marks);
}

ir::Random Imputation::prior(std::vector<ir::Side> sides, const Symbol& column) const {
  for (ir::Side& side : sides) {
    for (Expr& argument : side.arguments) {
      argument = reindex(argument, row_of_gap);
    }
    side.holds = side.holds ? reindex(side.holds, row_of_gap) : Expr();
  }
  ir::Random result{parameter->name(),     parameter->statement.name.span,
                    value->axes,           value,
                    sides[0].distribution, sides[0].arguments};
  if (sides.size() > 1) {
    set_sides(result, sides[0], sides[1]);
  }
  result.is_imputed = true;
  if (column.has_cells()) {
    result.cycle = {"missing cells", value->axes[0]};  // a lag may reach another of them
  }
  return result;
}

std::map<std::string, Imputation> fill_gaps(const Model& model, const Dataset& data,
                                            Expressions& expressions, ir::Program& program) {
  ir::Graph& graph = *program.graph;
  std::map<std::string, Imputation> imputations;
  for (const Symbol* column : model.all(Symbol::Kind::Data)) {
    if (!column->may_have_gaps()) {
      continue;
    }
    const std::string& name = column->name();
    const Symbol* parameter = model.is_response(name) ? model.imputation_of(name) : nullptr;
    const Gaps gaps = find_gaps(*column, data, program,
                                parameter != nullptr ? rows_with_gaps(*column, data) : data.rows);
    const Expr array = expressions.value_of(name);
    if (gaps.rows.empty()) {
      continue;
    }
    const Expr is_missing = gaps.marked_in(array);
    if (parameter == nullptr) {
      program.gaps.emplace_back(array, is_missing);
      continue;
    }
    const ir::Axis gap = program.dimensions[parameter->dimensions[0]] =
        graph.add_axis(parameter->dimensions[0], gaps.rows.size(), ir::Axis::Rank::Factor);
    const Expr value = graph.argument(parameter->name(), {gap});
    imputations[name] = {parameter, value,
                         graph.index_map(program.dimensions.at(row_dimension), gap, gaps.rows)};
    expressions.define(name,
                       (1 - is_missing) * array + is_missing * in_gaps(value, gaps, array->axes));
  }
  return imputations;
}

void order_priors_by_dependence(ir::Program& program) {
  if (std::ranges::any_of(program.priors, &ir::Random::is_imputed)) {
    program.priors = PriorSorter(std::move(program.priors)).run();
  }
}

}  // namespace cenote::lowering
