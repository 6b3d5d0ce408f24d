#include <fmt/format.h>
#include <reel/core/shape.h>
#include <reel/core/untaped.h>
#include <reel/internal/fail.h>

#include <algorithm>
#include <cmath>
#include <ostream>

namespace reel {
namespace {

constexpr std::int64_t kMaxShownWhole = 1000;
constexpr std::int64_t kEdge = 3;
constexpr std::size_t kLineWidth = 100;
constexpr std::string_view kOpening = "tensor(";

/// Drops the middle of each long dimension on the device, so that printing a large tensor reads little of it.
Tensor edges_of(Tensor x) {
  for (int dim = 0; dim < x.dim(); ++dim) {
    const std::int64_t size = x.size(dim);
    if (size > 2 * kEdge) x = cat({x.narrow(dim, 0, kEdge), x.narrow(dim, size - kEdge, kEdge)}, dim);
  }
  return x;
}

/// One notation for all the values, so that their digits line up.
std::vector<std::string> format_reals(const std::vector<double>& values) {
  bool whole = true;
  double largest = 0;
  double smallest = INFINITY;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    whole = whole && value == std::floor(value);
    largest = std::max(largest, std::abs(value));
    smallest = std::min(smallest, std::abs(value));
  }
  const bool scientific = largest >= 1e8 || smallest < 1e-4;
  std::vector<std::string> cells;
  cells.reserve(values.size());
  for (const double value : values) {
    if (std::isnan(value)) {
      cells.emplace_back("nan");
    } else if (scientific) {
      cells.push_back(fmt::format("{:.4e}", value));
    } else {
      cells.push_back(whole && std::isfinite(value) ? fmt::format("{:.0f}.", value) : fmt::format("{:.4f}", value));
    }
  }
  return cells;
}

std::vector<std::string> format_cells(const Tensor& x) {
  if (is_floating(x.dtype())) return format_reals(x.to_vector<double>());
  std::vector<std::string> cells;
  for (const std::int64_t value : x.to_vector<std::int64_t>()) {
    cells.push_back(x.dtype() == DType::boolean ? fmt::to_string(value != 0) : fmt::to_string(value));
  }
  return cells;
}

class Printer {
 public:
  Printer(const Shape& shape, const Tensor& shown) : shape_(shape), shown_(shown.shape()), cells_(format_cells(shown)) {
    for (const std::string& cell : cells_) width_ = std::max(width_, cell.size());
  }

  void print(std::size_t dim, std::string& text) {
    if (dim == shape_.size()) {
      text += fmt::format("{:>{}}", cells_[next_++], width_);
      return;
    }
    text += '[';
    for (std::int64_t i = 0; i < shown_[dim]; ++i) {
      if (i > 0) separate(dim, text);
      if (i == kEdge && shown_[dim] < shape_[dim]) {
        text += "...";
        separate(dim, text);
      }
      print(dim + 1, text);
    }
    text += ']';
  }

 private:
  void separate(std::size_t dim, std::string& text) const {
    const std::size_t column = text.size() - (text.rfind('\n') + 1);
    const std::size_t inner_dims = shape_.size() - dim - 1;
    if (inner_dims == 0 && column + width_ + 2 < kLineWidth) {
      text += ", ";
    } else {
      text += inner_dims > 1 ? ",\n\n" : ",\n";
      text.append(kOpening.size() + dim + 1, ' ');
    }
  }

  Shape shape_;
  Shape shown_;
  std::vector<std::string> cells_;
  std::size_t width_ = 0;
  std::size_t next_ = 0;
};

}  // namespace

std::string to_string(const Tensor& tensor) {
  if (!tensor.defined()) return "tensor(undefined)";
  const Untaped untaped;
  std::string text{kOpening};
  if (tensor.numel() == 0) {
    text += "[]";
  } else {
    Printer(tensor.shape(), tensor.numel() > kMaxShownWhole ? edges_of(tensor) : tensor).print(0, text);
  }
  return fmt::format("{}, shape={}, {}, {})", text, tensor.shape(), tensor.dtype(), tensor.device());
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) { return stream << to_string(tensor); }

}  // namespace reel
