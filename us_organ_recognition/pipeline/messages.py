"""An analysis as ROS messages. The caller's factory makes them, for rclpy or for a bag."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from us_organ_recognition.results import (
    Analysis,
    Array,
    Box,
    Fan,
    LiverSurface,
    OrganMap,
    Segmentation,
    Status,
)

PACKAGE = "us_organ_recognition"
# The topics of each analysis, with their types.
TOPICS = {
    "recognition": {"organ": "OrganLabel", "neighbors": "NearestNeighbors"},
    "liver": {"liver_surface": "LiverSurface"},
    "segmentation": {"segmentation/regions": "Regions"},
}
_STATUS_TOPIC = {"frame_status": "FrameStatus"}
_LIVER_FIGURES = (
    "index_mean", "index_min", "index_max", "index_std", "sweep_median", "sweep_spread",
    "irregular_chance",
)  # fmt: skip
_NO_FAN = Fan(0.0, 0.0, 0.0, 0.0, 0.0)
Fields = dict[str, Any]


@dataclass(frozen=True)
class Messages:
    make: Callable[..., Any]  # takes a full type name, then the fields
    analyses: Collection[str]
    orientation: str

    @cached_property
    def types(self) -> dict[str, str]:
        """Each topic's full type name."""
        names = {topic: name for kind in self.analyses for topic, name in TOPICS[kind].items()}
        return {topic: f"{PACKAGE}/msg/{name}" for topic, name in (_STATUS_TOPIC | names).items()}

    def of(self, header: Any, analysis: Analysis, topics: Collection[str] = ()) -> Fields:
        """By topic, all or those named. A frame that was not analysed has only a status."""
        is_analysed = analysis.status not in (Status.BAD_FRAME, Status.NO_INPUT)
        return {
            topic: self.make(
                name, header=header, **getattr(self, f"_{topic.split('/')[-1]}")(analysis)
            )
            for topic, name in self.types.items()
            if (is_analysed or topic in _STATUS_TOPIC) and (not topics or topic in topics)
        }

    def _box(self, box: Box | None) -> Any:
        x, y, width, height = box or (0, 0, 0, 0)
        return self.make(
            "sensor_msgs/msg/RegionOfInterest",
            x_offset=x, y_offset=y, width=width, height=height, do_rectify=False,
        )  # fmt: skip

    def _organ(self, analysis: Analysis) -> Fields:
        found = analysis.recognition
        sightings = [
            vars(seen)
            | {"box": self._box(seen.box), "chances": _chances(found.organ_map, seen.organ)}
            for seen in found.in_view
        ]
        return {
            "trusted": analysis.trusted,
            "label": found.label,
            "best_guess": found.best_guess,
            "confidence": found.confidence,
            "steady_label": analysis.steady_label,
            "in_view": [self.make(f"{PACKAGE}/msg/OrganInView", **seen) for seen in sightings],
            "map_box": self._box(found.organ_map.box if found.organ_map else None),
        }

    def _neighbors(self, analysis: Analysis) -> Fields:
        nearest = analysis.recognition.neighbors
        neighbors = [self.make(f"{PACKAGE}/msg/Neighbor", **vars(near)) for near in nearest]
        return {"trusted": analysis.trusted, "neighbors": neighbors}

    def _liver_surface(self, analysis: Analysis) -> Fields:
        surface = analysis.liver or LiverSurface("no_liver")
        figures = {name: getattr(surface, name) for name in _LIVER_FIGURES}
        windows = np.reshape([(w.x, w.y, w.index) for w in surface.windows], (-1, 3))
        names = "x", "y", "confidence", "window_x", "window_y", "window_index"
        columns = [*surface.points.T, *windows.T]
        return {
            "trusted": analysis.trusted,
            "status": surface.status,
            "unit": surface.unit,
            "surface_class": surface.surface_class,
            **{name: np.nan if value is None else value for name, value in figures.items()},
            **{
                name: values.astype(np.float32) for name, values in zip(names, columns, strict=True)
            },
        }

    def _regions(self, analysis: Analysis) -> Fields:
        found = analysis.segmentation or Segmentation("no_seeds")
        return {
            "trusted": analysis.trusted,
            "status": found.status,
            "detail": found.detail,
            "unit": found.unit,
            "regions": [self.make(f"{PACKAGE}/msg/Region", **vars(own)) for own in found.regions],
        }

    def _frame_status(self, analysis: Analysis) -> Fields:
        contact, (spacing_x, spacing_y) = analysis.contact, analysis.spacing_mm or (0.0, 0.0)
        return {
            "status": analysis.status.value,
            "detail": analysis.detail,
            "sector": self._box(analysis.sector),
            "contact": contact.score if contact else 0.0,
            "balance": contact.balance if contact else 0.0,
            "line_confidence": contact.per_line if contact else np.zeros(0, np.float32),
            "spacing_x": spacing_x,
            "spacing_y": spacing_y,
            "orientation": self.orientation,
            "fan": self.make(f"{PACKAGE}/msg/ScanFan", **vars(analysis.fan or _NO_FAN)),
        }


def _chances(organ_map: OrganMap | None, organ: str) -> Array:
    cells = organ_map.probabilities[organ_map.organs.index(organ)] if organ_map else np.zeros(0)
    return np.rint(cells * 255).astype(np.uint8).ravel()
