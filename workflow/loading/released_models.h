#pragma once

#include <string>
#include <vector>

#include "compiler/check/model.h"

/// The standard models change between releases, and with them every model that uses one.
namespace cenote {

/// A user's model, built on a standard model as a release had it.
struct ReleasedModel {
  Model model;
  std::string standard;
  std::string release;
};

/// What these statements were under each release whose standard model was another. They have their
/// imports resolved, and need not pass the checks. None if they are built on no such model.
std::vector<ReleasedModel> as_released(const std::vector<ast::Statement>& statements);

/// Checks the statements. A model that is at odds with today's standard model, but was sound with a
/// release's, is given that one, and a warning.
Model check_or_take_released(const std::vector<ast::Statement>& statements,
                             const SourceSpan& start);

}  // namespace cenote
