#pragma once

#include <filesystem>

#include "runtime/transition.h"
#include "support/files.h"
#include "workflow/storage/draws.h"

namespace cenote {

/// Draws on disk while they are sampled. Each chain has a file of its own, so threads need no lock,
/// and a draw is one record in it: the statistics, then the elements.
class Spool : public Draws {
 public:
  Spool(const std::filesystem::path& folder, std::size_t chains, std::vector<LabelledShape> shapes);

  void append(std::size_t chain, const TransitionStats& stats, std::span<const double> elements);
  /// A chain's draws can be read once it has been flushed.
  void flush(std::size_t chain);
  void discard(std::size_t chain);
  /// Whole records, after a flush.
  void append_records(std::size_t chain, std::span<const double> records);
  /// Leaves only these chains, and the first `draws` of each.
  void narrow_to(const std::vector<std::size_t>& chains, std::size_t draws);

  const std::filesystem::path& folder() const { return folder_; }
  std::size_t draws_of(std::size_t chain) const { return chains_[chain].records; }

  std::size_t chains() const override { return chains_.size(); }
  std::size_t draws() const override { return chains_[0].records; }
  const std::vector<LabelledShape>& shapes() const override { return shapes_; }
  std::vector<double> read_elements(std::size_t first, std::size_t count) const override {
    return read_fields(statistic_names.size() + first, count);
  }
  std::vector<double> read_statistic(Statistic statistic) const override {
    return read_fields(static_cast<std::size_t>(statistic), 1);
  }

  std::size_t record_size() const { return record_size_; }
  void read_records(std::size_t chain, std::size_t first, std::span<double> records) const {
    chains_[chain].file.read(first * record_size_, records);
  }

  /// Elements of one draw, from the `first`.
  void read_draw(std::size_t chain, std::size_t draw, std::size_t first,
                 std::span<double> elements) const {
    chains_[chain].file.read(draw * record_size_ + statistic_names.size() + first, elements);
  }

 private:
  struct ChainFile {
    DoublesFile file;
    std::vector<double> unwritten;
    std::size_t records = 0;
  };

  std::vector<double> read_fields(std::size_t first, std::size_t count) const;

  std::filesystem::path folder_;
  std::vector<LabelledShape> shapes_;
  std::size_t record_size_;
  std::vector<ChainFile> chains_;
};

}  // namespace cenote
