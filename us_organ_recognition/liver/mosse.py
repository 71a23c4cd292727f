"""A MOSSE correlation filter for the liver's surface, and its bank of rotations."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from us_organ_recognition.imaging.stored import stored_json
from us_organ_recognition.liver.view import View
from us_organ_recognition.results import Array, InputError

FORMAT_VERSION = 1
DEFAULT_FILTER = Path(__file__).parent.parent / "models" / "liver_filter.json"
ANGLES = range(-30, 31, 2)
_HALF_HEIGHT, _HALF_WIDTH = 11, 8  # cells
_PATCH = 48
_TARGET_SIGMA = 1.2
_REGULARISATION = 0.3  # of the mean power


def upper_edge(mask: Array) -> Array:
    """x, y of the topmost marked pixel in each column that has one."""
    columns = np.flatnonzero(mask.any(axis=0))
    return np.column_stack([columns, (mask[:, columns] > 0).argmax(axis=0)]).astype(float)


@dataclass(frozen=True, eq=False)
class SurfaceFilter:
    kernel: Array  # (rows, columns) in cells, for a level surface through its middle

    @classmethod
    def train(cls, annotated: Iterable[tuple[View, Array]]) -> SurfaceFilter:
        """From views and the x, y pixels of their surfaces, left to right."""
        # The window fades a patch to zero, or the Fourier transform would join its opposite edges.
        window = cv2.createHanningWindow((_PATCH, _PATCH), cv2.CV_32F)
        ridge = np.exp(-0.5 * ((np.arange(_PATCH) - _PATCH // 2) / _TARGET_SIGMA) ** 2)
        wanted = np.fft.rfft2(ridge[:, None] * window)
        matched, power = np.zeros_like(wanted), np.zeros(wanted.shape)
        for view, surface in annotated:
            for patch in _level_patches(view, view.to_cells(surface)):
                for spectrum in np.fft.rfft2([patch * window, patch[:, ::-1] * window]):
                    matched += wanted.conj() * spectrum
                    power += np.abs(spectrum) ** 2
        if not power.any():
            raise InputError(
                "no mask has a stretch of surface that lies within 30 degrees of level"
            )
        whole = np.fft.fftshift(np.fft.irfft2(matched / (power + _REGULARISATION * power.mean())))
        middle = _PATCH // 2
        kernel = whole[
            middle - _HALF_HEIGHT : middle + _HALF_HEIGHT + 1,
            middle - _HALF_WIDTH : middle + _HALF_WIDTH + 1,
        ]
        kernel = (kernel + kernel[:, ::-1]) * np.hanning(kernel.shape[1] + 2)[1:-1]
        return cls((kernel / np.linalg.norm(kernel)).astype(np.float32))

    @cached_property
    def bank(self) -> Array:
        """The kernel at each of ANGLES, shape (angles, rows, columns)."""
        height, width = self.kernel.shape
        middle = (width - 1) / 2, (height - 1) / 2
        turns = (cv2.getRotationMatrix2D(middle, angle, 1) for angle in ANGLES)
        bank = np.array([cv2.warpAffine(self.kernel, turn, (width, height)) for turn in turns])
        return bank / np.linalg.norm(bank, axis=(1, 2), keepdims=True)

    def respond(self, image: Array, rows: Array, columns: Array) -> Array:
        """The bank's best response at the given cells only, which is what makes it quick."""
        height, width = self.kernel.shape
        padded = np.pad(image, ((height // 2,) * 2, (width // 2,) * 2))
        patches = sliding_window_view(padded, (height, width))[rows, columns]
        responses = self.bank.reshape(len(ANGLES), -1) @ patches.reshape(-1, height * width).T
        return responses.max(axis=0).reshape(patches.shape[:-2])

    def save(self, path: Path) -> None:
        kernel = self.kernel.astype(float).round(5).tolist()
        path.write_text(json.dumps({"format": FORMAT_VERSION, "kernel": kernel}) + "\n")

    @classmethod
    def load(cls, path: Path | str | None = None) -> SurfaceFilter:
        with stored_json(Path(path or DEFAULT_FILTER), "surface filter", FORMAT_VERSION) as fields:
            kernel = np.array(fields["kernel"], np.float32)
            if kernel.shape != (2 * _HALF_HEIGHT + 1, 2 * _HALF_WIDTH + 1):
                raise ValueError(f"its kernel has the shape {kernel.shape}")
            if not (np.isfinite(kernel).all() and kernel.any()):
                raise ValueError("its kernel is empty or not finite")
            return cls(kernel)


def _level_patches(view: View, surface: Array) -> Iterable[Array]:
    """Patches centred on the surface and turned so that it is level."""
    inside = cv2.erode((view.coarse > 0).view(np.uint8), np.ones((9, 9), np.uint8), borderValue=0)
    for x in np.arange(surface[0, 0] + 6, surface[-1, 0] - 6, 5) if len(surface) else ():
        left, y, right = np.interp((x - 6, x, x + 6), *surface.T)
        angle = np.degrees(np.arctan2(right - left, 12))
        on_sector = 0 <= x < inside.shape[1] and 0 <= y < len(inside) and inside[int(y), int(x)]
        if on_sector and abs(angle) <= max(ANGLES):
            turn = cv2.getRotationMatrix2D((x, y), angle, 1)
            turn[:, 2] += _PATCH // 2 - np.array([x, y])
            yield cv2.warpAffine(view.normalised, turn, (_PATCH, _PATCH))
