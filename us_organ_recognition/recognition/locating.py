"""From an organ's coarse probability map to its place in the frame."""

from __future__ import annotations

import cv2
import numpy as np

from us_organ_recognition.recognition.evidence import STRONGEST_CELLS
from us_organ_recognition.results import Array, Box, Sighting

_FINE = 48  # cells per side at which a region is outlined


def strength(probabilities: Array) -> Array:
    """The mean of the strongest cells of each map; shape (organs, rows, columns) to (organs,)."""
    cells = np.sort(probabilities.reshape(len(probabilities), -1), axis=1)
    return np.asarray(cells[:, -STRONGEST_CELLS:].mean(axis=1))


def locate(organ: str, score: float, probabilities: Array, box: Box) -> Sighting:
    """The largest patch above half the map's peak. The map is stretched over `box`."""
    fine = cv2.resize(probabilities, (_FINE, _FINE), interpolation=cv2.INTER_LINEAR)
    _, patches, stats, _ = cv2.connectedComponentsWithStats((fine >= fine.max() / 2).view(np.uint8))
    patch = int(np.bincount(patches.ravel(), fine.ravel())[1:].argmax()) + 1
    rows, columns = np.nonzero(patches == patch)
    cells, weights = np.column_stack([columns, rows]), fine[rows, columns] ** 2
    centroid = weights @ cells / weights.sum()
    if patches[round(centroid[1]), round(centroid[0])] != patch:  # a crescent's lies outside it
        centroid = cells[np.linalg.norm(cells - centroid, axis=1).argmin()]
    scale = np.array([box.width, box.height]) / _FINE
    x, y = (centroid + 0.5) * scale - 0.5 + box[:2]
    corner = np.floor(stats[patch, :2] * scale).astype(int)
    size = np.ceil((stats[patch, :2] + stats[patch, 2:4]) * scale - 1e-6).astype(int) - corner
    return Sighting(
        organ, score, float(x), float(y), Box(*(corner + box[:2]).tolist(), *size.tolist())
    )


def unlocated(organ: str, score: float, box: Box) -> Sighting:
    middle = box.x + (box.width - 1) / 2, box.y + (box.height - 1) / 2
    return Sighting(organ, score, *middle, box, located=False)


def from_middle(box: tuple[float, ...] | None, side: int) -> Array:
    """Each cell's distance from a box's middle; 1 on the ellipse that the box holds."""
    assert box
    middles = (np.arange(side) + 0.5) / side
    x, y = (
        (middles - (low + high) / 2) / max((high - low) / 2, 0.8 / side)
        for low, high in (box[::2], box[1::2])
    )
    return np.asarray(np.hypot(x, y[:, None]))
