"""A node on the user's cell, for the commands that listen to it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from us_organ_recognition.results import InputError


def require_ros(command: str) -> None:
    if not find_spec("rclpy"):
        raise InputError(f"{command} needs ROS 2: source your workspace, or use ./run")


@contextmanager
def cell_node(command: str, namespace: str, topics: Mapping[str, str]) -> Iterator[Any]:
    require_ros(command)
    from us_organ_recognition.ros.managed import plain_node

    with plain_node(command, namespace, topics) as node:
        yield node
