#include "tasks.h"

#include <optional>
#include <utility>
#include <vector>

namespace reel::bench {
namespace {

/// A model and what updates it.
struct Learner {
  nn::Sequential model;
  std::unique_ptr<optim::Optimizer> optimizer;
  /// Small gradients would underflow in f16. bf16 has the range of f32, and needs no scale.
  std::optional<LossScale> scale;

  Learner(DType precision, nn::Sequential untrained, MakeOptimizer make_optimizer)
      : model(std::move(untrained)), optimizer(make_optimizer(nn::parameters(model))) {
    if (precision == DType::f16) scale.emplace();
  }

  void descend(Tape& tape, const Tensor& loss, const BackwardOptions& options = {}) {
    optimizer->step(scale ? tape.backward(loss, *scale, options) : tape.backward(loss, options));
  }
};

Task supervised(DType precision, nn::Sequential model, MakeOptimizer make_optimizer,
                const std::function<Tensor(const nn::Sequential& net)>& loss_of) {
  const auto learner = std::make_shared<Learner>(precision, std::move(model), make_optimizer);
  const auto step = [=] {
    const Autocast scope{precision};
    Tape tape;
    Tensor loss = loss_of(learner->model);
    learner->descend(tape, loss);
    return loss;
  };
  return {step, nn::parameter_count(learner->model)};
}

Tensor realness_loss(const Tensor& logits, double realness) {
  return binary_cross_entropy_with_logits(logits, full_like(logits, realness));
}

void teach_to_tell_apart(Learner& critic, const Tensor& real, const Tensor& fake) {
  const Untaped hidden_from_outer_tapes;
  Tape tape;
  const Tensor real_loss = realness_loss(critic.model(real), 1);
  critic.descend(tape, real_loss + realness_loss(critic.model(fake), 0));
}

}  // namespace

Task classification(DType precision, nn::Sequential model, const data::Batch& batch, MakeOptimizer make_optimizer) {
  return supervised(precision, std::move(model), make_optimizer,
                    [=](const nn::Sequential& net) { return cross_entropy(net(batch.inputs), batch.targets); });
}

Task classification_of_any_size(DType precision, nn::Sequential model, const data::Batch& batch,
                                MakeOptimizer make_optimizer) {
  // A prime, so that the sizes come in a scattered order.
  constexpr std::int64_t kStride = 1009;
  const auto size = std::make_shared<std::int64_t>(0);
  return supervised(precision, std::move(model), make_optimizer, [=](const nn::Sequential& net) {
    *size = (*size + kStride - 1) % batch.inputs.size(0) + 1;
    return cross_entropy(net(batch.inputs.narrow(0, 0, *size)), batch.targets.narrow(0, 0, *size));
  });
}

Task transcription(DType precision, nn::Sequential model, const data::Batch& batch, MakeOptimizer make_optimizer) {
  const Tensor frames = full({batch.targets.size(0)}, batch.inputs.size(0));
  const Tensor lengths = full_like(frames, batch.targets.size(1));
  return supervised(precision, std::move(model), make_optimizer, [=](const nn::Sequential& net) {
    return ctc_loss(net(batch.inputs), batch.targets, frames, lengths);
  });
}

Task adversarial(DType precision, nn::Sequential generator, nn::Sequential discriminator, const Tensor& real,
                 std::int64_t noise_width, MakeOptimizer make_optimizer) {
  const auto forger = std::make_shared<Learner>(precision, std::move(generator), make_optimizer);
  const auto critic = std::make_shared<Learner>(precision, std::move(discriminator), make_optimizer);
  const ParameterList weights = nn::parameters(forger->model);
  const BackwardOptions generator_only{.wrt = {weights.begin(), weights.end()}};
  const auto step = [=] {
    const Autocast scope{precision};
    Tape tape;
    const Tensor fake = forger->model(randn({real.size(0), noise_width, 1, 1}));
    teach_to_tell_apart(*critic, real, detach(fake));
    Tensor loss = realness_loss(critic->model(fake), 1);
    forger->descend(tape, loss, generator_only);
    return loss;
  };
  return {step, nn::parameter_count(forger->model) + nn::parameter_count(critic->model)};
}

Task inference(DType precision, nn::Sequential model, const Tensor& inputs) {
  nn::eval(model);
  const auto net = std::make_shared<const nn::Sequential>(std::move(model));
  const auto step = [=] {
    const Autocast scope{precision};
    return (*net)(inputs);
  };
  return {step, nn::parameter_count(*net)};
}

}  // namespace reel::bench
