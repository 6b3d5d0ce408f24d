#include "cuda/cudnn/recurrent_descriptors.h"

#include <reel/internal/layout.h>

namespace reel::cuda::cudnn {
namespace {

RecurrentDescriptors::Sequences describe_sequences(const ops::Recurrent& op, std::int64_t features,
                                                   std::span<const std::int64_t> lengths) {
  std::vector<int> steps(lengths.begin(), lengths.end());
  steps.resize(op.batch, static_cast<int>(op.steps));
  double padding = 0;  // Zero in every type.
  auto descriptor = create<cudnnDestroyRNNDataDescriptor>(cudnnCreateRNNDataDescriptor);
  check(cudnnSetRNNDataDescriptor(
            descriptor.get(), data_type(op.network.dtype),
            op.has_lengths ? CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED : CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED,
            static_cast<int>(op.steps), static_cast<int>(op.batch), static_cast<int>(features), steps.data(),
            op.has_lengths ? &padding : nullptr),
        "cudnnSetRNNDataDescriptor");
  return descriptor;
}

TensorDescriptor describe_state(const ops::Recurrent& op, std::int64_t size) {
  const Shape shape{op.network.sweeps(), op.batch, size};
  return describe(op.network.dtype, shape, {op.batch * size, size, 1});
}

cudnnMathType_t math_type(const ops::Recurrent& op) {
  if (is_half(op.network.dtype)) return CUDNN_TENSOR_OP_MATH;
  return op.network.dtype == DType::f32 && !op.tf32 ? CUDNN_FMA_MATH : CUDNN_DEFAULT_MATH;
}

/// cuDNN's number for the first gate of a weight.
int first_gate_id(const ops::Network& network, Tensor RnnWeights::* member) {
  const auto gates = static_cast<int>(network.gates());
  if (member == &RnnWeights::weight_hr) return 2 * gates;
  return member == &RnnWeights::weight_ih || member == &RnnWeights::bias_ih ? 0 : gates;
}

}  // namespace

RecurrentDescriptors::RecurrentDescriptors(const ops::Recurrent& op, std::span<const std::int64_t> lengths)
    : x(describe_sequences(op, op.network.inputs, lengths)),
      y(describe_sequences(op, op.network.directions() * op.network.outputs(), lengths)),
      h(describe_state(op, op.network.outputs())),
      c(describe_state(op, op.network.hidden)),
      op_(op),
      dropout_(create<cudnnDestroyDropoutDescriptor>(cudnnCreateDropoutDescriptor)),
      network_(create<cudnnDestroyRNNDescriptor>(cudnnCreateRNNDescriptor)) {
  check(cudnnDropoutGetStatesSize(handle(), &state_bytes_), "cudnnDropoutGetStatesSize");
  // Without a state this only sets the rate, which is all that the sizes depend on.
  check(cudnnSetDropoutDescriptor(dropout_.get(), handle(), static_cast<float>(op.dropout), nullptr, 0, 0),
        "cudnnSetDropoutDescriptor");
  set_network();
  check(cudnnGetRNNWeightSpaceSize(handle(), network_.get(), &weight_bytes), "cudnnGetRNNWeightSpaceSize");
  check(cudnnGetRNNTempSpaceSizes(handle(), network_.get(), mode(), x.get(), &workspace_bytes, &reserve_bytes),
        "cudnnGetRNNTempSpaceSizes");
}

void RecurrentDescriptors::set_network() const {
  constexpr std::array kCells{CUDNN_RNN_RELU, CUDNN_RNN_TANH, CUDNN_LSTM, CUDNN_GRU};
  const ops::Network& net = op_.network;
  check(cudnnSetRNNDescriptor_v8(
            network_.get(), static_cast<cudnnRNNAlgo_t>(op_.algorithm), kCells[static_cast<std::size_t>(net.cell)],
            net.has_bias ? CUDNN_RNN_DOUBLE_BIAS : CUDNN_RNN_NO_BIAS,
            net.bidirectional ? CUDNN_BIDIRECTIONAL : CUDNN_UNIDIRECTIONAL, CUDNN_LINEAR_INPUT, data_type(net.dtype),
            data_type(widened(net.dtype)), math_type(op_), static_cast<int>(net.inputs), static_cast<int>(net.hidden),
            static_cast<int>(net.outputs()), net.layers, dropout_.get(),
            op_.has_lengths ? CUDNN_RNN_PADDED_IO_ENABLED : CUDNN_RNN_PADDED_IO_DISABLED),
        "cudnnSetRNNDescriptor_v8");
}

cudnnRNNDescriptor_t RecurrentDescriptors::network(void* random_state) const {
  if (op_.dropout > 0) {
    // Restoring only points the descriptor at the state, which advances on the device.
    check(cudnnRestoreDropoutDescriptor(dropout_.get(), handle(), static_cast<float>(op_.dropout), random_state,
                                        state_bytes_, 0),
          "cudnnRestoreDropoutDescriptor");
    set_network();
  }
  return network_.get();
}

bool RecurrentDescriptors::has_expected_layout() const {
  const ops::Network& net = op_.network;
  if (static_cast<std::int64_t>(weight_bytes) != weight_count(net) * size_of(net.dtype)) return false;
  const TensorDescriptor unused = create<cudnnDestroyTensorDescriptor>(cudnnCreateTensorDescriptor);
  // cuDNN only adds offsets to this address.
  alignas(kVectorBytes) const std::byte origin{};
  for (const ops::WeightSlot& slot : weight_slots(net)) {
    for (int gate = 0; gate < slot.blocks[0]; ++gate) {
      void* matrix = nullptr;
      void* bias = nullptr;
      check(cudnnGetRNNWeightParams(handle(), network_.get(), static_cast<int>(slot.sweep), weight_bytes, &origin,
                                    first_gate_id(net, slot.member) + gate, unused.get(), &matrix, unused.get(), &bias),
            "cudnnGetRNNWeightParams");
      const std::int64_t found =
          std::bit_cast<std::int64_t>(slot.shape.size() == 1 ? bias : matrix) - std::bit_cast<std::int64_t>(&origin);
      if (found != (slot.offset + gate * numel(slot.blocks) / slot.blocks[0]) * size_of(net.dtype)) return false;
    }
  }
  return true;
}

}  // namespace reel::cuda::cudnn
