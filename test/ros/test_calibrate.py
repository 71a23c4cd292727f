"""`us-organ calibrate`, with the test as a hand-guided arm and a scanner."""

import queue
import subprocess
import threading

import numpy as np
import pytest
from cell import mono
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Header
from touches import MOUNT, mount_error, probe_touches

from us_organ_recognition.guidance.cell import Cell
from us_organ_recognition.guidance.geometry import probe_pose
from us_organ_recognition.imaging.orientations import MIRRORED, UPSIDE_DOWN
from us_organ_recognition.ros.geometry import pose_message
from us_organ_recognition.simulation.landmarks import landmarks_of
from us_organ_recognition.simulation.scene import Scene


class Hand:
    def __init__(self, cell):
        self.cell, self.flange, self.scene = cell, np.eye(4), Scene.of("1", 0)
        self.poses, self.images = cell.driver(kind=PoseStamped, topic="arm"), cell.driver()
        cell.node.create_timer(0.02, self.report)

    def report(self):
        self.poses.publish(
            PoseStamped(header=Header(frame_id="base"), pose=pose_message(self.flange))
        )

    def start(self, *arguments):
        command = [
            "us-organ",
            "calibrate",
            "--namespace",
            self.cell.namespace,
            "--pose",
            "arm",
            *map(str, arguments),
        ]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True, bufsize=1
        )
        self.cell.callback(self.process.kill)
        self.prompts, self.said = queue.Queue(), []
        self.reader = threading.Thread(target=self.read)
        self.reader.start()

    def read(self):
        for line in self.process.stderr:
            self.said.append(line)
            if "press Enter" in line:
                self.prompts.put(line)

    def answer(self, act):
        self.cell.until(lambda: self.prompts.qsize() or self.process.poll() is not None)
        assert self.prompts.qsize(), self.said
        self.prompts.get()
        act()
        self.cell.spin(0.05)
        self.process.stdin.write("\n")

    def touch(self, flanges):
        for flange in flanges:
            self.answer(lambda flange=flange: setattr(self, "flange", flange))

    def touch_landmarks(self, order=(0, 1, 2, 3)):
        body = self.scene.renderer.anatomy
        places = np.array(list(landmarks_of(body).values()))[list(order)]
        self.touch(
            probe_pose(at, body.skin_over(at)[1], np.array([0, 0, 1.0])) @ np.linalg.inv(MOUNT)
            for at in places
        )

    def slide(self, orientation):
        down, right = (-1 if orientation in ways else 1 for ways in (UPSIDE_DOWN, MIRRORED))
        arm = self.scene.arm

        def move(steps):
            for step in steps:
                arm.move(np.array([step * 15.0, 0, 0, 0, 0, 0]), 0.06)
                self.flange = arm.pose @ np.linalg.inv(MOUNT)
                self.cell.spin(0.03)
                self.images.publish(mono(self.scene.renderer.picture(arm.pose)[::down, ::right]))

        self.answer(lambda: (self.cell.until(self.images.get_subscription_count), move([0] * 5)))
        self.answer(lambda: move([1] * 25 + [-1] * 25))

    def finish(self):
        self.cell.until(lambda: self.process.poll() is not None)
        self.reader.join()
        return self.process.returncode, "".join(self.said)


def test_a_whole_calibration_then_single_steps(cell, tmp_path):
    hand, path = Hand(cell), tmp_path / "cell.json"
    hand.start("--out", path)
    hand.touch(flange for group in probe_touches(np.random.default_rng(5)) for flange in group)
    hand.touch_landmarks()
    hand.slide("normal")
    status, said = hand.finish()
    assert status == 0 and "pivot_mm" in said, said
    found = Cell.load(path)
    assert max(mount_error(found.flange_to_probe)) < 2 and not found.controller_holds_contact
    assert (found.pose_frame, found.orientation) == ("base", "normal")
    assert found.patient[:3, 3] == pytest.approx(hand.scene.patient[:3, 3], abs=3)

    for orientation in ("mirrored", "upside_down", "rotated"):
        hand.start("--out", path, "--only", "orientation")
        hand.slide(orientation)
        assert hand.finish()[0] == 0 and Cell.load(path).orientation == orientation

    before = path.read_text()
    hand.start("--out", path, "--only", "patient")
    hand.touch_landmarks(order=(0, 1, 3, 2))
    status, said = hand.finish()
    assert status == 2 and "mirrored" in said and path.read_text() == before
