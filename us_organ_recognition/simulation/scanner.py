"""A simulated probe's geometry and its scanner's look."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from us_organ_recognition.results import Array

LINES, SAMPLES = 160, 320


@dataclass(frozen=True)
class Scanner:
    width: int = 640
    height: int = 480
    depth_mm: float = 150.0
    face_mm: float = 60.0  # along the array
    curvature_mm: float | None = 55.0  # radius of a convex array; None for a linear one
    gain_db: float = 0.0
    dynamic_range_db: float = 60.0
    gamma: float = 1.4
    tgc_db_per_cm: float = 3.4
    noise_db: float = -34.0
    clutter_db: float = -24.0
    grain: float = 1.0  # size of the speckle
    smoothing: float = 0.5  # speckle reduction, 0 to 1
    contrast: float = 1.0  # between tissues

    @classmethod
    def generate(
        cls, seed: int, linear: bool = False, width: int = 640, height: int = 480
    ) -> Scanner:
        """One of many plausible scanners and settings."""
        uniform = np.random.default_rng(seed).uniform
        curvature = uniform(35, 70)
        return cls(
            width=width,
            height=height,
            depth_mm=uniform(45, 80) if linear else uniform(110, 190),
            face_mm=uniform(38, 55) if linear else curvature * uniform(0.9, 1.3),
            curvature_mm=None if linear else curvature,
            gain_db=uniform(-5, 5),
            dynamic_range_db=uniform(48, 72),
            gamma=uniform(1.1, 1.8),
            tgc_db_per_cm=uniform(2.3, 3.8),
            noise_db=uniform(-42, -26),
            clutter_db=uniform(-30, -14),
            grain=uniform(0.7, 1.5),
            smoothing=uniform(0.0, 0.9),
            contrast=uniform(0.65, 1.25),
        )

    @cached_property
    def rays(self) -> tuple[Array, Array]:
        """Where each scan line starts and which way it runs, as x, z; shapes (LINES, 2)."""
        along = np.linspace(-0.5, 0.5, LINES) * self.face_mm
        if self.curvature_mm is None:
            return np.column_stack([along, 0 * along]), np.tile([0.0, 1.0], (LINES, 1))
        angles = along / self.curvature_mm
        directions = np.column_stack([np.sin(angles), np.cos(angles)])
        return (directions - (0, 1)) * self.curvature_mm, directions

    @cached_property
    def spacing_mm(self) -> float:
        starts, directions = self.rays
        half_width = starts[-1, 0] + directions[-1, 0] * self.depth_mm
        tall = self.depth_mm - starts[0, 1]
        return float(1.04 * max(2 * half_width / self.width, tall / self.height))

    @cached_property
    def face_pixel(self) -> tuple[float, float]:
        """Where the middle of the probe's face is drawn."""
        return (self.width - 1) / 2, 0.02 * self.height - self.rays[0][0, 1] / self.spacing_mm

    @cached_property
    def plane(self) -> tuple[Array, Array]:
        """Each pixel's place in the probe frame, and whether it is in the sector."""
        x, z = self._offsets()
        samples, lines = self.scan_conversion
        inside = (samples >= 0) & (samples <= SAMPLES - 1) & (lines >= 0) & (lines <= LINES - 1)
        return np.dstack([x, 0 * x, z]), inside

    @cached_property
    def scan_conversion(self) -> tuple[Array, Array]:
        """The sample and the scan line under each pixel; shapes (height, width)."""
        x, z = self._offsets()
        if (radius := self.curvature_mm) is not None:
            x, z = np.arctan2(x, z + radius) * radius, np.hypot(x, z + radius) - radius
        samples, lines = z / self.depth_mm * (SAMPLES - 1), (x / self.face_mm + 0.5) * (LINES - 1)
        return samples.astype(np.float32), lines.astype(np.float32)

    def _offsets(self) -> tuple[Array, Array]:
        rows, columns = np.indices((self.height, self.width))
        x, y = self.face_pixel
        return (columns - x) * self.spacing_mm, (rows - y) * self.spacing_mm
