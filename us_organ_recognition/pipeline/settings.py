"""Settings, declared once for node parameters and command-line options alike."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from us_organ_recognition.imaging.orientations import ORIENTATIONS
from us_organ_recognition.recognition.defaults import DEFAULT_PROVIDER, MIN_CONFIDENCE

Values = Mapping[str, Any]
ANALYSES = ("recognition", "liver", "segmentation")
NO_GALLERY = "none"


@dataclass(frozen=True)
class Setting:
    name: str
    default: Any  # also gives the type
    description: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()

    @property
    def constraint(self) -> str:
        if self.limits:
            return f"{self.limits[0]:g} to {self.limits[1]:g}"
        return ", ".join(self.choices)

    def problem_with(self, value: object) -> str:
        """Why a value cannot be used; empty if it can."""
        kind = type(self.default)
        if type(value) is not kind and not (kind is float and type(value) is int):
            return f"{self.name} must be of type {kind.__name__}, not {value!r}"
        if self.limits and not self.limits[0] <= value <= self.limits[1]:  # type: ignore[operator]
            return f"{self.name} must be {self.constraint}, not {value!r}"
        if self.choices and not set(value if isinstance(value, list) else [value]) <= set(
            self.choices
        ):
            return f"{self.name} must be among {self.constraint}, not {value!r}"
        return ""


TOPIC = Setting("topic", "", "The image topic to read from a bag that has several.")
GALLERY = Setting(
    "gallery",
    "",
    f"File of enrolled frames. Empty: your own, under XDG_DATA_HOME. '{NO_GALLERY}': use none.",
)
SCANNER = (
    Setting("scanner_profile", "", "Scanner profile file, from `us-organ profile`."),
    Setting(
        "sector", "",
        "The scan sector in pixels: x,y,width,height, or x,y of each corner. "
        "Empty: the profile's, or found in each frame.",
    ),
    Setting(
        "orientation", "unset", "How the scanner draws its image. unset: as the profile says.",
        choices=ORIENTATIONS,
    ),
)  # fmt: skip
PIPELINE = (
    Setting("model", "", "Model file. Empty: the shipped model."),
    GALLERY,
    Setting("k", 0, "Neighbours that vote and are reported. 0: the model's own number.", (0, 100)),
    Setting(
        "min_confidence", MIN_CONFIDENCE, "Below this confidence the label is unknown.", (0, 1)
    ),
    Setting("provider", DEFAULT_PROVIDER, "ONNX Runtime execution provider."),
    *SCANNER,
)
LIVER = (
    Setting(
        "liver_filter",
        "",
        "Surface filter file, from `us-organ liver-filter`. Empty: the shipped one.",
    ),
    Setting(
        "liver_classifier", "", "Classifier file, from `us-organ evaluate`. Empty: give no class."
    ),
)
SEGMENTATION = (
    Setting("seeds_file", "", "JSON file of labelled rectangles, drawn on the first frame."),
    Setting(
        "segmentation_method",
        "default",
        "Ours, or a version of the paper's.",
        choices=("default", "paper-v1", "paper-v2"),
    ),
)
CELL_FILE = Setting(
    "cell_file",
    "",
    "From `us-organ calibrate`. Empty: your own, under XDG_DATA_HOME. 'none': use none.",
)
SIMULATION = (
    Setting(
        "arm", "riding", "How the arm meets the skin.", choices=("riding", "compliant", "stiff")
    ),
    Setting("phantom", False, "A plastic phantom: flat texture, no bowel and no breathing."),
    Setting("without", "", "Organs to leave out, with commas between."),
    Setting("breathing", 12.0, "Travel of the upper organs, mm.", (0, 40)),
    Setting("latency", 0.1, "Seconds from a pose to the result of its frame.", (0, 0.5)),
    Setting(
        "patient_error", 20.0, "Error of the patient frame, mm, in a random direction.", (0, 50)
    ),
)
