"""B-mode frames of a simulated body. A model of how they look, not of wave physics."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy import ndimage

from us_organ_recognition.results import Array
from us_organ_recognition.simulation import tissues as acoustics
from us_organ_recognition.simulation.anatomy import SKIN_STEP, VOXEL_MM, Anatomy
from us_organ_recognition.simulation.raycast import NOISE_SIDE, cast_rays
from us_organ_recognition.simulation.scanner import LINES, SAMPLES, Scanner
from us_organ_recognition.simulation.shapes import smooth_noise
from us_organ_recognition.simulation.tissues import Tissue

_BREATH_SECONDS = 4.0
_VISIBLE_DB = -17.0
_NEPERS_PER_DB = np.float32(np.log(10) / 20)


@dataclass(frozen=True, eq=False)
class SimulatedFrame:
    """All arrays have the shape (height, width), less `coupling`: 0 to 1 per scan line."""

    pixels: Array
    organs: Array  # each pixel's place in ORGANS counted from 1, or 0; shadowed or not
    visible: Array  # True where enough sound arrives to show the tissue
    coupling: Array


class Renderer:
    def __init__(
        self, anatomy: Anatomy, scanner: Scanner, seed: int = 0, breathing_mm: float = 12.0
    ) -> None:
        self.anatomy, self.scanner = anatomy, scanner
        self._rng = rng = np.random.default_rng(seed)
        self._ranges = np.linspace(0, scanner.depth_mm, SAMPLES, dtype=np.float32)
        self._tissue = acoustics.Acoustics.varied(rng, scanner.contrast)
        if anatomy.is_phantom:
            self._tissue = acoustics.Acoustics.moulded(rng)
        self._fat_share = rng.uniform(0.3, 0.6)
        self._veil = float(rng.uniform(0, 6) * 10 ** (scanner.clutter_db / 20))
        self._ring_mm = rng.uniform(1.8, 4.0)
        uneven = smooth_noise((LINES, SAMPLES), 45, rng) * 1.6  # sliders, gel, element wear
        edges = rng.uniform(2, 10) * np.linspace(-1, 1, LINES)[:, None] ** 4
        self._gain_db = (scanner.gain_db + uneven - edges).astype(np.float32)
        self._breath_mm = breathing_mm * _breath_profile(anatomy)

    def breath_mm(self, seconds: float) -> Array:
        """How far each slice's organs have moved toward the feet."""
        return np.asarray(self._breath_mm * np.sin(np.pi * seconds / _BREATH_SECONDS) ** 2)

    def render(self, pose: Array, seconds: float = 0.0) -> SimulatedFrame:
        """The frame at a 4x4 probe pose in the anatomy's world, at a time in the breathing."""
        lines, tissues, arriving_db, coupling = self._scan(pose, seconds)
        truth = acoustics.ORGAN_NUMBER[tissues] | (arriving_db > _VISIBLE_DB).view(np.uint8) << 7
        truth = cv2.remap(truth, *self.scanner.scan_conversion, cv2.INTER_NEAREST)
        return SimulatedFrame(self._converted(lines), truth & 127, truth > 127, coupling)

    def picture(self, pose: Array, seconds: float = 0.0) -> Array:
        """Only that frame's pixels."""
        return self._converted(self._scan(pose, seconds)[0])

    def _converted(self, lines: Array) -> Array:
        return cv2.remap(lines, *self.scanner.scan_conversion, cv2.INTER_LINEAR)

    def _scan(self, pose: Array, seconds: float) -> tuple[Array, Array, Array, Array]:
        anatomy, (starts, directions) = self.anatomy, self.scanner.rays
        plane = pose[:3, [0, 2]].T
        tissues, below_skin, mottling, sheets, speckle, coupling = cast_rays(
            anatomy.tissues,
            anatomy.depth,
            SKIN_STEP,
            VOXEL_MM,
            anatomy.wall_mm,
            anatomy.nodule_mm,
            starts @ plane + pose[:3, 3] - anatomy.origin,
            directions @ plane,
            anatomy.skin_over(pose[:3, 3])[1],
            self._ranges,
            self.breath_mm(seconds),
            *_textures(),
        )
        arriving_db = self._arriving_db(tissues, coupling)
        echo = self._echo(tissues, below_skin, mottling, sheets)
        # The wall's lining is a mirror: a thin line without speckle.
        lining = 4.5 * np.exp(-(((below_skin - anatomy.wall_mm) / 0.5) ** 2).clip(0, 30))
        lining *= not anatomy.is_phantom
        lines = self._display(
            echo, lining * (tissues != Tissue.BONE), arriving_db, tissues, speckle, coupling
        )
        return lines, tissues, arriving_db, coupling

    def _arriving_db(self, tissues: Array, coupling: Array) -> Array:
        """Round-trip loss less the scanner's depth gain: shadows, and enhancement behind fluid."""
        loss = self._tissue.loss_db_per_cm[tissues] - np.float32(self.scanner.tgc_db_per_cm)
        level = np.cumsum(loss, axis=1) * (-self._ranges[1] / 10)
        passing = np.exp(level.clip(-60, 9) * _NEPERS_PER_DB) * coupling[:, None]
        # A beam is wider than a scan line, so shadows have soft edges.
        return np.asarray(np.log(_blur(passing, 3.6, 0.5) + 1e-4) / _NEPERS_PER_DB)

    def _echo(self, tissues: Array, below_skin: Array, mottling: Array, sheets: Array) -> Array:
        """How strongly each sample reflects, as an amplitude; liver is 1."""
        thin = np.exp(-14 * sheets**2)
        facing = np.abs(cv2.Sobel(sheets, cv2.CV_32F, 1, 0)) / np.float32(self._ranges[1])
        level = self._tissue.echo_db[tissues] + self._tissue.mottling_db[tissues] * mottling
        level += self._tissue.sheets_db[tissues] * (thin * facing.clip(0, 1.4) - 0.25)
        layer = below_skin / np.float32(self.anatomy.wall_mm)
        layer += 0.06 * mottling * (0.9 - layer).clip(0, 0.5)  # the inner lining stays smooth
        fat = self._fat_share
        wall = np.interp(
            layer,
            (0, 0.08, 0.14, fat - 0.07, fat, fat + 0.07, 0.86, 0.96, 1.1),
            (9, 9, -3, -3, 13, -4, -4, 4, 4),
        )
        if not self.anatomy.is_phantom:
            level += (tissues == Tissue.WALL) * (wall.astype(np.float32) + 4.5 * sheets + 4 * thin)
        # Interfaces are brightest where they face the beam.
        impedance = _blur(self._tissue.impedance[tissues], 1.9, 1.1)
        along = np.abs(cv2.Sobel(impedance, cv2.CV_32F, 1, 0, scale=0.25))
        across = np.abs(cv2.Sobel(impedance, cv2.CV_32F, 0, 1, scale=0.2))
        interfaces = 8 * along * along / (along + across + 1e-3) * (1 + 0.2 * mottling).clip(0.2)
        return np.asarray(np.exp(level * _NEPERS_PER_DB) + interfaces, np.float32)

    def _display(
        self,
        echo: Array,
        mirrored: Array,
        arriving_db: Array,
        tissues: Array,
        speckle: Array,
        coupling: Array,
    ) -> Array:
        """Grey values per scan line and sample."""
        scanner, ranges = self.scanner, self._ranges
        arriving = np.exp(arriving_db * _NEPERS_PER_DB)
        echo, mirrored = echo * arriving, _blur((mirrored * arriving) ** 2, 0.8, 0.4)
        # Sound rattles behind gas and lung, so their shadows are grey, unlike a rib's.
        gassy = np.isin(tissues, (Tissue.GAS, Tissue.LUNG)) & (arriving_db > -12)
        behind = np.cumsum(np.maximum.accumulate(gassy, axis=1), axis=1, dtype=np.float32)
        behind *= ranges[1]
        rattle = (behind > 0) * np.exp(-behind / 55) * (0.8 + 0.12 * np.cos(behind / 3))
        # Past the focus the beam widens, and side lobes fill small dark spaces.
        echo += (_blur(echo, 3.2, 1.4) - echo) * (0.2 + ranges / 220).clip(0, 0.9)
        clutter = cv2.blur(echo, (25, 21)) * np.float32(10 ** (scanner.clutter_db / 20))
        # The wall's echoes bounce once more, and veil the fluid just under it.
        clutter += self._veil * np.exp(-ranges / 45) * coupling[:, None]
        echo = np.sqrt(echo**2 + _blur(rattle, 3, 1) ** 2 + clutter**2)
        # The lens rings where it touches air.
        rings = np.cos(np.pi * ranges / self._ring_mm) ** 8 * 5 * np.exp(-ranges / 5)
        echo += (1 - coupling[:, None]) * rings

        across, along = 0.95 * scanner.grain, 0.7 * scanner.grain
        # Pulse and tremor keep live speckle from ever standing quite still.
        fresh = np.roll(speckle, self._rng.integers(1, LINES * SAMPLES) * 2)
        speckle = speckle + np.float32(0.2) * fresh
        field = _blur(speckle * echo[..., None], across, along)
        power = (field[..., 0] ** 2 + field[..., 1] ** 2) * np.float32(2 * np.pi * across * along)
        hiss = np.exp((scanner.noise_db + 0.07 * ranges) * (2 * _NEPERS_PER_DB))
        power += hiss * self._rng.standard_exponential((LINES, SAMPLES), np.float32)
        level = np.log(_blur(power, 0.6, 0.5) + mirrored + 1e-9) / (2 * _NEPERS_PER_DB)
        even = np.log(_blur(echo**2, across, along) + mirrored + hiss) / (2 * _NEPERS_PER_DB) - 1
        level += 0.8 * scanner.smoothing * (even - level)
        grey = 0.5 + (level + self._gain_db) / scanner.dynamic_range_db
        return np.asarray(grey.clip(0, 1) ** scanner.gamma * 255).astype(np.uint8)


def _blur(lines: Array, across: float, along: float) -> Array:
    return cv2.GaussianBlur(lines.astype(np.float32, copy=False), (0, 0), along, sigmaY=across)


def _breath_profile(anatomy: Anatomy) -> Array:
    """The share of the diaphragm's travel in each slice: all at the liver, none in the pelvis."""
    heights = np.arange(anatomy.tissues.shape[2]) * VOXEL_MM
    has_liver = (anatomy.tissues[::8, ::8] == Tissue.LIVER).any(axis=(0, 1))
    liver = heights[has_liver].mean() if has_liver.any() else heights[-1]
    return np.asarray(np.interp(heights, (liver - 240, liver - 50), (0, 1)))


@cache
def _textures() -> tuple[Array, Array]:
    """A smooth noise that tiles, and a table of scatterers."""
    rng = np.random.default_rng(0)
    noise = ndimage.gaussian_filter(rng.standard_normal((NOISE_SIDE,) * 3), 0.9, mode="wrap")
    noise = np.pad(noise / noise.std(), (0, 1), mode="wrap").astype(np.float32)
    return noise, rng.standard_normal((1 << 16, 2), np.float32)
