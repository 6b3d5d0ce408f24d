#pragma once

#include <reel/data/dataset.h>

#include <string>

namespace reel::data {

/// Reads MNIST's four IDX files, gzip'd or not, from `dir`, `dir`/MNIST/raw or `dir`/raw. Each may hold up to 2 GiB.
/// The images are u8 [N, 1, 28, 28] and the labels i64 [N], both on the CPU.
/// A file that is missing, damaged or in the place of another is an error that names it.
Splits mnist(const std::string& dir);

/// The same format with Fashion-MNIST's normalization and class names. Its subfolder is FashionMNIST/raw.
Splits fashion_mnist(const std::string& dir);

/// Whether `mnist(dir)` would find any of its files. True for an incomplete set, so that reading it says what is wrong.
bool holds_mnist(const std::string& dir);

}  // namespace reel::data
