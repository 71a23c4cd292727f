"""One frame's result as a JSON object and as a CSV row, and a comparison of two runs."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from dataclasses import asdict
from itertools import zip_longest
from pathlib import Path
from typing import Any

from us_organ_recognition.imaging.frame import Failure, Frame
from us_organ_recognition.results import Analysis, InputError, LiverSurface, Region

Record = dict[str, Any]
CSV_COLUMNS = (
    "source", "frame", "seconds", "status", "label", "best_guess", "confidence", "steady_label",
    "in_view", "contact", "balance", "liver_status", "liver_index_mean", "liver_unit",
    "segmentation_status", "detail",
)  # fmt: skip
# Another processor rounds differently; that is no change of result.
_TOLERANCES = {"x": 1.0, "y": 1.0, "spacing_mm": 1e-6}
_USUAL_TOLERANCE = 0.01
# Neighbours at nearly one distance may swap places, and a trace may gain or lose a faint point.
_UNSTEADY = {"id", "surface", "confidence", "windows"}


def record(frame: Frame | Failure, analysis: Analysis) -> Record:
    found, contact = analysis.recognition, analysis.contact
    fields = {
        "source": frame.source,
        "frame": frame.index or 0,
        "seconds": frame.seconds if isinstance(frame, Frame) else None,
        "status": analysis.status.value,
        "detail": analysis.detail,
        "label": found.label,
        "best_guess": found.best_guess or None,
        "confidence": round(found.confidence, 4),
        "steady_label": analysis.steady_label,
        "neighbors": [vars(n) | {"distance": round(n.distance, 5)} for n in found.neighbors],
        "in_view": [
            asdict(seen)
            | {"score": round(seen.score, 4), "x": round(seen.x, 1), "y": round(seen.y, 1)}
            for seen in found.in_view
        ],
        "sector": analysis.sector,
        "contact": contact and round(contact.score, 3),
        "balance": contact and round(contact.balance, 3),
        "spacing_mm": analysis.spacing_mm,
    }
    if analysis.liver:
        fields["liver"] = liver_record(analysis.liver)
    if (seeded := analysis.segmentation) and seeded.status != "no_seeds":
        regions = [region_record(region) for region in seeded.regions]
        fields["segmentation"] = {
            "status": seeded.status,
            "detail": seeded.detail,
            "unit": seeded.unit,
            "regions": regions,
        }
    return fields


def region_record(region: Region) -> Record:
    return {name: round(v, 2) if isinstance(v, float) else v for name, v in vars(region).items()}


def liver_record(surface: LiverSurface) -> Record:
    fields = {name: value for name, value in vars(surface).items() if name != "points"}
    return {name: round(v, 5) if isinstance(v, float) else v for name, v in fields.items()} | {
        "surface": surface.points[:, :2].round(2).tolist(),
        "confidence": surface.points[:, 2].round(2).tolist(),
        "windows": [
            {"x": round(w.x, 1), "y": round(w.y, 1), "index": round(w.index, 5)}
            for w in surface.windows
        ],
    }


def csv_row(fields: Record) -> list[object]:
    cells = fields | {"in_view": "; ".join(seen["organ"] for seen in fields["in_view"])}
    for part in ("liver", "segmentation"):
        cells |= {f"{part}_{name}": value for name, value in fields.get(part, {}).items()}
    return [_inert(cells.get(column)) for column in CSV_COLUMNS]


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def read_records(path: Path) -> Iterator[Record]:
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for line in filter(str.strip, lines):
                fields = json.loads(line)
                yield fields | {"source": Path(fields["source"]).name}  # recordings get moved
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path}: not a results file: {error}") from error


def differences(earlier: Path, now: Path) -> Iterator[str]:
    """A line for each frame whose result has changed. Fields that `earlier` lacks are ignored."""
    for old, new in zip_longest(read_records(earlier), read_records(now)):
        place = f"{(new or old)['source']}, frame {(new or old).get('frame')}"
        if old is None or new is None:
            yield f"{place}: only in {'this' if old is None else 'the earlier'} run"
        elif changed := [n for n in old if n != "detail" and not _agree(n, old[n], new.get(n))]:
            yield f"{place}: {', '.join(changed)} changed ({old.get('label')}, now {new['label']})"


def _agree(name: str, old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_agree(key, old[key], new.get(key)) for key in old.keys() - _UNSTEADY)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(
            _agree(name, a, b) for a, b in zip(old, new, strict=True)
        )
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(
            old, new, rel_tol=0.002, abs_tol=_TOLERANCES.get(name, _USUAL_TOLERANCE)
        )
    return bool(old == new)
