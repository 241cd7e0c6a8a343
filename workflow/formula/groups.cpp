#include "workflow/formula/groups.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/text.h"
#include "table/rearrange.h"

namespace cenote::formula {
namespace {

class GroupSorter {
 public:
  GroupSorter(const Family& family, Frame& frame, Names& names)
      : family_(family), frame_(frame), names_(names) {}

  Groups run(const std::vector<GroupTerm>& terms) {
    for (const GroupTerm& term : terms) {
      add(term);
    }
    return std::move(result_);
  }

 private:
  struct Grouping {
    std::string factor;
    std::string stem;
    std::set<std::string> effects;  // those that it has so far, as Pool computes their columns
  };

  Grouping& grouping_of(const GroupTerm& term) {
    std::set<std::string> columns;
    std::vector<std::string> factors;
    std::vector<std::string> stems;
    for (const Expression& reference : term.group) {
      const Frame::Declared& factor = frame_.as_factor(reference);
      if (!columns.insert(factor.column).second) {
        throw UserError(reference.name.span, "the group has this column already");
      }
      factors.push_back(factor.name);
      stems.push_back(frame_.stem_of(reference));
    }
    const auto [entry, is_new] = groupings_.try_emplace(columns);
    Grouping& grouping = entry->second;
    if (is_new) {
      require_levels(term, {columns.begin(), columns.end()});
      grouping = {factors[0], join(stems, "_")};
    }
    if (is_new && factors.size() > 1) {
      grouping.factor = names_.claim(grouping.stem, "_index");
      result_.combinations.push_back(
          fmt::format("factor {} = {}", grouping.factor, join(factors, ":")));
    }
    return grouping;
  }

  /// lme4 refuses both of these too.
  void require_levels(const GroupTerm& term, const std::vector<std::string>& columns) const {
    const std::size_t levels = partition_by(frame_.table(), columns).first_row.size();
    const SourceSpan& place = term.group.back().name.span;
    if (levels < 2) {
      throw UserError(place, "this group has one level, so nothing can vary by it");
    }
    if (levels == frame_.table().rows() && family_.noise == Family::Noise::Sigma) {
      throw UserError(place,
                      "this group has a level for each row, so its effects cannot be told from "
                      "the noise");
    }
  }

  void add(const GroupTerm& term) {
    constexpr std::size_t most_correlated = 64;
    Grouping& grouping = grouping_of(term);
    const Design columns = design_of(term.effects, frame_);
    if (columns.size() > most_correlated) {
      throw UserError(term.bar, fmt::format("this term has {} effects, and the limit is {}",
                                            columns.size(), most_correlated));
    }
    const bool is_first = grouping.effects.empty();
    for (const DesignColumn& column : columns) {
      if (!grouping.effects.insert(column.times("")).second) {
        throw UserError(term.bar,
                        fmt::format("the group has the effect {} already{}", quote(column.title()),
                                    column.is_intercept() && columns.size() > 1
                                        ? "; to leave it out here, write (0 + x | g)"
                                        : ""));
      }
    }
    if (term.is_from_double_bar && columns.size() > 1) {
      result_.warnings.push_back(
          annotate(term.bar, "warning",
                   "as in lme4, '||' gives each label of a text column an effect, and leaves those "
                   "correlated; for independent ones, write dummy(f, 'label') for each"));
    }
    const auto shared = std::ranges::find_if(result_.blocks, [&](const GroupBlock& block) {
      return block.factor == grouping.factor && !block.is_correlated;
    });
    if (columns.size() == 1 && shared != result_.blocks.end()) {
      shared->columns.push_back(columns[0]);
      return;
    }
    const std::string stem = is_first ? grouping.stem : grouping.stem + " " + stem_of(columns[0]);
    result_.blocks.push_back({grouping.factor, stem, columns, columns.size() > 1, term.bar});
  }

  /// What sets a factor's later block apart from its first.
  static std::string stem_of(const DesignColumn& first) {
    return first.is_intercept() ? first.title() : first.parts[0].variable->stem;
  }

  const Family& family_;
  Frame& frame_;
  Names& names_;
  std::map<std::set<std::string>, Grouping> groupings_;
  Groups result_;
};

}  // namespace

Groups groups_of(const std::vector<GroupTerm>& terms, const Family& family, Frame& frame,
                 Names& names) {
  return GroupSorter(family, frame, names).run(terms);
}

}  // namespace cenote::formula
