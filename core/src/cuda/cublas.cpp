#include "cuda/cublas.h"

#include <cublasLt.h>
#include <reel/core/settings.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <algorithm>
#include <limits>

#include "cuda/context.h"
#include "cuda/tuner.h"
#include "ops/epilogue.h"
#include "plan/decomposition.h"

// cuBLAS is column-major, so a row-major C = A B is computed as its transpose, C' = B' A'.
namespace reel::cuda {
namespace {

using ops::MatrixLayout;
using Layout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;

constexpr std::uint64_t kMaxWorkspaceBytes = 32 << 20;
constexpr int kSuggestions = 8;

void check(cublasStatus_t status, std::string_view what) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message = fmt::format("{}: cuBLASLt: {}", what, cublasLtGetStatusString(status));
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory(message);
  throw Error(message);
}

cublasLtHandle_t handle() {
  static auto* const kHandle = [] {
    cublasLtHandle_t created = nullptr;
    check(cublasLtCreate(&created), "cublasLtCreate");
    return created;
  }();
  return kHandle;
}

template <class Setter, class Descriptor, class Attribute, class Value>
void set(Setter setter, const Descriptor& descriptor, Attribute attribute, const Value& value) {
  check(setter(descriptor.get(), attribute, static_cast<const void*>(&value), sizeof(Value)), "matmul");
}

cudaDataType_t data_type(DType dtype) {
  constexpr cudaDataType_t kTypes[] = {CUDA_R_64F, CUDA_R_32F, CUDA_R_16BF, CUDA_R_16F};
  return kTypes[static_cast<std::size_t>(dtype)];
}

cublasComputeType_t compute_type(DType dtype) {
  if (dtype == DType::f64) return CUBLAS_COMPUTE_64F;
  return dtype == DType::f32 && allows_tf32() ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

/// The matrix as it lies in memory, read as column-major.
Layout layout_of(const Access& operand) {
  const MatrixLayout matrix(operand);
  cublasLtMatrixLayout_t created = nullptr;
  check(cublasLtMatrixLayoutCreate(&created, data_type(operand.dtype), matrix.columns, matrix.rows, matrix.row_stride),
        "matmul");
  Layout layout(created);
  if (matrix.batch > 1) {
    set(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int>(matrix.batch));
    set(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, matrix.batch_stride);
  }
  return layout;
}

cublasOperation_t transposition(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

/// What every row of every matrix in the batch is aligned to.
std::uint32_t alignment_of(const Access& operand) {
  const MatrixLayout matrix(operand);
  const std::int64_t steps = operand.alignment() | (matrix.row_stride | matrix.batch_stride) * size_of(operand.dtype);
  return static_cast<std::uint32_t>(steps & -steps);
}

cublasLtEpilogue_t epilogue_of(const Instruction& instruction) {
  const bool has_bias = instruction.input_count == 3;
  const auto* op = instruction.op.as<ops::MatmulWithEpilogue>();
  if (op == nullptr) return has_bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
  if (op->activation == ops::Activation::relu) return has_bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
  if (op->keeps_product) return has_bias ? CUBLASLT_EPILOGUE_GELU_AUX_BIAS : CUBLASLT_EPILOGUE_GELU_AUX;
  return has_bias ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
}

class Product {
 public:
  explicit Product(const Instruction& instruction)
      : description_(to_string(instruction)),
        is_f64_(instruction.operands[0].dtype == DType::f64),
        has_bias_(instruction.input_count == 3),
        keeps_product_(instruction.outputs().size() == 2),
        left_(layout_of(instruction.operands[1])),
        right_(layout_of(instruction.operands[0])),
        result_(layout_of(instruction.operands.back())) {
    cublasLtMatmulDesc_t created = nullptr;
    check(cublasLtMatmulDescCreate(&created, compute_type(instruction.operands[0].dtype),
                                   is_f64_ ? CUDA_R_64F : CUDA_R_32F),
          description_);
    operation_.reset(created);
    const ops::Matmul& op = *ops::matmul_of(instruction.op);
    set(cublasLtMatmulDescSetAttribute, operation_, CUBLASLT_MATMUL_DESC_TRANSA, transposition(op.transpose_b));
    set(cublasLtMatmulDescSetAttribute, operation_, CUBLASLT_MATMUL_DESC_TRANSB, transposition(op.transpose_a));
    set(cublasLtMatmulDescSetAttribute, operation_, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue_of(instruction));
    // The heuristic reads the alignment off these addresses, and nothing else.
    if (has_bias_) set(cublasLtMatmulDescSetAttribute, operation_, CUBLASLT_MATMUL_DESC_BIAS_POINTER, kVectorBytes);
    if (keeps_product_) {
      set(cublasLtMatmulDescSetAttribute, operation_, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, kVectorBytes);
      set(cublasLtMatmulDescSetAttribute, operation_, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD,
          MatrixLayout(instruction.operands.back()).row_stride);
    }
  }

  [[nodiscard]] std::vector<cublasLtMatmulHeuristicResult_t> suggestions(const Instruction& instruction) const {
    cublasLtMatmulPreference_t created = nullptr;
    check(cublasLtMatmulPreferenceCreate(&created), description_);
    const Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> preference(created);
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      set(cublasLtMatmulPreferenceSetAttribute, preference, attribute, value);
    };
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kMaxWorkspaceBytes);
    // The other schemes add the parts of a split sum in the result's type, or in no fixed order.
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_of(instruction.operands[1]));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_of(instruction.operands[0]));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment_of(instruction.operands.back()));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment_of(instruction.operands.back()));

    std::vector<cublasLtMatmulHeuristicResult_t> results(kSuggestions);
    int count = 0;
    const cublasStatus_t status =
        cublasLtMatmulAlgoGetHeuristic(handle(), operation_.get(), left_.get(), right_.get(), result_.get(),
                                       result_.get(), preference.get(), kSuggestions, results.data(), &count);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) check(status, description_);
    results.resize(count);
    return results;
  }

  void run(const cublasLtMatmulHeuristicResult_t& choice, Arguments arguments, std::byte* workspace) const {
    if (has_bias_)
      set(cublasLtMatmulDescSetAttribute, operation_, CUBLASLT_MATMUL_DESC_BIAS_POINTER, arguments[2].data);
    const Blend blend(is_f64_);
    if (keeps_product_)
      set(cublasLtMatmulDescSetAttribute, operation_, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, arguments.back().data);
    void* result = arguments[has_bias_ ? 3 : 2].data;
    check(cublasLtMatmul(handle(), operation_.get(), blend.one, arguments[1].data, left_.get(), arguments[0].data,
                         right_.get(), blend.zero, result, result_.get(), result, result_.get(), &choice.algo,
                         workspace, choice.workspaceSize, Context::get().stream()),
          description_);
  }

 private:
  std::string description_;
  bool is_f64_;
  bool has_bias_;
  bool keeps_product_;
  Layout left_;
  Layout right_;
  Layout result_;
  Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> operation_;
};

bool is_supported(const Access& operand) {
  if (!is_floating(operand.dtype) || numel(operand.shape) == 0) return false;
  if (operand.shape.size() == 1) return operand.alignment() == kVectorBytes;  // Biases less aligned have faulted.
  const MatrixLayout matrix(operand);
  return std::max({matrix.batch, matrix.rows, matrix.columns, matrix.row_stride}) <= std::numeric_limits<int>::max();
}

/// The fast tensor-core kernels need aligned rows, so for a large product, copying to such rows can pay.
bool may_gain_by_padding(const Instruction& instruction) {
  constexpr std::int64_t kLeastSide = 64;
  constexpr std::int64_t kLeastElements = 1 << 18;
  const Access& result = instruction.operands.back();
  const std::array matrices{instruction.operands[0], instruction.operands[1], result};
  const auto is_thin = [](const Access& x) {
    return std::min(MatrixLayout(x).rows, MatrixLayout(x).columns) < kLeastSide;
  };
  return (is_half(result.dtype) || (result.dtype == DType::f32 && allows_tf32())) &&
         numel(matrices[0].shape) + numel(result.shape) >= kLeastElements && std::ranges::none_of(matrices, is_thin) &&
         std::ranges::any_of(matrices, [](const Access& x) { return alignment_of(x) < kVectorBytes; });
}

KernelPtr padded_matmul(Instruction instruction, Effort effort) {
  const auto unit = static_cast<std::uint8_t>(kVectorBytes / size_of(instruction.operands[0].dtype));
  instruction.op = ops::PaddedMatmul{*instruction.op.as<ops::Matmul>(), unit};
  return plan::prepare_decomposition(instruction, effort);
}

}  // namespace

KernelPtr cublas_matmul(const Instruction& instruction, Effort effort) {
  if (!std::ranges::all_of(instruction.operands, is_supported)) return nullptr;
  const bool has_epilogue = instruction.op.as<ops::MatmulWithEpilogue>() != nullptr;
  if (has_epilogue && alignment_of(instruction.operands.back()) < kVectorBytes) return nullptr;
  const auto product = std::make_shared<const Product>(instruction);
  std::vector<Candidate> candidates;
  for (const cublasLtMatmulHeuristicResult_t& choice : product->suggestions(instruction)) {
    const auto run = [product, choice](Arguments arguments, std::byte* workspace) {
      product->run(choice, arguments, workspace);
    };
    candidates.push_back({fmt::format("suggestion {}", candidates.size()), [=] {
                            return make_kernel("cublasLt matmul", static_cast<std::int64_t>(choice.workspaceSize), run);
                          }});
  }
  if (!candidates.empty() && !has_epilogue && may_gain_by_padding(instruction)) {
    candidates.push_back({"padded", [&] { return padded_matmul(instruction, effort); }});
  }
  const std::string contest = fmt::format("cuBLASLt {}", cublasLtGetVersion());
  KernelPtr kernel = choose_kernel(instruction, contest, candidates, effort);
  return has_epilogue ? checked_epilogue(instruction, kernel, contest, effort) : kernel;
}

}  // namespace reel::cuda
