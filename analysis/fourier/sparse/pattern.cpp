#include "analysis/fourier/sparse/pattern.h"

#include <algorithm>

namespace cenote::fourier {

bool Pattern::holds(const Configuration& configuration) const {
  bool is_odd = false;
  bool has_all = true;
  for (const auto& [option, value] : values) {
    const bool is_on = configuration[option] == '1';
    is_odd ^= is_on;
    has_all &= is_on == value;
  }
  return kind == Kind::Odd ? is_odd : has_all;
}

void Pattern::expand(double weight, std::map<Parity, double>& coefficients) const {
  // With s an option's sign, "on" is (1 - s) / 2 and "off" is (1 + s) / 2.
  std::vector<Term> terms{{{}, weight}};
  if (kind == Kind::Odd) {
    terms = {{{}, weight / 2}, {{}, -weight / 2}};
  }
  for (const auto& [option, value] : values) {
    if (kind == Kind::Odd) {
      terms[1].parity.push_back(option);
      continue;
    }
    for (std::size_t i = 0, count = terms.size(); i < count; ++i) {
      terms[i].coefficient /= 2;
      Term with_option{terms[i].parity, value ? -terms[i].coefficient : terms[i].coefficient};
      with_option.parity.push_back(option);
      terms.push_back(std::move(with_option));
    }
  }
  for (const Term& term : terms) {
    coefficients[term.parity] += term.coefficient;
  }
}

}  // namespace cenote::fourier
