#include "measure/run.h"

#include "measure/process.h"
#include "support/text.h"

namespace cenote {

MeasuredRun measure_run(std::vector<std::string> words, RunOutcome outcome, double most_seconds,
                        const std::function<void()>& tick) {
  const bool reads_output = outcome == RunOutcome::PrintedNumber;
  const ProcessResult result = run_process({std::move(words), most_seconds, reads_output}, tick);
  if (!result.failure.empty()) {
    return {.failure = result.failure};
  }
  if (!reads_output) {
    return {result.seconds};
  }
  const std::string word = last_part(result.end_of_output, " \t\r\n");
  const std::optional<double> value = parse_number(word);
  return {value, value ? "" : "its output ends in " + quote(word) + ", which is no number"};
}

}  // namespace cenote
