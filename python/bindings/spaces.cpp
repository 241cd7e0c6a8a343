#include <nanobind/stl/tuple.h>

#include "analysis/decisions/space_candidates.h"
#include "bindings.h"
#include "report/analysis_tables.h"
#include "report/plots/figures.h"
#include "support/outputs.h"
#include "workflow/complete_rows.h"
#include "workflow/fit_file/fit_file.h"

namespace cenote::python {
namespace {

using tuning::Campaign;
using tuning::Configuration;
using tuning::RunResult;
using tuning::Space;

/// A RunResult that can be pickled: the status by its number, the outcomes and the message.
using PlainResult = std::tuple<int, std::vector<double>, std::string>;
using Fits = std::vector<const FitFile*>;

std::vector<PlainResult> run_here(const Space& space, const Configuration& configuration,
                                  std::size_t runs, Monitor& monitor) {
  std::vector<PlainResult> results;
  run_trial(space, {configuration, runs}, monitor.tick(), [&](const RunResult& result) {
    results.emplace_back(static_cast<int>(result.status), result.outcomes, result.message);
  });
  return results;
}

std::vector<tuning::Declared> values_of(const Space& space, const Configuration& configuration) {
  std::vector<tuning::Declared> values(space.variables.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = space.variables[i].choices().at(configuration.at(i)).declared;
  }
  return values;
}

/// Python says when it ends, since a traceback could keep it, and with it the lock on its table.
struct OpenCampaign {
  std::unique_ptr<Campaign> it;
};

std::vector<std::pair<Configuration, std::size_t>> next_batch(OpenCampaign& campaign,
                                                              Monitor& monitor) {
  campaign.it->file().open();
  std::vector<std::pair<Configuration, std::size_t>> batch;
  for (const auto& [configuration, runs] : campaign.it->next_batch(monitor.tick())) {
    batch.emplace_back(configuration, runs);
  }
  return batch;
}

void record(OpenCampaign& campaign, const Configuration& configuration, const PlainResult& result) {
  const auto& [status, outcomes, message] = result;
  campaign.it->file().add(
      {configuration,
       {static_cast<RunResult::Status>(status), outcomes, message, campaign.it->space().timeout}});
}

Output advice_of(OpenCampaign& campaign, Monitor& monitor) {
  const auto advice = std::make_shared<tuning::Advice>(campaign.it->advise(monitor.tick()));
  return {advice_table(*advice, campaign.it->space().command.has_value()), advice->notes,
          TablePointer(advice, &advice->configurations), advice->configurations.names()};
}

Output front_of(const Fits& given, const Table* rows, const Space* space, const Notes& minimised,
                const Notes& maximised, const std::string& by, const std::string& plot) {
  const std::vector<Objective> objectives = objectives_of(minimised, maximised);
  const std::vector<const Posterior*> fits(given.begin(), given.end());
  if (!plot.empty()) {
    require_harmless_output("plot", plot, outputs::plot);
  }
  const auto front = std::make_shared<ParetoFront>();
  if (fits.empty()) {
    *front = pareto(*rows, objectives, by);
  } else if (space != nullptr) {
    *front = pareto(fits, *space, objectives, by);
  } else {
    const FitRecord& first = fits[0]->record();
    const Table candidates = complete_new_rows(*rows, first.model, first.data);
    *front = pareto(fits, candidates, objectives, by);
    front->notes = with_notes_of(candidates, front->notes);
  }
  if (!plot.empty()) {
    TextFile file(plot);
    file.write(plots::front_plot(*front).svg);
    file.commit();
  }
  return {front_table(*front), front->notes, TablePointer(front, &front->candidates), {by}};
}

void bind_campaigns(nb::module_& module) {
  nb::class_<tuning::CampaignOptions>(module, "CampaignOptions")
      .def(nb::init<std::size_t, std::uint64_t>())
      .def_rw("model", &tuning::CampaignOptions::model)
      .def_rw("retries_failures", &tuning::CampaignOptions::retries_failures)
      .def_rw("batch", &tuning::CampaignOptions::batch)
      .def("set_goal", [](tuning::CampaignOptions& it, const Notes& minimised,
                          const Notes& maximised, const Notes& subject_to, const std::string& by) {
        it.goal = {tuning::the_objective(objectives_of(minimised, maximised)), subject_to, by};
      });
  nb::class_<OpenCampaign>(module, "Campaign")
      .def_static(
          "open",
          [](const Space& space, const std::string& path, const tuning::CampaignOptions& options) {
            return std::make_shared<OpenCampaign>(
                OpenCampaign{std::make_unique<Campaign>(space, path, options)});
          },
          WithoutGil())
      .def("next_batch", next_batch, WithoutGil())
      .def("record", record)
      .def(
          "run",
          [](OpenCampaign& campaign, std::size_t budget, Monitor& monitor) {
            monitor.planned = std::max(budget, campaign.it->done());
            campaign.it->run(monitor.tick(),
                             [&](const tuning::Run&) { monitor.done = campaign.it->done(); });
          },
          WithoutGil())
      .def("done", [](const OpenCampaign& campaign) { return campaign.it->done(); })
      .def("notes", [](const OpenCampaign& campaign) { return campaign.it->notes(); })
      .def("file_notes", [](const OpenCampaign& campaign) { return campaign.it->file().notes(); })
      .def("csv", [](const OpenCampaign& campaign) { return campaign.it->file().text(); })
      .def("require_success", [](const OpenCampaign& campaign) { campaign.it->require_success(); })
      .def("advise", advice_of, WithoutGil())
      .def("close", [](OpenCampaign& campaign) { campaign.it.reset(); });
}

}  // namespace

void bind_spaces(nb::module_& module) {
  nb::class_<Space>(module, "Space")
      .def_static("parse",
                  [](const std::string& toml, const std::string& origin,
                     const std::string& folder) { return Space::parse(toml, origin, folder); })
      .def_static("text_of", [](const std::filesystem::path& path) { return read_text_file(path); })
      .def_ro("warmup", &Space::warmup)
      .def_ro("timeout", &Space::timeout)
      .def("names", &Space::names)
      .def("outcomes",
           [](const Space& space) {
             std::vector<std::pair<std::string, bool>> outcomes;
             outcomes.reserve(space.outcomes.size());
             for (const tuning::Outcome& it : space.outcomes) {
               outcomes.emplace_back(it.name, it.kind == tuning::Outcome::Kind::Wall);
             }
             return outcomes;
           })
      .def("values", values_of)
      .def("require_command", tuning::require_command)
      .def("run", run_here, WithoutGil());
  bind_campaigns(module);
  module.def("pareto", front_of, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), WithoutGil());
}

}  // namespace cenote::python
