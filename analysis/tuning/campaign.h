#pragma once

#include "analysis/tuning/search.h"

namespace cenote::tuning {

struct CampaignOptions {
  std::size_t budget = 100;  // rows of the table, with those that it has already
  std::uint64_t seed = 1;
  /// Without one, all runs are of the design that covers the space.
  std::optional<Goal> goal;
  std::string model = default_model;
  std::optional<std::size_t> batch;  // configurations between two fits
  std::optional<std::size_t> threads;
  bool retries_failures = false;
};

/// What tuning found.
struct Advice {
  std::vector<Recommendation> recommendations;
  Table configurations;  // a row for each, with the setting of `by` and the options
  std::string outcome;
  bool has_conditions = false;
  std::vector<std::string> commands;
  std::vector<std::string> notes;
};

/// Measures or tunes a space: it says what to run next, and is told the results. The table of runs
/// is its whole state.
class Campaign {
 public:
  using Tick = std::function<void()>;  // called often during long work, and may throw

  /// It checks all that it can, but writes nothing yet.
  Campaign(Space space, const std::filesystem::path& runs_file, CampaignOptions options);
  Campaign(const Campaign&) = delete;
  Campaign& operator=(const Campaign&) = delete;
  ~Campaign() = default;

  const Space& space() const { return space_; }
  RunsFile& file() { return file_; }
  std::size_t done() const { return file_.runs().size(); }

  /// Empty once the budget is spent, or nothing is left to measure.
  std::vector<Trial> next_batch(const Tick& tick);
  /// Runs the space's command until then. `on_run` follows each run.
  void run(const Tick& tick, const std::function<void(const Run&)>& on_run);

  /// On failures, and on a budget that was not spent.
  std::vector<std::string> notes() const;
  /// Throws a UserError if no run succeeded.
  void require_success() const;
  /// It needs a goal, and a run that succeeded.
  Advice advise(const Tick& tick);

 private:
  std::vector<Configuration> designed(const History& history, std::size_t count);
  std::vector<Configuration> chosen(const History& history, std::size_t most, const Tick& tick);
  Search search(const Tick& tick);
  void require_shared_configuration(const CheckedGoal& goal);
  std::size_t successes() const;

  Space space_;
  CampaignOptions options_;
  ValidSpace valid_;
  std::optional<CheckedGoal> goal_;
  Model model_;
  RunsFile file_;
};

}  // namespace cenote::tuning
