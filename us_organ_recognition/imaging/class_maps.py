"""A coarse class map at the frame's resolution, and the regions that it holds."""

from __future__ import annotations

import cv2
import numpy as np

from us_organ_recognition.results import Array, ClassMap, Region, Segmentation

_MEASURING_SIDE = 128


def _painted(class_map: ClassMap, width: int, height: int) -> tuple[Array, Array]:
    """Over the map's box: the likeliest class from 1, and its probability as 0 to 255."""
    grids = [np.rint(grid * 255).astype(np.uint8) for grid in class_map.probabilities]
    best, labels = cv2.resize(grids[0], (width, height)), np.ones((height, width), np.uint8)
    for number, grid in enumerate(grids[1:], 2):
        chance = cv2.resize(grid, (width, height))
        labels = cv2.max(labels, cv2.compare(chance, best, cv2.CMP_GT) & np.uint8(number))
        best = cv2.max(best, chance)
    return labels, best


def mask_and_confidence(class_map: ClassMap | None, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Two 8-bit pictures: classes from 1, with 0 for none, and 255 times their chance."""
    mask, confidence = np.zeros((2, *shape[:2]), np.uint8)
    if class_map is None:
        return mask, confidence
    box = class_map.box
    mask[:], confidence[:] = class_map.outside, 255 * bool(class_map.outside)
    mask[box.slices], confidence[box.slices] = _painted(class_map, box.width, box.height)
    return mask, confidence


def pictures_of(segmentation: Segmentation, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Mask and confidence, with 0 for the regions that are lost."""
    mask, confidence = mask_and_confidence(segmentation.class_map, shape)
    for number, region in enumerate(segmentation.regions, 1):
        if region.lost:
            gone = mask == number
            mask[gone] = confidence[gone] = 0
    return mask, confidence


def measure(
    class_map: ClassMap, shape: tuple[int, ...], spacing: tuple[float, float]
) -> tuple[Region, ...]:
    """Each class's area and axes in units of `spacing`, and its centroid in pixels."""
    box = class_map.box
    side = max(_MEASURING_SIDE, *class_map.probabilities.shape[1:])
    labels, cell = _painted(class_map, side, side)[0], np.divide(box[2:], side)
    regions = []
    for number, label in enumerate(class_map.classes, 1):
        found = cv2.moments((labels == number).view(np.uint8), binaryImage=True)
        count = max(found["m00"], 1e-9)
        middle = (np.array([found["m10"], found["m01"]]) / count + 0.5) * cell + box[:2]
        spread = np.array([[found["mu20"], found["mu11"]], [found["mu11"], found["mu02"]]]) / count
        sums = _sums(
            found["m00"] * cell.prod(), middle, (spread + np.eye(2) / 12) * np.outer(cell, cell)
        )
        if number == class_map.outside:
            sums += _rectangle(0, 0, shape[1], shape[0]) - _rectangle(*box)
        if (area := sums[2, 2]) < 0.5:
            regions.append(Region(label))
            continue
        middle = sums[:2, 2] / area
        spread = (sums[:2, :2] / area - np.outer(middle, middle)) * np.outer(spacing, spacing)
        minor, major = (4 * np.sqrt(np.maximum(np.linalg.eigvalsh(spread), 0))).tolist()
        angle = float(np.arctan2(2 * spread[0, 1], spread[0, 0] - spread[1, 1]) / 2)
        x, y = (middle - 0.5).tolist()
        regions.append(
            Region(label, False, float(area * np.prod(spacing)), x, y, major, minor, angle)
        )
    return tuple(regions)


def _sums(area: float, middle: Array, spread: Array) -> Array:
    """Moments up to the second, as a matrix over x, y, 1; those of disjoint parts add up."""
    point = np.append(middle, 1)
    sums = np.outer(point, point)
    sums[:2, :2] += spread
    return area * sums


def _rectangle(x: int, y: int, width: int, height: int) -> Array:
    return _sums(
        width * height,
        np.array([x + width / 2, y + height / 2]),
        np.diag([width**2, height**2]) / 12,
    )
