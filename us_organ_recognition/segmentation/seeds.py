"""The user's labelled rectangles."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from us_organ_recognition.imaging.stored import stored_json
from us_organ_recognition.results import Array, Box, InputError

FORMAT_VERSION = 1
MAX_CLASSES, MAX_BOXES = 255, 1000  # a mask has eight bits
_MAX_PIXELS = 1_000_000


@dataclass(frozen=True)
class Seeds:
    boxes: tuple[tuple[str, Box], ...]

    @classmethod
    def checked(cls, fields: Iterable[Mapping[str, Any]]) -> Seeds:
        """From a `label`, `x`, `y`, `width` and `height` per rectangle."""
        boxes = []
        for number, given in enumerate(fields, 1):
            if number > MAX_BOXES:
                raise InputError(f"there may be at most {MAX_BOXES} rectangles")
            label, numbers = (
                str(given["label"]).strip(),
                [float(given[name]) for name in Box._fields],
            )
            if not label or not label.isprintable():
                raise InputError(f"rectangle {number} needs a printable label")
            if not all(abs(value) < _MAX_PIXELS for value in numbers):
                raise InputError(f"rectangle {number} ({label}) is outside any image")
            if min((box := Box(*map(round, numbers)))[2:]) < 1:
                raise InputError(f"rectangle {number} ({label}) is empty; sizes are in pixels")
            boxes.append((label, box))
        seeds = cls(tuple(boxes))
        if not 2 <= len(seeds.classes) <= MAX_CLASSES:
            raise InputError(
                f"the rectangles must be of 2 to {MAX_CLASSES} classes, not {len(seeds.classes)}; "
                "mark the background too"
            )
        for (label, box), (other, other_box) in combinations(boxes, 2):
            if label != other and overlap(box, other_box):
                raise InputError(
                    f"the rectangles {label} {tuple(box)} and {other} {tuple(other_box)} overlap"
                )
        return seeds

    @classmethod
    def load(cls, path: Path | str) -> Seeds:
        with stored_json(Path(path), "seeds file", FORMAT_VERSION) as fields:
            return cls.checked(fields["boxes"])

    @property
    def classes(self) -> tuple[str, ...]:
        """In order of first appearance."""
        return tuple(dict.fromkeys(label for label, _ in self.boxes))

    def within(self, shape: tuple[int, ...]) -> Seeds:
        """Cut to a frame. A rectangle wholly outside it is refused."""
        frame, boxes = Box(0, 0, shape[1], shape[0]), []
        for label, box in self.boxes:
            if (inside := overlap(box, frame)) is None:
                raise InputError(
                    f"the rectangle {label} {tuple(box)} is outside the {shape[1]}x{shape[0]} image"
                )
            boxes.append((label, inside))
        return Seeds(tuple(boxes))

    def scaled(self, x_scale: float, y_scale: float) -> Seeds:
        """For the same picture at another size."""
        scales = np.array([x_scale, y_scale] * 2)
        boxes = (
            np.maximum(np.rint(box * scales), (0, 0, 1, 1)).astype(int) for _, box in self.boxes
        )
        return Seeds(
            tuple(
                (label, Box(*box.tolist()))
                for (label, _), box in zip(self.boxes, boxes, strict=True)
            )
        )

    def painted(self, window: Box, width: int, height: int) -> Array:
        """Each class's rectangles on a grid over the window, shape (classes, height, width)."""
        classes, scale = self.classes, np.array([width / window.width, height / window.height])
        grid = np.zeros((len(classes), height, width), bool)
        for label, box in self.boxes:
            corner = np.subtract(box[:2], window[:2])
            left, top = np.rint(corner * scale).clip(0, (width - 1, height - 1)).astype(int)
            right, bottom = np.rint((corner + box[2:]) * scale).astype(int)
            grid[classes.index(label), top : max(bottom, top + 1), left : max(right, left + 1)] = (
                True
            )
        return grid


def overlap(a: Box, b: Box) -> Box | None:
    x, y = max(a.x, b.x), max(a.y, b.y)
    right, bottom = min(a.x + a.width, b.x + b.width), min(a.y + a.height, b.y + b.height)
    return Box(x, y, right - x, bottom - y) if right > x and bottom > y else None


def around(boxes: Iterable[Box], margin: float = 0) -> Box:
    """The box that holds all, grown on each side by that share of its size."""
    corners = np.array([(b.x, b.y, b.x + b.width, b.y + b.height) for b in boxes])
    low, high = corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)
    extra = np.rint((high - low) * margin).astype(int)
    return Box(*(low - extra).tolist(), *(high - low + 2 * extra).tolist())
