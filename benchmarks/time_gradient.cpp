// usage: time_gradient MODEL DATA.csv [REWRITE...]
// Prints the seconds of one gradient, with those rewrites off. With CENOTE_FIRST_GRADIENT set it
// stops after the first, so that the whole process can be timed, and prints the seconds from the
// bound table to machine code.

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include <fmt/format.h>

#include "compiler/compiled_model.h"
#include "math/vectors.h"
#include "runtime/diagnostics/diagnostics.h"
#include "table/read.h"
#include "workflow/bound_model.h"
#include "workflow/models.h"

namespace {

using Clock = std::chrono::steady_clock;

/// The median over batches of a fiftieth of a second each.
double seconds_a_gradient(cenote::Density& density, const cenote::Vector& position,
                          cenote::Vector& gradient) {
  std::vector<double> times(15);
  for (double& time : times) {
    const Clock::time_point start = Clock::now();
    std::size_t calls = 0;
    for (; Clock::now() - start < std::chrono::milliseconds(20); calls += 10) {
      for (int i = 0; i < 10; ++i) {
        density.log_density_gradient(position, gradient);
      }
    }
    time = std::chrono::duration<double>(Clock::now() - start).count() / calls;
  }
  return cenote::quantile(times, 0.5);
}

void run(const std::vector<std::string>& words) {
  const cenote::Model model = cenote::load_model(cenote::find_model(words.at(1)));
  const cenote::BoundModel bound = cenote::BoundModel::of(model, cenote::read_table(words.at(2)));
  cenote::FitOptions options;
  options.disabled_rewrites = {words.begin() + 3, words.end()};
  const Clock::time_point start = Clock::now();
  const auto compiled = bound.compiled(options);
  const std::chrono::duration<double> compiling = Clock::now() - start;
  cenote::ModelDensity density(compiled, bound.constants());

  cenote::Rng rng(1);
  cenote::Vector position(density.dimension());
  cenote::Vector gradient(density.dimension());
  std::ranges::generate(position, [&] { return 2 * rng.uniform() - 1; });
  density.log_density_gradient(position, gradient);
  const bool stops = std::getenv("CENOTE_FIRST_GRADIENT") != nullptr;
  fmt::print("{}\n", stops ? compiling.count() : seconds_a_gradient(density, position, gradient));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run({argv, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
