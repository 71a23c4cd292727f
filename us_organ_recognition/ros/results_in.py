"""Perception's messages back as the results that they were made from."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from us_organ_recognition.results import (
    Analysis,
    Box,
    Contact,
    Fan,
    LiverSurface,
    OrganMap,
    Recognition,
    Sighting,
    Status,
    SurfaceWindow,
)

_STATUSES = {status.value: status for status in Status}


def box_from(region: Any) -> Box:
    return Box(region.x_offset, region.y_offset, region.width, region.height)


def health_from(message: Any) -> Analysis:
    """A FrameStatus as an analysis that has no recognition yet."""
    status, fan = _STATUSES.get(message.status, Status.BAD_FRAME), message.fan
    lines = np.array(message.line_confidence, np.float32)[None]
    spacing = message.spacing_x, message.spacing_y
    return Analysis(
        status,
        message.detail,
        box_from(message.sector),
        Contact(message.contact, message.balance, lines) if lines.size else None,
        spacing if all(spacing) else None,
        fan=Fan(fan.x, fan.y, fan.radius, fan.half_angle, fan.depth) if fan.depth else None,
    )


def with_organs(health: Analysis, message: Any) -> Analysis:
    """With an OrganLabel. It is trusted only if both messages say so."""
    sightings = tuple(
        Sighting(seen.organ, seen.score, seen.x, seen.y, box_from(seen.box), seen.located)
        for seen in message.in_view
    )
    organ_map, box = None, box_from(message.map_box)
    sizes = {len(seen.chances) for seen in message.in_view}
    if len(sizes) == 1 and (side := math.isqrt(*sizes)) ** 2 in sizes and side and all(box[2:]):
        cells = np.array([seen.chances for seen in message.in_view], np.float32) / 255
        organ_map = OrganMap(tuple(s.organ for s in sightings), cells.reshape(-1, side, side), box)
    found = Recognition(
        message.label, message.best_guess, message.confidence, (), sightings, organ_map
    )
    status = Status.BAD_FRAME if health.trusted and not message.trusted else health.status
    return replace(health, status=status, recognition=found)


def liver_from(message: Any) -> LiverSurface:
    if message.status != "ok":
        return LiverSurface(message.status)
    windows = map(SurfaceWindow, message.window_x, message.window_y, message.window_index)
    points = np.column_stack([message.x, message.y, message.confidence]).astype(float)
    return LiverSurface(message.status, points, tuple(windows), message.unit, message.index_mean)
