#include "workflow/storage/spool.h"

#include <algorithm>

namespace cenote {
namespace {

constexpr std::size_t doubles_a_flush = 1U << 14U;

/// Reading this many doubles too many is cheaper than another system call.
constexpr std::size_t doubles_a_call = 512;

/// As many records at a time as fill a cache line of each element's draws, and a few lines more.
constexpr std::size_t records_a_read = 32;

}  // namespace

Spool::Spool(const std::filesystem::path& folder, std::size_t chains,
             std::vector<LabelledShape> shapes)
    : folder_(folder),
      shapes_(std::move(shapes)),
      record_size_(statistic_names.size() + total_size(shapes_)) {
  for (std::size_t chain = 0; chain < chains; ++chain) {
    chains_.push_back({DoublesFile::scratch(folder)});
  }
}

void Spool::append(std::size_t chain, const TransitionStats& stats,
                   std::span<const double> elements) {
  std::vector<double>& unwritten = chains_[chain].unwritten;
  unwritten.insert(unwritten.end(),
                   {stats.log_density, stats.acceptance_rate, stats.step_size,
                    static_cast<double>(stats.tree_depth), static_cast<double>(stats.steps),
                    stats.diverged ? 1.0 : 0.0, stats.energy,
                    static_cast<double>(stats.divided_steps), stats.was_irreversible ? 1.0 : 0.0});
  unwritten.insert(unwritten.end(), elements.begin(), elements.end());
  if (unwritten.size() >= doubles_a_flush) {
    flush(chain);
  }
}

void Spool::append_records(std::size_t chain, std::span<const double> records) {
  chains_[chain].file.append(records);
  chains_[chain].records += records.size() / record_size_;
}

void Spool::flush(std::size_t chain) {
  append_records(chain, chains_[chain].unwritten);
  chains_[chain].unwritten.clear();
}

void Spool::narrow_to(const std::vector<std::size_t>& chains, std::size_t draws) {
  std::vector<ChainFile> kept;
  kept.reserve(chains.size());
  for (const std::size_t chain : chains) {
    kept.push_back({std::move(chains_[chain].file), {}, draws});
  }
  chains_ = std::move(kept);
}

void Spool::discard(std::size_t chain) {
  ChainFile& spool = chains_[chain];
  spool.file.cut_to(0);
  spool.records = 0;
  spool.unwritten.clear();
}

std::vector<double> Spool::read_fields(std::size_t first, std::size_t count) const {
  const bool reads_whole_records = record_size_ <= count + doubles_a_call;
  const std::size_t stride = reads_whole_records ? record_size_ : count;
  std::vector<double> fields(count * chains() * draws());
  std::vector<double> records(records_a_read * stride);
  for (std::size_t chain = 0; chain < chains(); ++chain) {
    for (std::size_t draw = 0; draw < draws(); draw += records_a_read) {
      const std::size_t taken = std::min(records_a_read, draws() - draw);
      const std::size_t step = reads_whole_records ? taken : 1;
      for (std::size_t i = 0; i < taken; i += step) {
        chains_[chain].file.read(
            (draw + i) * record_size_ + first,
            std::span(records).subspan(i * stride, (step - 1) * stride + count));
      }
      for (std::size_t field = 0; field < count; ++field) {
        for (std::size_t i = 0; i < taken; ++i) {
          fields[(field * chains() + chain) * draws() + draw + i] = records[i * stride + field];
        }
      }
    }
  }
  return fields;
}

}  // namespace cenote
