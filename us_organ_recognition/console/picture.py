"""One frame's results as the page draws them. Positions are in the frame's pixels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from us_organ_recognition.drawing.colours import colour_of, css, liver_segments
from us_organ_recognition.drawing.masks import outlines
from us_organ_recognition.results import Analysis, Array

Fields = dict[str, Any]


def frame_fields(analysis: Analysis) -> Fields:
    found, liver = analysis.recognition, analysis.liver
    return {
        "sector": analysis.sector,
        "trusted": analysis.trusted,
        "label": found.label,
        "confidence": found.confidence,
        "organs": [vars(seen) | {"colour": css(colour_of(seen.organ))} for seen in found.in_view],
        "neighbors": [vars(neighbor) for neighbor in found.neighbors],
        "trace": [(run, css(colour)) for run, colour in (liver_segments(liver) if liver else ())],
        "index": liver.index_mean if liver and analysis.trusted else None,
        "unit": liver.unit if liver else "",
    }


def region_fields(mask: Array, names: Sequence[str]) -> list[Fields]:
    """The class that fills the frame's corner is the background, and gets no outline."""
    return [
        {
            "label": name,
            "colour": css(colour_of(name)),
            "outlines": [outline.tolist() for outline in outlines(mask, number)],
        }
        for number, name in enumerate(names, 1)
        if number != mask[0, 0]
    ]
