#include "analysis/fourier/program.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include <fmt/format.h>

#include "analysis/fourier/run_log.h"
#include "measure/command_template.h"
#include "measure/run.h"
#include "support/error.h"
#include "support/moments.h"
#include "support/options.h"
#include "support/outputs.h"
#include "support/text.h"

namespace cenote::fourier {
namespace {

CommandTemplate command_of(const ProgramOptions& program) {
  CommandTemplate command(program.command, program.options, option::measure.name());
  for (std::size_t i = 0; i < program.options.size(); ++i) {
    if (!command.uses(i)) {
      throw UserError(fmt::format(
          "{2}: the command does not use the option {0}; write {{{1}}} for 1 or 0, or "
          "{{{1}?ON:OFF}} for your own texts, each of them one word",
          quote(program.options[i]), printable(program.options[i]), option::measure.name()));
    }
  }
  return command;
}

/// Measures a configuration by repeated runs, and takes from the log those that are there already.
class Runner {
 public:
  explicit Runner(ProgramOptions program)
      : program_(std::move(program)), command_(command_of(program_)) {}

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
    std::vector<std::string> values;
    for (const char bit : configuration) {
      values.emplace_back(1, bit);
    }
    const MeasuredRun measured =
        measure_run(command_.words_for(values),
                    program_.reads_output ? RunOutcome::PrintedNumber : RunOutcome::Seconds,
                    program_.time_limit, program_.tick);
    if (measured.value) {
      log.add_value(configuration, *measured.value);
    } else {
      log.add_failure(configuration, measured.failure);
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
