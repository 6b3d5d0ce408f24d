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
  /// The index, at size 1 where it is expanded so that whole slices move together.
  [[nodiscard]] Tensor compact_index() const;
  /// The `LastWriter` of that.
  [[nodiscard]] Tensor winners() const;

  const char* message_;
  Tensor table_;
  std::int32_t dim_;
  Tensor index_;
  Tensor values_;
};

}  // namespace reel::ops
