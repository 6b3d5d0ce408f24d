#pragma once

#include <reel/internal/op.h>

#include <array>
#include <cstdint>

namespace reel {

/// The one path that every op takes: autocast, check and infer, run or record, and tell the open tapes.
/// `targets` are existing tensors that the op may read and write.
/// It is an object so that a call with a vector or an array of inputs does not find `std::apply`.
inline constexpr struct Apply {
  Results operator()(const Op& op, Inputs inputs, Inputs targets = {}) const;
} apply;  // NOLINT(readability-identifier-naming)

/// `apply` for the usual case of one result and no targets.
template <std::derived_from<Tensor>... Tensors>
Tensor call(const Op& op, const Tensors&... inputs) {
  if constexpr (sizeof...(inputs) == 1) {
    return std::move(apply(op, Inputs(static_cast<const Tensor*>(&inputs)..., 1))[0]);
  } else {
    return std::move(apply(op, std::array<Tensor, sizeof...(inputs)>{inputs...})[0]);
  }
}

/// A tensor of the dense `spec`, with no values yet. Under `compile` it gets its memory when the recording runs.
Tensor new_tensor(const TensorSpec& spec);

/// Whether no other handle can reach the storage of `x`.
bool is_sole_owner(const Tensor& x);

/// Throws an error that `device` has run into, if one is known by now. Does not wait.
void poll_errors(Device device);

/// Throws, naming the op and its argument, unless `x` is defined and of a floating type.
void require_floating(const char* op, const char* argument, const Tensor& x);

/// Sees this thread's ops for as long as it lives. Tapes are observers; core knows nothing else of them.
class OpObserver {
 public:
  OpObserver(const OpObserver&) = delete;
  OpObserver& operator=(const OpObserver&) = delete;

  [[nodiscard]] virtual bool tracks(const Tensor& x) const = 0;
  virtual void record(const Op& op, Inputs inputs, Inputs results, bool has_targets) = 0;

  /// Whether any observer that sees this thread's ops now tracks one of `tensors`.
  static bool any_tracks(Inputs tensors);
  /// How many of them do. With more than one, an op's backward pass may itself be differentiated.
  static int count_tracking(Inputs tensors);
  /// Whether two or more tapes that are not paused are open on this thread, hidden by `Untaped` or not.
  static bool is_nested();
  static void notify_all(const Op& op, Inputs inputs, Inputs results, bool has_targets = false);

  void set_paused(bool paused) { paused_ = paused; }

 protected:
  OpObserver();
  ~OpObserver();

 private:
  OpObserver** innermost_;  ///< The head of its thread's list.
  OpObserver* outer_;
  std::uint64_t id_;
  bool paused_ = false;
};

}  // namespace reel
