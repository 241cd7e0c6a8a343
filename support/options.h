#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

/// Each option that a user can set, with its limits. Every front reads and checks values through
/// these, and every message names an option through them, so that it is in that front's words.
namespace cenote {

struct UserOption {
  /// What kind of value it takes, which decides how a front writes one.
  enum class Form { Number, Switch, Text, Character, Texts, Numbers, NamedText, NamedNumber };

  std::string_view key;     // from which a front derives its own name
  std::string_view member;  // the member or parameter by which a C++ caller sets it
  Form form = Form::Number;

  /// For a message: `--keep` on the command line, and `keep=` in Python.
  std::string name() const { return with_all({}); }
  // The same with a value, as a user would type it. A named value is its name, and then the value.
  std::string with(std::string_view text) const { return with_all({std::string(text)}); }
  std::string with(double number) const;
  std::string with_all(const std::vector<std::string>& values) const;

  /// "--chains takes `what`, not '`given`'".
  UserError refusal(std::string_view what, std::string_view given) const;
};

// Of each kind below, `parse` gives nothing for a bad text, `read` throws a UserError for one, and
// `require` throws it for a bad value. An option that is not set is within its limits.

struct WholeOption : UserOption {
  std::uint64_t least;
  std::uint64_t most;

  std::string takes() const;
  std::optional<std::uint64_t> parse(std::string_view text) const;
  std::uint64_t read(std::string_view text) const;
  void require(std::optional<std::uint64_t> value) const;
};

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

/// Its text may be `0.02`, `2%` or `1/50`.
struct NumberOption : UserOption {
  double above = -unbounded;
  double below = unbounded;

  std::string takes() const;
  std::optional<double> parse(std::string_view text) const;
  double read(std::string_view text) const;
  void require(std::optional<double> value) const;
};

struct ChoiceOption : UserOption {
  std::string_view choices;  // "a|b", in the order of their enumeration

  std::size_t position_of(std::string_view text) const;
  std::string name_at(std::size_t position) const;

  template <typename Enumeration>
  Enumeration read(std::string_view text) const {
    return static_cast<Enumeration>(position_of(text));
  }
};

/// Strict decimal: no sign, and 010 is ten.
std::optional<std::uint64_t> parse_whole(std::string_view text);

namespace option {

using enum UserOption::Form;

// Tables.
inline constexpr UserOption separator{"separator", "Dialect::separator", Character};
inline constexpr UserOption decimal{"decimal", "Dialect::decimal", Text};
inline constexpr WholeOption header_line{{"header_line", "Dialect::header_line"}, 1, UINT32_MAX};
inline constexpr UserOption encoding{"encoding", "Dialect::encoding", Text};
inline constexpr UserOption join{"join", "other", Text};
inline constexpr UserOption on{"on", "TableOptions::keys", Texts};
inline constexpr UserOption categorical{"categorical", "TableOptions::categorical", Texts};
inline constexpr UserOption numeric{"numeric", "TableOptions::numeric", Texts};
inline constexpr UserOption melt{"melt", "Melting::columns", Texts};
inline constexpr UserOption into{"into", "Melting::into", Texts};
inline constexpr UserOption drop_missing{"drop_missing", "MissingPolicy::drops_rows", Switch};
inline constexpr NumberOption fill_missing{{"fill_missing", "MissingPolicy::fill"}};
inline constexpr std::array of_tables{separator.key,   decimal.key,      header_line.key,
                                      encoding.key,    join.key,         on.key,
                                      categorical.key, numeric.key,      melt.key,
                                      into.key,        drop_missing.key, fill_missing.key};

// Models.
inline constexpr UserOption bind{"bind", "BindOptions::columns", NamedText};
inline constexpr UserOption ignore{"ignore", "BindOptions::ignored", Texts};
inline constexpr UserOption family{"family", "ModelFormula::family", Text};
inline constexpr UserOption prior{"prior", "overrides", Texts};
inline constexpr NumberOption set{{"set", "FitOptions::constants", NamedNumber}};
inline constexpr NumberOption given{{"given", "given", NamedNumber}};

// Fits.
inline constexpr std::uint64_t most_draws = 1'000'000;
inline constexpr ChoiceOption inference{{"method", "FitOptions::method", Text}, "nuts|variational"};
inline constexpr WholeOption chains{{"chains", "FitOptions::chains"}, 1, 512};
inline constexpr WholeOption draws{{"draws", "FitOptions::draws"}, 1, most_draws};
inline constexpr WholeOption warmup{{"warmup", "SamplerSettings::warmup"}, 0, most_draws};
inline constexpr WholeOption max_depth{{"max_depth", "SamplerSettings::max_depth"}, 1, 30};
inline constexpr NumberOption target_accept{
    {"target_accept", "SamplerSettings::target_acceptance"}, 0, 1};
inline constexpr WholeOption threads{{"threads", "threads"}, 1, 1024};
inline constexpr WholeOption seed{{"seed", "seed"}, 0, UINT64_MAX};
inline constexpr UserOption no_rewrite{"no_rewrite", "FitOptions::disabled_rewrites", Texts};
inline constexpr UserOption keep{"keep", "FitOptions::keep", Texts};
inline constexpr UserOption prior_only{"prior_only", "FitOptions::is_prior_only", Switch};
inline constexpr UserOption log_likelihood{"log_likelihood", "FitOptions::stores_log_likelihood",
                                           Switch};
inline constexpr UserOption output{"output", "output", Text};
inline constexpr UserOption resume{"resume", "FitOptions::resumes", Switch};
inline constexpr NumberOption checkpoint_every{
    {"checkpoint_every", "FitOptions::checkpoint_interval"}, 0};
inline constexpr ChoiceOption export_format{{"format", "format", Text}, "csv|stan"};

// Simulation and criticism.
inline constexpr WholeOption simulated_draws{{"draws", "SimulateOptions::draws"}, 1, most_draws};
inline constexpr WholeOption simulations{
    {"simulations", "CalibrateOptions::simulations"}, 10, most_draws};
inline constexpr UserOption priors{"priors", "PowerScalingOptions::priors", Texts};
inline constexpr NumberOption sensitivity_threshold{{"threshold", "PowerScalingOptions::threshold"},
                                                    0};
inline constexpr NumberOption vary{{"vary", "values"}};
inline constexpr UserOption pointwise{"pointwise", "pointwise_table", Switch};

// Evaluation.
inline constexpr NumberOption alpha{{"alpha", "EvaluateOptions::alphas", Numbers}, 0};
inline constexpr WholeOption repetitions{
    {"repetitions", "EvaluateOptions::repetitions"}, 1, 100'000};
inline constexpr UserOption test{"test", "EvaluateOptions::test", Text};
inline constexpr UserOption scores{"scores", "EvaluateOptions::scores", Text};
inline constexpr UserOption shard{"shard", "EvaluateOptions::shard", Text};

// Influences and decisions.
inline constexpr UserOption effect{"effect", "EffectOptions::effect", Text};
inline constexpr ChoiceOption kld{{"kld", "EffectOptions::estimator", Text},
                                  "normal-scores|hyperf"};
inline constexpr NumberOption informative{{"informative", "InfluenceThresholds::informative"}, 0};
inline constexpr NumberOption outlier{{"outlier", "InfluenceThresholds::outlier"}, 0};
inline constexpr NumberOption covered{{"covered", "CoverageThresholds::covered"}, 0};
inline constexpr NumberOption least_gain{{"least_gain", "CoverageThresholds::least_gain"}, 0, 1};
inline constexpr UserOption candidate{"candidate", "workload", Text};
inline constexpr UserOption from{"from", "ContrastOptions::from", NamedText};
inline constexpr UserOption to{"to", "ContrastOptions::to", NamedText};
inline constexpr NumberOption contrast_threshold{{"threshold", "ContrastOptions::threshold"}, -1};
inline constexpr UserOption by{"by", "by", Text};
inline constexpr WholeOption leaders{{"n", "BestOptions::count"}, 1, UINT32_MAX};
inline constexpr WholeOption suggestions{{"n", "count"}, 1, 1000};
inline constexpr UserOption subject_to{"subject_to", "subject_to", Text};
inline constexpr UserOption with_fits{"with", "BestOptions::others", Text};
inline constexpr UserOption minimize{"minimize", "Objective::minimises", Text};
inline constexpr UserOption maximize{"maximize", "Objective::minimises", Text};

// Measuring and tuning.
inline constexpr WholeOption batch{{"batch", "CampaignOptions::batch"}, 1, 1000};

// Fourier learning.
inline constexpr ChoiceOption method{{"method", "Options::method", Text}, "sparse|progressive"};
inline constexpr NumberOption error{{"error", "Options::error"}, 1e-6, 4};
inline constexpr NumberOption confidence{{"confidence", "Options::confidence"}, 0, 1};
inline constexpr NumberOption growth{{"growth", "Options::growth"}, 1};
inline constexpr WholeOption budget{{"budget", "Options::budget"}, 1, 100'000};
inline constexpr NumberOption range{{"range", "range", Numbers}};
inline constexpr UserOption whole{"whole", "TableColumns::is_whole", Switch};
inline constexpr UserOption emit_model{"emit_model", "to_pool", Text};
inline constexpr UserOption measure{"measure", "ProgramOptions::command", Text};
inline constexpr UserOption options{"options", "ProgramOptions::options", Texts};
inline constexpr UserOption valid{"valid", "valid", Text};
inline constexpr UserOption log{"log", "ProgramOptions::log", Text};
inline constexpr NumberOption time_limit{{"time_limit", "ProgramOptions::time_limit"}, 0};
inline constexpr WholeOption repeats{{"repeats", "ProgramOptions::repeats"}, 1, 1000};
inline constexpr UserOption retry_failed{"retry_failed", "ProgramOptions::retries_failures",
                                         Switch};

}  // namespace option
}  // namespace cenote
