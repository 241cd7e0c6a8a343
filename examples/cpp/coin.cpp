// Fits a coin, writes coin.nc, and prints the posterior mean of its chance.

#include <iostream>

#include "cenote/table/csv.h"
#include "cenote/workflow/fit.h"
#include "cenote/workflow/models.h"

int main() {
  try {
    const cenote::Model model =
        cenote::load_model({"coin", "data heads\np ~ beta(1, 1)\nheads ~ bernoulli(p)"});
    const cenote::Table table = cenote::parse_csv("heads\n1\n1\n0\n1", "tosses");
    const cenote::FitResult result =
        cenote::fit(cenote::BoundModel::of(model, table), {.seed = 1}, "coin.nc");
    std::cout << result.summary.elements[0].mean << "\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
