#include <reel/core/autocast.h>
#include <reel/core/settings.h>
#include <reel/internal/fail.h>

#include <atomic>

#include "plan/recorder.h"

namespace reel {
namespace {

std::atomic<bool> deterministic = false;
std::atomic<bool> tf32 = false;
thread_local DType autocast_type = DType::f32;

void change(std::atomic<bool>& setting, bool enabled) {
  if (setting == enabled) return;
  plan::run_pending();  // What was recorded so far runs under the old setting.
  setting = enabled;
}

}  // namespace

void set_deterministic(bool enabled) { change(deterministic, enabled); }
bool is_deterministic() { return deterministic; }
void set_allow_tf32(bool enabled) { change(tf32, enabled); }
bool allows_tf32() { return tf32; }

Autocast::Autocast(DType dtype) : previous_(autocast_type) {
  if (!is_half(dtype) && dtype != DType::f32) fail("Autocast: got {}, but the type must be bf16, f16 or f32", dtype);
  autocast_type = dtype;
}

Autocast::~Autocast() { autocast_type = previous_; }

DType Autocast::current() { return autocast_type; }

}  // namespace reel
