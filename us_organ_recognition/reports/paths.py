"""Simulated probe paths on the unrolled skin."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from us_organ_recognition.simulation.episode import Episode


def plot_paths(groups: Mapping[str, Sequence[Episode]], path: Path) -> None:
    columns = min(len(groups), 3)
    rows = -(-len(groups) // columns)
    figure = Figure(figsize=(4 * columns, 3.2 * rows + 0.6), layout="constrained")
    figure.suptitle("Simulated paths. Dot: arrival; cross: none", fontsize=10)
    for number, (name, episodes) in enumerate(groups.items(), 1):
        axes = figure.add_subplot(
            rows, columns, number, title=name, xlim=(140, -140), ylim=(-370, 70)
        )
        axes.set(xlabel="degrees toward the patient's right", ylabel="mm above the xiphoid")
        for episode in episodes:
            x, y, z = episode.path.T
            around = np.degrees(np.arctan2(x, y))
            axes.plot(around, z, color="#0072b2", linewidth=0.6, alpha=0.45)
            is_true = episode.claimed and episode.verdict.reached
            axes.plot(around[-1], z[-1], "k." if is_true else "rx", zorder=3)
    figure.savefig(path, dpi=80)
