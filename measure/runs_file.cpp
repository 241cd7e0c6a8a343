#include "measure/runs_file.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/error.h"
#include "support/text.h"
#include "table/cells.h"
#include "table/read.h"
#include "table/runs.h"

namespace cenote::tuning {
namespace {

using Status = RunResult::Status;

constexpr std::array<const char*, 3> status_names{runs::ok, runs::timeout, runs::failed};

std::vector<std::string> columns_of(const Space& space) {
  std::vector<std::string> names = space.names();
  names.emplace_back(runs::status_column);
  std::ranges::copy(space.outcome_names(), std::back_inserter(names));
  names.insert(names.end(), {runs::limit_column, runs::message_column, runs::command_column,
                             runs::method_column});
  return names;
}

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    append_csv_text(line, cell);
    line += ',';
  }
  line.back() = '\n';
  return line;
}

std::string method_of(const Space& space) {
  std::string method = counted(space.settings, "setting");
  for (const Outcome& outcome : space.outcomes) {
    method += "; ";
    method += outcome.pattern ? "/" + printable(outcome.pattern->text()) + "/"
                              : Outcome::kind_names.at(static_cast<std::size_t>(outcome.kind));
  }
  return method;
}

std::string line_of(const Space& space, const Run& run) {
  const RunResult& result = run.result;
  std::vector<std::string> cells;
  for (const Value& value : space.values(run.configuration)) {
    cells.emplace_back(value.label);
  }
  cells.emplace_back(status_names.at(static_cast<std::size_t>(result.status)));
  for (std::size_t i = 0; i < space.outcomes.size(); ++i) {
    cells.push_back(result.outcomes.empty() ? "" : fmt::to_string(result.outcomes[i]));
  }
  cells.insert(
      cells.end(),
      {std::isinf(result.limit) ? "Inf" : fmt::to_string(result.limit), printable(result.message),
       printable(prepared_command_line(space, run.configuration)), method_of(space)});
  return csv_line(cells);
}

RunResult result_in(const Space& space, const Table& table, std::size_t row) {
  const auto* status = std::ranges::find(status_names, table.column(runs::status_column)[row]);
  if (status == status_names.end()) {
    throw UserError(table.place(row, runs::status_column) + ": a status is ok, timeout or failed");
  }
  RunResult result{static_cast<Status>(status - status_names.begin()),
                   {},
                   std::string(table.column(runs::message_column)[row]),
                   parse_number(table.column(runs::limit_column)[row]).value_or(HUGE_VAL)};
  for (std::size_t i = 0; result.status == Status::Ok && i < space.outcomes.size(); ++i) {
    const std::string& name = space.outcomes[i].name;
    if (std::isnan(result.outcomes.emplace_back(table.at(name).value(row)))) {
      throw UserError(table.place(row, name) + ": a run that is ok needs a number here");
    }
  }
  return result;
}

/// Those that were tried again. If nothing ever worked, the cause may be mended by now.
void forget_outdated_failures(std::vector<Run>& runs, bool forgets_all) {
  const auto has_failed = [](const Run& run) { return run.result.status == Status::Failed; };
  forgets_all = forgets_all || std::ranges::all_of(runs, has_failed);
  std::vector<Run> kept;
  std::set<Configuration> later;
  std::ranges::reverse(runs);
  for (Run& run : runs) {
    const bool is_latest = later.insert(run.configuration).second;
    if (!has_failed(run) || (is_latest && !forgets_all)) {
      kept.push_back(std::move(run));
    }
  }
  runs.assign(kept.rbegin(), kept.rend());
}

bool is_file_at(int descriptor, const std::filesystem::path& path) {
  struct stat held{};
  struct stat named{};
  return fstat(descriptor, &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

}  // namespace

RunsFile::RunsFile(const Space& space, std::filesystem::path path, bool retries_failures)
    : space_(space), path_(std::move(path)), retries_failures_(retries_failures) {
  std::error_code ignored;
  if (path_.extension() == ".gz" || path_ == "-" ||
      (exists(path_, ignored) && !is_regular_file(path_, ignored))) {
    throw UserError(quote(path_.string()) + " cannot hold the runs, which need a plain CSV file");
  }
  if (!exists(path_, ignored)) {
    return;
  }
  lock(0);
  text_ = read_bytes(path_);
  size_ = text_.size();
  if (size_ != file_size(path_, ignored)) {
    throw UserError(quote(path_.string()) + " is no table of runs; name another file");
  }
  try {
    read_rows();
  } catch (const UserError&) {
    // A full disk or a power cut may have cut the last line short.
    if (text_.ends_with('\n') || !text_.starts_with(csv_line(columns_of(space_)))) {
      throw;
    }
    is_cut_short_ = true;
    size_ = text_.rfind('\n') + 1;
    text_.resize(size_);
    read_rows();
    notes_.push_back(fmt::format("note: the last line of {} was cut short, and is left out.",
                                 printable(path_.string())));
  }
}

void RunsFile::lock(int flags) {
  constexpr mode_t for_all = 0666;
  descriptor_.emplace(::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | flags, for_all));
  if (descriptor_->number() < 0) {
    throw WriteError(fmt::format("{}: {}", quote(path_.string()), std::strerror(errno)));
  }
  if (flock(descriptor_->number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw UserError("another process is adding runs to " + quote(path_.string()));
  }
}

void RunsFile::read_rows() {
  runs_.clear();
  const std::string header = csv_line(columns_of(space_));
  if (text_.empty() || text_ == header) {
    return;
  }
  const std::string first_line = text_.substr(0, text_.find_first_of("\r\n"));
  const std::vector<std::string> columns = columns_of(space_);
  const bool has_commas = std::ranges::count(first_line, ',') + 1 >= std::ssize(columns);
  const Table table =
      has_commas ? parse_table(text_, path_.string(), {',', '.', 1, "utf-8"}) : Table();
  if (table.names() != columns) {
    throw UserError(fmt::format(
        "{} is no table of runs of {}, so nothing is added to it; name another file\n  its first "
        "line: {}\n  theirs:         {}",
        quote(path_.string()), printable(space_.origin), printable(characters(first_line, 0, 500)),
        printable(header.substr(0, header.size() - 1))));
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (std::optional<Run> run = run_in(table, row)) {
      runs_.push_back(std::move(*run));
    }
  }
  forget_outdated_failures(runs_, retries_failures_);
  if (runs_.size() < table.rows()) {
    notes_.push_back(fmt::format(
        "note: {} has {} with values that the space no longer has, or that failed and may now "
        "succeed. They stay, but do not count.",
        printable(path_.string()), counted(table.rows() - runs_.size(), "run")));
  }
}

std::optional<Run> RunsFile::run_in(const Table& table, std::size_t row) const {
  Run run{.result = result_in(space_, table, row)};
  bool is_between_points = false;  // as after a real range was changed
  for (const Variable& variable : space_.variables) {
    const std::string_view cell = table.column(variable.name())[row];
    std::optional<std::uint32_t> choice = variable.find(cell);
    is_between_points = is_between_points || !choice;
    choice = choice ? choice : variable.find_near(cell);
    if (!choice) {
      return std::nullopt;
    }
    run.configuration.push_back(*choice);
  }
  std::map<std::string, std::string> expected{{runs::method_column, method_of(space_)}};
  if (!is_between_points) {
    expected[runs::command_column] = printable(prepared_command_line(space_, run.configuration));
  }
  for (const auto& [column, now] : expected) {
    const std::string_view then = table.column(column)[row];
    if (then != now && run.result.status != Status::Ok) {
      return std::nullopt;
    }
    if (then != now) {
      throw UserError(fmt::format(
          "{}: {} has changed since this run, so new ones would not compare; name another file\n"
          "  then: {}\n  now:  {}",
          table.place(row, column), printable(space_.origin), printable(then), now));
    }
  }
  const bool has_more_time =
      run.result.status == Status::Timeout && run.result.limit < space_.timeout;
  return has_more_time ? std::nullopt : std::optional(run);
}

void RunsFile::open() {
  if (std::exchange(is_open_, true)) {
    return;
  }
  if (!descriptor_ && !path_.empty()) {
    lock(O_CREAT | O_EXCL);
  }
  if (is_cut_short_) {
    std::filesystem::resize_file(path_, size_);
  }
  append(text_.empty() ? csv_line(columns_of(space_))
                       : std::string(text_.ends_with('\n') ? "" : "\n"));
}

void RunsFile::add(const Run& run) {
  open();
  append(line_of(space_, run));
  runs_.push_back(run);
}

/// In one write, so that a kill leaves all of it or none.
void RunsFile::append(std::string_view text) {
  if (descriptor_) {
    const int file = descriptor_->number();
    if (!is_file_at(file, path_)) {
      throw UserError(quote(path_.string()) +
                      " was replaced or removed during the runs, so the last is not recorded; the "
                      "same command goes on from what it holds");
    }
    errno = ENOSPC;  // of a short write
    if (write(file, text.data(), text.size()) != std::ssize(text)) {
      const std::string cause = std::strerror(errno);
      std::error_code ignored;
      std::filesystem::resize_file(path_, size_, ignored);
      throw WriteError(fmt::format("{}: {}", quote(path_.string()), cause));
    }
  }
  size_ += text.size();
  text_ += text;
}

}  // namespace cenote::tuning
