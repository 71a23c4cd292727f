"""An analysis as ROS messages. The caller's factory makes them, for rclpy or for a bag."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.results import Analysis, Box, Status

PACKAGE = "us_organ_recognition"
TOPIC_TYPES = {
    "organ": "OrganLabel",
    "neighbors": "NearestNeighbors",
    "frame_status": "FrameStatus",
}
Factory = Callable[..., Any]  # takes a full type name, then the fields


def region(make: Factory, box: Box | None) -> Any:
    x, y, width, height = box or (0, 0, 0, 0)
    return make(
        "sensor_msgs/msg/RegionOfInterest",
        x_offset=x, y_offset=y, width=width, height=height, do_rectify=False,
    )  # fmt: skip


def result_messages(
    make: Factory, header: Any, analysis: Analysis, pipeline: Pipeline
) -> dict[str, Any]:
    """Messages by topic. A frame that could not be analysed has only a status."""

    def ours(name: str, **fields: object) -> Any:
        return make(f"{PACKAGE}/msg/{name}", **fields)

    found, contact, messages = analysis.recognition, analysis.contact, {}
    if pipeline.recognizer and analysis.status not in (Status.BAD_FRAME, Status.NO_INPUT):
        in_view = [
            ours(
                "OrganInView", organ=seen.organ, score=seen.score, located=seen.located,
                x=seen.x, y=seen.y, box=region(make, seen.box),
            )
            for seen in found.in_view
        ]  # fmt: skip
        messages["organ"] = ours(
            "OrganLabel", header=header, trusted=analysis.trusted, label=found.label,
            best_guess=found.best_guess, confidence=found.confidence,
            steady_label=analysis.steady_label, in_view=in_view,
        )  # fmt: skip
        neighbors = [ours("Neighbor", **vars(neighbor)) for neighbor in found.neighbors]
        messages["neighbors"] = ours(
            "NearestNeighbors", header=header, trusted=analysis.trusted, neighbors=neighbors
        )
    spacing_x, spacing_y = analysis.spacing_mm or (0.0, 0.0)
    messages["frame_status"] = ours(
        "FrameStatus",
        header=header,
        status=analysis.status.value,
        detail=analysis.detail,
        sector=region(make, analysis.sector),
        contact=contact.score if contact else 0.0,
        balance=contact.balance if contact else 0.0,
        line_confidence=contact.per_line if contact else np.zeros(0, np.float32),
        spacing_x=spacing_x,
        spacing_y=spacing_y,
        orientation=pipeline.profile.orientation,
    )
    return messages
