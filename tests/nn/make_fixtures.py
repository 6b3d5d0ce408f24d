"""Writes the files that pytorch_test.cpp compares with. Needs torch and safetensors."""

from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import Tensor, nn

FIXTURES = Path(__file__).parent / "fixtures"
STEPS = 6


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(2, 4, 3, padding=1, bias=False), nn.BatchNorm2d(4), nn.ReLU())
        self.blocks = nn.ModuleList(nn.Sequential(nn.Conv2d(4, 4, 3, padding=1), nn.Tanh()) for _ in range(2))
        self.head = nn.Sequential(nn.MaxPool2d(2), nn.Flatten(), nn.Linear(36, 3))

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        for block in self.blocks:
            x = x + block(x)
        return self.head(x)


def training() -> None:
    net = Net()
    save_file(net.state_dict(), FIXTURES / "net_initial.safetensors")
    images, labels = torch.randn(STEPS, 4, 2, 6, 6), torch.randint(3, (STEPS, 4))
    optimizer = torch.optim.SGD(net.parameters(), lr=0.02, momentum=0.9, weight_decay=0.01)
    losses = []
    for x, y in zip(images, labels, strict=True):
        optimizer.zero_grad()
        loss = F.cross_entropy(net(x), y)
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())
    save_file(net.state_dict(), FIXTURES / "net_trained.safetensors")
    logits = net.eval()(images[0]).detach()
    run = {"images": images, "labels": labels, "losses": torch.stack(losses), "eval_logits": logits}
    save_file(run, FIXTURES / "net_run.safetensors")


def layers() -> None:
    """For each layer NAME: its output "NAME", and its state after that call under "NAME."."""
    cases = {
        "linear": nn.Linear(5, 3),
        "conv": nn.Conv2d(4, 2, (3, 2), stride=(2, 1), padding=(1, 2), dilation=(1, 2), groups=2),
        "batch_norm": nn.BatchNorm2d(4, eps=0.1, momentum=0.3),
        "max_pool": nn.MaxPool2d(3, stride=2, padding=1, ceil_mode=True),
        "avg_pool": nn.AvgPool2d(2, padding=1, count_include_pad=False),
        "adaptive_max_pool": nn.AdaptiveMaxPool2d((3, 2)),
        "adaptive_avg_pool": nn.AdaptiveAvgPool2d((3, 2)),
        "relu": nn.ReLU(),
        "leaky_relu": nn.LeakyReLU(),
        "steep_leaky_relu": nn.LeakyReLU(0.3),
        "gelu": nn.GELU(),
        "tanh_gelu": nn.GELU("tanh"),
        "silu": nn.SiLU(),
        "sigmoid": nn.Sigmoid(),
        "tanh": nn.Tanh(),
        "softplus": nn.Softplus(),
        "softmax": nn.Softmax(1),
        "log_softmax": nn.LogSoftmax(-1),
        "flatten": nn.Flatten(),
        "inner_flatten": nn.Flatten(1, 2),
    }
    x = 2 * torch.randn(1, 4, 4, 5)
    tensors = {"x": x}
    for name, layer in cases.items():
        tensors[name] = layer(x).detach().clone()
        tensors.update(layer.state_dict(prefix=f"{name}."))
    save_file(tensors, FIXTURES / "layers.safetensors")


if __name__ == "__main__":
    FIXTURES.mkdir(exist_ok=True)
    torch.manual_seed(0)
    training()
    layers()
