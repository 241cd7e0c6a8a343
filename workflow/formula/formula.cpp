#include "workflow/formula.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include <fmt/format.h>

#include "compiler/check/law.h"
#include "compiler/syntax/parse_formula.h"
#include "support/text.h"
#include "workflow/formula/curves.h"
#include "workflow/formula/groups.h"
#include "workflow/formula/response.h"
#include "workflow/models.h"

namespace cenote::formula {
namespace {

/// All that can be said of a formula without a table.
struct Parsed {
  explicit Parsed(const ModelFormula& formula)
      : Parsed(parse_formula({"the formula", formula.text}), formula.family) {}
  Parsed(const Expression& whole, const std::string& family)
      : left(whole.operands[0], family_named(family)),
        right(expand(whole.operands[1])),
        curves(right.curves.begin(), right.curves.end()) {
    if (left.family->support == Family::Support::OrderedLabels && !right.fixed.has_intercept) {
      throw UserError(
          whole.name.span,
          "the cut points of an ordinal model are its intercepts, so it cannot do without");
    }
    if (left.family->support == Family::Support::Labels && !right.offsets.empty()) {
      throw UserError(
          right.offsets[0].name.span,
          "each label has a predictor of its own, so the family categorical takes no offset");
    }
  }

  LeftSide left;
  RightSide right;
  std::vector<Curve> curves;
};

std::string declaration(std::string_view keyword, const Frame::Declared& declared) {
  std::string text = fmt::format("{} {}", keyword, declared.name);
  if (declared.name != declared.column) {
    text += " = " + as_string(declared.column);
  }
  if (declared.labels.empty()) {
    return text;
  }
  std::vector<std::string> labels(declared.labels.size());
  std::ranges::transform(declared.labels, labels.begin(), as_string);
  text += " in (";
  append_wrapped(text, labels, ",");
  return text + ")";
}

std::string on_one_line(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    line = std::string(trim(line));
  }
  std::erase(lines, "");
  return join(lines, " ");
}

class ProgramWriter {
 public:
  ProgramWriter(const ModelFormula& formula, const Table& table, const BindOptions& binding,
                ModelFormula::Purpose purpose)
      : text_(formula.text),
        parsed_(formula),
        family_(*parsed_.left.family),
        frame_(table, binding, names_),
        may_lack_response_(purpose == ModelFormula::Purpose::Simulate) {}

  Listing run() {
    choose_rows();
    claim_fixed_names();
    response_ = frame_.as_response(parsed_.left.column, family_.takes_labels());
    design_ = design_of(parsed_.right.fixed, frame_);
    groups_ = groups_of(parsed_.right.groups, family_, frame_, names_);
    for (Curve& curve : parsed_.curves) {
      curve.read(frame_);
    }
    offset_ = total_offset();
    const Quantity trials = parsed_.left.trials ? evaluate(*parsed_.left.trials, frame_)
                                                : Quantity{.values = Vector(rows(), 1)};
    const PredictorScale scale = family_.takes_labels()
                                     ? PredictorScale{moments_of(offset_.values).mean, 1}
                                     : find_scale(trials.values, offset_.values);

    comment(on_one_line(text_));
    comment(fmt::format("The family is {}, with the {} link. The priors suit the table's scales.",
                        family_.name, family_.link));
    declare_predictors();
    if (family_.takes_labels()) {
      add_response_of_labels(scale);
    } else {
      state(declaration("data", response_) + (parsed_.left.is_logged ? " with log" : ""));
      add_predictor("eta", {.location = scale.location}, scale, "");
      state(fmt::format("{} ~ {}", response_.name,
                        fmt::format(fmt::runtime(family_.law), trials.pool)));
    }
    return listing_;
  }

  /// A prior that replaces the intercept's definition holds far from the data.
  void warn_of_replaced_intercepts(const Model& replaced) {
    for (const Intercept& intercept : centred_intercepts_) {
      if (replaced.find(intercept.centred_name) == nullptr) {
        warn(
            {fmt::format("warning: a prior on {} holds where every column is 0, far from the data, "
                         "and so constrains the slopes; one on {} holds at the data's centre",
                         quote(intercept.name), quote(intercept.centred_name))});
      }
    }
  }

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::size_t rows() const { return frame_.table().rows(); }
  void state(const std::string& statement) { listing_.entries.push_back({statement}); }
  void comment(const std::string& text) { listing_.entries.push_back({"", text}); }
  void warn(const std::vector<std::string>& lines) {
    std::ranges::copy_if(lines, std::back_inserter(warnings_), [&](const std::string& line) {
      return std::ranges::count(warnings_, line) == 0;
    });
  }

  bool lacks_response() const {
    return may_lack_response_ && !frame_.table().has(frame_.column_name(parsed_.left.column));
  }

  void choose_rows() {
    const Expression& response = parsed_.left.column;
    note_columns(parsed_.right.fixed, frame_);
    for (const GroupTerm& term : parsed_.right.groups) {
      note_columns(term.effects, frame_);
      for (const Expression& column : term.group) {
        frame_.will_read(column, true);
      }
    }
    for (const Expression& offset : parsed_.right.offsets) {
      note_columns(offset, frame_);
    }
    for (const Curve& curve : parsed_.curves) {
      curve.note_columns(frame_);
    }
    if (frame_.reads(frame_.column_name(response))) {
      throw UserError(response.name.span, "the response cannot also stand after the '~'");
    }
    if (parsed_.left.trials) {
      note_columns(*parsed_.left.trials, frame_);
    }
    if (!lacks_response()) {
      frame_.will_read(response, family_.takes_labels());
    }
    frame_.drop_missing();
    if (rows() == 0) {
      throw UserError(printable(frame_.table().origin()) + " has no rows");
    }
  }

  /// These mean the same in every program, so a column of such a name gives way.
  void claim_fixed_names() {
    for (const char* name : {"b0", "b0_centred", "eta", "sigma", "nu", "shape"}) {
      names_.claim(name);
    }
  }

  Quantity total_offset() {
    Quantity total{.values = Vector(rows())};
    for (const Expression& written : parsed_.right.offsets) {
      const Quantity offset = evaluate(written, frame_);
      total.pool += (total.pool.empty() ? "" : " + ") + offset.at_least(Precedence::Product);
      math::add_scaled(total.values, 1, offset.values);
    }
    return total;
  }

  PredictorScale find_scale(const Vector& trials, const Vector& offset) {
    const SourceSpan& place = parsed_.left.column.name.span;
    if (may_lack_response_ && parsed_.left.trials_read_response) {
      warn({annotate(place, "warning",
                     "the successes are simulated, and the failures stay as they are; for a table "
                     "that can be fitted again, write y | trials(n)")});
    }
    if (!lacks_response()) {
      if (const auto scale = scale_from_response(parsed_.left, frame_, trials, offset)) {
        return *scale;
      }
    }
    if (!may_lack_response_) {
      throw UserError(place, "the response is the same in every row, so there is nothing to fit");
    }
    warn({"note: with no response to take their scale from, the priors suit one of about 1"});
    return {};
  }

  void declare_predictors() {
    for (const Frame::Declared& factor : frame_.factors()) {
      state(declaration("factor", factor));
    }
    for (const std::string& combination : groups_.combinations) {
      state(combination);
    }
    for (const Frame::Declared& column : frame_.numbers()) {
      state(declaration("data", column));
    }
  }

  void add_response_of_labels(const PredictorScale& scale) {
    const std::vector<std::string> labels = labels_of_response(parsed_.left, frame_);
    const bool is_ordinal = family_.support == Family::Support::OrderedLabels;
    std::vector<std::string> written(labels.size());
    std::ranges::transform(labels, written.begin(), as_string);
    std::string text = declaration("factor", response_) + (is_ordinal ? " ordered as " : " in (");
    append_wrapped(text, written, ",");
    state(text + (is_ordinal ? "" : ")"));
    if (is_ordinal) {
      add_ordinal(labels.size(), scale);
    } else {
      add_categorical(labels);
    }
  }

  void add_ordinal(std::size_t labels, const PredictorScale& scale) {
    const Intercept cuts{names_.claim("cut"), names_.claim("cut_centred"), scale.location,
                         names_.claim("c")};
    state(fmt::format("dim {} = 1 to {}", cuts.cuts, labels - 1));
    add_predictor("eta", cuts, scale, "");
    state(fmt::format("{0} ~ ordered_logistic(eta[row], {1}, {2}[{1}])", response_.name, cuts.cuts,
                      cuts.name));
  }

  /// The first label is the baseline, whose score is 0.
  void add_categorical(const std::vector<std::string>& labels) {
    std::vector<std::string> scores;
    for (const std::string& label : std::span(labels).subspan(1)) {
      const std::string suffix = "_" + label;
      const std::string eta = names_.claim("eta" + suffix);
      add_predictor(eta, {names_.claim("b0" + suffix), names_.claim("b0_centred" + suffix)}, {},
                    suffix);
      scores.push_back(fmt::format("({} == {}) * {}[row]", response_.name, as_string(label), eta));
    }
    std::string text = fmt::format("{0} ~ categorical_logit({0}, ", response_.name);
    append_wrapped(text, scores, " +");
    state("");
    state(text + ")");
  }

  /// With all its parameters, whose names end in `suffix`.
  void add_predictor(const std::string& name, const Intercept& intercept,
                     const PredictorScale& scale, const std::string& suffix) {
    // With no intercept to give the predictor its level, any other effect may have to.
    const double spread =
        parsed_.right.fixed.has_intercept ? scale.spread : std::hypot(scale.location, scale.spread);
    const Effects fixed = fixed_effects(design_, intercept, spread, rows(), names_, suffix);
    warn_of_design(fixed.summands.size());
    add(fixed);
    if (fixed.has_centred_intercept) {
      centred_intercepts_.push_back(intercept);
    }
    add_noise(spread, scale.spread);
    for (GroupBlock block : groups_.blocks) {
      block.stem += suffix;
      add(group_effects(block, spread, rows(), names_));
    }
    for (const Curve& curve : parsed_.curves) {
      add(curve.effects(spread, names_, suffix));
    }
    warn(groups_.warnings);
    add_up(name);
  }

  void warn_of_design(std::size_t coefficients) {
    for (const DesignColumn& column : design_) {
      for (const DesignColumn::Part& part : column.parts) {
        if (!part.variable->warning.empty()) {
          warn({part.variable->warning});
        }
      }
    }
    if (coefficients >= rows() && family_.noise != Family::Noise::None) {
      warn({fmt::format(
          "warning: {} can fit {} exactly, so the priors decide how large the noise is",
          counted(coefficients, "coefficient"), counted(rows(), "row"))});
    }
  }

  void add(const Effects& effects) {
    state("");
    listing_.entries.insert(listing_.entries.end(), effects.entries.begin(), effects.entries.end());
    if (!effects.summands.empty()) {
      summands_.push_back(effects.summands);
    }
    warn(effects.warnings);
  }

  void add_noise(double spread, double spread_of_response) {
    using Noise = Family::Noise;
    if (family_.noise == Noise::Sigma || family_.noise == Noise::SigmaAndNu) {
      state(fmt::format("sigma ~ half_normal({})", rounded(prior_width * spread)));
    }
    if (family_.noise == Noise::SigmaAndNu) {
      state("nu ~ gamma(2, 0.1) in (1, inf)");
    }
    if (family_.noise == Noise::Shape) {
      // The logarithm of a gamma variate has a variance of about 1 / shape.
      const bool are_counts = family_.support == Family::Support::Counts;
      const double log_shape = 1 - (are_counts ? 0 : 2 * std::log(spread_of_response));
      state(fmt::format("shape ~ lognormal({}, {})", rounded(log_shape, 1), prior_width));
    }
  }

  /// The fixed effects, each block of a group's effects, each curve and the offset start a line.
  void add_up(const std::string& name) {
    if (!offset_.pool.empty()) {
      summands_.push_back({offset_.pool});
    }
    std::string text = name + "[row] = ";
    for (std::size_t i = 0; i < summands_.size(); ++i) {
      text += i > 0 ? " +\n    " : "";
      append_wrapped(text, summands_[i], " +");
    }
    state("");
    state(text + (std::exchange(summands_, {}).empty() ? "0" : ""));
  }

  std::string text_;
  Parsed parsed_;
  const Family& family_;
  Names names_;
  Frame frame_;
  bool may_lack_response_;

  Frame::Declared response_;
  Design design_;
  Groups groups_;
  Quantity offset_;
  std::vector<Intercept> centred_intercepts_;

  Listing listing_;
  std::vector<std::vector<std::string>> summands_;
  std::vector<std::string> warnings_;
};

}  // namespace
}  // namespace cenote::formula

namespace cenote {

void ModelFormula::validate() const { const formula::Parsed refuses_faults(*this); }

Model ModelFormula::to_model(const Table& table, const BindOptions& binding,
                             const std::vector<std::string>& overrides, Purpose purpose) const {
  const std::string name = "the formula's program";
  formula::ProgramWriter writer(*this, table, binding, purpose);
  formula::Listing listing = writer.run();
  if (!overrides.empty()) {
    const Model replaced = load_model({name, listing.text()}, overrides);
    writer.warn_of_replaced_intercepts(replaced);
    listing = listing.as_in(replaced);
  }
  Model model = load_model({name, listing.text()});
  model.source = listing.text();
  model.warnings.insert(model.warnings.begin(), writer.warnings().begin(), writer.warnings().end());
  return model;
}

bool is_formula_not_path(const std::string& word) {
  std::error_code error;
  return word.find('~') != std::string::npos && !word.starts_with("~/") &&
         !word.ends_with(".pool") && !std::filesystem::exists(word, error);
}

bool is_formula_not_pool(const std::string& text) {
  const std::vector<std::string> sides = split(text, '~');
  if (sides.size() != 2) {
    return false;
  }
  // Before its first '~', a longer program has a line's end, a comment, an '=' or a subscript.
  const std::size_t mark = sides[0].find_first_of("`\n#=[", sides[0].find_first_not_of(" \t\r\n"));
  if (mark != std::string::npos) {
    return sides[0][mark] == '`';
  }
  // After it stands a distribution, which may be misspelt.
  const std::string right = formula::on_one_line(sides[1]);
  const std::string first(trim(right.substr(0, right.find('('))));
  const bool starts_with_call = !first.empty() && right.find('(') != std::string::npos &&
                                first.find_first_of(" +-*/:^`") == std::string::npos;
  if (!starts_with_call || formula::is_known_function(first)) {
    return true;
  }
  return std::ranges::count(law_names(), first) == 0 && right.find('|') != std::string::npos;
}

}  // namespace cenote
