#pragma once

#include <doctest/doctest.h>
#include <reel/core/compile.h>
#include <reel/core/device.h>

#include <memory>
#include <utility>

namespace reel::testing {

/// Whether the CUDA tests run. A GPU that is present but unusable counts, so that they fail and say why.
bool has_gpu() noexcept;

/// Makes `device` the default until the scope ends.
class DeviceScope {
 public:
  explicit DeviceScope(Device device) : previous_(default_device()) { set_default_device(device); }
  ~DeviceScope() { set_default_device(previous_); }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  Device previous_;
};

/// Enough calls for a compiled function to be interpreted, planned and replayed.
constexpr int kCallsToReplay = 4;

/// How a MODE_TEST runs its steps.
struct Mode {
  bool compiled = false;

  /// `compile(function)`, or `function` as it is.
  template <class Function>
  auto operator()(Function function) const {
    auto plain = [shared = std::make_shared<Function>(std::move(function))](auto&&... arguments) -> decltype(auto) {
      return (*shared)(std::forward<decltype(arguments)>(arguments)...);
    };
    return [plain, fast = compile(plain), use_fast = compiled](auto&&... arguments) -> decltype(auto) {
      if (use_fast) return fast(std::forward<decltype(arguments)>(arguments)...);
      return plain(std::forward<decltype(arguments)>(arguments)...);
    };
  }
};

/// Runs `body` from seed 0 with `device` as the default. An error that the device reports late belongs to this body.
void run_on(Device device, void (*body)());

/// Waits for the device and forgets its errors, so that one failure is not blamed on what comes next.
void discard_device_errors();

}  // namespace reel::testing

#define REEL_CPU_CASE(name, statement)                               \
  TEST_CASE(name " [cpu]") {                                         \
    ::reel::testing::run_on(::reel::Device::cpu, [] { statement; }); \
  }

#define REEL_CUDA_CASE(name, statement)                                    \
  TEST_CASE(name " [cuda]" * doctest::skip(!::reel::testing::has_gpu())) { \
    ::reel::testing::run_on(::reel::Device::cuda, [] { statement; });      \
  }

#define REEL_DEVICE_CASES(name, statement) \
  REEL_CPU_CASE(name, statement)           \
  REEL_CUDA_CASE(name, statement)

#define REEL_TEST_WITH_BODY(cases, name, body) \
  static void body();                          \
  cases(name, body()) static void body()

#define REEL_MODE_TEST_WITH_BODY(name, body)                      \
  static void body(::reel::testing::Mode mode);                   \
  REEL_DEVICE_CASES(name " [eager]", body({.compiled = false}))   \
  REEL_DEVICE_CASES(name " [compiled]", body({.compiled = true})) \
  static void body(::reel::testing::Mode mode)

/// Registers "name [cpu]" and "name [cuda]". The second is reported as skipped without a GPU.
#define DEVICE_TEST(name) REEL_TEST_WITH_BODY(REEL_DEVICE_CASES, name, DOCTEST_ANONYMOUS(device_test_))
/// Registers "name [cuda]" alone.
#define CUDA_TEST(name) REEL_TEST_WITH_BODY(REEL_CUDA_CASE, name, DOCTEST_ANONYMOUS(cuda_test_))
/// A DEVICE_TEST for "name [eager]" and one for "name [compiled]". The body wraps its steps in `mode(...)`.
#define MODE_TEST(name) REEL_MODE_TEST_WITH_BODY(name, DOCTEST_ANONYMOUS(mode_test_))
