"""A body to scan: tissues on a grid, under a skin. World axes are right, anterior, superior, mm."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import nibabel
import numpy as np
from scipy import ndimage

from us_organ_recognition.guidance.geometry import direction
from us_organ_recognition.results import ORGANS, Array, InputError
from us_organ_recognition.simulation.details import add_details
from us_organ_recognition.simulation.generated import generate_tissues
from us_organ_recognition.simulation.shapes import window_of
from us_organ_recognition.simulation.tissues import (
    FROM_TOTALSEGMENTATOR,
    IN_PHANTOM,
    ORGAN_NUMBER,
    Tissue,
)

VOXEL_MM = 2.0
SKIN_STEP = 2  # voxels per sample of the skin's depth field
_MARGIN_MM = 48.0  # room around the labels for the wall and the air above it
_STENCIL = np.vstack([np.zeros(3), np.eye(3), -np.eye(3)]) * VOXEL_MM * SKIN_STEP
_MAX_EXTENT_MM = 2200.0
_MAX_VOXELS = 600_000_000


@dataclass(frozen=True, eq=False)
class Anatomy:
    tissues: Array  # (x, y, z) of Tissue
    origin: Array  # world position of voxel 0, 0, 0
    depth: Array  # mm below the skin, negative in air, at every SKIN_STEP-th voxel
    wall_mm: float
    nodule_mm: float = 0.0  # height of cirrhotic nodules; they bend all that lies under the wall
    is_phantom: bool = False

    @classmethod
    def generate(cls, seed: int) -> Anatomy:
        """A made-up body; its size and the shape and place of its organs vary with the seed."""
        rng = np.random.default_rng(seed)
        return cls._dressed(*generate_tissues(rng, VOXEL_MM, _MARGIN_MM), rng)

    @classmethod
    def load(cls, path: Path | str, seed: int = 0) -> Anatomy:
        """The body in a NIfTI volume of TotalSegmentator ids. The seed varies wall and vessels."""
        try:
            volume: Any = nibabel.squeeze_image(nibabel.load(path))
            if len(volume.shape) != 3 or np.prod(volume.shape) > _MAX_VOXELS:
                raise ValueError(f"expected 3 axes and at most {_MAX_VOXELS} voxels")
            labels = np.asanyarray(volume.dataobj)
        except (OSError, EOFError, ValueError, nibabel.filebasedimages.ImageFileError) as error:
            raise InputError(f"{path}: not a readable NIfTI label volume: {error}") from error
        return cls.from_labels(labels, volume.affine, seed)

    @classmethod
    def from_labels(cls, labels: Array, affine: Array, seed: int = 0) -> Anatomy:
        if not (labels.min() >= 0 and labels.max() <= 255):
            raise InputError("the volume holds values outside 0 to 255, so they are not label ids")
        tissues = FROM_TOTALSEGMENTATOR[labels.astype(np.uint8)]
        if not ORGAN_NUMBER[tissues].any():
            raise InputError(f"the volume has no TotalSegmentator id of {', '.join(ORGANS)}")
        filled = np.argwhere(tissues[::2, ::2, ::2]) * 2 @ affine[:3, :3].T + affine[:3, 3]
        if not len(filled) or np.ptp(filled, axis=0).max() > _MAX_EXTENT_MM:
            raise InputError("the volume is not the size of a body; is its spacing in mm?")
        margin = np.array([_MARGIN_MM, _MARGIN_MM, 4.0])
        origin = filled.min(axis=0) - margin
        shape = np.ceil((filled.max(axis=0) + margin - origin) / VOXEL_MM).astype(int)
        grid_to_world = nibabel.affines.from_matvec(np.eye(3) * VOXEL_MM, origin)
        grid = ndimage.affine_transform(
            tissues, np.linalg.inv(affine) @ grid_to_world, output_shape=tuple(shape), order=0
        )
        return cls._dressed(_smoothed(grid), origin, np.random.default_rng(seed))

    @classmethod
    def _dressed(cls, tissues: Array, origin: Array, rng: np.random.Generator) -> Anatomy:
        wall_mm = float(rng.uniform(14, 32))
        # Ribs lie in the wall, so less of it covers them than covers soft organs.
        coarse = tissues[::SKIN_STEP, ::SKIN_STEP, ::SKIN_STEP]
        bony = np.isin(coarse, (Tissue.BONE, Tissue.CARTILAGE))
        depth = _skin_depth([(bony, wall_mm - 7), ((coarse > 0) & ~bony, wall_mm)])
        under_skin = depth < wall_mm + 2
        for axis in range(3):
            under_skin = under_skin.repeat(SKIN_STEP, axis)
        x, y, z = tissues.shape
        add_details(tissues, VOXEL_MM, rng)
        tissues[under_skin[:x, :y, :z] & (tissues == Tissue.FAT)] = Tissue.WALL
        return cls(np.ascontiguousarray(tissues), origin.astype(np.float64), depth, wall_mm)

    def as_phantom(self) -> Anatomy:
        """The same organs cast in plastic, with ribs and lungs but no vessels, bowel or fat."""
        return replace(self, tissues=IN_PHANTOM[self.tissues], is_phantom=True)

    def without(self, organs: Collection[str]) -> Anatomy:
        is_gone = np.isin(ORGAN_NUMBER, [ORGANS.index(organ) + 1 for organ in organs])
        kept = np.where(is_gone, Tissue.FAT, np.arange(len(Tissue))).astype(np.uint8)
        return replace(self, tissues=kept[self.tissues])

    @property
    def extent_mm(self) -> Array:
        return (np.array(self.tissues.shape) - 1) * VOXEL_MM

    def organ_points(self, organ: str) -> Array:
        """World positions that fill an organ, shape (points, 3); none if the body lacks it."""
        inside = ORGAN_NUMBER[self.tissues[::2, ::2, ::2]] == ORGANS.index(organ) + 1
        return np.asarray(np.argwhere(inside) * 2 * VOXEL_MM + self.origin)

    def depth_at(self, points: Array) -> Array:
        """Millimetres below the skin of world positions, shape (points, 3)."""
        cells = (points - self.origin) / (VOXEL_MM * SKIN_STEP)
        return np.asarray(ndimage.map_coordinates(self.depth, cells.T, order=1, mode="nearest"))

    def under_skin_at(self, height: float) -> Array:
        """World x and y that fill the body at a z, shape (points, 2)."""
        step = VOXEL_MM * SKIN_STEP
        layer = np.clip(round((height - self.origin[2]) / step), 0, self.depth.shape[2] - 1)
        return np.asarray(np.argwhere(self.depth[:, :, layer] > 0) * step + self.origin[:2])

    def skin_along(self, inside: Array, outward: Array) -> Array:
        """Where a ray from inside the body, along a unit vector, leaves it."""
        points = inside + np.arange(400)[:, None] * outward
        return np.asarray(points[np.argmax(self.depth_at(points) <= 0)])

    def skin_over(self, point: Array) -> tuple[float, Array]:
        """How far a world position is below the skin, and the skin's inward normal there."""
        depths = self.depth_at(point + _STENCIL)
        slope = depths[1:4] - depths[4:]
        return float(depths[0]), direction(slope) if slope.any() else np.array([0.0, -1.0, 0.0])

    def nearest_skin(self, point: Array) -> tuple[Array, Array]:
        """The skin position nearest to a world position, and the inward normal there."""
        for _ in range(6):
            point = np.clip(point, self.origin, self.origin + self.extent_mm)
            depth, inward = self.skin_over(point)
            point = point - depth * inward
        return point, inward


def _smoothed(tissues: Array) -> Array:
    """Round off the steps that a coarse label volume leaves on the organs."""
    for tissue in (Tissue.LIVER, Tissue.SPLEEN, Tissue.RENAL_CORTEX, Tissue.BILE, Tissue.URINE):
        if window := window_of(tissues == tissue, 3):
            part = tissues[window]
            share = ndimage.gaussian_filter((part == tissue).astype(np.float32), 1.3)
            part[part == tissue] = Tissue.FAT
            part[share > 0.44] = tissue
    return tissues


def _skin_depth(parts: list[tuple[Array, float]]) -> Array:
    """Depth below a skin that wraps each slice's parts convexly, with the given cover in mm."""
    step = VOXEL_MM * SKIN_STEP
    shape = parts[0][0].shape
    angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    directions = np.array([np.cos(angles), np.sin(angles)], np.float32)
    extent = np.full((shape[2], len(angles)), -np.inf, np.float32)  # of each slice, each way
    for mask, cover in parts:
        for z in np.flatnonzero(mask.any(axis=(0, 1))):
            hull = cv2.convexHull(np.argwhere(mask[:, :, z]).astype(np.int32))[:, 0]
            extent[z] = np.maximum(extent[z], (hull * step @ directions).max(axis=0) + cover)
    known = np.flatnonzero(np.isfinite(extent[:, 0]))
    extent = np.column_stack([np.interp(range(shape[2]), known, way[known]) for way in extent.T])
    # Skin spans the gaps between ribs and between loops of bowel.
    spanned = ndimage.grey_closing(extent, size=(25, 1), mode="nearest")
    extent = ndimage.gaussian_filter1d(ndimage.maximum_filter1d(spanned, 3, axis=0), 3, axis=0)
    along = np.indices(shape[:2]).transpose(1, 2, 0).astype(np.float32) * step @ directions
    depth = np.stack([(row.astype(np.float32) - along).min(axis=2) for row in extent], axis=2)
    return np.asarray(ndimage.gaussian_filter(depth, 1.0), np.float32)
