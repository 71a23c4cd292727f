import os
import signal
import subprocess

import pytest
from cell import mono
from scenes import scan, write_picture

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
        env=environment,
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
