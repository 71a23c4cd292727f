"""What ultrasound shows and a CT label volume lacks: vessels, renal sinus, gas, diaphragm."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from us_organ_recognition.results import Array
from us_organ_recognition.simulation.shapes import paint_tube, smooth_noise, window_of
from us_organ_recognition.simulation.tissues import Tissue


def add_details(tissues: Array, voxel_mm: float, rng: np.random.Generator) -> None:
    """Refine a grid of whole organs in place."""
    _add_diaphragm(tissues)
    _add_liver_vessels(tissues, voxel_mm, rng)
    _fill_kidneys(tissues, voxel_mm, rng)
    _fill_bowel(tissues, voxel_mm, rng)


def _add_diaphragm(tissues: Array) -> None:
    lung = tissues == Tissue.LUNG
    if window := window_of(lung, 3):
        part = tissues[window]
        below = np.roll(ndimage.maximum_filter(lung[window], 3), -1, axis=2)
        part[below & np.isin(part, (Tissue.FAT, Tissue.LIVER, Tissue.SPLEEN))] = Tissue.DIAPHRAGM


def _add_liver_vessels(tissues: Array, voxel_mm: float, rng: np.random.Generator) -> None:
    liver = np.argwhere(tissues[::2, ::2, ::2] == Tissue.LIVER) * 2.0
    if len(liver) < 100:
        return
    centre, size = liver.mean(axis=0), liver.std(axis=0)
    # Portal veins spread from the hilum and have bright walls; hepatic veins meet at the cava.
    for root, walled in (((-0.5, 0.0, -0.6), True), ((-0.6, -0.6, 1.2), False)):
        branches = [(centre + size * root, rng.uniform(4.5, 6.5) / voxel_mm, liver)]
        tubes = []
        while branches:
            start, radius, territory = branches.pop()
            if radius * voxel_mm < 1.6 or len(territory) < 20:
                continue
            spread = territory - territory.mean(axis=0)
            cut = spread @ (spread.std(axis=0) ** 2 * rng.normal(size=3)) > 0
            for half in (territory[cut], territory[~cut]):
                end = start + 0.6 * (half.mean(axis=0) - start)
                bend = (start + end) / 2 + rng.normal(size=3) * 3 / voxel_mm
                tubes.append((np.array([start, bend, end]), radius * np.array([1, 0.88, 0.76])))
                branches.append((end, radius * 0.76, half))
        for path, radii in tubes if walled else []:
            paint_tube(tissues, path, radii + 0.45, Tissue.PORTAL_WALL, [Tissue.LIVER])
        for path, radii in tubes:
            over = [Tissue.LIVER, Tissue.PORTAL_WALL]
            paint_tube(tissues, path, radii - 0.3 * walled, Tissue.HEPATIC_VEIN, over)


def _fill_kidneys(tissues: Array, voxel_mm: float, rng: np.random.Generator) -> None:
    if not (both := window_of(tissues == Tissue.RENAL_CORTEX, 2)):
        return
    kidneys, count = ndimage.label(tissues[both] == Tissue.RENAL_CORTEX)
    for number in range(1, count + 1):
        window = window_of(kidneys == number, 10)
        assert window
        part, kidney = tissues[both][window], kidneys[window] == number
        # CT labels leave the sinus out, as a hollow; closing puts it back.
        near = ndimage.distance_transform_edt(~kidney) * voxel_mm <= 14
        whole = ndimage.distance_transform_edt(np.pad(near, 1))[1:-1, 1:-1, 1:-1] * voxel_mm > 14
        whole = kidney | (whole & np.isin(part, (Tissue.FAT, Tissue.BLOOD)))
        depth = ndimage.distance_transform_edt(whole) * voxel_mm
        lumps = smooth_noise(part.shape, 6 / voxel_mm, rng)
        parenchyma = depth.max() * rng.uniform(0.5, 0.66)
        part[whole & (depth > 0.45 * parenchyma) & (lumps < -0.5)] = Tissue.RENAL_PYRAMID
        part[whole & ((depth + 1.8 * lumps > parenchyma) | ~kidney)] = Tissue.RENAL_SINUS


def _fill_bowel(tissues: Array, voxel_mm: float, rng: np.random.Generator) -> None:
    if window := window_of(tissues == Tissue.BOWEL_WALL, 1):
        part = tissues[window]
        lumen = ndimage.minimum_filter(part == Tissue.BOWEL_WALL, 3)
        bubbles = smooth_noise(part.shape, 20 / voxel_mm, rng)
        bubbles += 0.6 * smooth_noise(part.shape, 5 / voxel_mm, rng)
        part[lumen] = Tissue.CHYME
        part[lumen & (bubbles > rng.uniform(0.1, 1.0))] = Tissue.GAS
