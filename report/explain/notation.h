#pragma once

#include "compiler/check/model.h"

/// A model for people to read.
namespace cenote {

/// With no more brackets than it needs.
std::string as_pool(const ast::Expression& expression);

/// A sentence for each statement.
std::string in_words(const Model& model);

/// An `align*` environment, for amsmath.
std::string as_latex(const Model& model);

/// Each statement's syntax tree, a node a line.
std::string as_tree(const Model& model);

/// From the data up to the top of the hierarchy, as in a paper.
std::vector<const ast::Statement*> statements_downwards(const Model& model);

}  // namespace cenote
