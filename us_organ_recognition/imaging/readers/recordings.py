"""The one reader: pictures, folders, video, DICOM and bags, a frame at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from us_organ_recognition.imaging.frame import Failure, Frame
from us_organ_recognition.imaging.readers.pictures import PICTURE_SUFFIXES, files_under, read_pages
from us_organ_recognition.imaging.readers.video import read_video
from us_organ_recognition.results import InputError

_KINDS = {
    **dict.fromkeys(PICTURE_SUFFIXES, "picture"),
    **dict.fromkeys(
        (".mp4", ".avi", ".mov", ".mkv", ".webm", ".wmv", ".m4v", ".mpg", ".mpeg", ".gif"), "video"
    ),
    **dict.fromkeys((".dcm", ".dicom"), "dicom"),
    **dict.fromkeys((".bag", ".mcap", ".db3"), "bag"),
}


def read_frames(paths: Iterable[Path | str], topic: str | None = None) -> Iterator[Frame | Failure]:
    """Every frame in order. What cannot be read gives a Failure, and reading goes on.

    `topic` chooses among a bag's image topics.
    """
    queue = [
        (path, named)
        for named in map(Path, paths)
        for path in (named.is_dir() and _recordings_in(named)) or [named]
    ]
    for done, (path, named) in enumerate(queue):
        try:
            for item in _read(path, topic, path == named):
                yield (
                    replace(item, progress=(done + item.progress) / len(queue))
                    if isinstance(item, Frame)
                    else item
                )
        except Exception as error:  # decoders raise all kinds on a damaged file
            reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
            yield Failure(str(path), reason)


def first_frame(path: Path, topic: str | None = None) -> Frame:
    frame = next(read_frames([path], topic), None)
    if not isinstance(frame, Frame):
        raise InputError(str(frame or f"{path}: no frames"))
    return frame


def _read(path: Path, topic: str | None, is_named: bool) -> Iterator[Frame | Failure]:
    path.stat()
    if path.is_dir() and not (path / "metadata.yaml").exists():
        raise InputError("no pictures, videos, DICOM files or bags in this folder")
    kind = "bag" if path.is_dir() else _kind(path)
    if kind == "picture":
        return read_pages(path)
    if kind == "video":
        return read_video(path)
    # These two libraries are slow to import.
    if kind == "dicom":
        from us_organ_recognition.imaging.readers.dicom import read_dicom

        return read_dicom(path, is_named)
    if kind == "bag":
        from us_organ_recognition.imaging.readers.bags import read_bag

        return read_bag(path, topic, is_named)
    raise InputError("not a picture, video, DICOM file or bag")


def _kind(path: Path) -> str | None:
    if kind := _KINDS.get(path.suffix.lower()):
        return kind
    try:
        with path.open("rb") as file:  # scanners export DICOM without a suffix
            return "dicom" if file.read(132)[128:] == b"DICM" else None
    except PermissionError:
        return "dicom"  # it may be one, so reading it must report the error


def _recordings_in(folder: Path) -> list[Path]:
    """A ROS 2 bag's folder counts as one recording."""
    found = []
    for path in files_under(folder):
        if kind := _kind(path):
            in_bag = (
                kind == "bag" and path.suffix != ".bag" and path.with_name("metadata.yaml").exists()
            )
            found.append(path.parent if in_bag else path)
        elif path.suffix == ".zstd" and path.with_name("metadata.yaml").exists():
            found.append(path.parent)
    return list(dict.fromkeys(found))
