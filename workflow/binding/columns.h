#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/check/model.h"
#include "table/table.h"

namespace cenote {

struct BindOptions {
  /// A name of the model, and its column. A block takes `a+b+opt_*`.
  std::map<std::string, std::string> columns;
  /// Columns, or patterns with `*`, that an unbound block passes over.
  std::vector<std::string> ignored;
};

/// Some of the model's names have no column. A front end can offer the guesses in its own terms.
class MissingBinding : public UserError {
 public:
  MissingBinding(std::string_view message, std::map<std::string, std::string> likely)
      : UserError(message),
        guesses_(std::make_shared<const std::map<std::string, std::string>>(std::move(likely))) {}

  /// A column for each such name, or an empty text where there is no telling.
  const std::map<std::string, std::string>& guesses() const { return *guesses_; }

 private:
  std::shared_ptr<const std::map<std::string, std::string>> guesses_;
};

/// The table's columns for each factor, column and block of the model. An optional factor may have
/// none.
using ColumnsByName = std::map<std::string, std::vector<std::string>>;

/// Throws at the first row whose label is not among those that the factor's declaration lists, if
/// it lists any.
void require_listed_labels(const Symbol& factor, const Levels& levels, const Table& table,
                           const std::string& column);

/// As in `factor commit ordered by date`; else empty.
std::string order_column_of(const Symbol& factor);

/// For each likelihood, whether a table has it or not.
std::vector<std::string> response_columns(const Model& model, const BindOptions& options);

ColumnsByName resolve_columns(const Model& model, const Table& table, const BindOptions& options);

}  // namespace cenote
