#include <reel/internal/fail.h>
#include <reel/nn/padding.h>

namespace reel::nn::detail {

PadLayer::PadLayer(std::size_t dims, const Dims& padding, const PadOptions& options)
    : amounts_(padding.size() == 1 ? Dims::filled(2 * dims, padding[0]) : padding), options_(options) {
  if (amounts_.size() == 2 * dims) return;
  const char* constant = options.value.to_double() == 0 ? "Zero" : "Constant";
  const std::array kinds{constant, "Reflection", "Replication", "Circular"};
  fail("{}Pad{}d: padding is {}, but must be one amount or {}", kinds[static_cast<std::size_t>(options.mode)], dims,
       padding, 2 * dims);
}

void PadLayer::fields(Fields& field) {
  field("padding", amounts_);
  field("options", options_);
}

}  // namespace reel::nn::detail
