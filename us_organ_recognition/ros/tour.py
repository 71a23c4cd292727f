"""Find each organ of a simulated patient, through the real nodes, and print what happens."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ament_index_python import get_package_share_directory
from std_msgs.msg import String

from us_organ_recognition.guidance.states import Reason
from us_organ_recognition.pipeline.messages import PACKAGE
from us_organ_recognition.results import InputError
from us_organ_recognition.ros.client import GuidanceClient
from us_organ_recognition.ros.managed import LATCHED
from us_organ_recognition.ros.processes import START_SECONDS, private_node, running

ORDER = ("bladder", "bowel", "gallbladder", "liver", "kidney", "spleen")
_TRIES = 4
# What a busy machine causes. The tour plays the operator, who would simply press again.
_HICCUPS = (Reason.INPUT_LOST.value, Reason.RELEASED.value, Reason.NOT_READY.value)


def simulated_cell() -> Path:
    return Path(get_package_share_directory(PACKAGE), "config", "simulated_cell.json")


def run_demo(stay: bool, show: Callable[[str], None]) -> int:
    """Returns the exit status."""
    nodes: dict[str, dict[str, object]] = {
        "simulator_node": {},
        "perception_node": {},
        "guidance_node": {"cell_file": str(simulated_cell())},
        "console_node": {"port": 0},
    }
    with private_node() as node, ExitStack() as stack:
        # What is enrolled in the simulator must not reach the user's own gallery.
        scratch = stack.enter_context(TemporaryDirectory())
        nodes["perception_node"]["gallery"] = str(Path(scratch, "gallery.sqlite3"))
        quiet = "--log-level", "warn"
        processes = [
            stack.enter_context(running(name, node.get_namespace(), parameters, *quiet))
            for name, parameters in nodes.items()
        ]
        node.create_subscription(
            String, "console/address", lambda m: show(f"Watch it at {m.data}"), LATCHED
        )
        show("Starting a simulated patient, perception, guidance and the console.")
        client = GuidanceClient(node)
        if not stay:
            return tour(client, ORDER, show)
        while all(process.poll() is None for process in processes):
            client.blockers(0.5)
            time.sleep(0.5)
        return 1


def tour(client: GuidanceClient, organs: Sequence[str], show: Callable[[str], None]) -> int:
    """It holds the run button itself, so it refuses to drive anything but the simulator."""
    if blockers := client.blockers(START_SECONDS):
        raise InputError(f"the simulation did not start: {'; '.join(blockers)}")
    arrived = 0
    for organ in organs:
        for _ in range(_TRIES):
            if not (client.status and client.status.simulated):
                raise InputError("these poses are not the simulator's")
            result: Any = client.find(organ, run_held=lambda: client.status.simulated)
            show(
                f"{organ}: {result.reason} after {result.seconds:.1f} s. {result.detail}".rstrip(
                    ". "
                )
            )
            if result.reason not in _HICCUPS:
                break
        if result.reason in (Reason.STOPPED.value, Reason.TAKEN_OVER.value, Reason.PREEMPTED.value):
            break
        arrived += result.arrived
    show(f"Found {arrived} of {len(organs)} organs, in simulation.")
    return int(arrived < len(organs))
