"""The benchmark's models, defined in PyTorch. The C++ benchmark builds the same ones."""

import torch
import torch.nn.functional as F
import torchvision
from torch import Tensor, nn


def mlp() -> nn.Module:
    return nn.Sequential(
        nn.Flatten(), nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 10)
    )


def mnist_cnn() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 32, 3), nn.ReLU(), nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Dropout(0.25),
        nn.Flatten(), nn.Linear(9216, 128), nn.ReLU(), nn.Dropout(0.5), nn.Linear(128, 10),
    )


def cifar_resnet18() -> nn.Module:
    net = torchvision.models.resnet18(num_classes=10)
    net.conv1 = nn.Conv2d(3, 64, 3, padding=1, bias=False)
    net.maxpool = nn.Identity()
    return net


class LstmLanguageModel(nn.Module):
    """Two layers of 650 with dropout 0.5; input is [time, batch]; the state starts at zero."""

    def __init__(self, vocabulary: int = 10_000, width: int = 650) -> None:
        super().__init__()
        self.embed = nn.Embedding(vocabulary, width)
        self.lstm = nn.LSTM(width, width, num_layers=2, dropout=0.5)
        self.drop = nn.Dropout(0.5)
        self.head = nn.Linear(width, vocabulary)

    def forward(self, words: Tensor) -> Tensor:
        states, _ = self.lstm(self.drop(self.embed(words)))
        return self.head(self.drop(states)).flatten(0, 1)


class TransformerBlock(nn.Module):
    def __init__(self, width: int, heads: int, causal: bool, gelu: str) -> None:
        super().__init__()
        self.heads = heads
        self.causal = causal
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(gelu), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norm(x)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=self.causal)
        x = x + self.mix(attended.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class SmallGpt(nn.Module):
    """Six pre-norm blocks, width 384, six heads, context 256, byte vocabulary, no dropout."""

    def __init__(self, vocabulary: int = 256, width: int = 384, context: int = 256) -> None:
        super().__init__()
        self.embed = nn.Embedding(vocabulary, width)
        self.position = nn.Parameter(0.02 * torch.randn(context, width))
        self.blocks = nn.Sequential(*(TransformerBlock(width, 6, causal=True, gelu="tanh") for _ in range(6)))
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, vocabulary))

    def forward(self, text: Tensor) -> Tensor:
        return self.head(self.blocks(self.embed(text) + self.position)).flatten(0, 1)


class Vit(nn.Module):
    """ViT-Tiny for colour images of 32 x 32: 64 patches and a class token."""

    def __init__(self, classes: int, width: int = 192) -> None:
        super().__init__()
        self.project = nn.Conv2d(3, width, 4, stride=4)
        self.class_token = nn.Parameter(torch.zeros(1, 1, width))
        self.position = nn.Parameter(0.02 * torch.randn(65, width))
        self.blocks = nn.Sequential(*(TransformerBlock(width, 3, causal=False, gelu="none") for _ in range(12)))
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, classes))

    def forward(self, images: Tensor) -> Tensor:
        patches = self.project(images).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.class_token.expand(len(images), -1, -1), patches], 1) + self.position
        return self.head(self.blocks(tokens)[:, 0])


def double_conv(channels: int, width: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.ReLU(inplace=True),
        nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.ReLU(inplace=True),
    )


class UnetLevel(nn.Module):
    """One resolution of the U. `inner` works at half of it, and gives twice the channels."""

    def __init__(self, channels: int, width: int, poolings: int) -> None:
        super().__init__()
        self.encode = double_conv(channels, width)
        self.inner = UnetLevel(width, 2 * width, poolings - 1) if poolings > 1 else double_conv(width, 2 * width)
        self.enlarge = nn.ConvTranspose2d(2 * width, width, 2, stride=2)
        self.decode = double_conv(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        skip = self.encode(x)
        return self.decode(torch.cat([skip, self.enlarge(self.inner(F.max_pool2d(skip, 2)))], 1))


def unet(classes: int) -> nn.Module:
    return nn.Sequential(UnetLevel(3, 21, poolings=3), nn.Conv2d(21, classes, 1))


def dcgan_generator(noise_width: int) -> nn.Module:
    layers = [nn.ConvTranspose2d(noise_width, 512, 4, bias=False)]
    for width in (512, 256, 128, 64):
        doubling = nn.ConvTranspose2d(width, width // 2 if width > 64 else 3, 4, stride=2, padding=1, bias=False)
        layers += [nn.BatchNorm2d(width), nn.ReLU(inplace=True), doubling]
    return nn.Sequential(*layers, nn.Tanh())


def dcgan_discriminator() -> nn.Module:
    layers = [nn.Conv2d(3, 64, 4, stride=2, padding=1, bias=False), nn.LeakyReLU(0.2, inplace=True)]
    for width in (128, 256, 512):
        halving = nn.Conv2d(width // 2, width, 4, stride=2, padding=1, bias=False)
        layers += [halving, nn.BatchNorm2d(width), nn.LeakyReLU(0.2, inplace=True)]
    return nn.Sequential(*layers, nn.Conv2d(512, 1, 4, bias=False), nn.Flatten(0))


class GruTranscriber(nn.Module):
    """Two bidirectional layers, from frames [T, N, features] to log-probabilities [T, N, classes]."""

    def __init__(self, features: int, classes: int, hidden: int = 256) -> None:
        super().__init__()
        self.gru = nn.GRU(features, hidden, num_layers=2, bidirectional=True)
        self.head = nn.Linear(2 * hidden, classes)

    def forward(self, frames: Tensor) -> Tensor:
        states, _ = self.gru(frames)
        return F.log_softmax(self.head(states), -1, dtype=torch.float32)


class RmsNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-6) * self.gain


class GatedBlock(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.norm = RmsNorm(width)
        self.gate = nn.Linear(width, hidden)
        self.up = nn.Linear(width, hidden)
        self.down = nn.Linear(hidden, width)

    def forward(self, x: Tensor) -> Tensor:
        normed = self.norm(x)
        opening = self.gate(normed)
        return x + self.down(opening * torch.sigmoid(opening) * self.up(normed))


def gated_mlp(features: int, classes: int, width: int = 256) -> nn.Module:
    """Six residual blocks of RMS norm and SiLU gating, both spelled out in small ops."""
    blocks = (GatedBlock(width, 688) for _ in range(6))
    return nn.Sequential(nn.Linear(features, width), *blocks, RmsNorm(width), nn.Linear(width, classes))
