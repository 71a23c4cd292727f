"""The paper's figures for one segmentation, in one picture."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from us_organ_recognition.segmentation.paper import PaperResult

_COLUMNS, _MOST_CLASSES = 5, 15


def draw_figure(result: PaperResult, path: Path) -> None:
    classes, beliefs = result.class_map.classes, result.class_map.probabilities
    labels, shown = beliefs.argmax(axis=0), classes[:_MOST_CLASSES]
    rows = 1 + -(-len(shown) // _COLUMNS)
    figure = Figure((3.4 * _COLUMNS, 3 * rows), layout="constrained")
    median, gradient, space, outcome, progress, *others = figure.subplots(rows, _COLUMNS).ravel()
    colours = ListedColormap([f"C{number % 10}" for number in range(len(classes))])
    tint = {"cmap": colours, "vmin": -0.5, "vmax": len(classes) - 0.5}

    median.imshow(result.features[..., 0], cmap="gray")
    median.imshow(
        np.ma.masked_less(result.seeds - 1, 0), alpha=0.5, interpolation="nearest", **tint
    )
    gradient.imshow(result.features[..., 1], cmap="gray")
    outcome.imshow(labels, interpolation="nearest", **tint)
    for axes, title in (
        (median, "median, and training set"),
        (gradient, "gradient"),
        (outcome, "result"),
    ):
        axes.set_title(title)
    space.scatter(*result.features.reshape(-1, 2)[::7].T, s=3, c=labels.ravel()[::7], **tint)
    agreement = f"feature space; k-means agrees on {result.agreement_with_k_means():.0%}"
    space.set(title=agreement, xlabel="median", ylabel="gradient")
    progress.bar(
        ["seeds", *map(str, range(1, len(result.shares)))], np.multiply(result.shares, 100)
    )
    progress.set(title="classified per iteration", ylabel="% of pixels")
    for number, (axes, name) in enumerate(zip(others, shown, strict=False)):
        axes.imshow(beliefs[number] * (labels == number), cmap="gray", vmin=0, vmax=1)
        axes.set_title(f"reliability: {name}", color=colours(number), parse_math=False)
    for axes in (median, gradient, outcome, *others):
        axes.set_axis_off()
    figure.savefig(path, format="png")
