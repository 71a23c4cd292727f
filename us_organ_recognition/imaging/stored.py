"""Small versioned JSON files."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from us_organ_recognition.results import InputError


def data_home() -> Path:
    """The folder for what the user stores."""
    home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return home / "us_organ_recognition"


@contextmanager
def stored_json(path: Path, kind: str, version: int) -> Iterator[dict[str, Any]]:
    """The file's fields. What goes wrong while they are being used is reported as its fault."""
    try:
        fields = dict(json.loads(path.read_bytes()))
        if (found := fields.get("format", version)) != version:
            raise ValueError(f"its format is {found}; this release reads {version}")
        yield fields
    except KeyError as error:
        raise InputError(f"{path}: not a usable {kind}: it lacks {error}") from error
    except (OSError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: not a usable {kind}: {error}") from error
