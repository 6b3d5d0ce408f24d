#include "ops/ctc.h"

#include <reel/internal/layout.h>

#include <algorithm>

#include "cpu/kernels.h"
#include "cpu/parallel.h"

namespace reel::cpu {
namespace {

using element::CtcProblem;
using element::CtcSample;
using element::CtcState;

void pack(const element::CtcPacking& packing) {
  for (std::int64_t n = 0, start = 0; n < packing.batch; start += packing.extent(n++)) {
    const element::Fault fault = packing.pack_labels(n, start, 0, 1);
    if (fault.message != 0) note_fault(fault);
    packing.pack_header(n, fault.message == 0);
  }
}

/// Returns the loss. `rows` has room for two rows of states, and `visit(t, s, label, arrival)` sees every state.
template <class Real, class Visit>
Real sweep(const CtcProblem<Real>& problem, std::int64_t n, bool reversed, Real* rows, const Visit& visit) {
  const CtcSample sample = problem.sample(n);
  Real* before = rows;
  Real* now = rows + sample.states();
  for (int s = 0; s < sample.states(); ++s) before[s] = CtcSample::initial<Real>(s);
  for (int step = 0; step < sample.frames; ++step, std::swap(before, now)) {
    const int t = reversed ? sample.frames - 1 - step : step;
    for (int s = 0; s < sample.states(); ++s) {
      const CtcState state = sample.state(s, reversed);
      const Real arrival = state.arrival(before, s);
      now[s] = arrival + problem.log_probs.at(t, n, state.label);
      visit(t, reversed ? sample.states() - 1 - s : s, state.label, reversed ? arrival : now[s]);
    }
  }
  return sample.loss(before);
}

/// `rows` has room for two rows of states, and for one more for each frame if the gradient is wanted.
template <class Real>
void solve(const CtcProblem<Real>& problem, std::int64_t n, Real* rows) {
  if (problem.gradient.data == nullptr) {
    problem.losses[n] = sweep(problem, n, false, rows, [](auto...) {});
    return;
  }
  const auto alpha = [&](int t, int s) -> Real& { return rows[(2 + t) * problem.max_states() + s]; };
  const Real loss =
      sweep(problem, n, false, rows, [&](int t, int s, int /*label*/, Real value) { alpha(t, s) = value; });
  problem.losses[n] = loss;
  if (loss == element::infinity()) return;
  sweep(problem, n, true, rows, [&](int t, int s, int label, Real beta) {
    problem.gradient.at(t, n, label) -= std::exp(alpha(t, s) + beta + loss);
  });
}

template <class Real>
KernelPtr loss_kernel(const Instruction& instruction) {
  const Shape& shape = instruction.operands[0].shape;
  const std::int64_t states = 2 * (instruction.operands[1].shape[1] - element::kCtcHeader) + 1;
  const std::int64_t room = (instruction.op.as<ops::Ctc>()->with_gradient ? 2 + shape[0] : 2) * states;
  return make_kernel(ops::Ctc::name(), shape[1] * room * sizeof(Real), [=](Arguments arguments, std::byte* workspace) {
    const CtcProblem<Real> problem = ops::problem_of<Real>(instruction, arguments);
    if (problem.gradient.data != nullptr) std::fill_n(problem.gradient.data, numel(shape), 0);
    constexpr std::int64_t kCostOfState = 32;
    parallel_for(shape[1], shape[0] * shape[1] * states * kCostOfState, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t n = begin; n < end; ++n) solve(problem, n, reinterpret_cast<Real*>(workspace) + begin * room);
    });
  });
}

}  // namespace

KernelPtr ctc_kernel(const Instruction& instruction) {
  if (instruction.op.as<ops::CtcPack>() != nullptr) {
    return make_kernel(ops::CtcPack::name(), 0, [instruction](Arguments arguments, std::byte* /*workspace*/) {
      pack(ops::packing_of(instruction, arguments));
    });
  }
  if (instruction.op.as<ops::Ctc>() == nullptr) return nullptr;
  return instruction.operands[0].dtype == DType::f64 ? loss_kernel<double>(instruction)
                                                     : loss_kernel<float>(instruction);
}

}  // namespace reel::cpu
