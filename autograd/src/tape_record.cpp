#include "tape_record.h"

#include <reel/internal/tensor_impl.h>

#include <algorithm>

namespace reel {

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

void TapeRecord::record(const Op& op, Inputs inputs, Inputs results) {
  if (std::ranges::none_of(results, [](const Tensor& result) { return is_floating(result.impl()->spec.dtype); }))
    return;
  Positions needed;
  for (std::size_t i = 0; i < inputs.size(); ++i) needed.add(i, tracks(inputs[i]));
  if (needed.empty()) return;

  const Saved saved = op.saves(needed);
  nodes.push_back(
      {op, edges.size(), static_cast<std::uint32_t>(inputs.size()), static_cast<std::uint32_t>(results.size())});
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& input = inputs[i];
    std::int32_t value = tracked_.find(input.impl()->id);
    if (value == IdMap::kAbsent && !is_number(input)) {
      value = input.impl()->trainable ? watch(input) : add_value(input, false);
    }
    add_edge(value, input, saved.inputs.has(i));
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    add_edge(add_value(results[i], is_floating(results[i].dtype())), results[i], saved.results.has(i));
  }
}

std::int32_t TapeRecord::add_value(const Tensor& x, bool tracked) {
  const auto value = static_cast<std::int32_t>(values.size());
  values.push_back({x.impl()->spec, x.impl()->id, tracked});
  if (tracked) tracked_.insert(x.impl()->id, value);
  return value;
}

void TapeRecord::add_edge(std::int32_t value, const Tensor& x, bool save) {
  Edge& edge = edges.emplace_back();
  edge.value = value;
  if (!save) return;
  edge.saved = x;
  if (!is_number(x)) edge.version = x.impl()->storage->version();
}

}  // namespace reel
