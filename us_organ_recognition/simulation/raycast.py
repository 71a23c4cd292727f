"""Walk each scan line through a body. Compiled, since it visits 50,000 samples a frame."""

from __future__ import annotations

import numpy as np
from numba import njit

from us_organ_recognition.results import Array
from us_organ_recognition.simulation.tissues import Tissue

_FAT, _WALL, _CARTILAGE, _BONE = map(int, (Tissue.FAT, Tissue.WALL, Tissue.CARTILAGE, Tissue.BONE))
_REACH_MM = 13.0  # the gap that soft skin and gel close under a pressed probe
NOISE_SIDE = 64


@njit(cache=True, fastmath=True, inline="always")
def _corner_weight(corner: int, u: float, v: float, w: float) -> float:
    return (
        (u if corner & 4 else 1 - u) * (v if corner & 2 else 1 - v) * (w if corner & 1 else 1 - w)
    )


@njit(cache=True, fastmath=True, inline="always")
def _cell(grid: Array, x: float, y: float, z: float) -> tuple[int, int, int, float, float, float]:
    x = min(max(x, 0.0), grid.shape[0] - 1.001)
    y = min(max(y, 0.0), grid.shape[1] - 1.001)
    z = min(max(z, 0.0), grid.shape[2] - 1.001)
    i, j, k = int(x), int(y), int(z)
    return i, j, k, x - i, y - j, z - k


@njit(cache=True, fastmath=True)
def _blend(grid: Array, x: float, y: float, z: float) -> float:
    i, j, k, u, v, w = _cell(grid, x, y, z)
    total = 0.0
    for c in range(8):
        total += _corner_weight(c, u, v, w) * grid[i + (c >> 2), j + (c >> 1 & 1), k + (c & 1)]
    return total


@njit(cache=True, fastmath=True)
def _noise(table: Array, x: float, y: float, z: float) -> float:
    side = NOISE_SIDE
    return _blend(
        table, x - side * np.floor(x / side), y - side * np.floor(y / side),
        z - side * np.floor(z / side),
    )  # fmt: skip


@njit(cache=True, fastmath=True)
def _tissue(grid: Array, x: float, y: float, z: float, votes: Array) -> int:
    """The tissue with most weight among eight voxels, which hides the grid's steps."""
    i, j, k, u, v, w = _cell(grid, x, y, z)
    best = grid[i, j, k]
    for c in range(8):
        tissue = grid[i + (c >> 2), j + (c >> 1 & 1), k + (c & 1)]
        votes[tissue] += _corner_weight(c, u, v, w)
        if votes[tissue] > votes[best]:
            best = tissue
    for c in range(8):
        votes[grid[i + (c >> 2), j + (c >> 1 & 1), k + (c & 1)]] = 0
    return int(best)


@njit(cache=True, fastmath=True, nogil=True)
def cast_rays(
    grid: Array,
    depth: Array,
    depth_step: int,
    voxel_mm: float,
    wall_mm: float,
    nodule_mm: float,
    starts: Array,
    directions: Array,
    inward: Array,
    ranges: Array,
    breath: Array,
    noise: Array,
    scatterers: Array,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """Sample a body along rays, given in mm from the grid's origin.

    `inward` is the skin's normal under the probe. `breath` is how far each slice's soft organs have
    moved toward the feet. Returns the tissue, depth below the skin, two textures and a complex
    scatterer per sample, and each line's coupling.
    """
    shape = (len(starts), len(ranges))
    tissues = np.zeros(shape, np.uint8)
    below_skin = np.zeros(shape, np.float32)
    mottling = np.zeros(shape, np.float32)
    sheets = np.zeros(shape, np.float32)
    speckle = np.zeros((shape[0], shape[1], 2), np.float32)
    coupling = np.zeros(shape[0], np.float32)
    votes = np.zeros(256, np.float32)
    per_voxel, per_depth = 1 / voxel_mm, 1 / (voxel_mm * depth_step)
    pressed = np.exp(-ranges / 45)
    least_depth = 1.8 * wall_mm * np.tanh(ranges / (2 * wall_mm))
    nx, ny, nz = inward
    for line in range(shape[0]):
        sx, sy, sz = starts[line]
        dx, dy, dz = directions[line]
        gap = -_blend(depth, sx * per_depth, sy * per_depth, sz * per_depth)
        reach = _REACH_MM * (0.25 + 0.75 * abs(2 * line / (shape[0] - 1) - 1)) * 2
        coupling[line] = min(max((reach - gap) / 3, 0.0), 1.0)
        for sample in range(shape[1]):
            # The skin takes the probe's shape; deeper tissue gives way less.
            along = ranges[sample] + gap * pressed[sample]
            x, y, z = sx + dx * along, sy + dy * along, sz + dz * along
            under = _blend(depth, x * per_depth, y * per_depth, z * per_depth)
            # It also folds up beside a tilted probe, so slanting lines stay in the body.
            shallow = least_depth[sample] - under
            if shallow > 0:
                x, y, z = x + nx * shallow, y + ny * shallow, z + nz * shallow
                under = _blend(depth, x * per_depth, y * per_depth, z * per_depth)
            if nodule_mm > 0:
                # The wall's inner lining lies on the liver and takes the shape of its nodules.
                u, v, w = x - nx * under, y - ny * under, z - nz * under
                bump = min(abs(_noise(noise, u * 0.3, v * 0.3, w * 0.3)), 1.0) - 0.6
                bump *= nodule_mm * np.exp(-0.5 * (max(wall_mm - 1 - under, 0.0) / 2.5) ** 2)
                x, y, z, under = x + nx * bump, y + ny * bump, z + nz * bump, under + bump
            i, j, k, _, _, _ = _cell(grid, x * per_voxel, y * per_voxel, z * per_voxel)
            rigid = grid[i, j, k] == _BONE or grid[i, j, k] == _CARTILAGE or under < wall_mm
            if not rigid:
                z += breath[k]
            tissue = _tissue(grid, x * per_voxel, y * per_voxel, z * per_voxel, votes)
            if tissue == _FAT and under < wall_mm:
                tissue = _WALL
            elif not rigid and (
                tissue == _WALL or (breath[k] != 0 and tissue in (_BONE, _CARTILAGE))
            ):
                tissue = _FAT
            tissues[line, sample] = tissue
            below_skin[line, sample] = under
            coarse = _noise(noise, x * 0.16, y * 0.16, z * 0.16)
            mottling[line, sample] = 0.7 * coarse + 0.7 * _noise(
                noise, y * 0.55, z * 0.55, x * 0.55
            )
            # Fibres and fascia run along the skin: slow across it, quick with depth.
            layered = under * (0.9 if tissue == _WALL else 0.22)
            slow = 0.07 if tissue == _WALL else 0.13
            sheets[line, sample] = _noise(noise, z * slow + layered, x * slow, y * slow + layered)
            cell = int(x * 2.5) * 73856093 ^ int(y * 2.5) * 19349663 ^ int(z * 2.5) * 83492791
            pick = (cell ^ cell >> 15) & (len(scatterers) - 1)
            speckle[line, sample, 0] = scatterers[pick, 0]
            speckle[line, sample, 1] = scatterers[pick, 1]
    return tissues, below_skin, mottling, sheets, speckle, coupling
