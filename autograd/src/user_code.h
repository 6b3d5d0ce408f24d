#pragma once

#include <reel/autograd/hooks.h>
#include <reel/internal/op.h>

#include <memory>

// Ops that stand for a user's code. An op is plain bytes, so it only points to that code, and the tape takes it over.
namespace reel {

/// One call of a custom function.
class CustomCall : public std::enable_shared_from_this<CustomCall> {
 public:
  CustomCall() = default;
  CustomCall(const CustomCall&) = delete;
  CustomCall& operator=(const CustomCall&) = delete;
  virtual ~CustomCall() = default;

  [[nodiscard]] virtual const char* name() const = 0;
  [[nodiscard]] virtual Saved saves() const = 0;
  virtual void vjp(Backward& pass) const = 0;
};

/// Tapes are told of these ops, which never run.
struct TapeOnlyOp {
  static ResultSpecs infer(Inputs /*inputs*/) { return {}; }
};

struct CustomOp : TapeOnlyOp {
  const CustomCall* call;

  [[nodiscard]] const char* name() const { return call->name(); }
  [[nodiscard]] Saved saves(Positions /*needed*/) const { return call->saves(); }
  void vjp(Backward& pass) const { call->vjp(pass); }
};

/// Attaches a hook to its one input.
struct HookOp : TapeOnlyOp {
  const GradientHook* hook;

  static const char* name() { return "register_hook"; }
};

/// Notices a write to a gradient that is lent to a user's code. Other tensors may have that same gradient.
class LentGradient {
 public:
  explicit LentGradient(Tensor gradient);
  void require_unchanged(const char* borrower) const;

 private:
  Tensor gradient_;
  std::uint64_t version_;
};

}  // namespace reel
