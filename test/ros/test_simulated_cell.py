"""Simulator, perception and guidance together, as separate processes."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from rig import Operator, start_simulation
from sensor_msgs.msg import CompressedImage, Image
from std_srvs.srv import SetBool, Trigger
from touches import MOUNT
from visualization_msgs.msg import MarkerArray

from us_organ_recognition.guidance.cell import Cell
from us_organ_recognition.recognition.gallery import Gallery
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.ros import geometry
from us_organ_recognition.ros.tour import simulated_cell
from us_organ_recognition.simulation.enrolment import enrol_views
from us_organ_recognition.simulation.scene import Scene
from us_organ_recognition.simulation.truth import Truth

EXAMPLES = Path(__file__).parents[2] / "examples"


def is_truly_over(organ, cell, mount=None, **values):
    """At some point of the breath."""
    cell.listen(PoseStamped, "probe_pose", 1)
    flange = geometry.pose_from(cell.until(lambda: cell.heard["probe_pose"])[-1].pose)
    scene = Scene.of("1", 1, values)
    pose = scene.believed_patient @ flange @ (np.eye(4) if mount is None else mount)
    truth = Truth(scene.renderer.anatomy, scene.renderer.scanner, organ)
    return any(
        truth.judge(pose, scene.renderer.breath_mm(seconds)).reached for seconds in (0, 1, 2)
    )


def tare(cell):
    cell.call(SetBool, "simulator/lift", data=True)
    cell.until(lambda: cell.call(Trigger, "tare").success)
    cell.call(SetBool, "simulator/lift", data=False)
    cell.spin(1.5)


def test_a_compliant_arm_with_an_offset_probe_and_a_rotated_image_arrives(cell, tmp_path):
    known = Cell.load(simulated_cell())
    replace(
        known, flange_to_probe=MOUNT, orientation="rotated", controller_holds_contact=False
    ).save(path := tmp_path / "cell.json")
    start_simulation(
        cell, {"cell_file": str(path)}, {"orientation": "rotated"},
        arm="compliant", orientation="rotated", flange_offset="-45,-20,160,12,-20,35",
    )  # fmt: skip
    operator = Operator(cell)
    operator.blocked_by("not tared")
    tare(cell)
    cell.listen(MarkerArray, "guidance/markers", 1)
    assert operator.find("gallbladder").arrived
    assert 4 < max(status.force for status in cell.heard["guidance/status"]) < 15
    assert is_truly_over("gallbladder", cell, MOUNT)
    assert [marker.ns for marker in cell.heard["guidance/markers"][-1].markers] == [
        "probe",
        "path",
        "twist",
    ]


def test_a_stiff_arm_stops_at_the_force_limit(cell, tmp_path):
    replace(Cell.load(simulated_cell()), controller_holds_contact=False).save(
        path := tmp_path / "cell.json"
    )
    start_simulation(cell, {"cell_file": str(path), "max_force": 8}, arm="stiff")
    operator = Operator(cell)
    operator.blocked_by("not tared")
    tare(cell)
    assert operator.find("kidney").reason == "excess_force"
    operator.halt_time()
    assert operator.status().force == pytest.approx(8, abs=1)


def test_a_lifted_probe_stops_the_motion(cell):
    start_simulation(cell)
    operator = Operator(cell)
    _, result = operator.begin("bladder")
    cell.call(SetBool, "simulator/lift", data=True)
    assert cell.until(result.result).result.reason == "no_contact"
    operator.halt_time()


def run(cell, *command):
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    return process.communicate(timeout=150)[0], process.returncode


def test_preflight_names_what_is_missing(cell):
    cell.start("guidance_node")
    Operator(cell).status()
    out, status = run(cell, "us-organ", "preflight", "--json", "--namespace", cell.namespace)
    blockers = " ".join(json.loads(out)["blockers"])
    assert status == 1 and all(
        word in blockers for word in ("orientation", "wrench", "perception_node")
    )


def test_the_example_finds_an_organ_while_the_overlay_shows_its_hints(cell):
    start_simulation(cell)
    cell.listen(CompressedImage, "overlay/compressed", 1)
    cell.listen(Image, "overlay", 1)
    raw = cell.until(lambda: [m for m in cell.heard["overlay"] if m.header.frame_id], seconds=90)[
        -1
    ]
    assert raw.encoding == "bgr8" and not np.reshape(raw.data, (raw.height, -1))[-25:].any()
    example = subprocess.Popen(
        [sys.executable, EXAMPLES / "find_organ.py", "bladder", cell.namespace],
        stdout=subprocess.PIPE,
        text=True,
    )
    cell.until(lambda: example.poll() is not None, seconds=120)
    assert example.returncode == 0 and "travelling" in example.stdout.read()
    pictures = (
        cv2.imdecode(np.frombuffer(m.data, np.uint8), 0) for m in cell.heard["overlay/compressed"]
    )
    assert any(picture[-25:].max() > 200 for picture in pictures)
    assert is_truly_over("bladder", cell)


def test_the_qt_panel_runs_while_held_and_stops(cell, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.syspath_prepend(EXAMPLES)
    widgets = pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)
    import rclpy
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from teleop_panel import Panel

    start_simulation(cell)
    application, operator = (
        widgets.QApplication.instance() or widgets.QApplication(),
        Operator(cell),
    )
    operator.is_holding = False
    panel = Panel(node := rclpy.create_node("panel", namespace=cell.namespace))
    cell.callback(node.destroy_node)
    cell.callback(panel.timer.stop)
    cell.node.create_timer(0.01, lambda: application.processEvents())
    cell.until(
        lambda: (
            panel.finder.server_is_ready() and panel.label.text() and panel.picture.pixmap().width()
        ),
        seconds=90,
    )
    panel.target.setCurrentText("spleen")
    for end, reason in ((panel.run, "released"), (panel.stop, "stopped")):
        operator.status(lambda status: not status.blockers and status.state == "idle")
        QTest.mousePress(panel.run, Qt.LeftButton)
        cell.until(lambda: panel.hint.text().startswith("slide"))
        QTest.mouseRelease(end, Qt.LeftButton) if end is panel.run else end.click()
        assert operator.status(lambda status: status.state == "idle").reason == reason
        operator.halt_time()


def test_an_enrolled_phantom_is_searched(cell, tmp_path):
    values = {"phantom": True, "without": "spleen"}
    enrol_views(Scene.of("1", 1, values), Recognizer(gallery=Gallery(tmp_path / "gallery")), 10)
    start_simulation(cell, perception={"gallery": str(tmp_path / "gallery")}, **values)
    assert Operator(cell).find("liver").arrived and is_truly_over("liver", cell, **values)
