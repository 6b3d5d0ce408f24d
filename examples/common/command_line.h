#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <functional>

#include "common/compute.h"

namespace reel::examples {

/// Accepts whole numbers from `least` to 10^9, few enough that products of two stay in range.
CLI::Validator count_from(int least);

/// The whole of a `main`: adds --device to the flags of `app`, parses them all, sets the default device and calls
/// `body`. Any error becomes one line on standard error and the exit code 1.
int run_on_device(CLI::App& app, int argc, char** argv, const std::function<void()>& body);

/// The same, with --precision and --eager too.
int run_program(CLI::App& app, int argc, char** argv, const std::function<void(const Compute&)>& body);

}  // namespace reel::examples
