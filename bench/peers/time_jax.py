"""Time a workload of workloads.py in JAX: bf16 compute, fp32 weights, donated buffers.

    python3 time_jax.py WORKLOAD jit|scan ...

`jit` dispatches one step per call; `scan` runs 50 unrolled steps per call, so no dispatch cost is left.
"""

import functools
import json
import sys
import time
from statistics import median
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

HALF = jnp.bfloat16
State = tuple[Any, Any, Any, jax.Array]


class Mlp(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        x = x.reshape(len(x), -1)
        for _ in range(2):
            x = nn.relu(nn.Dense(512, dtype=HALF)(x))
        return nn.Dense(10, dtype=HALF)(x)


class MnistCnn(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        for channels in (32, 64):
            x = nn.relu(nn.Conv(channels, (3, 3), padding="VALID", dtype=HALF)(x))
        x = nn.Dropout(0.25, deterministic=False)(nn.max_pool(x, (2, 2), (2, 2)))
        x = nn.relu(nn.Dense(128, dtype=HALF)(x.reshape(len(x), -1)))
        return nn.Dense(10, dtype=HALF)(nn.Dropout(0.5, deterministic=False)(x))


class ResNet(nn.Module):
    """The CIFAR ResNet-18, or with `deep` the ImageNet ResNet-50."""

    deep: bool

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        def unit(x: jax.Array, channels: int, size: int, stride: int = 1) -> jax.Array:
            x = nn.Conv(channels, (size, size), stride, size // 2, use_bias=False, dtype=HALF)(x)
            return nn.BatchNorm(use_running_average=False, dtype=HALF)(x)

        if self.deep:
            x = nn.max_pool(nn.relu(unit(x, 64, 7, 2)), (3, 3), (2, 2), ((1, 1), (1, 1)))
        else:
            x = nn.relu(unit(x, 64, 3))
        for stage, blocks in enumerate((3, 4, 6, 3) if self.deep else (2, 2, 2, 2)):
            for block in range(blocks):
                width, stride = 64 << stage, 2 if stage and not block else 1
                y = nn.relu(unit(nn.relu(unit(x, width, 1)) if self.deep else x, width, 3, stride))
                y = unit(y, 4 * width, 1) if self.deep else unit(y, width, 3)
                x = nn.relu(y + (x if x.shape == y.shape else unit(x, y.shape[-1], 1, stride)))
        return nn.Dense(1000 if self.deep else 10, dtype=HALF)(x.mean((1, 2)))


class SmallGpt(nn.Module):
    @nn.compact
    def __call__(self, text: jax.Array) -> jax.Array:
        dense = functools.partial(nn.Dense, dtype=HALF)
        x = nn.Embed(256, 384)(text) + self.param("position", nn.initializers.normal(0.02), (256, 384))
        for _ in range(6):
            qkv = dense(3 * 384)(nn.LayerNorm()(x)).reshape(*text.shape, 18, 64)
            attended = jax.nn.dot_product_attention(*jnp.split(qkv, 3, 2), is_causal=True, implementation="cudnn")
            x = x + dense(384)(attended.reshape(x.shape))
            x = x + dense(384)(nn.gelu(dense(4 * 384)(nn.LayerNorm()(x))))
        return dense(256)(nn.LayerNorm()(x))


ADAMW = optax.adamw(1e-3)
SGD = optax.chain(optax.add_decayed_weights(5e-4), optax.sgd(0.01, 0.9))
WORKLOADS: dict[str, tuple[nn.Module, tuple[int, ...], optax.GradientTransformation]] = {
    "mlp": (Mlp(), (128, 28, 28, 1), ADAMW),
    "mnist_cnn": (MnistCnn(), (64, 28, 28, 1), ADAMW),
    "resnet18_b128": (ResNet(deep=False), (128, 32, 32, 3), SGD),
    "resnet18_b512": (ResNet(deep=False), (512, 32, 32, 3), SGD),
    "resnet50_b256": (ResNet(deep=True), (256, 224, 224, 3), SGD),
    "small_gpt": (SmallGpt(), (64, 256), ADAMW),
}


def measure(name: str, mode: str) -> dict[str, object]:
    model, shape, optimizer = WORKLOADS[name]
    steps_per_call = 50 if mode == "scan" else 1
    state: State
    key = jax.random.key(0)
    if len(shape) == 2:
        inputs, labels = jax.random.randint(key, (2, steps_per_call, *shape), 0, 256)
    else:
        inputs = jax.random.normal(key, (steps_per_call, *shape))
        labels = jax.random.randint(key, (steps_per_call, shape[0]), 0, 10)

    def step(state: State, example: tuple[jax.Array, jax.Array]) -> tuple[State, jax.Array]:
        weights, statistics, moments, key = state
        key, dropout = jax.random.split(key)

        def loss_of(weights: Any) -> tuple[jax.Array, Any]:
            variables = {"params": weights, **statistics}
            logits, updated = model.apply(variables, example[0], rngs={"dropout": dropout}, mutable=["batch_stats"])
            losses = optax.softmax_cross_entropy_with_integer_labels(logits.astype(jnp.float32), example[1])
            return losses.mean(), updated

        (loss, statistics), gradients = jax.value_and_grad(loss_of, has_aux=True)(weights)
        updates, moments = optimizer.update(gradients, moments, weights)
        return (optax.apply_updates(weights, updates), statistics, moments, key), loss

    @functools.partial(jax.jit, donate_argnums=0)
    def call(state: State, inputs: jax.Array, labels: jax.Array) -> tuple[State, jax.Array]:
        state, losses = jax.lax.scan(step, state, (inputs, labels), unroll=True)
        return state, losses

    def seconds_per_step(calls: int) -> float:
        nonlocal state
        start = time.perf_counter()
        for _ in range(calls):
            state, _ = call(state, inputs, labels)
        jax.block_until_ready(state)
        return (time.perf_counter() - start) / (calls * steps_per_call)

    start = time.perf_counter()
    variables = jax.jit(model.init)(key, inputs[0, :2])
    weights = variables.pop("params")
    state = (weights, variables, optimizer.init(weights), key)
    seconds_per_step(1)
    setup = time.perf_counter() - start
    calls = max(5, int(0.2 / steps_per_call / seconds_per_step(5)))
    step_ms = round(1e3 * median(seconds_per_step(calls) for _ in range(7)), 4)
    return {"workload": name, "mode": f"jax_{mode}", "step_ms": step_ms, "setup_s": round(setup, 1)}


if __name__ == "__main__":
    for each in sys.argv[2:]:
        print(json.dumps(measure(sys.argv[1], each)), flush=True)
