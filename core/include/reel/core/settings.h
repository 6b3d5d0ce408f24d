#pragma once

#include <cstdint>
#include <optional>

namespace reel {

/// Makes runs repeat bit for bit on one machine: kernels are chosen without timing, and none adds in a varying order.
void set_deterministic(bool enabled);
bool is_deterministic();

/// Lets f32 products and convolutions on the GPU round their inputs to TF32. Off by default: f32 means f32.
void set_allow_tf32(bool enabled);
bool allows_tf32();

/// Whether the GPU chooses among kernels by timing them, as it does by default, or by its libraries' heuristics alone.
void set_autotuning(bool enabled);
bool is_autotuning();

/// Rules out cuDNN's convolution plans that need more scratch memory than this. Without a limit, a plan may take
/// 256 MiB more than twice the size of its tensors.
void set_conv_workspace_limit(std::optional<std::int64_t> bytes);
std::optional<std::int64_t> conv_workspace_limit();

}  // namespace reel
