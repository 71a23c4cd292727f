"""Results for a scanner that draws the probe at the bottom."""

from __future__ import annotations

from dataclasses import replace

from us_organ_recognition.results import Analysis, Box, LiverSurface


def flipped_box(box: Box, height: int) -> Box:
    return box._replace(y=height - box.y - box.height)


def flipped_liver(liver: LiverSurface, height: int) -> LiverSurface:
    windows = tuple(replace(window, y=height - 1 - window.y) for window in liver.windows)
    return replace(liver, points=liver.points * (1, -1, 1) + (0, height - 1, 0), windows=windows)


def flipped(analysis: Analysis, height: int) -> Analysis:
    """Positions found in the upright frame, in the pixels of the frame as it came."""
    found = analysis.recognition
    in_view = tuple(
        replace(seen, y=height - 1 - seen.y, box=flipped_box(seen.box, height))
        for seen in found.in_view
    )
    if organ_map := found.organ_map:
        box = flipped_box(organ_map.box, height)
        organ_map = replace(
            organ_map, probabilities=organ_map.probabilities[:, ::-1].copy(), box=box
        )
    return replace(
        analysis,
        fan=analysis.fan and replace(analysis.fan, y=height - 1 - analysis.fan.y),
        sector=analysis.sector and flipped_box(analysis.sector, height),
        recognition=replace(found, in_view=in_view, organ_map=organ_map),
    )
