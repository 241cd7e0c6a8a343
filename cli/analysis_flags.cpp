#include <fmt/ranges.h>

#include "cli/analyses.h"
#include "cli/flags.h"

namespace cenote::cli {
namespace {

void parse_shard(const std::string& text, EvaluateOptions& options) {
  const std::vector<std::string> parts = split(text, '/');
  const std::optional<std::uint64_t> shard = parse_whole(parts.front());
  const std::optional<std::uint64_t> shards = parse_whole(parts.back());
  if (parts.size() != 2 || !shard || !shards || *shard < 1 || *shard > *shards) {
    throw option::shard.refusal("i/n with i from 1 to n, as in 2/8", text);
  }
  options.shard = *shard - 1;
  options.shards = *shards;
}

void add_evaluate_flags(CLI::App& command, Arguments& arguments, AnalysisArguments& own) {
  EvaluateOptions& options = own.evaluation;
  command
      .add_option("MODELS_AND_DATA", own.models_and_table,
                  "Models, lasso_no_pooling or lasso_complete_pooling; then a CSV file")
      ->required();
  add_binding_flags(command, arguments);
  add_flag_read_by(command, option::alpha, options.alphas, read_alphas, "A,...",
                   fmt::format("Training rows of a setting, for each option ({})",
                               fmt::join(options.alphas, ",")));
  add_number(command, option::repetitions, options.repetitions, "Random splits");
  command.add_option("--test", own.test_file, "Score on these rows, and not on the table's own")
      ->type_name("FILE");
  command.add_option("--save-splits", own.splits_file, "Write each repetition's rows as CSV")
      ->type_name("FILE");
  command
      .add_option_function<std::string>(
          "--scores", [&](const std::string& folder) { options.scores = folder; },
          fmt::format("Where finished fits' scores are kept ({})", options.scores.string()))
      ->type_name("FOLDER");
  command
      .add_option_function<std::string>(
          "--shard", [&](const std::string& text) { parse_shard(text, options); },
          "Run only this share of the fits")
      ->type_name("I/N");
  command.add_option("--plot", own.plot_file, "Write the learning curves as SVG")
      ->type_name("FILE");
  add_sampler_flags(command, options.fit, arguments);
}

void add_effect_flags(CLI::App& command, Arguments& arguments, EffectOptions& options) {
  command
      .add_option("--effect", options.effect,
                  "The parameter or definition, where there is a choice")
      ->type_name("NAME");
  add_choice(command, option::kld, options.estimator, "How divergences are estimated");
  add_seed_and_threads(command, arguments.options, "the fit's");
}

void add_influences_flags(CLI::App& command, Arguments& arguments, AnalysisArguments& own) {
  add_fit_file(command, arguments)->required();
  add_effect_flags(command, arguments, own.effect);
  add_number(command, option::informative, own.influence_thresholds.informative,
             "The divergence above which a setting is informative");
  add_number(command, option::outlier, own.influence_thresholds.outlier,
             "Interquartile ranges beyond which an option is an outlier");
  add_word(command, "--show", own.shown, {"options", "interactions", "curves"},
           "One whole table (for people the top of each, else options)");
}

void add_coverage_flags(CLI::App& command, Arguments& arguments, AnalysisArguments& own) {
  CLI::Option* fit = add_fit_file(command, arguments);
  add_effect_flags(command, arguments, own.effect);
  command
      .add_option("--matrix", own.matrix_file,
                  "Read the divergences, as option,workload,represented_by,kld")
      ->type_name("FILE")
      ->excludes(fit)
      ->excludes("--effect")
      ->excludes("--kld");
  command.add_option("--candidate", own.candidate, "Say what this workload adds to the others")
      ->type_name("WORKLOAD");
  add_number(command, option::covered, own.coverage_thresholds.covered,
             "The divergence below which an influence is covered");
  add_number(command, option::least_gain, own.coverage_thresholds.least_gain,
             fmt::format("Of a practical step, as a share of the first loss ({:g}%)",
                         100 * own.coverage_thresholds.least_gain));
}

void add_fit_and_rows(CLI::App& command, Arguments& arguments, const std::string& name) {
  add_fit_file(command, arguments)->required();
  command.add_option(name, arguments.tables, "A CSV file of configurations")->required();
  add_table_flags(command, arguments);
  add_seed_and_threads(command, arguments.options, "the fit's");
}

void add_by(CLI::App& command, AnalysisArguments& own) {
  command.add_option("--by", own.by, "Answer for each label of this column")->type_name("COLUMN");
}

void add_contrast_flags(CLI::App& command, Arguments& arguments, AnalysisArguments& own) {
  add_fit_and_rows(command, arguments, "ROWS");
  add_list(command, "--from", own.from, "COLUMN=VALUE,...", "What to compare with")->required();
  add_list(command, "--to", own.to, "COLUMN=VALUE,...", "What to compare")->required();
  add_flag_read_by(
      command, option::contrast_threshold, own.threshold, read_threshold, "X",
      fmt::format("2% asks for a rise beyond that, and -2% for a fall ({})", own.threshold));
  add_number(command, NumberOption{{"fail_above"}, 0, 1}, own.fail_above,
             "Exit with code 3 if a probability is above this");
  add_by(command, own);
}

void add_fit_and_candidates(CLI::App& command, Arguments& arguments, AnalysisArguments& own) {
  add_fit_and_rows(command, arguments, "CANDIDATES");
  command.get_option("CANDIDATES")->required(false);
  add_space(command, own.space_file);
}

void add_best_flags(CLI::App& command, Arguments& arguments, AnalysisArguments& own) {
  add_fit_and_candidates(command, arguments, own);
  add_list(command, "--subject-to", own.subject_to, "CONDITION", "As in 'time < 50ms'");
  add_list(command, "--with", own.other_fits, "FIT", "A fit of an outcome that a condition names")
      ->needs("--subject-to");
  command.add_flag("--minimize", own.minimise, "Less is better");
  command.add_flag("--maximize", own.maximise, "More is better");
  add_number(command, option::leaders, own.leaders, "How many to list");
  add_by(command, own);
}

void add_suggest_flags(CLI::App& command, Arguments& arguments, AnalysisArguments& own) {
  add_fit_and_candidates(command, arguments, own);
  add_number(command, option::suggestions, own.suggestions, "How many to suggest");
}

}  // namespace

void add_analysis_commands(CLI::App& app, Arguments& arguments, Commands& commands) {
  const auto add = [&](const char* name, const char* help, auto add_flags, auto run) {
    add_format(add_command(app, arguments, commands, name, help, add_flags, run), arguments);
  };
  add("evaluate", "Score models' predictions from few rows of each setting", add_evaluate_flags,
      run_evaluate);
  add("influences", "Say which options matter, and in which settings", add_influences_flags,
      run_influences);
  add("coverage", "Choose the workloads that represent all", add_coverage_flags, run_coverage);
  add("contrast", "Compare the expected response under two values, such as versions",
      add_contrast_flags, run_contrast);
  add("best", "List the candidates likeliest to be best", add_best_flags, run_best);
  add("suggest", "List the candidates whose measurement would teach the most", add_suggest_flags,
      run_suggest);
}

}  // namespace cenote::cli
