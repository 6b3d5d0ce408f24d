#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/gradient_sum.h>
#include <reel/internal/layout.h>

#include <utility>
#include <vector>

#include "ops/pad.h"

namespace reel {

bool GradientSum::Tiles::have_room_for(const Placement& placement, std::int64_t length) const {
  if (placement.dim != dim) return false;
  const auto next = parts.lower_bound(placement.start);
  if (next != parts.end() && next->first < placement.start + length) return false;
  return next == parts.begin() || std::prev(next)->first + std::prev(next)->second.shape()[dim] <= placement.start;
}

Tensor GradientSum::Tiles::joined() const {
  std::vector<Tensor> pieces;
  pieces.reserve(parts.size());
  Tensor zero;
  std::int64_t end = 0;
  const auto fill_up_to = [&](std::int64_t start) {
    if (start == end) return;
    const Tensor& any = parts.begin()->second;
    if (!zero.defined()) zero = zeros({}, options_of(any));
    Shape gap = any.shape();
    gap[dim] = start - end;
    pieces.push_back(zero.expand(gap));
  };
  for (const auto& [start, part] : parts) {
    fill_up_to(start);
    pieces.push_back(part);
    end = start + part.shape()[dim];
  }
  fill_up_to(size);
  return cat(pieces, static_cast<int>(dim));
}

void GradientSum::add(Tensor term) { total_ = total_.defined() ? total_ + term : std::move(term); }

void GradientSum::add(Tensor part, const Placement& placement) {
  const std::int64_t length = part.shape()[placement.dim];
  if (length == placement.size) {
    add(std::move(part));
  } else if (length == 0 || placement.step != 1 || (tiles_ != nullptr && !tiles_->have_room_for(placement, length))) {
    add_now(part, placement);
  } else {
    if (tiles_ == nullptr) tiles_ = std::make_unique<Tiles>(Tiles{placement.dim, placement.size, {}});
    tiles_->parts.emplace(placement.start, std::move(part));
  }
}

void GradientSum::add_now(const Tensor& part, const Placement& placement) {
  // An outer tape cannot follow a write in place.
  if (!total_.defined() || OpObserver::any_tracks(std::array{total_, part})) {
    add(ops::pad(part, placement));
    return;
  }
  if (!is_sole_owner(total_) || !is_dense(total_.spec())) total_ = total_.clone();
  const auto& [dim, start, step, size] = placement;
  total_.slice(static_cast<int>(dim), start, start + part.shape()[dim] * step, step).add_(part);
}

Tensor GradientSum::take() {
  if (const std::unique_ptr<Tiles> tiles = std::move(tiles_)) {
    if (tiles->parts.size() > 1) {
      add(tiles->joined());
    } else {
      add_now(tiles->parts.begin()->second, {tiles->dim, tiles->parts.begin()->first, 1, tiles->size});
    }
  }
  return std::exchange(total_, {});
}

}  // namespace reel
