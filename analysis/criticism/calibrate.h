#pragma once

#include "workflow/fit.h"
#include "workflow/simulate/simulator.h"

/// Simulation-based calibration (Talts et al., 2018; Modrák et al., 2023): parameters are drawn
/// from the prior and data from them. If the fits are right, the truth's rank among their draws is
/// uniform.
namespace cenote {

struct CalibrateOptions {
  std::size_t simulations = 200;
  /// The chance that a sound model and sampler fail, over all quantities together.
  double level = 0.01;
  /// Its threads run fits side by side, and its progress counts fits.
  FitOptions fit{.chains = 2, .draws = 500, .seed = 1};
  /// What is put to the test.
  std::function<std::shared_ptr<const CompiledModel>(const Model&, const ModelData&,
                                                     const FitOptions&)>
      compiler = compile;
};

struct Calibration {
  struct Quantity {
    std::string name;
    double mean_rank;   // a half if the posterior is unbiased
    double coverage90;  // of the central interval
    double p_value;     // of uniform ranks, by Anderson and Darling's test
    bool has_failed;
  };

  std::vector<Quantity> quantities;  // each element of a parameter, then the log likelihood
  std::size_t fitted = 0;
  std::vector<std::string> notes;

  std::size_t failures() const;
};

/// The table gives the predictors, and its responses the transforms, which stay as they are.
Calibration calibrate(const BoundModel& design, const CalibrateOptions& options);

/// The steps of `calibrate`, for a caller that spreads the fits over processes.
class Calibrator {
 public:
  struct Trial {
    Vector ranks;  // of each saved element, then of the log likelihood; none if the fit was refused
    bool has_converged = false;
    std::string failure;
  };

  Calibrator(const BoundModel& design, CalibrateOptions options);
  Calibrator(const Calibrator&) = delete;  // the simulator refers to the record
  Calibrator& operator=(const Calibrator&) = delete;

  Trial perform(std::size_t simulation, FitOptions own) const;
  Calibration judge(std::vector<Trial> trials) const;

 private:
  BoundModel design_;
  CalibrateOptions options_;
  FitRecord record_;
  Simulator simulator_;
};

/// Accurate below 0.4, which is where it matters.
double p_value_of_uniform(Vector values);

}  // namespace cenote
