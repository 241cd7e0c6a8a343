#pragma once

#include "table/table.h"

/// The table that `measure` and `tune` write. Its columns are the settings and options, the status,
/// the outcomes, the limit, the message, the command and the method.
namespace cenote::runs {

inline constexpr const char* status_column = "run_status";
inline constexpr const char* limit_column = "run_limit";
inline constexpr const char* message_column = "run_message";
inline constexpr const char* command_column = "run_command";
inline constexpr const char* method_column = "run_method";    // "1 setting; wall; memory"
inline constexpr const char* setting_column = "run_setting";  // only in what `tune` fits

inline constexpr const char* ok = "ok";
inline constexpr const char* timeout = "timeout";
inline constexpr const char* failed = "failed";

bool is_reserved(const std::string& name);

/// Empty for any other table.
std::vector<std::string> outcomes_in(const Table& table);

/// Those of its first columns that are settings, and have several labels.
std::vector<std::string> varied_settings_in(const Table& table);

/// Keeps blocks from taking the outcomes and the record of a run for options, and from taking
/// labels such as "auto" beside 1 and 2, or 3.1 beside 3.10, for numbers.
void mark_results(Table& table);

/// Without the runs that gave no outcome, and with notes that count them. A timeout stays, at its
/// limit, if the `censored` outcomes are all that is `read`. Any other table is returned as it is.
Table with_outcomes(Table table, const std::vector<std::string>& read,
                    const std::vector<std::string>& censored = {});

}  // namespace cenote::runs
