#include <cuda_runtime_api.h>
#include <reel/internal/fail.h>

#include <filesystem>
#include <fstream>

#include "runtime/backend.h"

namespace reel::cuda {
namespace {

std::string first_word_of(const std::filesystem::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

/// Without a driver CUDA cannot say whether there is a GPU, but the PCI bus can.
bool has_nvidia_display_controller() {
  std::error_code no_bus;
  for (const auto& device : std::filesystem::directory_iterator("/sys/bus/pci/devices", no_bus)) {
    if (first_word_of(device.path() / "vendor") == "0x10de" &&
        first_word_of(device.path() / "class").starts_with("0x03")) {
      return true;
    }
  }
  return false;
}

bool find_gpu() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count > 0;
  cudaGetLastError();
  if (status == cudaErrorNoDevice) return false;

  int driver = 0;
  const bool has_driver = status != cudaErrorStubLibrary && cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0;
  if (!has_driver && !has_nvidia_display_controller()) return false;
  const std::string reason =
      has_driver ? fmt::format("{} (the driver supports CUDA {}.{}; Reel was built for {})", cudaGetErrorString(status),
                               driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000)
                 : "its driver is not installed, or not visible in this container";
  fail("cuda: there is an NVIDIA GPU, but it cannot be used: {}. Set REEL_DEVICE=cpu to run without it", reason);
}

}  // namespace

bool is_present() {
  static const bool kPresent = find_gpu();
  return kPresent;
}

}  // namespace reel::cuda
