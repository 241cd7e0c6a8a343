#include "workflow/sampling/sampling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <limits>
#include <mutex>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "support/memory.h"
#include "support/options.h"
#include "support/parallel.h"
#include "support/text.h"

namespace cenote {
namespace {

constexpr std::size_t first_draws = 1000;
constexpr std::size_t most_draws = 8000;

/// That keeps the search for modes to a few percent of a usual fit.
constexpr std::size_t search_gradients_a_warmup_draw = 2;

/// What NUTS and the warm-up hold for each coordinate, beside three for each depth of a tree.
constexpr std::size_t doubles_a_coordinate = 50;

}  // namespace

Sampling::Sampling(const ModelDensity& density, const FitOptions& options,
                   SpooledPosterior& posterior, Checkpoint* checkpoint)
    : prototype_(density),
      options_(options),
      posterior_(posterior),
      spool_(posterior.spool()),
      checkpoint_(checkpoint),
      noise_(density.form(), posterior.record().constants),
      workers_(options.chains),
      first_goal_(options.draws.value_or(first_draws)) {
  require_room(first_goal_);
}

/// A resumed run searches again, and finds the same.
void Sampling::search_for_modes(std::size_t threads) {
  planned_ = options_.chains * (options_.sampler.warmup + first_goal_);
  search_.emplace(prototype_, noise_,
                  SearchSettings{posterior_.record().seed,
                                 search_gradients_a_warmup_draw * options_.sampler.warmup,
                                 options_.sampler.max_depth, threads, [&] { report_progress(); }});
}

void Sampling::report_progress() const {
  if (options_.on_progress) {
    options_.on_progress({done_, planned_, divergences_});
  }
}

void Sampling::resume_chains() {
  for (std::size_t number = 0; checkpoint_ != nullptr && number < workers_.size(); ++number) {
    if (const std::optional<std::string> state = checkpoint_->load(number, spool_)) {
      Worker& resumed = worker(number);
      resumed.restore(*state);
      first_goal_ = std::max(first_goal_, resumed.goal);
      done_ += resumed.transitions;
      divergences_ += resumed.divergences;
    }
  }
}

void Sampling::require_room(std::size_t draws) const {
  const auto chains = static_cast<double>(options_.chains);
  const auto record = static_cast<double>(spool_.record_size() * sizeof(double));
  const std::size_t sampler = prototype_.dimension() *
                              (doubles_a_coordinate + 3 * options_.sampler.max_depth) *
                              sizeof(double);
  require_memory(chains * (prototype_.own_bytes() + sampler + 2 * record) +
                     spool_.record_size() * sizeof(DrawSummary),
                 "sampling this model in " + counted(options_.chains, "chain"));
  // The draws are spooled, and then copied into the fit.
  std::error_code unknown;
  const auto available =
      static_cast<double>(std::filesystem::space(spool_.folder(), unknown).available);
  if (const double needed = 2 * chains * draws * record; !unknown && needed > available) {
    throw WriteError(fmt::format(
        "the draws in {}: they need {} there, and {} are free. Save fewer, with {} or {}.",
        quote(spool_.folder().string()), as_size(needed), as_size(available), option::draws.name(),
        option::keep.name()));
  }
}

Worker& Sampling::worker(std::size_t number) {
  if (!workers_[number]) {
    workers_[number] =
        std::make_unique<Worker>(prototype_, options_.sampler, posterior_.record().seed, number,
                                 search_->start_of(number), search_->explanations());
  }
  return *workers_[number];
}

FitResult Sampling::run() {
  const std::size_t threads = options_.threads.value_or(available_threads());
  search_for_modes(threads);
  resume_chains();
  for (std::size_t draws = first_goal_;; draws *= 2) {
    run_until(draws, threads);
    posterior_.record().modes = search_->report(posterior_);
    Summary summary = summarise(posterior_, threads);
    if (options_.draws || draws >= most_draws || summary.has_converged() ||
        !summary.may_converge_with(most_draws / draws)) {
      std::vector<std::size_t> all(workers_.size());
      std::iota(all.begin(), all.end(), 0);
      record_seconds(all);
      posterior_.record().largest_rhat =
          std::min(std::fmax(summary.largest_rhat(), 0), std::numeric_limits<double>::max());
      return {std::move(summary), posterior_.record().seed, notes()};
    }
  }
}

void Sampling::run_until(std::size_t draws, std::size_t threads) {
  planned_ = options_.chains * (options_.sampler.warmup + draws);
  std::mutex guard;
  std::deque<std::size_t> waiting(options_.chains);
  std::iota(waiting.begin(), waiting.end(), 0);
  // Chains share the threads in slices, so that all end together. On one thread each runs to its
  // end.
  const auto next_chain = [&](std::optional<std::size_t> unfinished) -> std::optional<std::size_t> {
    const std::scoped_lock lock(guard);
    if (unfinished) {
      waiting.insert(threads > 1 ? waiting.end() : waiting.begin(), *unfinished);
    }
    if (waiting.empty() || has_failed_) {
      return std::nullopt;
    }
    const std::size_t number = waiting.front();
    waiting.pop_front();
    return number;
  };
  parallel_for(std::min(threads, options_.chains), threads, [&](std::size_t /*thread*/) {
    try {
      for (std::optional<std::size_t> number = next_chain({}); number;) {
        number = next_chain(run_slice(*number, draws) ? std::nullopt : number);
      }
    } catch (...) {
      has_failed_ = true;
      throw;
    }
  });
}

bool Sampling::run_slice(std::size_t number, std::size_t draws) {
  constexpr std::size_t transitions_a_slice = 50;
  Worker& own = worker(number);
  own.goal = draws;
  std::vector<double> elements(total_size(spool_.shapes()));
  for (std::size_t i = 0; i < transitions_a_slice && own.draws < draws && !has_failed_; ++i) {
    take_transition(number, elements);
    report_progress();
    if (checkpoint_ != nullptr && checkpoint_->is_due(number)) {
      save(number);
    }
  }
  if (own.draws < draws) {
    return false;
  }
  spool_.flush(number);
  if (!has_failed_ && checkpoint_ != nullptr && checkpoint_->is_worth_saving()) {
    save(number);
  }
  return true;
}

/// At ever longer intervals: a chain that falls towards no noise gets there soon, and stays.
void Sampling::require_noise(Worker& own) const {
  constexpr std::size_t first_check = 32;
  constexpr double level_but_for_rounding = -0.01;
  if (own.transitions < first_check || !std::has_single_bit(own.transitions)) {
    return;
  }
  const auto exact = noise_.exact_fit(own.density, own.chain.state().point.position);
  if (exact && exact->gain > level_but_for_rounding) {
    throw NoiseVanishes(*exact);
  }
}

void Sampling::take_transition(std::size_t number, std::span<double> elements) {
  Worker& own = worker(number);
  const bool is_kept = !own.chain.is_warming_up();
  const auto start = std::chrono::steady_clock::now();
  const TransitionStats stats = own.chain.advance();
  (is_kept ? own.seconds.sampling : own.seconds.warmup) +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ++own.transitions;
  ++done_;
  require_noise(own);
  if (is_kept && own.chain.is_warming_up()) {
    discard_draws(number);
  } else if (is_kept) {
    own.density.recover(own.chain.state().point.position, own.recovery_rng, elements);
    spool_.append(number, stats, elements);
    ++own.draws;
    if (stats.diverged) {
      ++divergences_;
      ++own.divergences;
    }
  }
}

/// The chain's progress goes back to the start too.
void Sampling::discard_draws(std::size_t number) {
  Worker& own = worker(number);
  if (checkpoint_ != nullptr) {
    checkpoint_->forget(number);
  }
  spool_.discard(number);
  own.draws = 0;
  done_ -= std::exchange(own.transitions, 0);
  divergences_ -= std::exchange(own.divergences, 0);
}

void Sampling::save(std::size_t number) {
  spool_.flush(number);
  checkpoint_->save(number, worker(number).state(), spool_);
}

void Sampling::salvage() {
  std::vector<std::size_t> chains;
  for (std::size_t number = 0; number < workers_.size(); ++number) {
    spool_.flush(number);
    if (spool_.draws_of(number) > 0) {
      chains.push_back(number);
    }
  }
  const bool saves = checkpoint_ != nullptr && (!chains.empty() || checkpoint_->is_worth_saving());
  for (std::size_t number = 0; saves && number < workers_.size(); ++number) {
    if (workers_[number]) {
      save(number);
    }
  }
  std::size_t length = 0;
  std::size_t most = 0;
  for (const std::size_t shortest : chains) {
    const std::size_t draws = spool_.draws_of(shortest);
    const std::size_t all = draws * std::ranges::count_if(chains, [&](std::size_t chain) {
                              return spool_.draws_of(chain) >= draws;
                            });
    if (all > most) {
      std::tie(most, length) = std::pair(all, draws);
    }
  }
  std::erase_if(chains, [&](std::size_t chain) { return spool_.draws_of(chain) < length; });
  spool_.narrow_to(chains, length);
  record_seconds(chains);
  posterior_.record().is_partial = true;
}

void Sampling::record_seconds(const std::vector<std::size_t>& chains) {
  for (const std::size_t chain : chains) {
    posterior_.record().seconds.push_back(workers_[chain]->seconds);
  }
}

std::vector<std::string> Sampling::notes() const {
  std::vector<std::string> lines;
  if (const std::optional<ExactFit>& exact = search_->exact_fit()) {
    lines.push_back(fmt::format(
        "note: strictly, the noise of {} has no lower bound: the model can fit some rows exactly, "
        "as with tied values. The chains stayed away from that. To rule it out, give the scale a "
        "floor at the measurements' resolution, as in hypot(SCALE, RESOLUTION).",
        quote(exact->likelihood->name)));
  }
  for (std::size_t number = 0; number < workers_.size(); ++number) {
    if (workers_[number]->chain.repeated_warmups() > 0) {
      lines.push_back(
          fmt::format("note: chain {} of {} kept diverging or refusing its steps after its "
                      "warm-up, so it dropped those draws and warmed up again; the posterior may "
                      "have a second mode or a funnel.",
                      number + 1, workers_.size()));
    }
  }
  return lines;
}

}  // namespace cenote
