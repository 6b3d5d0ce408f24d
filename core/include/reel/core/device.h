#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace reel {

/// A process drives one GPU: the first that CUDA_VISIBLE_DEVICES leaves visible.
enum class Device : std::uint8_t { cpu, cuda };

/// Whether this build has the CUDA back end and the machine has an NVIDIA GPU.
/// Throws, with the reason, if there is a GPU that cannot be used.
bool cuda_available();

/// Where new tensors and layers land: REEL_DEVICE if it is set, else the GPU if there is one, else the CPU.
Device default_device();
void set_default_device(Device device);

/// Reads "cpu", "cuda" or "auto" (the default device), in any letter case.
Device parse_device(std::string_view name);

/// The device's product name, such as "NVIDIA H100 80GB HBM3".
std::string device_name(Device device);

/// Waits for all queued work, and throws any error that it ran into.
void synchronize();

std::string_view to_string(Device device);
std::ostream& operator<<(std::ostream& stream, Device device);

}  // namespace reel
