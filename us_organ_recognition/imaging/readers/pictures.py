"""Picture files, and the files in a folder."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from pathlib import Path

import cv2
from natsort import natsorted, ns

from us_organ_recognition.imaging.frame import Frame, FrameError, to_grey
from us_organ_recognition.imaging.pixels import decode_picture
from us_organ_recognition.results import Array, InputError

PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}


def read_picture(path: Path) -> Array:
    try:
        return decode_picture(path.read_bytes())
    except (OSError, FrameError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def read_pages(path: Path) -> Iterator[Frame]:
    """A picture file's frame; a TIFF may hold several."""
    yield Frame(decode_picture(path.read_bytes()), str(path))
    if path.suffix.lower() in (".tif", ".tiff"):
        for index in range(1, cv2.imcount(str(path))):
            flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
            yield Frame(
                to_grey(cv2.imreadmulti(str(path), index, 1, flags=flags)[1][0]), str(path), index
            )


def files_under(folder: Path, suffixes: Collection[str] | None = None) -> list[Path]:
    """Files at any depth, in natural order, less hidden ones."""
    files = [
        path
        for path in folder.rglob("*")
        if (suffixes is None or path.suffix.lower() in suffixes)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    ]
    return natsorted(files, alg=ns.PATH | ns.IGNORECASE)
