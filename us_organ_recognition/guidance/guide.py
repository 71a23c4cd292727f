"""Inputs in, twists out. It decides whether the probe may move; a Finder decides where to."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from us_organ_recognition.guidance.cell import Cell
from us_organ_recognition.guidance.finder import Finder
from us_organ_recognition.guidance.geometry import length, moved, rotation_vector
from us_organ_recognition.guidance.hints import advice_for
from us_organ_recognition.guidance.inputs import STALE_SECONDS, Inputs
from us_organ_recognition.guidance.limits import Limits
from us_organ_recognition.guidance.skin import Patch, Skin
from us_organ_recognition.guidance.states import Goal, Outcome, Reason, State
from us_organ_recognition.guidance.view import Viewer
from us_organ_recognition.results import ORGANS, Advice, Analysis, Array, InputError

TICK_SECONDS = 0.02
ZERO_TICKS = 5
_WAIT_SECONDS = 10.0  # for the first heartbeat of a goal
_MAX_TIMEOUT = 3600.0
_HUMAN_PATIENCE = 5.0
_STALL_TICKS, _STALL_MM, _STALL_SHARE = 50, 12.0, 0.1
_LEVER_MM = 60.0  # turns an angle into a distance


@dataclass(eq=False)
class _Motion:
    """A goal or an operator's turn at the controls."""

    goal: Goal | None
    started: float
    has_poses: bool
    reckoned: Array  # the pose that the twists add up to, if the cell gives none
    skin: Skin
    finder: Finder | None = None


class Guide:
    """Call `check` after each input and `step` every TICK_SECONDS; both give the twist to send."""

    def __init__(
        self,
        cell: Cell,
        limits: Limits | None = None,
        advisory: bool = False,
        image_delay: float = 0.1,
        on_end: Callable[[Outcome], None] = lambda _: None,
        finder: type[Finder] = Finder,
    ) -> None:
        self.inputs, self.limits, self.advisory = Inputs(cell), limits or Limits(), advisory
        self.outcome: Outcome | None = None  # of the last motion
        self.advice = Advice()
        self.organs: Sequence[str] = ORGANS  # that perception can name
        self._image_delay, self._on_end, self._finder = image_delay, on_end, finder
        self._motion: _Motion | None = None
        self.twist, self._zeros_left = np.zeros(6), 0
        self._found: dict[str, Array] = {}
        self._trail: deque[tuple[Array, Array]] = deque(maxlen=_STALL_TICKS)
        self._operator, self._operated_at, self._operator_is_barred = np.zeros(6), -math.inf, False

    @property
    def goal(self) -> Goal | None:
        return self._motion.goal if self._motion else None

    @property
    def finder(self) -> Finder | None:
        return self._motion.finder if self._motion else None

    @property
    def state(self) -> State:
        if self.finder:
            return self.finder.state
        return State.WAITING if self.goal else State.MANUAL if self._motion else State.IDLE

    def blockers(self, now: float) -> list[str]:
        """What keeps a goal from being accepted, in plain words."""
        faults = self._faults(now, bool(self.inputs.cell.pose_frame), for_goal=True)
        is_steered = self._operator.any() and now - self._operated_at <= STALE_SECONDS
        steering = ["an operator is steering on guidance/operator"] if is_steered else []
        return [fault.detail for fault in faults] + steering

    def refusal(self, goal: Goal, now: float) -> str:
        if goal.organ not in self.organs:
            return f"the organ must be among {', '.join(self.organs)}, not {goal.organ!r}"
        if not 0 < goal.timeout <= _MAX_TIMEOUT:
            return f"the timeout must be from 0 to {_MAX_TIMEOUT:g} s"
        return "; ".join(self.blockers(now))

    def start(self, goal: Goal, now: float) -> None:
        if refusal := self.refusal(goal, now):
            raise InputError(refusal)
        self.stop(Outcome(Reason.PREEMPTED))
        self._begin(goal, now)
        self._viewer = Viewer(goal.organ, self.inputs.orientation)

    def stop(self, outcome: Outcome) -> None:
        if (motion := self._motion) is None:
            return
        if motion.finder and motion.finder.place is not None and motion.goal:
            self._found[motion.goal.organ] = motion.finder.place
            outcome = replace(outcome, has_arrived=True)
        self._motion, self.outcome, self.advice = None, outcome, Advice()
        self.twist = np.zeros(6)
        self._operator_is_barred |= motion.goal is None and bool(self._operator.any())
        if not self.advisory and (motion.finder or not motion.goal):
            self._zeros_left = ZERO_TICKS
        self._on_end(outcome)

    def see(self, analysis: Analysis, now: float) -> None:
        if self.inputs.take_result(analysis, now) and (motion := self._motion) and motion.finder:
            taken = self.inputs.pose_at(now - self._image_delay) if motion.has_poses else None
            if taken is None:
                back = min(len(self._trail), round(self._image_delay / TICK_SECONDS))
                taken = self._trail[-back][0] if back else motion.reckoned
            if view := self._viewer.view(analysis, taken):
                motion.finder.see(view, now)

    def hold(self, is_held: bool, now: float) -> None:
        """A beat of the hold-to-run switch, or its release."""
        self.inputs.take_enable(is_held, now)
        if not is_held:
            self._operator, self._operator_is_barred = np.zeros(6), False

    def operate(self, twist: Array, now: float) -> None:
        """An operator's twist. After a stop it counts only once they have let go: with zeros, or
        by releasing the switch. Silence may be a broken link."""
        self._operator, self._operated_at = twist, now
        if not twist.any():
            self._operator_is_barred = False
        elif not np.isfinite(twist).all():
            detail = "the operator's twist is not finite, or not in the probe frame"
            self.stop(Outcome(Reason.BAD_INPUT, detail))
            self._operator_is_barred = True
        elif self.state is not State.MANUAL:
            self.stop(Outcome(Reason.TAKEN_OVER))
            faults = self._faults(now, bool(self.inputs.cell.pose_frame), for_goal=False)
            is_held = self.inputs.is_fresh("enable", now)
            if is_held and not (self._operator_is_barred or self.advisory or any(faults)):
                self._begin(None, now)

    def check(self, now: float) -> Array | None:
        """Zeros if the motion has just had to end."""
        if (motion := self._motion) and (fault := self._fault_in(motion, now)):
            self.stop(fault)
        return self._zeros() if self._zeros_left == ZERO_TICKS else None

    def step(self, now: float) -> Array | None:
        """None is silence."""
        if (zeros := self.check(now)) is not None:
            return zeros
        if (motion := self._motion) is None or (wanted := self._wanted(motion, now)) is None:
            return self._zeros()
        if self.advisory:
            return None
        pose, self._zeros_left = self._pose(motion), 0
        self.twist = self.limits.bounded(
            wanted, self.twist, TICK_SECONDS, pose, motion.skin, self.inputs.force or 0.0
        )
        self._trail.append((pose, self.twist))
        motion.reckoned = moved(motion.reckoned, self.twist, TICK_SECONDS)
        return self.twist

    def _zeros(self) -> Array | None:
        if not self._zeros_left:
            return None
        self._zeros_left -= 1
        return np.zeros(6)

    def _begin(self, goal: Goal | None, now: float) -> None:
        has_poses = self.inputs.is_fresh("pose", now)
        pose = self.inputs.pose if has_poses else np.eye(4)
        trunk = self.inputs.cell.trunk if has_poses else None
        self._motion, self.outcome = _Motion(goal, now, has_poses, pose, trunk or Patch(pose)), None
        self._trail.clear()

    def _pose(self, motion: _Motion) -> Array:
        return self.inputs.pose if motion.has_poses else motion.reckoned

    def _wanted(self, motion: _Motion, now: float) -> Array | None:
        if motion.goal is None:
            return self._operator
        pose = self._pose(motion)
        if motion.finder is None:
            if not (self.advisory or self.inputs.is_fresh("enable", now)):
                self.advice = Advice("hold the run button")
                return None
            found = self._found if self.inputs.cell.trunk else {}
            patience = _HUMAN_PATIENCE if self.advisory else 1.0
            motion.finder = self._finder(
                motion.goal, motion.skin, self.limits, pose, found, motion.has_poses, patience
            )
        error = motion.finder.step(pose, now)
        if isinstance(error, Outcome):
            self.stop(error)
            return None
        if fault := next(self.inputs.picture_faults(now), None):
            self.advice = Advice(fault.detail)
        elif not motion.has_poses and not motion.finder.section:
            self.advice = Advice(f"bring the {motion.goal.organ} into view")
        else:
            axes = None if isinstance(motion.skin, Patch) else pose[:3, :3]
            self.advice = advice_for(error, axes, self._viewer.is_mirrored)
        return error.twist(self.limits)

    def _faults(self, now: float, needs_poses: bool, for_goal: bool) -> Iterator[Outcome]:
        """Advice moves nothing, so it needs only the orientation."""
        inputs = self.inputs
        if for_goal:
            yield from inputs.orientation_faults()
        if self.advisory:
            return
        yield from inputs.arm_faults(now, needs_poses, self.limits.force)
        # An operator needs no picture where something else vouches for contact.
        if for_goal or not inputs.feels_contact:
            yield from inputs.picture_faults(now)
        if for_goal:  # an operator may steer back into the workspace
            skin = self._motion.skin if self._motion else inputs.cell.trunk
            if (
                skin
                and inputs.is_fresh("pose", now)
                and needs_poses
                and self.limits.is_far_outside(inputs.pose, skin)
            ):
                yield Outcome(
                    Reason.OUT_OF_BOUNDS, "the probe is outside the workspace, or tilted too far"
                )

    def _fault_in(self, motion: _Motion, now: float) -> Outcome | None:
        goal, is_waiting = motion.goal, self.state is State.WAITING
        if fault := next(self._faults(now, motion.has_poses, bool(goal)), None):
            return fault
        if goal and self.state is not State.HOLDING and now - motion.started > goal.timeout:
            return Outcome(Reason.TIMED_OUT)
        if self.advisory:
            return None
        if not self.inputs.is_fresh("enable", now) and not (
            is_waiting and now - motion.started < _WAIT_SECONDS
        ):
            return Outcome(Reason.RELEASED, "no hold-to-run heartbeat on guidance/enable")
        if not goal and (not self._operator.any() or now - self._operated_at > STALE_SECONDS):
            return Outcome(Reason.STOPPED, "the operator let go")
        if self._has_stalled():
            return Outcome(Reason.STALLED, "the arm does not follow the twists")
        return None

    def _has_stalled(self) -> bool:
        """Else an arm that was halted elsewhere would leap into motion on its release."""
        if len(self._trail) < _STALL_TICKS:
            return False
        (first, _), (last, _) = self._trail[0], self._trail[-1]
        asked = np.sum([twist for _, twist in self._trail], axis=0) * TICK_SECONDS
        distance = length(asked[:3]) + _LEVER_MM * length(asked[3:])
        turned = length(rotation_vector(first[:3, :3].T @ last[:3, :3]))
        made = length(last[:3, 3] - first[:3, 3]) + _LEVER_MM * turned
        return distance > _STALL_MM and made < _STALL_SHARE * distance
