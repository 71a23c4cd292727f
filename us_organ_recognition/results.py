"""The plain types that every part shares. Coordinates are pixels of the input frame."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

UNKNOWN = "unknown"
ORGANS = ("bladder", "bowel", "gallbladder", "kidney", "liver", "spleen")


class InputError(ValueError):
    """Something that the user supplied cannot be used; the message says why."""


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)


class Status(str, Enum):
    """Whether a frame can be trusted."""

    OK = "ok"
    NO_INPUT = "no_input"
    FROZEN = "frozen"
    NO_CONTACT = "no_contact"
    BAD_FRAME = "bad_frame"


@dataclass(frozen=True)
class Neighbor:
    label: str
    id: str
    distance: float


@dataclass(frozen=True)
class Sighting:
    """An organ in view. If it is not `located`, the centroid and box are the whole sector's."""

    organ: str
    score: float
    x: float
    y: float
    box: Box
    located: bool = True


@dataclass(frozen=True)
class OrganMap:
    """Coarse per-organ probabilities, shape (organs, rows, columns), stretched over `box`."""

    organs: tuple[str, ...]
    probabilities: Array
    box: Box


@dataclass(frozen=True)
class Recognition:
    """What one frame shows, judged from that frame alone."""

    label: str = UNKNOWN
    best_guess: str = ""
    confidence: float = 0.0
    neighbors: tuple[Neighbor, ...] = ()
    in_view: tuple[Sighting, ...] = ()
    organ_map: OrganMap | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class SurfaceWindow:
    x: float  # of its middle, on the surface
    y: float
    index: float


@dataclass(frozen=True, eq=False)
class LiverSurface:
    """The capsule and its irregularity. There is an index only if the status is "ok"."""

    status: str  # ok, no_liver or no_trace
    points: Array = field(default_factory=lambda: np.zeros((0, 3)))  # x, y, confidence
    windows: tuple[SurfaceWindow, ...] = ()
    unit: str = ""  # mm, or percent_of_depth if the spacing is not known
    index_mean: float | None = None
    index_min: float | None = None
    index_max: float | None = None
    index_std: float | None = None
    sweep_median: float | None = None  # of index_mean over the last seconds of a stream
    sweep_spread: float | None = None  # interquartile range of the same
    surface_class: str = ""  # smooth or irregular, only with the user's own classifier
    irregular_chance: float | None = None


@dataclass(frozen=True, eq=False)
class ClassMap:
    """Coarse probabilities, shape (classes, rows, columns), stretched over `box`."""

    classes: tuple[str, ...]
    probabilities: Array
    box: Box
    outside: int = 0  # the class around the box, counted from 1


@dataclass(frozen=True)
class Region:
    """Area and axes are in the segmentation's unit. A lost region has none, and is in no mask."""

    label: str
    lost: bool = False
    area: float = 0.0
    x: float = 0.0  # centroid, in pixels
    y: float = 0.0
    major_axis: float = 0.0  # full lengths, of the ellipse with the same moments
    minor_axis: float = 0.0
    angle: float = 0.0  # of the major axis, in radians from +x toward +y


@dataclass(frozen=True)
class Segmentation:
    status: str  # ok, lost (one region or more), no_seeds or bad_seeds
    detail: str = ""
    regions: tuple[Region, ...] = ()
    unit: str = "pixels"  # or mm
    class_map: ClassMap | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Contact:
    """How well sound gets into the body."""

    score: float  # 0 to 1
    balance: float  # -1: only the image's left side is coupled; +1: only its right side
    confidence: Array = field(compare=False, repr=False)  # (depths, scan lines), 0 to 1

    @property
    def per_line(self) -> Array:
        return np.asarray(self.confidence.mean(axis=0))


@dataclass(frozen=True)
class Fan:
    """The scan lines, in pixels. A linear probe's has a huge radius and a tiny angle."""

    x: float  # of the middle of the probe's face
    y: float
    radius: float  # of the face
    half_angle: float  # between the centre line and the outermost one
    depth: float  # the length of a line

    def offsets(self, depths: Array, lines: Array) -> tuple[Array, Array]:
        """From the face, across and along the beam; depths run from 0 to 1, lines from -1 to 1."""
        reach, angles = self.radius + depths[:, None] * self.depth, lines * self.half_angle
        return reach * np.sin(angles), reach * np.cos(angles) - self.radius


@dataclass(frozen=True)
class Analysis:
    """Everything known about one frame of a stream."""

    status: Status
    detail: str = ""
    sector: Box | None = None
    contact: Contact | None = None
    spacing_mm: tuple[float, float] | None = None  # of a pixel, along x and y
    recognition: Recognition = Recognition()
    steady_label: str = UNKNOWN
    liver: LiverSurface | None = None
    segmentation: Segmentation | None = None
    fan: Fan | None = None

    @property
    def trusted(self) -> bool:
        return self.status is Status.OK


@dataclass(frozen=True)
class Advice:
    """How a person should move the probe."""

    hint: str = ""
    right: float = 0.0  # the beam, toward the image's right; -1 to 1
    out: float = 0.0  # the plane, toward the image's viewer; -1 to 1
