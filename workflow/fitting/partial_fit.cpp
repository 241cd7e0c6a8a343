#include "workflow/fitting/partial_fit.h"

#include <fmt/format.h>

#include "support/text.h"
#include "workflow/fit_file/fit_file.h"
#include "workflow/fit_file/write_fit.h"

namespace cenote {
namespace {

namespace fs = std::filesystem;

bool holds_partial_fit(const fs::path& path) {
  try {
    return FitFile(path).record().is_partial;
  } catch (const UserError&) {
    return false;
  }
}

}  // namespace

std::string write_partial_fit(const SpooledPosterior& posterior, PendingFile& file,
                              const fs::path& output) {
  if (posterior.chains() == 0) {
    return "no chain had ended its warm-up, so no fit was written.";
  }
  write_pending_fit(file, posterior, false);
  std::string outcome =
      fmt::format("wrote {} of {} to {}, marked as partial.", counted(posterior.chains(), "chain"),
                  counted(posterior.draws(), "draw"), printable(output.string()));
  if (std::error_code error;
      fs::exists(file.target(), error) && !holds_partial_fit(file.target())) {
    std::string earlier = file.target().string() + ".earlier";
    for (int number = 2; fs::exists(earlier, error); ++number) {
      earlier = fmt::format("{}.earlier-{}", file.target().string(), number);
    }
    fs::rename(file.target(), earlier, error);
    if (error) {
      throw WriteError(fmt::format("{}: {}", quote(earlier), error.message()));
    }
    outcome += fmt::format(" What was there is now {}.", printable(earlier));
  }
  file.commit();
  return outcome;
}

}  // namespace cenote
