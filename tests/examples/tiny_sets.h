#pragma once

#include <string>

// Data sets in the real formats that are learnt in a few steps: an image's class is the place of its bright stripe.
namespace reel::testing {

/// 20 test images, and `train_images` others.
void write_tiny_mnist(const std::string& dir, int train_images);

/// One image in each of the six files.
void write_tiny_cifar10(const std::string& dir);

}  // namespace reel::testing
