"""The public frames that the benchmarks share."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from us_organ_recognition.imaging.readers.pictures import read_picture
from us_organ_recognition.recognition.dataset import read_folder
from us_organ_recognition.results import Array
from us_organ_recognition.training.default_model import split_aul

DATA = Path(os.environ.get("US_ORGAN_DATA", Path(__file__).resolve().parents[2] / "shared/data"))
VITALE_COLOURS = {
    "liver": (100, 0, 100), "kidney": (255, 255, 0), "gallbladder": (0, 255, 0),
    "spleen": (255, 0, 255), "vessels": (255, 0, 0), "background": (0, 0, 0),
    "pancreas": (0, 0, 255), "adrenals": (0, 255, 255), "bones": (255, 255, 255),
}  # fmt: skip


@dataclass
class Case:
    path: Path
    organs: tuple[str, ...]  # known to be in view

    @cached_property
    def pixels(self) -> Array:
        return read_picture(self.path)


def folder(name: str, label: str | None = None) -> list[Case]:
    return [Case(p.path, p.labels) for p in read_folder(DATA / name, label=label)]


def reserved_aul() -> list[Case]:
    return [Case(p.path, (*{organ for organ, _ in p.boxes}, "liver")) for p in split_aul(DATA)[1]]


def vitale() -> list[tuple[Array, dict[str, Array]]]:
    """Each frame with a true-or-false mask per organ."""
    frames = []
    for path in sorted((DATA / "check/vitale/images").iterdir()):
        rgb = cv2.imread(str(DATA / "check/vitale/masks" / f"{path.stem}.png"))[..., ::-1]
        gaps = np.abs(rgb[:, :, None].astype(np.int16) - list(VITALE_COLOURS.values())).sum(axis=3)
        nearest = gaps.argmin(axis=2)
        masks = {organ: nearest == number for number, organ in enumerate(list(VITALE_COLOURS)[:4])}
        frames.append((read_picture(path), masks))
    return frames
