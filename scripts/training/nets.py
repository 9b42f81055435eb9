"""The nets. Plain convolutions in multiples of 16 channels are what CPUs run fastest."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from edge_app.cells import MID_CHROMA, MID_LUMA
from edge_app.reading.alphabet import ALPHABET
from edge_app.vision.faces import NO_DIGIT, Face, Mark
from edge_app.vision.post import INPUT_SIZE

Pair = int | tuple[int, int]


def conv(inputs: int, outputs: int, kernel: Pair = 3, stride: Pair = 1, padding: Pair | None = None) -> nn.Sequential:
    if padding is None:
        padding = kernel // 2 if isinstance(kernel, int) else (kernel[0] // 2, kernel[1] // 2)
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, channels: int, kernel: Pair = 3, depth: int = 1) -> None:
        super().__init__()
        layers = [conv(channels, channels, kernel) for _ in range(depth)]
        self.branch = nn.Sequential(*layers[:-1], layers[-1][:2])

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(x + self.branch(x))


class YuvStem(nn.Module):
    """Reads luma and half-size chroma at their own resolutions."""

    def __init__(self, channels: int, stride: int) -> None:
        super().__init__()
        self.luma = nn.Conv2d(1, channels, stride + 2, stride, 1, bias=False)
        self.chroma = nn.Conv2d(2, channels, stride // 2, stride // 2, bias=False)
        self.luma_norm, self.chroma_norm = nn.BatchNorm2d(channels), nn.BatchNorm2d(channels)
        nn.init.constant_(self.chroma_norm.weight, 0.4)

    def forward(self, luma: Tensor, chroma: Tensor) -> Tensor:
        return functional.relu(self.luma_norm(self.luma(luma)) + self.chroma_norm(self.chroma(chroma)))


def standardise(luma: Tensor) -> tuple[Tensor, Tensor]:
    """A crop without its brightness and contrast, and that contrast."""
    centred = luma.float() - luma.float().mean((2, 3), keepdim=True)
    contrast = (centred * centred).mean((2, 3), keepdim=True).sqrt() + 2
    return centred / contrast, contrast


def doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)


class RoiNet(nn.Module):
    """Word maps at stride 4 and sign maps at stride 8; `edge_app.vision.maps` gives their channels."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = YuvStem(32, 4)
        self.down8 = nn.Sequential(conv(32, 32, stride=2), Residual(32))
        self.down16 = nn.Sequential(conv(32, 64, stride=2), Residual(64))
        self.down32 = nn.Sequential(conv(64, 64, stride=2), Residual(64, depth=2), Residual(64, (1, 5)))
        self.mix16 = nn.Sequential(Residual(64), conv(64, 32, 1))
        self.mix8 = Residual(32)
        self.narrow8, self.narrow4 = conv(32, 16, 1), conv(32, 16, 1)
        self.mix4 = Residual(16)
        self.sign_features = conv(32, 32, 1)
        self.head_words, self.head_signs = nn.Conv2d(16, 5, 1), nn.Conv2d(32, 5, 1)
        for head in (self.head_words, self.head_signs):
            nn.init.constant_(head.bias[:1], -4.0)

    def forward(self, luma: Tensor, chroma: Tensor) -> tuple[Tensor, Tensor]:
        at4 = self.stem(luma.float() - MID_LUMA, chroma.float() - MID_CHROMA)
        at8 = self.down8(at4)
        at16 = self.down16(at8)
        at8 = self.mix8(at8 + doubled(self.mix16(at16 + doubled(self.down32(at16)))))
        at4 = self.mix4(self.narrow4(at4) + doubled(self.narrow8(at8)))
        return self.head_words(at4), self.head_signs(self.sign_features(at8))


class SignFaceNet(nn.Module):
    """Logits of a 48-pixel sign's face, and of the hundreds, tens and units of its number."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = YuvStem(32, 2)
        self.body = nn.Sequential(
            conv(32, 48, stride=2), Residual(48, depth=2), conv(48, 80, stride=2), Residual(80, depth=2),
            conv(80, 96, stride=2), conv(96, 160, padding=0),
        )  # fmt: skip
        self.head_face, self.head_digits = nn.Linear(160, len(Face)), nn.Linear(160, 3 * (NO_DIGIT + 1))

    def forward(self, luma: Tensor, chroma: Tensor) -> tuple[Tensor, Tensor]:
        luma, contrast = standardise(luma)
        features = self.body(self.stem(luma, (chroma.float() - 128) / (contrast + 6))).flatten(1)
        return self.head_face(features), self.head_digits(features).reshape(-1, 3, NO_DIGIT + 1)


class PostNet(nn.Module):
    """Logits of the mark in each cell of the picture around a limit, whose face is always in the same place."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = YuvStem(32, 4)
        self.near = Residual(32)
        self.down8 = nn.Sequential(conv(32, 48, stride=2), Residual(48))
        self.down16 = conv(48, 64, stride=2)
        self.place = nn.Parameter(torch.zeros(64 * (INPUT_SIZE[0] // 16) * (INPUT_SIZE[1] // 16)))
        self.far = nn.Sequential(Residual(64, depth=2), Residual(64, depth=2), conv(64, 48, 1))
        self.mix8 = nn.Sequential(Residual(48), conv(48, 32, 1))
        self.mix4 = conv(32, 16)
        self.head = nn.Conv2d(16, len(Mark), 1)
        nn.init.constant_(self.head.bias[:1], 5.0)

    def forward(self, luma: Tensor, chroma: Tensor) -> tuple[Tensor]:
        luma, contrast = standardise(luma)
        at4 = self.near(self.stem(luma, (chroma.float() - 128) / (contrast + 6)))
        at8 = self.down8(at4)
        at16 = self.far(self.down16(at8) + self.place.reshape(1, 64, INPUT_SIZE[1] // 16, INPUT_SIZE[0] // 16))
        return (self.head(self.mix4(at4 + doubled(self.mix8(at8 + doubled(at16))))),)


class ReaderNet(nn.Module):
    """CTC logits for every four columns of a 24-pixel-high word."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = conv(1, 32, 4, stride=2, padding=1)
        self.body = nn.Sequential(
            Residual(32), conv(32, 64, stride=2), Residual(64, depth=2), conv(64, 96, stride=(2, 1)), Residual(96),
            Residual(96, depth=2), conv(96, 160, (3, 1), padding=0), Residual(160, (1, 3), depth=2),
            Residual(160, (1, 3), depth=2), Residual(160, (1, 5), depth=2),
        )  # fmt: skip
        self.head = nn.Conv2d(160, len(ALPHABET) + 1, 1)

    def forward(self, luma: Tensor) -> tuple[Tensor]:
        return (torch.squeeze(self.head(self.body(self.stem(standardise(luma)[0]))), 2).transpose(1, 2),)
