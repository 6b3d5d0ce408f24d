#include <reel/core/settings.h>
#include <reel/internal/layout.h>

#include <algorithm>
#include <limits>

#include "cuda/cudnn/recurrent_descriptors.h"
#include "cuda/tuner.h"
#include "runtime/lru_cache.h"

namespace reel::cuda::cudnn {
namespace {

using ops::Recurrent;
using ops::RecurrentBackward;
using Lengths = std::span<const std::int64_t>;

/// The addresses of an instruction's operands, with null for those that are absent.
class Operands {
 public:
  explicit Operands(const Instruction& instruction)
      : first_result_(instruction.input_count + instruction.target_count) {
    for (const Access& operand : instruction.operands)
      present_.push_back(!operand.is_number && numel(operand.shape) > 0);
  }

  [[nodiscard]] void* input(Arguments arguments, std::size_t i) const {
    return present_[i] ? arguments[i].data : nullptr;
  }
  [[nodiscard]] void* result(Arguments arguments, std::size_t i) const { return input(arguments, first_result_ + i); }

 private:
  std::size_t first_result_;
  std::vector<bool> present_;
};

KernelPtr forward_kernel(const Instruction& instruction, const Recurrent& op) {
  RecurrentDescriptors descriptors(op, ops::lengths_in(instruction.inputs().subspan(Recurrent::kInputs)));
  const auto workspace_bytes = static_cast<std::int64_t>(descriptors.workspace_bytes);
  return make_kernel(name_of(instruction), workspace_bytes,
                     [d = std::move(descriptors), operands = Operands(instruction), target = instruction.input_count,
                      description = to_string(instruction)](Arguments arguments, std::byte* workspace) {
                       const auto in = [&](std::size_t i) { return operands.input(arguments, i); };
                       const auto out = [&](std::size_t i) { return operands.result(arguments, i); };
                       check(cudnnRNNForward(handle(), d.network(in(target)), d.mode(), nullptr, d.x.get(),
                                             in(Recurrent::kX), d.y.get(), out(Recurrent::kY), d.h.get(),
                                             in(Recurrent::kH), out(Recurrent::kLastH), d.c.get(), in(Recurrent::kC),
                                             out(Recurrent::kLastC), d.weight_bytes, in(Recurrent::kWeights),
                                             d.workspace_bytes, workspace, d.reserve_bytes, out(Recurrent::kReserve)),
                             description);
                     });
}

class BackwardKernel final : public Kernel {
 public:
  BackwardKernel(const Instruction& instruction, const Recurrent& op)
      : Kernel(name_of(instruction)),
        descriptors_(op, ops::lengths_in(instruction.inputs().subspan(RecurrentBackward::kInputs))),
        operands_(instruction),
        description_(to_string(instruction)),
        reserve_offset_(
            round_up(static_cast<std::int64_t>(descriptors_.workspace_bytes), CachingAllocator::kAlignment)) {
    set_workspace_bytes(reserve_offset_ + op.reserve_bytes);
  }

 private:
  void run(Arguments arguments, std::byte* workspace) const override {
    const RecurrentDescriptors& d = descriptors_;
    const auto in = [&](std::size_t i) { return operands_.input(arguments, i); };
    const auto gradient = [&](std::size_t i) { return operands_.result(arguments, i); };
    cudnnRNNDescriptor_t network = d.network(in(RecurrentBackward::kRandomState));
    cudaStream_t stream = Context::get().stream();

    // cuDNN overwrites the reserve space, and a retained tape needs it again.
    std::byte* reserve = workspace + reserve_offset_;
    cuda::check(
        cudaMemcpyAsync(reserve, in(RecurrentBackward::kReserve), d.reserve_bytes, cudaMemcpyDeviceToDevice, stream),
        "cudaMemcpy");
    check(
        cudnnRNNBackwardData_v8(handle(), network, nullptr, d.y.get(), in(RecurrentBackward::kY),
                                in(RecurrentBackward::kDy), d.x.get(), gradient(Recurrent::kX), d.h.get(),
                                in(Recurrent::kH), in(RecurrentBackward::kDh), gradient(Recurrent::kH), d.c.get(),
                                in(Recurrent::kC), in(RecurrentBackward::kDc), gradient(Recurrent::kC), d.weight_bytes,
                                in(Recurrent::kWeights), d.workspace_bytes, workspace, d.reserve_bytes, reserve),
        description_);
    void* weight_gradient = gradient(Recurrent::kWeights);
    if (weight_gradient == nullptr) return;
    cuda::check(cudaMemsetAsync(weight_gradient, 0, d.weight_bytes, stream), "cudaMemset");  // cuDNN can only add.
    check(cudnnRNNBackwardWeights_v8(handle(), network, CUDNN_WGRAD_MODE_ADD, nullptr, d.x.get(), in(Recurrent::kX),
                                     d.h.get(), in(Recurrent::kH), d.y.get(), in(RecurrentBackward::kY), d.weight_bytes,
                                     weight_gradient, d.workspace_bytes, workspace, d.reserve_bytes, reserve),
          description_);
  }

  RecurrentDescriptors descriptors_;
  Operands operands_;
  std::string description_;
  std::int64_t reserve_offset_;
};

bool fits_int(const Recurrent& op) {
  const ops::Network& net = op.network;
  const std::int64_t widest = std::max(net.inputs, net.directions() * net.gates() * net.hidden);
  constexpr std::int64_t kMax = std::numeric_limits<int>::max();
  return std::max(op.steps, net.sweeps()) * op.batch <= kMax / widest && weight_count(net) <= kMax;
}

/// One kernel for the whole sequence, with the weights in registers, is far faster where they fit.
/// Its activations are approximate, which true f32 must not be.
bool may_persist(const Recurrent& op) {
  const ops::Network& net = op.network;
  const std::int64_t widest = (net.gates() == 1 ? 2 : 1) * (op.training ? 128 : 192);
  return net.hidden <= widest && net.projection == 0 && (is_half(net.dtype) || (net.dtype == DType::f32 && op.tf32)) &&
         !op.has_lengths && !is_deterministic();
}

/// Runs two steps of `op` on scratch memory, as only a launch tells what a version of cuDNN supports.
bool survives_trial(Recurrent op) {
  const RecurrentDescriptors descriptors(op, {});
  if (!descriptors.has_expected_layout()) return false;
  op.reserve_bytes = static_cast<std::int64_t>(descriptors.reserve_bytes);
  const auto dense = [&](const Shape& shape) { return Access{dense_spec(shape, op.network.dtype, Device::cuda)}; };
  const Access x = dense({op.steps, op.batch, op.network.inputs});
  const Access weights = dense({weight_count(op.network)});
  const ResultSpecs results = op.result_specs(Device::cuda);
  const Access y{results[0]}, h{results[1]}, c{results[2]}, reserve{results[3]};

  const Instruction forward{op, Device::cuda, {x, weights, h, c, y, h, c, reserve}, Recurrent::kInputs};
  try_on_scratch(forward, *recurrent(forward));
  if (!op.training) return true;
  const Instruction backward{RecurrentBackward{op},
                             Device::cuda,
                             {x, weights, h, c, y, reserve, y, h, c, dense({0}), x, weights, h, c},
                             RecurrentBackward::kInputs};
  try_on_scratch(backward, *recurrent(backward));
  return true;
}

class CudnnRecurrent final : public VendorRecurrent {
 public:
  std::optional<Recurrent> accept(const Recurrent& request, Lengths lengths) override {
    if (request.network.projection >= request.network.hidden || !fits_int(request)) return std::nullopt;
    const auto lock = Context::get().lock();
    Recurrent op = request;
    op.algorithm = CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H;
    if (!may_persist(op) || !runs(op)) op.algorithm = CUDNN_RNN_ALGO_STANDARD;
    if (!runs(op)) return std::nullopt;

    const std::optional<std::int64_t> bytes = ask(reserve_sizes_, op, lengths, [&] {
      return static_cast<std::int64_t>(RecurrentDescriptors(op, lengths).reserve_bytes);
    });
    if (!bytes) return std::nullopt;
    op.reserve_bytes = *bytes;
    return op;
  }

 private:
  struct Answer {
    bool known = false;
    std::optional<std::int64_t> value;
  };

  /// What `question` gives, or nothing if cuDNN refuses it. Every call of a layer asks, so answers are kept.
  template <class Question>
  static std::optional<std::int64_t> ask(LruCache<Answer>& answers, const Op& op, Lengths lengths,
                                         const Question& question) {
    std::vector<std::int64_t> key(op.words().begin(), op.words().end());
    key.insert(key.end(), lengths.begin(), lengths.end());
    Answer& answer = answers[key];
    try {
      if (!answer.known) answer = {true, question()};
    } catch (const Unsupported&) {
      answer = {true, std::nullopt};
    }
    return answer.value;
  }

  bool runs(Recurrent op) {
    op.steps = 2;
    op.dropout = 0;
    return ask(trials_, op, {}, [&] { return survives_trial(op) ? 1 : 0; }) == 1;
  }

  static constexpr std::size_t kKeptAnswers = 256;
  LruCache<Answer> trials_{kKeptAnswers};
  LruCache<Answer> reserve_sizes_{kKeptAnswers};
};

}  // namespace

KernelPtr recurrent(const Instruction& instruction) {
  if (const auto* op = instruction.op.as<Recurrent>()) return forward_kernel(instruction, *op);
  const auto* op = instruction.op.as<RecurrentBackward>();
  return op != nullptr ? std::make_shared<BackwardKernel>(instruction, op->forward) : nullptr;
}

VendorRecurrent* vendor_recurrent() {
  static auto* const kRecurrent = new CudnnRecurrent;
  return kRecurrent;
}

}  // namespace reel::cuda::cudnn
