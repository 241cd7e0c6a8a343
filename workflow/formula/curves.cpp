#include "workflow/formula/curves.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "math/spline.h"
#include "support/options.h"
#include "support/text.h"

namespace cenote::formula {

Curve::Curve(const Expression& call) : call_(call) {
  for (const Expression& argument : call.operands) {
    if (is_operator(argument, "=")) {
      take_named(argument);
    } else {
      inputs_.push_back(argument);
    }
  }
  const auto is_column = [](const Expression& it) {
    return it.kind == Expression::Kind::Reference;
  };
  if (inputs_.empty()) {
    throw UserError(call.name.span, fmt::format("write {}(x)", call.name.text));
  }
  const Expression& first = inputs_[0];
  const bool is_plain = is_column(first) || (is_call(first, "log") && first.operands.size() == 1 &&
                                             is_column(first.operands[0]));
  if (is_call(call, "s") && (inputs_.size() > 1 || !is_plain)) {
    throw UserError(inputs_.back().name.span,
                    "a spline is of one column or its logarithm, as in s(x) or s(log(x)); gp takes "
                    "any expressions");
  }
}

void Curve::take_named(const Expression& argument) {
  constexpr double most_columns_of_a_spline = 100;
  const std::string& name = argument.operands[0].name.text;
  const Expression& value = argument.operands[1];
  const double count = value.kind == Expression::Kind::Number ? value.number : 0;
  if (name == "by" && !by_ && value.kind == Expression::Kind::Reference) {
    by_ = value;
  } else if (name == "k" && !columns_ && is_call(call_, "s") && count >= 2 &&
             count <= most_columns_of_a_spline && count == std::floor(count)) {
    columns_ = static_cast<std::size_t>(count);
  } else {
    throw UserError(
        argument.operands[0].name.span,
        "a curve takes by = a column of labels, and s also k = a number of columns from 2 to 100");
  }
}

void Curve::note_columns(Frame& frame) const {
  for (const Expression& input : inputs_) {
    formula::note_columns(input, frame);
  }
  if (by_) {
    frame.will_read(*by_, true);
  }
}

void Curve::read(Frame& frame) {
  constexpr std::size_t usual_columns = 10;
  stem_ = call_.name.text;
  for (const Expression& input : inputs_) {
    const Vector& values = values_.emplace_back(evaluate(input, frame)).values;
    stem_ += "_" + title_of(input);
    const std::size_t distinct = std::set(values.begin(), values.end()).size();
    if (distinct < 3) {
      throw UserError(
          input.name.span,
          "a curve needs three distinct values at least; for fewer, write the column itself");
    }
    columns_ = columns_.value_or(std::min(usual_columns, distinct - 1));
  }
  if (is_call(call_, "s") && is_call(inputs_[0], "log")) {
    logged_column_ = frame.column_name(inputs_[0].operands[0]);
  }
  if (by_ && !has_labels(frame.column(*by_)) && !has_truth_values(frame.column(*by_))) {
    throw UserError(
        by_->name.span,
        "each label of this column gets a curve, and it has numbers; if they are labels, add " +
            option::categorical.with(frame.column_name(*by_)));
  }
  if (by_) {
    factor_ = frame.as_factor(*by_).name;
    stem_ += "_" + factor_;
  }
}

Effects Curve::effects(double spread, Names& names, const std::string& suffix) const {
  return is_call(call_, "s") ? spline(spread, names, stem_ + suffix)
                             : process(spread, names, stem_ + suffix);
}

Effects Curve::spline(double spread, Names& names, const std::string& stem) const {
  Effects effects;
  std::string source = values_[0].pool;
  if (!logged_column_.empty()) {
    source = names.claim(title_of(inputs_[0]));
    effects.entries.push_back(
        {fmt::format("data {} = {} with log", source, as_string(logged_column_))});
  }
  const std::string basis = names.claim(stem);
  const std::string k = names.claim("k_" + stem);
  const std::string sd = names.claim("sd_" + stem);
  const std::string weight =
      fmt::format("{}[{}{}]", names.claim("w_" + stem), by_ ? factor_ + ", " : "", k);
  effects.entries.push_back(
      {fmt::format("columns {}[{}] = spline({}, {})", basis, k, source, columns_.value_or(0))});
  effects.entries.push_back(
      {fmt::format("{} ~ half_normal({})", sd, rounded(prior_width * spread))});
  effects.entries.push_back({fmt::format("{} ~ normal(0, {})", weight, sd)});
  // The basis has a line too, but a steep one would then make the curves' spread large.
  const std::string line = names.claim("line_" + stem) + (by_ ? "[" + factor_ + "]" : "");
  effects.entries.push_back({fmt::format("{} ~ normal(0, {})", line,
                                         rounded(prior_width * spread / math::height_of_line))});
  effects.summands = {fmt::format("{} * {}[\"1\"]", line, basis),
                      fmt::format("sum({0}, {1} * {2}[{0}])", k, weight, basis)};
  return effects;
}

/// A product of rbf kernels is one with a length for each input.
Effects Curve::process(double spread, Names& names, const std::string& stem) const {
  Effects effects;
  const std::string sd = names.claim("sd_" + stem);
  effects.entries.push_back(
      {fmt::format("{} ~ half_normal({})", sd, rounded(prior_width * spread))});
  std::vector<std::string> kernels;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const std::string length =
        names.claim("length_" + stem + (inputs_.size() > 1 ? "_" + title_of(inputs_[i]) : ""));
    effects.entries.push_back({fmt::format(
        "{} ~ lognormal({}, 1)", length, rounded(std::log(moments_of(values_[i].values).sd), 1))});
    kernels.push_back(
        fmt::format("rbf({} / {})", values_[i].at_least(Precedence::Product), length));
  }
  const std::string value = names.claim(stem) + "[row]";
  effects.entries.push_back({fmt::format("{} ~ normal(0, {}) correlated by {}{}", value, sd,
                                         join(kernels, " * "), by_ ? " within " + factor_ : "")});
  effects.summands = {value};
  return effects;
}

}  // namespace cenote::formula
