#include "workflow/sampling/worker.h"

#include <sstream>

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

namespace cenote {

template <typename Archive>
std::string save_minimal(const Archive& /*archive*/, const Rng& rng) {
  return rng.state();
}

template <typename Archive>
void load_minimal(const Archive& /*archive*/, Rng& rng, const std::string& state) {
  rng.restore(state);
}

namespace {

/// This order, and that in each `serialize`, is the checkpoint's format.
template <typename Archive>
void transfer(Archive& archive, Worker& worker) {
  archive(worker.density, worker.chain, worker.recovery_rng, worker.goal, worker.transitions,
          worker.draws, worker.divergences, worker.seconds.warmup, worker.seconds.sampling);
}

}  // namespace

std::string Worker::state() {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive archive(bytes);
  transfer(archive, *this);
  archive(chain.health());
  return std::move(bytes).str();
}

void Worker::restore(const std::string& state) {
  std::istringstream bytes(state);
  cereal::BinaryInputArchive archive(bytes);
  transfer(archive, *this);
  if (bytes.peek() != std::istringstream::traits_type::eof()) {
    archive(chain.health());
  }
}

}  // namespace cenote
