#include "compiler/check/imports.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "compiler/check/messages.h"
#include "compiler/syntax/parse.h"
#include "support/options.h"
#include "support/text.h"

namespace cenote {
namespace {

using ast::Statement;
using Statements = std::vector<Statement>;

constexpr std::size_t most_files = 256;

/// A column's declaration and its `~` are replaced separately; a constant counts as a `=`.
enum class Namespace { Declarations, Variables, Functions, Method };
using Key = std::pair<std::string, Namespace>;

bool is_declaration(const Statement& statement) {
  return statement.is_column() || statement.kind == Statement::Kind::Factor ||
         statement.kind == Statement::Kind::Dim;
}

Key key_of(const Statement& statement) {
  if (statement.kind == Statement::Kind::Method) {
    return {statement.name.text, Namespace::Method};
  }
  if (statement.kind == Statement::Kind::Function) {
    return {statement.name.text, Namespace::Functions};
  }
  return {statement.name.text,
          is_declaration(statement) ? Namespace::Declarations : Namespace::Variables};
}

void require_each_name_once(const Statements& statements) {
  std::map<Key, const Statement*> seen;
  for (const Statement& statement : statements) {
    const auto [first, is_new] = seen.emplace(key_of(statement), &statement);
    if (!is_new) {
      throw messages::stated_twice(statement.name, first->second->name);
    }
  }
}

void add_bare_names(const ast::Expression& part, std::set<std::string>& used) {
  if (part.kind == ast::Expression::Kind::IsLabel) {
    used.insert(part.name.text);
  }
  for (const ast::Name& subscript : part.subscripts) {
    if (!subscript.is_label) {
      used.insert(subscript.text);
    }
  }
}

std::set<std::string> used_names(const Statements& statements) {
  std::set<std::string> used;
  for (const Statement& statement : statements) {
    if (is_declaration(statement)) {
      used.insert(statement.name.text);  // so its `~` counts as used
    }
    ast::for_each_reference(
        statement, [&](const ast::Expression& reference) { used.insert(reference.name.text); });
    // A subscript, or what is compared with a label, may be a parameter too.
    for (const Statement* side : statement.sides()) {
      for (const ast::Expression* root : side->expressions()) {
        ast::for_each_part(*root, [&](const ast::Expression& part) { add_bare_names(part, used); });
      }
    }
  }
  return used;
}

void inherit_subscripts(Statement& replacement, const Statement& old) {
  if (!replacement.is_variable() || !replacement.subscripts.empty() || old.subscripts.empty()) {
    return;
  }
  replacement.subscripts = old.subscripts;
  for (Statement& side : replacement.otherwise) {
    side.subscripts = old.subscripts;
  }
  std::vector<std::string> names;
  names.reserve(old.subscripts.size());
  for (const ast::Name& subscript : old.subscripts) {
    names.push_back(subscript.text);
  }
  replacement.text.insert(replacement.name.text.size(), "[" + join(names, ", ") + "]");
}

/// Parameters, and definitions that are not saved, are there only for what uses them.
bool only_serves_others(const Statement& statement) {
  const auto is_row = [](const ast::Name& subscript) { return subscript.text == "row"; };
  return statement.kind == Statement::Kind::Random ||
         (statement.kind == Statement::Kind::Definition &&
          std::ranges::any_of(statement.subscripts, is_row));
}

Statements overlay(Statements statements, Statements own) {
  std::set<std::string> may_drop = used_names(statements);
  std::map<Key, std::size_t> position;
  for (std::size_t i = 0; i < statements.size(); ++i) {
    position[key_of(statements[i])] = i;
  }
  for (Statement& statement : own) {
    may_drop.erase(statement.name.text);
    const auto old = position.find(key_of(statement));
    if (old == position.end()) {
      statements.push_back(std::move(statement));
    } else {
      inherit_subscripts(statement, statements[old->second]);
      statements[old->second] = std::move(statement);
    }
  }
  for (std::size_t dropped = 1; dropped > 0;) {
    const std::set<std::string> used = used_names(statements);
    dropped = std::erase_if(statements, [&](const Statement& statement) {
      const std::string& name = statement.name.text;
      return only_serves_others(statement) && may_drop.contains(name) && !used.contains(name);
    });
  }
  return statements;
}

class Importer {
 public:
  explicit Importer(const SourceLoader& load) : load_(load) {}

  Statements resolve(const SourceFile& source) {
    open_files_.push_back(source.name);
    Statements imported;
    Statements own;
    for (Statement& statement : parse(source)) {
      if (statement.kind == Statement::Kind::Use) {
        imported = overlay(std::move(imported), import(statement.name));
      } else {
        own.push_back(std::move(statement));
      }
    }
    open_files_.pop_back();
    require_each_name_once(own);
    return overlay(std::move(imported), std::move(own));
  }

 private:
  Statements import(const ast::Name& target) {
    if (++files_read_ > most_files) {
      throw messages::too_many_files(target, most_files);
    }
    const SourceFile used = load_(target);
    if (std::ranges::find(open_files_, used.name) != open_files_.end()) {
      throw messages::uses_itself(target);
    }
    return resolve(used);
  }

  const SourceLoader& load_;
  std::vector<std::string> open_files_;
  std::size_t files_read_ = 0;
};

}  // namespace

Statements resolve_imports(const SourceFile& source, const SourceLoader& load) {
  return Importer(load).resolve(source);
}

Statements override_statements(Statements statements, const std::vector<std::string>& overrides) {
  Statements own;
  for (const std::string& text : overrides) {
    const Statements parsed = parse({option::prior.name(), text});
    if (parsed.empty()) {
      throw UserError(
          fmt::format("{} needs a statement, as in 'b ~ exponential(2)'", option::prior.name()));
    }
    own.insert(own.end(), parsed.begin(), parsed.end());
  }
  require_each_name_once(own);

  std::vector<std::string> known;
  for (const Statement& statement : statements) {
    known.push_back(statement.name.text);
  }
  const std::set<std::string> used = used_names(own);
  for (const Statement& statement : own) {
    if (statement.kind == Statement::Kind::Use) {
      throw messages::use_in_prior(statement.name);
    }
    const std::string& name = statement.name.text;
    // A new definition is a quantity to save, unless its name looks like a slip.
    const bool may_stand_alone =
        is_declaration(statement) || statement.kind == Statement::Kind::Function ||
        statement.kind == Statement::Kind::Method ||
        (statement.kind == Statement::Kind::Definition && did_you_mean(name, known).empty());
    if (!may_stand_alone && !used.contains(name) && std::ranges::find(known, name) == known.end()) {
      throw messages::prior_replaces_nothing(statement.name, known);
    }
  }
  return overlay(std::move(statements), std::move(own));
}

}  // namespace cenote
