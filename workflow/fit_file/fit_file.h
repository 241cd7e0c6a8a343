#pragma once

#include <filesystem>

#include "workflow/storage/netcdf.h"
#include "workflow/storage/posterior.h"

/// docs/fit-file.md states the format.
namespace cenote {

inline constexpr int fit_format_version = 1;
/// A release that does not know of approximations must not take one for a sample.
inline constexpr int approximate_fit_format_version = 2;

/// Whole or not at all. A file that holds anything but a fit is refused.
void write_fit_file(const std::filesystem::path& path, const SpooledPosterior& fit,
                    bool with_log_likelihood);

/// Whether the file starts as a fit does, and so is no model.
bool is_fit_file(const std::filesystem::path& path);

/// An open fit. Draws are read when they are asked for.
class FitFile : public Posterior {
 public:
  explicit FitFile(const std::filesystem::path& path);

  const FitRecord& record() const override { return record_; }

  std::size_t chains() const override { return chains_; }
  std::size_t draws() const override { return draws_; }
  const std::vector<LabelledShape>& shapes() const override { return shapes_; }
  std::vector<double> read_elements(std::size_t first, std::size_t count) const override;
  std::vector<double> read_statistic(Statistic statistic) const override;

  std::vector<double> read_draws(const LabelledShape& shape, std::size_t first,
                                 std::size_t count) const override;

 private:
  void read_data();
  std::vector<double> read_whole(const netcdf::Group& group, const std::string& name,
                                 const netcdf::Extents& extents) const;
  void require(bool holds, const std::string& what) const;
  void require_original_order() const;

  std::string name_;
  netcdf::Group root_;
  FitRecord record_;
  std::vector<LabelledShape> shapes_;
  std::size_t chains_ = 0;
  std::size_t draws_ = 0;
};

}  // namespace cenote
