#include "workflow/binding/derived_blocks.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "support/memory.h"
#include "support/names.h"
#include "support/options.h"
#include "support/text.h"
#include "workflow/binding/bases.h"

namespace cenote {
namespace {

constexpr std::size_t most_columns = 100'000;
constexpr std::size_t most_cells = std::size_t{1} << 29U;

/// Moves to the next subset of its size, in the order of a dictionary. False after the last.
bool advance(std::vector<std::size_t>& subset, std::size_t all) {
  for (std::size_t i = subset.size(); i-- > 0;) {
    if (subset[i] + subset.size() - i < all) {
      std::iota(subset.begin() + static_cast<std::ptrdiff_t>(i), subset.end(), subset[i] + 1);
      return true;
    }
  }
  return false;
}

}  // namespace

DerivedBlock::DerivedBlock(const Symbol& block, const ModelData& data)
    : block_(block), data_(data), source_(data.columns.at(block.source())) {
  if (!block.is_parities()) {
    add_all_of_degree(2);
    return;
  }
  const std::span arguments = std::span(block.statement.value.operands).subspan(1);
  if (arguments[0].kind == ast::Expression::Kind::Label) {
    for (const ast::Expression& label : arguments) {
      add_named(label.name);
    }
    return;
  }
  for (std::size_t degree = 1; degree <= arguments[0].number && degree <= source_.size();
       ++degree) {
    add_all_of_degree(degree);
  }
}

void DerivedBlock::add_all_of_degree(std::size_t degree) {
  std::vector<std::size_t> subset(degree);
  std::iota(subset.begin(), subset.end(), 0);
  for (bool exists = degree <= source_.size(); exists; exists = advance(subset, source_.size())) {
    if (!has_exclusive_pair(subset)) {
      terms_.push_back(subset);
      require_room();
    }
  }
}

bool DerivedBlock::has_exclusive_pair(const std::vector<std::size_t>& term) const {
  const auto exclusive = data_.exclusive_pairs.find(block_.name());
  for (std::size_t j = 1; exclusive != data_.exclusive_pairs.end() && j < term.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) {
      if (exclusive->second.contains({source_[term[i]].column, source_[term[j]].column})) {
        return true;
      }
    }
  }
  return false;
}

/// A column's own name may have a colon, so the longest name that fits is taken. Parentheses
/// say otherwise, as in "(a):(b)".
void DerivedBlock::add_named(const ast::Name& label) {
  std::vector<std::string> names(source_.size());
  std::ranges::transform(source_, names.begin(), &ColumnData::column);
  std::vector<std::size_t> term;
  for (std::string rest = label.text + ":"; !rest.empty();) {
    const auto fit = [&](const std::string& name) {
      if (rest.starts_with(name + ":")) {
        return name.size() + 1;
      }
      return rest.starts_with("(" + name + "):") && std::ranges::count(names, "(" + name + ")") == 0
                 ? name.size() + 3
                 : 0;
    };
    const auto best = std::ranges::max_element(names, {}, fit);
    if (best == names.end() || fit(*best) == 0) {
      const std::string name = rest.substr(0, rest.find(':'));
      const bool was_dropped = std::ranges::count(data_.dropped, name, &DroppedColumn::column) > 0;
      throw UserError(label.span,
                      fmt::format("the block {} has no column {}{}", block_.source(), quote(name),
                                  was_dropped ? ", since drop_redundant removed it"
                                              : did_you_mean(name, names)));
    }
    term.push_back(best - names.begin());
    rest.erase(0, fit(*best));
  }
  const auto is_same = [&](const std::vector<std::size_t>& other) {
    return std::ranges::is_permutation(term, other);
  };
  const auto is_repeated = [&](std::size_t column) { return std::ranges::count(term, column) > 1; };
  if (std::ranges::any_of(term, is_repeated) || std::ranges::any_of(terms_, is_same)) {
    throw UserError(label.span, "name each parity once, and each of its columns once");
  }
  terms_.push_back(term);
  require_room();
}

void DerivedBlock::require_room() const {
  if (width() > most_columns || width() * data_.rows > most_cells) {
    const ast::Name& derivation = block_.statement.value.name;
    throw UserError(
        derivation.span,
        fmt::format("the {} of {} columns in {} rows are past the limit of {} columns and {} "
                    "cells; bind fewer columns, as in {}",
                    derivation.text, source_.size(), data_.rows, most_columns, most_cells,
                    option::bind.with_all({block_.source(), "a+b+opt_*"})));
  }
}

std::vector<std::string> DerivedBlock::labels() const {
  std::vector<std::vector<std::string>> names;
  names.reserve(terms_.size());
  for (const std::vector<std::size_t>& term : terms_) {
    std::ranges::transform(term, std::back_inserter(names.emplace_back()),
                           [&](std::size_t j) { return source_[j].column; });
  }
  return join_distinctly(names, ':');
}

Numbers DerivedBlock::values(const Numbers& source) const {
  const std::vector<double>& centres = data_.centres.at(block_.name());
  require_memory(static_cast<double>(data_.rows * width()) * (1 + sizeof(double)),
                 "the block " + quote(block_.name()));
  Numbers products(data_.rows * width());
  std::vector<double> factors(source_.size());
  for (std::size_t row = 0; row < data_.rows; ++row) {
    for (std::size_t j = 0; j < factors.size(); ++j) {
      const double value = source[row * factors.size() + j];
      factors[j] = centres.empty() ? 1 - 2 * value : value - centres[j];
    }
    for (std::size_t k = 0; k < width(); ++k) {
      double product = 1;
      for (const std::size_t j : terms_[k]) {
        product *= factors[j];
      }
      products.set(row * width() + k, product);
    }
  }
  return products;
}

std::vector<std::string> derived_labels(const Symbol& block, const ModelData& data) {
  return block.is_basis() ? bases::labels(data, block) : DerivedBlock(block, data).labels();
}

Numbers derived_values(const Symbol& block, const ModelData& data, const Numbers& source) {
  return block.is_basis() ? bases::values(data, block, source)
                          : DerivedBlock(block, data).values(source);
}

std::vector<double> learn_centres(const Model& model, const ModelData& data, const Symbol& block) {
  if (block.is_parities()) {
    return {};
  }
  const Numbers source = transformed_values(model, data, model.at(block.source()));
  std::vector<double> centres(source.size() / data.rows);
  for (std::size_t i = 0; i < source.size(); ++i) {
    centres[i % centres.size()] += source[i] / static_cast<double>(data.rows);
  }
  return centres;
}

void require_binary_source(const Model& model, const ModelData& data, const Symbol& block,
                           const Table& table) {
  if (!block.is_parities()) {
    return;
  }
  const std::vector<ColumnData>& columns = data.columns.at(block.source());
  const Numbers source = transformed_values(model, data, model.at(block.source()));
  for (std::size_t i = 0; i < source.size(); ++i) {
    if (source[i] != 0 && source[i] != 1) {
      const std::string& column = columns[i % columns.size()].column;
      throw UserError(fmt::format(
          "{}: parities takes 0 or 1, not {:g}\nGive each of the column's values a binary column "
          "of its own, or leave it out with {}; pairs takes any number.",
          table.place(i / columns.size(), column), source[i], option::ignore.with(column)));
    }
  }
}

}  // namespace cenote
