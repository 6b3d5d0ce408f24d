#include "cuda/graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "cuda/context.h"
#include "cuda/generated/kernel.h"
#include "cuda/jit.h"

namespace reel::cuda {
namespace {

constexpr const char* kTransferEntry = "reel_transfer";

/// As many transfers as one launch takes. They are the kernel's parameter, which CUDA copies when it is launched, so
/// a batch that is in flight is never overwritten.
class TransferBatch {
 public:
  static constexpr std::size_t kCapacity = 32;

  TransferBatch() = default;
  /// Takes the first of `transfers` that fit, and drops them from the span.
  explicit TransferBatch(std::span<const Transfer>& transfers) : count_(std::min(transfers.size(), kCapacity)) {
    std::copy_n(transfers.begin(), count_, transfers_.begin());
    transfers = transfers.subspan(count_);
  }

  void launch() const { cuda::launch(kernel(), grid(), dim3(kBlockThreads), transfers_.data()); }

  void install(cudaGraphExec_t graph, cudaGraphNode_t node) {
    void* argument = transfers_.data();
    const cudaKernelNodeParams parameters{kernel(), grid(), dim3(kBlockThreads), 0, &argument, nullptr};
    check(cudaGraphExecKernelNodeSetParams(graph, node, &parameters), "cudaGraphExecKernelNodeSetParams");
  }

  static cudaKernel_t kernel() {
    static auto* const kKernel = load_kernel(transfer_source(), kTransferEntry);
    return kKernel;
  }

  friend bool operator==(const TransferBatch&, const TransferBatch&) = default;

 private:
  [[nodiscard]] dim3 grid() const {
    constexpr std::int64_t kMaxBlocks = 1024;
    std::int64_t longest = 1;
    for (const Transfer& transfer : transfers_)
      longest = std::max(longest, transfer.from != nullptr ? transfer.value : 0);
    return {static_cast<unsigned>(std::min(ceil_div(longest, kBlockThreads * kVectorBytes), kMaxBlocks)),
            static_cast<unsigned>(std::max<std::size_t>(count_, 1))};
  }

  std::array<Transfer, kCapacity> transfers_{};
  std::size_t count_ = 0;
};

/// A kernel node whose transfers are set before each launch of its graph.
class TransferNode {
 public:
  void capture() {
    installed_.launch();
    cudaStreamCaptureStatus status{};
    const cudaGraphNode_t* last = nullptr;
    std::size_t count = 0;
#if CUDART_VERSION >= 13000
    const auto capture_info = cudaStreamGetCaptureInfo;
#else
    const auto capture_info = cudaStreamGetCaptureInfo_v3;
#endif
    check(capture_info(Context::get().stream(), &status, nullptr, nullptr, &last, nullptr, &count),
          "cudaStreamGetCaptureInfo");
    node_ = *last;
  }

  /// Takes what fits from `transfers`.
  void take(std::span<const Transfer>& transfers, cudaGraphExec_t graph) {
    TransferBatch batch(transfers);
    if (batch == installed_) return;
    batch.install(graph, node_);
    installed_ = batch;
  }

 private:
  cudaGraphNode_t node_ = nullptr;
  TransferBatch installed_;
};

class CudaGraph final : public Graph {
 public:
  explicit CudaGraph(const std::function<void()>& launches) {
    const auto lock = Context::get().lock();
    TransferBatch::kernel();
    graph_ = Context::get().capture([&] {
      first_.capture();
      launches();
      last_.capture();
    });
    executable_ = instantiate(graph_);
  }

  void launch(std::span<const Transfer> before, std::span<const Transfer> after) override {
    const auto lock = Context::get().lock();
    first_.take(before, executable_.get());
    last_.take(after, executable_.get());
    while (!before.empty()) TransferBatch(before).launch();
    check(cudaGraphLaunch(executable_.get(), Context::get().queue()), "cudaGraphLaunch");
    while (!after.empty()) TransferBatch(after).launch();
  }

 private:
  TransferNode first_;
  TransferNode last_;
  OwnedGraph graph_;  ///< Kept, since the nodes are named by it.
  OwnedGraphExec executable_;
};

}  // namespace

const std::string& transfer_source() {
  static const std::string kSource =
      kernel_source("transfer.cuh", fmt::format("TransferKernel<{}>", TransferBatch::kCapacity), {{kTransferEntry}});
  return kSource;
}

std::unique_ptr<Graph> capture_graph(const std::function<void()>& launches) {
  return std::make_unique<CudaGraph>(launches);
}

}  // namespace reel::cuda
