#include <fmt/format.h>
#include <reel/internal/fail.h>

#include <ostream>

namespace reel {

std::string_view to_string(DType dtype) {
  constexpr std::string_view kNames[] = {"f64", "f32", "bf16", "f16", "i64", "i32", "u8", "bool"};
  return kNames[static_cast<std::size_t>(dtype)];
}

std::string_view to_string(Device device) { return device == Device::cpu ? "cpu" : "cuda"; }

std::string to_string(const Dims& dims) { return fmt::format("[{}]", fmt::join(dims.begin(), dims.end(), ", ")); }

std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << to_string(dtype); }
std::ostream& operator<<(std::ostream& stream, Device device) { return stream << to_string(device); }
std::ostream& operator<<(std::ostream& stream, const Dims& dims) { return stream << to_string(dims); }

}  // namespace reel
