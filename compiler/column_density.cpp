#include "compiler/column_density.h"

#include <algorithm>

#include "compiler/ir/build.h"
#include "compiler/passes/gaussian/flat_columns.h"

namespace cenote {
namespace {

using ir::Expr;
using math::columns::Block;

constexpr const char* design_function = "columns.design";
constexpr const char* rows_function = "columns.rows";
constexpr const char* likelihood_function = "columns.likelihood";
constexpr const char* coupling_function = "columns.coupling";
constexpr const char* carry_function = "carry";
constexpr const char* carried_function = "carry.position";

std::string priors_function(std::size_t block) { return "columns.priors" + std::to_string(block); }

math::columns::Design design_of(const ir::SweptRegression& sweep, Machine& machine) {
  std::vector<const double*> starts{machine[sweep.response].data()};
  std::vector<std::size_t> widths{1};
  for (const ir::SweptColumns& block : sweep.blocks) {
    starts.push_back(machine[block.weighted_design].data());
    widths.push_back(size_of(block.inner));
  }
  const passes::DesignColumns columns(starts.data(), widths);
  Indices groups(sweep.group_of_row.source.extent);
  for (std::size_t row = 0; row < groups.size(); ++row) {
    groups[row] = static_cast<std::int32_t>(sweep.group_of_row.at(row));
  }
  return {groups, sweep.group_of_row.target.extent, {columns.starts, columns.strides}, sweep.folds};
}

/// Nothing but the block's own scales may tell its columns apart. Candidates for a column's scales
/// are weighed with its cells' as they were, so it may not have both.
bool is_exchangeable(const ir::SweptColumns& block, const Block& layout) {
  ir::Exprs roots = block.sds();
  if (block.of_column) {
    roots.push_back(block.of_column);
  }
  const auto tells_apart = [&](Expr node) {
    const bool is_own = node->is_elementwise() || node->op == ir::Op::Reduce ||
                        std::ranges::count(block.scales, node) > 0;
    return !is_own && node->axes - block.inner != node->axes;
  };
  return std::ranges::none_of(ir::reachable(roots), tells_apart) &&
         (layout.column_scales.empty() || layout.cell_scales.empty());
}

}  // namespace

ColumnArrays::ColumnArrays(const passes::Lowered& form, std::vector<codegen::Function>& functions,
                           ir::Exprs& arguments)
    : sweep(*form.program.columns) {
  const ir::Axes row{sweep.group_of_row.source};
  const ir::Axes group{sweep.group_of_row.target};
  const auto add = [](ir::Exprs& results, Expr& value, const ir::Axes& axes) {
    if (value) {
      value = results.emplace_back(broadcast(value, value->axes | axes));
    }
  };
  ir::Exprs of_design;
  ir::Exprs of_rows;
  add(of_rows, sweep.response, row);
  add(of_rows, sweep.weights, row);
  add(of_rows, sweep.precision, group);
  for (std::size_t i = 0; i < sweep.blocks.size(); ++i) {
    ir::SweptColumns& block = sweep.blocks[i];
    add(of_design, block.weighted_design, row | block.inner);
    add(of_rows, block.mean, group | block.inner);
    ir::Exprs of_priors;
    for (std::optional<ir::ColumnEffects>* level : {&block.shared, &block.local}) {
      if (*level) {
        add(of_priors, (*level)->sd, block.inner);
      }
    }
    add(of_priors, block.of_column, block.inner);
    add(of_priors, block.of_cell, group | block.inner);
    functions.push_back(
        {.name = priors_function(i), .results = of_priors, .is_hot = size_of(block.inner) > 1});
  }
  functions.push_back({design_function, of_design});
  functions.push_back({rows_function, of_rows});
  if (sweep.weights) {
    sweep.log_likelihood = broadcast(sweep.log_likelihood, {});
    functions.push_back(
        {.name = likelihood_function, .results = {sweep.log_likelihood}, .is_hot = true});
    arguments.push_back(sweep.fit);
  }
  if (sweep.coupling) {
    sweep.coupling = broadcast(sweep.coupling, {});
    functions.push_back({coupling_function, {sweep.coupling}});
  }
  const passes::Carry& carry = *form.carry;
  ir::Exprs of_carry = carry.gradient;
  of_carry.push_back(carry.log_density);
  functions.push_back({.name = carry_function, .results = of_carry, .is_hot = true});
  functions.push_back({carried_function, carry.position});
  std::ranges::copy(carry.held, std::back_inserter(arguments));
  for (const auto& grips : carry.grips) {
    for (const std::optional<passes::Carry::Grip>& grip : grips) {
      if (grip) {
        arguments.insert(arguments.end(), {grip->is_strong, grip->information});
      }
    }
  }
}

PreparedColumns::PreparedColumns(const passes::Lowered& form, const ColumnArrays& arrays,
                                 Machine& machine)
    : design(design_of(arrays.sweep, machine)) {
  const ir::Axis group = arrays.sweep.group_of_row.target;
  std::size_t next_column = 0;
  for (const ir::SweptColumns& block : arrays.sweep.blocks) {
    Block& layout = blocks.emplace_back(Block{next_column, size_of(block.inner)});
    next_column += layout.columns;
    for (const ir::ColumnEffects* level : block.levels()) {
      (has(level->variables->axes, group) ? layout.local : layout.shared) =
          form.first_coordinate_of(level->variables);
    }
    for (const Expr scale : block.scales) {
      (has(scale->axes, group) ? layout.cell_scales : layout.column_scales)
          .push_back(form.first_coordinate_of(scale));
    }
    layout.is_exchangeable = is_exchangeable(block, layout);
    if (!block.levels().empty()) {
      layout.twins = math::columns::find_twins(machine[block.weighted_design], layout.columns);
    }
  }
}

ColumnDensity::ColumnDensity(ModelDensity& whole)
    : whole_(whole),
      machine_(whole.machine_),
      arrays_(*whole.model_->columns_),
      carry_(*whole.form().carry),
      density_(machine_.find(carry_function)),
      position_(machine_.find(carried_function)) {
  for (std::size_t i = 0; i < arrays_.sweep.blocks.size(); ++i) {
    priors_.push_back(machine_.find(priors_function(i)));
  }
  for (const Expr part : carry_.moved) {
    dimension_ += size_of(part->axes);
  }
}

void ColumnDensity::read(Expr array, Vector& values) {
  const std::span<const double> computed = array ? machine_[array] : std::span<double>();
  values.assign(computed.begin(), computed.end());
}

void ColumnDensity::find_rows(std::span<const double> whole, math::columns::Rows& rows) {
  const ir::SweptRegression& sweep = arrays_.sweep;
  whole_.load(whole);
  machine_.run(rows_function);
  read(sweep.folds ? Expr() : sweep.response, rows.response);
  read(sweep.weights, rows.weights);
  read(sweep.precision, rows.precision);
  rows.means.resize(sweep.blocks.size());
  for (std::size_t i = 0; i < sweep.blocks.size(); ++i) {
    read(sweep.blocks[i].mean, rows.means[i]);
  }
}

void ColumnDensity::find_priors(std::size_t block, std::span<const double> whole,
                                math::columns::Priors& priors) {
  const ir::SweptColumns& arrays = arrays_.sweep.blocks[block];
  for (const ir::Exprs* parts : {&carry_.moved, &arrays.scales}) {
    for (const Expr part : *parts) {
      const std::span<double> argument = machine_[part];
      std::copy_n(&whole[whole_.form().first_coordinate_of(part)], argument.size(),
                  argument.begin());
    }
  }
  machine_.begin_sweep(priors_[block]);
  machine_.run(priors_[block]);
  read(arrays.shared ? arrays.shared->sd : Expr(), priors.shared_sd);
  read(arrays.local ? arrays.local->sd : Expr(), priors.local_sd);
  read(arrays.of_column, priors.of_column);
  read(arrays.of_cell, priors.of_cell);
}

double ColumnDensity::log_likelihood(std::span<const double> fit) {
  std::ranges::copy(fit, machine_[arrays_.sweep.fit].begin());
  machine_.run(likelihood_function);
  return machine_[arrays_.sweep.log_likelihood][0];
}

double ColumnDensity::log_coupling(std::span<const double> whole) {
  whole_.load(whole);
  machine_.run(coupling_function);
  return machine_[arrays_.sweep.coupling][0];
}

void ColumnDensity::fit_stand_ins_at(std::span<const double> whole) {
  if (has_stand_ins()) {
    whole_.load(whole);
    whole_.improve_stand_in(whole_.stand_ins_.back());
    whole_.begin_sweeps();
  }
}

Vector ColumnDensity::hold(std::span<const double> whole) {
  Vector own;
  const ir::Exprs& parts = whole_.form().position;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::span<const double> values = whole.first(size_of(parts[i]->axes));
    std::ranges::copy(values, machine_[carry_.held[i]].begin());
    if (carry_.position[i] == parts[i]) {
      own.insert(own.end(), values.begin(), values.end());
    }
    whole = whole.subspan(values.size());
  }
  machine_.begin_sweep(density_);
  machine_.begin_sweep(position_);
  return own;
}

Vector ColumnDensity::condition_on(std::span<const double> whole,
                                   const std::vector<math::columns::Grip>& grips) {
  const auto set = [&](const std::optional<passes::Carry::Grip>& grip, const Vector& is_strong,
                       const Vector& information) {
    if (grip) {
      std::ranges::copy(is_strong, machine_[grip->is_strong].begin());
      std::ranges::copy(information, machine_[grip->information].begin());
    }
  };
  for (std::size_t i = 0; i < grips.size(); ++i) {
    set(carry_.grips[i][0], grips[i].shared_is_strong, grips[i].shared_information);
    set(carry_.grips[i][1], grips[i].local_is_strong, grips[i].local_information);
  }
  return hold(whole);
}

void ColumnDensity::move_to(std::span<const double> position) {
  for (const Expr part : carry_.moved) {
    const std::span<double> argument = machine_[part];
    std::copy_n(position.begin(), argument.size(), argument.begin());
    position = position.subspan(argument.size());
  }
}

double ColumnDensity::log_density_gradient(std::span<const double> position,
                                           std::span<double> gradient) {
  move_to(position);
  machine_.run(density_);
  double* next = gradient.data();
  for (const Expr part : carry_.gradient) {
    next = std::ranges::copy(machine_[part], next).out;
  }
  return machine_[carry_.log_density][0];
}

void ColumnDensity::carry(std::span<const double> position, std::span<double> whole) {
  move_to(position);
  machine_.run(position_);
  double* next = whole.data();
  for (const Expr part : carry_.position) {
    next = std::ranges::copy(machine_[part], next).out;
  }
}

void ColumnDensity::observe(std::span<const double> position) {
  if (whole_.learns_coordinates()) {
    Vector whole(whole_.dimension());
    carry(position, whole);
    whole_.observe(whole);
  }
}

bool ColumnDensity::reparameterise(std::span<double> position) {
  if (!whole_.learns_coordinates()) {
    return false;
  }
  Vector whole(whole_.dimension());
  carry(position, whole);
  const Vector before = whole;
  whole_.reparameterise(whole);
  std::ranges::copy(hold(whole), position.begin());
  return whole != before;
}

}  // namespace cenote
