#include "report/explain/stages.h"

#include <fmt/format.h>

#include "compiler/compiled_model.h"
#include "compiler/ir/print.h"
#include "compiler/lower.h"
#include "report/explain/notation.h"
#include "report/explain/plates.h"
#include "support/text.h"

namespace cenote {
namespace {

std::string names_of(const ir::Exprs& parts) {
  std::vector<std::string> names;
  for (const ir::Expr part : parts) {
    names.push_back(printable(part->name));
  }
  return join(names, ", ");
}

std::string describe_dimensions(const ir::Exprs& parts) {
  std::size_t dimensions = 0;
  for (const ir::Expr part : parts) {
    dimensions += size_of(part->axes);
  }
  return fmt::format("{}: {}.", counted(dimensions, "dimension"), names_of(parts));
}

std::string describe_nuts(const ir::Exprs& parts) {
  return "NUTS moves in " + describe_dimensions(parts);
}

std::string describe_rounds(const ir::SweptRegression& sweep, const ir::Exprs& moved) {
  std::string text = "Each iteration is one round or several:\n";
  std::size_t step = 0;
  for (const ir::SweptColumns& block : sweep.blocks) {
    ir::Exprs effects;
    for (const ir::ColumnEffects* level : block.levels()) {
      effects.push_back(level->variables);
    }
    if (!effects.empty()) {
      const std::size_t columns = size_of(block.inner);
      text += fmt::format("{}. {} draws {}{}.\n", ++step,
                          columns > 1 ? fmt::format("For each of {} columns, it", columns) : "It",
                          block.scales.empty() ? "" : names_of(block.scales) + "; then ",
                          names_of(effects));
    }
  }
  return moved.empty() ? text : text + fmt::format("{}. {}\n", step + 1, describe_nuts(moved));
}

std::string describe_turn(const ir::SweptBlock& block, const ir::Exprs& moved) {
  const std::string names = names_of(block.variables);
  if (block.kind == ir::SweptBlock::Kind::Effects && !moved.empty()) {
    return fmt::format("With {} integrated out, {} Then they are drawn.", names,
                       describe_nuts(moved));
  }
  const std::string draw = names.empty() ? "" : "It draws " + names + ".";
  return moved.empty() ? draw : describe_nuts(moved) + (draw.empty() ? "" : " " + draw);
}

std::string describe_plan(const passes::Lowered& form) {
  if (form.position.empty()) {
    return "Nothing is left for NUTS: the draws are exact and independent.\n";
  }
  if (form.program.shortcuts) {
    return "A normal approximates the posterior in " + describe_dimensions(form.position) + "\n";
  }
  if (form.carry) {
    return describe_rounds(*form.program.columns, form.carry->moved);
  }
  if (form.turns.empty()) {
    return describe_nuts(form.position) + "\n";
  }
  std::string text = "Each iteration is one sweep:\n";
  for (std::size_t i = 0, step = 0; i < form.turns.size(); ++i) {
    if (const std::string turn = describe_turn(form.program.blocks[i], form.turns[i].moved);
        !turn.empty()) {
      text += fmt::format("{}. {}\n", ++step, turn);
    }
  }
  return text;
}

std::string describe_rewrites(const passes::Lowered& form) {
  std::string text;
  std::vector<std::string> names = passes::rewrite_names();
  names.insert(names.begin(), passes::rewrite::sum_out);
  for (const std::string& name : names) {
    for (const ir::RewriteNote& note : form.program.notes) {
      if (note.rewrite == name) {
        text += fmt::format("{} {}: {}.\n", name, note.fired ? "fired" : "did not fire",
                            printable(note.text));
      }
    }
  }
  return text + "\n" + describe_plan(form);
}

std::string print_gradient(const passes::Lowered& form) {
  std::vector<std::pair<std::string, ir::Expr>> roots{{"log density", form.log_density}};
  for (std::size_t i = 0; i < form.position.size(); ++i) {
    roots.emplace_back("derivative by " + form.position[i]->name, form.gradient[i]);
  }
  return "# After the rewrites, in unconstrained coordinates.\n" + ir::print(roots);
}

}  // namespace

std::string print_stage(Stage stage, const BoundModel& bound, const FitOptions& options) {
  const ir::Program written = lower(bound.model(), to_dataset(bound.model(), bound.data()));
  if (stage == Stage::Ir) {
    return "# The model as written. Each line is an array over the axes in its brackets.\n" +
           ir::print(written);
  }
  const passes::Lowered form = passes::run_pipeline(
      written, rewrites_named(options.disabled_rewrites), options.method_for(bound.model()));
  if (stage == Stage::Rewrites || stage == Stage::Gradient) {
    return stage == Stage::Rewrites ? describe_rewrites(form) : print_gradient(form);
  }
  return CompiledModel(form).print(stage == Stage::Llvm ? codegen::Listing::Llvm
                                                        : codegen::Listing::Assembly);
}

std::optional<std::string> print_source_form(std::string_view form, const Model& model) {
  static const std::map<std::string_view, std::string (*)(const Model&)> printers = {
      {"ast", as_tree}, {"latex", as_latex}, {"dot", plates_as_dot}, {"svg", plates_as_svg}};
  return printers.contains(form) ? std::optional(printers.at(form)(model)) : std::nullopt;
}

}  // namespace cenote
