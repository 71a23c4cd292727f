"""A guide fed by hand, and the analyses to feed it."""

from functools import cache

import numpy as np
from scenes import scan

from us_organ_recognition.guidance.cell import Cell
from us_organ_recognition.guidance.geometry import moved, probe_pose
from us_organ_recognition.guidance.guide import TICK_SECONDS, Guide
from us_organ_recognition.guidance.skin import Trunk
from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.recognition.recognizer import Recognizer

TRUNK = Trunk(158, 110, 315)
CELL = Cell("base", trunk=TRUNK, orientation="normal", controller_holds_contact=True)


def on_trunk(around=0.0, height=-250.0):
    spot = TRUNK.spot(around, height)
    return probe_pose(spot, TRUNK.inward(spot), np.array([0, 0, 1.0]))


@cache
def analysis_of(organ):
    return Pipeline(Recognizer()).process(Frame(scan(organ)))


class Bench:
    """An arm that follows twists over TRUNK, under a picture that always shows one organ."""

    def __init__(self, cell=CELL, **options):
        self.guide, self.pose, self.now = Guide(cell, **options), on_trunk(), 0.0
        self.silent, self.force, self.follows = set(), None, True
        self.analysis = analysis_of("bladder")
        self.run(0.1)

    def run(self, seconds):
        """The twists sent, with None for silence."""
        return [self.tick() for _ in range(round(seconds / TICK_SECONDS))]

    def tick(self):
        self.now += TICK_SECONDS
        inputs, now = self.guide.inputs, self.now
        if "pose" not in self.silent:
            inputs.take_pose(self.pose, "base", now)
        if "enable" not in self.silent:
            self.guide.hold(True, now)
        if self.force is not None and "wrench" not in self.silent:
            inputs.take_wrench(np.array([0, 0, self.force, 0, 0, 0.0]), now)
        if "result" not in self.silent:
            inputs.take_status(self.analysis, "unset", now)
            self.guide.see(self.analysis, now)
        twist = self.guide.step(now)
        if twist is not None and self.follows:
            self.pose = moved(self.pose, twist, TICK_SECONDS)
            self.pose[:3, 3] = TRUNK.level_with(self.pose[:3, 3], TRUNK.spot(0, 0))
        return twist
