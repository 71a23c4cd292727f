"""The paper's two features, and its aggregation of pixels into groups and bubbles."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from us_organ_recognition.results import Array

_LEVELS = 128  # features are rounded to this many steps before they are grouped
# Half of the offsets within a distance of 2; the other half are their opposites.
_NEARBY = ((0, 1), (0, 2), (1, -1), (1, 0), (1, 1), (2, 0))


def normalised(values: Array) -> Array:
    return ((values - values.min()) / max(float(np.ptp(values)), 1e-9)).astype(np.float32)


def _disc(radius: int) -> Array:
    return np.hypot(*(np.indices((2 * radius + 1,) * 2) - radius)) <= radius


def iterative_median(image: Array, radius: int, iterations: int) -> Array:
    """A circular median that takes the darkest and brightest pixels first, and at last all."""
    image, disc = image.copy(), _disc(radius)
    rows, columns = np.nonzero(disc)
    for step in range(1, iterations + 1):
        limit = step / (2 * iterations)
        chosen = (image <= limit) | (image >= 1 - limit)
        # Sixteen bits sort several times faster than floats, and lose nothing visible.
        padded = np.pad(np.rint(image * 65535).astype(np.uint16), radius, "edge")
        windows = sliding_window_view(padded, disc.shape)[chosen][:, rows, columns]
        image[chosen] = np.sort(windows, axis=1, kind="stable")[:, len(rows) // 2] / 65535
    return image


def coherent_gradient(image: Array, radius: int) -> Array:
    """The root of the sum, over a disc, of G(centre) G(other) cos^2(their angle)."""
    magnitude, angle = cv2.cartToPolar(
        *(cv2.Sobel(image, cv2.CV_32F, *d) for d in ((1, 0), (0, 1)))
    )
    # cos^2(a - b) = (1 + cos 2a cos 2b + sin 2a sin 2b) / 2, so three filters give the sum.
    disc, parts = _disc(radius).astype(np.float32), (1, np.cos(2 * angle), np.sin(2 * angle))
    total = sum(part * cv2.filter2D(magnitude * part, -1, disc) for part in parts)
    return np.sqrt(np.maximum(magnitude * total / 2, 0))


def feature_groups(features: Array, radius: float) -> Array:
    """Each pixel's group. A pixel joins the nearest group within `radius`, or else founds one."""
    steps = np.rint(features.reshape(-1, 2) * (_LEVELS - 1)).astype(int)
    codes, first, which = np.unique(steps @ (_LEVELS, 1), return_index=True, return_inverse=True)
    order = np.argsort(first)
    points = np.column_stack(np.divmod(codes[order], _LEVELS)) / (_LEVELS - 1)
    nearest, groups = np.full(len(points), np.inf), np.zeros(len(points), int)
    founder, count = 0, 0
    while nearest[founder] > radius:
        # Only pixels that come later can see a new group.
        distances = np.linalg.norm(points[founder:] - points[founder], axis=1)
        groups[founder:][distances < nearest[founder:]] = count
        nearest[founder:] = np.minimum(nearest[founder:], distances)
        founder, count = int((nearest > radius).argmax()), count + 1
    return groups[np.argsort(order)][which].reshape(features.shape[:2])


def bubbles(groups: Array) -> Array:
    """Each pixel's bubble: the pixels of one group that are linked by steps of at most 2."""
    numbers = np.arange(groups.size).reshape(groups.shape)
    padded_groups, padded_numbers = (np.pad(a, 2, constant_values=-1) for a in (groups, numbers))
    links = []
    for down, across in _NEARBY:
        shifted = (
            slice(2 + down, 2 + down + len(groups)),
            slice(2 + across, 2 + across + groups.shape[1]),
        )
        alike = padded_groups[shifted] == groups
        links.append((numbers[alike], padded_numbers[shifted][alike]))
    first, second = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(groups.size,) * 2)
    return connected_components(graph, directed=False)[1].reshape(groups.shape)
