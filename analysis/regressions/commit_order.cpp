#include "analysis/regressions/commit_order.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <regex>
#include <set>

#include <fmt/format.h>

#include "analysis/regressions/changes.h"
#include "support/text.h"
#include "table/rearrange.h"

namespace cenote {
namespace {

/// A number as it is, or a date of ISO 8601 in seconds. Git writes its committer's time zone.
std::optional<double> moment_of(const std::string& text) {
  static const std::regex iso(
      R"((\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))? ?(?:Z|UTC|([+-])(\d\d):?(\d\d)?)?)?)");
  constexpr std::size_t longest_date = 50;
  std::smatch parts;
  if (text.size() > longest_date || !std::regex_match(text, parts, iso)) {
    return parse_number(text);
  }
  const auto part = [&](std::size_t i) { return parse_number(parts[i].str()).value_or(0); };
  const std::chrono::year_month_day day = std::chrono::year(static_cast<int>(part(1))) /
                                          static_cast<int>(part(2)) / static_cast<int>(part(3));
  if (!day.ok()) {
    return std::nullopt;
  }
  const double zone = (parts[7] == "-" ? -1 : 1) * (60 * part(8) + part(9));
  const auto days = static_cast<double>(std::chrono::sys_days(day).time_since_epoch().count());
  return 60 * (60 * (24 * days + part(4)) + part(5) - zone) + part(6);
}

/// Commits are numbered as they first appear.
class CommitOrder {
 public:
  explicit CommitOrder(const Table& history)
      : history_(history), commits_(partition_by(history, {"commit"})) {}

  std::size_t size() const { return commits_.first_row.size(); }
  std::int32_t commit_of(std::size_t row) const { return commits_.class_of_row[row]; }

  Indices by_date(const std::string& date, std::vector<std::string>& notes) const {
    std::vector<double> moments(size(), HUGE_VAL);
    for (const std::int32_t row : partition_by(history_, {"commit", date}).first_row) {
      const std::string text(history_.column(date)[row]);
      const std::optional<double> moment = moment_of(text);
      if (!moment) {
        throw UserError(
            fmt::format("{}: {} is neither a number nor a date such as 2025-12-31 or "
                        "2025-12-31T23:59:00+01:00",
                        history_.place(row, date), quote(text)));
      }
      moments[commit_of(row)] = std::min(moments[commit_of(row)], *moment);
    }
    Indices order(size());
    std::iota(order.begin(), order.end(), 0);
    const auto moment = [&](std::int32_t commit) { return moments[commit]; };
    std::ranges::stable_sort(order, {}, moment);
    if (const auto tie = std::ranges::adjacent_find(order, {}, moment); tie != order.end()) {
      notes.push_back(
          fmt::format("warning: commits such as {} and {} have one date, so they are in the order "
                      "of their rows",
                      name_of(tie[0]), name_of(tie[1])));
    }
    return order;
  }

  /// A benchmark may lack some commits, so their first appearance is not enough.
  Indices by_rows(std::vector<std::string>& notes) const {
    const std::vector<std::set<std::int32_t>> later = successors();
    std::vector<std::size_t> waiting(size());
    for (const std::set<std::int32_t>& commits : later) {
      std::ranges::for_each(commits, [&](std::int32_t commit) { ++waiting[commit]; });
    }
    std::set<std::int32_t> ready;
    for (std::size_t commit = 0; commit < size(); ++commit) {
      if (waiting[commit] == 0) {
        ready.insert(static_cast<std::int32_t>(commit));
      }
    }
    Indices order;
    while (!ready.empty()) {
      order.push_back(ready.extract(ready.begin()).value());
      std::ranges::copy_if(later[order.back()], std::inserter(ready, ready.end()),
                           [&](std::int32_t commit) { return --waiting[commit] == 0; });
    }
    if (order.size() < size()) {
      const auto stuck = std::ranges::find_if(waiting, [](std::size_t left) { return left > 0; });
      throw UserError(fmt::format(
          "the benchmarks' rows have the commits in different orders, from about {} on; sort the "
          "rows from the oldest, or name a column of dates or numbers with {}",
          name_of(static_cast<std::int32_t>(stuck - waiting.begin())), option::date.name()));
    }
    warn_if_labels_fall(order, notes);
    return order;
  }

 private:
  std::string text_of(std::int32_t commit) const {
    return std::string(history_.column("commit")[commits_.first_row[commit]]);
  }
  std::string name_of(std::int32_t commit) const { return quote(text_of(commit)); }

  std::vector<std::set<std::int32_t>> successors() const {
    std::vector<std::set<std::int32_t>> later(size());
    std::map<std::string_view, std::int32_t> last;
    for (const std::int32_t row : partition_by(history_, {"commit", "benchmark"}).first_row) {
      const auto [entry, is_new] = last.try_emplace(history_.column("benchmark")[row]);
      if (!is_new) {
        later[entry->second].insert(commit_of(row));
      }
      entry->second = commit_of(row);
    }
    return later;
  }

  /// A history from the newest would give every step the wrong sign.
  void warn_if_labels_fall(const Indices& order, std::vector<std::string>& notes) const {
    const auto moment = [&](std::int32_t commit) { return moment_of(text_of(commit)); };
    const auto fall = std::ranges::adjacent_find(order, std::greater<>(), moment);
    if (fall != order.end() &&
        std::ranges::all_of(order, [&](std::int32_t it) { return moment(it).has_value(); })) {
      notes.push_back(fmt::format(
          "warning: the rows have {} before {}, so it is taken for the older; to order commits by "
          "their values, name their column with {} too",
          name_of(fall[0]), name_of(fall[1]), option::date.name()));
    }
  }

  const Table& history_;
  Partition commits_;
};

}  // namespace

std::vector<std::size_t> rows_in_order(const Table& history, const std::string& date,
                                       std::vector<std::string>& notes) {
  const CommitOrder commits(history);
  const Indices order = date.empty() ? commits.by_rows(notes) : commits.by_date(date, notes);
  std::vector<std::size_t> place(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    place[order[i]] = i;
  }
  std::vector<std::size_t> rows(history.rows());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {},
                           [&](std::size_t row) { return place[commits.commit_of(row)]; });
  return rows;
}

}  // namespace cenote
