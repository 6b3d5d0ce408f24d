#include "ops/recurrent/gates.h"

#include <reel/core/shape.h>
#include <reel/internal/apply.h>
#include <reel/internal/map.h>
#include <reel/internal/tensor_impl.h>

#include <list>

namespace reel::ops {
namespace {

using expr::Expr;
/// Each gate's term from the input, then each one's from h, what is carried, and in a backward pass the gradients of
/// the results.
using Variables = std::span<const Expr>;

struct Lstm {
  explicit Lstm(Variables v)
      : input(sigmoid(v[0] + v[4])),
        forget(sigmoid(v[1] + v[5])),
        candidate(tanh(v[2] + v[6])),
        output(sigmoid(v[3] + v[7])),
        c(forget * v[8] + input * candidate),
        squashed(tanh(c)) {}

  static std::vector<Expr> forward(Variables v) {
    const Lstm s(v);
    return {s.output * s.squashed, s.c};
  }

  /// Both of a gate's terms have the same gradient, so it comes once.
  static std::vector<Expr> backward(Variables v) {
    const Lstm s(v);
    const Expr& dh = v[9];
    const Expr dc = v[10] + dh * s.output * (1 - s.squashed * s.squashed);
    return {dc * s.candidate * s.input * (1 - s.input), dc * v[8] * s.forget * (1 - s.forget),
            dc * s.input * (1 - s.candidate * s.candidate), dh * s.squashed * s.output * (1 - s.output), dc * s.forget};
  }

  Expr input, forget, candidate, output, c, squashed;
};

struct Gru {
  explicit Gru(Variables v)
      : reset(sigmoid(v[0] + v[3])), update(sigmoid(v[1] + v[4])), candidate(tanh(v[2] + reset * v[5])) {}

  static std::vector<Expr> forward(Variables v) {
    const Gru s(v);
    return {s.candidate + s.update * (v[6] - s.candidate)};
  }

  static std::vector<Expr> backward(Variables v) {
    const Gru s(v);
    const Expr& dh = v[7];
    const Expr candidate = dh * (1 - s.update) * (1 - s.candidate * s.candidate);
    const Expr reset = candidate * v[5] * s.reset * (1 - s.reset);
    const Expr update = dh * (v[6] - s.candidate) * s.update * (1 - s.update);
    return {reset, update, candidate, reset, update, candidate * s.reset, dh * s.update};
  }

  Expr reset, update, candidate;
};

void append_slices(std::vector<Tensor>& slices, const Tensor& x, std::int64_t width) {
  for (std::int64_t start = 0; start < x.size(-1); start += width) slices.push_back(x.narrow(-1, start, width));
}

/// A formula whose results, side by side, make up several tensors.
class SlicedFormula {
 public:
  SlicedFormula(const char* name, std::size_t arity, std::vector<Expr> (*math)(Variables)) {
    std::vector<Expr> variables(arity);
    for (Expr& variable : variables) variable = Expr::variable();
    const std::vector<Expr> results = math(variables);
    together_.emplace(expr::Traits{name}, variables, results);
    for (const Expr& result : results) apart_.emplace_back(expr::Traits{name}, variables, std::vector{result});
  }

  /// In one pass, unless a tape is watching: only a formula with one result has a gradient.
  [[nodiscard]] Results evaluate(Inputs variables, const ResultSpecs& specs) const {
    const std::int64_t width = variables[0].size(-1);
    Results results;
    if (OpObserver::any_tracks(variables)) {
      auto formula = apart_.begin();
      for (const TensorSpec& spec : specs) {
        std::vector<Tensor> slices(spec.shape.back() / width);
        for (Tensor& slice : slices) slice = map(*formula++, variables);
        results.push_back(slices.size() == 1 ? slices[0] : cat(slices, -1));
      }
      return results;
    }
    std::vector<Tensor> targets;
    for (const TensorSpec& spec : specs) {
      results.push_back(new_tensor(spec));
      append_slices(targets, results.back(), width);
    }
    map_into(*together_, variables, targets);
    return results;
  }

 private:
  std::optional<expr::Formula> together_;
  std::list<expr::Formula> apart_;
};

struct Formulas {
  SlicedFormula forward;
  SlicedFormula backward;
};

const Formulas& formulas_of(Cell cell) {
  static const auto* const kLstm =
      new Formulas{{"lstm_cell", 9, Lstm::forward}, {"lstm_cell_backward", 11, Lstm::backward}};
  static const auto* const kGru = new Formulas{{"gru_cell", 7, Gru::forward}, {"gru_cell_backward", 8, Gru::backward}};
  return cell == Cell::lstm ? *kLstm : *kGru;
}

std::vector<Tensor> variables_of(Inputs inputs) {
  std::vector<Tensor> variables;
  for (const Tensor& input : inputs) append_slices(variables, input, inputs[2].size(-1));
  return variables;
}

TensorSpec row_major_like(const Tensor& x) { return dense_spec(x.shape(), x.dtype(), x.device()); }

}  // namespace

ResultSpecs Gates::infer(Inputs inputs) const {
  return ResultSpecs::filled(cell == Cell::lstm ? 2 : 1, row_major_like(inputs[2]));
}

Results Gates::decompose(Inputs inputs, Inputs /*targets*/) const {
  return formulas_of(cell).forward.evaluate(variables_of(inputs), infer(inputs));
}

void Gates::vjp(Backward& pass) const {
  const bool is_lstm = cell == Cell::lstm;
  std::vector<Tensor> variables = variables_of(std::array{pass.input(0), pass.input(1), pass.input(2)});
  for (std::size_t i = 0; i < (is_lstm ? 2 : 1); ++i) {
    variables.push_back(pass.gradient(i).defined() ? pass.gradient(i) : number(0));
  }
  ResultSpecs specs = ResultSpecs::filled(is_lstm ? 1 : 2, row_major_like(pass.input(0)));
  specs.push_back(row_major_like(pass.input(2)));
  Results gradients = formulas_of(cell).backward.evaluate(variables, specs);
  if (is_lstm) gradients.insert(0, gradients[0]);
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    if (pass.needs(i)) pass.give(i, std::move(gradients[i]));
  }
}

}  // namespace reel::ops
