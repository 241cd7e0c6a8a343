#include <numeric>
#include <sstream>

#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include "bindings.h"
#include "report/analysis_tables.h"
#include "report/criticism_tables.h"
#include "workflow/complete_rows.h"
#include "workflow/fitting/many_fits.h"

namespace cenote {

// How the results of tasks go from one process to another.
template <typename Archive>
void serialize(Archive& archive, Score& it) {
  archive(it.pmape, it.mape, it.coverage90, it.has_converged);
}
template <typename Archive>
void serialize(Archive& archive, Outcome& it) {
  archive(it.score, it.failure);
}
template <typename Archive>
void serialize(Archive& archive, Sweep::Element& it) {
  archive(it.name, it.mean, it.sd, it.q05, it.q95, it.rhat);
}
template <typename Archive>
void serialize(Archive& archive, Sweep::Fitted& it) {
  archive(it.elements, it.warnings);
}
template <typename Archive>
void serialize(Archive& archive, Calibrator::Trial& it) {
  archive(it.ranks, it.has_converged, it.failure);
}

}  // namespace cenote

/// What takes many fits. Each is a task that any process can perform, if it has the same study.
namespace cenote::python {
namespace {

class Study {
 public:
  virtual ~Study() = default;

  /// The tasks that have no result yet.
  virtual std::vector<std::size_t> pending() = 0;
  virtual void run_here(Monitor& monitor) = 0;
  virtual nb::bytes perform_for_another(std::size_t task, Monitor& monitor) const = 0;
  virtual void accept_from_another(std::size_t task, const nb::bytes& message) = 0;
  virtual Output finish() const = 0;
};

template <typename Result>
class StudyOf : public Study {
 public:
  explicit StudyOf(FitOptions options) : options_(std::move(options)) {}

  void run_here(Monitor& monitor) override {
    const std::vector<std::size_t> tasks = pending();
    run_side_by_side(
        tasks.size(), watched(options_, monitor),
        [&](std::size_t i, const FitOptions& own) { accept(tasks[i], perform(tasks[i], own)); });
  }

  nb::bytes perform_for_another(std::size_t task, Monitor& monitor) const override {
    std::ostringstream message;
    {
      const nb::gil_scoped_release while_fitting;
      FitOptions own = watched(options_, monitor);
      own.threads = 1;
      cereal::PortableBinaryOutputArchive archive(message);
      archive(perform(task, own));
    }
    return nb::bytes(message.view().data(), message.view().size());
  }

  void accept_from_another(std::size_t task, const nb::bytes& message) override {
    std::istringstream bytes(std::string(message.c_str(), message.size()));
    cereal::PortableBinaryInputArchive archive(bytes);
    Result result;
    archive(result);
    accept(task, std::move(result));
  }

 private:
  virtual Result perform(std::size_t task, const FitOptions& own) const = 0;
  virtual void accept(std::size_t task, Result result) = 0;

  FitOptions options_;
};

std::vector<std::size_t> numbers_below(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

class EvaluationStudy : public StudyOf<Outcome> {
 public:
  EvaluationStudy(const std::vector<Learner>& learners, const Table& table, const Table* test,
                  const Vector& alphas, std::size_t repetitions,
                  const std::filesystem::path& scores, const FitOptions& options)
      : StudyOf(options),
        table_(complete_rows(table, learners)),
        test_(test != nullptr ? complete_test_rows(*test, learners, table_) : Table()),
        experiment_(
            learners, table_,
            {alphas, repetitions, test != nullptr ? &test_ : nullptr, 0, 1, scores, options}),
        tasks_(experiment_.tasks()) {}

  std::vector<std::size_t> pending() override { return experiment_.recall(tasks_); }

  Output finish() const override {
    const Evaluation result = experiment_.summarise(tasks_);
    return {evaluation_table(result), with_notes_of(table_, with_notes_of(test_, result.notes))};
  }

 private:
  Outcome perform(std::size_t task, const FitOptions& own) const override {
    return experiment_.perform(tasks_.at(task), own);
  }

  void accept(std::size_t task, Outcome result) override {
    tasks_.at(task).outcome = std::move(result);
    experiment_.keep(tasks_[task]);
  }

  Table table_;
  Table test_;
  Experiment experiment_;
  std::vector<Experiment::Task> tasks_;
};

class SweepStudy : public StudyOf<Sweep::Fitted> {
 public:
  SweepStudy(const std::vector<Learner>& learners, const Table& table,
             const std::map<std::string, Vector>& values, const FitOptions& options)
      : StudyOf(options),
        table_(complete_rows(table, learners)),
        sweeper_(bind_each(learners, table_), values, options),
        sweep_(sweeper_.plan()) {}

  std::vector<std::size_t> pending() override { return numbers_below(sweep_.variants.size()); }
  Output finish() const override {
    return {sweep_table(sweep_), with_notes_of(table_, sweep_.notes())};
  }

 private:
  Sweep::Fitted perform(std::size_t task, const FitOptions& own) const override {
    return sweeper_.perform(task, own);
  }
  void accept(std::size_t task, Sweep::Fitted result) override {
    sweep_.variants.at(task).fitted = std::move(result);
  }

  Table table_;
  PriorSweeper sweeper_;
  Sweep sweep_;
};

class CalibrationStudy : public StudyOf<Calibrator::Trial> {
 public:
  CalibrationStudy(const Model& model, const Table& table, const BindOptions& binding,
                   std::size_t simulations, const FitOptions& options)
      : StudyOf(options),
        design_(BoundModel::of_design(model, table, binding)),
        calibrator_(design_, {.simulations = simulations, .fit = options}),
        trials_(simulations) {}

  std::vector<std::size_t> pending() override { return numbers_below(trials_.size()); }

  Output finish() const override {
    const Calibration result = calibrator_.judge(trials_);
    return {calibration_table(result), with_notes_of(design_.table(), result.notes)};
  }

 private:
  Calibrator::Trial perform(std::size_t task, const FitOptions& own) const override {
    return calibrator_.perform(task, own);
  }
  void accept(std::size_t task, Calibrator::Trial result) override {
    trials_.at(task) = std::move(result);
  }

  BoundModel design_;
  Calibrator calibrator_;
  std::vector<Calibrator::Trial> trials_;
};

/// A baseline has no model.
std::vector<Learner> learners_of(
    const std::vector<std::pair<std::string, std::optional<Model>>>& models,
    const BindOptions& binding, const ConstantValues& constants) {
  std::vector<Learner> learners;
  learners.reserve(models.size());
  for (const auto& [name, model] : models) {
    learners.push_back(model ? Learner::of(name, *model) : Learner::named(name));
  }
  share_out(learners, binding, constants);
  return learners;
}

}  // namespace

void bind_studies(nb::module_& module) {
  using Learners = const std::vector<Learner>&;
  using Options = const FitOptions&;
  nb::class_<Learner>(module, "Learner")
      .def_static("is_baseline", Learner::is_baseline)
      .def_static("of_each", learners_of);
  nb::class_<Study>(module, "Study")
      .def("pending", &Study::pending, WithoutGil())
      .def("perform", &Study::perform_for_another)
      .def("accept", &Study::accept_from_another)
      .def("run_here", &Study::run_here, WithoutGil())
      .def("finish", &Study::finish, WithoutGil());
  nb::class_<EvaluationStudy, Study>(module, "Evaluation")
      .def(nb::init<Learners, const Table&, const Table*, const Vector&, std::size_t,
                    const std::filesystem::path&, Options>(),
           nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  nb::class_<SweepStudy, Study>(module, "Sweep")
      .def(nb::init<Learners, const Table&, const std::map<std::string, Vector>&, Options>());
  nb::class_<CalibrationStudy, Study>(module, "Calibration")
      .def(nb::init<const Model&, const Table&, const BindOptions&, std::size_t, Options>());
}

}  // namespace cenote::python
