#include "workflow/formula/listing.h"

#include <algorithm>

#include "compiler/syntax/parse.h"
#include "support/text.h"

namespace cenote::formula {

std::string Listing::text() const {
  std::string all;
  for (const auto& [statement, comment] : entries) {
    if (comment.empty()) {
      all += statement.empty() && all.ends_with("\n\n") ? "" : statement + "\n";
    } else {
      all += statement + (statement.empty() ? "# " : "  # ") + printable(comment) + "\n";
    }
  }
  return all;
}

Listing Listing::as_in(const Model& model) const {
  std::vector<ast::Statement> unplaced;
  unplaced.reserve(model.symbols.size() + model.likelihoods.size());
  for (const Symbol& symbol : model.symbols) {
    unplaced.push_back(symbol.statement);
  }
  unplaced.insert(unplaced.end(), model.likelihoods.begin(), model.likelihoods.end());

  Listing changed;
  for (const Entry& entry : entries) {
    if (entry.statement.empty()) {
      changed.entries.push_back(entry);
      continue;
    }
    // A response's declaration comes before its likelihood, here as in `unplaced`.
    const std::string name = parse({"a statement", entry.statement}).at(0).name.text;
    const auto found = std::ranges::find_if(
        unplaced, [&](const ast::Statement& statement) { return statement.name.text == name; });
    if (found != unplaced.end()) {
      changed.entries.push_back({found->text, entry.comment});
      unplaced.erase(found);
    }
  }
  changed.entries.resize(changed.entries.size() + (unplaced.empty() ? 0 : 1));
  for (const ast::Statement& statement : unplaced) {
    changed.entries.push_back({statement.text});
  }
  return changed;
}

}  // namespace cenote::formula
