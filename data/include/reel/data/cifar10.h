#pragma once

#include <reel/data/dataset.h>

#include <string>

namespace reel::data {

/// Reads the six files of CIFAR-10's binary version from `dir` or `dir`/cifar-10-batches-bin. Each may hold up to
/// 10,000 images. The images are u8 [N, 3, 32, 32], channels-last, and the labels i64 [N], both on the CPU.
/// A file that is missing, damaged or in the place of another is an error that names it.
Splits cifar10(const std::string& dir);

/// Whether `cifar10(dir)` would find any of its files, or CIFAR-10 in a form that it names in its error.
bool holds_cifar10(const std::string& dir);

}  // namespace reel::data
