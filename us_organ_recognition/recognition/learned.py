"""Organ maps learned from the user's boxes, for a body that the model reads badly: a phantom.

Each map cell is described by its grey levels and the network's features, and a ridge regression
on random combinations of those tells each label's boxes from the rest.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from us_organ_recognition.recognition.evidence import sigmoid
from us_organ_recognition.recognition.locating import from_middle
from us_organ_recognition.recognition.network import Outputs
from us_organ_recognition.results import Array

MIN_LABELS, MAX_LABELS, MIN_BOXES, MAX_BOXES = 3, 8, 4, 16  # boxes per label; the latest count
_GREY_FEATURES, _GREY_WEIGHT, _HIDDEN, _RIDGE = 9, 11.0, 256, 8.0
_CORE, _INNER = 0.6, 0.85  # of a box's ellipse
# An organ may be in view, unmarked, in another label's frame. So these count for little against it.
_OTHER_BOX, _OTHER_FRAME = 0.15, 0.03
_POSITIVE_SHARE = 0.3
_MIN_GAIN = 0.15  # in overlap with held-out boxes, over the model
# What lies just under the probe tells one body and scanner from another, whatever is in view.
_WALL_DEPTHS, _WALL_WIDTH = slice(2, 16), 24
_EVEN_WALL = 8.0  # grey levels between two places; a patient's layers differ by more
_STRANGE, _WALL_NOISE = 2.0, 5.0  # times the usual gap between enrolled walls, plus grey levels
# The network's features ignore gain, so plain filler can pass for a bright, even organ.
_BRIGHT = 4.0  # grey levels above the filler, in most of the organ
_FILLER_PERCENTILE = 65  # of the unboxed cells in a row; shadows and the sector's sides are darker
_FADING_SHARES = 0.4, 0.7  # of its enrolled peak, between which its map comes in


@dataclass(frozen=True, eq=False)
class Cells:
    features: Array  # (cells in the sector, features)
    inside: Array  # (rows, columns), true for those cells
    wall: Array  # grey levels by depth, under the middle of the face

    @classmethod
    def of(cls, crop: Array, outputs: Outputs) -> Cells:
        assert outputs.cells is not None and outputs.map_logits is not None
        side, grey = len(outputs.cells), crop.astype(np.float32) / 255

        def pooled(picture: Array) -> Array:
            return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)

        cover = pooled((crop > 0).astype(np.float32)) + 1e-3
        inside, level = cover >= min(cover.max(), 0.5), pooled(grey) / cover
        usual = np.median(level[inside])
        filled, square = np.where(inside, level, usual).astype(np.float32), np.ones((3, 3))
        greys = (
            level,
            level - usual,
            *(cv2.blur(level * cover, (n, n)) / cv2.blur(cover, (n, n)) for n in (3, 7)),
            cv2.erode(filled, square),
            cv2.dilate(filled, square),
            np.sqrt(np.maximum(pooled(cv2.blur(grey, (3, 3)) ** 2) / cover - level**2, 0)),
            np.maximum.accumulate((level * inside)[::-1])[::-1],  # tells fluid from shadow
            np.indices(inside.shape, np.float32)[0],
        )
        middle = crop[:, (len(crop) - _WALL_WIDTH) // 2 :][:, :_WALL_WIDTH]
        rows = (middle > 0).argmax(axis=0) + np.r_[_WALL_DEPTHS][:, None]
        wall = np.median(np.take_along_axis(middle, rows.clip(0, len(crop) - 1), 0), axis=1)
        return cls(np.dstack([*greys, outputs.map_logits, outputs.cells])[inside], inside, wall)

    @property
    def rows(self) -> Array:
        return np.nonzero(self.inside)[0]

    @property
    def above_wall(self) -> Array:
        """Each cell's grey level, less the wall's."""
        return np.asarray(255 * self.features[:, 0] - np.median(self.wall))


@dataclass(frozen=True, eq=False)
class Boxed:
    label: str
    box: tuple[float, ...]
    cells: Cells
    model_chances: Array  # the model's own map of that label, at those cells

    @classmethod
    def of(
        cls, label: str, box: tuple[float, ...], crop: Array, outputs: Outputs, known: Sequence[str]
    ) -> Boxed:
        assert outputs.map_logits is not None
        cells = Cells.of(crop, outputs)
        own = sigmoid(outputs.map_logits[cells.inside]) @ [name == label for name in known]
        return cls(label, box, cells, own)

    @property
    def from_middle(self) -> Array:
        return np.asarray(from_middle(self.box, len(self.cells.inside))[self.cells.inside])

    @property
    def in_box(self) -> Array:
        x0, y0, x1, y1 = self.box
        y, x = (np.argwhere(self.cells.inside).T + 0.5) / len(self.cells.inside)
        return np.asarray((x0 < x) & (x < x1) & (y0 < y) & (y < y1))


class LearnedMaps:
    def __init__(self, frames: Sequence[Boxed]) -> None:
        self.labels = tuple(dict.fromkeys(frame.label for frame in frames))
        features = np.vstack([frame.cells.features for frame in frames])
        self._mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
        self._walls = np.array([frame.cells.wall for frame in frames])
        gaps = np.abs(self._walls[:, None] - self._walls).mean(axis=2)
        self._strange = _STRANGE * np.median(gaps) + _WALL_NOISE

        rng, emphasis = np.random.default_rng(0), np.ones(len(spread))
        emphasis[:_GREY_FEATURES] = _GREY_WEIGHT
        emphasis *= 1.5 / np.linalg.norm(emphasis) / spread
        self._mixing = (rng.normal(size=(len(spread), _HIDDEN)) * emphasis[:, None]).astype(
            np.float32
        )
        self._offsets = rng.standard_normal(_HIDDEN, np.float32)
        self._mixing[:, 0], self._offsets[0] = 0, 1  # the constant term

        halves = frames[::2], frames[1::2]
        equations = [self._equations(half) for half in halves]
        self._weights = _solved(*(first + second for first, second in zip(*equations, strict=True)))
        self._filler = _filler_by_row(frames)
        self._usual_brightness = [
            np.median(
                [
                    self._brightness(frame.cells, self._chances(frame.cells)[row] * frame.in_box)
                    for frame in frames
                    if frame.label == label
                ],
                axis=0,
            )
            for row, label in enumerate(self.labels)
        ]
        gains = [
            _overlap(frame, self._hidden(frame.cells) @ weights[:, self.labels.index(frame.label)])
            - _overlap(frame, frame.model_chances)
            for weights, held_out in zip(
                (_solved(*e) for e in equations), halves[::-1], strict=True
            )
            for frame in held_out
        ]
        # In a phantom the model may find the boxed organs, and yet see others in the plain filler.
        is_phantom = np.median(gaps) < _EVEN_WALL
        self.beats_model = bool(np.mean(gains) > (-_MIN_GAIN if is_phantom else _MIN_GAIN))

    def maps(self, cells: Cells) -> Array | None:
        """Chances, shape (labels, rows, columns); None for a frame unlike the enrolled ones."""
        if self._distance(cells) > self._strange:
            return None
        maps = np.zeros((len(self.labels), *cells.inside.shape), np.float32)
        for row, chances in enumerate(self._chances(cells)):
            median, peak = self._usual_brightness[row]
            if median > _BRIGHT:
                share = self._brightness(cells, chances)[1] / peak
                chances *= np.interp(share, _FADING_SHARES, (0, 1))
            maps[row, cells.inside] = chances
        return maps

    def _chances(self, cells: Cells) -> Array:
        scores = (self._hidden(cells) @ self._weights).clip(0, 1)
        return np.asarray((2 * scores - scores.max(axis=1, keepdims=True)).clip(0).T)

    def _brightness(self, cells: Cells, chances: Array) -> Array:
        """Grey levels above the filler of the likeliest cells: their median, and a peak that a
        rib's shadow does not lower."""
        levels = cells.above_wall - self._filler[cells.rows]
        return np.asarray(np.percentile(levels[chances >= min(0.5, chances.max())], (50, 80)))

    def _distance(self, cells: Cells) -> float:
        return float(np.abs(self._walls - cells.wall).mean(axis=1).min())

    def _hidden(self, cells: Cells) -> Array:
        return np.asarray(
            np.maximum((cells.features - self._mean) @ self._mixing + self._offsets, 0)
        )

    def _equations(self, frames: Sequence[Boxed]) -> tuple[Array, Array]:
        """The normal equations of each label's weighted regression."""
        hidden = np.vstack([self._hidden(frame.cells) for frame in frames])
        labels = np.concatenate([[f.label] * len(f.cells.features) for f in frames])
        distances = np.concatenate([frame.from_middle for frame in frames])
        in_box = np.concatenate([frame.in_box for frame in frames])
        lefts, rights = [], []
        for label in self.labels:
            is_own = labels == label
            is_organ = is_own & (distances < _INNER)
            weights = np.where(
                is_own, ~in_box, np.where(distances < _CORE, _OTHER_BOX, _OTHER_FRAME)
            )
            weights[is_organ] = max(1, _POSITIVE_SHARE * weights.sum() / max(is_organ.sum(), 1))
            rooted = hidden * np.sqrt(weights, dtype=np.float32)[:, None]
            lefts.append(rooted.T @ rooted)
            rights.append((weights * is_organ).astype(np.float32) @ hidden)
        return np.array(lefts, float), np.array(rights, float)


def labels_to_learn(boxed_labels: Sequence[str]) -> list[str]:
    """One or two labels would not show what the others look like."""
    common = Counter(boxed_labels).most_common(MAX_LABELS)
    labels = [label for label, count in common if count >= MIN_BOXES]
    return labels if len(labels) >= MIN_LABELS else []


def _filler_by_row(frames: Sequence[Boxed]) -> Array:
    """The depth gain makes one material brighter in some rows than in others."""
    rows = np.concatenate([frame.cells.rows[~frame.in_box] for frame in frames])
    levels = np.concatenate([frame.cells.above_wall[~frame.in_box] for frame in frames])
    filler = np.zeros(len(frames[0].cells.inside))
    for row in np.unique(rows):
        filler[row] = np.percentile(levels[rows == row], _FILLER_PERCENTILE)
    return filler


def _solved(lefts: Array, rights: Array) -> Array:
    weights = np.linalg.solve(lefts + _RIDGE * np.eye(_HIDDEN), rights[..., None])
    return np.asarray(weights[..., 0].T, np.float32)


def _overlap(frame: Boxed, chances: Array) -> float:
    found, marked = chances > 0.5, frame.from_middle < 1
    return float(2 * (found & marked).sum() / max(found.sum() + marked.sum(), 1))
