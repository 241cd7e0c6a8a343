#include "analysis/evaluation/score_store.h"

#include <cmath>
#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/files.h"
#include "support/options.h"
#include "support/text.h"

namespace cenote {
namespace {

using nlohmann::json;

}  // namespace

ScoreStore::ScoreStore(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) {
    throw UserError(fmt::format("cannot keep scores in {}: {}; name another folder with {}",
                                quote(folder_.string()), error.message(), option::scores.name()));
  }
  const PendingFile trial(path_of(""));
}

std::filesystem::path ScoreStore::path_of(const std::string& key) const {
  return folder_ / (fingerprint(key) + ".json");
}

std::optional<Score> ScoreStore::find(const std::string& key) const {
  try {
    const json stored = json::parse(std::ifstream(path_of(key)));
    const auto number = [&](const char* name) {
      return stored.at(name).is_null() ? std::nan("") : stored.at(name).get<double>();
    };
    if (stored.at("key").get<std::string>() != key) {
      return std::nullopt;
    }
    return Score{number("pmape"), number("mape"), number("coverage90"),
                 stored.at("converged").get<bool>()};
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

void ScoreStore::keep(const std::string& key, const Score& score) const {
  const json stored = {{"key", key},
                       {"pmape", score.pmape},
                       {"mape", score.mape},
                       {"coverage90", score.coverage90},
                       {"converged", score.has_converged}};
  TextFile file(path_of(key));
  file.write(stored.dump() + "\n");
  file.commit();
}

std::string fingerprint(const Table& table) {
  Checksum sum;
  for (const std::string& name : table.names()) {
    sum.add(name);
    const Column& column = table.at(name);
    // The same text is other data under another --decimal or --categorical.
    sum.add(column.is_text ? "labels" : "numbers");
    for (std::size_t row = 0; row < table.rows(); ++row) {
      sum.add(column.cells[row]);
      const double value = column.is_text ? 0 : column.value(row);
      sum.add_bytes(std::as_bytes(std::span(&value, 1)));
    }
  }
  return sum.text();
}

}  // namespace cenote
