"""A scanner profile: the sector, the pixel spacing and which way the image is drawn."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from us_organ_recognition.imaging.orientations import ORIENTATIONS, UPSIDE_DOWN
from us_organ_recognition.imaging.sector import Sector
from us_organ_recognition.results import Array, Box, InputError

FORMAT_VERSION = 1
_FACE_TOLERANCE = 0.025
_MAX_READOUT_PIXELS = 40_000


@dataclass(frozen=True)
class Scale:
    """What on the screen betrays the scanner's depth and zoom."""

    width: int
    height: int
    face_width: int
    readout_box: tuple[int, ...] = ()  # around the depth figure or ruler
    readout: str = ""  # its bright pixels, as hexadecimal bits

    @classmethod
    def of(cls, pixels: Array, face_width: int, readout_box: tuple[int, ...] = ()) -> Scale:
        readout = ""
        if readout_box and (patch := pixels[Box(*readout_box).slices]).size:
            if patch.size > _MAX_READOUT_PIXELS:
                raise InputError(f"the depth readout may cover {_MAX_READOUT_PIXELS} pixels")
            bright = cv2.threshold(patch, 0, 1, cv2.THRESH_OTSU)[1]
            readout = np.packbits(bright).tobytes().hex()
        return cls(pixels.shape[1], pixels.shape[0], face_width, readout_box, readout)

    def matches(self, other: Scale, tolerance: float = _FACE_TOLERANCE) -> bool:
        own, seen = (int(scale.readout or "0", 16) for scale in (self, other))
        return (
            (self.width, self.height) == (other.width, other.height)
            and abs(self.face_width - other.face_width) <= max(tolerance * self.face_width, 2)
            and (own ^ seen).bit_count() <= 0.04 * own.bit_count()
        )


@dataclass(frozen=True)
class ScannerProfile:
    sector: tuple[float, ...] = ()  # x, y, width, height; or x, y of three or more corners
    orientation: str = "unset"
    spacing_mm: tuple[float, float] | None = None
    measured_at: Scale | None = None  # the spacing holds only while the screen matches this

    def __post_init__(self) -> None:
        count = len(self.sector)
        if count == 2 or count % 2 or not all(0 <= v < math.inf for v in self.sector):
            raise InputError("sector must be x,y,width,height, or x,y of three or more corners")
        if self.orientation not in ORIENTATIONS:
            raise InputError(f"orientation must be one of {', '.join(ORIENTATIONS)}")
        if self.spacing_mm is not None:
            if not is_spacing(self.spacing_mm):
                raise InputError("spacing_mm must be two numbers from 0.001 to 10")
            if self.measured_at is None:
                raise InputError("spacing_mm needs measured_at; `us-organ profile` writes both")

    @property
    def is_upside_down(self) -> bool:
        return self.orientation in UPSIDE_DOWN

    def sector_in(self, shape: tuple[int, ...]) -> Sector | None:
        """The stated sector, if any, in the frame turned so that the probe is at the top."""
        if not self.sector:
            return None
        corners = np.reshape(self.sector, (-1, 2))
        if len(corners) == 2:
            corners = corners[0] + (corners[1] - 1) * [(0, 0), (1, 0), (1, 1), (0, 1)]
        sector = Sector.from_polygon(corners, shape)
        return sector.flipped(shape[0]) if self.is_upside_down else sector

    def save(self, path: Path) -> None:
        with path.open("x", encoding="utf-8") as file:
            fields = {"format": FORMAT_VERSION, **asdict(self)}
            yaml.safe_dump(fields, file, sort_keys=False, default_flow_style=None)

    @classmethod
    def load(cls, path: Path | str) -> ScannerProfile:
        try:
            fields: dict[str, Any] = dict(yaml.safe_load(Path(path).read_bytes()))
            if (version := fields.pop("format", None)) != FORMAT_VERSION:
                raise ValueError(f"its format is {version}; this release reads {FORMAT_VERSION}")
            if scale := fields.get("measured_at"):
                box = tuple(map(int, scale.get("readout_box", ())))
                fields["measured_at"] = Scale(**scale | {"readout_box": box})
                fields["measured_at"].matches(fields["measured_at"])  # refuses wrong types now
            for name in ("sector", "spacing_mm"):
                if fields.get(name) is not None:
                    fields[name] = tuple(map(float, fields[name]))
            return cls(**{name: value for name, value in fields.items() if value is not None})
        except (OSError, ValueError, TypeError, AttributeError, yaml.YAMLError) as error:
            raise InputError(f"{path}: not a usable scanner profile: {error}") from error


def is_spacing(values: tuple[float, ...]) -> bool:
    return len(values) == 2 and all(0.001 <= value <= 10 for value in values)


def parse_box(text: str) -> Box:
    numbers = parse_numbers(text)
    if len(numbers) != 4 or not all(0 <= number < math.inf for number in numbers):
        raise InputError(f"{text!r} is not a box: write x,y,width,height in pixels")
    return Box(*map(round, numbers))


def parse_numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(part) for part in text.replace(",", " ").split())
    except ValueError as error:
        raise InputError(f"{text!r} is not a list of numbers") from error
