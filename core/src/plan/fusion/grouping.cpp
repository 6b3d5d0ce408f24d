#include "plan/fusion/grouping.h"

#include <algorithm>
#include <numeric>

namespace reel::plan {
namespace {

using Level = ops::Region::Level;

/// In instructions.
constexpr std::size_t kNear = 16;
/// An instruction with more stays alone, which keeps the time linear.
constexpr std::size_t kMaxNeighbours = 256;

/// Merges each instruction with the groups that make or also read its inputs. Every group has a time, and a merged one
/// needs a time between all that it waits for and all that waits for it. That rules out cycles without a search.
class Grouper {
 public:
  Grouper(const Program& program, const Dataflow& flow)
      : flow_(flow), home_(program.instructions.size()), groups_(home_.size()), times_(home_.size()) {
    std::iota(home_.begin(), home_.end(), 0);
    std::iota(times_.begin(), times_.end(), 0);
    for (std::size_t index = 0; index < home_.size(); ++index) {
      if (std::optional<Member> member = Member::of(program.instructions[index], index)) add(*member);
    }
  }

  std::vector<Launch> launches() {
    std::vector<Launch> launches;
    for (std::size_t index = 0; index < home_.size(); ++index) {
      if (home_[index] == index) launches.push_back({index, std::move(groups_[index])});
    }
    std::ranges::sort(launches, {},
                      [&](const Launch& launch) { return std::pair(times_[launch.index], launch.index); });
    return launches;
  }

 private:
  void add(const Member& member) {
    groups_[member.index].members = {member};
    std::vector<std::size_t> producers;
    for (const Member::Use& input : member.inputs) {
      const std::size_t producer = flow_.producer(input.access, member.index);
      if (producer != Dataflow::kNone) producers.push_back(producer);
    }
    if (std::ranges::any_of(producers, [&](std::size_t producer) { return follow_reduction(member, producer); }))
      return;
    for (const std::size_t producer : producers) merge(home_[producer], home_[member.index]);
    for (const Member::Use& input : member.inputs) {
      if (input.access.is_number || distinct_elements(input.access) < member.count) continue;
      const std::vector<std::size_t>& readers = flow_.readers(input.access.slot);
      const auto first = std::ranges::lower_bound(readers, member.index - std::min(member.index, kNear));
      for (const std::size_t sibling : std::span(first, std::ranges::lower_bound(readers, member.index))) {
        merge(home_[sibling], home_[member.index]);
      }
    }
  }

  /// Adds a small step to the group whose rows' or columns' results it reads.
  bool follow_reduction(const Member& member, std::size_t producer) {
    const std::vector<Member>& members = groups_[home_[producer]].members;
    const auto source = std::ranges::find(members, producer, &Member::index);
    if (source == members.end() || source->step.level == Level::element) return false;
    const Level level = source->step.level;
    const std::int64_t values = level == Level::row ? source->count / source->columns : source->columns;
    if (member.count != values || member.step.reducer || member.step.formula == nullptr) return false;
    groups_[member.index].members = {member.at_level(level, source->count, source->columns)};
    if (merge(home_[producer], member.index)) return true;
    groups_[member.index].members = {member};
    return false;
  }

  /// Whether moving a group to `time` would keep large tensors alive for long: many inputs, as in a sum of gradients,
  /// or a result that is not needed yet.
  [[nodiscard]] bool holds_memory(std::size_t group, double time) const {
    constexpr double kShortDelay = 4;
    constexpr std::ptrdiff_t kFewInputs = 2;
    const Group& moved = groups_[group];
    const auto is_large = [&](const Member::Use& use) {
      return flow_.sole_writer(use.access) != Dataflow::kNone &&
             distinct_elements(use.access) == moved.members[0].count;
    };
    if (time < times_[group] - kNear) return std::ranges::any_of(moved.members.back().outputs, is_large);
    return time > times_[group] + kShortDelay && std::ranges::count_if(moved.loads(), is_large) > kFewInputs;
  }

  bool merge(std::size_t a, std::size_t b) {
    if (a == b || groups_[a].members.empty() || groups_[a].members[0].count != groups_[b].members[0].count)
      return false;
    double earliest = -1;
    auto latest = static_cast<double>(home_.size());
    const auto is_outside = [&](std::size_t index) { return home_[index] != a && home_[index] != b; };
    for (const std::size_t group : {a, b}) {
      for (const Member& member : groups_[group].members) {
        if (flow_.needs(member.index).size() + flow_.needed_by(member.index).size() > kMaxNeighbours) return false;
        for (const std::size_t other : flow_.needs(member.index)) {
          if (is_outside(other)) earliest = std::max(earliest, times_[home_[other]]);
        }
        for (const std::size_t other : flow_.needed_by(member.index)) {
          if (is_outside(other)) latest = std::min(latest, times_[home_[other]]);
        }
      }
    }
    const std::array choices{std::max(times_[a], times_[b]), std::min(times_[a], times_[b]),
                             std::midpoint(earliest, latest)};
    const auto* time = std::ranges::find_if(choices, [&](double each) {
      return earliest < each && each < latest && !holds_memory(a, each) && !holds_memory(b, each);
    });
    if (time == choices.end()) return false;

    Group both;
    std::ranges::merge(groups_[a].members, groups_[b].members, std::back_inserter(both.members), {}, &Member::index,
                       &Member::index);
    if (!both.shape()) return false;
    const std::size_t first = std::min(a, b);
    groups_[std::max(a, b)] = {};
    for (const Member& member : both.members) home_[member.index] = first;
    groups_[first] = std::move(both);
    times_[first] = *time;
    return true;
  }

  const Dataflow& flow_;
  /// For each instruction, the first of its group. The other two are indexed by that.
  std::vector<std::size_t> home_;
  std::vector<Group> groups_;
  std::vector<double> times_;
};

}  // namespace

std::vector<Launch> group_instructions(const Program& program, const Dataflow& flow) {
  return Grouper(program, flow).launches();
}

}  // namespace reel::plan
