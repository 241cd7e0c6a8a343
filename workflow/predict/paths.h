#pragma once

#include "compiler/ir/program.h"
#include "math/process/paths.h"
#include "workflow/storage/posterior.h"

namespace cenote {

/// Whether new values of the fit's processes come from math/process/paths.h. Otherwise they come
/// from one factor over the training inputs and the new ones, which is exact but cubic in both.
bool predicts_by_paths(const FitRecord& record, std::size_t new_rows);

/// The training rows that must precede new ones, if that is only the inducing points.
std::optional<std::vector<std::size_t>> inducing_rows(const FitRecord& record);

/// Leaves each process a normal prior, with its points as a third argument.
ir::Program with_processes_as_paths(ir::Program program);

/// Continues the stored values of such a prior to its other elements. In each draw a process is one
/// function, whichever elements are asked for.
class ProcessPaths {
 public:
  /// `source` is -1 for each element that is not stored.
  ProcessPaths(const ir::Random& prior, const ir::Axes& axes_of_points,
               const std::vector<std::int64_t>& source);

  /// Some draws that have the same points, by their numbers in the fit.
  struct Draws {
    std::uint64_t seed;  // which no other process has
    std::size_t batch;   // the draws of one share their frequencies
    std::vector<std::size_t> numbers;
    std::size_t width;  // from one element's values to the next's
  };

  /// `values` are those of a process with a location of 0 and a scale of 1.
  void fill(const Draws& draws, const double* points, std::span<double> values) const;

 private:
  /// Independent functions at the same points.
  struct Family {
    std::size_t first_point;
    std::int32_t level;
    Indices copies;  // positions along the other subscripts
    Indices known_inputs;
    Indices known_elements;  // one for each of those
    Indices new_inputs;
    /// Each element to fill, with its position in `new_inputs` or else the element that it equals.
    std::vector<std::pair<std::int32_t, std::int32_t>> computed;
    std::vector<std::pair<std::int32_t, std::int32_t>> copied;
  };

  std::map<std::int32_t, Family> families_by_level(const std::vector<std::int64_t>& source,
                                                   std::size_t copy) const;
  math::dense::OwnedMatrix coefficients(const Family& family, const Draws& draws) const;
  void fill_family(const Family& family, const math::process::Paths& paths, const Draws& draws,
                   const double* points, std::span<double> values) const;

  ir::Random::Process process_;
  std::size_t stride_;  // of the first subscript
  Indices first_of_copy_;
  std::vector<Family> families_;
};

}  // namespace cenote
