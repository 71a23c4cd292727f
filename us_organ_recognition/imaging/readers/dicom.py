"""DICOM stills and cine loops. Of the header, only timing and spacing are kept."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pydicom
from pydicom.pixels import apply_color_lut, iter_pixels

from us_organ_recognition.imaging.frame import Frame, check_size, to_grey
from us_organ_recognition.imaging.profile import is_spacing
from us_organ_recognition.results import Array, InputError

_CENTIMETRES, _TWO_DIMENSIONAL = 3, 1
_USUAL_FRAME_MS = 1000 / 30


def read_dicom(path: Path, is_named: bool) -> Iterator[Frame]:
    """A file without pixels, such as a DICOMDIR, is an error only if the user named it."""
    header = pydicom.dcmread(path, stop_before_pixels=True)
    if "Rows" not in header:
        kind = header.file_meta.get("MediaStorageSOPClassUID")
        if is_named or not kind or "Image" in kind.name:
            raise InputError("this DICOM file holds no picture")
        return
    check_size(header.Rows, header.Columns)
    spacing, count = _spacing_mm(header), int(header.get("NumberOfFrames") or 1)
    gaps_ms = np.atleast_1d(header.get("FrameTimeVector") or []).astype(float)
    usual_ms = float(header.get("FrameTime") or _USUAL_FRAME_MS)
    seconds = 0.0
    for index, image in enumerate(iter_pixels(path)):
        if index:
            seconds += float(gaps_ms[index] if index < len(gaps_ms) else usual_ms) / 1000
        yield Frame(
            _grey(image, header),
            str(path),
            index,
            seconds if count > 1 else None,
            spacing,
            progress=(index + 1) / count,
        )


def _grey(image: Array, header: pydicom.Dataset) -> Array:
    if header.PhotometricInterpretation == "PALETTE COLOR":
        image = apply_color_lut(image, header)
    grey = to_grey(image, rgb=True)
    return 255 - grey if header.PhotometricInterpretation == "MONOCHROME1" else grey


def _spacing_mm(header: pydicom.Dataset) -> tuple[float, float] | None:
    """The spacing that all B-mode regions agree on."""
    spacings = set()
    for region in header.get("SequenceOfUltrasoundRegions", []):
        units = region.get("PhysicalUnitsXDirection"), region.get("PhysicalUnitsYDirection")
        if region.get("RegionSpatialFormat") != _TWO_DIMENSIONAL or set(units) != {_CENTIMETRES}:
            continue
        if region.get("RegionLocationMaxX1", 0) > 1.05 * header.Columns:
            return None  # the picture was shrunk after it was calibrated
        deltas = region.get("PhysicalDeltaX") or 0, region.get("PhysicalDeltaY") or 0
        spacings.add((round(abs(deltas[0]) * 10, 6), round(abs(deltas[1]) * 10, 6)))
    return spacing if len(spacings) == 1 and is_spacing(spacing := spacings.pop()) else None
