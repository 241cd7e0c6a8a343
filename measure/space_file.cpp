#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "measure/space.h"
#include "measure/toml.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "table/cells.h"
#include "table/read.h"
#include "table/runs.h"
#include "table/units.h"

namespace cenote::tuning {
namespace {

using Entry = std::pair<std::string, const toml::node*>;

/// In the file's order, which the library does not keep.
std::vector<Entry> entries_of(const toml::table& table) {
  std::vector<Entry> entries;
  for (const auto& [key, node] : table) {
    entries.emplace_back(key.str(), &node);
  }
  std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
    return a.second->source().begin < b.second->source().begin;
  });
  return entries;
}

/// An array's elements, or the node alone.
std::vector<const toml::node*> items_of(const toml::node& node) {
  std::vector<const toml::node*> items;
  if (const toml::array* array = node.as_array()) {
    std::ranges::transform(*array, std::back_inserter(items), [](const auto& it) { return &it; });
    return items;
  }
  return {&node};
}

class SpaceReader {
 public:
  SpaceReader(const toml::table& file, const std::string& origin,
              const std::filesystem::path& folder)
      : file_(file), space_{origin, folder.empty() ? "." : folder} {}

  Space read() && {
    require_known_keys(file_, keys_);
    read_variables("settings");
    space_.settings = space_.variables.size();
    read_variables("options");
    read_listed();
    if (space_.variables.size() == space_.settings) {
      throw UserError(printable(space_.origin) + " has no [options], so there is nothing to vary");
    }
    read_outcomes();
    read_requirements();
    read_defaults();
    read_commands();
    space_.warmup = count_at("warmup", 0);
    space_.repeats = count_at("repeats", 1);
    read_timeout();
    return std::move(space_);
  }

 private:
  void read_variables(const std::string& section_name) {
    for (const auto& [name, node] : section(section_name)) {
      claim(name, place(*node));
      const toml::table* table = node->as_table();
      if (table != nullptr && ((*table)["from"].is_number() || (*table)["to"].is_number())) {
        space_.variables.emplace_back(name, range_in(*table), place(*node));
      } else {
        space_.variables.emplace_back(name, choices_in(*node), place(*node));
      }
    }
  }

  Range range_in(const toml::table& table) const {
    require_known_keys(table, {"from", "to", "step", "log"});
    Range range;
    for (const auto& [key, node] : entries_of(table)) {
      require(key == "log" ? node->is_boolean() : node->is_number(), *node,
              key + (key == "log" ? " is true or false" : " is a number"));
      range.is_real = range.is_real || node->is_floating_point();
    }
    require(table.contains("from") && table.contains("to"), table, "a range has both from and to");
    range.from = table["from"].value_or(HUGE_VAL);
    range.to = table["to"].value_or(HUGE_VAL);
    range.step = table["step"].value<double>();
    range.is_log = table["log"].value_or(false);
    return range;
  }

  std::vector<Choice> choices_in(const toml::node& node) const {
    std::vector<Choice> choices;
    if (const toml::table* labels = node.as_table()) {
      for (const auto& [label, words] : entries_of(*labels)) {
        choices.push_back(
            {label,
             join(split_words(text_of(*words), place(*words)), {&CommandTemplate::word_break, 1}),
             cell_value(label).value_or(NAN), label});
      }
      return choices;
    }
    std::ranges::transform(items_of(node), std::back_inserter(choices),
                           [&](const toml::node* item) { return plain_choice(value_in(*item)); });
    return choices;
  }

  /// A column that no option declares becomes one, with the values that it has.
  void read_listed() {
    const toml::node* node = file_.get("configurations");
    if (node == nullptr) {
      return;
    }
    const Table table = read_table(space_.folder / text_of(*node));
    for (const auto& column : table.columns()) {
      if (!column->is_metadata && !names_.contains(lower_case(column->name))) {
        claim(column->name, place(*node));
        std::vector<Choice> choices;
        std::ranges::transform(table.levels(column->name).labels, std::back_inserter(choices),
                               choice_of_cell);
        space_.variables.emplace_back(column->name, std::move(choices), printable(table.origin()));
      }
    }
    for (std::size_t i = 0; i < space_.settings; ++i) {
      require(!table.has(space_.variables[i].name()), *node,
              "that table lists options alone, but it has the setting " +
                  quote(space_.variables[i].name()));
    }
    std::set<Configuration> seen;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (Configuration listed = configuration_in(table, row); seen.insert(listed).second) {
        space_.listed.push_back(std::move(listed));
      }
    }
    require(!seen.empty(), *node, "that table has no rows");
  }

  Configuration configuration_in(const Table& table, std::size_t row) const {
    Configuration configuration(space_.variables.size());
    for (std::size_t i = space_.settings; i < configuration.size(); ++i) {
      const std::string& name = space_.variables[i].name();
      configuration[i] = choice_of(i, table.column(name)[row], table.place(row, name));
    }
    return configuration;
  }

  std::uint32_t choice_of(std::size_t position, std::string_view label,
                          const std::string& where) const {
    const Variable& variable = space_.variables[position];
    const std::optional<std::uint32_t> choice = variable.find(label.empty() ? "none" : label);
    if (!choice) {
      throw UserError(fmt::format("{}: {} is never {}; its values are {}", where,
                                  quote(variable.name()), quote(label),
                                  quote_all(variable.operand().labels, 12)));
    }
    return *choice;
  }

  void read_outcomes() {
    for (const auto& [name, node] : section("outcomes")) {
      claim(name, place(*node));
      space_.outcomes.push_back(outcome_in(name, *node));
    }
    if (space_.outcomes.empty()) {
      claim("time", printable(space_.origin) + ", which has no [outcomes]");
      space_.outcomes.push_back({"time"});
    }
  }

  Outcome outcome_in(const std::string& name, const toml::node& node) const {
    if (const toml::table* table = node.as_table(); table != nullptr && !table->empty()) {
      require_known_keys(*table, {"pattern"});
      return {name, Outcome::Kind::Printed, Pattern(text_of(table->at("pattern")), place(node))};
    }
    const auto* kind = std::ranges::find(Outcome::kind_names, node.value_or(std::string()));
    require(kind != Outcome::kind_names.end(), node,
            R"(an outcome is "wall", "cpu", "memory", "output bytes" or { pattern = '...' })");
    return {name, static_cast<Outcome::Kind>(kind - Outcome::kind_names.begin())};
  }

  void read_requirements() {
    if (const toml::node* node = file_.get("require")) {
      const std::vector<Operand> operands = space_.operands();
      for (const toml::node* item : items_of(*node)) {
        const Condition& it =
            space_.requirements.emplace_back(text_of(*item), operands, place(*item));
        const auto is_grid = [&](std::size_t i) { return space_.variables[i].is_grid(); };
        require(std::ranges::count(it.nodes(), Condition::Operation::Remainder,
                                   &Condition::Node::operation) == 0 ||
                    std::ranges::none_of(it.operands_read(), is_grid),
                *item, "a real or long range is a grid, which % would hardly hit; give it a step");
      }
    }
  }

  void read_defaults() {
    const std::vector<std::string> names = space_.names();
    space_.defaults = space_.listed.empty() ? Configuration(names.size()) : space_.listed[0];
    for (const auto& [name, node] : section("defaults")) {
      const std::size_t position = std::ranges::find(names, name) - names.begin();
      require(position >= space_.settings && position < names.size(), *node,
              "there is no option " + quote(name) + did_you_mean(name, names));
      space_.defaults[position] = choice_of(position, text_of(*node), place(*node));
    }
  }

  void read_commands() {
    const std::vector<std::string> names = space_.names();
    for (const auto& [key, target] :
         {std::pair("command", &space_.command), std::pair("prepare", &space_.prepare)}) {
      if (const toml::node* node = file_.get(key)) {
        require(node->is_string() && !trim(text_of(*node)).empty(), *node,
                fmt::format("{} is one text, with a program and its arguments", key));
        require(
            text_of(*node).find("\u00A0") == std::string::npos, *node,
            fmt::format("{} has a no-break space, which parts no arguments; type it anew", key));
        require_no_misspelt_placeholder(*node, names);
        target->emplace(text_of(*node), names, place(*node) + ": " + key);
      }
    }
    for (const auto& [name, node] : section("environment")) {
      require(!name.empty() && name.find('=') == std::string::npos && printable(name) == name,
              *node, quote(name) + " cannot name an environment variable");
      space_.environment.emplace(name, CommandTemplate::of_one_word(text_of(*node), names));
    }
    for (std::size_t i = 0; space_.command && i < names.size(); ++i) {
      require(is_used(i) || space_.variables[i].choices().size() == 1, file_.at("command"),
              fmt::format("no command or environment variable has {{{}}}, so all its values would "
                          "run alike",
                          printable(names[i])));
    }
  }

  /// Other braces are plain text, as in an awk program.
  void require_no_misspelt_placeholder(const toml::node& node,
                                       const std::vector<std::string>& names) const {
    constexpr std::size_t shortest = 3;
    const std::vector<std::string> parts = split(text_of(node), '{');
    for (std::size_t i = 1; i < parts.size(); ++i) {
      const std::string name = parts[i].substr(0, parts[i].find_first_of("?}"));
      const std::string guess = did_you_mean(name, names);
      require(guess.empty() || name.size() < shortest || parts[i - 1].ends_with('$') ||
                  std::ranges::count(names, name) > 0,
              node, "there is no option " + quote(name) + guess);
    }
  }

  bool is_used(std::size_t variable) const {
    const auto is_in = [&](const std::optional<CommandTemplate>& it) {
      return it && it->uses(variable);
    };
    return is_in(space_.command) || is_in(space_.prepare) ||
           std::ranges::any_of(space_.environment,
                               [&](const auto& entry) { return entry.second.uses(variable); });
  }

  void read_timeout() {
    if (const toml::node* node = file_.get("timeout")) {
      const std::string text = text_of(*node);
      const std::optional<double> seconds =
          parse_number(text) ? parse_number(text) : amount_in(text);
      const std::optional<Quantity> quantity = parse_quantity(text);
      require(seconds > 0 && (!quantity || quantity->unit.is_time()), *node,
              R"(timeout is a number of seconds above 0, or a time such as "2 min")");
      space_.timeout = seconds.value_or(0);
    }
  }

  std::size_t count_at(const std::string& key, std::int64_t least) const {
    constexpr std::int64_t most = 10'000;
    const toml::node* node = file_.get(key);
    if (node == nullptr) {
      return least;
    }
    const std::int64_t count = node->value_exact<std::int64_t>().value_or(-1);
    require(count >= least && count <= most, *node,
            fmt::format("{} is a whole number from {} to {}", key, least, most));
    return count;
  }

  /// Each name is a column of the table of runs.
  void claim(const std::string& name, const std::string& where) {
    if (name.empty() || trim(name) != name || printable(name) != name || runs::is_reserved(name)) {
      throw UserError(
          fmt::format("{}: a column of the runs cannot be named {}", where, quote(name)));
    }
    if (!names_.insert(lower_case(name)).second) {
      throw UserError(fmt::format("{}: the name {} is taken; letter case makes no difference",
                                  where, quote(name)));
    }
  }

  std::vector<Entry> section(const std::string& name) const {
    const toml::node* node = file_.get(name);
    if (node == nullptr) {
      return {};
    }
    require(node->is_table(), *node,
            fmt::format("{0} is a section, which starts with [{0}]", name));
    std::vector<Entry> entries = entries_of(*node->as_table());
    for (const auto& [key, value] : entries) {
      require(value->is_table() || (value->is_array() && key != "require") || name == "defaults" ||
                  std::ranges::count(keys_, key) == 0,
              *value, fmt::format("{} is inside [{}]; move it above the first section", key, name));
    }
    return entries;
  }

  Declared value_in(const toml::node& node) const {
    if (const auto* text = node.as_string()) {
      require(text->get().find('\0') == std::string::npos, node, "no argument can hold a NUL");
      return text->get();
    }
    if (const auto* truth = node.as_boolean()) {
      return truth->get();
    }
    if (const auto* whole = node.as_integer()) {
      return whole->get();
    }
    require(node.is_floating_point(), node, "a text, a number, true or false belongs here");
    return node.value_or(0.0);
  }

  std::string text_of(const toml::node& node) const { return tuning::text_of(value_in(node)); }

  void require_known_keys(const toml::table& table, const std::vector<std::string>& known) const {
    for (const auto& [key, node] : entries_of(table)) {
      require(std::ranges::count(known, key) > 0, *node,
              fmt::format("there is no key {}{}\nThe keys here are {}.", quote(key),
                          did_you_mean(key, known), join(known, ", ")));
    }
  }

  std::string place(const toml::node& node) const {
    return fmt::format("{}, line {}", printable(space_.origin), node.source().begin.line);
  }

  void require(bool holds, const toml::node& node, const std::string& cause) const {
    if (!holds) {
      throw UserError(place(node) + ": " + cause);
    }
  }

  const toml::table& file_;
  Space space_;
  std::set<std::string> names_;
  std::vector<std::string> keys_{"command",  "prepare",  "require",        "warmup",
                                 "repeats",  "timeout",  "configurations", "options",
                                 "settings", "defaults", "outcomes",       "environment"};
};

}  // namespace

Space Space::parse(std::string_view toml, const std::string& origin,
                   const std::filesystem::path& folder) {
  try {
    return SpaceReader(toml::parse(toml), origin, folder).read();
  } catch (const toml::parse_error& error) {
    throw UserError(fmt::format("{}, line {}, column {}: {}", printable(origin),
                                error.source().begin.line, error.source().begin.column,
                                printable(error.description())));
  }
}

Space Space::read(const std::filesystem::path& path) {
  constexpr std::size_t most_bytes = 10'000'000;
  return parse(read_text_file(path, most_bytes), path.string(), path.parent_path());
}

}  // namespace cenote::tuning
