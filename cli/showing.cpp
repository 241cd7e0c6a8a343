#include <fmt/format.h>

#include "cli/criticism.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/tables.h"
#include "report/explain/notation.h"
#include "report/explain/plates.h"
#include "report/explain/stages.h"
#include "report/export.h"
#include "report/files.h"
#include "report/page.h"
#include "support/outputs.h"
#include "support/text.h"
#include "workflow/fit_file/fit_file.h"
#include "workflow/models.h"

/// The commands that show a model or a fit in another form.
namespace cenote::cli {
namespace {

std::string compiled_stage(Stage stage, const Arguments& arguments, const Model& model) {
  const Table table = table_to_fit(arguments, model);
  return print_stage(stage, model, read_data(arguments, model, table),
                     {.disabled_rewrites = disabled_rewrites(arguments)});
}

}  // namespace

ExitCode run_explain(const Arguments& arguments, const CriticismArguments& own) {
  static const std::map<std::string, std::string (*)(const Model&)> of_source = {
      {"ast", as_tree}, {"latex", as_latex}, {"dot", plates_as_dot}, {"svg", plates_as_svg}};
  static const std::map<std::string, Stage> of_compiler = {{"ir", Stage::Ir},
                                                           {"gradient", Stage::Gradient},
                                                           {"llvm", Stage::Llvm},
                                                           {"asm", Stage::Assembly}};
  Model model = read_model(arguments);
  for (const auto& [name, value] : constants_of(model, changed_constants(arguments))) {
    model.symbols[model.position_of_symbol.at(name)].statement.value.number = value;
  }
  const std::string& chosen = own.stage.empty() ? own.format : own.stage;
  if (of_source.contains(chosen)) {
    print_result(of_source.at(chosen)(model));
  } else if (of_compiler.contains(chosen)) {
    print_result(compiled_stage(of_compiler.at(chosen), arguments, model));
  } else {
    const std::string rewrites =
        model.reads_table() && arguments.tables.empty()
            ? "They depend on the data: name a table after the model to see them.\n"
            : compiled_stage(Stage::Rewrites, arguments, model);
    print_result(fmt::format("# In words\n\n{}\n# As LaTeX\n\n{}\n# Rewrites\n\n{}",
                             in_words(model), as_latex(model), rewrites));
  }
  return Done;
}

ExitCode run_report(const Arguments& arguments, const CriticismArguments& own) {
  const std::string output = own.output.empty() ? "report.html" : own.output;
  require_harmless_output("-o", output, outputs::report, {arguments.fit_file});
  const FitFile fit = open_fit(arguments.fit_file);
  write_file(output, [&](const LineWriter& write) {
    const Page page(fit, std::filesystem::path(arguments.fit_file).filename(),
                    {.effect = own.effect, .threads = arguments.options.threads});
    write(page.html());
    std::size_t number = 0;
    for (const Page::Section& section : page.sections) {
      for (const plots::Figure& figure : section.figures) {
        if (!own.plots_folder.empty()) {
          write_text(folder_named(own.plots_folder) / file_name_of(figure, ++number), figure.svg);
        }
      }
    }
  });
  print_result(printable(output) + "\n");
  return Done;
}

ExitCode run_export(const Arguments& arguments, const CriticismArguments& own) {
  const FitFile fit = open_fit(arguments.fit_file);
  const bool is_printed = own.output.empty() || own.output == "-";
  if (own.format == "stan") {
    if (is_printed) {
      throw UserError(
          "Stan CSV has a file for each chain; name a folder for them, as in -o chains");
    }
    export_for_stan(fit, own.output);
    print_notes({fmt::format("Wrote {} to {}, and the labels of their columns to names.txt.",
                             counted(fit.chains(), "chain"), printable(own.output))});
  } else if (is_printed) {
    write_tidy_csv(fit, print_result);
  } else {
    require_harmless_output("-o", own.output, outputs::draws, {arguments.fit_file});
    write_file(own.output, [&](const LineWriter& write) { write_tidy_csv(fit, write); });
  }
  return Done;
}

}  // namespace cenote::cli
