#pragma once

#include <functional>
#include <optional>

#include "compiler/constants.h"
#include "compiler/ir/cursor.h"
#include "compiler/ir/program.h"
#include "math/vectors.h"

namespace cenote {

/// Runs a model as written forwards, an element at a time, for one draw. An element of a variable
/// is drawn when something first reads it, so each follows those before it in time, and only what
/// is needed is computed. A copy serves another thread.
class Forward {
 public:
  struct Options {
    /// The rows of the fit, which come first and keep their responses.
    std::size_t training_rows = 0;
    /// Then every response of a later row is drawn, and is what lags read. Otherwise only one with
    /// subscripts is drawn, and only where the fit lacks its cell.
    bool is_simulation = false;
    /// "file, line 3", for a row after the fit's.
    std::function<std::string(std::size_t row)> place;
  };

  /// `responses` are the program's likelihoods without their censoring.
  Forward(const ir::Program& program, const std::vector<ir::Random>& responses,
          ConstantValues constants, Options options);

  /// Forgets all that was drawn or given. The stream must outlive the draw.
  void begin(Rng& rng);
  /// Takes each element of a parameter that has a `source` among the values, unless that is NaN.
  void give(ir::Expr parameter, const std::vector<std::int64_t>& source, const Vector& values);

  /// One element of an expression over some of `axes`. It is NaN if it reads an absent cell.
  double operator()(ir::Expr expr, const ir::Axes& axes, std::size_t element);
  /// The same, but an absent cell is an error of the statement.
  double argument(const ir::Random& statement, std::size_t which, std::size_t element);
  /// What was drawn for a row, before any censoring.
  double response(std::size_t likelihood, std::size_t row);

 private:
  /// What is known of a node's elements. One holds if its stamp is the present draw's, or `always`.
  struct Memory {
    Vector values;
    std::vector<std::uint64_t> stamps;
    bool changes = false;  // from draw to draw
    std::optional<std::size_t> variable;
    std::optional<std::size_t> column;
  };
  struct Variable {
    ir::Random statement;
    bool is_response = false;
    ir::Interval limits;               // of censoring
    std::vector<std::uint64_t> waits;  // the draw in which an element last waited for others
  };
  struct Column {
    std::string name;
    ir::Cells cells;
    std::optional<std::size_t> variable;
    /// For each cell with new rows that differ in what its term reads: the second of them.
    std::map<std::size_t, std::size_t> rivals;
  };
  struct Element {
    std::size_t variable;
    std::size_t number;
  };

  void add_variable(Variable variable);
  void find_rivals(Column& column, const ir::Random& response) const;
  [[noreturn]] void fail_at_rival(const Column& column, std::size_t row) const;
  Memory& memory_of(ir::Expr node);

  double value_of(ir::Expr node);
  double remembered(ir::Expr node);
  double computed(ir::Expr node);
  double summed(ir::Expr node);
  double result_of_call(ir::Expr result);
  double read_cell(const Column& column);
  double read(const Element& element);
  double recorded(const Element& element);

  void settle();
  Vector arguments_of(const Element& element);
  void try_to_draw(const Element& element);
  void try_to_draw_increasing(const Element& element);
  double draw(const Element& element, const Vector& arguments);
  void keep(const Element& element, double value);
  [[noreturn]] void fail(const ir::Random& statement, std::size_t element, std::string cause) const;

  std::shared_ptr<const ir::Graph> graph_;
  ConstantValues constants_;
  Options options_;
  std::vector<Variable> variables_;
  std::vector<std::size_t> variable_of_likelihood_;
  std::vector<Column> columns_;
  std::vector<Memory> memory_;  // by the nodes' ids
  ir::Cursor cursor_;

  Rng* rng_ = nullptr;
  // Draws, and attempts at a value, are stamped from one clock.
  std::uint64_t clock_ = 0;
  std::uint64_t draw_ = 0;
  std::uint64_t attempt_ = 0;
  /// An attempt that reads an element which is not yet drawn is a miss, and puts it here. So the
  /// call stack does not grow with the length of a series.
  std::vector<Element> waiting_;
  std::size_t misses_ = 0;
  std::string absent_from_;  // the last column in which a cell was absent
};

}  // namespace cenote
