#include "workflow/storage/checkpoint.h"

#include <algorithm>
#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/options.h"
#include "support/text.h"
#include "support/wording.h"

namespace cenote {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr int format_version = 1;
/// Of how files become tables. Release 0.1.0 wrote none, which is 1.
constexpr int reading_version = 2;
constexpr const char* manifest_name = "run.json";

/// Another run replaces a checkpoint of fewer seconds' work without asking.
constexpr double seconds_worth_keeping = 60;

/// A chain samples for at least this many times as long as it takes to save.
constexpr double sampling_for_each_saving = 30;

constexpr std::size_t doubles_a_copy = 1U << 17U;

struct Manifest {
  int format = 0;
  std::uint64_t seed = 0;
  double seconds = 0;
  Checkpoint::Identity identity;
  int reading = 1;
};

/// Its format is 0 if it is damaged.
Manifest read_manifest(const fs::path& file) {
  try {
    const json stored = json::parse(read_bytes(file));
    const int format = stored.at("format");
    return format == format_version ? Manifest{format, stored.at("seed"), stored.at("seconds"),
                                               stored.at("identity"), stored.value("reading", 1)}
                                    : Manifest{format};
  } catch (const json::exception&) {
    return {};
  }
}

/// Calls `take` with the first and the number of as many records at a time as fit a small buffer.
template <typename Take>
void for_each_stretch(std::size_t first, std::size_t end, std::size_t record_size,
                      const Take& take) {
  const std::size_t step = 1 + doubles_a_copy / record_size;
  std::vector<double> records;
  for (; first < end; first += step) {
    records.resize(std::min(step, end - first) * record_size);
    take(first, std::span(records));
  }
}

}  // namespace

/// The format spells it as the command's flag, whichever front writes it.
void Checkpoint::Run::add(const UserOption& option, std::string value) {
  std::string part = fmt::format("--{}", option.key);
  std::ranges::replace(part, '_', '-');
  identity[part] = std::move(value);
  names[part] = option.name();
}

Checkpoint::Checkpoint(fs::path folder, std::size_t chains, double interval,
                       std::function<Run()> identify)
    : folder_(std::move(folder)),
      interval_(interval),
      identify_(std::move(identify)),
      chains_(chains, {.due = start_ + interval_}) {}

fs::path checkpoint_of(const fs::path& output) { return output.string() + ".checkpoint"; }

Checkpoint::Identity Checkpoint::identity_in(const fs::path& folder) {
  std::error_code absent;
  return fs::exists(folder / manifest_name, absent) ? read_manifest(folder / manifest_name).identity
                                                    : Identity();
}

fs::path Checkpoint::path_of(std::size_t chain, std::string_view ending) const {
  return folder_ / fmt::format("{}.{}", chain + 1, ending);
}

UserError Checkpoint::damaged(const fs::path& file) const {
  return UserError(fmt::format(
      "{}: {} is damaged. Remove {} to start again.", option::resume.name(), quote(file.string()),
      file.filename() == manifest_name ? "its folder" : "that chain's .state file for the chain"));
}

std::optional<std::uint64_t> Checkpoint::resume(std::optional<std::uint64_t> seed) {
  std::error_code absent;
  if (!fs::exists(folder_ / manifest_name, absent)) {
    return std::nullopt;
  }
  const std::string place = option::resume.name() + ": the checkpoint " + quote(folder_.string());
  if (!lock_.emplace(folder_).is_held()) {
    throw UserError(place + " belongs to a run that is still going");
  }
  const Manifest manifest = read_manifest(folder_ / manifest_name);
  if (manifest.format == 0) {
    throw damaged(folder_ / manifest_name);
  }
  if (manifest.format != format_version) {
    throw UserError(
        fmt::format("{} has format {}; a newer Cenote can open it", place, manifest.format));
  }
  const Run run = identify_();
  identity_ = run.identity;
  std::vector<std::string> changes(seed && *seed != manifest.seed ? 1 : 0, option::seed.name());
  for (const auto& [part, value] : identity_) {
    if (!manifest.identity.contains(part) || manifest.identity.at(part) != value) {
      changes.push_back(run.names.contains(part) ? run.names.at(part) : part);
    }
  }
  if (manifest.reading < reading_version && std::ranges::count(changes, "the data") > 0) {
    throw UserError(fmt::format(
        "{} differs in {}. Release 0.1.0 made it, and read some files otherwise, above all those "
        "of benchmarking tools. If the {} and its files are that run's, it cannot go on: "
        "remove that folder and fit again.",
        place, join(changes, " and "), wording().request()));
  }
  if (!changes.empty()) {
    throw UserError(fmt::format(
        "{} is of another run, which differs in {}. Repeat that run's {}, or leave out {}.", place,
        join(changes, " and "), wording().request(), option::resume.name()));
  }
  earlier_seconds_ = manifest.seconds;
  is_ours_ = true;
  return seed_ = manifest.seed;
}

void Checkpoint::begin(std::uint64_t seed) {
  seed_ = seed;
  std::error_code absent;
  if (fs::exists(folder_, absent) && !fs::is_directory(folder_, absent)) {
    throw UserError(
        fmt::format("cannot keep a checkpoint in {}, which is a file", quote(folder_.string())));
  }
  if (absent) {
    throw WriteError(fmt::format("{}: {}", quote(folder_.string()), absent.message()));
  }
  if (!fs::exists(folder_ / manifest_name, absent)) {
    return;
  }
  if (const double seconds = read_manifest(folder_ / manifest_name).seconds;
      seconds >= seconds_worth_keeping) {
    throw UserError(
        fmt::format("{} holds {:.0f} s of a run that has not ended. Add {} to go on with it; or "
                    "choose another output, or remove that folder.",
                    quote(folder_.string()), seconds, option::resume.name()));
  }
}

/// A state's file has a line with its checksum; one with the number of draws and theirs; the state.
std::optional<std::string> Checkpoint::load(std::size_t chain, Spool& spool) {
  std::error_code absent;
  if (!is_ours_ || !fs::exists(path_of(chain, "state"), absent)) {
    return std::nullopt;
  }
  std::ifstream file(path_of(chain, "state"), std::ios::binary);
  std::string checksum;
  std::getline(file, checksum);
  const std::string rest(std::istreambuf_iterator<char>(file), {});
  if (checksum != fingerprint(rest)) {
    throw damaged(path_of(chain, "state"));
  }
  const std::vector<std::string> of_draws = split(rest.substr(0, rest.find('\n')), ' ');
  SavedChain& saved = chains_[chain];
  saved.draws = std::stoull(of_draws.at(0));
  std::ifstream draws(path_of(chain, "draws"), std::ios::binary);
  for_each_stretch(0, saved.draws, spool.record_size(),
                   [&](std::size_t, std::span<double> records) {
                     draws.read(reinterpret_cast<char*>(records.data()),
                                static_cast<std::streamsize>(records.size_bytes()));
                     saved.of_draws.add_bytes(std::as_bytes(records));
                     spool.append_records(chain, records);
                   });
  if (saved.of_draws.text() != of_draws.at(1)) {
    throw damaged(path_of(chain, "draws"));
  }
  return rest.substr(rest.find('\n') + 1);
}

/// Of two runs with one output at the same time, the second goes without.
bool Checkpoint::claim() {
  if (is_ours_) {
    return true;
  }
  std::error_code error;
  fs::create_directory(folder_, error);
  if (error) {
    throw WriteError(fmt::format("{}: {}", quote(folder_.string()), error.message()));
  }
  if (!lock_.emplace(folder_).is_held()) {
    return false;
  }
  empty_folder();
  identity_ = identify_().identity;
  is_ours_ = true;
  return true;
}

void Checkpoint::write_manifest() {
  const json manifest = {{"format", format_version},
                         {"reading", reading_version},
                         {"seed", seed_},
                         {"seconds", earlier_seconds_ + Seconds(Clock::now() - start_).count()},
                         {"identity", identity_}};
  TextFile file(folder_ / manifest_name);
  file.write(manifest.dump(1) + "\n");
  file.commit();
}

void Checkpoint::save(std::size_t chain, const std::string& state, const Spool& spool) {
  const Clock::time_point before = Clock::now();
  SavedChain& saved = chains_[chain];
  saved.due = before + interval_;
  {
    const std::scoped_lock lock(manifest_mutex_);
    if (!claim()) {
      return;
    }
    write_manifest();
  }
  append_draws(chain, spool);
  const std::string rest = fmt::format("{} {}\n", saved.draws, saved.of_draws.text()) + state;
  TextFile file(path_of(chain, "state"));
  file.write(fingerprint(rest) + "\n");
  file.write(rest);
  file.commit();
  saved.due = Clock::now() +
              std::max(interval_, Seconds(sampling_for_each_saving * (Clock::now() - before)));
}

/// They reach the disk before the state that counts them does.
void Checkpoint::append_draws(std::size_t chain, const Spool& spool) {
  SavedChain& saved = chains_[chain];
  DoublesFile file = DoublesFile::named(path_of(chain, "draws"));
  file.cut_to(saved.draws * spool.record_size());
  Checksum sum = saved.of_draws;
  for_each_stretch(saved.draws, spool.draws_of(chain), spool.record_size(),
                   [&](std::size_t first, std::span<double> records) {
                     spool.read_records(chain, first, records);
                     file.append(records);
                     sum.add_bytes(std::as_bytes(records));
                   });
  file.sync();
  saved.draws = spool.draws_of(chain);
  saved.of_draws = sum;
}

void Checkpoint::forget(std::size_t chain) {
  if (std::error_code absent; is_ours_) {
    fs::remove(path_of(chain, "state"), absent);
  }
  chains_[chain] = {.due = chains_[chain].due};
}

/// The manifest goes first, so that what a crash leaves is no run. A user's own files stay.
void Checkpoint::empty_folder() const {
  std::error_code absent;
  fs::remove(folder_ / manifest_name, absent);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, absent)) {
    const fs::path ending = entry.path().extension();
    if (ending == ".state" || ending == ".draws" ||
        entry.path().filename().string().starts_with(".cenote-")) {
      fs::remove(entry.path(), absent);
    }
  }
}

void Checkpoint::remove() {
  std::error_code ignored;
  if (is_ours_ || (fs::is_directory(folder_, ignored) && lock_.emplace(folder_).is_held())) {
    empty_folder();
    fs::remove(folder_, ignored);
  }
}

}  // namespace cenote
