"""Play frames through the real nodes, on this machine only, and print what comes back."""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from ament_index_python import get_package_prefix
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import TimeReference

from us_organ_recognition.msg import FrameStatus, NearestNeighbors, OrganLabel
from us_organ_recognition.pipeline.messages import PACKAGE
from us_organ_recognition.results import InputError
from us_organ_recognition.ros.player import SOURCE_QOS

_TOPICS = {"image_source": TimeReference, "organ": OrganLabel, "neighbors": NearestNeighbors}
_START_SECONDS = 120
_NAMESPACE = "/ultrasound"


def private_environment() -> dict[str, str]:
    """Settings under which a ROS process hears, and is heard by, no robot and no other machine."""
    domains = {*range(30, 100)} - {int(os.environ.get("ROS_DOMAIN_ID") or 0)}
    return {
        "ROS_DOMAIN_ID": str(random.SystemRandom().choice(sorted(domains))),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    } | ({"ROS_LOCALHOST_ONLY": "1"} if os.environ.get("ROS_DISTRO") == "humble" else {})


@contextmanager
def running(
    executable: str, namespace: str, parameters: dict[str, object], *arguments: str, **options: Any
) -> Iterator[subprocess.Popen[Any]]:
    """One of our nodes in a process of its own."""
    command = [sys.executable, f"{get_package_prefix(PACKAGE)}/lib/{PACKAGE}/{executable}"]
    command += ["--ros-args", "-r", f"__ns:={namespace}", *arguments]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]  # JSON is YAML
    process = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(30)


def play(path: Path, topic: str, rate: float, show: Callable[[str], None]) -> int:
    """Returns the exit status."""
    os.environ.update(private_environment())
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    namespace = f"{_NAMESPACE}/demo_{os.getpid()}"  # two demos may draw the same domain
    node, executor = rclpy.create_node("demo", namespace=namespace), SingleThreadedExecutor()
    executor.add_node(node)
    waiting: dict[str, dict[str, Any]] = {}

    def collect(name: str, message: Any) -> None:
        parts = waiting.setdefault(key := str(message.header), {})
        parts[name] = message
        if len(parts) == len(_TOPICS):
            show(_line(**waiting.pop(key)))
        if len(waiting) > 100:
            del waiting[next(iter(waiting))]

    for name, kind in _TOPICS.items():
        node.create_subscription(
            kind, name, partial(collect, name), SOURCE_QOS if kind is TimeReference else 100
        )
    statuses: list[FrameStatus] = []
    watch = node.create_subscription(FrameStatus, "frame_status", statuses.append, 1)
    try:
        with running("perception_node", namespace, {}) as perception:
            deadline = time.monotonic() + _START_SECONDS
            while not statuses:  # discovery can take seconds; a message proves it done
                if perception.poll() is not None or time.monotonic() > deadline:
                    raise InputError("perception_node did not start")
                executor.spin_once(timeout_sec=0.05)
            node.destroy_subscription(watch)
            parameters = {
                "path": str(path),
                "topic": topic,
                "rate": rate,
                "wait_for": "image_and_source",
            }
            with running("player_node", namespace, parameters) as player:
                while player.poll() is None and perception.poll() is None:
                    executor.spin_once(timeout_sec=0.05)
                return int(player.poll() != 0)
    finally:
        rclpy.shutdown()


def _line(image_source: TimeReference, organ: OrganLabel, neighbors: NearestNeighbors) -> str:
    nearest = ", ".join(f"{n.label} {n.distance:.2f}" for n in neighbors.neighbors[:3])
    doubt = "" if organ.trusted else " [not trusted]"
    name = image_source.source.rsplit("/", 1)[-1]
    return f"{name}: {organ.label} ({organ.confidence:.2f}){doubt}  neighbours: {nearest}"
