#include <deque>

#include "analysis/decisions/space_candidates.h"
#include "cli/flags.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/tables.h"
#include "report/analysis_tables.h"
#include "report/plots/figures.h"
#include "support/outputs.h"

namespace cenote::cli {
namespace {

struct ParetoArguments {
  std::vector<std::string> files;
  std::vector<std::string> minimised;
  std::vector<std::string> maximised;
  std::string space_file;
  std::string by;
  std::string plot_file;
};

void add_pareto_flags(CLI::App& command, Arguments& arguments, ParetoArguments& own) {
  command
      .add_option("FILES", own.files,
                  "A table of measurements; or fits of the outcomes (.nc), and any candidates")
      ->required();
  add_list(command, "--minimize", own.minimised, "OUTCOME,...", "Less of it is better")
      ->delimiter(',');
  add_list(command, "--maximize", own.maximised, "OUTCOME,...", "More of it is better")
      ->delimiter(',');
  add_space(command, own.space_file);
  command.add_option("--by", own.by, "A front for each label of this column")->type_name("COLUMN");
  command.add_option("--plot", own.plot_file, "Write the front as SVG")->type_name("FILE");
  add_table_flags(command, arguments);
  add_seed_and_threads(command, arguments.options, "the fit's");
  add_format(command, arguments);
}

ParetoFront front_asked_for(Arguments arguments, const ParetoArguments& own) {
  std::deque<FitFile> opened;
  std::vector<const Posterior*> fits;
  for (const std::string& file : own.files) {
    if (file.ends_with(outputs::fit.ending)) {
      fits.push_back(&opened.emplace_back(open_fit(file)));
    } else {
      arguments.tables.push_back(file);
    }
  }
  const std::vector<Objective> objectives = objectives_of(own.minimised, own.maximised);
  if (fits.empty()) {
    return pareto(read_tables(arguments, arguments.tables), objectives, own.by);
  }
  require_one_source_of_candidates(arguments, own.space_file);
  const PredictOptions options{arguments.options.seed, arguments.options.threads};
  return own.space_file.empty()
             ? pareto(fits, table_to_predict(arguments, fits[0]->record()), objectives, own.by,
                      options)
             : pareto(fits, tuning::Space::read(own.space_file), objectives, own.by, options);
}

ExitCode run_pareto(const Arguments& arguments, const ParetoArguments& own) {
  std::optional<TextFile> plot;
  if (!own.plot_file.empty()) {
    require_harmless_output("--plot", own.plot_file, outputs::plot, own.files);
    plot.emplace(own.plot_file);
  }
  const ParetoFront front = front_asked_for(arguments, own);
  print_table(front_table(front), arguments.format);
  if (plot) {
    plot->write(plots::front_plot(front).svg);
    plot->commit();
  }
  print_notes(front.notes);
  return Done;
}

}  // namespace

void add_pareto_command(CLI::App& app, Arguments& arguments, Commands& commands) {
  add_command(app, arguments, commands, "pareto",
              "List the configurations that no other beats in two outcomes", add_pareto_flags,
              run_pareto);
}

}  // namespace cenote::cli
