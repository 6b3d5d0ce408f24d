#include "cuda/graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nvtx3/nvtx3.hpp>

#include "cuda/context.h"
#include "cuda/generated/kernel.h"
#include "cuda/jit.h"
#include "cuda/timing.h"
#include "cuda/tuner.h"

namespace reel::cuda {
namespace {

constexpr const char* kTransferEntry = "reel_transfer";

using Nodes = std::vector<cudaGraphNode_t>;

/// The nodes that the next launch of the capture would wait for.
Nodes frontier() {
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* nodes = nullptr;
  const cudaGraphEdgeData* edges = nullptr;
  std::size_t count = 0;
#if CUDART_VERSION >= 13000
  const auto capture_info = cudaStreamGetCaptureInfo;
#else
  const auto capture_info = cudaStreamGetCaptureInfo_v3;
#endif
  check(capture_info(Context::get().stream(), &status, nullptr, nullptr, &nodes, &edges, &count),
        "cudaStreamGetCaptureInfo");
  return {nodes, nodes + count};
}

void set_frontier(Nodes nodes) {
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
#if CUDART_VERSION >= 13000
  const auto update = cudaStreamUpdateCaptureDependencies;
#else
  const auto update = cudaStreamUpdateCaptureDependencies_v2;
#endif
  check(update(Context::get().stream(), nodes.data(), nullptr, nodes.size(), cudaStreamSetCaptureDependencies),
        "cudaStreamUpdateCaptureDependencies");
}

/// All on one stream, whose dependencies are set for each task, so that no library has to know of the branches.
void capture_tasks(std::span<const Task> tasks, bool branches) {
  const Nodes start = frontier();
  std::vector<Nodes> ends;
  std::vector<bool> is_awaited(tasks.size());
  for (const Task& task : tasks) {
    const std::vector<std::size_t> after = branches || ends.empty() ? task.after : std::vector{ends.size() - 1};
    Nodes before = after.empty() ? start : Nodes{};
    for (const std::size_t earlier : after) {
      before.insert(before.end(), ends[earlier].begin(), ends[earlier].end());
      is_awaited[earlier] = true;
    }
    set_frontier(before);
    const nvtx3::scoped_range range(task.name.c_str());
    task.launch();
    ends.push_back(frontier());
  }
  Nodes last = tasks.empty() ? start : Nodes{};
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    if (!is_awaited[task]) last.insert(last.end(), ends[task].begin(), ends[task].end());
  }
  set_frontier(last);
}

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
    node_ = frontier()[0];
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
  CudaGraph(std::span<const Task> tasks, bool branches) {
    const auto lock = Context::get().lock();
    TransferBatch::kernel();
    graph_ = Context::get().capture([&] {
      first_.capture();
      capture_tasks(tasks, branches);
      last_.capture();
    });
    executable_ = instantiate(graph_);
  }

  void launch(std::span<const Transfer> before, std::span<const Transfer> after) override {
    const auto lock = Context::get().lock();
    const nvtx3::scoped_range range("reel plan");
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

std::unique_ptr<Graph> capture_graph(std::span<const Task> tasks) {
  std::vector<std::unique_ptr<Graph>> graphs;
  graphs.push_back(std::make_unique<CudaGraph>(tasks, false));
  if (!chooses_by_timing() || tasks.size() < 2) return std::move(graphs[0]);
  const bool branches = std::ranges::any_of(tasks, &Task::runs_aside);
  if (branches) graphs.push_back(std::make_unique<CudaGraph>(tasks, true));
  // Starting early saves small kernels a microsecond, and can leave the blocks of large ones unevenly placed.
  for (const std::int64_t most_blocks : {std::int64_t{128}, std::numeric_limits<std::int64_t>::max()}) {
    if (Context::get().architecture() < 90) break;
    const EarlyLaunches early(most_blocks);
    graphs.push_back(std::make_unique<CudaGraph>(tasks, branches));
  }
  return fastest_of(std::move(graphs));
}

}  // namespace reel::cuda
