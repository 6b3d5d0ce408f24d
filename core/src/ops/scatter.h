#pragma once

#include "ops/indexing.h"

namespace reel::ops {

/// A checked scatter of `values`, a single one or in the shape of `index`, into `table`.
class Scattering {
 public:
  /// `message` formats the error for an index out of range.
  Scattering(const char* op, const char* message, const Tensor& table, std::size_t dim, Tensor index,
             const Tensor& values);

  [[nodiscard]] Tensor assigned() const;
  [[nodiscard]] Tensor combined(element::Combiner combiner) const;
  /// These touch only the places that the index names.
  void assign_in_place() const;
  void add_in_place() const;

 private:
  /// For each place, the position along the dimension of the last index that names it, or -1. Where the index is
  /// expanded, so that whole slices move together, this has size 1.
  [[nodiscard]] Tensor winners() const;
  [[nodiscard]] Tensor compact_index() const;
  [[nodiscard]] Tensor positions() const;
  [[nodiscard]] Tensor full_values() const;

  const char* message_;
  Tensor table_;
  std::int32_t dim_;
  Tensor index_;
  Tensor values_;
};

}  // namespace reel::ops
