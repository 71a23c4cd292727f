"""What speaks for one class against the rest, on a small grid around the rectangles."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from us_organ_recognition.imaging.sector import resize
from us_organ_recognition.results import Array, Box
from us_organ_recognition.segmentation.seeds import Seeds, around, overlap

SIDE, CUES = 64, 9
_GREYS, _TEXTURES = 24, 8  # groups along each axis of the feature space
_ROUNDS = (0.35, 0.2)  # how far from a tie a cell must be to join the training set


def frame_of(seeds: Seeds, shape: tuple[int, ...]) -> tuple[Box, str | None]:
    """The part of the frame to work on, and the class that rings the others, if one does."""
    whole = Box(0, 0, shape[1], shape[0])
    for label in seeds.classes:
        ring = [box for name, box in seeds.boxes if name == label]
        others, reach = around(box for name, box in seeds.boxes if name != label), around(ring)
        middle = others.x + others.width // 2, others.y + others.height // 2
        if len(ring) >= 3 and overlap(reach, Box(*middle, 1, 1)):
            # A side without a rectangle is open, so the work reaches the frame's edge there.
            sides = [
                any(b.x + b.width <= others.x for b in ring),
                any(b.y + b.height <= others.y for b in ring),
                any(b.x >= others.x + others.width for b in ring),
                any(b.y >= others.y + others.height for b in ring),
            ]
            if sum(sides) >= 3:
                x, y, width, height = around([reach, others], 0.04)
                left, top, right, bottom = np.where(
                    sides, (x, y, x + width, y + height), (0, 0, *whole[2:])
                ).tolist()
                return overlap(Box(left, top, right - left, bottom - top), whole) or whole, label
    return whole, None


@dataclass(frozen=True, eq=False)
class Grid:
    fine: Array  # 8-bit grey, twice SIDE each way

    @classmethod
    def over(cls, pixels: Array, window: Box) -> Grid:
        return cls(resize(pixels[window.slices], 2 * SIDE, 2 * SIDE))

    @cached_property
    def features(self) -> tuple[Array, Array, Array]:
        """Brightness, its local median, and texture; each with a spread near 1."""
        fine = self.fine.astype(np.float32)
        scale = 1 / (float(cv2.meanStdDev(fine)[1][0, 0]) + 2)
        grain = cv2.blur(cv2.absdiff(fine, cv2.blur(fine, (3, 3))), (5, 5))
        grey, texture = (
            cv2.resize(a, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for a in (fine, grain)
        )
        grey = (grey - grey.mean()) * scale
        return grey, cv2.medianBlur(grey, 3), np.log(texture / (texture.mean() + 0.2) + 0.2)

    @cached_property
    def groups(self) -> Array:
        """Cells of like features form a group, as in the paper, and vote together."""
        _, median, texture = self.features
        grey = ((median + 2.5) * (_GREYS / 6)).clip(0, _GREYS - 1).astype(np.intp)
        return grey * _TEXTURES + ((texture + 1.6) * (_TEXTURES / 3)).clip(0, _TEXTURES - 1).astype(
            np.intp
        )

    def cues(self, own: Array, others: Array, is_ringed: bool) -> Array:
        """From true-or-false seed grids; shape (SIDE, SIDE, CUES)."""
        grey, median, texture = self.features
        straight = [
            cv2.distanceTransform((~seed).view(np.uint8), cv2.DIST_L2, 3) for seed in (own, others)
        ]
        nearness, connection = (
            _contest(*straight),
            _contest(*_geodesic(median, np.array([own, others]))),
        )
        # Iterative k-NN: feature-space neighbours vote, weighed with the distances to the seeds,
        # and each round's surest cells join the training set.
        vote = self._vote(own, others)
        for margin in _ROUNDS:
            belief = 0.2 * vote + 0.35 * nearness + 0.45 * connection
            vote = self._vote(own | (belief > margin), others | (belief < -margin))
        ringed = np.full_like(grey, is_ringed)
        like_seeds = grey - grey[own].mean()
        return cv2.merge(
            [
                grey,
                like_seeds,
                texture,
                own.astype(np.float32),
                others.astype(np.float32),
                nearness,
                connection,
                vote,
                ringed,
            ]
        )

    def _vote(self, own: Array, others: Array) -> Array:
        """From -1 to 1: each group's share of weighted votes from the groups near it."""
        support = []
        for members in (own, others):
            counts = np.bincount(self.groups[members], minlength=_GREYS * _TEXTURES) / max(
                members.sum(), 1
            )
            support.append(
                cv2.GaussianBlur(counts.reshape(_GREYS, _TEXTURES), (5, 5), 1).ravel() + 1e-4
            )
        return _contest(support[1], support[0])[self.groups]


def _contest(own_cost: Array, other_cost: Array) -> Array:
    return ((other_cost - own_cost) / (other_cost + own_cost + 1e-6)).astype(np.float32)


def _geodesic(grey: Array, seeds: Array) -> Array:
    """Distances from each grid of seeds, where a change of brightness is a long way."""
    # Along a row, the shortest way is a running minimum over summed steps.
    climbs = [
        np.cumsum(np.abs(np.diff(g, axis=0, prepend=g[:1])) + np.float32(0.03), axis=0)
        for g in (grey, grey.T)
    ]
    distance = np.where(seeds, np.float32(0), np.float32(1e4))
    for climb in climbs * 2:
        distance = np.minimum.accumulate(distance - climb, axis=1) + climb
        distance = np.minimum.accumulate((distance + climb)[:, ::-1], axis=1)[:, ::-1] - climb
        distance = distance.transpose(0, 2, 1)
    return np.maximum(distance, 0)
