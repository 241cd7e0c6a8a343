#include "cli/flags.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "report/files.h"
#include "report/page.h"
#include "support/outputs.h"

namespace cenote::cli {
namespace {

struct ReportArguments {
  std::string output;
  std::string plots_folder;
  std::string effect;
};

void add_report_flags(CLI::App& command, Arguments& arguments, ReportArguments& own) {
  add_fit_file(command, arguments)->required();
  command
      .add_option("-o,--output", own.output,
                  fmt::format("Where to write the page ({})", default_report_file))
      ->type_name("FILE");
  command.add_option("--plots", own.plots_folder, "Write each plot there too, as SVG")
      ->type_name("FOLDER");
  command.add_option("--effect", own.effect, "Whose influences to show, where there is a choice")
      ->type_name("NAME");
  add_threads(command, arguments.options);
}

ExitCode run_report(const Arguments& arguments, const ReportArguments& own) {
  const std::string output = own.output.empty() ? default_report_file : own.output;
  const FitFile fit = open_fit(arguments.fit_file);
  write_file({"-o", output, outputs::report, {arguments.fit_file}}, [&](const LineWriter& write) {
    const Page page(fit, std::filesystem::path(arguments.fit_file).filename(),
                    {.effect = own.effect, .threads = arguments.options.threads});
    write(page.html());
    std::size_t number = 0;
    for (const Page::Section& section : page.sections) {
      for (const plots::Figure& figure : section.figures) {
        if (!own.plots_folder.empty()) {
          write_text({"--plots", folder_named(own.plots_folder) / file_name_of(figure, ++number),
                      outputs::plot},
                     figure.svg);
        }
      }
    }
  });
  print_result(printable(output) + "\n");
  return Done;
}

}  // namespace

void add_report_command(CLI::App& app, Arguments& arguments, Commands& commands) {
  add_command(app, arguments, commands, "report", "Write a page of plots about a fit",
              add_report_flags, run_report);
}

}  // namespace cenote::cli
