#pragma once

#include <string>

namespace reel::examples {

/// Fills `dir` with the data set "mnist" or "cifar10". The work is done by a module that is loaded only now, so that
/// the examples build and start on a machine without libcurl, libarchive or OpenSSL.
void download(const std::string& set, const std::string& dir);

}  // namespace reel::examples

/// The module's entry point.
extern "C" void reel_download(const std::string& set, const std::string& dir);
