#include "workflow/loading/released_models.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "compiler/check/check.h"
#include "compiler/check/imports.h"
#include "support/text.h"
#include "workflow/models.h"

namespace cenote {
namespace {

using Statements = std::vector<ast::Statement>;

/// Those that have changed since, each named "released/VERSION/NAME".
const std::vector<SourceFile>& released_sources() {
  static const std::vector<SourceFile> sources = {
#include "released_models.inc"
  };
  return sources;
}

/// `use standard`, followed by `own`. The standard models are the release's, or today's if it is
/// empty.
Statements built_on(const std::string& standard, const std::string& release,
                    const std::string& own) {
  const auto load = [&](const ast::Name& target) {
    const std::string name = fmt::format("released/{}/{}", release, target.text);
    const auto kept = std::ranges::find(released_sources(), name, &SourceFile::name);
    return kept != released_sources().end() ? *kept : find_model(target.text);
  };
  return resolve_imports({"the model", fmt::format("use {}\n{}", standard, own)}, load);
}

std::set<std::string> texts_of(const Statements& statements) {
  std::set<std::string> texts;
  for (const ast::Statement& statement : statements) {
    texts.insert(statement.text);
  }
  return texts;
}

/// The source that makes the statements out of today's standard model, if there is any.
std::optional<std::string> additions_to(const std::string& standard, const Statements& statements) {
  const std::set<std::string> inherited = texts_of(built_on(standard, "", ""));
  std::string own;
  for (const ast::Statement& statement : statements) {
    own += inherited.contains(statement.text) ? "" : statement.text + "\n";
  }
  const bool is_built_on_it = texts_of(built_on(standard, "", own)) == texts_of(statements);
  return is_built_on_it ? std::optional(own) : std::nullopt;
}

/// A user's own `use` lines set the order, which a source's fingerprint covers. A statement that is
/// unchanged is taken from `today`, since that one knows its place in the user's file.
Statements in_the_order_of(const Statements& today, const Statements& released) {
  std::multimap<std::ptrdiff_t, ast::Statement> by_position;
  std::ptrdiff_t position = -1;  // one that today lacks follows the statement before it
  for (const ast::Statement& statement : released) {
    const auto same = std::ranges::find_if(today, [&](const ast::Statement& other) {
      return other.name.text == statement.name.text && other.is_column() == statement.is_column();
    });
    const bool is_found = same != today.end();
    position = is_found ? same - today.begin() : position;
    by_position.emplace(position, is_found && same->text == statement.text ? *same : statement);
  }
  Statements ordered;
  ordered.reserve(released.size());
  for (auto& [unused, statement] : by_position) {
    ordered.push_back(std::move(statement));
  }
  return ordered;
}

std::optional<Model> as_released(const Statements& today, const std::string& standard,
                                 const std::string& release) {
  try {
    const std::optional<std::string> own = additions_to(standard, today);
    if (!own) {
      return std::nullopt;
    }
    const Statements released = in_the_order_of(today, built_on(standard, release, *own));
    if (texts_of(released) == texts_of(today)) {
      return std::nullopt;
    }
    return check(released, released[0].name.span);
  } catch (const UserError&) {
    return std::nullopt;  // it was no model under that release
  }
}

}  // namespace

std::vector<ReleasedModel> as_released(const Statements& statements) {
  std::vector<ReleasedModel> found;
  for (const SourceFile& source : released_sources()) {
    const std::filesystem::path path = source.name;
    const std::string standard = path.filename();
    const std::string release = path.parent_path().filename();
    if (std::optional<Model> model = as_released(statements, standard, release)) {
      found.push_back({std::move(*model), standard, release});
    }
  }
  return found;
}

Model check_or_take_released(const Statements& statements, const SourceSpan& start) {
  try {
    return check(statements, start);
  } catch (const UserError& error) {
    std::vector<ReleasedModel> released = as_released(statements);
    if (released.empty()) {
      throw;
    }
    auto& [model, standard, release] = released.back();
    std::string reason = error.what();
    constexpr std::string_view severity = "error: ";
    reason.erase(reason.find(severity), severity.size());
    model.warnings.push_back(
        fmt::format("warning: the model is built on {} as release {} had it, since today's does "
                    "not go with the statements that you replace:\n{}",
                    quote(standard), release, reason));
    return std::move(model);
  }
}

}  // namespace cenote
