#pragma once

#include <reel/core/tensor.h>

#include <string>
#include <utility>
#include <vector>

namespace reel {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// Writes tensors of any device and layout as a safetensors file, each in row-major order.
/// The file is replaced in one step once all of it is on the disk, so a failure or a crash leaves the old one whole.
void save_safetensors(const std::string& path, const NamedTensors& tensors);

/// Reads a safetensors file into CPU tensors, in the order of its header. Throws if anything in it is malformed.
NamedTensors load_safetensors(const std::string& path);

}  // namespace reel
