#include <cmath>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "math/random.h"
#include "support/error.h"
#include "support/text.h"
#include "table/cells.h"
#include "table/read.h"

namespace cenote {
namespace {

using Names = std::vector<std::string>;
using Values = std::vector<double>;

Values values_in(const std::string& bytes, const Dialect& dialect = {}) {
  return parse_table(bytes, "t.csv", dialect).numbers("y").to_vector();
}

std::string refusal_of(const std::string& bytes, const Dialect& dialect = {}) {
  try {
    values_in(bytes, dialect);
  } catch (const UserError& error) {
    return error.what();
  }
  return "";
}

bool mentions(const std::string& message, std::string_view words) {
  return message.find(words) != std::string::npos;
}

TEST(Numerals, HaveEitherMarkAndAnyGrouping) {
  EXPECT_EQ(parse_numeral("1,234,567.5", '.'), 1234567.5);
  EXPECT_EQ(parse_numeral("12,34,567", '.'), 1234567);
  EXPECT_EQ(parse_numeral("-1.234.567,5", ','), -1234567.5);
  EXPECT_EQ(parse_numeral("1\u202f234,5", ','), 1234.5);
  EXPECT_EQ(parse_numeral("1'234.5", '.'), 1234.5);
  EXPECT_EQ(parse_numeral("\u22122,5E-1", ','), -0.25);
  for (const char* text :
       {"1,5", "0,125", "1,2345", "1234,567", "1,", "1 2", "--1", "1.2.3", "", "e5", "inf"}) {
    EXPECT_EQ(parse_numeral(text, '.'), std::nullopt) << text;
  }
}

TEST(DecimalMarks, ComeFromTheColumnAndThenFromTheFile) {
  EXPECT_EQ(values_in("g;y\nu;1,234\nu;2,5"), (Values{1.234, 2.5}));
  EXPECT_EQ(values_in("g,y\nu,\"1,234\"\nu,2.5"), (Values{1234, 2.5}));
  EXPECT_EQ(values_in("x;y\n0,5;1.234"), Values{1234});
  EXPECT_EQ(values_in("x;y\n0.5;1.234"), Values{1.234});
  EXPECT_EQ(values_in("cores,y\n\"0,1\",1.234"), Values{1.234});
  EXPECT_EQ(values_in("version;y\n1.9;2,5"), Values{2.5});
}

TEST(DecimalMarks, AreAskedForWhereTheyCannotBeKnown) {
  EXPECT_EQ(refusal_of("g;y\nu;7\nu;1,234"),
            "error: t.csv, line 3, column 'y': '1,234' may be 1234 or 1.234; say which mark is the "
            "decimal one, with `Dialect::decimal` of \".\" or `Dialect::decimal` of \",\"");
  EXPECT_TRUE(mentions(refusal_of("g\ty\nu\t950\nu\t1.250"), "Dialect::decimal"));
  EXPECT_TRUE(mentions(refusal_of("g;y\nu;1.234"), "Dialect::decimal"));
  EXPECT_TRUE(mentions(refusal_of("g;y\nu;1.5\nu;2,5"), "'2,5' has a decimal comma, but '1.5'"));
  EXPECT_EQ(values_in("g;y\nu;1,234", {.decimal = ','}), Values{1.234});
  EXPECT_EQ(values_in("g;y\nu;1,234", {.decimal = '.'}), Values{1234});
  EXPECT_EQ(values_in("unused;y\n1,234;2"), Values{2});
  EXPECT_EQ(parse_csv("g;y\n1,5;2,5", "t.csv").levels("g").labels, Names{"1,5"});
}

TEST(Headers, AreFoundUnderTitlesAndComments) {
  for (const char* text :
       {"Results\ng,a,y\nu,0,2", "Results,,\nDate,2024,\n,,\ng,a,y\nu,0,2\nu,0,2",
        "# a \"quote, and; more\ng,a,y\nu,0,2\n# the end", "# made by NumPy\n# g,a,y\n1,0,2",
        "sep=|\ng|y\nu|2", ",y\n0,2", "#,y\n1,2", "g,y,,\nu,2", "g,y\nu,2,,", "g,y\nu,2\ng,y\nu,2",
        "# one column\ny\n2"}) {
    const Values values = values_in(text);
    EXPECT_EQ(values, Values(values.size(), 2)) << text;
    EXPECT_FALSE(values.empty());
  }
  EXPECT_EQ(parse_csv("g,y\n#1,2\n#2,3", "t.csv").levels("g").labels, (Names{"#1", "#2"}));
}

TEST(Headers, ThatCannotBeToldFromATitleNameTheOption) {
  const std::string text = "Results,May\ng,y\nu,2";
  EXPECT_TRUE(mentions(refusal_of(text), "`Dialect::header_line` of 2"));
  EXPECT_EQ(values_in(text, {.header_line = 2}), Values{2});
  // Unquoted decimal commas must not pass for a title above a wider table.
  EXPECT_TRUE(mentions(refusal_of("g,y\nu,1,5\nv,2,5"), "this row has 3 cells"));
  EXPECT_TRUE(mentions(refusal_of("y\n1,5\n2,5"), "Dialect::separator"));
  EXPECT_EQ(values_in("y\n1,5\n2,5", {.separator = ';'}), (Values{1.5, 2.5}));
}

TEST(AlignedText, IsLinedUpOnScreenOrByCodePoints) {
  for (const char* text :
       {"g            n   y\n東京都 北区  11  1\n大阪府           2\nq\u0323 🚀         3   7",
        "g       n   y\n東京都 北区  11  1\n大阪府         2\nq\u0323 🚀    3   7"}) {
    const Table table = parse_table(text, "t.txt", {.separator = ' '});
    EXPECT_EQ(table.column("g")[0], "東京都 北区");
    EXPECT_EQ(table.column("g")[2], "q\u0323 🚀");
    EXPECT_EQ(table.column("n")[1], "");
    EXPECT_EQ(table.numbers("y").to_vector(), (Values{1, 2, 7}));
  }
}

TEST(Encodings, AreToldByTheMarkOrRefused) {
  using namespace std::string_literals;
  EXPECT_EQ(values_in("\xfe\xff\0y\0\n\0002"s), Values{2});
  EXPECT_TRUE(mentions(refusal_of("y\0\n\0002\0"s), "Dialect::encoding"));
  EXPECT_EQ(values_in("y\0\n\0002\0"s, {.encoding = "UTF-16LE"}), Values{2});
  EXPECT_EQ(parse_table("g\n\x80\xe9", "t.csv").levels("g").labels, Names{"€é"});
  EXPECT_EQ(parse_table("É\né\ne\u0301", "t.csv").levels("é").labels, Names{"é"});
  EXPECT_TRUE(mentions(refusal_of("g,y\né,1\n\xe9,2"), "line 3: this is not UTF-8"));
  EXPECT_TRUE(mentions(refusal_of("y\n1", {.encoding = "Klingon"}), "no encoding 'Klingon'"));
}

TEST(Encodings, KeepALastLetterThatCouldTakeAnAccent) {
  EXPECT_EQ(parse_table("g\nab", "t.csv", {.encoding = "CP1258"}).levels("g").labels, Names{"ab"});
}

TEST(Labels, HaveNoNul) {
  EXPECT_TRUE(mentions(
      refusal_of(
          R"({"results": [{"command": "c", "times": [1], "parameters": {"a\u0000": "1"}}]})"),
      "has a NUL"));
  const Table table =
      parse_table(R"({"results": [{"command": "c\u0000", "times": [1]}]})", "t.json");
  EXPECT_THROW(table.levels("command"), UserError);
}

/// Writes a table as some program or person might.
class RandomWriter {
 public:
  explicit RandomWriter(Rng& rng)
      : rng_(rng),
        separator_(",;\t"[rng.below(3)]),
        has_commas_(flip()),
        has_groups_(flip()),
        is_quoted_(flip()),
        padding_(flip() ? " " : ""),
        ending_(std::string(rng.below(3), separator_) + pick({"\n", "\r\n", "\r"})) {
    text = pick({"", "\xef\xbb\xbf"}) +
           pick({"", "# a comment, of sorts\n", "A title" + ending_ + ending_});
  }

  std::string pick(const Names& choices) { return choices[rng_.below(choices.size())]; }

  std::string numeral(std::size_t cents) const {
    const std::string whole =
        has_groups_ && cents >= 100'000
            ? fmt::format("{}{}{:03}", cents / 100'000, has_commas_ ? '.' : ',', cents / 100 % 1000)
            : std::to_string(cents / 100);
    return fmt::format("{}{}{:02}", whole, has_commas_ ? ',' : '.', cents % 100);
  }

  void add_row(Names cells) {
    for (std::string& cell : cells) {
      const bool needs_quotes =
          cell.find_first_of(std::string("\"\n") + separator_) != std::string::npos;
      cell = padding_ +
             (is_quoted_ || needs_quotes ? '"' + join(split(cell, '"'), "\"\"") + '"' : cell) +
             padding_;
    }
    text += join(cells, {&separator_, 1}) + ending_ + pick({"", "", "", ending_});
  }

  std::string text;

 private:
  bool flip() { return rng_.below(2) == 1; }

  Rng& rng_;
  char separator_;
  bool has_commas_;
  bool has_groups_;
  bool is_quoted_;
  std::string padding_;
  std::string ending_;
};

TEST(Dialects, InAnyCombinationGiveTheSameCells) {
  Rng rng(1);
  for (int trial = 0; trial < 3000; ++trial) {
    RandomWriter writer(rng);
    writer.add_row({writer.pick({"label", "LABEL"}), "flag", writer.pick({"time", "Time"})});
    Names labels;
    Values flags;
    Values times;
    for (std::size_t rows = 1 + rng.below(8); rows > 0; --rows) {
      const std::size_t cents = rng.below(500'000);
      times.push_back(cents / 100.0);
      flags.push_back(rng.below(2));
      labels.push_back(writer.pick(
          {"u", "NA", "007", "a,b", "c;d", "say \"x\"", "two\nlines", "=1+1", "1,5", "é"}));
      writer.add_row({labels.back(),
                      writer.pick(flags.back() == 1 ? Names{"1", "TRUE", "yes", "On"}
                                                    : Names{"0", "false", "No", "off"}),
                      writer.numeral(cents)});
    }
    SCOPED_TRACE(printable(writer.text));
    const Table table = parse_table(writer.text, "t.csv");
    ASSERT_EQ(table.names().size(), 3U);
    ASSERT_EQ(table.numbers("time").to_vector(), times);
    ASSERT_EQ(table.numbers("flag").to_vector(), flags);
    for (std::size_t row = 0; row < labels.size(); ++row) {
      ASSERT_EQ(table.column("label")[row], labels[row]);
    }
  }
}

}  // namespace
}  // namespace cenote
