"""Training examples: a sector crop, the labels that are right for it, and where its organs lie."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from us_organ_recognition.imaging.readers.pictures import read_picture
from us_organ_recognition.imaging.sector import Sector, find_sector, resize
from us_organ_recognition.recognition.dataset import LabelledPicture
from us_organ_recognition.recognition.prominence import prominence
from us_organ_recognition.results import UNKNOWN, Array, InputError

CROP_SIZE = 160
REGION_SIZE = 64

# Organs that are often in view, unmarked, beside a labelled one.
_BESIDE = {
    "bladder": {"bowel"},
    "gallbladder": {"liver", "bowel"},
    "kidney": {"liver", "spleen", "bowel"},
    "liver": {"bowel"},
    "spleen": {"kidney", "bowel"},
}


@dataclass(frozen=True, eq=False)
class Example:
    id: str
    source: str
    group: str
    crop: Array  # 8-bit grey, square; 0 outside the sector
    labels: tuple[str, ...]  # any is right, and the first is the best; may hold UNKNOWN
    outlined: Mapping[str, Array] = field(default_factory=dict)  # 0 to 255, over the crop
    boxed: Mapping[str, Array] = field(default_factory=dict)  # 255 in a box's ellipse, 128 around
    unmarked: frozenset[str] = frozenset()  # organs that may be in view though nothing says so

    @property
    def organs(self) -> set[str]:
        return {*self.labels, *self.outlined, *self.boxed} - {UNKNOWN}


def whole_frame_example(picture: LabelledPicture, size: int) -> Example:
    """The frame resized as it is, as the paper takes it."""
    labels = picture.labels or sector_example(picture).labels
    crop = resize(read_picture(picture.path), size, size)
    return Example(picture.id, picture.source, picture.group, crop, labels)


def sector_example(picture: LabelledPicture) -> Example:
    pixels = read_picture(picture.path)
    outlined: dict[str, Array] = {}
    if picture.mask:
        mask = read_picture(picture.mask)
        if mask.shape != pixels.shape:
            raise InputError(f"{picture.mask}: the mask and its picture differ in size")
        for organ in set(picture.mask_labels.values()):
            values = [value for value, name in picture.mask_labels.items() if name == organ]
            outlined[organ] = np.isin(mask, values).astype(np.uint8) * 255
    boxed: dict[str, Array] = {}
    height, width = pixels.shape
    for organ, corners in picture.boxes:
        x0, y0, x1, y1 = (round(v) for v in np.multiply(corners, (width, height, width, height)))
        region = boxed.setdefault(organ, np.zeros_like(pixels))
        region[y0:y1, x0:x1] |= 128
        middle, axes = ((x0 + x1) / 2, (y0 + y1) / 2), (0.85 * (x1 - x0), 0.85 * (y1 - y0))
        cv2.ellipse(region, (middle, axes, 0), (255,), cv2.FILLED)
    marked = {*picture.labels, *outlined, *boxed}
    unmarked = set().union(*(_BESIDE.get(organ, ()) for organ in marked)) - marked
    if "liver" in marked:
        unmarked.discard("spleen")
    return example_of(
        pixels, picture.id, picture.source, picture.group, picture.labels, outlined, boxed, unmarked
    )


def example_of(
    pixels: Array,
    id: str,
    source: str,
    group: str,
    labels: Sequence[str],
    outlined: Mapping[str, Array] | None = None,
    boxed: Mapping[str, Array] | None = None,
    unmarked: set[str] | None = None,
) -> Example:
    """Crop a frame and its regions. Without `labels`, the regions' sizes decide them."""
    sector = find_sector(pixels) or Sector.whole(pixels.shape)
    inside = sector.mask(REGION_SIZE, REGION_SIZE)

    def cropped(regions: Mapping[str, Array] | None) -> dict[str, Array]:
        small = {
            organ: resize(region[sector.box.slices], REGION_SIZE, REGION_SIZE) & inside
            for organ, region in (regions or {}).items()
        }
        return {organ: region for organ, region in small.items() if (region > 192).any()}

    outlined, boxed = cropped(outlined), cropped(boxed)
    return Example(
        id,
        source,
        group,
        sector.crop(pixels, CROP_SIZE, CROP_SIZE),
        tuple(labels) or _labels_by_prominence(boxed | outlined, inside > 0),
        outlined,
        boxed,
        frozenset(unmarked or ()),
    )


def _labels_by_prominence(regions: Mapping[str, Array], inside: Array) -> tuple[str, ...]:
    marked = np.reshape([region > 192 for region in regions.values()], (-1, *inside.shape))
    values = dict(zip(regions, prominence(list(regions), marked, inside), strict=True))
    ranked = sorted(values, key=lambda organ: -values[organ])
    if not ranked or values[ranked[0]] < 0.2:
        return (UNKNOWN, *ranked)
    return tuple(organ for organ in ranked if values[organ] >= 0.6 * values[ranked[0]])


def split_by_group(
    examples: Sequence[Example], share: float, seed: int
) -> tuple[list[Example], list[Example]]:
    """Training and validation examples. A group stays whole, and every label stays in training."""
    groups: dict[str, list[Example]] = {}
    for example in examples:
        groups.setdefault(example.group or example.id, []).append(example)
    kinds = np.array([f"{example.source}/{example.labels[0]}" for example in examples])
    totals = dict(zip(*np.unique(kinds, return_counts=True), strict=True))
    held = dict.fromkeys(totals, 0)
    training: list[Example] = []
    validation: list[Example] = []
    for name in np.random.default_rng(seed).permutation(sorted(groups)):
        own = [f"{example.source}/{example.labels[0]}" for example in groups[name]]
        wanted = np.mean([held[kind] < share * totals[kind] for kind in own]) > 0.5
        if wanted and all(held[kind] + own.count(kind) < totals[kind] for kind in set(own)):
            validation += groups[name]
            for kind in own:
                held[kind] += 1
        else:
            training += groups[name]
    if not validation:
        raise InputError("too few pictures or groups to set some aside; each label needs two")
    return training, validation
