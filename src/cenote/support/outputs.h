#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cenote {

enum class OutputKind : std::uint8_t { Table, Model, Other };

/// Throws if writing `output` would destroy one of the `inputs`, or if its ending is that of a
/// table or a model and it is to hold something else: `-o *.csv` must not cost a file of
/// measurements, and a model may use any other. `asked_by` is the flag or function that the message
/// names.
void require_harmless_output(std::string_view asked_by, const std::string& output, OutputKind kind,
                             const std::vector<std::string>& inputs);

}  // namespace cenote
