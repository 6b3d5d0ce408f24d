#pragma once

#include <reel/internal/op.h>

#include "ops/recurrent/network.h"

namespace reel::ops {

/// The pointwise part of an LSTM's or a GRU's step, as one pass forward and one backward.
///
/// The inputs are the gates' terms from the input and from h, both [..., gates * hidden], and what is carried from
/// step to step, [..., hidden]: an LSTM's c or a GRU's h. The results are the new h and, for an LSTM, the new c.
struct Gates {
  Cell cell;

  [[nodiscard]] const char* name() const { return cell == Cell::lstm ? "lstm_cell" : "gru_cell"; }
  [[nodiscard]] ResultSpecs infer(Inputs inputs) const;
  [[nodiscard]] Results decompose(Inputs inputs, Inputs targets) const;
  static Saved saves(Positions /*needed*/) { return {.inputs = {0, 1, 2}}; }
  void vjp(Backward& pass) const;
};

}  // namespace reel::ops
