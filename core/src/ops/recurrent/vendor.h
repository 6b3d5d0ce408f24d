#pragma once

#include <reel/internal/op.h>

#include <optional>

#include "ops/recurrent/network.h"
#include "runtime/instruction.h"

// A whole recurrent network on a back end's library. Only that library can read the reserve space, so these ops have
// no decomposition: the forward pass decides, for itself and its backward pass, between them and `run_unrolled`.
namespace reel::ops {

/// All operands are contiguous and aligned. An absent input is a number, and an absent result is empty.
///
/// A kernel depends on the lengths of the sequences, which do not fit among an op's attributes. So they follow the
/// other inputs as the shapes of empty tensors, and are thereby part of every key.
struct Recurrent {
  static constexpr std::size_t kX = 0, kWeights = 1, kH = 2, kC = 3, kInputs = 4;
  /// The results. With dropout, the target is the library's random state.
  static constexpr std::size_t kY = 0, kLastH = 1, kLastC = 2, kReserve = 3;

  Network network;
  std::int64_t steps = 0;
  std::int64_t batch = 0;
  Real dropout = 0;
  /// The library's to fill in, as is `algorithm`.
  std::int64_t reserve_bytes = 0;
  std::int32_t algorithm = 0;
  /// Whether it drops, or fills the reserve space for a backward pass.
  bool training = false;
  bool has_lengths = false;
  bool tf32 = false;
  /// Set for the backward pass, if it is wanted.
  bool weight_gradient = false;

  [[nodiscard]] const char* name() const { return name_of(network.cell); }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const { return result_specs(inputs[kX].device()); }
  [[nodiscard]] ResultSpecs result_specs(Device device) const;
  static Saved saves(Positions needed);
  void vjp(Backward& pass) const;
};

/// Its first inputs are the forward op's, and its results are their gradients. It leaves the reserve space as it is.
struct RecurrentBackward {
  static constexpr std::size_t kY = 4, kReserve = 5, kDy = 6, kDh = 7, kDc = 8, kRandomState = 9, kInputs = 10;

  Recurrent forward;

  [[nodiscard]] const char* name() const;
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
};

/// The lengths that follow an op's other inputs.
std::vector<std::int64_t> lengths_in(std::span<const Access> carriers);

/// Runs `x` [steps, batch, inputs] on the device's library, or gives nothing if there is none or it has a limit.
/// `lengths` is empty if all sequences are whole.
std::optional<LstmResult> run_on_vendor(const Network& network, std::span<const RnnWeights> weights, const Tensor& x,
                                        const LstmState& state, double dropout, std::span<const std::int64_t> lengths);

}  // namespace reel::ops

namespace reel {

class VendorRecurrent {
 public:
  /// `request` with its algorithm and the size of its reserve space, or nothing if the library cannot run it.
  virtual std::optional<ops::Recurrent> accept(const ops::Recurrent& request,
                                               std::span<const std::int64_t> lengths) = 0;

 protected:
  ~VendorRecurrent() = default;
};

}  // namespace reel
