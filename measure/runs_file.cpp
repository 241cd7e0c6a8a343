#include "measure/runs_file.h"

#include <algorithm>
#include <array>
#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "support/error.h"
#include "support/text.h"
#include "table/cells.h"
#include "table/read.h"
#include "table/runs.h"

namespace cenote::tuning {
namespace {

constexpr std::array<const char*, 3> status_names{runs::ok, runs::timeout, runs::failed};

std::vector<std::string> columns_of(const Space& space) {
  std::vector<std::string> names = space.names();
  names.emplace_back(runs::status_column);
  std::ranges::copy(space.outcome_names(), std::back_inserter(names));
  names.insert(names.end(), {runs::limit_column, runs::message_column, runs::command_column});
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
  cells.insert(cells.end(),
               {std::isinf(result.limit) ? "Inf" : fmt::to_string(result.limit),
                printable(result.message), printable(command_line(space, run.configuration))});
  return csv_line(cells);
}

}  // namespace

RunsFile::RunsFile(const Space& space, std::filesystem::path path)
    : space_(space), path_(std::move(path)) {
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
  const Table table = parse_table(text_, path_.string(), {',', '.', 1, "utf-8"});
  if (table.names() != columns_of(space_)) {
    throw UserError(fmt::format(
        "{} is no table of runs of {}, so nothing is added to it; name another file\nIts first "
        "line would be {}",
        quote(path_.string()), printable(space_.origin), printable(trim(header))));
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (std::optional<Run> run = run_in(table, row)) {
      runs_.push_back(std::move(*run));
    }
  }
  // If nothing ever worked, the cause lay outside the space, and may be mended by now.
  if (std::ranges::all_of(
          runs_, [](const Run& run) { return run.result.status == RunResult::Status::Failed; })) {
    runs_.clear();
  }
  if (runs_.size() < table.rows()) {
    notes_.push_back(fmt::format(
        "note: {} has {} with values that the space no longer has, or that failed and may now "
        "succeed. They stay, but do not count.",
        printable(path_.string()), counted(table.rows() - runs_.size(), "run")));
  }
}

std::optional<Run> RunsFile::run_in(const Table& table, std::size_t row) const {
  Run run;
  for (const Variable& variable : space_.variables) {
    const std::optional<std::uint32_t> choice = variable.find(table.column(variable.name())[row]);
    if (!choice) {
      return std::nullopt;
    }
    run.configuration.push_back(*choice);
  }
  const auto cell = [&](const std::string& name) { return std::string(table.column(name)[row]); };
  const auto* status = std::ranges::find(status_names, cell(runs::status_column));
  if (status == status_names.end()) {
    throw UserError(table.place(row, runs::status_column) + ": a status is ok, timeout or failed");
  }
  run.result = {static_cast<RunResult::Status>(status - status_names.begin()),
                {},
                cell(runs::message_column),
                parse_number(cell(runs::limit_column)).value_or(HUGE_VAL)};
  const std::string command = printable(command_line(space_, run.configuration));
  const bool is_same_command = cell(runs::command_column) == command;
  if (run.result.status != RunResult::Status::Ok) {
    const bool has_more_time =
        run.result.status == RunResult::Status::Timeout && run.result.limit < space_.timeout;
    return is_same_command && !has_more_time ? std::optional(run) : std::nullopt;
  }
  if (!is_same_command) {
    throw UserError(fmt::format(
        "{}: this run was of another command than {} now gives, so the two would not compare; name "
        "another file\n  then: {}\n  now:  {}",
        table.place(row), printable(space_.origin), printable(cell(runs::command_column)),
        command));
  }
  for (const Outcome& outcome : space_.outcomes) {
    if (std::isnan(run.result.outcomes.emplace_back(table.at(outcome.name).value(row)))) {
      throw UserError(table.place(row, outcome.name) + ": a run that is ok needs a number here");
    }
  }
  return run;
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
