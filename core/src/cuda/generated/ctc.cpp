#include "cuda/generated/ctc.h"

#include <fmt/core.h>
#include <reel/internal/layout.h>

#include "cuda/context.h"
#include "ops/ctc.h"

namespace reel::cuda {
namespace {

constexpr std::int64_t kLanes = 32;

template <class Struct>
Fields fields_of(const Struct& value) {
  Fields fields;
  for (const std::int64_t word : std::bit_cast<std::array<std::int64_t, sizeof(Struct) / 8>>(value)) fields.add(word);
  return fields;
}

class PackKernel final : public GeneratedKernel {
 public:
  explicit PackKernel(Instruction instruction)
      : GeneratedKernel(ops::CtcPack::name()), instruction_(std::move(instruction)) {
    define("ctc.cuh", "CtcPackKernel", {{name()}});
  }

 private:
  void run(Arguments arguments, std::byte* /*workspace*/) const override {
    const element::CtcPacking packing = ops::packing_of(instruction_, arguments);
    launch_threads(packing.batch * kLanes, fields_of(packing).add(Context::get().fault_slot()));
  }

  Instruction instruction_;
};

class LossKernel final : public GeneratedKernel {
 public:
  LossKernel(const Instruction& instruction, LibraryCtc library)
      : GeneratedKernel(library.launch ? library.name : ops::Ctc::name()),
        instruction_(instruction),
        library_(std::move(library)),
        with_gradient_(instruction.op.as<ops::Ctc>()->with_gradient),
        batch_(scores().shape[1]),
        rows_(scores().shape[0] * batch_) {
    const std::int64_t capacity = instruction.operands[1].shape[1] - element::kCtcHeader;
    const std::int64_t row_bytes = (2 * capacity + 1) * size_of(scores().dtype);
    history_ = reserve(with_gradient_ ? 2 * rows_ * row_bytes : 0);
    spilled_rows_ = reserve(4 * batch_ * row_bytes);
    links_ = reserve(4 * batch_ * capacity);
    std::vector<Entry> entries{{"ctc_sweeps", "sweeps()"}, {"ctc_gradients", "gradients()"}};
    if (!library_.launch) {
      define("ctc.cuh", fmt::format("CtcKernel<{}>", element_type(scores().dtype)), entries);
      return;
    }
    for (std::int64_t* each : {&solved_, &label_lengths_, &input_lengths_, &costs_}) *each = reserve(4 * batch_);
    for (std::int64_t* each : {&logits_, &logit_gradient_}) *each = reserve(4 * numel(scores().shape));
    labels_ = reserve(4 * batch_ * capacity);
    totals_ = reserve(4 * rows_);
    library_workspace_ = reserve(library_.workspace_bytes);
    for (const std::string method : {"give_labels", "give_logits", "take_results"})
      entries.push_back({"ctc_" + method, method + "()"});
    define("ctc_exchange.cuh", "CtcExchangeKernel", entries);
  }

 private:
  enum Method : std::uint8_t { sweeps, gradients, give_labels, give_logits, take_results };

  [[nodiscard]] const Access& scores() const { return instruction_.operands[0]; }

  /// Returns where the bytes start in the workspace.
  std::int64_t reserve(std::int64_t bytes) {
    constexpr std::int64_t kAlignment = 256;
    const std::int64_t start = workspace_bytes();
    set_workspace_bytes(start + round_up(bytes, kAlignment));
    return start;
  }

  void run(Arguments arguments, std::byte* workspace) const override {
    // The struct is the same for both types but for what its pointers point to.
    Fields fields = fields_of(ops::problem_of<float>(instruction_, arguments));
    fields.add(workspace + history_, workspace + spilled_rows_, workspace + links_,
               library_.launch ? workspace + solved_ : nullptr);
    for (const std::int64_t each :
         {logits_, labels_, label_lengths_, input_lengths_, costs_, logit_gradient_, totals_}) {
      fields.add(workspace + each);
    }
    const auto launch_method = [&](Method method, dim3 grid) {
      launch_entry(method, grid, dim3(kBlockThreads), fields);
    };
    const dim3 warp_for_each_row(ceil_div(rows_ * kLanes, kBlockThreads));
    const bool writes_gradient = with_gradient_ && rows_ > 0;

    if (writes_gradient) {
      check(cudaMemsetAsync(arguments[3].data, 0, span_bytes(instruction_.operands[3]), Context::get().stream()),
            "cudaMemset");
    }
    if (library_.launch) {
      const auto integers = [&](std::int64_t start) { return reinterpret_cast<int*>(workspace + start); };
      launch_method(give_labels, dim3(1));
      launch_method(give_logits, warp_for_each_row);
      library_.launch({workspace + logits_, integers(labels_), integers(label_lengths_), integers(input_lengths_),
                       workspace + costs_, workspace + logit_gradient_, workspace + library_workspace_});
      launch_method(take_results, dim3(batch_));
    }
    launch_method(sweeps, dim3(batch_, writes_gradient ? 3 : 1));
    if (writes_gradient) launch_method(gradients, warp_for_each_row);
  }

  Instruction instruction_;
  LibraryCtc library_;
  bool with_gradient_;
  std::int64_t batch_;
  std::int64_t rows_;
  // Places in the workspace, named as the device's fields.
  std::int64_t history_ = 0, spilled_rows_ = 0, links_ = 0, solved_ = 0;
  std::int64_t logits_ = 0, labels_ = 0, label_lengths_ = 0, input_lengths_ = 0, costs_ = 0, logit_gradient_ = 0;
  std::int64_t totals_ = 0, library_workspace_ = 0;
};

}  // namespace

GeneratedKernelPtr ctc_kernel_around(const Instruction& instruction, LibraryCtc library) {
  return std::make_shared<LossKernel>(instruction, std::move(library));
}

GeneratedKernelPtr ctc_kernel(const Instruction& instruction) {
  if (instruction.op.as<ops::CtcPack>() != nullptr) return std::make_shared<PackKernel>(instruction);
  return instruction.op.as<ops::Ctc>() != nullptr ? ctc_kernel_around(instruction, {}) : nullptr;
}

}  // namespace reel::cuda
