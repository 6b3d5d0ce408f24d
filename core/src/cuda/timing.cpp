#include "cuda/timing.h"

#include <reel/core/settings.h>

#include <algorithm>

namespace reel::cuda {
namespace {

double attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0), "cudaDeviceGetAttribute");
  return value;
}

class RacedGraph final : public Graph {
 public:
  explicit RacedGraph(std::vector<std::unique_ptr<Graph>> graphs) : graphs_(std::move(graphs)) {}

  void launch(std::span<const Transfer> before, std::span<const Transfer> after) override {
    const auto lock = Context::get().lock();
    const bool has_tried_all = trials_.size() == kRounds * graphs_.size();
    if (has_tried_all && trials_.back().end.has_happened()) keep_fastest();
    if (has_tried_all || graphs_.size() == 1) {
      graphs_[0]->launch(before, after);
      return;
    }
    Trial trial;
    trial.start.record();
    graphs_[trials_.size() % graphs_.size()]->launch(before, after);
    trial.end.record();
    trials_.push_back(std::move(trial));
  }

 private:
  struct Trial {
    Event start;
    Event end;
  };

  /// A graph's first launch also uploads it.
  static constexpr std::size_t kRounds = 4;

  void keep_fastest() {
    const auto fastest = std::ranges::min_element(
        trials_, {}, [](const Trial& trial) { return trial.end.milliseconds_since(trial.start); });
    std::swap(graphs_[0], graphs_[static_cast<std::size_t>(fastest - trials_.begin()) % graphs_.size()]);
    graphs_.resize(1);
    trials_.clear();
  }

  std::vector<std::unique_ptr<Graph>> graphs_;
  std::vector<Trial> trials_;
};

}  // namespace

std::unique_ptr<Graph> fastest_of(std::vector<std::unique_ptr<Graph>> graphs) {
  return std::make_unique<RacedGraph>(std::move(graphs));
}

Event::Event() {
  cudaEvent_t created = nullptr;
  check(cudaEventCreate(&created), "cudaEventCreate");
  event_.reset(created);
}

void Event::record() const {
  const Context& context = Context::get();
  const unsigned flags = context.is_capturing() ? cudaEventRecordExternal : cudaEventRecordDefault;
  check(cudaEventRecordWithFlags(event_.get(), context.stream(), flags), "cudaEventRecord");
}

bool Event::has_happened() const {
  const cudaError_t status = cudaEventQuery(event_.get());
  if (status != cudaErrorNotReady) check(status, "cudaEventQuery");
  return status == cudaSuccess;
}

float Event::milliseconds_since(const Event& start) const {
  check(cudaEventSynchronize(event_.get()), "cudaEventSynchronize");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.event_.get(), event_.get()), "cudaEventElapsedTime");
  return milliseconds;
}

// In a graph, so that the GPU never waits for the host. The first events have nothing between them, and show what an
// event itself costs.
std::vector<double> time_tasks(std::span<const Task> tasks) {
  constexpr std::size_t kIdle = 8;
  const std::vector<Event> events(kIdle + tasks.size() + 1);
  const OwnedGraphExec graph = instantiate(Context::get().capture([&] {
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (i > kIdle) tasks[i - kIdle - 1].launch();
      events[i].record();
    }
  }));
  check(cudaGraphUpload(graph.get(), Context::get().queue()), "cudaGraphUpload");
  check(cudaGraphLaunch(graph.get(), Context::get().queue()), "cudaGraphLaunch");
  check(cudaStreamSynchronize(Context::get().queue()), "cudaStreamSynchronize");

  std::vector<double> seconds;
  for (std::size_t i = 1; i < events.size(); ++i) seconds.push_back(1e-3 * events[i].milliseconds_since(events[i - 1]));
  const double overhead = *std::min_element(seconds.begin(), seconds.begin() + kIdle);
  seconds.erase(seconds.begin(), seconds.begin() + kIdle);
  for (double& each : seconds) each = std::max(each - overhead, 0.0);
  return seconds;
}

std::optional<Peaks> peaks_for(DType dtype) {
  // What a multiprocessor does in one cycle: dense 16-bit products, f32 without tensor cores, and f64.
  struct Rates {
    int architecture;
    double half, single, twice;
  };
  constexpr Rates kRates[] = {
      {70, 1024, 128, 64}, {80, 2048, 128, 128}, {86, 1024, 256, 4}, {89, 1024, 256, 4}, {90, 4096, 256, 256}};
  const auto* rates = std::ranges::find(kRates, Context::get().architecture(), &Rates::architecture);
  if (rates == std::end(kRates)) return std::nullopt;
  static const double kCycles = 1e3 * attribute(cudaDevAttrClockRate) * Context::get().multiprocessors();
  static const double kBytes =
      2e3 * attribute(cudaDevAttrMemoryClockRate) * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
  const double single = allows_tf32() && rates->architecture >= 80 ? rates->half / 2 : rates->single;
  return Peaks{kBytes, kCycles * (is_half(dtype) ? rates->half : dtype == DType::f64 ? rates->twice : single)};
}

}  // namespace reel::cuda
