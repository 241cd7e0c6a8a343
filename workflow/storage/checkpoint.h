#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <optional>

#include "support/checksum.h"
#include "support/error.h"
#include "support/options.h"
#include "workflow/storage/spool.h"

namespace cenote {

/// The folder of the checkpoint of a fit that is to be written there.
std::filesystem::path checkpoint_of(const std::filesystem::path& output);

/// A folder from which a stopped run can go on: each chain's state, and its draws up to that state.
/// It is made only when there is something to save, so a short run never touches it. A chain's
/// calls come from one thread at a time.
class Checkpoint {
 public:
  /// All that the draws depend on but the seed, by what a user would call it.
  using Identity = std::map<std::string, std::string>;

  struct Run {
    Identity identity;
    std::map<std::string, std::string> names;  // for messages, of the parts that are options

    void add(const UserOption& option, std::string value);
  };

  /// `identify` is called at most once, and only if it is needed.
  Checkpoint(std::filesystem::path folder, std::size_t chains, double interval,
             std::function<Run()> identify);

  /// Of the run in a folder. Empty if there is none, or none that can be read.
  static Identity identity_in(const std::filesystem::path& folder);

  const std::filesystem::path& folder() const { return folder_; }

  /// Takes up the run in the folder, and returns its seed; or nothing if there is none. A run with
  /// another identity or seed is a UserError.
  std::optional<std::uint64_t> resume(std::optional<std::uint64_t> seed);
  /// Throws if the folder holds a long run, which this one would destroy.
  void begin(std::uint64_t seed);

  /// The state of a resumed chain, whose draws it puts in the spool; or nothing if it has none.
  std::optional<std::string> load(std::size_t chain, Spool& spool);

  /// Whether the run has become long enough to save at all.
  bool is_worth_saving() const { return is_ours_ || Clock::now() - start_ >= interval_; }
  bool is_due(std::size_t chain) const { return Clock::now() >= chains_[chain].due; }
  /// Whether the folder holds this run.
  bool is_ours() const { return is_ours_; }

  /// The chain's spool must be flushed.
  void save(std::size_t chain, const std::string& state, const Spool& spool);
  /// For a chain whose draws so far are void. Until it saves again it would start anew.
  void forget(std::size_t chain);
  /// For a run that has ended.
  void remove();

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  struct SavedChain {
    std::size_t draws = 0;
    Checksum of_draws;
    std::chrono::time_point<Clock, Seconds> due;
  };

  std::filesystem::path path_of(std::size_t chain, std::string_view ending) const;
  bool claim();
  void write_manifest();
  void empty_folder() const;
  void append_draws(std::size_t chain, const Spool& spool);
  UserError damaged(const std::filesystem::path& file) const;

  std::filesystem::path folder_;
  Seconds interval_;
  std::function<Run()> identify_;
  Identity identity_;
  std::uint64_t seed_ = 0;
  Clock::time_point start_ = Clock::now();
  double earlier_seconds_ = 0;
  std::vector<SavedChain> chains_;
  std::mutex manifest_mutex_;
  std::optional<FolderLock> lock_;
  std::atomic<bool> is_ours_ = false;
};

}  // namespace cenote
