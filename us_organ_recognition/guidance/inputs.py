"""What the cell has told guidance, and whether that is fresh and sane enough to move on."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from us_organ_recognition.guidance.cell import Cell
from us_organ_recognition.guidance.geometry import length
from us_organ_recognition.guidance.states import Outcome, Reason
from us_organ_recognition.imaging.orientations import UPSIDE_DOWN
from us_organ_recognition.results import Analysis, Array, InputError, Status

# With one 20 ms tick to notice and one to spare, zeros are out within 200 ms.
STALE_SECONDS = 0.16
_POSES_SECONDS = 1.2
_JUMP_MM, _JUMP_MM_PER_SECOND = 20.0, 500.0
_PLAYERS = ("player_node", "rosbag2_player")
_TOUCH_N = 1.0
_TARE_SAMPLES, _TARE_SPREAD_N = 25, 1.0
_SOME_CONTACT, _POOR_CONTACT_SECONDS = 0.06, 1.5


class Inputs:
    """Ages count from arrival on the caller's monotonic clock, never from a stamp."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.status = Status.NO_INPUT
        self.publishers: dict[str, list[str]] = {}  # node names, on topics that must have one
        self.frame_id = cell.pose_frame
        self.force: float | None = None
        self._drawn_as, self._contact, self._trusted_at = "unset", 0.0, -math.inf
        self._heard = dict.fromkeys(("result", "pose", "wrench", "enable"), -math.inf)
        self._bad: dict[str, str] = {}
        self._poses: deque[tuple[float, Array]] = deque()
        self._forces: deque[Array] = deque(maxlen=_TARE_SAMPLES)
        self._bias: Array | None = None

    @property
    def orientation(self) -> str:
        return self._drawn_as if self.cell.orientation == "unset" else self.cell.orientation

    @property
    def pose(self) -> Array:
        return self._poses[-1][1]

    @property
    def feels_contact(self) -> bool:
        return self.cell.controller_holds_contact or (self.force or 0) > _TOUCH_N

    def pose_at(self, seconds: float) -> Array:
        return min(self._poses, key=lambda entry: abs(entry[0] - seconds))[1]

    def is_fresh(self, name: str, now: float) -> bool:
        return now - self._heard[name] <= STALE_SECONDS

    def take_status(self, analysis: Analysis, orientation: str, now: float) -> None:
        self.status, self._drawn_as = analysis.status, orientation
        self._contact = analysis.contact.score if analysis.contact else 0.0
        if analysis.trusted:
            self._trusted_at = now

    def take_result(self, analysis: Analysis, now: float) -> bool:
        """True if it is one to steer by."""
        numbers = [*vars(analysis.fan).values()] if analysis.fan else []
        numbers += [
            v for seen in analysis.recognition.in_view for v in (seen.x, seen.y, seen.score)
        ]
        if contact := analysis.contact:
            numbers += [contact.balance, contact.per_line.sum(), *(analysis.spacing_mm or ())]
        problem = "" if np.isfinite(numbers).all() else "a result is not finite"
        is_good = analysis.trusted or (
            self.status is Status.NO_CONTACT and self._has_some_contact(now)
        )
        return (is_good or bool(problem)) and self._take("result", problem, now)

    def take_pose(self, flange: Array, frame_id: str, now: float) -> None:
        if not self.cell.pose_frame and not self.is_fresh("pose", now):
            self.frame_id = frame_id
        if frame_id != self.frame_id:
            self._take("pose", f"poses are in {frame_id!r}, not in {self.frame_id!r}", now)
        elif not np.isfinite(flange).all():
            self._take("pose", "a pose is not finite, or has no rotation", now)
        else:
            pose = self.cell.face_pose(flange)
            then, before = self._poses[-1] if self._poses else (now, pose)
            jumped = length(pose[:3, 3] - before[:3, 3]) > _JUMP_MM + _JUMP_MM_PER_SECOND * (
                now - then
            )
            self._take("pose", "the pose jumped" if jumped else "", now)
            self._poses.append((now, pose))
            while now - self._poses[0][0] > _POSES_SECONDS:
                self._poses.popleft()

    def take_wrench(self, wrench: Array, now: float) -> None:
        if self._take("wrench", "" if np.isfinite(wrench).all() else "a wrench is not finite", now):
            self._forces.append(wrench[:3])
            self.force = length(wrench[:3] if self._bias is None else wrench[:3] - self._bias)

    def take_enable(self, is_held: bool, now: float) -> None:
        self._heard["enable"] = now if is_held else -math.inf

    def tare(self, now: float) -> None:
        """Take the force of the moment as zero."""
        if not self.is_fresh("wrench", now):
            raise InputError("no fresh wrench is arriving")
        if self.status is not Status.NO_CONTACT:
            raise InputError("lift the probe first: the picture must show that it touches nothing")
        if len(self._forces) < _TARE_SAMPLES or np.std(self._forces, axis=0).max() > _TARE_SPREAD_N:
            raise InputError("the force is not steady; hold the arm still")
        self._bias, self.force = np.mean(self._forces, axis=0), 0.0

    def picture_faults(self, now: float) -> Iterator[Outcome]:
        if self.status is Status.FROZEN:
            yield Outcome(Reason.FROZEN, "the picture is frozen")
        elif self.status is Status.NO_CONTACT and not self._has_some_contact(now):
            yield Outcome(Reason.NO_CONTACT, "the probe has no contact")
        else:
            yield from self._faults_of("result", "no results from perception_node", now)

    def orientation_faults(self) -> Iterator[Outcome]:
        stated, drawn = self.orientation, self._drawn_as
        if stated == "unset":
            words = "the image orientation is not set: calibrate, or give perception_node one"
            yield Outcome(Reason.NOT_READY, words)
        elif drawn != stated and (drawn != "unset" or stated in UPSIDE_DOWN):
            words = (
                f"the cell file's image orientation is {stated} and perception_node's is {drawn}: "
                f"start that with orientation:={stated}"
            )
            yield Outcome(Reason.NOT_READY, words)

    def arm_faults(self, now: float, needs_poses: bool, max_force: float) -> Iterator[Outcome]:
        for topic, names in self.publishers.items():
            if len(names) > 1:
                yield Outcome(
                    Reason.NOT_READY, f"{topic} has {len(names)} publishers: {', '.join(names)}"
                )
            elif names and names[0] in _PLAYERS:
                yield Outcome(Reason.NOT_READY, f"{topic} is a recording, played by {names[0]}")
        if needs_poses or "pose" in self._bad:
            yield from self._faults_of("pose", "no poses on probe_pose", now)
        if (
            not self.cell.controller_holds_contact
            or self.force is not None
            or "wrench" in self._bad
        ):
            yield from self._faults_of("wrench", "no force on wrench", now)
        if self._bias is None and not self.cell.controller_holds_contact:
            yield Outcome(Reason.NOT_READY, "the wrench is not tared: lift the probe and call tare")
        elif self.force is not None and self.force > max_force:
            words = f"the force is {self.force:.1f} N, over the limit of {max_force:g} N"
            yield Outcome(Reason.EXCESS_FORCE, words)

    def _has_some_contact(self, now: float) -> bool:
        """A rib that lies along the probe leaves a few lines, and is soon passed."""
        return self._contact >= _SOME_CONTACT and now - self._trusted_at < _POOR_CONTACT_SECONDS

    def _faults_of(self, name: str, silence: str, now: float) -> Iterator[Outcome]:
        if name in self._bad:
            yield Outcome(Reason.BAD_INPUT, self._bad[name])
        elif not self.is_fresh(name, now):
            yield Outcome(Reason.INPUT_LOST, silence)

    def _take(self, name: str, problem: str, now: float) -> bool:
        if problem:
            self._bad[name] = problem
        else:
            self._bad.pop(name, None)
            self._heard[name] = now
        return not problem
