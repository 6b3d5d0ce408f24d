#include <reel/core/autocast.h>
#include <reel/core/settings.h>
#include <reel/internal/fail.h>

#include <atomic>

#include "plan/recorder.h"

namespace reel {
namespace {

constexpr std::int64_t kNoLimit = -1;

std::atomic<bool> deterministic = false;
std::atomic<bool> tf32 = false;
std::atomic<bool> autotuning = true;
std::atomic<std::int64_t> workspace_limit = kNoLimit;
thread_local DType autocast_type = DType::f32;

template <class T>
void change(std::atomic<T>& setting, T value) {
  if (setting == value) return;
  plan::run_pending();  // What was recorded so far runs under the old setting.
  setting = value;
}

}  // namespace

void set_deterministic(bool enabled) { change(deterministic, enabled); }
bool is_deterministic() { return deterministic; }
void set_allow_tf32(bool enabled) { change(tf32, enabled); }
bool allows_tf32() { return tf32; }
void set_autotuning(bool enabled) { change(autotuning, enabled); }
bool is_autotuning() { return autotuning; }

void set_conv_workspace_limit(std::optional<std::int64_t> bytes) {
  if (bytes.value_or(0) < 0) fail("set_conv_workspace_limit: got {} bytes, but the limit cannot be negative", *bytes);
  change(workspace_limit, bytes.value_or(kNoLimit));
}

std::optional<std::int64_t> conv_workspace_limit() {
  const std::int64_t bytes = workspace_limit;
  return bytes == kNoLimit ? std::nullopt : std::optional(bytes);
}

Autocast::Autocast(DType dtype) : previous_(autocast_type) {
  if (!is_half(dtype) && dtype != DType::f32) fail("Autocast: got {}, but the type must be bf16, f16 or f32", dtype);
  autocast_type = dtype;
}

Autocast::~Autocast() { autocast_type = previous_; }

DType Autocast::current() { return autocast_type; }

}  // namespace reel
