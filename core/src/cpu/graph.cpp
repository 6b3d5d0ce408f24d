#include "cpu/graph.h"

#include <algorithm>
#include <cstring>

namespace reel::cpu {
namespace {

/// Each task comes just before the first one that waits for it.
std::vector<std::size_t> latest_order(const std::vector<Task>& tasks) {
  std::vector<std::size_t> deadlines(tasks.size(), tasks.size());
  std::vector<std::size_t> order(tasks.size());
  for (std::size_t task = tasks.size(); task-- > 0;) {
    order[task] = task;
    if (!tasks[task].runs_aside) deadlines[task] = task;
    for (const std::size_t earlier : tasks[task].after) {
      deadlines[earlier] = std::min(deadlines[earlier], deadlines[task]);
    }
  }
  std::ranges::sort(order, {}, [&](std::size_t task) { return std::pair(deadlines[task], task); });
  return order;
}

class LoopGraph final : public Graph {
 public:
  explicit LoopGraph(std::vector<Task> tasks) : tasks_(std::move(tasks)), order_(latest_order(tasks_)) {}

  void launch(std::span<const Transfer> before, std::span<const Transfer> after) override {
    perform(before);
    for (const std::size_t task : order_) tasks_[task].launch();
    perform(after);
  }

 private:
  static void perform(std::span<const Transfer> transfers) {
    for (const auto& [to, from, value] : transfers) {
      std::memcpy(to, from != nullptr ? from : &value, from != nullptr ? value : sizeof(value));
    }
  }

  std::vector<Task> tasks_;
  std::vector<std::size_t> order_;
};

}  // namespace

std::unique_ptr<Graph> loop_graph(std::vector<Task> tasks) { return std::make_unique<LoopGraph>(std::move(tasks)); }

}  // namespace reel::cpu
