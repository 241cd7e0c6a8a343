#include <cmath>

#include <gtest/gtest.h>

#include "measure/command_template.h"
#include "report/plots/svg.h"
#include "report/result_table.h"
#include "support/error.h"
#include "support/text.h"
#include "table/csv.h"
#include "table/redundancy.h"
#include "table/transform.h"

namespace cenote {
namespace {

using Names = std::vector<std::string>;
using Values = std::vector<double>;

std::string error_of(const std::string& csv) {
  try {
    parse_csv(csv, "t.csv").numbers("a");
  } catch (const UserError& error) {
    return split(error.what(), '\n')[0];
  }
  return "";
}

TEST(Csv, ReadsQuotesPaddingAndLineEnds) {
  const Table table =
      parse_csv("a, \"b,\"\"c\"\r\n\r\n True ,\"two\nlines\"\r\n-1e3,x\nFalse,x", "t.csv");
  EXPECT_EQ(table.names(), (Names{"a", "b,\"c"}));
  EXPECT_EQ(table.numbers("a").to_vector(), (Values{1, -1000, 0}));
  EXPECT_EQ(table.column("b,\"c")[0], "two\nlines");
  EXPECT_EQ(table.place(1), "t.csv, line 5");
}

TEST(Csv, TakesTheSeparatorFromTheHeader) {
  for (const char* text : {"a;b\n1;2", "a\tb\n1\t2"}) {
    EXPECT_EQ(parse_csv(text, "t.csv").numbers("b")[0], 2);
  }
}

TEST(Csv, NamesThePlaceAndCauseOfAFault) {
  EXPECT_EQ(error_of("a,b\n1,2\nnan,2"),
            "error: t.csv, line 3, column 'a': 'nan' is not a finite number");
  EXPECT_EQ(error_of("a,b\n,2"),
            "error: t.csv, line 2, column 'a': the cell is empty, but a number is needed");
  EXPECT_EQ(error_of("a,b\n1"), "error: t.csv, line 2: this row has 1 cell, but the header has 2");
  EXPECT_EQ(error_of("a,b\n1,\"2"),
            "error: t.csv, line 2, cell 2: a quote is opened and never closed");
  EXPECT_EQ(error_of("a,a\n1,2"), "error: t.csv: columns 1 and 2 of the header are both named 'a'");
  EXPECT_EQ(error_of("a,b\n"), "error: t.csv has a header but no rows");
}

TEST(Levels, AreSortedByValueIfAllAreNumbers) {
  const Table table = parse_csv("n,t\n87,b\n2,NA\n007,10\n2,b", "t.csv");
  EXPECT_EQ(table.levels("n").labels, (Names{"2", "007", "87"}));
  EXPECT_EQ(table.levels("n").of_row, (Indices{2, 0, 1, 0}));
  EXPECT_EQ(table.levels("t").labels, (Names{"10", "NA", "b"}));
}

TEST(Numbers, StayCompactUntilAValueNeedsMore) {
  Numbers numbers(Values{0, 1, 255});
  EXPECT_TRUE(numbers.is_compact());
  numbers.set(0, -0.5);
  EXPECT_EQ(numbers.to_vector(), (Values{-0.5, 1, 255}));
}

TEST(Transforms, LearnEachLevelsShiftAndScale) {
  const Values values{-6, 2, 10, 30};
  const auto learned = [&](const char* name) {
    const Transform transform = learn_transform(name, "g", values, {0, 0, 1, 1});
    EXPECT_DOUBLE_EQ(transform.invert(transform.apply(7, 1), 1), 7);
    return std::pair(transform.shift, transform.scale);
  };
  EXPECT_EQ(learned("center"), std::pair(Values{-2, 20}, Values{1, 1}));
  EXPECT_EQ(learned("standardize"), std::pair(Values{-2, 20}, Values{4, 10}));
  EXPECT_EQ(learned("minmax"), std::pair(Values{-6, 10}, Values{8, 20}));
  EXPECT_EQ(learned("maxabs"), std::pair(Values{0, 0}, Values{6, 30}));
  EXPECT_EQ(learned("log"), std::pair(Values{}, Values{}));
}

TEST(Transforms, ThreeCellsOfATenthHaveNoSpread) {
  const Values values{0.1, 0.1, 0.1};
  const Transform transform = learn_transform("standardize", "", values, {0, 0, 0});
  EXPECT_EQ(transform.scale[0], 1);
  EXPECT_EQ(transform.apply(0.1, 0), 0);
  EXPECT_EQ(levels_without_spread(values, {0, 0, 0}).size(), 1U);
}

/// It checks that each redundant column is what its verdict says.
std::vector<Redundancy> verdicts(const Names& names, const std::vector<Values>& columns) {
  std::vector<Redundancy> reasons;
  for (const ColumnVerdict& verdict :
       find_redundant(names, std::vector<Numbers>(columns.begin(), columns.end()))) {
    const Values& own = columns[reasons.size()];
    for (std::size_t row = 0; verdict.reason != Redundancy::None && row < own.size(); ++row) {
      double value = verdict.intercept;
      for (const auto& [other, weight] : verdict.weights) {
        value += weight * columns[other][row];
      }
      EXPECT_NEAR(value, own[row], 1e-9);
    }
    reasons.push_back(verdict.reason);
  }
  return reasons;
}

TEST(DropRedundant, RemovesConstantsAndTheFirstOfEachGroup) {
  using enum Redundancy;
  EXPECT_EQ(verdicts({"slow", "fast", "medium", "root", "rare"},
                     {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 1}, {1, 1, 1, 1}, {0, 1, 1, 0}}),
            (std::vector{None, Default, None, Constant, None}));
}

TEST(DropRedundant, TrustsADependencyOnlyWithEnoughDistinctRows) {
  using enum Redundancy;
  const auto with_distinct_rows = [](int distinct) {
    std::vector<Values> columns(3);
    for (int row = 0; row < 20; ++row) {
      const double value = row % distinct;
      columns[0].push_back(4000 + value);
      columns[1].push_back(value * value);
      columns[2].push_back(7 + 0.1 * value - value * value);
    }
    return verdicts({"c", "a", "b"}, columns);
  };
  EXPECT_EQ(with_distinct_rows(9), (std::vector{None, Dependent, None}));
  EXPECT_EQ(with_distinct_rows(8), (std::vector{None, None, None}));
}

TEST(DropRedundant, JudgesALongTableByAllItsRows) {
  using enum Redundancy;
  const auto with_one_row = [](double rare, double misfit) {
    std::vector<Values> columns(4);
    for (int row = 0; row < 2000; ++row) {
      columns[0].push_back(std::sin(row));
      columns[1].push_back(std::cos(row));
      columns[2].push_back(row == 7 ? rare : 0);
      columns[3].push_back(columns[0][row] + columns[1][row] + (row == 7 ? misfit : 0));
    }
    return verdicts({"d", "c", "b", "a"}, columns);
  };
  EXPECT_EQ(with_one_row(0, 0), (std::vector{None, None, Constant, Dependent}));
  EXPECT_EQ(with_one_row(0, 1), (std::vector{None, None, Constant, None}));
  EXPECT_EQ(with_one_row(2, 1), (std::vector{None, None, None, Dependent}));
}

TEST(ResultTables, KeepTextAsText) {
  const ResultTable table{{{"name"}, {"value"}},
                          {{"=1+1", 0.1}, {"a,\"b\"\x1b[2J", std::nan("")}, {"-3", -2e3}}};
  const auto rendered = [&](TableFormat format) {
    std::string text;
    render(table, format, [&](std::string_view line) { text += line; });
    return text;
  };
  EXPECT_EQ(rendered(TableFormat::Csv),
            "name,value\n'=1+1,0.1\n\"a,\"\"b\"\"\x1b[2J\",\n-3,-2000\n");
  EXPECT_EQ(rendered(TableFormat::Aligned).find('\x1b'), std::string::npos);
  EXPECT_NE(rendered(TableFormat::Json).find(R"({"name": "a,\"b\"\u001b[2J", "value": null})"),
            std::string::npos);
}

TEST(ResultTables, AreAlignedByWidthOnScreen) {
  const ResultTable table{{{"名前"}, {"x"}},
                          {{"東京都", "a"},
                           {"q\u0323\u0307", "b"},  // two combining dots
                           {"🚀", "c"},
                           {"👩\u200d🔬👍🏽", "d"},  // two emoji, each of several code points
                           {"🇯🇵❤\ufe0f", "e"}}};
  std::string text;
  render(table, TableFormat::Aligned, [&](std::string_view line) { text += line; });
  EXPECT_EQ(split(text, '\n'), (Names{"名前    x", "東京都  a", "q\u0323\u0307       b",
                                      "🚀      c", "👩\u200d🔬👍🏽    d", "🇯🇵❤\ufe0f    e", ""}));
}

TEST(Carets, StandUnderTheirTextOnScreen) {
  const auto carets = [](const std::string& line, std::size_t column, std::size_t length) {
    const auto file = std::make_shared<const SourceFile>(SourceFile{"m.pool", line});
    return split(annotate({file, 1, column, length}, "error", ""), '\n').back().substr(5);
  };
  EXPECT_EQ(carets("a[\"東京\"] + b", 3, 4), "  ^^^^^^");
  EXPECT_EQ(carets("a[\"東京\"] + b", 11, 1), "            ^");
  EXPECT_EQ(carets("q\u0323 b", 4, 1), "  ^");
  EXPECT_EQ(carets("🚀 +", 5, 1), "     ^");  // beyond the end of the line
}

TEST(PlotLabels, AreMeasuredAndCutByWidth) {
  using plots::Svg;
  EXPECT_EQ(Svg::width_of("東京"), Svg::width_of("abcd"));
  EXPECT_EQ(Svg::width_of("q\u0323"), Svg::width_of("q"));
  // Of 20 wide characters, 8 stay on each side of the ellipsis.
  EXPECT_EQ(Svg::width_of(join(Names(20, "👍🏽"), "")), Svg::width_of(std::string(33, 'a')));
}

TEST(Commands, TakeEachValueAsPartOfOneWord) {
  const CommandTemplate command("zstd -{level} {long?--long} '{a b}' {file}",
                                {"level", "long", "file", "spare"}, "command");
  EXPECT_EQ(command.words_for({"19", "1", "a; b {level}", ""}),
            (Names{"zstd", "-19", "--long", "{a b}", "a; b {level}"}));
  EXPECT_EQ(command.words_for({"0", "0", "", ""}), (Names{"zstd", "-0", "{a b}"}));
  EXPECT_TRUE(command.uses(2));
  EXPECT_FALSE(command.uses(3));
}

}  // namespace
}  // namespace cenote
