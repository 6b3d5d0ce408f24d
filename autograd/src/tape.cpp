#include <reel/autograd/tape.h>
#include <reel/core/autocast.h>
#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/internal/fail.h>

#include <algorithm>

#include "backward_pass.h"
#include "tape_record.h"

namespace reel {
namespace {

TapeRecord& open_record(const char* op, const std::unique_ptr<TapeRecord>& record) {
  if (record == nullptr) {
    fail("{}: the tape was closed by an earlier backward: pass {{.retain = true}} to keep it open", op);
  }
  return *record;
}

/// A trainable parameter is tracked before the tape has met it.
std::int32_t value_of(TapeRecord& record, const Tensor& x, const char* what) {
  require_floating("backward", what, x);
  if (!record.tracks(x)) {
    fail("backward: the tape does not track {} {}: it was computed outside the tape, or from nothing that is watched",
         what, x.shape());
  }
  const std::int32_t value = record.find(x);
  return value != IdMap::kAbsent ? value : record.watch(x);
}

/// A tape does not record its own backward pass. The pass closes it, even by throwing, unless it is retained.
class DuringBackward {
 public:
  DuringBackward(std::unique_ptr<TapeRecord>& owner, bool retain)
      : owner_(owner), record_(std::move(owner)), retain_(retain) {
    record_->set_paused(true);
  }
  ~DuringBackward() {
    record_->set_paused(false);
    if (retain_) owner_ = std::move(record_);
  }
  DuringBackward(const DuringBackward&) = delete;
  DuringBackward& operator=(const DuringBackward&) = delete;

 private:
  std::unique_ptr<TapeRecord>& owner_;
  std::unique_ptr<TapeRecord> record_;
  bool retain_;
};

}  // namespace

Tape::Tape() : record_(std::make_unique<TapeRecord>()) {}
Tape::~Tape() = default;

void Tape::watch(const Tensor& x) {
  require_floating("watch", "the tensor", x);
  open_record("watch", record_).watch(x);
}

bool Tape::tracks(const Tensor& x) const { return record_ != nullptr && x.defined() && record_->tracks(x); }

Gradients Tape::backward(const Tensor& loss, const BackwardOptions& options) {
  return run_backward(loss, nullptr, options);
}

Gradients Tape::backward(const Tensor& loss, LossScale& scale, const BackwardOptions& options) {
  return run_backward(loss, &scale, options);
}

Gradients Tape::run_backward(const Tensor& loss, LossScale* scale, const BackwardOptions& options) {
  TapeRecord& record = open_record("backward", record_);
  const std::int32_t loss_value = value_of(record, loss, "the loss");
  if (loss.numel() != 1) fail("backward: the loss {} must have one element: take its sum or mean", loss.shape());
  std::vector<TapeRecord::Watched> wanted;
  wanted.reserve(options.wrt.size());
  for (const Tensor& x : options.wrt) wanted.push_back({value_of(record, x, "the tensor in wrt"), x});
  BackwardPass pass(record, loss_value, options.wrt.empty() ? record.watched : wanted);
  if (scale == nullptr && pass.crosses(DType::f16)) {
    fail("backward: gradients in f16 underflow without a LossScale: call backward(loss, scale), or use bf16");
  }

  const DuringBackward during(record_, options.retain);
  const Autocast off{DType::f32};
  Tensor overflow;
  if (scale != nullptr) {
    scale->move_to(loss.device());
    overflow = zeros({}, {.dtype = DType::boolean, .device = loss.device()});
  }

  // Gradients are unscaled all at once at the end, unless a callback needs each as it comes.
  std::vector<std::uint64_t> ids;
  std::vector<Tensor> gradients;
  const Tensor seed = empty_like(loss);
  const Tensor factor = scale != nullptr ? scale->scale_ : Tensor();
  pass.run(factor.defined() ? seed.copy_(factor) : seed.fill_(1), factor, options.retain,
           [&](const Tensor& x, Tensor gradient) {
             if (options.on_gradient && gradient.defined()) {
               if (scale != nullptr) scale->unscale({&gradient, 1}, overflow);
               options.on_gradient(x, gradient);
             }
             ids.push_back(x.id());
             gradients.push_back(std::move(gradient));
           });

  Gradients result;
  if (scale != nullptr) {
    if (!options.on_gradient) scale->unscale(gradients, overflow);
    result.finite_ = logical_not(overflow);
    scale->update(overflow);
  }
  result.covers_parameters_ = options.wrt.empty();
  result.entries_.reserve(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) result.entries_.push_back({ids[i], std::move(gradients[i])});
  std::ranges::sort(result.entries_, {}, &Gradients::Entry::id);
  return result;
}

}  // namespace reel
