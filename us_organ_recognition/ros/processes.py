"""Our nodes as child processes, on a ROS domain of their own."""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ament_index_python import get_package_prefix

from us_organ_recognition.pipeline.messages import PACKAGE
from us_organ_recognition.ros.managed import plain_node

START_SECONDS = 120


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
    executable: str,
    namespace: str,
    parameters: dict[str, object],
    *arguments: str,
    prefix: Sequence[str] = (),
    **options: Any,
) -> Iterator[subprocess.Popen[Any]]:
    """One of our nodes in a process of its own, started through `prefix` if there is one."""
    command = [*prefix, sys.executable, f"{get_package_prefix(PACKAGE)}/lib/{PACKAGE}/{executable}"]
    command += ["--ros-args", "-r", f"__ns:={namespace}", *arguments]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]  # JSON is YAML
    process = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(30)


@contextmanager
def private_node() -> Iterator[Any]:
    """A node that, like the processes started after it, is cut off from any robot."""
    os.environ.update(private_environment())
    # Two demos may draw the same domain.
    with plain_node("demo", f"/ultrasound/demo_{os.getpid()}", {}) as node:
        yield node
