#pragma once

#include <cstdint>
#include <filesystem>

#include "compiler/constants.h"
#include "compiler/rewrite_note.h"
#include "math/vectors.h"
#include "runtime/settings.h"
#include "workflow/model_data.h"
#include "workflow/storage/approximation.h"
#include "workflow/storage/modes.h"
#include "workflow/storage/spool.h"

namespace cenote {

struct ChainSeconds {
  double warmup = 0;
  double sampling = 0;
};

/// All that a fit was made from.
struct FitRecord {
  Model model;
  ModelData data;
  ConstantValues constants;
  std::uint64_t seed = 0;
  SamplerSettings sampler;
  std::vector<ir::RewriteNote> rewrites;
  bool is_prior_only = false;
  std::vector<ChainSeconds> seconds;
  bool is_partial = false;  // its run was interrupted

  double largest_rhat = 0;  // 0 if it cannot be judged
  ModeReport modes;
  std::optional<Approximation> approximation;  // unless the posterior was sampled

  /// Of a saved variable. A process may have only its inducing points.
  LabelledShape stored_shape(const std::string& name) const;
  /// The elements of its first subscript at which a process is stored; null if that is all.
  const Indices* inducing_points(const std::string& process) const;
  /// What anyone who opens it must know.
  std::vector<std::string> warnings() const;
  bool has_posterior() const { return !is_prior_only && !model.likelihoods.empty(); }
};

/// Draws with their model and data: all that predictions and analyses need of a fit.
class Posterior : public Draws {
 public:
  virtual const FitRecord& record() const = 0;

  /// Some draws of one variable, each whole. Draws are numbered through all the chains.
  virtual std::vector<double> read_draws(const LabelledShape& shape, std::size_t first,
                                         std::size_t count) const = 0;

  std::size_t all_draws() const { return chains() * draws(); }

  /// Of a saved variable. One that `--keep` left out is a UserError.
  const LabelledShape& shape(const std::string& name) const;
  /// The same as `read_draws`, by name. A parameter for missing cells has none if no cell was.
  std::vector<double> read_parameter(const std::string& name, std::size_t first,
                                     std::size_t count) const;
  std::size_t first_element(const std::string& name) const;
};

/// A fit as it is sampled, in files without a name in `folder`.
class SpooledPosterior : public Posterior {
 public:
  SpooledPosterior(FitRecord record, const std::filesystem::path& folder, std::size_t chains,
                   std::vector<LabelledShape> shapes)
      : record_(std::move(record)), spool_(folder, chains, std::move(shapes)) {}

  Spool& spool() { return spool_; }
  const Spool& spool() const { return spool_; }
  FitRecord& record() { return record_; }

  const FitRecord& record() const override { return record_; }
  std::size_t chains() const override { return spool_.chains(); }
  std::size_t draws() const override { return spool_.draws(); }
  const std::vector<LabelledShape>& shapes() const override { return spool_.shapes(); }
  std::vector<double> read_elements(std::size_t first, std::size_t count) const override {
    return spool_.read_elements(first, count);
  }
  std::vector<double> read_statistic(Statistic statistic) const override {
    return spool_.read_statistic(statistic);
  }
  std::vector<double> read_draws(const LabelledShape& shape, std::size_t first,
                                 std::size_t count) const override;

 private:
  FitRecord record_;
  Spool spool_;
};

}  // namespace cenote
