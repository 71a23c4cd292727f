"""CSV tables as spreadsheets save them."""

from __future__ import annotations

import csv
import io
from collections.abc import Collection
from pathlib import Path

from us_organ_recognition.results import InputError

_SYNONYMS = {"label": "organ", "labels": "organ", "organs": "organ", "patient": "group"}


def read_table(path: Path, required: Collection[str]) -> list[tuple[str, dict[str, str]]]:
    """Each row's place, for messages, and its cells by lower-case column name."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        for delimiter in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            for cells in reader:
                names = [_SYNONYMS.get(name, name) for name in (c.strip().lower() for c in cells)]
                if set(required) <= set(names):
                    rows = [(f"{path}, line {reader.line_num}", cells) for cells in reader]
                    return [
                        (at, _named(at, names, row)) for at, row in rows if "".join(row).strip()
                    ]
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from error
    except csv.Error as error:
        raise InputError(f"{path}: {error}") from error
    raise InputError(f"{path}: no header row with the columns {', '.join(required)}")


def _named(place: str, names: list[str], cells: list[str]) -> dict[str, str]:
    if "".join(cells[len(names) :]).strip():
        raise InputError(f"{place}: more cells than the header has columns")
    return dict.fromkeys(names, "") | {n: c.strip() for n, c in zip(names, cells, strict=False)}
