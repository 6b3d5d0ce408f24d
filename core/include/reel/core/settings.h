#pragma once

namespace reel {

/// Makes runs repeat bit for bit on one machine: kernels are chosen without timing, and none adds in a varying order.
void set_deterministic(bool enabled);
bool is_deterministic();

/// Lets f32 products and convolutions on the GPU round their inputs to TF32. Off by default: f32 means f32.
void set_allow_tf32(bool enabled);
bool allows_tf32();

}  // namespace reel
