#include <algorithm>
#include <map>
#include <set>

#include "ops/map.h"
#include "ops/reduce.h"
#include "plan/passes/dataflow.h"
#include "plan/passes/editor.h"
#include "plan/passes/passes.h"

// An activation that only a weight's gradient needs again is dropped after the forward pass, if it follows cheaply
// from a tensor that the backward pass reads nearby. The loop that reads that one then writes it anew.
namespace reel::plan {
namespace {

constexpr std::int64_t kLeastBytes = 1 << 20;
constexpr std::size_t kMaxSteps = 4;
/// In instructions: a use that is this far off makes a value worth dropping, and the loop must be this near.
constexpr std::size_t kFar = 12;
constexpr std::size_t kNear = 10;

bool is_loop(const Instruction& instruction) {
  return instruction.op.as<ops::Map>() != nullptr || instruction.op.as<ops::Reduce>() != nullptr;
}

class Rematerializer {
 public:
  explicit Rematerializer(Program& program)
      : program_(program), flow_(program), editor_(program), is_pinned_(program.buffers.size()) {}

  void run() {
    for (std::size_t index = 0; index < program_.instructions.size(); ++index) {
      const Access value = program_.instructions[index].operands.back();
      if (!is_step(index) || distinct_bytes(value) < kLeastBytes || is_pinned_[value.slot]) continue;
      const std::vector<std::size_t>& readers = flow_.readers(value.slot);
      const auto gap = std::ranges::adjacent_find(readers, [](std::size_t a, std::size_t b) { return b > a + kFar; });
      if (gap != readers.end()) make_again(index, {gap + 1, readers.end()});
    }
    editor_.commit();
  }

 private:
  [[nodiscard]] bool is_step(std::size_t index) const {
    const Instruction& step = program_.instructions[index];
    return step.op.as<ops::Map>() != nullptr && step.outputs().size() == 1 &&
           flow_.sole_writer(step.operands.back()) == index;
  }

  /// The formulas that lead to the result of `last` from one large tensor, in order, and the loop that reads that
  /// tensor soon after `user`.
  struct Route {
    std::vector<std::size_t> steps;
    std::size_t source = 0;
    std::size_t loop = 0;
  };

  [[nodiscard]] std::optional<Route> route_to(std::size_t last, std::size_t user) const {
    const std::int64_t count = numel(program_.instructions[last].operands.back().shape);
    const auto is_large = [&](const Access& input) { return !input.is_number && distinct_elements(input) == count; };
    Route route;
    for (std::size_t step = last; step != Dataflow::kNone && is_step(step) && route.steps.size() < kMaxSteps;) {
      const std::span<const Access> inputs = program_.instructions[step].inputs();
      if (std::ranges::count_if(inputs, is_large) != 1) break;
      route.steps.insert(route.steps.begin(), step);
      const Access& source = *std::ranges::find_if(inputs, is_large);
      if (source.slot >= is_pinned_.size()) break;
      const std::vector<std::size_t>& readers = flow_.readers(source.slot);
      const auto loop = std::ranges::upper_bound(readers, user);
      if (loop != readers.end() && *loop <= user + kNear && is_loop(program_.instructions[*loop])) {
        route.source = source.slot;
        route.loop = *loop;
        return route;
      }
      step = flow_.sole_writer(source);
    }
    return std::nullopt;
  }

  /// The users that have to wait for `loop`, and all that waits for them. Nothing if the loop itself does.
  [[nodiscard]] std::optional<std::set<std::size_t>> delayed_until(std::size_t loop,
                                                                   std::span<const std::size_t> users) const {
    std::set<std::size_t> delayed;
    for (const std::size_t user : users) {
      if (editor_.is_removed(user)) return std::nullopt;
      if (user < loop && !is_loop(program_.instructions[user])) delayed.insert(user);
    }
    for (const std::size_t each : delayed) {
      if (each == loop || editor_.is_edited(each)) return std::nullopt;
      for (const std::size_t later : flow_.needed_by(each)) {
        if (later <= loop) delayed.insert(later);
      }
    }
    return delayed;
  }

  void make_again(std::size_t writer, std::span<const std::size_t> users) {
    const std::optional<Route> route = route_to(writer, users[0]);
    const auto is_a_loop = [&](std::size_t user) { return is_loop(program_.instructions[user]); };
    if (!route || std::ranges::all_of(users, is_a_loop) || editor_.is_removed(route->loop)) return;
    const std::optional<std::set<std::size_t>> delayed = delayed_until(route->loop, users);
    const auto has_its_inputs = [&](std::size_t step) {
      return std::ranges::all_of(program_.instructions[step].inputs(), [&](const Access& input) {
        return input.is_number || (input.slot < is_pinned_.size() && flow_.is_unchanged(input, step, users[0]));
      });
    };
    if (!delayed || !std::ranges::all_of(route->steps, has_its_inputs)) return;

    is_pinned_[route->source] = true;
    std::map<std::size_t, std::size_t> new_slots;
    const auto redirect = [&](Instruction& instruction) {
      for (Access& operand : instruction.operands) {
        if (!operand.is_number && new_slots.contains(operand.slot)) operand.slot = new_slots[operand.slot];
      }
    };
    for (const std::size_t step : route->steps) {
      Instruction again = program_.instructions[step];
      new_slots[again.operands.back().slot] = program_.add_temporary(again.operands.back()).slot;
      redirect(again);
      editor_.insert_before(users[0], std::move(again));
    }
    std::erase_if(new_slots,
                  [&](const auto& pair) { return pair.first != program_.instructions[writer].operands.back().slot; });
    for (const std::size_t user : users) redirect(program_.instructions[user]);
    for (const std::size_t each : *delayed) {
      editor_.remove(each);
      editor_.insert_after(route->loop, program_.instructions[each]);
    }
  }

  Program& program_;
  Dataflow flow_;
  Editor editor_;
  /// The buffers that others are made again from.
  std::vector<bool> is_pinned_;
};

}  // namespace

void rematerialize(Program& program) { Rematerializer(program).run(); }

}  // namespace reel::plan
