#include "cli/flags.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "report/analysis_tables.h"

namespace cenote::cli {
namespace {

struct TuningArguments {
  std::string space_file;
  std::string runs_file = "runs.csv";
  tuning::CampaignOptions campaign;
  std::vector<std::string> minimised;
  std::vector<std::string> maximised;
  tuning::Goal goal;
  bool is_dry_run = false;
};

void add_measure_flags(CLI::App& command, Arguments& arguments, TuningArguments& own) {
  command.add_option("SPACE", own.space_file, "A TOML file with the command and its options")
      ->required();
  command
      .add_option("-o,--output", own.runs_file, "The table of runs, which it adds to (runs.csv)")
      ->type_name("FILE");
  add_number(command, option::budget, own.campaign.budget, "Rows that the table is to have");
  add_number(command, option::seed, own.campaign.seed, "Seed of the design");
  command.add_flag("--retry-failed", own.campaign.retries_failures, "Run again what failed");
  command.add_flag("--dry-run", own.is_dry_run, "Only print the commands that come next");
  command.add_flag("--quiet", arguments.quiet, "Print no progress, and fewer notes");
}

void add_tune_flags(CLI::App& command, Arguments& arguments, TuningArguments& own) {
  add_measure_flags(command, arguments, own);
  add_list(command, "--minimize", own.minimised, "OUTCOME", "Less of it is better");
  add_list(command, "--maximize", own.maximised, "OUTCOME", "More of it is better");
  add_list(command, "--subject-to", own.goal.subject_to, "CONDITION", "As in 'size < 1e6'");
  command.add_option("--by", own.goal.by, "A setting, each of whose labels gets its own answer")
      ->type_name("SETTING");
  command.add_option("--model", own.campaign.model, "A standard model or a .pool file (surface)")
      ->type_name("MODEL");
  add_number(command, option::batch, own.campaign.batch,
             "Configurations between two fits (a tenth of those so far)");
  add_number(command, option::threads, own.campaign.threads, "Threads to fit on (all processors)");
  add_format(command, arguments);
}

void print_commands(tuning::Campaign& campaign) {
  require_command(campaign.space());
  print_notes(campaign.file().notes());
  for (const auto& [configuration, runs] : campaign.next_batch([] {})) {
    const std::string line = printable(prepared_command_line(campaign.space(), configuration));
    for (std::size_t run = 0; run < runs; ++run) {
      print_result(line + "\n");
    }
  }
}

/// `finish` may fit once more, under the same watch for Ctrl-C.
void conduct(tuning::Campaign& campaign, const Arguments& arguments, const TuningArguments& own,
             const std::function<void(const tuning::Campaign::Tick&)>& finish) {
  const std::size_t earlier = campaign.done();
  print_notes(campaign.file().notes(), arguments.quiet);
  ProgressLine progress(!arguments.quiet, "runs");
  progress.estimate_from(earlier);
  const auto tick = [&] {
    progress.update({campaign.done(), std::max(own.campaign.budget, campaign.done())});
  };
  bool has_shown_a_failure = false;
  const auto on_run = [&](const tuning::Run& run) {
    if (run.result.status == tuning::RunResult::Status::Failed && !arguments.quiet &&
        !std::exchange(has_shown_a_failure, true)) {
      progress.erase();
      print_notes({fmt::format("note: {} failed: {}",
                               printable(command_line(campaign.space(), run.configuration)),
                               printable(run.result.message))});
    }
  };
  try {
    campaign.run(tick, on_run);
    progress.erase();
    print_notes({fmt::format("{} has {}, {} of them new.", printable(own.runs_file),
                             counted(campaign.done(), "run"), campaign.done() - earlier)},
                arguments.quiet);
    print_notes(campaign.notes(), arguments.quiet);
    finish(tick);
  } catch (const Interrupted&) {
    throw Interrupted(fmt::format("{} has {}, and the same command goes on from there",
                                  printable(own.runs_file), counted(campaign.done(), "run")));
  }
}

ExitCode run_measure(const Arguments& arguments, const TuningArguments& own) {
  tuning::Campaign campaign(tuning::Space::read(own.space_file), own.runs_file, own.campaign);
  if (own.is_dry_run) {
    print_commands(campaign);
  } else {
    conduct(campaign, arguments, own, [&](const auto&) { campaign.require_success(); });
    print_result(printable(own.runs_file) + "\n");
  }
  return Done;
}

ExitCode run_tune(const Arguments& arguments, const TuningArguments& own) {
  tuning::CampaignOptions options = own.campaign;
  options.goal = {tuning::the_objective(objectives_of(own.minimised, own.maximised)),
                  own.goal.subject_to, own.goal.by};
  tuning::Campaign campaign(tuning::Space::read(own.space_file), own.runs_file, options);
  if (own.is_dry_run) {
    print_commands(campaign);
    return Done;
  }
  tuning::Advice advice;
  conduct(campaign, arguments, own, [&](const auto& tick) { advice = campaign.advise(tick); });
  const bool is_for_people = arguments.format == TableFormat::Aligned;
  print_table(advice_table(advice, !is_for_people), arguments.format);
  for (std::size_t i = 0; is_for_people && i < advice.commands.size(); ++i) {
    print_result((i == 0 ? "\n" : "") + printable(advice.commands[i]) + "\n");
  }
  print_notes(advice.notes, arguments.quiet);
  return Done;
}

}  // namespace

void add_tuning_commands(CLI::App& app, Arguments& arguments, Commands& commands) {
  add_command(app, arguments, commands, "measure", "Run a command over a space of configurations",
              add_measure_flags, run_measure);
  add_command(app, arguments, commands, "tune", "Search a space for its best configuration",
              add_tune_flags, run_tune);
}

}  // namespace cenote::cli
