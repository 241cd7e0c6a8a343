#include "workflow/sampling/mode_search.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "runtime/modes/scout.h"
#include "support/parallel.h"

namespace cenote {
namespace {

using Scouted = ModeSearch::Scouted;

/// A mode with less of the mass is left to chance.
constexpr double real_share = 0.01;

/// Chains from near the origin find a lone peak within this distance in every coordinate.
constexpr double within_reach = 8;

/// The saved element that best tells two modes apart, as it is or by its logarithm.
struct Border {
  std::size_t element = 0;
  double gap = 0;  // between the means, over the sum of the sds
  double threshold = 0;
  bool is_second_above = false;

  /// Two normals that are closer have a valley of under 3 nats.
  bool is_clear() const { return gap > 2.7; }
  bool is_on_second_side(double value) const { return (value > threshold) == is_second_above; }
};

Border border_between(const Scouted& first, const Scouted& second) {
  Border best;
  for (const auto scale : {&Scouted::elements, &Scouted::logarithms}) {
    for (std::size_t i = 0; i < first.elements.size(); ++i) {
      const Moments& a = (first.*scale)[i];
      const Moments& b = (second.*scale)[i];
      const double widths = std::sqrt(a.variance()) + std::sqrt(b.variance());
      const double distance = b.mean() - a.mean();
      if (widths > 0 && std::abs(distance) / widths > best.gap) {
        const double middle = a.mean() + distance * std::sqrt(a.variance()) / widths;
        best = {i, std::abs(distance) / widths,
                scale == &Scouted::logarithms ? std::exp(middle) : middle, distance > 0};
      }
    }
  }
  return best;
}

/// Whether a scout went over to a peak that is far from its own in some coordinate.
bool has_strayed(const Survey& survey, const Peak& own, const Peak& other) {
  constexpr double far_in_sds = 6;
  for (std::size_t i = 0; i < own.scale.size(); ++i) {
    const double way = other.point.position[i] - own.point.position[i];
    const auto is_past_halfway = [&](const Vector& position) {
      return (position[i] - own.point.position[i]) / way > 0.5;
    };
    if (std::abs(way) > far_in_sds * std::max(own.scale[i], other.scale[i]) &&
        std::ranges::any_of(survey.positions, is_past_halfway)) {
      return true;
    }
  }
  return false;
}

/// What a scout would find if the mode were normal.
Survey survey_by_laplace(const Peak& peak, Rng rng) {
  constexpr std::size_t draws = 100;
  Survey survey{std::vector(draws, peak.point.position),
                {peak.point.position, peak.scale},
                peak.log_mass - 0.5 * peak.scale.size()};
  for (Vector& position : survey.positions) {
    for (std::size_t i = 0; i < position.size(); ++i) {
      position[i] += peak.scale[i] * rng.normal();
    }
  }
  return survey;
}

/// A scout may leave a summit in a long step of its warm-up, which no chain would take back.
Survey survey_mode(Density& density, const std::vector<Peak>& peaks, std::size_t number,
                   const SearchSettings& settings) {
  const Peak& own = peaks[number];
  const std::uint64_t stream = first_scout_stream + number;
  Survey survey = scout(density, {own.point.position, own.scale}, settings.max_depth, settings.seed,
                        stream, settings.on_step);
  const bool is_lost = std::ranges::any_of(
      peaks, [&](const Peak& other) { return has_strayed(survey, own, other); });
  return is_lost && !std::isnan(own.log_mass)
             ? survey_by_laplace(own, Rng(settings.seed, Rng::Purpose::Sampling, stream))
             : survey;
}

Scouted scout_from(ModelDensity density, const std::vector<Peak>& peaks, std::size_t number,
                   const SearchSettings& settings) {
  const Survey survey = survey_mode(density, peaks, number, settings);
  Vector values(density.saved_size());
  Scouted scouted{{survey.end},
                  survey.log_mass,
                  std::vector<Moments>(values.size()),
                  std::vector<Moments>(values.size())};
  Rng rng(settings.seed, Rng::Purpose::Recovery, first_scout_stream + number);
  for (const Vector& position : survey.positions) {
    density.recover(position, rng, values);
    for (std::size_t i = 0; i < values.size(); ++i) {
      scouted.elements[i].add(values[i]);
      scouted.logarithms[i].add(std::log(values[i]));
    }
  }
  return scouted;
}

/// For each draw, the mode that it lies in: each in turn contests it with the winner so far.
std::vector<std::size_t> mode_of_each_draw(const std::vector<Scouted>& modes, const Draws& draws) {
  std::vector<std::size_t> winners(draws.chains() * draws.draws());
  for (std::size_t second = 1; second < modes.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      const Border border = border_between(modes[first], modes[second]);
      const std::vector<double> values = draws.read_elements(border.element, 1);
      for (std::size_t i = 0; i < winners.size(); ++i) {
        winners[i] =
            winners[i] == first && border.is_on_second_side(values[i]) ? second : winners[i];
      }
    }
  }
  return winners;
}

/// Random effects of a column in large units could leave no density at all.
ChainStart start_without_effects(const passes::Lowered& form) {
  ChainStart start;
  for (const ir::Expr part : form.position) {
    const bool is_moved = std::ranges::count(form.carry->moved, part) > 0;
    start.scale.insert(start.scale.end(), size_of(part->axes), is_moved ? 0.5 : 0);
  }
  start.position.resize(start.scale.size());
  return start;
}

/// In terms of the elements that tell the modes apart.
std::string place_of(const Scouted& mode, const std::vector<Scouted>& modes, const Draws& draws) {
  std::set<std::size_t> elements;
  for (std::size_t second = 1; second < modes.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      elements.insert(border_between(modes[first], modes[second]).element);
    }
  }
  std::string place;
  for (const std::size_t element : elements) {
    place += fmt::format("{}{} = {:.4g}", place.empty() ? "" : ", ",
                         element_name(draws.shapes(), element), mode.elements[element].mean());
  }
  return place;
}

}  // namespace

ModeSearch::ModeSearch(const ModelDensity& density, const Noise& noise,
                       const SearchSettings& settings) {
  // Swept effects are centred, so climbs would end in their funnels. Each block searches for
  // itself.
  if (density.form().carry) {
    modes_.push_back({.starts = {start_without_effects(density.form())}});
  }
  if (density.dimension() == 0 || density.form().is_swept()) {
    return;
  }
  const FoundPeaks found = find_peaks(density, noise, settings);
  exact_fit_ = found.exact_fit;
  if (density.form().program.has_fired(passes::rewrite::jump)) {
    explanations_ = find_explanations(density, noise, found.peaks, settings);
  }
  if (found.peaks.size() > 1) {
    std::vector<Scouted> scouted(found.peaks.size());
    parallel_for(scouted.size(), settings.threads, [&](std::size_t i) {
      scouted[i] = scout_from(density, found.peaks, i, settings);
    });
    keep_modes_with_mass(std::move(scouted));
  } else if (!found.peaks.empty() && !found.exact_fit) {
    const Peak& peak = found.peaks[0];
    const bool is_far = std::ranges::any_of(peak.point.position,
                                            [](double x) { return std::abs(x) > within_reach; });
    if (!found.origin_leads_up || (is_far && peak.is_summit)) {
      modes_.push_back({.starts = {ChainStart{peak.point.position, peak.scale}}});
    }
  }
}

/// Scouts from different peaks often end up in one mode. If they are only not told apart by any
/// one saved element, chains that start at each of their ends will disagree, and R-hat will say so.
void ModeSearch::keep_modes_with_mass(std::vector<Scouted> scouted) {
  std::erase_if(scouted, [](const Scouted& one) { return !std::isfinite(one.log_mass); });
  std::ranges::stable_sort(scouted, std::greater<>(), &Scouted::log_mass);
  double total = 0;
  for (Scouted& one : scouted) {
    one.share = modes_.empty() ? 1 : std::exp(one.log_mass - modes_[0].log_mass);
    const auto same = std::ranges::find_if(
        modes_, [&](const Scouted& heavier) { return !border_between(heavier, one).is_clear(); });
    if (same == modes_.end()) {
      total += one.share;
      modes_.push_back(std::move(one));
    } else if (one.share >= real_share) {
      same->starts.push_back(one.starts[0]);
    }
  }
  for (Scouted& mode : modes_) {
    mode.share /= total;
  }
  std::erase_if(modes_, [](const Scouted& mode) { return mode.share < real_share; });
}

/// By Sainte-Laguë's rule, under which more chains leave the earlier ones where they were.
std::optional<ChainStart> ModeSearch::start_of(std::size_t chain) const {
  if (modes_.empty()) {
    return std::nullopt;
  }
  Vector claims(modes_.size());
  std::vector<std::size_t> seats(modes_.size());
  std::size_t chosen = 0;
  for (std::size_t turn = 0; turn <= chain; ++turn) {
    for (std::size_t i = 0; i < modes_.size(); ++i) {
      claims[i] = modes_[i].share / (2.0 * seats[i] + 1);
    }
    chosen = std::ranges::max_element(claims) - claims.begin();
    ++seats[chosen];
  }
  const std::vector<ChainStart>& starts = modes_[chosen].starts;
  return starts[(seats[chosen] - 1) % starts.size()];
}

ModeReport ModeSearch::report(const Draws& draws) const {
  ModeReport report;
  if (modes_.size() < 2) {
    return report;
  }
  for (const Scouted& mode : modes_) {
    report.modes.push_back({place_of(mode, modes_, draws), mode.share});
  }
  const std::vector<std::size_t> of_draw = mode_of_each_draw(modes_, draws);
  for (std::size_t i = 0; i < of_draw.size(); ++i) {
    Mode& mode = report.modes[of_draw[i]];
    mode.drawn_share += 1.0 / of_draw.size();
    mode.entries += i % draws.draws() != 0 && of_draw[i] != of_draw[i - 1] ? 1 : 0;
  }
  return report;
}

}  // namespace cenote
