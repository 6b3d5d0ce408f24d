#include "ops/matmul.h"

#include <cblas.h>
#include <reel/internal/layout.h>

#include <limits>

#include "cpu/kernels.h"
#include "cpu/parallel.h"

namespace reel::cpu {
namespace {

using ops::MatrixLayout;

/// Threads take blocks of the result. OpenBLAS would thread too, but some builds of it use a pool of their own,
/// whose waiting threads then compete with OpenMP's.
template <class T, auto kGemm>
class MatmulKernel final : public Kernel {
 public:
  explicit MatmulKernel(const Instruction& instruction)
      : Kernel("blas matmul"),
        op_(*instruction.op.as<ops::Matmul>()),
        a_(instruction.operands[0]),
        b_(instruction.operands[1]),
        c_(instruction.operands.back()),
        depth_(op_.transpose_a ? a_.rows : a_.columns),
        has_bias_(instruction.input_count == 3) {
    if (openblas_get_parallel() == OPENBLAS_THREAD) openblas_set_num_threads(1);
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    constexpr std::int64_t kBand = 16;
    constexpr std::int64_t kProductsPerCost = 16;
    const bool by_rows = c_.rows >= c_.columns;
    const std::int64_t extent = by_rows ? c_.rows : c_.columns;
    const std::int64_t bands = ceil_div(extent, kBand);
    const std::int64_t cost = a_.batch * c_.rows * c_.columns * ceil_div(depth_, kProductsPerCost);
    parallel_for(a_.batch * bands, cost, [&](std::int64_t begin, std::int64_t end) {
      while (begin < end) {
        const std::int64_t taken = std::min(end - begin, bands - begin % bands);
        const Range part{begin % bands * kBand, std::min(taken * kBand, extent - begin % bands * kBand)};
        multiply(arguments, begin / bands, by_rows ? part : Range{0, c_.rows}, by_rows ? Range{0, c_.columns} : part);
        begin += taken;
      }
    });
  }

  struct Range {
    std::int64_t first;
    std::int64_t count;
  };

  void multiply(Arguments arguments, std::int64_t matrix, Range rows, Range columns) const {
    const T* a = static_cast<const T*>(arguments[0].data) + matrix * a_.batch_stride +
                 rows.first * (op_.transpose_a ? 1 : a_.row_stride);
    const T* b = static_cast<const T*>(arguments[1].data) + matrix * b_.batch_stride +
                 columns.first * (op_.transpose_b ? b_.row_stride : 1);
    T* c = static_cast<T*>(arguments.back().data) + (matrix * c_.rows + rows.first) * c_.columns + columns.first;
    for (std::int64_t row = 0; has_bias_ && row < rows.count; ++row) {
      std::copy_n(static_cast<const T*>(arguments[2].data) + columns.first, columns.count, c + row * c_.columns);
    }
    kGemm(CblasRowMajor, op_.transpose_a ? CblasTrans : CblasNoTrans, op_.transpose_b ? CblasTrans : CblasNoTrans,
          rows.count, columns.count, depth_, 1, a, a_.row_stride, b, b_.row_stride, has_bias_ ? 1 : 0, c, c_.columns);
  }

  ops::Matmul op_;
  MatrixLayout a_;
  MatrixLayout b_;
  MatrixLayout c_;
  std::int64_t depth_;
  bool has_bias_;
};

bool fits_blas(const Access& operand) {
  const MatrixLayout matrix(operand);
  return matrix.rows * matrix.columns > 0 &&
         std::max({matrix.rows, matrix.columns, matrix.row_stride}) <= std::numeric_limits<blasint>::max();
}

}  // namespace

KernelPtr matmul_kernel(const Instruction& instruction) {
  if (!fits_blas(instruction.operands[0]) || !fits_blas(instruction.operands[1])) return nullptr;
  switch (instruction.operands[0].dtype) {
    case DType::f32: return std::make_shared<MatmulKernel<float, cblas_sgemm>>(instruction);
    case DType::f64: return std::make_shared<MatmulKernel<double, cblas_dgemm>>(instruction);
    default: return nullptr;
  }
}

}  // namespace reel::cpu
