#include "workflow/binding/columns.h"

#include <algorithm>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"
#include "table/melt.h"

namespace cenote {
namespace {

using Names = std::vector<std::string>;

/// The column that a binding or the declaration names for a factor or for `data`, if one does.
std::optional<std::string> named_column(const Symbol& symbol, const BindOptions& options) {
  if (const auto given = options.columns.find(symbol.name()); given != options.columns.end()) {
    return given->second;
  }
  const std::string& declared = symbol.statement.column.text;
  return declared.empty() ? std::nullopt : std::optional(declared);
}

class Binder {
 public:
  Binder(const Model& model, const Table& table, const BindOptions& options)
      : model_(model), table_(table), options_(options) {}

  ColumnsByName run() {
    check_names();
    for (const std::string& pattern : options_.ignored) {
      for (const std::string& name : matching_columns(table_, pattern)) {
        ignored_.insert(name);
      }
    }
    bind_single_columns();
    bind_blocks();
    return bound_;
  }

 private:
  void check_names() const {
    Names bindable;
    for (const Symbol& symbol : model_.symbols) {
      if (symbol.is_read()) {
        bindable.push_back(symbol.name());
      }
    }
    for (const auto& [name, column] : options_.columns) {
      if (std::ranges::find(bindable, name) != bindable.end()) {
        continue;
      }
      const bool is_reversed = std::ranges::find(bindable, column) != bindable.end();
      throw UserError(fmt::format(
          "{}: the model reads no {}; it reads {}{}", option::bind.name(), quote(name),
          quote_all(bindable),
          is_reversed ? "\nThe model's name comes first: " + printable(join({column, name}, "="))
                      : ""));
    }
  }

  void take(const std::string& name, const std::string& column) {
    bound_[name].push_back(column);
    taken_.insert(column);
  }

  bool is_free(const std::string& column) const {
    return !taken_.contains(column) && !ignored_.contains(column);
  }

  Names left_over() const {
    Names names = table_.names();
    std::erase_if(names, [&](const std::string& name) {
      return !is_free(name) || table_.at(name).is_metadata;
    });
    return names;
  }

  void bind_single_columns() {
    Names missing;
    Names asked;
    for (const Symbol& symbol : model_.symbols) {
      if (!symbol.is_read() || symbol.kind == Symbol::Kind::Block) {
        continue;
      }
      const std::optional<std::string> named = named_column(symbol, options_);
      const std::string& column = asked.emplace_back(named.value_or(symbol.name()));
      if (table_.has(column)) {
        take(symbol.name(), table_.at(column).name);
      } else if (named) {
        throw UserError(fmt::format("{} has no column {}{}\n{}{}", printable(table_.origin()),
                                    quote(column), did_you_mean(column, table_.names()),
                                    table_.describe_columns({column}), advice_if_wide()));
      } else if (symbol.statement.is_optional && symbol.kind == Symbol::Kind::Factor) {
        bound_[symbol.name()] = {};
      } else {
        missing.push_back(column);
      }
      if (const std::string by = order_column_of(symbol); !by.empty() && table_.has(by)) {
        taken_.insert(table_.at(by).name);
      }
    }
    table_.require_distinct(asked);
    if (!missing.empty()) {
      throw MissingBinding(
          fmt::format("the model reads {}, but {} has no column of that name\n{}{}",
                      quote_all(missing), printable(table_.origin()),
                      table_.describe_columns(missing), advice_if_wide()),
          guess(missing));
    }
  }

  /// A wide table lacks both a factor's column and the response's.
  std::string advice_if_wide() const {
    std::string labels;
    std::string values;
    for (const Symbol& symbol : model_.symbols) {
      const std::string column = named_column(symbol, options_).value_or(symbol.name());
      if (!symbol.is_read() || table_.has(column)) {
        continue;
      }
      if (model_.is_response(symbol.name())) {
        values = column;
      } else if (model_.is_factor(symbol.name()) && labels.empty()) {
        labels = column;
      }
    }
    return labels.empty() || values.empty() ? "" : advise_melting(table_, labels, values);
  }

  /// Labels are likely the first column of text, and the response a time or the last of numbers.
  std::map<std::string, std::string> guess(const Names& missing) {
    std::map<std::string, std::string> guesses;
    for (const std::string& name : missing) {
      Names free = table_.names();
      std::erase_if(free,
                    [&](const std::string& column) { return !is_free(column) || column.empty(); });
      const bool wants_numbers = !model_.is_factor(name);
      if (wants_numbers) {
        std::ranges::reverse(free);
      }
      auto found = std::ranges::find_if(free, [&](const std::string& column) {
        return model_.is_response(name) && table_.at(column).is_metadata &&
               (column == "time" || column == "real_time");
      });
      if (found == free.end() && (!wants_numbers || model_.is_response(name))) {
        found = std::ranges::find_if(free, [&](const std::string& column) {
          const Column& cells = table_.at(column);
          return (cells.is_text && cells.unit.empty()) != wants_numbers;
        });
      }
      guesses[name] = found == free.end() ? "" : *taken_.insert(*found).first;
    }
    return guesses;
  }

  void bind_blocks() {
    Names unbound;
    const std::set<std::string> single = taken_;
    for (const std::string& block : model_.names(Symbol::Kind::Block)) {
      if (model_.at(block).is_derived()) {
        continue;
      }
      if (options_.columns.contains(block)) {
        bind_block(block, options_.columns.at(block), single);
        require_no_response(block);
      } else {
        unbound.push_back(block);
      }
    }
    if (unbound.empty()) {
      return;
    }
    if (unbound.size() > 1) {
      throw UserError(fmt::format(
          "only one block can take the columns left over, but {} are unbound; say which "
          "columns one has, as in {}",
          quote_all(unbound), option::bind.with_all({unbound[0], "a+b+opt_*"})));
    }
    bound_[unbound[0]] = left_over();
    if (bound_[unbound[0]].empty()) {
      throw UserError(fmt::format("{} has no column left over for the block {}",
                                  printable(table_.origin()), quote(unbound[0])));
    }
  }

  void require_no_response(const std::string& block) const {
    for (const ast::Statement& likelihood : model_.likelihoods) {
      const std::string& column = bound_.at(likelihood.name.text)[0];
      if (std::ranges::count(bound_.at(block), column) > 0) {
        throw UserError(fmt::format("{}: {} is the response, so the block {} cannot have it too",
                                    option::bind.name(), quote(column), quote(block)));
      }
    }
  }

  /// A column's own name may have a plus, so the longest that fits is taken.
  Names split_at_plus(const std::string& patterns) const {
    Names parts;
    for (std::size_t start = 0; start <= patterns.size(); start += parts.back().size() + 1) {
      std::string rest = patterns.substr(start);
      while (rest.find('+') != std::string::npos && !table_.has(rest)) {
        rest.resize(rest.rfind('+'));
      }
      parts.push_back(rest);
    }
    return parts;
  }

  void bind_block(const std::string& block, const std::string& patterns,
                  const std::set<std::string>& single) {
    std::set<std::string> members;
    for (const std::string& pattern : split_at_plus(patterns)) {
      for (const std::string& column : matching_columns(table_, pattern)) {
        const bool is_passed_over =
            !table_.has(pattern) &&
            (single.contains(column) || ignored_.contains(column) || table_.at(column).is_metadata);
        if (!is_passed_over && members.insert(column).second) {
          take(block, column);
        }
      }
    }
    if (members.empty()) {
      throw UserError(fmt::format("{}: every column that matches {} is ignored or bound already",
                                  option::bind.name(), quote(patterns)));
    }
  }

  const Model& model_;
  const Table& table_;
  const BindOptions& options_;
  ColumnsByName bound_;
  std::set<std::string> taken_;
  std::set<std::string> ignored_;
};

}  // namespace

void require_listed_labels(const Symbol& factor, const Levels& levels, const Table& table,
                           const std::string& column) {
  const Names listed = factor.labels();
  const std::set<std::string> allowed(listed.begin(), listed.end());
  for (std::size_t row = 0; !listed.empty() && row < levels.of_row.size(); ++row) {
    if (const std::string& label = levels.labels[levels.of_row[row]]; !allowed.contains(label)) {
      throw UserError(fmt::format("{}: the model has no {} {}; its labels are {}",
                                  table.place(row, column), factor.name(), quote(label),
                                  quote_all(listed)));
    }
  }
}

std::string order_column_of(const Symbol& factor) {
  const ast::Statement& statement = factor.statement;
  return statement.order == ast::Statement::Order::ByColumn ? statement.order_column.text : "";
}

Names response_columns(const Model& model, const BindOptions& options) {
  Names columns;
  for (const ast::Statement& likelihood : model.likelihoods) {
    const std::string& name = likelihood.name.text;
    columns.push_back(named_column(model.at(name), options).value_or(name));
  }
  return columns;
}

ColumnsByName resolve_columns(const Model& model, const Table& table, const BindOptions& options) {
  return Binder(model, table, options).run();
}

}  // namespace cenote
