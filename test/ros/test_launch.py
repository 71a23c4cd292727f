import os
import re
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cell import mono
from geometry_msgs.msg import PoseStamped
from rig import Operator
from scenes import scan, write_picture

from us_organ_recognition.msg import GuidanceStatus
from us_organ_recognition.recognition.gallery import Gallery
from us_organ_recognition.ros.geometry import pose_from
from us_organ_recognition.ros.tour import simulated_cell
from us_organ_recognition.srv import Enroll

pytest.importorskip("launch_ros.actions", reason="launch_ros comes only with a ROS 2 distribution")


def launch(cell, name, *arguments):
    command = [
        "ros2",
        "launch",
        "us_organ_recognition",
        name,
        f"namespace:={cell.namespace}",
        *arguments,
    ]
    environment = {k: v for k, v in os.environ.items() if k != "FASTRTPS_DEFAULT_PROFILES_FILE"}
    process = subprocess.Popen(
        command,
        env=environment | {"PYTHONUNBUFFERED": "1"},
        stdout=cell.enter_context(cell.log.open("a")),
        stdin=subprocess.DEVNULL,
    )
    cell.callback(process.wait, 30)
    cell.callback(process.send_signal, signal.SIGINT)
    return process


def test_perception_answers_a_remapped_driver(cell):
    launch(cell, "perception.launch.py", "image:=probe", "gallery:=none")
    assert cell.ask(cell.driver(topic="probe"), mono(scan())).label == "kidney"


def test_replay_plays_a_folder_and_ends(cell, tmp_path):
    for number in range(10):
        write_picture(tmp_path / f"{number}.png", scan("bladder"))
    process = launch(cell, "replay.launch.py", f"path:={tmp_path}", "rate:=5")
    cell.until(lambda: process.poll() is not None)
    assert process.returncode == 0 and {m.label for m in cell.heard["organ"]} == {"bladder"}


def test_replay_is_advisory_whatever_is_asked(cell, tmp_path):
    path = write_picture(tmp_path / "a.png", scan())
    launch(cell, "replay.launch.py", f"path:={path}", "loop:=true", "advisory:=false")
    assert Operator(cell).status().advisory


def test_a_bad_parameter_ends_the_launch(cell):
    process = launch(cell, "guidance.launch.py", "cell_file:=/no/such/file")
    cell.until(lambda: process.poll() is not None)
    assert "not a usable cell file" in cell.log.read_text()


def test_the_simulation_tours_the_organs(cell):
    launch(cell, "simulation.launch.py")
    cell.listen(GuidanceStatus, "guidance/status")
    cell.until(lambda: "bowel: arrived" in cell.log.read_text(), seconds=120)
    assert {m.target for m in cell.heard["guidance/status"]} >= {"bladder", "bowel"}


def test_each_killed_node_stops_the_motion_and_comes_back_idle(cell, tmp_path):
    gallery = Gallery(tmp_path / "gallery")
    launch(
        cell,
        "simulation.launch.py",
        "tour:=false",
        "console:=true",
        "port:=0",
        f"gallery:={gallery.path}",
    )
    cell.listen(PoseStamped, "probe_pose", 1)
    operator = Operator(cell)

    def pids():
        return dict(
            re.findall(
                r"\[(\w+_node)-\d+\]: process started with pid \[(\d+)\]", cell.log.read_text()
            )
        )

    def is_at_rest():
        (poses := cell.heard["probe_pose"]).clear()
        cell.spin(0.5)
        return len(poses) > 5 and np.allclose(
            pose_from(poses[0].pose), pose_from(poses[-1].pose), atol=0.01
        )

    for count, name in enumerate(
        ("perception_node", "guidance_node", "simulator_node", "console_node"), 1
    ):
        operator.status(lambda status: not status.blockers)
        assert cell.call(Enroll, "enroll", label="unknown").success
        operator.begin("spleen" if count % 2 else "bladder")
        before = pids()
        os.kill(int(before[name]), signal.SIGKILL)
        operator.is_holding = name != "console_node"  # whose page would be the one holding
        cell.until(lambda name=name, before=before: pids()[name] != before[name])
        assert operator.status(lambda status: not status.blockers).state == "idle"
        cell.until(is_at_rest)
        assert {node for node, pid in pids().items() if pid != before[node]} == {name}
        assert [gallery.crop(entry.id) is not None for entry in gallery.entries()] == [True] * count


@pytest.mark.parametrize(
    ("name", "topic"),
    [
        ("cartesian", "/cartesian_compliance_controller/target_frame"),
        ("servo", "/servo_node/delta_twist_cmds"),
    ],
)
def test_the_controllers_get_their_topics(name, topic, cell):
    launch(cell, f"{name}.launch.py", f"cell_file:={simulated_cell()}")
    publishers = cell.node.get_publishers_info_by_topic
    assert cell.until(lambda: [p.node_name for p in publishers(topic)] == ["controller_node"])


def test_the_recording_holds_no_command():
    module = runpy.run_path(str(Path(__file__).parents[2] / "launch/record.launch.py"))
    context = sys.modules["launch"].LaunchContext()
    context.launch_configurations.update(
        {name: name for name in (*module["INPUTS"], "out")}, namespace="cell"
    )
    words = [part[0].text for part in module["recorder"](context)[0].cmd]
    assert {"/cell/image", "/cell/organ"} <= set(words)
    assert not re.search("twist|enable|operator|target|find_organ|--all|-a ", " ".join(words))
