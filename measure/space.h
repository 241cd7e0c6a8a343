#pragma once

#include <array>
#include <filesystem>
#include <map>

#include "measure/command_template.h"
#include "measure/pattern.h"
#include "measure/variable.h"
#include "table/table.h"

namespace cenote::tuning {

/// The number of a choice for each variable of a space: its settings, and then its options.
using Configuration = std::vector<std::uint32_t>;

struct Outcome {
  enum class Kind { Wall, Cpu, Memory, OutputBytes, Returned, Printed };
  static constexpr std::array kind_names{"wall", "cpu", "memory", "output bytes", "returned"};

  std::string name;
  Kind kind = Kind::Wall;
  std::optional<Pattern> pattern;  // of one that is printed
};

/// What a space file declares.
struct Space {
  /// `folder` is where its commands run, and its paths start. Any fault is a UserError.
  static Space parse(std::string_view toml, const std::string& origin,
                     const std::filesystem::path& folder);
  static Space read(const std::filesystem::path& path);

  std::string origin;
  std::filesystem::path folder;

  std::vector<Variable> variables;
  std::size_t settings = 0;  // how many of the variables
  std::vector<Condition> requirements;
  /// The only ones allowed, if it lists any. Their settings are 0, as is that of `defaults`.
  std::vector<Configuration> listed;
  Configuration defaults;
  std::vector<Outcome> outcomes;

  std::optional<CommandTemplate> command;
  std::optional<CommandTemplate> prepare;
  std::map<std::string, CommandTemplate> environment;
  std::size_t warmup = 0;
  std::size_t repeats = 1;
  double timeout = HUGE_VAL;

  std::vector<std::string> names() const;
  std::vector<std::string> outcome_names() const;
  std::vector<Operand> operands() const;
  std::vector<Value> values(const Configuration& configuration) const;
  bool meets_requirements(const Configuration& configuration) const;

  /// The options of `configuration` under the settings of `other`.
  Configuration in_setting_of(const Configuration& other, Configuration configuration) const;
  /// "level=3, long=off", of the first `count` variables.
  std::string describe(const Configuration& configuration, std::size_t count = SIZE_MAX) const;
  /// With a column for each variable. Row i has the line i + 1.
  Table table_of(const std::vector<Configuration>& configurations) const;
};

}  // namespace cenote::tuning
