#include <numeric>

#include "bindings.h"
#include "cenote/report/analysis_tables.h"
#include "cenote/report/criticism_tables.h"
#include "cenote/workflow/many_fits.h"

/// What takes many fits. Each is a task that any process can perform, if it has the same study.
namespace cenote::python {
namespace {

/// What comes of a task, in a form that Python can send.
using Message = std::pair<Vector, Notes>;

class Study {
 public:
  explicit Study(FitOptions options) : options_(std::move(options)) {}
  virtual ~Study() = default;

  /// The tasks that have no result yet.
  virtual std::vector<std::size_t> pending() = 0;
  virtual void accept(std::size_t task, const Message& result) = 0;
  virtual Output finish() const = 0;

  Message perform_alone(std::size_t task) const {
    FitOptions own = options_;
    own.threads = 1;
    return perform(task, own);
  }

  void run_here(Monitor& monitor) {
    const std::vector<std::size_t> tasks = pending();
    run_side_by_side(
        tasks.size(), watched(options_, monitor),
        [&](std::size_t i, const FitOptions& own) { accept(tasks[i], perform(tasks[i], own)); });
  }

 private:
  virtual Message perform(std::size_t task, const FitOptions& own) const = 0;

  FitOptions options_;
};

std::vector<std::size_t> numbers_below(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

class EvaluationStudy : public Study {
 public:
  EvaluationStudy(const std::vector<Learner>& learners, TablePointer table, TablePointer test,
                  const Vector& alphas, std::size_t repetitions,
                  const std::filesystem::path& scores, const FitOptions& options)
      : Study(options),
        table_(std::move(table)),
        test_(std::move(test)),
        experiment_(learners, *table_, {alphas, repetitions, test_.get(), 0, 1, scores, options}),
        tasks_(experiment_.tasks()) {}

  std::vector<std::size_t> pending() override { return experiment_.recall(tasks_); }

  void accept(std::size_t task, const Message& result) override {
    const auto& [numbers, texts] = result;
    tasks_.at(task).outcome =
        numbers.empty()
            ? Outcome{{}, texts.at(0)}
            : Outcome{Score{numbers.at(0), numbers.at(1), numbers.at(2), numbers.at(3) != 0}};
    experiment_.keep(tasks_[task]);
  }

  Output finish() const override {
    const Evaluation result = experiment_.summarise(tasks_);
    return {evaluation_table(result), result.notes};
  }

 private:
  Message perform(std::size_t task, const FitOptions& own) const override {
    const auto [score, failure] = experiment_.perform(tasks_.at(task), own);
    return {score ? Vector{score->pmape, score->mape, score->coverage90,
                           score->has_converged ? 1.0 : 0.0}
                  : Vector(),
            {failure}};
  }

  TablePointer table_;
  TablePointer test_;
  Experiment experiment_;
  std::vector<Experiment::Task> tasks_;
};

std::vector<SweptModel> bound_to(const Table& table, const std::vector<Learner>& learners) {
  std::vector<SweptModel> models;
  models.reserve(learners.size());
  for (const Learner& it : learners) {
    models.push_back({it.name, it.model, bind_table(it.model, table, it.binding), it.constants});
  }
  return models;
}

/// A message has the elements' summaries; and their names, then the warnings.
class SweepStudy : public Study {
 public:
  SweepStudy(const std::vector<Learner>& learners, TablePointer table,
             const std::map<std::string, Vector>& values, const FitOptions& options)
      : Study(options),
        table_(std::move(table)),
        sweeper_(bound_to(*table_, learners), values, *table_, options),
        sweep_(sweeper_.plan()) {}

  std::vector<std::size_t> pending() override { return numbers_below(sweep_.variants.size()); }

  void accept(std::size_t task, const Message& result) override {
    const auto& [numbers, texts] = result;
    Sweep::Fitted& fitted = sweep_.variants.at(task).fitted = {};
    for (std::size_t i = 0; i < numbers.size(); i += numbers_an_element) {
      fitted.elements.push_back({texts.at(fitted.elements.size()), numbers[i], numbers[i + 1],
                                 numbers[i + 2], numbers[i + 3], numbers[i + 4]});
    }
    fitted.warnings.assign(texts.begin() + std::ssize(fitted.elements), texts.end());
  }

  Output finish() const override { return {sweep_table(sweep_), sweep_.notes()}; }

 private:
  static constexpr std::size_t numbers_an_element = 5;

  Message perform(std::size_t task, const FitOptions& own) const override {
    const Sweep::Fitted fitted = sweeper_.perform(task, own);
    Message result;
    for (const auto& [name, mean, sd, q05, q95, rhat] : fitted.elements) {
      result.first.insert(result.first.end(), {mean, sd, q05, q95, rhat});
      result.second.push_back(name);
    }
    std::ranges::copy(fitted.warnings, std::back_inserter(result.second));
    return result;
  }

  TablePointer table_;
  PriorSweeper sweeper_;
  Sweep sweep_;
};

/// A message has the ranks, then whether the fit converged; and the failure.
class CalibrationStudy : public Study {
 public:
  CalibrationStudy(const Model& model, TablePointer table, const BindOptions& binding,
                   std::size_t simulations, const FitOptions& options)
      : Study(options),
        table_(std::move(table)),
        calibrator_(model, bind_design(model, *table_, binding), *table_, {.fit = options}),
        trials_(simulations) {}

  std::vector<std::size_t> pending() override { return numbers_below(trials_.size()); }

  void accept(std::size_t task, const Message& result) override {
    const auto& [numbers, texts] = result;
    trials_.at(task) = {{numbers.begin(), numbers.end() - 1}, numbers.back() != 0, texts.at(0)};
  }

  Output finish() const override {
    const Calibration result = calibrator_.judge(trials_);
    return {calibration_table(result), result.notes};
  }

 private:
  Message perform(std::size_t task, const FitOptions& own) const override {
    Calibrator::Trial trial = calibrator_.perform(task, own);
    trial.ranks.push_back(trial.has_converged ? 1 : 0);
    return {trial.ranks, {trial.failure}};
  }

  TablePointer table_;
  Calibrator calibrator_;
  std::vector<Calibrator::Trial> trials_;
};

Learner learner_of(const std::string& name, const Model* model, const BindOptions& binding,
                   const ConstantValues& constants) {
  Learner learner = model != nullptr ? Learner::of(name, *model) : Learner::named(name);
  learner.binding = binding;
  learner.constants = constants;
  return learner;
}

}  // namespace

void bind_studies(nb::module_& module) {
  using Learners = const std::vector<Learner>&;
  using Options = const FitOptions&;
  nb::class_<Learner>(module, "Learner")
      .def_static("of", learner_of, nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  nb::class_<Study>(module, "Study")
      .def("pending", &Study::pending, WithoutGil())
      .def("perform", &Study::perform_alone, WithoutGil())
      .def("accept", &Study::accept)
      .def("run_here", &Study::run_here, WithoutGil())
      .def("finish", &Study::finish, WithoutGil());
  nb::class_<EvaluationStudy, Study>(module, "Evaluation")
      .def(nb::init<Learners, TablePointer, TablePointer, const Vector&, std::size_t,
                    const std::filesystem::path&, Options>(),
           nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  nb::class_<SweepStudy, Study>(module, "Sweep")
      .def(nb::init<Learners, TablePointer, const std::map<std::string, Vector>&, Options>());
  nb::class_<CalibrationStudy, Study>(module, "Calibration")
      .def(nb::init<const Model&, TablePointer, const BindOptions&, std::size_t, Options>());
}

}  // namespace cenote::python
