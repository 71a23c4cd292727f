"""One closed-loop search, without ROS and as fast as the machine allows."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from us_organ_recognition.guidance.cell import SIMULATOR_FRAME, Cell
from us_organ_recognition.guidance.finder import Finder
from us_organ_recognition.guidance.geometry import seen_from
from us_organ_recognition.guidance.guide import TICK_SECONDS, Guide
from us_organ_recognition.guidance.states import Goal, Outcome, Reason
from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import Analysis, Array, InputError
from us_organ_recognition.simulation.scene import Scene
from us_organ_recognition.simulation.truth import Truth, Verdict

_TICKS_PER_FRAME = 3
_SETTLE_SECONDS, _LIFT_SECONDS = 0.3, 1.4


@dataclass(frozen=True, eq=False)
class Episode:
    outcome: Outcome
    verdict: Verdict
    seconds: float
    pose: Array  # at the end, in the anatomy's world
    path: Array  # of the probe's face in the true patient frame, shape (frames, 3)
    peak_force: float

    @property
    def claimed(self) -> bool:
        return self.outcome.has_arrived

    def record(self) -> dict[str, Any]:
        return {
            "claimed": self.claimed,
            "reached": self.verdict.reached,
            "reason": self.outcome.reason.value,
            "seconds": round(self.seconds, 2),
            "offset_mm": self.verdict.offset_mm,
            "section_share": self.verdict.share,
            "peak_force": self.peak_force,
            "probe_pose": self.pose.tolist(),
        }


class Loop:
    """Scanner, perception, guidance and arm on one simulated clock. The run button is held."""

    def __init__(self, scene: Scene, recognizer: Recognizer, guide: Guide) -> None:
        self.scene, self.guide = scene, guide
        self.path: list[Array] = []
        self.peak_force = 0.0
        self._pipeline, self._ticks = Pipeline(recognizer), 0
        self._in_flight: deque[tuple[float, Analysis]] = deque()

    @property
    def now(self) -> float:
        return self._ticks * TICK_SECONDS

    def run(self, seconds: float, until: Callable[[], object] = lambda: False) -> None:
        end = self.now + seconds
        while self.now < end and not until():
            self.tick()

    def tick(self) -> Array | None:
        """Returns the twist that was sent."""
        scene, arm, inputs, now = self.scene, self.scene.arm, self.guide.inputs, self.now
        if self._ticks % _TICKS_PER_FRAME == 0:
            pixels = scene.renderer.picture(arm.pose, now + scene.breath_phase)
            frame = Frame(pixels, seconds=now, spacing_mm=(scene.renderer.scanner.spacing_mm,) * 2)
            self._in_flight.append((now + scene.latency, self._pipeline.process(frame)))
            self.path.append(seen_from(scene.patient, arm.pose[:3, 3]))
        inputs.take_pose(arm.pose, SIMULATOR_FRAME, now)
        self.guide.hold(True, now)
        if arm.has_sensor:
            inputs.take_wrench(arm.wrench(), now)
        while self._in_flight and self._in_flight[0][0] <= now + 1e-9:
            analysis = self._in_flight.popleft()[1]
            inputs.take_status(analysis, "unset", now)
            self.guide.see(analysis, now)
        twist = self.guide.step(now)
        arm.move(np.zeros(6) if twist is None else twist, TICK_SECONDS)
        self.peak_force, self._ticks = max(self.peak_force, arm.force), self._ticks + 1
        return twist


def cell_of(scene: Scene) -> Cell:
    holds_contact = not scene.arm.has_sensor
    return Cell(
        SIMULATOR_FRAME, np.eye(4), scene.believed_patient, scene.trunk, "normal", holds_contact
    )


def run_episode(
    scene: Scene, recognizer: Recognizer, organ: str, finder: type[Finder] = Finder
) -> Episode:
    guide = Guide(cell_of(scene), image_delay=scene.latency, finder=finder)
    loop, arm, started = Loop(scene, recognizer, guide), scene.arm, 0.0
    try:
        if arm.has_sensor:  # lift the probe to tare, as an operator would
            arm.is_lifted = True
            loop.run(_LIFT_SECONDS)
            guide.inputs.tare(loop.now)
            arm.is_lifted = False
            loop.run(_LIFT_SECONDS)
        loop.run(scene.latency + _SETTLE_SECONDS)
        guide.start(Goal(organ), started := loop.now)
        loop.run(np.inf, lambda: guide.outcome)
    except InputError as error:
        guide.outcome = Outcome(Reason.NOT_READY, str(error))
    assert guide.outcome
    seconds, renderer = loop.now - started, scene.renderer
    breath = renderer.breath_mm(loop.now + scene.breath_phase)
    loop.run(_SETTLE_SECONDS / 2)  # the arm coasts after the last twist
    verdict = Truth(renderer.anatomy, renderer.scanner, organ).judge(arm.pose, breath)
    return Episode(guide.outcome, verdict, seconds, arm.pose, np.array(loop.path), loop.peak_force)
