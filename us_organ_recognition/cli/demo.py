"""us-organ demo"""

from __future__ import annotations

import signal
from argparse import Namespace
from functools import partial

from us_organ_recognition.cli.cell_node import cell_node, require_ros
from us_organ_recognition.results import InputError


def run(arguments: Namespace) -> int:
    require_ros("the demo")
    if arguments.path and not arguments.path.exists():
        raise InputError(f"{arguments.path}: no such file or folder")
    from us_organ_recognition.ros.client import GuidanceClient
    from us_organ_recognition.ros.demo import play
    from us_organ_recognition.ros.tour import ORDER, run_demo, tour

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the nodes are stopped too
    show = partial(print, flush=True)
    if arguments.path:
        return play(arguments.path, arguments.topic, float(arguments.rate), show)
    if arguments.join:
        with cell_node("demo", arguments.join, {}) as node:
            return tour(GuidanceClient(node), ORDER, show)
    return run_demo(arguments.stay, show)
