"""us-organ recognize"""

from __future__ import annotations

import json
from argparse import Namespace

from us_organ_recognition.cli.common import Run
from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.reports.records import record
from us_organ_recognition.results import Analysis


def run(arguments: Namespace) -> int:
    frames = Run(arguments, ["recognition"])
    for frame, _, analysis in frames:
        if arguments.json:
            print(json.dumps(record(frame, analysis)))
        elif isinstance(frame, Frame):
            print(f"{frame.name}: {_described(analysis)}")
    return int(frames.failed)


def _described(analysis: Analysis) -> str:
    found = analysis.recognition
    parts = [f"{found.label} ({found.confidence:.2f})"]
    if not analysis.trusted:
        parts.append(f"[not trusted: {analysis.detail}]")
    if located := [f"{s.organ} at {s.x:.0f},{s.y:.0f}" for s in found.in_view if s.located]:
        parts.append(f"in view: {', '.join(located)}")
    if nearest := [f"{n.label} {n.distance:.2f}" for n in found.neighbors[:3]]:
        parts.append(f"neighbours: {', '.join(nearest)}")
    return "  ".join(parts)
