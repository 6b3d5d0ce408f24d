#include <reel/core/memory.h>
#include <reel/internal/apply.h>
#include <reel/internal/fail.h>

#include <algorithm>
#include <atomic>
#include <cctype>

#include "plan/recorder.h"
#include "runtime/backend.h"
#include "runtime/environment.h"

namespace reel {
namespace {

std::atomic<std::optional<Device>> chosen_device;
std::atomic<Backend*> started_cuda = nullptr;

/// Nothing stands for "auto".
std::optional<Device> device_named(std::string_view name, const char* source) {
  std::string lower(name);
  std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (lower == "cpu") return Device::cpu;
  if (lower == "cuda") return Device::cuda;
  if (lower != "auto") fail("{}: '{}' is not a device: use auto, cpu or cuda", source, name);
  return std::nullopt;
}

}  // namespace

Backend& backend(Device device) {
  if (device == Device::cpu) return cpu::backend();
  if (started_cuda == nullptr) started_cuda = &cuda::backend();
  return *started_cuda;
}

bool cuda_available() { return cuda::is_present(); }

Device default_device() {
  if (const std::optional<Device> device = chosen_device) return *device;
  const std::string_view name = environment("REEL_DEVICE");
  std::optional<Device> device = device_named(name.empty() ? "auto" : name, "REEL_DEVICE");
  if (!device) device = cuda_available() ? Device::cuda : Device::cpu;
  set_default_device(*device);
  return *device;
}

void set_default_device(Device device) {
  backend(device);
  chosen_device = device;
}

Device parse_device(std::string_view name) {
  const std::optional<Device> device = device_named(name, "parse_device");
  return device ? *device : default_device();
}

std::string device_name(Device device) { return backend(device).name(); }

void synchronize() {
  plan::run_pending();
  if (Backend* gpu = started_cuda) gpu->synchronize();
}

void poll_errors(Device device) { backend(device).poll(); }

std::string describe(const element::Fault& fault) {
  return fmt::format(fmt::runtime(std::bit_cast<const char*>(fault.message)), fault.value, fault.limit);
}

MemoryStats memory_stats(Device device) { return backend(device).allocator().stats(); }
void reset_peak_memory(Device device) { backend(device).allocator().reset_peaks(); }
void trim_memory(Device device) { backend(device).allocator().trim(); }

}  // namespace reel
