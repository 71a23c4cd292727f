"""An output folder that never loses earlier results."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from us_organ_recognition.results import InputError


def refuse_to_replace(paths: Sequence[Path]) -> None:
    if taken := [str(path) for path in paths if path.exists()]:
        raise InputError(
            f"{', '.join(taken)}: already there; choose another --out, or add --overwrite"
        )


@contextmanager
def staged(folder: Path, names: Sequence[str], overwrite: bool) -> Iterator[Path]:
    """A scratch folder whose named entries move into `folder` only once all are complete."""
    if not overwrite:
        refuse_to_replace([folder / name for name in names])
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        yield Path(scratch)
        for name in names:
            if (folder / name).is_dir():
                (folder / name).rename(Path(scratch, f"old-{name}"))
            Path(scratch, name).replace(folder / name)
