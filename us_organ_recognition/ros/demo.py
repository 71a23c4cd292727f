"""Play frames through the real nodes, on this machine only, and print what comes back."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import TimeReference

from us_organ_recognition.msg import FrameStatus, NearestNeighbors, OrganLabel
from us_organ_recognition.results import InputError
from us_organ_recognition.ros.player import SOURCE_QOS
from us_organ_recognition.ros.processes import START_SECONDS, private_node, running

_TOPICS = {"image_source": TimeReference, "organ": OrganLabel, "neighbors": NearestNeighbors}


def play(path: Path, topic: str, rate: float, show: Callable[[str], None]) -> int:
    """Returns the exit status."""
    with private_node() as node:
        return _play(node, path, topic, rate, show)


def _play(node: Any, path: Path, topic: str, rate: float, show: Callable[[str], None]) -> int:
    namespace, executor = node.get_namespace(), SingleThreadedExecutor()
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
    with running("perception_node", namespace, {}) as perception:
        deadline = time.monotonic() + START_SECONDS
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


def _line(image_source: TimeReference, organ: OrganLabel, neighbors: NearestNeighbors) -> str:
    nearest = ", ".join(f"{n.label} {n.distance:.2f}" for n in neighbors.neighbors[:3])
    doubt = "" if organ.trusted else " [not trusted]"
    name = image_source.source.rsplit("/", 1)[-1]
    return f"{name}: {organ.label} ({organ.confidence:.2f}){doubt}  neighbours: {nearest}"
