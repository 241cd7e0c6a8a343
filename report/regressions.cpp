#include "report/regressions.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "support/text.h"

namespace cenote {
namespace {

using Verdict = Gate::Verdict;
using Words = std::vector<std::string>;

constexpr auto whole = ResultTable::Column::Style::Whole;

std::string word_for(Verdict verdict) {
  constexpr std::array words{"slower", "faster", "needs runs", "only old", "only new", "unchanged"};
  return words.at(static_cast<std::size_t>(verdict));
}

std::string signed_percent(double change) {
  constexpr double rounds_to_zero = 0.0005;
  return std::isnan(change)
             ? "-"
             : fmt::format("{:+.1f}%", std::abs(change) < rounds_to_zero ? 0 : 100 * change);
}

std::string percent(double share) { return fmt::format("{:.4g}%", 100 * share); }

std::string interval_of(const Change& change) {
  return std::isnan(change.q50) ? "-"
                                : signed_percent(change.q05) + " to " + signed_percent(change.q95);
}

std::string rounded(double value, const char* form) {
  return std::isnan(value) ? "-" : fmt::format(fmt::runtime(form), value);
}

/// In a code span, a user's text is neither markup, a link nor a mention.
std::string as_code(const std::string& text) {
  std::string inside;
  std::string fence = "`";
  for (const char character : printable(text)) {
    inside += character != '|'         ? std::string(1, character)
              : inside.ends_with('\\') ? " \\|"
                                       : "\\|";
    if (inside.ends_with(fence)) {
      fence += '`';
    }
  }
  return fence.size() == 1 ? fence + inside + fence : fmt::format("{0} {1} {0}", fence, inside);
}

/// A table of text, with sentences before it in Markdown and after it on a terminal.
class Text {
 public:
  Text(TextFormat format, const Words& headings) : is_markdown_(format == TextFormat::Markdown) {
    for (const std::string& heading : headings) {
      table_.columns.push_back({heading});
    }
  }

  std::string name(const std::string& text) const { return is_markdown_ ? as_code(text) : text; }

  void add_row(const Words& cells) {
    constexpr std::size_t most_rows = 50;
    if (table_.rows.size() < most_rows) {
      table_.rows.emplace_back(cells.begin(), cells.end());
    } else {
      ++left_out_;
    }
  }

  /// A pull request does not show the standard error, so Markdown has the warnings too.
  std::string finish(const std::string& verdict, Words sentences, const Words& notes) const {
    std::erase(sentences, "");
    for (const std::string& note : notes) {
      if (is_markdown_ && note.starts_with("warning")) {
        sentences.push_back("\n\n" + as_code(note));
      }
    }
    std::string table = table_.rows.empty() ? "" : is_markdown_ ? markdown() : aligned();
    if (left_out_ > 0) {
      table += fmt::format("{}... and {} more, which the table for programs has.\n",
                           is_markdown_ ? "\n" : "", left_out_);
    }
    table += table.empty() ? "" : "\n";
    return is_markdown_ ? fmt::format("**{}**\n\n{}{}\n", verdict, table, join(sentences, " "))
                        : fmt::format("{}{}\n{}\n", table, verdict, join(sentences, "\n"));
  }

 private:
  std::string aligned() const {
    std::string text;
    render(table_, TableFormat::Aligned, [&](std::string_view line) { text += line; });
    return text;
  }

  std::string markdown() const {
    std::string text;
    std::string rule;
    for (const ResultTable::Column& column : table_.columns) {
      text += "| " + column.name + " ";
      rule += "|---";
    }
    text += "|\n" + rule + "|\n";
    for (const auto& row : table_.rows) {
      for (const ResultTable::Cell& cell : row) {
        text += "| " + std::get<std::string>(cell) + " ";
      }
      text += "|\n";
    }
    return text;
  }

  bool is_markdown_;
  ResultTable table_;
  std::size_t left_out_ = 0;
};

std::string verdict_of(const Gate& gate) {
  const std::size_t slower = gate.count(Verdict::Slower);
  const std::size_t compared =
      gate.benchmarks.size() - gate.count(Verdict::OnlyOld) - gate.count(Verdict::OnlyNew);
  return fmt::format("{}: {} of {} {} slower by more than {}.",
                     gate.has_failed() ? "Failed" : "Passed",
                     slower > 0 ? std::to_string(slower) : "none", counted(compared, "benchmark"),
                     slower > 1 ? "are" : "is", percent(gate.threshold));
}

std::string counts_of(const Gate& gate) {
  Words counts;
  for (const Verdict verdict : {Verdict::Faster, Verdict::NeedsRuns, Verdict::OnlyOld,
                                Verdict::OnlyNew, Verdict::Unchanged}) {
    if (const std::size_t count = gate.count(verdict); count > 0) {
      counts.push_back(fmt::format("{} {}", word_for(verdict), count));
    }
  }
  return counts.empty() ? "" : "The others: " + join(counts, ", ") + ".";
}

std::string sentence_on_shift(const Gate& gate) {
  if (gate.is_exact) {
    return "The counts are taken as exact.";
  }
  const std::string size =
      fmt::format("The common shift is {} ({})", signed_percent(gate.shift.change.q50),
                  interval_of(gate.shift.change));
  if (gate.is_same_machine) {
    return size + ", and is part of each change.";
  }
  const bool is_notable = gate.shift.verdict == Verdict::Slower;
  return size + ", and is left out of each change." +
         (is_notable ? " Either the machine was slower or everything is; " +
                           option::same_machine.name() + " counts it as a regression."
                     : "");
}

std::string sentence_on_doubtful(const Changes& changes, const Text& text) {
  constexpr std::size_t most = 5;
  Words named;
  for (const Changes::Step& step :
       std::span(changes.doubtful).first(std::min(most, changes.doubtful.size()))) {
    named.push_back(
        printable(fmt::format("{} {} at {} ({:.2f})", text.name(changes.series[step.series].name),
                              signed_percent(step.change.q50),
                              text.name(changes.commits[step.likeliest]), step.probability)));
  }
  if (changes.doubtful.size() > most) {
    named.push_back(fmt::format("and {} earlier", changes.doubtful.size() - most));
  }
  return named.empty() ? "" : "Possible, but too unsure to list: " + join(named, "; ") + ".";
}

}  // namespace

ResultTable gate_table(const Gate& gate) {
  ResultTable table{{{"benchmark"},
                     {"verdict"},
                     {"change"},
                     {"q05"},
                     {"q95"},
                     {"p_slower"},
                     {"p_faster"},
                     {"old"},
                     {"new"},
                     {"old_runs", whole},
                     {"new_runs", whole}}};
  const auto add = [&](const Gate::Benchmark& it, const std::string& verdict) {
    table.rows.push_back({it.name, verdict, it.change.q50, it.change.q05, it.change.q95, it.slower,
                          it.faster, it.medians[0], it.medians[1], static_cast<double>(it.runs[0]),
                          static_cast<double>(it.runs[1])});
  };
  for (const Gate::Benchmark& benchmark : gate.benchmarks) {
    add(benchmark, word_for(benchmark.verdict));
  }
  if (!gate.is_exact) {
    add(gate.shift, "shift");
  }
  return table;
}

ResultTable steps_table(const Changes& changes) {
  ResultTable table{{{"benchmark"},
                     {"commit"},
                     {"first"},
                     {"last"},
                     {"change"},
                     {"q05"},
                     {"q95"},
                     {"probability"}}};
  for (const Changes::Step& step : changes.steps) {
    table.rows.push_back({changes.series[step.series].name, changes.commits[step.likeliest],
                          changes.commits[step.first], changes.commits[step.last], step.change.q50,
                          step.change.q05, step.change.q95, step.probability});
  }
  return table;
}

std::string describe(const Gate& gate, TextFormat format) {
  Text text(format,
            {"benchmark", "verdict", "change", "90% interval", "P(slower)", "old", "new", "runs"});
  for (const Gate::Benchmark& it : gate.benchmarks) {
    if (it.verdict != Verdict::Unchanged) {
      // A change that may not be there at all has a median of 0, which would read as certain.
      const Change change = it.verdict == Verdict::NeedsRuns ? Change() : it.change;
      text.add_row({text.name(it.name), word_for(it.verdict), signed_percent(change.q50),
                    interval_of(change), rounded(it.slower, "{:.2f}"),
                    rounded(it.medians[0], "{:.4g}"), rounded(it.medians[1], "{:.4g}"),
                    fmt::format("{}, {}", it.runs[0], it.runs[1])});
    }
  }
  return text.finish(verdict_of(gate), {counts_of(gate), sentence_on_shift(gate)}, gate.notes);
}

std::string describe(const Changes& changes, TextFormat format) {
  Text text(format, {"benchmark", "commit", "among", "change", "90% interval", "probability"});
  const auto commit = [&](std::size_t number) { return text.name(changes.commits[number]); };
  for (const Changes::Step& step : changes.steps) {
    text.add_row(
        {text.name(changes.series[step.series].name), commit(step.likeliest),
         step.first == step.last ? "that alone" : commit(step.first) + " to " + commit(step.last),
         signed_percent(step.change.q50), interval_of(step.change),
         rounded(step.probability, "{:.2f}")});
  }
  Words sentences{fmt::format(
      "The false discovery rate is at most {}: {:.1f} of those listed are expected to be false.",
      percent(changes.false_discovery_rate), changes.expected_false())};
  sentences.push_back(sentence_on_doubtful(changes, text));
  const std::string verdict = fmt::format(
      "Found {} of more than {} in {} over {}, from {} to {}.",
      counted(changes.steps.size(), "step"), percent(changes.threshold),
      counted(changes.series.size() - 1, "benchmark"), counted(changes.commits.size(), "commit"),
      printable(commit(0)), printable(commit(changes.commits.size() - 1)));
  return text.finish(verdict, sentences, changes.notes);
}

}  // namespace cenote
