
#include "analysis/criticism/calibrate.h"
#include "analysis/criticism/power_scaling.h"
#include "analysis/criticism/prior_sweep.h"
#include "analysis/decisions/best.h"
#include "analysis/decisions/contrast.h"
#include "analysis/decisions/suggest.h"
#include "analysis/effects/coverage.h"
#include "analysis/evaluation/evaluate.h"
#include "analysis/fourier/program.h"
#include "analysis/regressions/changes.h"
#include "analysis/regressions/gate.h"
#include "analysis/tuning/campaign.h"
#include "bindings.h"
#include "report/page.h"
#include "support/text.h"
#include "workflow/simulate/simulate.h"

namespace cenote::python {
namespace {

/// The value, or None if the text is none of the option's; then its keyword, and what it takes.
nb::tuple parse_option(const std::string& name, const std::string& text) {
  static const std::map<std::string, std::variant<WholeOption, NumberOption>> options{
      {"header_line", option::header_line},
      {"set", option::set},
      {"chains", option::chains},
      {"draws", option::draws},
      {"warmup", option::warmup},
      {"max_depth", option::max_depth},
      {"target_accept", option::target_accept},
      {"threads", option::threads},
      {"seed", option::seed},
      {"simulated_draws", option::simulated_draws},
      {"simulations", option::simulations},
      {"sensitivity_threshold", option::sensitivity_threshold},

      {"repetitions", option::repetitions},
      {"informative", option::informative},
      {"outlier", option::outlier},
      {"covered", option::covered},
      {"least_gain", option::least_gain},
      {"leaders", option::leaders},
      {"suggestions", option::suggestions},
      {"error", option::error},
      {"confidence", option::confidence},
      {"growth", option::growth},
      {"budget", option::budget},
      {"batch", option::batch},
      {"time_limit", option::time_limit},
      {"repeats", option::repeats},
      {"gate_probability", option::gate_probability},
      {"false_discoveries", option::false_discoveries},
  };
  return std::visit(
      [&](const auto& it) {
        return nb::make_tuple(it.parse(text), std::string(keyword_of(it)), it.takes());
      },
      options.at(name));
}

/// Those that stand in a signature.
nb::dict defaults() {
  nb::dict values;
  values["simulated_draws"] = SimulateOptions().draws;
  values["simulations"] = CalibrateOptions().simulations;
  values["sensitivity_threshold"] = PowerScalingOptions().threshold;
  values["contrast_threshold"] = ContrastOptions().threshold;
  values["alpha"] = EvaluateOptions().alphas;
  values["repetitions"] = EvaluateOptions().repetitions;
  values["scores"] = EvaluateOptions().scores.string();
  values["report"] = default_report_file;
  values["kld"] = option::kld.name_at(static_cast<std::size_t>(EffectOptions().estimator));
  values["informative"] = InfluenceThresholds().informative;
  values["outlier"] = InfluenceThresholds().outlier;
  values["covered"] = CoverageThresholds().covered;
  values["least_gain"] = CoverageThresholds().least_gain;
  values["least_change"] = SuiteOptions().threshold;
  values["gate_probability"] = GateOptions().probability;
  values["false_discoveries"] = ChangesOptions().false_discovery_rate;
  values["leaders"] = BestOptions().count;
  values["suggestions"] = default_suggestions;
  values["runs"] = tuning::CampaignOptions().budget;
  values["surrogate"] = tuning::default_model;
  values["time_limit"] = fourier::ProgramOptions().time_limit;
  values["repeats"] = fourier::ProgramOptions().repeats;
  return values;
}

}  // namespace

void bind_options(nb::module_& module) {
  nb::class_<BindOptions>(module, "BindOptions")
      .def(nb::init<std::map<std::string, std::string>, Notes>());
  nb::class_<SamplerSettings>(module, "SamplerSettings")
      .def_rw("warmup", &SamplerSettings::warmup)
      .def_rw("target_accept", &SamplerSettings::target_acceptance)
      .def_rw("max_depth", &SamplerSettings::max_depth);
  nb::class_<FitOptions>(module, "FitOptions")
      .def(nb::init<>())
      .def_static("of_evaluation", [] { return EvaluateOptions().fit; })
      .def_static("of_calibration", [] { return CalibrateOptions().fit; })
      .def_static("of_sweep", PriorSweeper::defaults)
      .def_rw("checkpoint_every", &FitOptions::checkpoint_interval)
      .def_rw("resume", &FitOptions::resumes)
      .def_rw("chains", &FitOptions::chains)
      .def_rw("draws", &FitOptions::draws)
      .def_rw("sampler", &FitOptions::sampler)
      .def_rw("threads", &FitOptions::threads)
      .def_rw("seed", &FitOptions::seed)
      .def("set_method",
           [](FitOptions& options, const std::string& name) {
             options.method = option::inference.read<Inference>(name);
           })
      .def_rw("constants", &FitOptions::constants)
      .def_rw("no_rewrite", &FitOptions::disabled_rewrites)
      .def_rw("keep", &FitOptions::keep)
      .def_rw("prior_only", &FitOptions::is_prior_only)
      .def_rw("for_arviz", &FitOptions::stores_checks)
      .def_rw("log_likelihood", &FitOptions::stores_log_likelihood);
  module.def("parse_option", parse_option);
  module.def("read_alphas", [](const std::string& list) { return read_alphas(list); });
  module.def("read_threshold", [](const std::string& text) { return read_threshold(text); });
  module.attr("table_options") = Notes(option::of_tables.begin(), option::of_tables.end());
  module.attr("export_formats") = split(option::export_format.choices, '|');
  module.attr("defaults") = defaults();
}

}  // namespace cenote::python
