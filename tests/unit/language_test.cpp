// What valid programs mean. tests/bad_programs has those that are not.

#include <gtest/gtest.h>

#include "case.h"
#include "compiler/ir/build.h"
#include "compiler/ir/primitive.h"
#include "compiler/lower.h"
#include "compiler/passes/gaussian/latent_gaussian.h"
#include "compiler/passes/passes.h"
#include "workflow/models.h"

namespace cenote::test {
namespace {

/// The values of the definition `d`, with the one parameter at 0.
Values definition(const std::string& statements, const std::string& csv = "") {
  Case subject("θ ~ normal(0, 1)\n" + statements, csv);
  Rng rng(1);
  return subject.recover({0}, rng).at("d");
}

TEST(Expressions, FollowTheUsualPrecedence) {
  const std::map<std::string, double> values = {{"1 / 2", 0.5},
                                                {"-2 ^ 2", -4},
                                                {"2 ^ 3 ^ 2", 512},
                                                {"2 ^ -1", 0.5},
                                                {"8 / 4 / 2", 1},
                                                {"1 - 2 - 3", -4},
                                                {"1 + 2 * 3", 7},
                                                {"1 + 1 >= 2", 1},
                                                {"2 != 2", 0},
                                                {"3 > 2", 1},
                                                {".5e1", 5},
                                                {"if(θ, 1, 2)", 2},
                                                {"hypot(3, 4)", 5},
                                                {"min(1, 2) + max(4, 8)", 9},
                                                {"1 +  # a comment\n 2 * (3\n + 4)", 15}};
  for (const auto& [text, value] : values) {
    EXPECT_DOUBLE_EQ(definition("d = " + text)[0], value) << text;
  }
}

const char* const nested = "family,workload,u,y\nA,a,1,10\nB,c,4,20\nA,b,2,30\nA,a,1,60";
const char* const declarations =
    "factor workload in family\nfactor family\ndata u[workload]\ndata y\n";

TEST(Reductions, RunOverAllLabelsAndShadowAnOuterDimension) {
  const auto of = [](const char* statements) {
    return definition(std::string(declarations) + statements, nested);
  };
  EXPECT_EQ(of("d[workload] = 7 * u[workload] / sum(workload, u[workload])"), (Values{1, 2, 4}));
  EXPECT_EQ(of("d = mean(row, y + u[workload])"), Values{32});
  EXPECT_EQ(of("d = sum(family, 1.5)"), Values{3});
  EXPECT_EQ(of("d[workload] = e[family]\ne[family] = sum(workload, u[workload])"),
            (Values{7, 7, 7}));
}

TEST(Imports, AReplacementKeepsTheOldSubscriptsAndDropsWhatNothingUses) {
  for (const Model& model :
       {load_model({"m.pool", "use partial_pooling\nbeta_mu ~ normal(0, 1)"}),
        load_model(find_model("partial_pooling"), {"beta_mu ~ normal(0, 1)"})}) {
    EXPECT_EQ(model.at("beta_mu").dimensions, std::vector<std::string>{"option"});
    EXPECT_EQ(model.at("beta_mu").statement.value.name.text, "normal");
    EXPECT_EQ(model.find("b"), nullptr);
    EXPECT_EQ(load_model({"resolved.pool", model.source}).source, model.source);
  }
}

TEST(Imports, ADeclarationAndItsLikelihoodAreReplacedSeparately) {
  const Model model = load_model({"m.pool", "use complete_pooling\ndata y with log"});
  EXPECT_EQ(model.at("y").statement.transforms.at(0).name.text, "log");
  EXPECT_EQ(model.likelihoods.size(), 1U);
}

TEST(Imports, AParameterMayBecomeADefinitionAndAConstantAParameter) {
  const Model model =
      load_model(find_model("no_pooling"), {"b = 0.2", "noise_floor ~ exponential(100)"});
  EXPECT_EQ(model.at("b").kind, Symbol::Kind::Definition);
  EXPECT_EQ(model.at("noise_floor").kind, Symbol::Kind::Parameter);
}

TEST(StandardModels, HaveNoWarnings) {
  ASSERT_FALSE(standard_models().empty());
  for (const SourceFile& source : standard_models()) {
    EXPECT_TRUE(load_model(source).warnings.empty()) << source.name;
  }
}

TEST(Printing, ShowsAProgramsStatements) {
  const Case subject(
      "factor workload\ndata y\na[workload] ~ normal(0, 2)\ny ~ normal(a[workload], 1)", nested);
  EXPECT_EQ(print(subject.written),
            "%1[row] = gather(a, workload of row)\na ~ normal: a\n  location: 0\n  scale: 2\n"
            "y ~ normal: y\n  location: %1\n  scale: 1\nsave a: a\n");
}

TEST(JointPriors, StayWholeUntilTheyAreSplit) {
  const Case subject(
      "factor workload\ndata y\ndim k = a, b\nshare[k] ~ dirichlet(2)\nrho[k, k] ~ lkj(2)\n"
      "u[workload, k] ~ normal(0, share[k]) correlated by rho\ny ~ normal(u[workload, \"b\"], 1)",
      nested, {"sparse"});
  const ir::Program whole = lower(subject.model, to_dataset(subject.model, subject.data));
  const ir::Axis k = whole.dimensions.at("k");
  ASSERT_EQ(whole.priors.size(), 3);
  const ir::Random& share = *std::ranges::find(whole.priors, "share", &ir::Random::name);
  const ir::Random& rho = *std::ranges::find(whole.priors, "rho", &ir::Random::name);
  const ir::Random& effects = whole.priors.back();
  EXPECT_EQ(share.draw_axes, ir::Axes{k});
  EXPECT_EQ(rho.draw_axes, rho.axes);
  EXPECT_EQ(effects.draw_axes, ir::Axes{k});
  EXPECT_EQ(effects.value->axes, (ir::Axes{whole.dimensions.at("workload"), k}));
  EXPECT_EQ(effects.argument(ir::Role::Scale), share.value);
  EXPECT_EQ(effects.argument(ir::Role::Correlation), rho.value);

  const ir::Program split = passes::split_joint_priors(whole);
  ASSERT_EQ(split.priors.size(), 4);
  EXPECT_EQ(split.priors.back().name, "u[b]");
  EXPECT_EQ(split.likelihoods[0].argument(ir::Role::Location)->operands[0],
            split.priors.back().value);
  EXPECT_TRUE(subject.samples("u[a]"));
  EXPECT_FALSE(subject.samples("u[b]"));
}

TEST(GeneratedCode, ComputesWhatAMoveHoldsFixedOnlyWhenItsSweepBegins) {
  const auto graph = std::make_shared<ir::Graph>();
  const ir::Axes axes{graph->add_axis("level", 3, ir::Axis::Rank::Factor)};
  const ir::Expr held = graph->argument("held", axes, ir::Sign::Any, ir::Stage::Sweep);
  const ir::Expr moved = graph->argument("moved", {});
  const ir::Expr weights = exp(graph->data("logs", axes, Values{0, std::log(4), std::log(7)}));
  const ir::Expr result = moved * sum(axes, weights * held);
  Machine machine(std::make_shared<const Executable>(
                      graph, std::vector{codegen::Function{"f", {result}}}, ir::Exprs{held, moved}),
                  {});
  const Executable::Handle function = machine.find("f");
  const auto value_at = [&](double x) {
    machine[moved][0] = x;
    machine.run(function);
    return machine[result][0];
  };

  std::ranges::fill(machine[held], 1);
  machine.begin_sweep(function);
  EXPECT_DOUBLE_EQ(value_at(2), 24);
  std::ranges::fill(machine[held], 10);
  EXPECT_DOUBLE_EQ(value_at(3), 36);
  machine.begin_sweep(function);
  EXPECT_DOUBLE_EQ(value_at(3), 360);
}

TEST(GeneratedCode, HasTheLibrarysLog1pAtEveryMagnitude) {
  Values xs{0, -1, -2, HUGE_VAL, -HUGE_VAL, NAN, 5e-324, 1.79e308, -1 + 0x1p-53};
  Rng rng(1);
  for (int i = 0; i < 20'000; ++i) {
    const double magnitude = std::pow(10, (i % 4 == 0 ? 300 : 17) * (2 * rng.uniform() - 1));
    xs.insert(xs.end(), {magnitude, -1 / (1 + magnitude), 4 * rng.uniform() - 1});
  }
  const auto graph = std::make_shared<ir::Graph>();
  const ir::Expr x = graph->argument("x", {graph->add_axis("row", xs.size(), ir::Axis::Rank::Row)});
  const ir::Expr result = log1p(x);
  Machine machine(std::make_shared<const Executable>(
                      graph, std::vector{codegen::Function{"f", {result}, true}}, ir::Exprs{x}),
                  {});
  std::ranges::copy(xs, machine[x].begin());
  machine.run("f");
  for (std::size_t i = 0; i < xs.size(); ++i) {
    if (std::isnan(std::log1p(xs[i]))) {
      ASSERT_TRUE(std::isnan(machine[result][i])) << xs[i];
    } else {
      ASSERT_DOUBLE_EQ(machine[result][i], std::log1p(xs[i])) << xs[i];
    }
  }
}

class Doubling : public ir::Primitive {
 public:
  explicit Doubling(ir::Axis axis) : axis_(axis) {}

  std::string name() const override { return "doubling"; }
  std::vector<ir::Axes> result_axes() const override { return {{axis_}}; }
  void run(const ir::CallFrame& frame) const override {
    for (std::size_t i = 0; i < axis_.extent; ++i) {
      frame.results[0][i] = 2 * frame.operands[0][i];
    }
  }

 private:
  ir::Axis axis_;
};

TEST(GeneratedCode, RunsACallBeforeItGathersFromItsResult) {
  const auto graph = std::make_shared<ir::Graph>();
  const ir::Axis level = graph->add_axis("level", 2, ir::Axis::Rank::Factor);
  const ir::Axis row = graph->add_axis("row", 3, ir::Axis::Rank::Row);
  const ir::Expr x = graph->argument("x", {level});
  const ir::Expr doubled = ir::call(std::make_shared<const Doubling>(level), {x})[0];
  const ir::Expr result =
      1 + sum({row}, gather(doubled, {graph->index_map(level, row, {0, 1, 1})}));
  Machine machine(std::make_shared<const Executable>(
                      graph, std::vector{codegen::Function{"f", {result}}}, ir::Exprs{x}),
                  {});
  std::ranges::copy(Values{1, 10}, machine[x].begin());
  machine.run("f");
  EXPECT_EQ(machine[result][0], 43);
}

TEST(LatentGaussian, HasEveryValidEffectWhateverASolverTakes) {
  const Case subject(R"(
factor g
factor h
data y
top ~ normal(0, 1)
a[g] ~ normal(top, 1)
b[h] ~ laplace(0, 1)
squared ~ normal(0, 1)
of_noise ~ normal(0, 1)
y ~ normal(a[g] + b[h] + squared ^ 2 + of_noise, exp(of_noise)))",
                     "g,h,y\na,p,1\na,q,2\nb,p,3\nb,q,5\nc,q,4\n");
  const auto names_in = [](const passes::LatentGaussian& latent) {
    std::set<std::string> names;
    for (const ir::Random& prior : latent.effects) {
      names.insert(prior.name);
    }
    return names;
  };
  const passes::LatentGaussian latent = passes::find_latent_gaussian(
      subject.written, {{0, *passes::as_gaussian(subject.written.likelihoods[0])}});
  EXPECT_EQ(names_in(latent), (std::set<std::string>{"top", "a", "b"}));
  // Once `a` is sampled, its prior reads `top`.
  const auto is_a = [](ir::Expr effect) { return effect->name == "a"; };
  EXPECT_EQ(names_in(without(subject.written, latent, is_a)), std::set<std::string>{"b"});
}

TEST(GeneratedCode, ComputesOnVectors) {
  const Case subject(
      "factor workload\ndata y\na[workload] ~ normal(0, 2)\ny ~ logistic(a[workload], 1)", nested);
  const passes::Lowered& form = subject.compiled->form();
  const std::string code = codegen::Jit::print(
      codegen::make_plan({{"gradient", form.gradient}}, form.position), codegen::Listing::Llvm);
  EXPECT_NE(code.find(" x double>"), std::string::npos);
}

}  // namespace
}  // namespace cenote::test
