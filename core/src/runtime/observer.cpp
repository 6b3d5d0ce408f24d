#include <reel/core/untaped.h>
#include <reel/internal/apply.h>

#include <algorithm>
#include <utility>

namespace reel {
namespace {

thread_local OpObserver* innermost = nullptr;
/// A thread numbers its observers in the order they open, and `Untaped` hides those up to some number.
thread_local std::uint64_t opened = 0;
thread_local std::uint64_t hidden = 0;

}  // namespace

OpObserver::OpObserver() : innermost_(&innermost), outer_(std::exchange(innermost, this)), id_(++opened) {}

OpObserver::~OpObserver() {
  // Tapes close at `backward`, which need not be in the reverse order of opening.
  OpObserver** link = innermost_;
  while (*link != this) link = &(*link)->outer_;
  *link = outer_;
}

bool OpObserver::any_tracks(Inputs tensors) { return count_tracking(tensors) > 0; }

int OpObserver::count_tracking(Inputs tensors) {
  int count = 0;
  for (const OpObserver* each = innermost; each != nullptr && each->id_ > hidden; each = each->outer_) {
    if (!each->paused_ && std::ranges::any_of(tensors, [&](const Tensor& x) { return each->tracks(x); })) ++count;
  }
  return count;
}

bool OpObserver::is_nested() {
  int open = 0;
  for (const OpObserver* each = innermost; each != nullptr; each = each->outer_) open += each->paused_ ? 0 : 1;
  return open > 1;
}

void OpObserver::notify_all(const Op& op, Inputs inputs, Inputs results, bool has_targets) {
  for (OpObserver* each = innermost; each != nullptr && each->id_ > hidden; each = each->outer_) {
    if (!each->paused_) each->record(op, inputs, results, has_targets);
  }
}

Untaped::Untaped() : previously_hidden_(std::exchange(hidden, opened)) {}
Untaped::~Untaped() { hidden = previously_hidden_; }

}  // namespace reel
