#include "tape_record.h"

#include <reel/internal/fail.h>
#include <reel/internal/tensor_impl.h>

#include <algorithm>

#include "recomputation.h"
#include "user_code.h"

namespace reel {
namespace {

std::uint64_t version_of(const Tensor& x) { return is_number(x) ? 0 : x.impl()->storage->version(); }

}  // namespace

void TapeRecord::Edge::hold(Tensor x) {
  version = version_of(x);
  saved = std::move(x);
}

const Tensor& TapeRecord::Edge::checked(const Op& op, const char* role) const {
  if (!saved.defined()) fail("backward: {} reads a tensor that it did not save", op.name());
  if (version_of(saved) != version) {
    fail("backward: {} needs its {} {}, which was modified in place after the op ran", op.name(), role, saved.shape());
  }
  return saved;
}

TapeRecord::TapeRecord() {
  constexpr std::size_t kTypicalOps = 64;
  nodes.reserve(kTypicalOps);
  values.reserve(2 * kTypicalOps);
  edges.reserve(3 * kTypicalOps);
}

bool TapeRecord::tracks(const Tensor& x) const { return x.impl()->trainable || tracked_.find(x.impl()->id) >= 0; }

std::int32_t TapeRecord::watch(const Tensor& x) {
  std::int32_t value = find(x);
  if (value == IdMap::kAbsent) value = add_value(x, true);
  watched.push_back({value, x});
  return value;
}

void TapeRecord::record(const Op& op, Inputs inputs, Inputs results, bool has_targets) {
  if (const auto* attach = op.as<HookOp>(); attach != nullptr && tracks(inputs[0])) {
    hooks.emplace(input_value(inputs[0]), *attach->hook);
  }
  if (std::ranges::none_of(results, [](const Tensor& result) { return is_floating(result.impl()->spec.dtype); }))
    return;
  Positions needed;
  for (std::size_t i = 0; i < inputs.size(); ++i) needed.add(i, tracks(inputs[i]));
  if (needed.empty()) return;

  const auto* custom = op.as<CustomOp>();
  if (custom != nullptr) custom_calls_.push_back(custom->call->shared_from_this());
  const std::uint64_t stretch = current_stretch();
  const bool is_repeatable = stretch != 0 && custom == nullptr && (!has_targets || op.type().repeat != nullptr);
  const Saved saved = op.saves(needed);
  nodes.push_back({op, edges.size(), static_cast<std::uint32_t>(inputs.size()),
                   static_cast<std::uint32_t>(results.size()), stretch, has_targets});
  for (std::size_t i = 0; i < inputs.size(); ++i) add_input(inputs[i], saved.inputs.has(i), stretch, is_repeatable);
  for (std::size_t i = 0; i < results.size(); ++i) {
    Edge& edge = edges.emplace_back();
    edge.value = add_value(results[i], is_floating(results[i].dtype()));
    if (is_repeatable) {
      values.back().stretch = stretch;
      values.back().version = version_of(results[i]);
    }
    if (!saved.results.has(i)) continue;
    edge.awaits_recomputation = is_repeatable && !has_targets;
    if (!edge.awaits_recomputation) edge.hold(results[i]);
  }
}

std::int32_t TapeRecord::input_value(const Tensor& x) {
  const std::int32_t value = tracked_.find(x.impl()->id);
  if (value != IdMap::kAbsent || is_number(x)) return value;
  return x.impl()->trainable ? watch(x) : add_value(x, false);
}

void TapeRecord::add_input(const Tensor& x, bool is_read, std::uint64_t stretch, bool is_repeatable) {
  Edge& edge = edges.emplace_back();
  edge.value = input_value(x);
  edge.is_derived = stretch != 0 && edge.value != IdMap::kAbsent && values[edge.value].stretch == stretch &&
                    values[edge.value].version == version_of(x);
  edge.awaits_recomputation = edge.is_derived && is_read;
  if (!edge.is_derived && (is_read || is_repeatable)) edge.hold(x);
}

std::int32_t TapeRecord::add_value(const Tensor& x, bool tracked) {
  const auto value = static_cast<std::int32_t>(values.size());
  values.push_back({x.impl()->spec, x.impl()->id, tracked});
  if (tracked) tracked_.insert(x.impl()->id, value);
  return value;
}

}  // namespace reel
