#include <cmath>

#include <gtest/gtest.h>

#include "analysis/fourier/betting.h"
#include "analysis/fourier/sparse/pattern.h"
#include "math/random.h"

namespace cenote::fourier {
namespace {

TEST(Fourier, APatternEqualsItsParities) {
  for (const Pattern::Kind kind : {Pattern::Kind::Odd, Pattern::Kind::All}) {
    const Pattern pattern{kind, {{0, true}, {2, false}, {3, true}}};
    std::map<Parity, double> coefficients;
    pattern.expand(3, coefficients);
    for (const Configuration at : {"0000", "1001", "1101", "1011", "0001", "0110"}) {
      double sum = 0;
      for (const auto& [parity, coefficient] : coefficients) {
        sum += coefficient * sign_of(parity, at);
      }
      const int on = at[0] + at[2] + at[3] - 3 * '0';
      const bool holds = kind == Pattern::Kind::Odd ? on % 2 == 1 : on == 2 && at[2] == '0';
      EXPECT_EQ(sum, holds ? 3 : 0) << at;
    }
  }
}

double share_of_bets_won(double rare_loss, double mean_loss) {
  constexpr int bets = 4000;
  Rng rng(1);
  int won = 0;
  for (int i = 0; i < bets; ++i) {
    Bet bet(0.1, 0.2, std::vector<double>(1000));
    for (int draw = 0; draw < 1000 && !bet.is_won(); ++draw) {
      bet.add(rng.uniform() < mean_loss / rare_loss ? rare_loss : 0);
    }
    won += bet.is_won() ? 1 : 0;
  }
  return 1.0 * won / bets;
}

/// Rare losses of the greatest size are the worst case, in which Ville's bound is nearly reached.
TEST(Fourier, ABetOnAFalseBoundIsRarelyWonHoweverLongItRuns) {
  EXPECT_LT(share_of_bets_won(4, 0.1), 0.2 + 3 * std::sqrt(0.2 * 0.8 / 4000));
  EXPECT_GT(share_of_bets_won(4, 0.1), 0.15);
  EXPECT_LT(share_of_bets_won(0.5, 0.1), 0.2);
  EXPECT_EQ(share_of_bets_won(0.5, 0.05), 1);
}

/// So many zeros come by chance, with probability `risk`, of losses that are 4 once in 40.
TEST(Fourier, ABetTakesFewMoreSamplesThanAnyValidTestMust) {
  const double needed = std::log(0.05) / std::log(1 - 0.1 / 4);
  EXPECT_GE(fewest_samples(0.1, 0.05), needed);
  EXPECT_LT(fewest_samples(0.1, 0.05), 1.1 * needed);
  const std::vector<double> zeros(fewest_samples(0.1, 0.05));
  EXPECT_NEAR(least_bound(zeros, 0.05, {}).value_or(0), 0.1, 0.001);
}

TEST(Fourier, NoBetIsWonForAModelThatMissesWhatItLearnedFrom) {
  const std::vector<double> known(100, 2);
  EXPECT_FALSE(least_bound(std::vector<double>(50), 0.05, known));
}

}  // namespace
}  // namespace cenote::fourier
