"""A made-up trunk, so that simulation needs no data files.

Positions are for a typical adult, in mm to the right of, in front of and above the navel's level
on the trunk's axis; each body scales, shifts and warps them.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from us_organ_recognition.results import Array
from us_organ_recognition.simulation.shapes import paint_tube, smooth_noise, window_around
from us_organ_recognition.simulation.tissues import Tissue

_HALF_WIDTH, _HALF_DEPTH, _BOTTOM, _TOP = 138.0, 92.0, -200.0, 270.0
Triple = Sequence[float] | Array


def generate_tissues(
    rng: np.random.Generator, voxel_mm: float, margin_mm: float
) -> tuple[Array, Array]:
    """A grid of whole organs, and the world position of its first voxel."""
    trunk = _Trunk(rng, voxel_mm, margin_mm)
    _paint_bowel(trunk)
    _paint_upper_organs(trunk)
    _paint_kidneys(trunk)
    _paint_pelvis(trunk)
    _paint_vessels_and_back(trunk)
    trunk.grid[~trunk.cavity] = Tissue.FAT
    _paint_ribs(trunk)
    return trunk.grid, trunk.origin


class _Trunk:
    """The grid being painted, in the typical adult's coordinates."""

    def __init__(self, rng: np.random.Generator, voxel_mm: float, margin_mm: float) -> None:
        self.rng = rng
        scale = rng.uniform(0.88, 1.1) * rng.uniform(0.93, 1.07, 3)
        margin = np.array([margin_mm + 8, margin_mm + 8, 0])
        self.origin = scale * (-_HALF_WIDTH, -_HALF_DEPTH, _BOTTOM) - margin
        size = scale * (2 * _HALF_WIDTH, 2 * _HALF_DEPTH, _TOP - _BOTTOM) + 2 * margin
        self.grid = np.zeros(np.ceil(size / voxel_mm).astype(int), np.uint8)
        self.step = voxel_mm / scale
        self.low = self.origin / scale
        x, y, z = self.axes(tuple(slice(0, side) for side in self.grid.shape))
        taper = np.interp(z, (_BOTTOM, -90, 20, 130, _TOP), (0.72, 0.86, 0.94, 1, 0.93))
        section = np.abs(x / _HALF_WIDTH) ** 2.4 + np.abs(y / _HALF_DEPTH) ** 2.4
        self.cavity = section < taper**2.4

    def axes(self, window: tuple[slice, ...]) -> list[Array]:
        return [
            (index * step + low).astype(np.float32)
            for index, step, low in zip(np.ogrid[window], self.step, self.low, strict=True)
        ]

    def voxels(self, points: Triple | Sequence[Triple]) -> Array:
        return np.asarray((np.array(points, float) - self.low) / self.step)

    def near(self, point: Triple, spread: float) -> Array:
        return np.asarray(point + self.rng.uniform(-spread, spread, 3))

    def blob(
        self,
        tissue: Tissue,
        centre: Triple,
        radii: Triple,
        degrees: Triple = (0, 0, 0),
        over: Sequence[Tissue] | None = None,
        power: float = 2.0,
        rim: float = 0.0,
    ) -> None:
        """Paint a lumpy ellipsoid, inside a rim of fat that many mm thick."""
        turn = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
        reach = 1.15 * np.linalg.norm(turn * radii, axis=1) + rim
        middle = np.asarray(centre)
        window = window_around(
            self.voxels(middle - reach), self.voxels(middle + reach), self.grid.shape
        )
        offsets = [axis - at for axis, at in zip(self.axes(window), centre, strict=True)]
        part = self.grid[window]
        size = np.zeros(part.shape, np.float32)
        for way in (turn / radii).T.astype(np.float32):
            size += np.abs(offsets[0] * way[0] + offsets[1] * way[1] + offsets[2] * way[2]) ** power
        wavelength = float(np.mean(radii) * 0.8 / self.step[0])
        size = size ** (1 / power) + 0.04 * smooth_noise(part.shape, wavelength, self.rng)
        free = np.isin(part, over) if over else True
        part[(size < 1 + rim / min(radii)) & free] = Tissue.FAT
        part[(size < 1) & free] = tissue

    def tube(
        self,
        tissue: Tissue,
        path: Sequence[Triple] | Array,
        radii: float | Triple,
        over: Sequence[Tissue] | None = None,
    ) -> None:
        widths = np.broadcast_to(radii, len(path)) / self.step.mean()
        paint_tube(self.grid, self.voxels(path), widths, tissue, over)


def _paint_bowel(trunk: _Trunk) -> None:
    rng = trunk.rng
    for _ in range(60):
        start = rng.uniform((-105, -10, -140), (100, 80, 70))
        path = start + np.cumsum(rng.normal(size=(4, 3)) * (20, 8, 16), axis=0)
        radius = rng.uniform(8, 13)
        trunk.tube(Tissue.FAT, path, radius + 2.5)
        trunk.tube(Tissue.BOWEL_WALL, path, radius)
    colon = [(85, 20, -90), (105, 10, -20), (90, 35, 45), (30, 68, 30), (-50, 65, 45)]
    colon += [(-105, 20, 90), (-112, -10, 10), (-90, 10, -90)]
    course = [trunk.near(point, 8) for point in colon]
    trunk.tube(Tissue.FAT, course, 22)
    trunk.tube(Tissue.BOWEL_WALL, course, rng.uniform(13, 20, len(colon)))


def _paint_upper_organs(trunk: _Trunk) -> None:
    rng = trunk.rng
    lift = np.array([0, 0, rng.uniform(-15, 15)])
    # The lungs fill the chest, less a dome on each side that liver and spleen rise into.
    trunk.blob(Tissue.LUNG, lift + (0, -25, 270), (200, 170, 135), power=3)
    right_dome, left_dome = lift + (58, 8, 118), lift + (-62, 0, 108)
    trunk.blob(Tissue.FAT, left_dome, (80, 90, 90), over=[Tissue.LUNG])
    trunk.blob(Tissue.MUSCLE, lift + (-18, 42, 225), (58, 48, 45))
    trunk.blob(Tissue.BLOOD, lift + (-18, 42, 225), (44, 34, 32))

    size = rng.uniform(0.9, 1.12)
    trunk.blob(Tissue.LIVER, right_dome + (8, 0, 6), np.array([82, 92, 84]) * size)
    left_lobe = np.array([rng.uniform(60, 90), 34, 46]) * size
    trunk.blob(Tissue.LIVER, lift + (0, 60, 142), left_lobe, (25, 10, 0))
    # The liver's underside faces down, back and to the left, which leaves a sharp lower edge.
    underside = trunk.near(lift + (8, -28, 22), 8)
    trunk.blob(Tissue.FAT, underside, (112, 105, 92), over=[Tissue.LIVER])

    size = rng.uniform(0.85, 1.3)
    spleen = trunk.near(lift + (-100, -38, 138), 7)
    soft = [Tissue.FAT, Tissue.BOWEL_WALL, Tissue.LUNG]
    tilt = trunk.near((25, 10, 25), 10)
    trunk.blob(Tissue.SPLEEN, spleen, np.array([34, 46, 56]) * size, tilt, over=soft)
    hilum = spleen + np.array([36, 18, -20]) * size
    trunk.blob(Tissue.FAT, hilum, np.array([32, 36, 42]) * size, over=[Tissue.SPLEEN])
    trunk.tube(Tissue.BLOOD, [(spleen + hilum) / 2, hilum, lift + (0, 18, 85)], (2.5, 3.5, 4.5))
    stomach = [trunk.near(lift + p, 6) for p in ((-55, 5, 155), (-62, 42, 115), (-5, 62, 75))]
    trunk.tube(Tissue.BOWEL_WALL, stomach, (28, 27, 14), [Tissue.FAT])
    trunk.tube(Tissue.GLAND, lift + [(25, 25, 65), (0, 34, 88), (-60, 0, 105)], 11, [Tissue.FAT])

    neck = trunk.near(lift + (48, 22, 104), 7)
    fundus = trunk.near(lift + (76, 62, 68), 11)
    path = [neck, trunk.near((neck + fundus) / 2, 5), fundus]
    radii = np.array([6, 13, 14]) * rng.uniform(0.75, 1.45)
    trunk.tube(Tissue.FAT, path, radii + 1.8)
    trunk.tube(Tissue.BILE, path, radii)


def _paint_kidneys(trunk: _Trunk) -> None:
    for side, height in ((1, 48), (-1, 62)):
        centre = trunk.near((side * 76, -40, height), 9)
        radii = np.array([28, 23, 54]) * trunk.rng.uniform(0.88, 1.12, 3)
        tilt = trunk.near((14, -side * 14, -side * 30), 9)
        trunk.blob(Tissue.RENAL_CORTEX, centre, radii, tilt, power=2.2, rim=trunk.rng.uniform(1, 5))


def _paint_pelvis(trunk: _Trunk) -> None:
    rng = trunk.rng
    radii = np.array([42, 36, 38]) * rng.uniform(0.65, 1.25) * rng.uniform(0.85, 1.15, 3)
    centre = trunk.near((0, 70 - radii[1], -172 + radii[2]), 5)
    trunk.blob(
        Tissue.URINE, centre, radii, (rng.uniform(-30, 5), 0, 0), None, rng.uniform(2, 3.4), 3
    )
    gland = np.array([22, 17, 24]) * rng.uniform(0.8, 1.4)  # prostate or uterus
    behind = centre - (0, radii[1] + 0.6 * gland[1], rng.uniform(0, 25))
    trunk.blob(Tissue.GLAND, behind, gland, rim=2)
    trunk.tube(Tissue.BOWEL_WALL, [(0, -45, -195), (0, -48, -120)], 15, [Tissue.FAT])
    for side in (1, -1):
        ring = [(0, 60, -186), (side * 55, 42, -186), (side * 84, 0, -160), (side * 92, -25, -90)]
        trunk.tube(Tissue.BONE, ring, (10, 9, 18, 16))


def _paint_vessels_and_back(trunk: _Trunk) -> None:
    for side in (1, -1):
        psoas = [(side * 26, -38, 90), (side * 40, -22, -30), (side * 68, 20, -170)]
        trunk.tube(Tissue.MUSCLE, psoas, (7, 18, 14), [Tissue.FAT, Tissue.BOWEL_WALL])
        trunk.tube(Tissue.MUSCLE, [(side * 34, -74, -100), (side * 30, -76, 260)], 21)
        trunk.tube(Tissue.BLOOD, [(0, 4, -15), (side * 58, 14, -130)], 5.5)
    trunk.tube(Tissue.BLOOD, [(-6, 4, -15), (-12, -4, 110), (-18, -25, 260)], (8, 10, 12))
    trunk.tube(Tissue.BLOOD, [(16, -2, -15), (24, -2, 110), (22, 4, 215)], (8, 10, 11))
    spine = [(0, -68, -180), (0, -28, -40), (0, -36, 90), (0, -55, 265)]
    trunk.tube(Tissue.BONE, spine, (14, 21, 19, 16))


def _paint_ribs(trunk: _Trunk) -> None:
    spacing, radius = trunk.rng.uniform(27, 32), trunk.rng.uniform(4.2, 5.5)
    for rib, end in enumerate((75, 105, 125, 140, 155, 168, 175, 178)):
        angles = np.radians(np.linspace(12, end, 14))
        sin, cos = np.sin(angles), np.cos(angles)
        reach = (np.abs(sin) ** 2.4 + np.abs(cos) ** 2.4) ** (-1 / 2.4)
        z = 112 + rib * spacing - np.interp(np.degrees(angles), (0, 135, 180), (0, 88, 45))
        for side in (1, -1):
            x, y = side * (_HALF_WIDTH + 3) * reach * sin, -(_HALF_DEPTH + 3) * reach * cos
            path = np.column_stack([x, y, z])
            bony = int(np.searchsorted(angles, np.radians(135)))
            trunk.tube(Tissue.CARTILAGE, path[bony - 1 :], radius)
            trunk.tube(Tissue.BONE, path[:bony], radius)
