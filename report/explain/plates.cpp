#include "report/explain/plates.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "report/explain/notation.h"
#include "report/plots/svg.h"
#include "support/text.h"

namespace cenote {
namespace {

using plots::Svg;
using Plates = std::set<std::string>;

struct Node {
  const Symbol* symbol;
  Plates plates;
  std::set<std::string> parents;
  std::size_t layer = 0;  // counted upwards from the data
  plots::Point centre{};

  double width() const { return Svg::width_of(symbol->name()) + 26; }
  bool is_round(const Model& model) const {
    return symbol->kind == Symbol::Kind::Parameter || model.is_response(symbol->name());
  }
};

using Nodes = std::map<std::string, Node>;

Nodes nodes_of(const Model& model) {
  Nodes nodes;
  for (const Symbol& symbol : model.symbols) {
    const std::vector<std::string> dimensions = symbol.written_dimensions();
    if (symbol.is_column() || model.is_response(symbol.name()) ||
        (symbol.statement.is_variable() && symbol.imputed_column.empty())) {
      nodes[symbol.name()] = {&symbol, {dimensions.begin(), dimensions.end()}};
    }
  }
  std::vector<const ast::Statement*> statements = statements_downwards(model);
  for (const Symbol* block : model.all(Symbol::Kind::Block)) {
    statements.push_back(&block->statement);
  }
  for (const ast::Statement* statement : statements) {
    Node& child = nodes.at(statement->name.text);
    ast::for_each_reference(*statement, [&](const ast::Expression& use) {
      if (!nodes.contains(use.name.text) || use.name.text == statement->name.text) {
        return;
      }
      child.parents.insert(use.name.text);
      nodes.at(use.name.text).layer = std::max(nodes.at(use.name.text).layer, child.layer + 1);
    });
  }
  return nodes;
}

/// Nodes with the same plates stand in one column, and a plate spans the columns that have it.
class Diagram {
 public:
  explicit Diagram(const Model& model) : model_(model), nodes_(nodes_of(model)) {
    std::set<Plates> distinct;
    for (const auto& [name, node] : nodes_) {
      distinct.insert(node.plates);
      top_layer_ = std::max(top_layer_, node.layer);
      for (const std::string& plate : node.plates) {
        insets_.emplace(plate, 6 * (insets_.size() % 3));
      }
    }
    columns_.assign(distinct.begin(), distinct.end());
    order_columns();
    for (const Plates& column : columns_) {
      place(column);
    }
  }

  std::string draw() const {
    Svg svg(edges_.back() + gap, (top_layer_ + 1) * layer_height + 30, "Plate diagram");
    for (const auto& [plate, inset] : insets_) {
      draw_plate(svg, plate, inset);
    }
    for (const auto& [name, node] : nodes_) {
      for (const std::string& parent : node.parents) {
        draw_arrow(svg, nodes_.at(parent), node);
      }
    }
    for (const auto& [name, node] : nodes_) {
      svg.box({node.centre.x - node.width() / 2, node.centre.y - node_height / 2},
              {node.width(), node_height}, node.symbol->is_column() ? "#d8d8d8" : "white",
              plots::ink, node.is_round(model_) ? node_height / 2 : 0);
      svg.label(node.centre, name, plots::Anchor::Middle);
    }
    return svg.finish();
  }

 private:
  static constexpr double gap = 12;
  static constexpr double padding = 26;
  static constexpr double node_height = 30;
  static constexpr double layer_height = 92;

  /// The pieces that the plates come in, then the columns that the arrows cross.
  std::pair<std::size_t, std::size_t> clutter_of(const std::vector<Plates>& order) const {
    std::size_t pieces = 0;
    for (std::size_t i = 0; i < order.size(); ++i) {
      pieces += std::ranges::count_if(order[i], [&](const std::string& plate) {
        return i == 0 || !order[i - 1].contains(plate);
      });
    }
    std::size_t crossed = 0;
    for (const auto& [name, node] : nodes_) {
      for (const std::string& parent : node.parents) {
        crossed += std::abs(std::ranges::find(order, node.plates) -
                            std::ranges::find(order, nodes_.at(parent).plates));
      }
    }
    return {pieces, crossed};
  }

  void order_columns() {
    std::vector<Plates> order = columns_;
    for (int tried = 0; tried < 5040 && std::ranges::next_permutation(order).found; ++tried) {
      if (clutter_of(order) < clutter_of(columns_)) {
        columns_ = order;
      }
    }
  }

  void place(const Plates& column) {
    std::map<std::size_t, double> widths;
    double widest = 0;
    for (auto& [name, node] : nodes_) {
      if (node.plates != column) {
        continue;
      }
      node.centre = {widths[node.layer] + node.width() / 2,
                     40 + (top_layer_ - node.layer) * layer_height};
      widest = std::max(widest, (widths[node.layer] += node.width() + gap) - gap);
    }
    for (const std::string& plate : column) {
      widest = std::max(widest, Svg::width_of(plate));
    }
    for (auto& [name, node] : nodes_) {
      if (node.plates == column) {
        node.centre.x += edges_.back() + padding + (widest - widths[node.layer] + gap) / 2;
      }
    }
    edges_.push_back(edges_.back() + widest + 2 * padding);
  }

  void draw_plate(Svg& svg, const std::string& plate, double inset) const {
    for (std::size_t first = 0, end = 0; first < columns_.size(); first = end + 1) {
      for (end = first; end < columns_.size() && columns_[end].contains(plate);) {
        ++end;
      }
      double top = HUGE_VAL;
      double bottom = 0;
      for (const auto& [name, node] : nodes_) {
        if (node.centre.x < edges_[first] || node.centre.x > edges_[end]) {
          continue;
        }
        top = std::min(top, node.centre.y - 22 - inset);
        bottom = std::max(bottom, node.centre.y + 36 + inset);
      }
      if (end == first) {
        continue;
      }
      svg.box({edges_[first] + 16 - inset, top},
              {edges_[end] - edges_[first] - 32 + 2 * inset, bottom - top}, "none", plots::grey, 6);
      const bool is_alone_at_start = columns_[first].size() < columns_[end - 1].size();
      svg.label(
          {is_alone_at_start ? edges_[first] + 22 - inset : edges_[end] - 22 + inset, bottom - 9},
          plate, is_alone_at_start ? plots::Anchor::Start : plots::Anchor::End);
    }
  }

  static void draw_arrow(Svg& svg, const Node& from, const Node& to) {
    const plots::Point start{from.centre.x, from.centre.y + node_height / 2};
    const plots::Point end{to.centre.x + std::clamp((start.x - to.centre.x) / 12,
                                                    12 - to.width() / 2, to.width() / 2 - 12),
                           to.centre.y - node_height / 2};
    const double angle = std::atan2(start.y - end.y, start.x - end.x);
    const auto barb = [&](double turn) {
      return plots::Point{end.x + 8 * std::cos(angle + turn), end.y + 8 * std::sin(angle + turn)};
    };
    svg.line({start, end}, {"#555"});
    svg.line({barb(-0.35), end, barb(0.35)}, {"#555", 1.3});
  }

  const Model& model_;
  Nodes nodes_;
  std::size_t top_layer_ = 0;
  std::map<std::string, double> insets_;  // which keep the edges of crossed plates apart
  std::vector<Plates> columns_;
  std::vector<double> edges_{0};
};

}  // namespace

std::string plates_as_dot(const Model& model) {
  std::map<Plates, std::string> by_plates;
  std::string arrows;
  for (const auto& [name, node] : nodes_of(model)) {
    by_plates[node.plates] +=
        fmt::format("    \"{}\" [shape={}{}];\n", name, node.is_round(model) ? "ellipse" : "box",
                    node.symbol->is_column() ? ", style=filled" : "");
    for (const std::string& parent : node.parents) {
      arrows += fmt::format("  \"{}\" -> \"{}\";\n", parent, name);
    }
  }
  std::string text = "digraph model {\n";
  for (const auto& [plates, nodes] : by_plates) {
    const std::string label = join({plates.begin(), plates.end()}, " × ");
    text += plates.empty() ? "  {\n" + nodes + "  }\n"
                           : fmt::format(
                                 "  subgraph \"cluster {0}\" {{\n    label=\"{0}\"; labelloc=b; "
                                 "labeljust=r; style=rounded;\n{1}  }}\n",
                                 label, nodes);
  }
  return text + arrows + "}\n";
}

std::string plates_as_svg(const Model& model) { return Diagram(model).draw(); }

}  // namespace cenote
