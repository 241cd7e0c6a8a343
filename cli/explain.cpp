#include "cli/flags.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "report/explain/notation.h"
#include "report/explain/stages.h"

namespace cenote::cli {
namespace {

struct ExplainArguments {
  std::string format;
  std::string stage;
};

void add_explain_flags(CLI::App& command, Arguments& arguments, ExplainArguments& own) {
  add_model_flags(command, arguments);
  add_word(command, "--format", own.format, {"text", "latex", "svg", "dot"},
           "Words, LaTeX and rewrites; LaTeX alone; or the plate diagram");
  add_word(command, "--stage", own.stage, {"ast", "ir", "gradient", "llvm", "asm"},
           "Print a stage of the compiler")
      ->excludes("--format");
  add_rewrite_flag(command, arguments.options);
  add_method(command, arguments.options);
}

std::string compiled_stage(Stage stage, const Arguments& arguments, const ModelInput& input) {
  return print_stage(stage, bind_to_fit(arguments, input), arguments.options);
}

ExitCode run_explain(const Arguments& arguments, const ExplainArguments& own) {
  static const std::map<std::string, Stage> of_compiler = {{"ir", Stage::Ir},
                                                           {"gradient", Stage::Gradient},
                                                           {"llvm", Stage::Llvm},
                                                           {"asm", Stage::Assembly}};
  ModelInput input = read_model(arguments);
  Model& model = input.model;
  for (const auto& [name, value] : constants_of(model, changed_constants(arguments))) {
    model.symbols[model.position_of_symbol.at(name)].statement.value.number = value;
  }
  const std::string& chosen = own.stage.empty() ? own.format : own.stage;
  if (const std::optional<std::string> text = print_source_form(chosen, model)) {
    print_result(*text);
  } else if (of_compiler.contains(chosen)) {
    print_result(compiled_stage(of_compiler.at(chosen), arguments, input));
  } else {
    const std::string rewrites =
        model.reads_table() && arguments.tables.empty()
            ? "They depend on the data: name a table after the model to see them.\n"
            : compiled_stage(Stage::Rewrites, arguments, input);
    print_result(fmt::format("# In words\n\n{}\n# As LaTeX\n\n{}\n# Rewrites\n\n{}",
                             in_words(model), as_latex(model), rewrites));
  }
  return Done;
}

}  // namespace

void add_explain_command(CLI::App& app, Arguments& arguments, Commands& commands) {
  add_command(app, arguments, commands, "explain",
              "Show a model in words, LaTeX and plates, and how it is compiled", add_explain_flags,
              run_explain);
}

}  // namespace cenote::cli
