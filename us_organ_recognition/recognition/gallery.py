"""The user's own gallery of enrolled frames: one SQLite file, safe for several writers."""

from __future__ import annotations

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from us_organ_recognition.imaging.pixels import decode_picture, encode_png
from us_organ_recognition.imaging.sector import Sector
from us_organ_recognition.imaging.stored import data_home
from us_organ_recognition.recognition.dataset import clean_label
from us_organ_recognition.results import Array, Box, InputError

FORMAT_VERSION = 1
MAX_LABELS = 100
_APPLICATION_ID = 0x55534F47
_CROP_SIDE = 384
_SCHEMA = f"""
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT NOT NULL, added TEXT NOT NULL, box TEXT);
    CREATE TABLE crops (
        id INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE, png BLOB NOT NULL);
    CREATE TABLE embeddings (
        id INTEGER REFERENCES entries ON DELETE CASCADE, model TEXT, features BLOB NOT NULL,
        sketch BLOB NOT NULL, locator BLOB, PRIMARY KEY (id, model));
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""


def default_gallery_path() -> Path:
    return data_home() / "gallery.sqlite3"


@dataclass(frozen=True)
class Entry:
    id: int
    label: str
    added: str  # ISO 8601, UTC
    box: tuple[float, ...] | None  # x0, y0, x1, y1, as fractions of the crop


class Embedding(NamedTuple):
    """What one model makes of an entry. It can always be made again from the crop."""

    features: bytes
    sketch: bytes
    locator: bytes | None


@dataclass(frozen=True)
class NewEntry:
    """A frame's sector, ready to be stored. Nothing outside the sector is kept."""

    label: str
    png: bytes
    box: tuple[float, ...] | None

    @classmethod
    def of(cls, label: str, pixels: Array, sector: Sector, box: Box | None = None) -> NewEntry:
        corners, around = None, sector.box
        if box is not None:
            left, right = (
                min(max((x - around.x) / around.width, 0), 1) for x in (box.x, box.x + box.width)
            )
            top, bottom = (
                min(max((y - around.y) / around.height, 0), 1) for y in (box.y, box.y + box.height)
            )
            if right <= left or bottom <= top:
                raise InputError(
                    f"the box {tuple(box)} is empty or outside the sector {tuple(around)}"
                )
            corners = left, top, right, bottom
        return cls(clean_label(label), encode_png(sector.picture(pixels, _CROP_SIDE)), corners)


def _entry(number: int, label: str, added: str, stored_box: str | None) -> Entry:
    try:
        box = None if stored_box is None else tuple(map(float, json.loads(stored_box)))
        if box is not None and not (len(box) == 4 and all(0 <= side <= 1 for side in box)):
            raise ValueError("not a box")
        if type(label) is not str or not label:
            raise ValueError("not a label")
    except (ValueError, TypeError, OverflowError) as error:
        raise sqlite3.DatabaseError(f"entry {number} is damaged") from error
    return Entry(number, label, added, box)


class Gallery:
    """Reading never creates the file; the first `add` does."""

    def __init__(self, path: Path | str | None = None) -> None:
        self.path = Path(path).expanduser() if path else default_gallery_path()
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._own_changes = 0
        self._lock = threading.RLock()

    def add(self, entries: Iterable[NewEntry]) -> list[int]:
        """Store all of the entries or none, and return their ids."""
        entries, ids = list(entries), []
        now = datetime.now(timezone.utc).isoformat(timespec="seconds")
        with self._transaction(create=True) as database:
            for entry in entries:
                row = entry.label, now, entry.box and json.dumps(entry.box)
                cursor = database.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?)", row)
                database.execute("INSERT INTO crops VALUES (?, ?)", (cursor.lastrowid, entry.png))
                ids.append(int(cursor.lastrowid or 0))
            if (
                database.execute("SELECT count(DISTINCT label) FROM entries").fetchone()[0]
                > MAX_LABELS
            ):
                raise InputError(f"a gallery holds at most {MAX_LABELS} labels")
            self._own_changes += 1
        return ids

    def remove(self, ids: Sequence[int]) -> None:
        """Remove all of the entries or, if one does not exist, none."""
        with self._transaction() as database:
            for number in dict.fromkeys(ids):
                if not database.execute("DELETE FROM entries WHERE id = ?", (number,)).rowcount:
                    raise InputError(f"{self.path} has no entry {number}")
            self._own_changes += 1

    def entries(self) -> list[Entry]:
        with self._transaction() as database:
            rows = database.execute("SELECT id, label, added, box FROM entries ORDER BY id")
            return [_entry(*row) for row in rows]

    def crop(self, number: int) -> Array | None:
        """An entry's picture, with 0 outside the sector; None if there is no such entry."""
        with self._transaction() as database:
            row = database.execute("SELECT png FROM crops WHERE id = ?", (number,)).fetchone()
            try:
                return decode_picture(row[0]) if row else None
            except (InputError, TypeError) as error:
                raise sqlite3.DatabaseError(f"entry {number}'s picture is damaged") from error

    def embeddings(self, model: str) -> dict[int, Embedding]:
        """By entry id, as stored for a model's fingerprint."""
        with self._transaction() as database:
            rows = database.execute("SELECT * FROM embeddings WHERE model = ?", (model,))
            return {number: Embedding(*blobs) for number, _, *blobs in rows}

    def store_embeddings(self, model: str, rows: dict[int, Embedding]) -> None:
        with self._transaction() as database:
            database.executemany(
                "INSERT OR REPLACE INTO embeddings SELECT id, ?, ?, ?, ? FROM entries WHERE id = ?",
                [(model, *row, number) for number, row in rows.items()],
            )

    def revision(self) -> tuple[int | None, int, int]:
        """A value that differs after any process has changed the gallery."""
        with self._transaction() as database:
            version = database.execute("PRAGMA data_version").fetchone()[0]
        return self._inode, self._own_changes, version

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
            self._connection = None

    @contextmanager
    def _transaction(self, create: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._connected(create) as database:
                yield database
        except (sqlite3.Error, OSError, OverflowError) as error:
            raise InputError(f"{self.path}: cannot use this gallery: {error}") from error

    def _connected(self, create: bool) -> sqlite3.Connection:
        if create and not self.path.exists():
            self._create()
        inode = self.path.stat().st_ino if self.path.exists() else None
        if self._connection is None or inode != self._inode:
            self.close()
            database = sqlite3.connect(
                self.path if inode else ":memory:", 30, check_same_thread=False
            )
            if inode is None:
                database.executescript(_SCHEMA)
            if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise sqlite3.DatabaseError("it is some other file")
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
                raise sqlite3.DatabaseError(
                    f"its format is {version}; this release reads {FORMAT_VERSION}"
                )
            database.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
            self._connection, self._inode = database, inode
        return self._connection

    def _create(self) -> None:
        """The file appears whole or not at all, and only its owner may read it."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.path.with_name(self.path.name + ".partial")
        with FileLock(f"{self.path}.lock"):
            if not self.path.exists():
                partial.unlink(missing_ok=True)
                partial.touch(0o600)
                database = sqlite3.connect(partial)
                database.executescript(_SCHEMA)
                database.close()
                partial.replace(self.path)
