#pragma once

#include <reel/nn/model.h>

#include <string>

namespace reel {

/// Writes `nn::state_dict(model)` as a safetensors file that PyTorch's `load_state_dict` accepts.
/// A failure or a crash leaves an older file at `path` whole.
void save(const std::string& path, nn::ConstModelRef model);

/// Reads a safetensors file into the model, as `nn::load_state_dict` does: in place, and all or nothing.
void load(const std::string& path, nn::ModelRef model);

}  // namespace reel
