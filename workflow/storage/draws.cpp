#include "workflow/storage/draws.h"

#include "support/options.h"
#include "support/parallel.h"

namespace cenote {

std::string element_name(const std::vector<LabelledShape>& shapes, std::size_t element) {
  auto shape = shapes.begin();
  for (; element >= shape->size(); ++shape) {
    element -= shape->size();
  }
  return shape->element_name(element);
}

void for_each_element(const Draws& all, std::size_t threads,
                      const std::function<void(std::size_t, std::span<const double>)>& visit) {
  option::threads.require(threads);
  constexpr std::size_t draws_a_read = 1U << 23U;
  const std::size_t length = all.chains() * all.draws();
  const std::size_t elements = total_size(all.shapes());
  for (std::size_t first = 0, step = 1 + draws_a_read / length; first < elements; first += step) {
    const std::vector<double> block = all.read_elements(first, std::min(step, elements - first));
    parallel_for(block.size() / length, threads, [&](std::size_t i) {
      visit(first + i, std::span(block).subspan(i * length, length));
    });
  }
}

}  // namespace cenote
