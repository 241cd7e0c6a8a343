#include "workflow/storage/posterior.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/options.h"
#include "support/text.h"
#include "support/wording.h"

namespace cenote {

const Indices* FitRecord::inducing_points(const std::string& process) const {
  return approximation && approximation->inducing.contains(process)
             ? &approximation->inducing.at(process)
             : nullptr;
}

LabelledShape FitRecord::stored_shape(const std::string& name) const {
  LabelledShape shape = shape_of(model, data, model.at(name));
  if (const Indices* const points = inducing_points(name)) {
    Dimension kept{name + "." + shape.dimensions[0].name};  // which no name in Pool can be
    for (const std::size_t element : *points) {
      kept.labels.push_back(shape.dimensions[0].labels[element]);
    }
    shape.dimensions[0] = std::move(kept);
  }
  return shape;
}

std::vector<std::string> FitRecord::warnings() const {
  constexpr double grave_rhat = 1.1;
  if (approximation) {
    std::vector<std::string> lines = approximation->warnings();
    lines.insert(lines.begin(), approximation->note());
    return lines;
  }
  if (is_partial) {
    return {
        fmt::format("warning: this fit is partial, since its run was interrupted. The same {} "
                    "with {} completes it.",
                    wording().request(), option::resume.name())};
  }
  if (largest_rhat > grave_rhat) {
    return {
        fmt::format("warning: this fit has not converged (R-hat {:.3g}), so do not rely on what "
                    "comes of it; summary says more.",
                    largest_rhat)};
  }
  if (!modes.is_weighed_with(1)) {
    return {
        "warning: this fit's posterior has several modes that its chains have not weighed, so do "
        "not rely on what comes of it; summary says more."};
  }
  return {};
}

const LabelledShape& Posterior::shape(const std::string& name) const {
  const auto found = std::ranges::find(shapes(), name, &LabelledShape::name);
  if (found == shapes().end()) {
    throw UserError(fmt::format(
        "this needs the draws of {}, which the fit does not hold; fit again with it in {}",
        quote(name), option::keep.name()));
  }
  return *found;
}

std::vector<double> Posterior::read_parameter(const std::string& name, std::size_t first,
                                              std::size_t count) const {
  const Model& model = record().model;
  if (record().inducing_points(name) != nullptr) {
    throw UserError(
        fmt::format("this needs all of {}, and the fit of so long a table holds only its inducing "
                    "points; {} and {} work from those",
                    quote(name), wording().command("predict"), wording().command("evaluate")));
  }
  const std::string& column = model.at(name).imputed_column;
  const bool is_saved = std::ranges::count(shapes(), name, &LabelledShape::name) > 0;
  if (!is_saved && !column.empty() && missing_rows(record().data, model.at(column)).empty()) {
    return {};
  }
  return read_draws(shape(name), first, count);
}

std::size_t Posterior::first_element(const std::string& name) const {
  std::size_t first = 0;
  const LabelledShape* const wanted = &shape(name);
  for (const LabelledShape* before = shapes().data(); before != wanted; ++before) {
    first += before->size();
  }
  return first;
}

std::vector<double> SpooledPosterior::read_draws(const LabelledShape& shape, std::size_t first,
                                                 std::size_t count) const {
  const std::size_t size = shape.size();
  const std::size_t element = first_element(shape.name);
  std::vector<double> values(count * size);
  for (std::size_t i = 0; i < count; ++i) {
    spool_.read_draw((first + i) / draws(), (first + i) % draws(), element,
                     std::span(values).subspan(i * size, size));
  }
  return values;
}

}  // namespace cenote
