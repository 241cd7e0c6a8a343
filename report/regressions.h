#pragma once

#include "analysis/regressions/changes.h"
#include "analysis/regressions/gate.h"
#include "report/result_table.h"

/// The results of `gate` and `changes`: a table for programs, and a text for people.
namespace cenote {

/// Every benchmark, and then the common shift.
ResultTable gate_table(const Gate& gate);
ResultTable steps_table(const Changes& changes);

enum class TextFormat { Plain, Markdown };

/// Only the benchmarks that are not unchanged, and then the verdict.
std::string describe(const Gate& gate, TextFormat format);
std::string describe(const Changes& changes, TextFormat format);

}  // namespace cenote
