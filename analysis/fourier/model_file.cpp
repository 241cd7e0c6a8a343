#include "analysis/fourier/model_file.h"

#include <algorithm>
#include <fstream>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/files.h"
#include "support/options.h"
#include "support/text.h"
#include "support/wording.h"

namespace cenote::fourier {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* format_name = "cenote-fourier";
constexpr int format_version = 1;

Json terms_of(const Predictor& predictor) {
  const std::vector<double> energy = predictor.spectrum.energy_captured();
  Json terms = Json::array();
  for (const Term& term : predictor.spectrum.terms) {
    Json names = Json::array();
    for (const std::uint32_t option : term.parity) {
      names.push_back(predictor.options[option]);
    }
    terms.push_back(
        {{"options", names}, {"coefficient", term.coefficient}, {"energy", energy[terms.size()]}});
  }
  return terms;
}

/// Throws a std::exception at whatever is missing or of the wrong type.
Predictor predictor_of(const Json& file) {
  Predictor predictor{
      file.at("options"), file.at("target"), {file.at("range").at(0), file.at("range").at(1)}};
  predictor.spectrum.is_log =
      std::map<std::string, bool>{{"linear", false}, {"log", true}}.at(file.at("scale"));
  std::map<std::string, std::uint32_t> position;
  for (const std::string& option : predictor.options) {
    position.emplace(option, position.size());
  }
  ensure(position.size() == predictor.options.size() &&
             predictor.range.low <= predictor.range.high && file.at("terms").is_array(),
         "damaged");
  for (const Json& stored : file.at("terms")) {
    Term& term = predictor.spectrum.terms.emplace_back(Term{{}, stored.at("coefficient")});
    for (const Json& option : stored.at("options")) {
      term.parity.push_back(position.at(option));
    }
    std::ranges::sort(term.parity);
  }
  predictor.spectrum.sort();
  return predictor;
}

/// Past 99.99% of the energy, terms would slow a fit and add nothing.
std::vector<std::string> largest_terms(const Predictor& predictor) {
  constexpr std::size_t most_terms = 100;
  const std::vector<Term>& terms = predictor.spectrum.terms;
  const std::vector<double> energy = predictor.spectrum.energy_captured();
  std::vector<std::string> names;
  for (std::size_t i = 1; i < terms.size() && i <= most_terms && energy[i - 1] < 0.9999; ++i) {
    names.push_back('"' + name_of(terms[i].parity, predictor.options) + '"');
  }
  return names.empty() ? std::vector<std::string>{"1"} : names;
}

}  // namespace

std::string to_json(const Result& result) {
  constexpr std::array bases{"fresh", "all", "cross-validation"};
  const auto& [options, target, range, spectrum] = result.predictor;
  Json file{{"format", format_name},
            {"version", format_version},
            {"target", target},
            {"options", options},
            {"range", {range.low, range.high}},
            {"scale", spectrum.is_log ? "log" : "linear"},
            {"measured", result.measured},
            {"samples", result.samples},
            {"failed", result.failed},
            {"certificate", nullptr},
            {"errors",
             {{"basis", bases[static_cast<std::size_t>(result.errors.basis)]},
              {"count", result.errors.count},
              {"mean_squared", result.errors.mean_squared()},
              {"mean_relative", result.errors.mean_relative()}}},
            {"terms", terms_of(result.predictor)}};
  if (result.certificate) {
    file["certificate"] = {{"error", result.certificate->error},
                           {"confidence", result.certificate->confidence}};
  }
  return file.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

bool is_model_file(const std::filesystem::path& path) {
  char first = 0;
  std::ifstream(path) >> first;
  return first == '{';
}

Predictor read_model(const std::filesystem::path& path) {
  const Json file = Json::parse(read_text_file(path), nullptr, false);
  const auto refuse = [&](std::string_view reason) {
    return UserError(fmt::format("{} {}", quote(path.string()), reason));
  };
  if (!file.is_object() || file.value("format", Json()) != format_name) {
    throw refuse(fmt::format("is neither a fit nor a whole model that {} wrote",
                             wording().command("fourier")));
  }
  if (file.value("version", Json()) != format_version) {
    throw refuse("needs a newer Cenote");
  }
  try {
    return predictor_of(file);
  } catch (const std::exception&) {
    throw refuse(fmt::format("is damaged; run {} again", wording().command("fourier")));
  }
}

void require_quotable(const std::vector<std::string>& options) {
  for (const std::string& option : options) {
    if (option.find_first_of("\"\r\n") != std::string::npos) {
      throw UserError(fmt::format(
          "{}: Pool cannot name the option {}, which has a double quote or a line break; rename it",
          option::emit_model.name(), quote(option)));
    }
  }
}

std::string to_pool(const Predictor& predictor) {
  return fmt::format(
      R"(# The terms that Fourier learning found, with a coefficient for each setting.
use fourier
columns x[option]
data y with {}

columns z[term] = parities(x,
    {})
)",
      predictor.spectrum.is_log ? "log, center" : "standardize(setting)",
      join(largest_terms(predictor), ",\n    "));
}

}  // namespace cenote::fourier
