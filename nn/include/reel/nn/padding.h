#pragma once

#include <reel/core/pad.h>
#include <reel/nn/fields.h>

// Layers that call `pad`. Each takes one amount for every side, or a (before, after) pair for each of its dimensions,
// starting from the last: `nn::ReflectionPad2d{1}`, or `nn::ZeroPad2d{{left, right, top, bottom}}`.
namespace reel::nn {
namespace detail {

class PadLayer {
 public:
  Tensor operator()(const Tensor& x) const { return pad(x, amounts_, options_); }
  void fields(Fields& field);

 protected:
  /// `padding` may be one amount.
  PadLayer(std::size_t dims, const Dims& padding, const PadOptions& options);

 private:
  Dims amounts_;
  PadOptions options_;
};

template <std::size_t kDims, PadMode kMode>
struct Pad : PadLayer {
  explicit Pad(std::int64_t padding) : Pad(Dims{padding}) {}
  explicit Pad(const Dims& padding) : PadLayer(kDims, padding, {.mode = kMode}) {}
};

template <std::size_t kDims>
struct ConstantPad : PadLayer {
  ConstantPad(std::int64_t padding, Scalar value) : ConstantPad(Dims{padding}, value) {}
  ConstantPad(const Dims& padding, Scalar value) : PadLayer(kDims, padding, {.value = value}) {}
};

}  // namespace detail

using ZeroPad1d = detail::Pad<1, PadMode::constant>;
using ZeroPad2d = detail::Pad<2, PadMode::constant>;
using ZeroPad3d = detail::Pad<3, PadMode::constant>;
using ConstantPad1d = detail::ConstantPad<1>;
using ConstantPad2d = detail::ConstantPad<2>;
using ConstantPad3d = detail::ConstantPad<3>;
using ReflectionPad1d = detail::Pad<1, PadMode::reflect>;
using ReflectionPad2d = detail::Pad<2, PadMode::reflect>;
using ReflectionPad3d = detail::Pad<3, PadMode::reflect>;
using ReplicationPad1d = detail::Pad<1, PadMode::replicate>;
using ReplicationPad2d = detail::Pad<2, PadMode::replicate>;
using ReplicationPad3d = detail::Pad<3, PadMode::replicate>;
using CircularPad1d = detail::Pad<1, PadMode::circular>;
using CircularPad2d = detail::Pad<2, PadMode::circular>;
using CircularPad3d = detail::Pad<3, PadMode::circular>;

}  // namespace reel::nn
