#include "analysis/tuning/campaign.h"

#include <algorithm>

#include <fmt/format.h>

#include "analysis/evaluation/learner.h"
#include "measure/design.h"
#include "support/options.h"
#include "support/text.h"
#include "table/rearrange.h"
#include "workflow/models.h"

namespace cenote::tuning {
namespace {

constexpr std::size_t fewest_successes_to_fit = 4;

std::size_t rounded_up(std::size_t count, std::size_t divisor) {
  return (count + divisor - 1) / divisor;
}

std::string command_to_copy(const Space& space, const Configuration& configuration) {
  const std::string command = command_line(space, configuration);
  return is_same_file(space.folder, ".")
             ? command
             : fmt::format("(cd {} && {})", shell_word(space.folder.string()), command);
}

std::vector<std::string> warnings_on(const Space& space, const Recommendation& it,
                                     const std::string& where) {
  std::vector<std::string> notes;
  if (it.has_broken_a_condition || it.probability_holds < 0.5) {
    notes.push_back(fmt::format("warning: no configuration that was run{} is likely to meet {}.",
                                where, option::subject_to.name()));
  }
  if (it.unmeasured > 0) {
    notes.push_back(
        fmt::format("note: the best was not run in {}{}, so its figures there are predictions.",
                    counted(it.unmeasured, "setting"), where));
  }
  if (!it.gain) {
    notes.push_back(fmt::format(
        "note: there is no gain to give{}, since the default is not valid or did not succeed; "
        "[defaults] in {} sets it.",
        where, printable(space.origin)));
  }
  return notes;
}

}  // namespace

Campaign::Campaign(Space space, const std::filesystem::path& runs_file, CampaignOptions options)
    : space_(std::move(space)),
      options_(std::move(options)),
      valid_(space_),
      file_(space_, runs_file, options_.retries_failures) {
  option::budget.require(options_.budget);
  option::batch.require(options_.batch);
  option::threads.require(options_.threads);
  if (options_.goal) {
    require_shared_configuration(goal_.emplace(*options_.goal, valid_));
    model_ = Learner::of(options_.model, open_model(options_.model)).model;
    Surrogate::require_bindable(space_, model_, goal_->objective, designed({}, 50));
  }
}

void Campaign::require_shared_configuration(const CheckedGoal& goal) {
  constexpr int most_tries = 2000;
  Rng rng(0);
  for (const std::vector<std::size_t>& settings : goal.groups) {
    Contest contest(valid_, settings);
    for (int tries = 0; contest.contenders().empty(); ++tries) {
      if (tries == most_tries) {
        throw UserError(fmt::format(
            "{}: hardly any configuration is valid in every setting; {} gives each its own",
            printable(space_.origin), option::by.name()));
      }
      contest.enter(valid_.draw(settings[tries % settings.size()], rng));
    }
  }
}

std::size_t Campaign::successes() const {
  return std::ranges::count(file_.runs(), RunResult::Status::Ok,
                            [](const Run& run) { return run.result.status; });
}

/// The design does not depend on the table, so a run that was stopped goes on with the same one.
std::vector<Configuration> Campaign::designed(const History& history, std::size_t count) {
  std::vector<Configuration> batch;
  std::set<Configuration> taken;
  const auto take = [&](const Configuration& it) {
    if (batch.size() < count && !history.contains(it) && taken.insert(it).second) {
      batch.push_back(it);
    }
  };
  // Tuning compares with the default, in as many settings as a quarter of its design allows.
  for (std::size_t i = 0;
       goal_ && i < std::min(valid_.settings().size(), (history.size() + count + 3) / 4); ++i) {
    const Configuration usual = space_.in_setting_of(valid_.settings()[i], space_.defaults);
    if (valid_.contains(usual)) {
      take(usual);
    }
  }
  Design design(valid_, options_.seed);
  for (std::optional<Configuration> next; batch.size() < count && (next = design.next());) {
    take(*next);
  }
  return batch;
}

Search Campaign::search(const Tick& tick) {
  FitOptions fitting{.threads = options_.threads, .seed = options_.seed};
  fitting.draws = Surrogate::draws;
  fitting.on_progress = [tick](const Progress&) { tick(); };
  return {valid_, goal_.value(), model_, file_.runs(), fitting};
}

/// A quarter of the budget covers the space. Each batch then adds a tenth to what is known.
std::vector<Configuration> Campaign::chosen(const History& history, std::size_t most,
                                            const Tick& tick) {
  const std::size_t known = history.size();
  const std::size_t covering =
      std::max({(known + most) / 4, 2 * valid_.settings().size(), 2 * fewest_successes_to_fit});
  if (known < covering || successes() < fewest_successes_to_fit * space_.repeats) {
    return designed(history,
                    std::min(most, known < covering ? covering - known : fewest_successes_to_fit));
  }
  const std::size_t size = options_.batch.value_or(std::max<std::size_t>(known / 10, 1));
  // The last batch is kept for completing the leaders in the settings that they share.
  std::size_t kept = 0;
  for (const std::vector<std::size_t>& settings : goal_.value().groups) {
    kept += settings.size() - 1;
  }
  const bool is_last = most <= kept;
  std::vector<Configuration> batch =
      search(tick).choose(is_last ? most : std::min(size, most - kept), is_last);
  return batch.empty() ? designed(history, std::min(size, most)) : batch;
}

std::vector<Trial> Campaign::next_batch(const Tick& tick) {
  const History history = history_of(file_.runs());
  std::size_t left = options_.budget - std::min(done(), options_.budget);
  std::vector<Trial> trials;
  const auto add = [&](const Configuration& configuration, std::size_t runs) {
    if (runs = std::min(runs, left); runs > 0) {
      trials.push_back({configuration, runs});
      left -= runs;
    }
  };
  for (const auto& [configuration, tally] : history) {
    if (tally.failures == 0 && tally.successes < space_.repeats && valid_.contains(configuration)) {
      add(configuration, space_.repeats - tally.successes);
    }
  }
  if (const std::size_t most = rounded_up(left, space_.repeats); most > 0) {
    std::vector<Configuration> batch =
        goal_ ? chosen(history, most, tick) : designed(history, most);
    Rng(options_.seed, Rng::Purpose::Splits, done()).shuffle(batch);
    for (const Configuration& configuration : batch) {
      add(configuration, space_.repeats);
    }
  }
  return trials;
}

void Campaign::run(const Tick& tick, const std::function<void(const Run&)>& on_run) {
  require_command(space_);
  file_.open();
  for (std::vector<Trial> batch; !(batch = next_batch(tick)).empty();) {
    for (const Trial& trial : batch) {
      run_trial(space_, trial, tick, [&](const RunResult& result) {
        file_.add({trial.configuration, result});
        on_run(file_.runs().back());
      });
    }
  }
}

std::vector<std::string> Campaign::notes() const {
  std::vector<std::string> notes;
  for (const auto status : {RunResult::Status::Timeout, RunResult::Status::Failed}) {
    const auto has_it = [&](const Run& run) { return run.result.status == status; };
    const auto first = std::ranges::find_if(file_.runs(), has_it);
    if (first != file_.runs().end()) {
      notes.push_back(fmt::format(
          "warning: {} of {} {}. The first was {}: {}", std::ranges::count_if(file_.runs(), has_it),
          counted(done(), "run"), status == RunResult::Status::Failed ? "failed" : "timed out",
          quote(space_.describe(first->configuration)), printable(first->result.message)));
    }
  }
  if (done() < options_.budget) {
    notes.push_back(
        fmt::format("note: no configuration is left to measure after {}; `repeats` runs each more "
                    "often, and {} those that failed.",
                    counted(done(), "run"), option::retry_failed.name()));
  }
  return notes;
}

void Campaign::require_success() const {
  if (successes() == 0) {
    throw UserError("no run succeeded");
  }
}

Advice Campaign::advise(const Tick& tick) {
  const CheckedGoal& goal = goal_.value();
  Advice advice{.outcome = space_.outcomes[goal.objective].name,
                .has_conditions = !goal.conditions.empty()};
  require_success();
  advice.recommendations = search(tick).recommend();
  if (advice.recommendations.empty()) {
    throw UserError(
        fmt::format("each configuration that succeeded has also failed, so none is best. If some "
                    "setting always fails, leave it out, or tune with {}",
                    option::by.name()));
  }
  std::vector<Configuration> rows;
  for (const Recommendation& it : advice.recommendations) {
    const Configuration& first = rows.emplace_back(it.configurations[0]);
    advice.commands.push_back(command_to_copy(space_, first));
    const std::string where =
        goal.by ? " for " + quote(space_.variables[*goal.by].value(first[*goal.by]).label) : "";
    std::ranges::copy(warnings_on(space_, it, where), std::back_inserter(advice.notes));
  }
  if (rows.size() < goal.groups.size()) {
    advice.notes.push_back(fmt::format("warning: {} had no run that succeeded.",
                                       counted(goal.groups.size() - rows.size(), "setting")));
  }
  std::vector<std::string> shared = space_.names();
  shared.resize(space_.settings);
  std::erase(shared, options_.goal.value().by);
  advice.configurations = without_columns(space_.table_of(rows), shared);
  return advice;
}

}  // namespace cenote::tuning
