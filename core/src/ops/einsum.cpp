#include <reel/core/autocast.h>
#include <reel/core/einsum.h>
#include <reel/core/matmul.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <algorithm>
#include <limits>

#include "ops/einsum_equation.h"

namespace reel {
namespace {

bool has(const std::string& labels, char label) { return labels.find(label) != std::string::npos; }

/// A tensor with a distinct label for each dimension, and no dimension of size 1.
struct Factor {
  Tensor tensor;
  std::string labels;

  static Factor of(const Tensor& x, const std::string& labels) {
    Factor factor{x.squeeze(), {}};
    for (std::size_t dim = 0; dim < labels.size(); ++dim) {
      if (x.shape()[dim] != 1) factor.labels += labels[dim];
    }
    for (const char label : labels) {
      while (std::ranges::count(factor.labels, label) > 1) factor.take_diagonal(label);
    }
    return factor;
  }

  [[nodiscard]] std::int64_t dim_of(char label) const { return std::ranges::find(labels, label) - labels.begin(); }

  void take_diagonal(char label) {
    const std::size_t first = labels.find(label), last = labels.rfind(label);
    tensor = diagonal(tensor, static_cast<int>(first), static_cast<int>(last));
    labels.erase(last, 1).erase(first, 1).push_back(label);
  }

  void sum_all_but(const std::string& kept, std::optional<DType> dtype = {}) {
    Dims summed;
    for (std::size_t dim = 0; dim < labels.size(); ++dim) {
      if (!has(kept, labels[dim])) summed.push_back(static_cast<std::int64_t>(dim));
    }
    if (summed.empty()) return;
    tensor = sum(tensor, summed, {.dtype = dtype});
    std::erase_if(labels, [&](char label) { return !has(kept, label); });
  }

  /// Outermost in memory first, so that neighbours merge without a copy.
  [[nodiscard]] std::string labels_by_stride() const {
    std::string sorted = labels;
    std::ranges::sort(sorted, std::greater{}, [&](char label) { return tensor.strides()[dim_of(label)]; });
    return sorted;
  }

  /// The dimensions in the given order, with size 1 for the labels that it lacks.
  [[nodiscard]] Tensor arranged(const std::string& order) const {
    Dims dims;
    Shape shape;
    for (const char label : order) {
      if (has(labels, label)) dims.push_back(dim_of(label));
      shape.push_back(has(labels, label) ? tensor.shape()[dims.back()] : 1);
    }
    return tensor.permute(dims).reshape(shape);
  }

  [[nodiscard]] Shape shape_of(const std::string& some) const {
    Shape shape;
    for (const char label : some) shape.push_back(tensor.shape()[dim_of(label)]);
    return shape;
  }

  [[nodiscard]] Tensor as_matrices(const std::string& batch, const std::string& rows,
                                   const std::string& columns) const {
    return arranged(batch + rows + columns)
        .reshape({numel(shape_of(batch)), numel(shape_of(rows)), numel(shape_of(columns))});
  }
};

/// The product of two factors, summed over the labels that are not `kept`.
Factor contract(Factor a, Factor b, const std::string& kept) {
  a.sum_all_but(kept + b.labels, a.tensor.dtype());
  b.sum_all_but(kept + a.labels, b.tensor.dtype());
  std::string batch, rows, inner, columns;
  for (const char label : a.labels_by_stride()) {
    if (!has(b.labels, label)) {
      rows += label;
    } else {
      (has(kept, label) ? batch : inner) += label;
    }
  }
  std::ranges::copy_if(b.labels_by_stride(), std::back_inserter(columns),
                       [&](char label) { return !has(a.labels, label); });
  const std::string labels = batch + rows + columns;
  if (inner.empty()) return {a.arranged(labels) * b.arranged(labels), labels};

  Shape shape = a.shape_of(batch + rows);
  for (const std::int64_t size : b.shape_of(columns)) shape.push_back(size);
  const Tensor left = a.as_matrices(batch, rows, inner), right = b.as_matrices(batch, inner, columns);
  return {matmul(left, right).reshape(shape), labels};
}

class Contraction {
 public:
  Contraction(std::string_view text, const std::vector<Tensor>& operands) : equation_(text, operands) {
    for (std::size_t i = 0; i < operands.size(); ++i) factors_.push_back(Factor::of(operands[i], equation_.inputs[i]));
  }

  Tensor run() {
    while (factors_.size() > 1) {
      const auto [first, second] = cheapest_pair();
      factors_[first] = contract(factors_[first], factors_[second], needed_beyond(first, second));
      factors_.erase(factors_.begin() + static_cast<std::ptrdiff_t>(second));
    }
    factors_[0].sum_all_but(equation_.output);
    return factors_[0].arranged(equation_.output);
  }

 private:
  [[nodiscard]] std::string needed_beyond(std::size_t first, std::size_t second) const {
    std::string needed = equation_.output;
    for (std::size_t i = 0; i < factors_.size(); ++i) {
      if (i != first && i != second) needed += factors_[i].labels;
    }
    return needed;
  }

  [[nodiscard]] std::pair<std::size_t, std::size_t> cheapest_pair() const {
    std::pair<std::size_t, std::size_t> best{0, 1};
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t first = 0; first < factors_.size(); ++first) {
      for (std::size_t second = first + 1; second < factors_.size(); ++second) {
        const std::string needed = needed_beyond(first, second);
        const std::string present = factors_[first].labels + factors_[second].labels;
        double elements = 1;
        for (const auto& [label, size] : equation_.sizes) {
          if (has(present, label) && has(needed, label)) elements *= static_cast<double>(size);
        }
        if (elements >= least) continue;
        least = elements;
        best = {first, second};
      }
    }
    return best;
  }

  ops::Equation equation_;
  std::vector<Factor> factors_;
};

}  // namespace

Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands) {
  for (const Tensor& operand : operands) {
    if (operand.dtype() == operands[0].dtype() || Autocast::current() != DType::f32) continue;
    fail("einsum: {} is {}, but {} is {}: convert one with .to(dtype), or use Autocast", operands[0].shape(),
         operands[0].dtype(), operand.shape(), operand.dtype());
  }
  return Contraction(equation, operands).run();
}

}  // namespace reel
