#pragma once

#include <string>

// Each of these fetches the files that `dir` lacks and checks their SHA-256, or throws a `reel::Error` and leaves
// `dir` as it was. REEL_DATA_MIRROR names an http or https folder to fetch the same files from.
namespace reel::examples {

void download_mnist(const std::string& dir);
void download_cifar10(const std::string& dir);

}  // namespace reel::examples
