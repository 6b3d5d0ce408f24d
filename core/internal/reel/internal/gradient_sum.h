#pragma once

#include <reel/internal/op.h>

#include <cstdint>
#include <map>
#include <memory>

namespace reel {

/// The gradient of one tensor, while its terms arrive. Terms that cover only a slice cost the size of that slice.
class GradientSum {
 public:
  void add(Tensor term);
  void add(Tensor part, const Placement& placement);

  /// The sum so far, which is undefined if there were no terms. Leaves none behind.
  Tensor take();

 private:
  /// Parts that do not overlap, by where they start in one dimension. They are joined at the end.
  struct Tiles {
    std::size_t dim = 0;
    std::int64_t size = 0;
    std::map<std::int64_t, Tensor> parts;

    [[nodiscard]] bool have_room_for(const Placement& placement, std::int64_t length) const;
    [[nodiscard]] Tensor joined() const;
  };

  void add_now(const Tensor& part, const Placement& placement);

  Tensor total_;
  std::unique_ptr<Tiles> tiles_;
};

}  // namespace reel
