#pragma once

#include "workflow/fit_options.h"
#include "workflow/fit_result.h"
#include "workflow/sampling/mode_search.h"
#include "workflow/sampling/worker.h"
#include "workflow/storage/checkpoint.h"

namespace cenote {

/// A chain found that the model fits some rows exactly, so that there is no posterior to sample.
class NoiseVanishes : public std::runtime_error {
 public:
  explicit NoiseVanishes(const ExactFit& found)
      : std::runtime_error("the noise has no lower bound"), fit(found) {}

  ExactFit fit;
};

/// The chains of one fit. Each can be taken further, on any thread.
class Sampling {
 public:
  /// The chains of a checkpoint that was resumed go on from there. It may be null.
  Sampling(const ModelDensity& density, const FitOptions& options, SpooledPosterior& posterior,
           Checkpoint* checkpoint);

  /// Until there are the draws asked for, or enough.
  FitResult run();

  /// After Interrupted: saves the chains, and leaves in the posterior the most draws that are of
  /// equally long chains. There may be none.
  void salvage();

 private:
  Worker& worker(std::size_t number);
  void require_room(std::size_t draws) const;
  void search_for_modes(std::size_t threads);
  void resume_chains();
  void report_progress() const;
  void require_noise(Worker& own) const;
  void run_until(std::size_t draws, std::size_t threads);
  /// Returns whether the chain has its draws.
  bool run_slice(std::size_t number, std::size_t draws);
  void take_transition(std::size_t number, std::span<double> elements);
  void discard_draws(std::size_t number);
  void save(std::size_t number);
  void record_seconds(const std::vector<std::size_t>& chains);
  std::vector<std::string> notes() const;

  const ModelDensity& prototype_;
  const FitOptions& options_;
  SpooledPosterior& posterior_;
  Spool& spool_;
  Checkpoint* checkpoint_;
  Noise noise_;
  std::optional<ModeSearch> search_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::size_t first_goal_;
  std::size_t planned_ = 0;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<std::size_t> divergences_ = 0;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace cenote
