"""The cell file: what `us-organ calibrate` found out about an arm, a probe and a patient."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from us_organ_recognition.guidance.skin import Trunk
from us_organ_recognition.imaging.orientations import ORIENTATIONS
from us_organ_recognition.imaging.stored import data_home, stored_json
from us_organ_recognition.results import Array, InputError

FORMAT_VERSION = 1
NO_CELL = "none"
SIMULATOR_FRAME = "simulator"
_MAX_MOUNT_MM = 1000


def default_cell_path() -> Path:
    return data_home() / "cell.json"


@dataclass(frozen=True, eq=False)
class Cell:
    pose_frame: str = ""  # the frame_id of the arm's poses; empty if the cell may give none
    flange_to_probe: Array = field(default_factory=lambda: np.eye(4))
    patient: Array = field(default_factory=lambda: np.eye(4))  # in the pose frame
    trunk: Trunk | None = None  # None if there is no patient frame
    orientation: str = "unset"
    controller_holds_contact: bool = False
    residuals: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("flange_to_probe", "patient"):
            if not _is_rigid(getattr(self, name)):
                raise InputError(f"{name} is not a 4x4 rigid transform, or is mirrored")
        if np.linalg.norm(self.flange_to_probe[:3, 3]) > _MAX_MOUNT_MM:
            raise InputError(f"the probe's face is over {_MAX_MOUNT_MM} mm from the flange")
        if self.orientation not in ORIENTATIONS:
            raise InputError(f"orientation must be one of {', '.join(ORIENTATIONS)}")
        if type(self.controller_holds_contact) is not bool:
            raise InputError("controller_holds_contact must be true or false")
        if type(self.pose_frame) is not str or (self.trunk and not self.pose_frame):
            raise InputError("pose_frame must name the frame that the patient was measured in")

    def face_pose(self, flange: Array) -> Array:
        """The probe's pose in the patient frame, from the pose that the arm reports."""
        return np.asarray(np.linalg.solve(self.patient, flange @ self.flange_to_probe))

    def save(self, path: Path) -> None:
        fields = {"format": FORMAT_VERSION, **asdict(self)}
        lines = (
            f'  "{name}": {json.dumps(value, default=np.ndarray.tolist)}'
            for name, value in fields.items()
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(path.name + ".partial")
        partial.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        partial.replace(path)

    @classmethod
    def load(cls, path: Path | str = "") -> Cell:
        """Without a path, the user's own cell if there is one."""
        if path == NO_CELL or not (path or default_cell_path().exists()):
            return cls()
        with stored_json(Path(path or default_cell_path()), "cell file", FORMAT_VERSION) as stored:
            fields: dict[str, Any] = {k: v for k, v in stored.items() if k != "format"}
            for name in {"flange_to_probe", "patient"} & set(fields):
                fields[name] = np.array(fields[name], float)
            if fields.get("trunk") is not None:
                fields |= {"trunk": Trunk(**fields["trunk"]), "patient": fields["patient"]}
            return cls(**fields)


def _is_rigid(pose: Array) -> bool:
    return bool(
        pose.shape == (4, 4)
        and np.isfinite(pose).all()
        and np.abs(pose[:3, :3]).max() < 1.001
        and np.allclose(pose[:3, :3] @ pose[:3, :3].T, np.eye(3), atol=1e-3)
        and np.linalg.det(pose[:3, :3]) > 0
        and (pose[3] == (0, 0, 0, 1)).all()
    )
