#include "cli/fourier.h"

#include <fmt/format.h>

#include "analysis/fourier/model_file.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/tables.h"
#include "report/fourier_tables.h"
#include "report/plots/figures.h"
#include "support/files.h"
#include "support/outputs.h"
#include "support/parallel.h"
#include "support/text.h"

namespace cenote::cli {
namespace {

struct EndOfDryRun : std::exception {};

bool runs_program(const FourierArguments& own) { return !own.program.command.empty(); }

std::string log_file(const FourierArguments& own) {
  return own.log_file.empty() ? own.model_file + ".log" : own.log_file;
}

void check_files(const Arguments& arguments, const FourierArguments& own) {
  if (runs_program(own) == !arguments.tables.empty()) {
    throw UserError(
        "fourier takes either a table, as in: cenote fourier data.csv --target time\n"
        "or a program, as in: cenote fourier --options a,b --measure 'program {a} {b}'");
  }
  require_distinct_outputs({{"--log", runs_program(own) ? log_file(own) : ""},
                            {"-o", own.model_file},
                            {"--emit-model", own.pool_file},
                            {"--plot", own.plot_file}});
  const std::vector<std::string> inputs = input_files(arguments, {own.valid_file});
  if (runs_program(own)) {
    require_harmless_output("--log", log_file(own), outputs::run_log, inputs);
  }
  require_harmless_output("-o", own.model_file, outputs::spectrum, inputs);
  require_harmless_output("--emit-model", own.pool_file, outputs::emitted_model, inputs);
  require_harmless_output("--plot", own.plot_file, outputs::plot, inputs);
}

fourier::System read_table_system(const Arguments& arguments, const FourierArguments& own) {
  const Table table = read_tables(arguments, arguments.tables);
  if (own.target.empty()) {
    throw UserError("say which column was measured, as in --target " +
                    shell_word(table.names().back()));
  }
  return fourier::system_of_table(table,
                                  {own.target, column_names(own.option_lists, table),
                                   column_names(arguments.ignored, table), own.is_whole},
                                  own.range);
}

/// Shows how far the measuring is.
class Watcher {
 public:
  Watcher(const Arguments& arguments, const FourierArguments& own)
      : own_(own),
        is_shown_(runs_program(own) && !arguments.quiet),
        line_(is_shown_, "measuring") {}

  void tick() { line_.update(progress_); }

  void measured(const std::string& warning) {
    if (!warning.empty()) {
      line_.erase();
      print_notes({warning});
    }
    progress_.done += warning.empty() ? 1 : 0;
    progress_.planned = std::max(progress_.planned, progress_.done);
  }

  void announce(std::size_t ahead) {
    std::string plan = fmt::format("{} ahead", counted(ahead, "measurement"));
    if (runs_program(own_)) {
      plan += fmt::format(", of {} each; those in {} are not run again",
                          counted(own_.program.repeats, "run"), quote(log_file(own_)));
    }
    if (own_.is_dry_run) {
      print_result(plan + ".\n");
      throw EndOfDryRun();
    }
    progress_.planned = progress_.done + ahead;
    if (is_shown_) {
      line_.erase();
      print_notes({plan + "."});
    }
  }

 private:
  const FourierArguments& own_;
  bool is_shown_;
  ProgressLine line_;
  Progress progress_{0, 1};
};

fourier::System read_program_system(const Arguments& arguments, const FourierArguments& own,
                                    Watcher& watcher) {
  const Table valid = own.valid_file.empty()
                          ? Table()
                          : announced(arguments, read_table(own.valid_file, arguments.dialect));
  fourier::ProgramOptions program = own.program;
  program.options =
      own.option_lists.empty() ? valid.names() : column_names(own.option_lists, valid);
  std::erase_if(program.options, [&](const std::string& name) {
    return own.option_lists.empty() && valid.at(name).is_metadata;
  });
  program.log = log_file(own);
  program.tick = [&watcher] { watcher.tick(); };
  program.on_measured = [&watcher](const std::string& warning) { watcher.measured(warning); };
  return fourier::system_of_program(program, own.valid_file.empty() ? nullptr : &valid, own.range);
}

fourier::Result learn_and_save(const Arguments& arguments, const FourierArguments& own,
                               fourier::Options options) {
  Watcher watcher(arguments, own);
  const fourier::System system = runs_program(own) ? read_program_system(arguments, own, watcher)
                                                   : read_table_system(arguments, own);
  TextFile model_file(own.model_file);
  std::optional<TextFile> pool_file;
  if (!own.pool_file.empty()) {
    fourier::require_quotable(system.options);
    pool_file.emplace(own.pool_file);
  }
  std::optional<TextFile> plot_file;
  if (!own.plot_file.empty()) {
    plot_file.emplace(own.plot_file);
  }
  options.learning.tick = [&] { watcher.tick(); };
  options.announce = [&](std::size_t ahead) { watcher.announce(ahead); };
  fourier::Result result = fourier::learn(system, options);
  model_file.write(fourier::to_json(result));
  model_file.commit();
  if (pool_file) {
    pool_file->write(fourier::to_pool(result.predictor));
    pool_file->commit();
  }
  if (plot_file) {
    plot_file->write(plots::spectrum_plot(result.predictor).svg);
    plot_file->commit();
  }
  return result;
}

void print_outcome(const Arguments& arguments, const FourierArguments& own,
                   const fourier::Result& result) {
  constexpr std::size_t most_lines = 30;
  const std::size_t terms = result.predictor.spectrum.terms.size();
  if (arguments.format == TableFormat::Aligned) {
    print_table(terms_table(result.predictor, most_lines), arguments.format);
    if (terms > most_lines) {
      print_result(fmt::format("... and {} more\n", terms - most_lines));
    }
    print_result("\n" + join(describe(result), "\n") + "\n");
  } else if (arguments.format == TableFormat::Csv) {
    print_table(terms_table(result.predictor), arguments.format);
    print_notes(arguments.quiet ? std::vector<std::string>() : describe(result));
  } else {
    print_result(fourier::to_json(result));
  }
  if (!arguments.quiet) {
    for (const std::string& file : {own.model_file, own.pool_file, own.plot_file}) {
      if (!file.empty()) {
        print_notes({fmt::format("Wrote {}.", printable(file))});
      }
    }
  }
  print_notes(result.notes);
  if (result.failed > 0) {
    print_notes({fmt::format(
        "warning: {} failed, and the model knows nothing of such; --retry-failed runs them again",
        counted(result.failed, "configuration"))});
  }
}

}  // namespace

ExitCode run_fourier(const Arguments& arguments, const FourierArguments& own) {
  check_files(arguments, own);
  fourier::Options options = runs_program(own) ? own.learning.for_a_program() : own.learning;
  options.learning = {arguments.options.seed.value_or(1),
                      arguments.options.threads.value_or(available_threads())};
  fourier::Result result;
  try {
    result = learn_and_save(arguments, own, options);
  } catch (const EndOfDryRun&) {
    return Done;
  } catch (const Interrupted&) {
    if (!runs_program(own)) {
      throw;
    }
    print_notes({"interrupted; the same command goes on from the runs in " + quote(log_file(own))});
    return WasInterrupted;
  }
  print_outcome(arguments, own, result);
  if (options.error && (!result.certificate || result.certificate->error > *options.error)) {
    print_notes({fmt::format("warning: the error of {:g} is not certified", *options.error)});
    return arguments.strict ? FailedDiagnostics : Done;
  }
  return Done;
}

}  // namespace cenote::cli
