#include "cli/inputs.h"

#include <algorithm>

#include <fmt/format.h>

#include "cli/formulas.h"
#include "cli/output.h"
#include "cli/tables.h"
#include "report/tables.h"
#include "support/files.h"
#include "support/options.h"
#include "support/text.h"
#include "workflow/binding/exclusive_pairs.h"
#include "workflow/complete_rows.h"
#include "workflow/models.h"
#include "workflow/sampling/earlier_run.h"
#include "workflow/simulate/simulate.h"

namespace cenote::cli {

std::map<std::string, std::string> assignments(const std::string& flag,
                                               const std::vector<std::string>& texts,
                                               std::string_view example) {
  std::map<std::string, std::string> values;
  for (const std::string& text : texts) {
    std::string* last = nullptr;
    for (const std::string& piece : split(text, ',')) {
      const std::size_t sign = piece.find('=');
      if (sign == std::string::npos && last != nullptr) {
        *last += "," + piece;
        continue;
      }
      if (sign == std::string::npos || sign == 0) {
        throw UserError(fmt::format("{}: {} needs a name and '=', as in {} {}", flag, quote(piece),
                                    flag, example));
      }
      const auto [entry, is_new] =
          values.emplace(trim(piece.substr(0, sign)), trim(piece.substr(sign + 1)));
      if (!is_new) {
        throw UserError(fmt::format("{}: {} is given twice", flag, quote(entry->first)));
      }
      last = &entry->second;
    }
  }
  return values;
}

ConstantValues changed_constants(const Arguments& arguments) {
  ConstantValues values;
  for (const auto& [name, text] : assignments("--set", arguments.settings, "noise_floor=0")) {
    const std::optional<double> value = option::set.parse(text);
    if (!value) {
      throw UserError(
          fmt::format("--set: the value of {} must be a number, not {}", quote(name), quote(text)));
    }
    values[name] = *value;
  }
  return values;
}

std::vector<std::string> column_names(const std::vector<std::string>& lists, const Table& table) {
  std::vector<std::string> names;
  for (const std::string& list : lists) {
    for (const std::string& name : table.has(list) ? std::vector{list} : split(list, ',')) {
      names.emplace_back(trim(name));
    }
  }
  return names;
}

BindOptions bind_options(const Arguments& arguments, const Table& table) {
  return {assignments("--bind", arguments.bindings, "y=time"),
          column_names(arguments.ignored, table)};
}

ModelInput read_model(const Arguments& arguments, ModelFormula::Purpose purpose) {
  ModelInput input = has_formula(arguments, {&arguments.model, 1})
                         ? read_formula(arguments, purpose)
                         : ModelInput{open_model(arguments.model, arguments.priors)};
  print_notes(input.model.warnings);
  return input;
}

FitFile open_fit(const std::string& path) {
  FitFile fit(path);
  print_notes(fit.record().warnings());
  return fit;
}

BoundModel bind_to_fit(const Arguments& arguments, const ModelInput& input) {
  const Model& model = input.model;
  const Table given = input.table ? *input.table : table_of_model(arguments, model);
  const BindOptions binding = bind_options(arguments, given);
  const Table table = announced(arguments, complete_rows(given, model, binding));
  ModelData data = bind_table(model, table, binding);
  std::vector<std::string> lines = describe_blocks(data);
  if (arguments.options.resumes &&
      keeps_every_pair(Checkpoint::identity_in(checkpoint_of(arguments.fit_file)), data)) {
    for (const std::string& line : describe_exclusive_pairs(data)) {
      std::erase(lines, line);
    }
  }
  print_notes(lines, arguments.quiet);
  print_notes(data.warnings);
  return {model, std::move(data), table, changed_constants(arguments)};
}

BoundModel read_design(const Arguments& arguments) {
  const ModelInput input = read_model(arguments, ModelFormula::Purpose::Simulate);
  const Model& model = input.model;
  const Table given = input.table ? *input.table : table_of_model(arguments, model);
  const BindOptions binding = bind_options(arguments, given);
  const Table table = announced(arguments, complete_design(given, model, binding));
  BoundModel design(model, bind_design(model, table, binding), table, changed_constants(arguments));
  print_notes(design.data().warnings);
  return design;
}

bool changes_model(const Arguments& arguments) {
  return !arguments.bindings.empty() || !arguments.ignored.empty() || !arguments.settings.empty() ||
         !arguments.priors.empty() || arguments.family;
}

void require_distinct_outputs(const std::vector<NamedOutput>& files) {
  for (auto second = files.begin(); second != files.end(); ++second) {
    for (auto first = files.begin(); first != second; ++first) {
      if (!first->path.empty() && is_same_file(first->path, second->path)) {
        throw UserError(fmt::format("{} and {} would both write {}; give each its own file",
                                    first->flag, second->flag, quote(second->path)));
      }
    }
  }
}

}  // namespace cenote::cli
