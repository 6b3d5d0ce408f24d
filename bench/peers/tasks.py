"""What a step does with its models, in PyTorch. The C++ benchmark does the same."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch
import torch._inductor.config
import torch.nn.functional as F
from torch import Tensor, nn
from torch.fx.experimental.optimization import fuse

Batch = tuple[Tensor, Tensor]
Function = Callable[..., Tensor]
MakeOptimizer = Callable[[Iterable[Tensor]], torch.optim.Optimizer]


@dataclass(frozen=True)
class Setup:
    device: str
    compiler: Callable[[Function], Function]
    mixed_precision: bool

    def autocast(self) -> Any:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.mixed_precision)


@dataclass(frozen=True)
class Task:
    """`step` returns the loss, or the logits of an inference."""

    step: Callable[[], Tensor]
    parameters: int


class Learner:
    """A model and what updates it."""

    def __init__(self, model: nn.Module, make_optimizer: MakeOptimizer) -> None:
        self.model = model.to(memory_format=torch.channels_last)
        self.optimizer = make_optimizer(self.model.parameters())

    def descend(self, loss: Tensor) -> Tensor:
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad(set_to_none=True)
        return loss.detach()


def parameter_count(*models: nn.Module) -> int:
    return sum(parameter.numel() for model in models for parameter in model.parameters())


def classification(setup: Setup, model: nn.Module, batch: Batch, make_optimizer: MakeOptimizer) -> Task:
    """Descend on the cross-entropy."""
    learner = Learner(model, make_optimizer)

    @setup.compiler
    def loss_of(inputs: Tensor, targets: Tensor) -> Tensor:
        with setup.autocast():
            return F.cross_entropy(model(inputs), targets)

    return Task(lambda: learner.descend(loss_of(*batch)), parameter_count(model))


def transcription(setup: Setup, model: nn.Module, batch: Batch, make_optimizer: MakeOptimizer) -> Task:
    """Descend on the CTC loss of inputs [T, N, features] against targets [N, S]. All frames and labels count."""
    learner = Learner(model, make_optimizer)
    inputs, targets = batch
    # Only cuDNN's CTC can be captured in a graph. It needs concatenated labels, and all three as int32 on the GPU.
    labels = targets.flatten().int()
    frames = labels.new_full((len(targets),), len(inputs))
    lengths = torch.full_like(frames, targets.size(1))

    # The loss stays outside, since torch.compile cannot trace it.
    @setup.compiler
    def log_probs_of(x: Tensor) -> Tensor:
        with setup.autocast():
            return model(x)

    def step() -> Tensor:
        return learner.descend(F.ctc_loss(log_probs_of(inputs), labels, frames, lengths))

    return Task(step, parameter_count(model))


def adversarial(
    setup: Setup,
    generator: nn.Module,
    discriminator: nn.Module,
    real: Tensor,
    noise_width: int,
    make_optimizer: MakeOptimizer,
) -> Task:
    """Make images from fresh noise, update the discriminator on them and on `real`, and then update the generator."""
    forger, critic = Learner(generator, make_optimizer), Learner(discriminator, make_optimizer)

    def realness_loss(images: Tensor, realness: float) -> Tensor:
        with setup.autocast():
            logits = discriminator(images)
            return F.binary_cross_entropy_with_logits(logits, torch.full_like(logits, realness))

    @setup.compiler
    def forge() -> Tensor:
        with setup.autocast():
            return generator(torch.randn(len(real), noise_width, 1, 1, device=real.device))

    @setup.compiler
    def critic_loss(fake: Tensor) -> Tensor:
        with setup.autocast():  # One scope, so that both passes share the casts of the weights.
            return realness_loss(real, 1.0) + realness_loss(fake, 0.0)

    @setup.compiler
    def forger_loss(fake: Tensor) -> Tensor:
        return realness_loss(fake, 1.0)

    def step() -> Tensor:
        fake = forge()
        discriminator.requires_grad_(True)
        critic.descend(critic_loss(fake.detach()))
        discriminator.requires_grad_(False)  # Saves its weight gradients in the generator's pass.
        return forger.descend(forger_loss(fake))

    return Task(step, parameter_count(generator, discriminator))


def inference(setup: Setup, model: nn.Module, inputs: Tensor) -> Task:
    """A forward pass of a model prepared for serving: batch norms folded, weights converted once and then frozen."""
    dtype = torch.bfloat16 if setup.mixed_precision else torch.float32
    served = fuse(model.eval()).to(dtype=dtype, memory_format=torch.channels_last)
    torch._inductor.config.freezing = True

    @setup.compiler
    def logits_of(x: Tensor) -> Tensor:
        return served(x.to(dtype))

    def step() -> Tensor:
        with torch.no_grad():
            return logits_of(inputs)

    return Task(step, parameter_count(model))
