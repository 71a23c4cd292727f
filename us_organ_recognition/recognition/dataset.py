"""Folders of labelled pictures, for training and evaluation."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from us_organ_recognition.imaging.readers.pictures import PICTURE_SUFFIXES, files_under
from us_organ_recognition.recognition.tables import read_table
from us_organ_recognition.results import InputError

_CORNERS = ("x0", "y0", "x1", "y1")
_NOT_FRAMES = {"masks", "sector"}


@dataclass
class LabelledPicture:
    path: Path
    id: str  # the path from the folder's parent
    source: str
    labels: tuple[str, ...] = ()  # any of them is a right answer; none: judge by boxes and mask
    group: str = ""  # the patient; a group is never split between training and validation
    boxes: list[tuple[str, tuple[float, ...]]] = field(default_factory=list)  # corners, 0 to 1
    mask: Path | None = None
    mask_labels: Mapping[int, str] = field(default_factory=dict)
    sure: bool = True


def clean_label(text: str) -> str:
    """The one spelling of a label: lower case, with single spaces."""
    label = " ".join(text.split()).lower()
    if not label or len(label) > 64 or not label.isprintable():
        raise InputError(f"{text!r} is not a label: it must be 1 to 64 printable characters")
    return label


def read_folder(
    folder: Path, mask_labels: Mapping[int, str] | None = None, label: str | None = None
) -> list[LabelledPicture]:
    """The pictures of a folder, with what `labels.csv`, `boxes.csv` and `masks/` say of them.

    Without those, the label is `label`, else the sub-folder's name, else the file name's prefix.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    name = folder.resolve().name
    entries = {entry.name.lower(): entry for entry in folder.iterdir()}
    root = entries.get("images", folder)
    pictures = [
        LabelledPicture(path, f"{name}/{path.relative_to(folder).as_posix()}", name)
        for path in files_under(root, PICTURE_SUFFIXES)
        if path.relative_to(root).parts[0].lower() not in _NOT_FRAMES
    ]
    if not pictures:
        raise InputError(f"{folder}: no pictures ({', '.join(sorted(PICTURE_SUFFIXES))})")
    index = _Index(pictures)
    if "masks" in entries and mask_labels:
        _attach_masks(pictures, root, entries["masks"], mask_labels)
    if "boxes.csv" in entries:
        _attach_boxes(index, entries["boxes.csv"])
    if "labels.csv" in entries and _attach_labels(index, entries["labels.csv"]):
        pictures = [picture for picture in pictures if _is_annotated(picture)]
    for picture in pictures:
        if not _is_annotated(picture):
            picture.labels = (label or _label_from_path(picture.path, root),)
    return [picture for picture in pictures if picture.sure]


def _is_annotated(picture: LabelledPicture) -> bool:
    return bool(picture.labels or picture.boxes or picture.mask)


def _label_from_path(path: Path, root: Path) -> str:
    parts = path.relative_to(root).parts
    if len(parts) > 1:
        return clean_label(parts[0])
    if prefix := re.match(r"\D+?(?=[-_ .(]*\d|-|$)", path.stem):
        return clean_label(prefix[0])
    raise InputError(f"{path}: no label; use a sub-folder, a name like liver-01.png or labels.csv")


class _Index:
    """Finds a picture by the end of its path, in any letter case and with either slash."""

    def __init__(self, pictures: list[LabelledPicture]) -> None:
        self._endings: dict[str, list[LabelledPicture]] = {}
        for picture in pictures:
            parts = picture.id.lower().split("/")
            for start in range(len(parts)):
                self._endings.setdefault("/".join(parts[start:]), []).append(picture)

    def find(self, name: str, place: str) -> LabelledPicture:
        found = self._endings.get(name.lower().replace("\\", "/").removeprefix("./"), [])
        if len(found) != 1:
            raise InputError(f"{place}: {name!r} names {len(found)} pictures; it must name one")
        return found[0]


def _attach_labels(index: _Index, table: Path) -> bool:
    """Returns whether the table has labels; it may hold only groups."""
    rows = read_table(table, ["file"])
    for place, row in rows:
        picture = index.find(row["file"], place)
        picture.group = row.get("group", "").casefold()
        if row.get("organ"):
            picture.labels = tuple(clean_label(organ) for organ in row["organ"].split())
    return any(row.get("organ") for _, row in rows)


def _attach_boxes(index: _Index, table: Path) -> None:
    for place, row in read_table(table, ["file", "organ", *_CORNERS]):
        picture = index.find(row["file"], place)
        try:
            organ = clean_label(row["organ"])
            x0, y0, x1, y1 = (float(row[corner].replace(",", ".")) for corner in _CORNERS)
            if not (0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1):
                raise ValueError("corners must be fractions of the frame, with x0 < x1, y0 < y1")
            picture.sure &= _flag(row.get("sure"), True)
            if _flag(row.get("main"), False):
                picture.labels += (organ,)
        except ValueError as error:
            raise InputError(f"{place}: {error}") from error
        picture.boxes.append((organ, (x0, y0, x1, y1)))
        picture.group = row.get("group", "").casefold() or picture.group


def _flag(cell: str | None, default: bool) -> bool:
    if not cell:
        return default
    words = {"true": True, "yes": True, "false": False, "no": False}
    return words[cell.lower()] if cell.lower() in words else bool(float(cell.replace(",", ".")))


def _attach_masks(
    pictures: list[LabelledPicture], root: Path, masks: Path, mask_labels: Mapping[int, str]
) -> None:
    def key(path: Path, under: Path) -> str:
        return path.relative_to(under).with_suffix("").as_posix().lower()

    by_name = {key(path, masks): path for path in files_under(masks, PICTURE_SUFFIXES)}
    for picture in pictures:
        picture.mask, picture.mask_labels = by_name.get(key(picture.path, root)), mask_labels
