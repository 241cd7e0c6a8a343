#include "measure/trial.h"

#include <algorithm>
#include <variant>

#include <fmt/format.h>

#include "measure/process.h"
#include "support/error.h"
#include "support/text.h"
#include "table/cells.h"
#include "table/units.h"

namespace cenote::tuning {
namespace {

using Status = RunResult::Status;

Launch launch_of(const Space& space, const CommandTemplate& command,
                 const Configuration& configuration) {
  std::vector<std::string> values(configuration.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = space.variables[i].choices()[configuration[i]].words;
  }
  Launch launch{.words = command.words_for(values), .folder = space.folder};
  for (const auto& [name, value] : space.environment) {
    if (const std::vector<std::string> words = value.words_for(values); !words.empty()) {
      launch.environment[name] = join(words, " ");
    }
  }
  return launch;
}

std::string as_typed(const Launch& launch) {
  std::vector<std::string> words;
  words.reserve(launch.environment.size() + launch.words.size());
  for (const auto& [name, value] : launch.environment) {
    words.push_back(name + "=" + shell_word(value));
  }
  std::ranges::transform(launch.words, std::back_inserter(words), shell_word);
  return join(words, " ");
}

/// The number, or why there is none.
std::variant<double, std::string> printed_number(const Pattern& pattern,
                                                 const ProcessResult& process) {
  std::optional<std::string> text = pattern.last_match(process.end_of_output);
  text = text ? text : pattern.last_match(process.end_of_errors);
  if (!text) {
    return "it printed nothing that matches " + quote(pattern.text());
  }
  if (const std::optional<double> number = parse_number(trim(*text))) {
    return *number;
  }
  if (const std::optional<double> amount = amount_in(trim(*text))) {
    return *amount;
  }
  return fmt::format("{} matches {}, which is no number", quote(pattern.text()), quote(*text));
}

std::variant<double, std::string> outcome_of(const Outcome& outcome, const ProcessResult& process) {
  const auto to_the_microsecond = [](double seconds) { return std::round(1e6 * seconds) / 1e6; };
  if (outcome.pattern) {
    return printed_number(*outcome.pattern, process);
  }
  switch (outcome.kind) {
    case Outcome::Kind::Cpu:
      return to_the_microsecond(process.cpu_seconds);
    case Outcome::Kind::Memory:
      return process.peak_bytes;
    case Outcome::Kind::OutputBytes:
      return process.output_bytes;
    default:
      return to_the_microsecond(process.seconds);
  }
}

RunResult run_once(const Space& space, const CommandTemplate& command,
                   const Configuration& configuration, const std::function<void()>& tick) {
  if (space.prepare) {
    const ProcessResult prepared =
        run_process(launch_of(space, *space.prepare, configuration), tick);
    if (!prepared.failure.empty()) {
      return {Status::Failed, {}, "prepare: " + prepared.failure, space.timeout};
    }
  }
  Launch launch = launch_of(space, command, configuration);
  launch.most_seconds = space.timeout;
  launch.keeps_output = std::ranges::any_of(space.outcomes, [](const Outcome& outcome) {
    return outcome.pattern || outcome.kind == Outcome::Kind::OutputBytes;
  });
  const ProcessResult process = run_process(launch, tick);
  if (!process.failure.empty()) {
    return {process.has_timed_out ? Status::Timeout : Status::Failed,
            {},
            process.failure,
            space.timeout};
  }
  RunResult result{.limit = space.timeout};
  for (const Outcome& outcome : space.outcomes) {
    const std::variant<double, std::string> found = outcome_of(outcome, process);
    if (const auto* cause = std::get_if<std::string>(&found)) {
      return {Status::Failed, {}, *cause, space.timeout};
    }
    result.outcomes.push_back(std::get<double>(found));
  }
  return result;
}

}  // namespace

std::string command_line(const Space& space, const Configuration& configuration) {
  return space.command ? as_typed(launch_of(space, *space.command, configuration)) : "";
}

std::string prepared_command_line(const Space& space, const Configuration& configuration) {
  return (space.prepare ? as_typed(launch_of(space, *space.prepare, configuration)) + " && " : "") +
         command_line(space, configuration);
}

void require_command(const Space& space) {
  if (!space.command) {
    throw UserError(printable(space.origin) + " has no command to run");
  }
  for (const Outcome& outcome : space.outcomes) {
    if (outcome.kind == Outcome::Kind::Returned) {
      throw UserError(fmt::format("{}: only a Python function can return the outcome {}",
                                  printable(space.origin), quote(outcome.name)));
    }
  }
}

void run_trial(const Space& space, const Trial& trial, const std::function<void()>& tick,
               const std::function<void(const RunResult&)>& take) {
  require_command(space);
  const auto run = [&] {
    return run_once(space, space.command.value(), trial.configuration, tick);
  };
  for (std::size_t i = 0; i < space.warmup && run().status == Status::Ok; ++i) {
  }
  Status status = Status::Ok;
  for (std::size_t i = 0; i < trial.runs && status == Status::Ok; ++i) {
    const RunResult result = run();
    status = result.status;
    take(result);
  }
}

}  // namespace cenote::tuning
