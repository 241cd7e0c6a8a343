#include "analysis/fourier/program.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include <fmt/format.h>

#include "analysis/fourier/command_template.h"
#include "analysis/fourier/run_log.h"
#include "support/error.h"
#include "support/moments.h"
#include "support/options.h"
#include "support/outputs.h"
#include "support/process.h"
#include "support/text.h"

namespace cenote::fourier {
namespace {

/// What follows the last of these characters, but for white space at the end.
std::string last_part(const std::string& text, std::string_view separators) {
  const std::string filled = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  return filled.substr(filled.find_last_of(separators) + 1);
}

class Runner {
 public:
  explicit Runner(ProgramOptions program)
      : program_(std::move(program)), command_(program_.command, program_.options) {}

  std::optional<double> measure(const Configuration& configuration) {
    if (!log_) {
      log_.emplace(program_.log,
                   RunLog::Subject{program_.command, program_.options, program_.reads_output});
    }
    const RunLog::Runs& runs = log_->of(configuration);
    const bool failed_before = !runs.failure.empty() && !program_.retries_failures;
    bool may_run = !failed_before;
    while (may_run && runs.values.size() < runs_wanted(runs.values)) {
      run(configuration, *log_);
      may_run = runs.failure.empty();
    }
    if (runs.values.size() >= runs_wanted(runs.values)) {
      program_.on_measured("");
      return median(runs.values);
    }
    program_.on_measured(fmt::format("warning: {} is left out: {}{}",
                                     describe(configuration, program_.options),
                                     failed_before ? "by the log, " : "", printable(runs.failure)));
    return std::nullopt;
  }

 private:
  std::size_t runs_wanted(const std::vector<double>& values) const {
    Moments first;
    for (std::size_t i = 0; i < std::min(values.size(), program_.repeats); ++i) {
      first.add(values[i]);
    }
    const bool varies =
        first.count() > 1 && std::sqrt(first.variance()) > 0.1 * std::abs(first.mean());
    return program_.repeats * (varies ? 2 : 1);
  }

  void run(const Configuration& configuration, RunLog& log) const {
    const ProcessResult result = run_process(command_.words_for(configuration), program_.time_limit,
                                             program_.reads_output, program_.tick);
    const std::string word = last_part(result.end_of_output, " \t\r\n");
    const std::optional<double> value = program_.reads_output ? parse_number(word) : result.seconds;
    const std::string said = last_part(result.end_of_errors, "\r\n");
    if (!result.failure.empty()) {
      log.add_failure(configuration,
                      result.failure + (said.empty() ? "" : ", and said " + quote(said)));
    } else if (!value) {
      log.add_failure(configuration, "its output ends in " + quote(word) + ", which is no number");
    } else {
      log.add_value(configuration, *value);
    }
  }

  ProgramOptions program_;
  CommandTemplate command_;
  std::optional<RunLog> log_;  // opened by the first measurement, so that a refusal leaves no file
};

template <typename Items>
Items distinct(Items items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
  return items;
}

}  // namespace

System system_of_program(const ProgramOptions& program, const Table* valid,
                         std::optional<Range> range) {
  validate(range);
  option::time_limit.require(program.time_limit);
  option::repeats.require(program.repeats);
  require_harmless_output(option::log.name(), program.log, outputs::run_log);
  const std::vector<std::string>& options = program.options;
  if (options.empty() || distinct(options).size() < options.size() ||
      std::ranges::count(options, "") > 0) {
    throw UserError(fmt::format("{} needs the names of the options, each once, as in {}",
                                option::measure.name(), option::options.with_all({"a", "b", "c"})));
  }
  System system{
      .options = options, .target = program.reads_output ? "output" : "seconds", .range = range};
  if (valid != nullptr) {
    system.valid = distinct(read_configurations(*valid, options));
  }
  system.measure = [runner =
                        std::make_shared<Runner>(program)](const Configuration& configuration) {
    return runner->measure(configuration);
  };
  return system;
}

}  // namespace cenote::fourier
