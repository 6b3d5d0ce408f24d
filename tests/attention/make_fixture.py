"""Writes the file that layers_test.cpp compares with. Needs torch and safetensors."""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn


def main():
    torch.manual_seed(0)
    x, memory, narrow = torch.randn(3, 2, 8), torch.randn(5, 2, 8), torch.randn(5, 2, 6)
    padding = torch.tensor([[False] * 5, [False, False, False, True, True]])
    bias = torch.randn(4, 3, 5)
    causal = torch.ones(3, 3, dtype=torch.bool).triu(1)
    tensors = {"x": x, "memory": memory, "narrow input": narrow, "padding": padding, "bias": bias}

    def record(name, layer, run):
        for parameter in layer.parameters():
            nn.init.normal_(parameter, std=0.4)
        output = run(layer)
        tensors[name] = output.detach().contiguous()
        gradients = torch.autograd.grad(output.sin().sum(), list(layer.parameters()))
        tensors[f"{name} gradients"] = torch.cat([gradient.flatten() for gradient in gradients])
        tensors.update(layer.state_dict(prefix=f"{name}."))

    attention = nn.MultiheadAttention
    record("self", attention(8, 2), lambda f: f(x, x, x, attn_mask=causal)[0])
    record("cross", attention(8, 2), lambda f: f(x, memory, memory, torch.where(padding, -torch.inf, 0), True, bias)[0])
    record("unbatched", attention(8, 4, bias=False), lambda f: f(x[:, 1], memory[:, 1], memory[:, 0], padding[1])[0])
    record("narrow", attention(8, 2, vdim=6), lambda f: f(x, memory, narrow)[0])
    record("appended", attention(8, 2, add_bias_kv=True, add_zero_attn=True), lambda f: f(x, x, x, attn_mask=causal)[0])

    def weighed(layer):
        output, weights = layer(x, memory, memory, padding, average_attn_weights=False)
        return torch.cat([output.flatten(), weights.flatten()])

    record("weights", attention(8, 2), weighed)
    options = {"dim_feedforward": 4, "dropout": 0.0}
    layer = nn.TransformerEncoderLayer(
        8, 2, activation="gelu", batch_first=True, norm_first=True, bias=False, **options
    )
    encoder = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
    record("encoder", encoder, lambda f: f(memory.transpose(0, 1), src_key_padding_mask=padding))
    record(
        "transformer",
        nn.Transformer(8, 2, 1, 2, layer_norm_eps=0.01, **options),
        lambda f: f(memory, x, tgt_mask=causal, src_key_padding_mask=padding, memory_key_padding_mask=padding),
    )
    save_file(tensors, Path(__file__).parent / "layers.safetensors")


if __name__ == "__main__":
    main()
