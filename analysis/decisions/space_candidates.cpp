#include "analysis/decisions/space_candidates.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "analysis/decisions/candidates.h"
#include "measure/valid_space.h"
#include "support/text.h"
#include "workflow/complete_rows.h"

namespace cenote {
namespace {

using tuning::Configuration;

constexpr std::size_t most_taken_whole = 20'000;
constexpr std::size_t sample_size = 4000;

class SpaceCandidates {
 public:
  SpaceCandidates(const tuning::Space& space, std::vector<const Posterior*> fits,
                  std::uint64_t seed)
      : valid_(space), fits_(std::move(fits)), rng_(seed, Rng::Purpose::Candidates) {
    const std::size_t settings = valid_.settings().size();
    for (std::size_t setting = 0; setting < settings; ++setting) {
      const std::vector<Configuration>* all = valid_.all(setting);
      if (all != nullptr && all->size() * settings <= most_taken_whole) {
        add(*all);
        continue;
      }
      is_whole_ = false;
      for (std::size_t i = 0; i < std::max<std::size_t>(sample_size / settings, 20); ++i) {
        add({valid_.draw(setting, rng_)});
      }
    }
  }

  bool is_whole() const { return is_whole_; }

  /// Keeps the leaders alone, and adds their neighbours.
  void close_in_on(const Leaders& leaders) {
    std::vector<Configuration> centres;
    centres.reserve(leaders.leaders.size());
    for (const Leaders::Leader& leader : leaders.leaders) {
      centres.push_back(*std::next(
          kept_.begin(), static_cast<std::ptrdiff_t>(leaders.candidates.line(leader.row) - 1)));
    }
    kept_.clear();
    add(centres);
    for (const Configuration& centre : centres) {
      add(valid_.near(centre, 1 + sample_size / 2 / centres.size(), rng_));
    }
  }

  Table table() const {
    const tuning::Space& space = valid_.space();
    const std::string unseen = quote_all({unseen_.begin(), unseen_.end()}, 8);
    if (kept_.empty()) {
      throw UserError(fmt::format("each configuration of {} has a label that the fit never saw: {}",
                                  printable(space.origin), unseen));
    }
    Table table = space.table_of({kept_.begin(), kept_.end()});
    for (const Posterior* fit : fits_) {
      table = complete_new_rows(table, fit->record().model, fit->record().data);
    }
    if (!unseen_.empty()) {
      table.notes.push_back(
          fmt::format("warning: the fit never saw {}, so no candidate has that.", unseen));
    }
    if (!is_whole_) {
      table.notes.emplace_back(
          "note: the space is too large to take whole, so the candidates are a part of it.");
    }
    return table;
  }

 private:
  void add(const std::vector<Configuration>& configurations) {
    for (const Configuration& configuration : configurations) {
      if (std::ranges::all_of(fits_, [&](const Posterior* fit) {
            return knows(fit->record().data, configuration);
          })) {
        kept_.insert(configuration);
      }
    }
  }

  bool knows(const ModelData& data, const Configuration& configuration) {
    for (std::size_t i = 0; i < configuration.size(); ++i) {
      const tuning::Variable& variable = valid_.space().variables[i];
      const std::string_view label = variable.value(configuration[i]).label;
      const auto seen = data.text_columns.find(variable.name());
      if (seen != data.text_columns.end() && std::ranges::count(seen->second, label) == 0) {
        unseen_.insert(fmt::format("{}={}", variable.name(), label));
        return false;
      }
    }
    return true;
  }

  tuning::ValidSpace valid_;
  std::vector<const Posterior*> fits_;
  Rng rng_;
  std::set<Configuration> kept_;
  std::set<std::string> unseen_;
  bool is_whole_ = true;
};

std::vector<std::string> varied_settings(const tuning::Space& space) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < space.settings; ++i) {
    if (space.variables[i].choices().size() > 1) {
      names.push_back(space.variables[i].name());
    }
  }
  return names;
}

}  // namespace

Table candidates_in(const tuning::Space& space, const std::vector<const Posterior*>& fits,
                    std::uint64_t seed) {
  return SpaceCandidates(space, fits, seed).table();
}

ParetoFront pareto(const std::vector<const Posterior*>& fits, const tuning::Space& space,
                   const std::vector<Objective>& objectives, const std::string& by,
                   const PredictOptions& options) {
  Table candidates = candidates_in(space, fits, options.seed.value_or(0));
  const std::string grouping = grouping_among(varied_settings(space), by, candidates.notes);
  ParetoFront front = pareto(fits, candidates, objectives, grouping, options);
  add_new_notes(front.notes, candidates.notes);
  return front;
}

Leaders best(const Posterior& fit, const tuning::Space& space, BestOptions options) {
  constexpr int rounds = 8;
  constexpr std::size_t fewest_centres = 10;
  std::vector fits{&fit};
  std::ranges::copy(options.others, std::back_inserter(fits));
  SpaceCandidates candidates(space, fits, options.predict.seed.value_or(0));
  std::vector<std::string> notes;
  options.by = grouping_among(varied_settings(space), options.by, notes);
  BestOptions searching = options;
  searching.count = std::max(options.count, fewest_centres);
  searching.predict.enough_draws = 100;
  for (int round = 0; round < rounds && !candidates.is_whole(); ++round) {
    candidates.close_in_on(best(fit, candidates.table(), searching));
  }
  Table table = candidates.table();
  add_new_notes(notes, std::exchange(table.notes, {}));
  Leaders leaders = best(fit, table, options);
  leaders.notes.insert(leaders.notes.begin(), notes.begin(), notes.end());
  return leaders;
}

}  // namespace cenote
