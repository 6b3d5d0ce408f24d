#pragma once

#include "kernels/element.h"

// Which pixels a point of a grid reads, and with what weights. Axes start from the last dimension, as points do.
namespace reel::element {

/// An image's steps in memory.
struct ImageStrides {
  i64 channel;
  i64 axes[3];
};

struct SamplingRule {
  static constexpr i64 kZeros = 0, kBorder = 1, kReflection = 2;

  i64 nearest;
  i64 padding;
  i64 align_corners;
  /// A bit for each coordinate of the point that the sample is differentiated by.
  i64 differentiated;
  i64 sizes[3];
};

/// Moves a coordinate that is far outside the image to where it is still outside, but safe as an integer. NaN stays.
template <class Real>
inline Real bounded(Real coordinate) {
  return coordinate < -4 ? -4 : coordinate > 4 ? 4 : coordinate;
}

/// The two pixels on either side of a coordinate. Their indices always lie in the image.
template <class Real>
struct Neighbours {
  int indices[2];
  bool inside[2];
  Real weights[2];
  /// The derivative of the second weight by the coordinate.
  Real slope;

  Neighbours() = default;
  Neighbours(Real coordinate, int size, const SamplingRule& rule) {
    const auto last = static_cast<Real>(size - 1);
    const Real margin = rule.align_corners != 0 ? 0 : 0.5;
    const Real extent = last + 2 * margin;
    slope = extent / 2;
    // From the image's edge, in pixels.
    Real place = ((rule.padding == SamplingRule::kReflection ? coordinate : bounded(coordinate)) + 1) * slope;
    if (rule.padding == SamplingRule::kReflection && extent > 0) reflect(place, extent);
    place -= margin;
    if (rule.padding != SamplingRule::kZeros && (place <= 0 || place >= last)) {
      place = place <= 0 ? 0 : last;
      slope = 0;
    }
    if (rule.nearest != 0) place = ::rint(place);

    const Real whole = is_nan(place) ? 0 : ::floor(place);
    weights[1] = place - whole;
    weights[0] = 1 - weights[1];
    if (is_nan(place)) slope = place;
    for (int side = 0; side < 2; ++side) {
      const int index = static_cast<int>(whole) + side;
      inside[side] = index >= 0 && index < size && (side == 0 || rule.nearest == 0);
      indices[side] = inside[side] ? index : 0;
    }
  }

 private:
  void reflect(Real& place, Real extent) {
    if (place < 0) slope = -slope;
    place = ::fmod(::fabs(place), 2 * extent);
    if (!(place >= extent)) return;
    place = 2 * extent - place;
    slope = -slope;
  }
};

/// The corners of the cell around a point. Bit a of a corner's number is its side along axis a.
template <class Real, int kAxes>
struct Cell {
  static constexpr int kCorners = 1 << kAxes;

  Neighbours<Real> axes[kAxes];

  template <class Coordinate, class Index>
  Cell(const Coordinate* point, Index step, const SamplingRule& rule) {
    for (int axis = 0; axis < kAxes; ++axis) {
      axes[axis] = {convert<Real>(point[axis * step]), static_cast<int>(rule.sizes[axis]), rule};
    }
  }

  /// Whether the corner adds anything. With a NaN coordinate all do, so that the NaN shows.
  bool counts(int corner) const {
    bool inside = true;
    bool unknown = false;
    for (int axis = 0; axis < kAxes; ++axis) {
      inside &= axes[axis].inside[side(corner, axis)];
      unknown |= is_nan(axes[axis].slope);
    }
    return inside || unknown;
  }

  template <class Index>
  Index offset(int corner, const ImageStrides& strides) const {
    Index sum = 0;
    for (int axis = 0; axis < kAxes; ++axis) {
      sum += static_cast<Index>(axes[axis].indices[side(corner, axis)]) * static_cast<Index>(strides.axes[axis]);
    }
    return sum;
  }

  Real weight(int corner, i64 differentiated) const {
    Real product = 1;
    for (int axis = 0; axis < kAxes; ++axis) {
      const Neighbours<Real>& each = axes[axis];
      const Real slope = side(corner, axis) != 0 ? each.slope : -each.slope;
      product *= side(static_cast<int>(differentiated), axis) != 0 ? slope : each.weights[side(corner, axis)];
    }
    return product;
  }

  /// The gradient of one coordinate, from each corner's sum over the channels of value times gradient.
  Real gradient(int axis, const Real (&products)[kCorners], i64 differentiated) const {
    Real sum = 0;
    for (int corner = 0; corner < kCorners; ++corner) {
      sum += products[corner] * weight(corner, differentiated | (1 << axis));
    }
    // Within a cell, a sample is linear in each coordinate.
    return side(static_cast<int>(differentiated), axis) != 0 ? 0 : sum;
  }

 private:
  static int side(int corner, int axis) { return (corner >> axis) & 1; }
};

/// All that the kernels know of their operands, but where each pixel of the samples starts.
struct SamplingLayout {
  SamplingRule rule;
  i64 channels;
  i64 pixels_per_image;
  ImageStrides image;
  ImageStrides image_gradient;
  i64 sample_channel_step;
  i64 coordinate_step;
};

}  // namespace reel::element
