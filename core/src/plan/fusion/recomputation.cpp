#include <algorithm>
#include <set>

#include "plan/fusion/grouping.h"

namespace reel::plan {
namespace {

using Use = Member::Use;

/// In arithmetic instructions for each element. Beyond this, a loop is no longer bound by memory.
constexpr std::size_t kMaxRecomputedCost = 32;

std::size_t cost_of(const expr::Formula& formula) {
  constexpr std::size_t kLibraryCall = 12;
  using enum expr::Primitive;
  constexpr std::array kSimple{neg, abs, add, sub, mul, maximum, minimum, lt, le, eq, ne, where};
  std::size_t cost = 1;
  for (const expr::Line& line : formula.lines()) {
    if (arity_of(line.primitive) > 0) cost += std::ranges::count(kSimple, line.primitive) > 0 ? 1 : kLibraryCall;
  }
  return cost;
}

class Recomputer {
 public:
  Recomputer(const Program& program, const Dataflow& flow, std::vector<Launch>& launches)
      : flow_(flow), launches_(launches), launch_of_(program.instructions.size()), loaders_(program.buffers.size()) {
    for (std::size_t launch = 0; launch < launches.size(); ++launch) {
      launch_of_[launches[launch].index] = launch;
      for (const Member& member : launches[launch].group.members) launch_of_[member.index] = launch;
      for (const Use& load : launches[launch].group.loads()) count_loader(load.access, 1);
      if (!launches[launch].group.members.empty()) continue;
      for (const Access& operand : operands_read(program.instructions[launches[launch].index]))
        count_loader(operand, 1);
    }
  }

  void run() {
    for (std::size_t launch = 0; launch < launches_.size(); ++launch) {
      if (launches_[launch].group.members.empty()) continue;
      for (const Use& load : launches_[launch].group.loads()) try_to_replace(load, launch);
    }
  }

 private:
  void count_loader(const Access& operand, int change) {
    if (!operand.is_number) loaders_[operand.slot] += change;
  }

  /// What it costs that a value reaches one more loop. A temporary that nothing else loads must be stored as well.
  [[nodiscard]] std::int64_t traffic_for(const Group& group) const {
    std::int64_t bytes = 0;
    for (const Use& load : group.loads()) {
      const bool needs_store = is_made_by_a_group(load.access) && loaders_[load.access.slot] == 0;
      bytes += distinct_bytes(load.access) * (needs_store ? 2 : 1);
    }
    return bytes;
  }

  [[nodiscard]] bool is_made_by_a_group(const Access& operand) const {
    const std::size_t writer = flow_.sole_writer(operand);
    return writer != Dataflow::kNone && !launches_[launch_of_[writer]].group.members.empty();
  }

  [[nodiscard]] bool is_unchanged(const Access& operand, std::size_t first_launch, std::size_t last_launch) const {
    if (operand.is_number) return true;
    if (flow_.sole_writer(operand) != Dataflow::kNone) return true;
    // Writers keep their order.
    const std::vector<std::size_t>& writers = flow_.writers(operand.slot);
    const auto next =
        std::ranges::lower_bound(writers, first_launch, {}, [&](std::size_t writer) { return launch_of_[writer]; });
    return next == writers.end() || launch_of_[*next] > last_launch;
  }

  /// The steps of `home` that lead to `value` from what `user` has already, or from memory, last step first.
  [[nodiscard]] std::vector<Member> steps_to(const Use& value, const Group& home, const Group& user) const {
    const std::vector<Use> at_hand = user.loads();
    std::vector<Member> steps;
    std::set<std::size_t> wanted{value.access.slot};
    for (std::size_t i = home.members.size(); i-- > 0;) {
      const Member& member = home.members[i];
      const Access& output = member.outputs[0].access;
      const bool is_plain = member.step.level == ops::Region::Level::element && member.step.formula != nullptr &&
                            member.outputs.size() == 1 && flow_.sole_writer(output) != Dataflow::kNone;
      if (!is_plain || !wanted.contains(output.slot)) continue;
      steps.push_back(member);
      steps.back().is_recomputed = true;
      for (const Use& input : member.inputs) {
        const auto is_it = [&](const Use& load) { return load.is_same_as(input); };
        if (!input.access.is_number && std::ranges::none_of(at_hand, is_it)) wanted.insert(input.access.slot);
      }
    }
    return steps;
  }

  void try_to_replace(const Use& value, std::size_t launch) {
    if (!is_made_by_a_group(value.access)) return;
    const std::size_t home = launch_of_[flow_.sole_writer(value.access)];
    Group& group = launches_[launch].group;
    if (home >= launch) return;
    const std::vector<Member> steps = steps_to(value, launches_[home].group, group);
    for (const Use& load : group.loads()) count_loader(load.access, -1);

    // Going back further may reach something smaller, or something that the group loads anyway.
    Group candidate = group;
    std::size_t cost = 0;
    for (const Member& member : group.members) cost += member.is_recomputed ? cost_of(*member.step.formula) : 0;
    for (const Member& step : steps) {
      const auto is_stale = [&](const Use& input) { return !is_unchanged(input.access, home, launch); };
      cost += cost_of(*step.step.formula);
      if (cost > kMaxRecomputedCost || std::ranges::any_of(step.inputs, is_stale)) break;
      std::erase_if(candidate.members, [&](const Member& member) { return member.index == step.index; });
      candidate.members.insert(
          std::ranges::upper_bound(candidate.members, std::pair(false, step.index), {},
                                   [](const Member& member) { return std::pair(!member.is_recomputed, member.index); }),
          step);
      constexpr double kLeastGain = 0.95;
      if (candidate.shape() &&
          static_cast<double>(traffic_for(candidate)) < kLeastGain * static_cast<double>(traffic_for(group))) {
        group = candidate;
      }
    }
    for (const Use& load : group.loads()) count_loader(load.access, 1);
  }

  const Dataflow& flow_;
  std::vector<Launch>& launches_;
  std::vector<std::size_t> launch_of_;
  /// For each buffer, how many launches read it from memory.
  std::vector<int> loaders_;
};

}  // namespace

void recompute_cheap_values(const Program& program, const Dataflow& flow, std::vector<Launch>& launches) {
  Recomputer(program, flow, launches).run();
}

}  // namespace reel::plan
