#include "measure/run.h"

#include "measure/process.h"
#include "support/text.h"

namespace cenote {
namespace {

/// What follows the last of these characters, but for white space at the end.
std::string last_part(const std::string& text, std::string_view separators) {
  const std::string filled = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  return filled.substr(filled.find_last_of(separators) + 1);
}

}  // namespace

MeasuredRun measure_run(std::vector<std::string> words, RunOutcome outcome, double most_seconds,
                        const std::function<void()>& tick) {
  const bool reads_output = outcome == RunOutcome::PrintedNumber;
  const ProcessResult result = run_process(std::move(words), most_seconds, reads_output, tick);
  if (!result.failure.empty()) {
    const std::string said = last_part(result.end_of_errors, "\r\n");
    return {.failure = result.failure + (said.empty() ? "" : ", and said " + quote(said))};
  }
  if (!reads_output) {
    return {result.seconds};
  }
  const std::string word = last_part(result.end_of_output, " \t\r\n");
  const std::optional<double> value = parse_number(word);
  return {value, value ? "" : "its output ends in " + quote(word) + ", which is no number"};
}

}  // namespace cenote
