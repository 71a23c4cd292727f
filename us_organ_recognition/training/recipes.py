"""The named ways to train, and the backbones that have short names."""

from __future__ import annotations

from dataclasses import dataclass

BACKBONES = {
    "efficientnetb0": "efficientnet_b0.ra_in1k",
    "resnet18": "resnet18.a1_in1k",
    **{f"resnet{depth}": f"resnet{depth}.tv_in1k" for depth in (50, 101, 152)},
    **{f"densenet{depth}": f"densenet{depth}.tv_in1k" for depth in (121, 169, 201)},
}


@dataclass(frozen=True)
class Recipe:
    name: str
    backbone: str
    size: int  # of the network's input, a multiple of 32
    epochs: int  # 0 keeps the ImageNet weights
    k: int
    metric: str
    pca: bool = True
    simulated: int = 0  # frames
    validation_share: float = 0.12
    seed: int = 0


RECIPES = {
    "robust": Recipe("robust", "efficientnetb0", 128, epochs=12, k=7, metric="cosine"),
    "paper": Recipe("paper", "densenet121", 64, epochs=50, k=3, metric="cityblock"),
}
