#include "analysis/fourier/run_log.h"

#include <cstring>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/files.h"
#include "support/options.h"
#include "support/text.h"

namespace cenote::fourier {
namespace {

using Json = nlohmann::ordered_json;

std::string line_of(const Json& record) {
  return record.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

RunLog::RunLog(std::filesystem::path path, const Subject& subject) : path_(std::move(path)) {
  const std::string header = line_of({{"format", "cenote-runs"},
                                      {"version", 1},
                                      {"command", subject.command},
                                      {"options", subject.options},
                                      {"reads_output", subject.reads_output}});
  std::error_code absent;
  const bool has_header = std::filesystem::file_size(path_, absent) > 0 && !absent;
  if (has_header) {
    read(header);
  }
  stream_.open(path_, std::ios::app | std::ios::binary);
  if (!stream_) {
    append("");  // which says why it cannot be written
  }
  // It waits for the first run, so that a command that cannot start leaves nothing to refuse the
  // next.
  unwritten_header_ = has_header ? "" : header + "\n";
}

void RunLog::read(const std::string& header) {
  const std::string text = read_text_file(path_);
  std::vector<std::string> lines = split(text, '\n');
  if (lines[0] != header) {
    throw UserError(
        fmt::format("{} is not a log of this command and these options; name another file with {}, "
                    "or remove it",
                    quote(path_.string()), option::log.name()));
  }
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const Json record = Json::parse(lines[i], nullptr, false);
    if (!record.is_object() || !record.value("configuration", Json()).is_string()) {
      continue;  // a line that a crash cut short
    }
    Runs& runs = runs_[record["configuration"]];
    const Json value = record.value("value", Json());
    const Json failure = record.value("failure", Json());
    runs.failure = failure.is_string() ? failure.get<std::string>() : "";
    if (value.is_number()) {
      runs.values.push_back(value);
    }
  }
  if (!text.ends_with('\n')) {
    std::ofstream(path_, std::ios::app) << '\n';
  }
}

void RunLog::add_value(const Configuration& configuration, double value) {
  append(line_of({{"configuration", configuration}, {"value", value}}));
  runs_[configuration].values.push_back(value);
  runs_[configuration].failure.clear();
}

void RunLog::add_failure(const Configuration& configuration, const std::string& failure) {
  append(line_of({{"configuration", configuration}, {"failure", failure}}));
  runs_[configuration].failure = failure;
}

void RunLog::append(const std::string& line) {
  if (!(stream_ << std::exchange(unwritten_header_, "") << line << '\n' << std::flush)) {
    throw WriteError(fmt::format("{}: {}", quote(path_.string()), std::strerror(errno)));
  }
}

}  // namespace cenote::fourier
