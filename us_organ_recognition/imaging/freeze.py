"""Notice a frozen picture from its pixels; stamps prove nothing.

Only tiles inside the sector are watched, so a clock in the banner does not count. A tile is live
when its change is coarser than a pixel: speckle and motion are, and a frame grabber's noise is not.
"""

from __future__ import annotations

import cv2
import numpy as np

from us_organ_recognition.imaging.sector import Sector
from us_organ_recognition.results import Array

FROZEN_AFTER_SECONDS = 0.35
_MIN_REPEATS = 2  # some drivers send each frame twice
_GRID, _BLOCKS = 6, 6  # tiles per side of the sector, blocks per side of a tile
_LIVE_SHARE = 0.2  # of the tiles; a moving cursor changes fewer
_FLOOR = 0.5  # grey levels; compression alone moves a block this much


class FreezeDetector:
    def __init__(self) -> None:
        self._reference: Array | None = None
        self._corners: list[tuple[int, int]] = []
        self._sector: Sector | None = None
        self._block = 1
        self._changed_at = 0.0
        self._repeats = 0

    def is_frozen(self, pixels: Array, sector: Sector, seconds: float) -> bool:
        """Take the next frame of a stream whose frames have one size."""
        if self._reference is None or self._differs(self._tiles(pixels) - self._reference):
            if sector is not self._sector:
                self._place_tiles(sector)
            self._reference, self._changed_at, self._repeats = self._tiles(pixels), seconds, 0
            return False
        self._repeats += 1
        return self._repeats >= _MIN_REPEATS and seconds - self._changed_at >= FROZEN_AFTER_SECONDS

    def _place_tiles(self, sector: Sector) -> None:
        self._sector, box = sector, sector.box
        self._block = int(np.clip(min(box.width, box.height) // (_GRID * _BLOCKS), 1, 8))
        side = self._block * _BLOCKS
        cells = np.argwhere(sector.mask(_GRID * 3, _GRID * 3)[1::3, 1::3])
        room = np.maximum((box.height - side, box.width - side), 0)
        corners = ((cells + 0.5) / _GRID * (box.height, box.width) - side / 2).clip(0, room)
        self._corners = [(box.y + int(y), box.x + int(x)) for y, x in corners] or [(box.y, box.x)]

    def _tiles(self, pixels: Array) -> Array:
        side = self._block * _BLOCKS
        padded = [
            (min(y, pixels.shape[0] - side), min(x, pixels.shape[1] - side))
            for y, x in self._corners
        ]
        return np.array([pixels[y : y + side, x : x + side] for y, x in padded], np.float32)

    def _differs(self, change: Array) -> bool:
        count, side, _ = change.shape
        # An analogue grabber's level flickers from row to row.
        change -= change.mean(axis=2, keepdims=True)
        fine = np.einsum("tyx,tyx->t", change, change) / side**2
        block = max(self._block, 2)
        size = side // block, count * side // block
        blocks = cv2.resize(change.reshape(-1, side), size, interpolation=cv2.INTER_AREA)
        coarse = np.square(blocks).reshape(count, -1).mean(axis=1)
        # White noise would leave 1 / block**2 of its power in the blocks.
        live = coarse > fine * max(block / 2, 1.7) / block**2 + _FLOOR**2
        return bool(live.mean() >= _LIVE_SHARE)
