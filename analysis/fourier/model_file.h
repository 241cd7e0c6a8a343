#pragma once

#include <filesystem>

#include "analysis/fourier/model.h"

/// The files that Fourier learning writes. docs/fourier.md states the format.
namespace cenote::fourier {

std::string to_json(const Result& result);

/// Whether the file starts as JSON does, and so is no fit.
bool is_model_file(const std::filesystem::path& path);

Predictor read_model(const std::filesystem::path& path);

/// A UserError unless a Pool program can name each option.
void require_quotable(const std::vector<std::string>& options);

/// A program that pools the largest terms across settings.
std::string to_pool(const Predictor& predictor);

}  // namespace cenote::fourier
