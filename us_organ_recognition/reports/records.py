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
from us_organ_recognition.results import Analysis, InputError

Record = dict[str, Any]
CSV_COLUMNS = (
    "source", "frame", "seconds", "status", "label", "best_guess", "confidence", "steady_label",
    "in_view", "contact", "balance", "detail",
)  # fmt: skip
# Another processor rounds differently; that is no change of result.
_TOLERANCES = {"x": 1.0, "y": 1.0, "spacing_mm": 1e-6}
_USUAL_TOLERANCE = 0.01


def record(frame: Frame | Failure, analysis: Analysis) -> Record:
    found, contact = analysis.recognition, analysis.contact
    return {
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


def csv_row(fields: Record) -> list[object]:
    cells = fields | {"in_view": "; ".join(seen["organ"] for seen in fields["in_view"])}
    return [_inert(cells[column]) for column in CSV_COLUMNS]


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
        # Neighbours at nearly one distance may swap places.
        return all(_agree(key, old[key], new.get(key)) for key in old if key != "id")
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(
            _agree(name, a, b) for a, b in zip(old, new, strict=True)
        )
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, abs_tol=_TOLERANCES.get(name, _USUAL_TOLERANCE))
    return bool(old == new)
