"""The model file: network, PCA, gallery and provenance in one NumPy archive, without pickle."""

from __future__ import annotations

import hashlib
import json
import zipfile
import zlib
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from us_organ_recognition.recognition.defaults import METRICS
from us_organ_recognition.recognition.evidence import SIGNS
from us_organ_recognition.recognition.projection import Projection
from us_organ_recognition.results import Array, InputError

FORMAT_VERSION = 1
DEFAULT_MODEL = Path(__file__).parent.parent / "models" / "default.npz"
_MAX_BYTES = 2_000_000_000


@dataclass(frozen=True)
class Settings:
    labels: tuple[str, ...]  # the order of the FC layer and of the map
    crop_sector: bool  # the paper's recipe takes the whole frame instead
    k: int
    metric: str
    calibration: tuple[float, ...] = ()  # logistic weights of the evidence, then the bias
    same_view: float = 0.0  # the usual distance between two looks at one view
    other_view: float = 1.0  # the usual distance between two views of one organ

    def check(self) -> None:
        if not all(type(label) is str and label for label in self.labels):
            raise ValueError("its labels are not all names")
        if type(self.k) is not int or self.k < 1 or self.metric not in METRICS:
            raise ValueError("its k or its metric is not valid")
        numbers = (*self.calibration, self.same_view, self.other_view)
        if len(self.calibration) != SIGNS + 1 or not all(abs(number) < 1e9 for number in numbers):
            raise ValueError("its calibration is incomplete, or not finite")


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    network: bytes  # ONNX
    projection: Projection
    features: Array  # the gallery before projection, shape (entries, features)
    labels: tuple[str, ...]
    ids: tuple[str, ...]
    provenance: dict[str, Any]

    @cached_property
    def fingerprint(self) -> str:
        """Equal for models whose networks give the same features."""
        return hashlib.sha256(self.network).hexdigest()[:16]

    def save(self, path: Path) -> None:
        header = {
            "format": FORMAT_VERSION,
            "settings": asdict(self.settings),
            "min_max": self.projection.scaled,
            "labels": self.labels,
            "ids": self.ids,
            "provenance": self.provenance,
        }
        arrays: dict[str, Any] = {
            "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
            "network": np.frombuffer(self.network, np.uint8),
            "features": self.features,
        }
        if self.projection.components is not None:
            arrays |= {"mean": self.projection.mean, "components": self.projection.components}
        partial = path.with_name(path.name + ".partial")
        with partial.open("wb") as file:
            np.savez(file, **arrays)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path | str | None = None) -> Model:
        """The model in a file; by default, the one that ships with the package."""
        path = path or DEFAULT_MODEL
        try:
            with zipfile.ZipFile(path) as members:
                if sum(member.file_size for member in members.infolist()) > _MAX_BYTES:
                    raise ValueError(f"it unpacks to more than {_MAX_BYTES} bytes")
            with np.load(path, allow_pickle=False) as archive:
                return cls._from_archive(archive)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror or error}") from error
        except (
            ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error,
        ) as error:  # fmt: skip
            raise InputError(f"{path}: not a usable model: {error}") from error

    @classmethod
    def _from_archive(cls, archive: Any) -> Model:
        header = json.loads(archive["header"].tobytes())
        if header["format"] != FORMAT_VERSION:
            raise ValueError(
                f"its format is {header['format']}; this release reads {FORMAT_VERSION}"
            )
        stated = dict(header["settings"])
        stated |= {name: tuple(stated[name]) for name in ("labels", "calibration")}
        model = cls(
            Settings(**stated),
            archive["network"].tobytes(),
            Projection(header["min_max"], archive.get("mean"), archive.get("components")),
            archive["features"],
            tuple(header["labels"]),
            tuple(header["ids"]),
            header["provenance"],
        )
        model.settings.check()
        if not 0 < len(model.features) == len(model.labels) == len(model.ids):
            raise ValueError("its gallery is empty or incomplete")
        if not set(model.labels) <= set(model.settings.labels):
            raise ValueError("its gallery has labels that its network lacks")
        if not np.isfinite(model.projection(model.features)).all():
            raise ValueError("its gallery holds values that are not finite")
        return model
