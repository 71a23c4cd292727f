"""What the shipped model is trained on. `paper/test`, `check` and `hc18` are never read here."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from us_organ_recognition.recognition.dataset import LabelledPicture, read_folder
from us_organ_recognition.results import UNKNOWN
from us_organ_recognition.training.recipes import RECIPES

RECIPE = replace(RECIPES["robust"], epochs=48, simulated=9000)
_OTHER_ANATOMY = ("nerve", "segmentation/busbra", "segmentation/psfhs", "segmentation/fetal_mri")
_NO_KIDNEY = ("Normal_30", "Normal_33", "Normal_42")  # model-labelled: these show liver


def split_aul(data: Path) -> tuple[list[LabelledPicture], list[LabelledPicture]]:
    """The part of `aul` to train on, and the reserved fifth, each with its share of each organ."""
    pictures = read_folder(data / "aul", {1: "liver", 2: "liver"})
    pictures.sort(key=lambda picture: (sorted({organ for organ, _ in picture.boxes}), picture.id))
    return [p for row, p in enumerate(pictures) if row % 5 != 2], pictures[2::5]


def training_pictures(data: Path) -> list[LabelledPicture]:
    pictures = read_folder(data / "paper/train") + split_aul(data)[0] + read_folder(data / "kidney")
    pictures += [
        replace(picture, source="kidney", id=f"kidney/{picture.id}")
        for picture in read_folder(data / "kidney/unboxed", label="kidney")
        if picture.path.stem not in _NO_KIDNEY
    ]
    for folder in _OTHER_ANATOMY:
        pictures += read_folder(data / folder, label=UNKNOWN)
    return pictures


def training_volumes(data: Path) -> list[Path]:
    return sorted((data / "volumes").glob("*.nii.gz"))
