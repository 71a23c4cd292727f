"""us-organ demo"""

from __future__ import annotations

import signal
import sys
import tempfile
from argparse import Namespace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from us_organ_recognition.imaging.pixels import encode_png
from us_organ_recognition.results import ORGANS, InputError


def run(arguments: Namespace) -> int:
    if not find_spec("rclpy"):
        raise InputError("the demo needs ROS 2: use ./run demo")
    if arguments.path and not arguments.path.exists():
        raise InputError(f"{arguments.path}: no such file or folder")
    from us_organ_recognition.ros.demo import play

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the nodes are stopped too
    with tempfile.TemporaryDirectory() as scratch:
        path = arguments.path or _simulated_frames(Path(scratch))
        return play(path, arguments.topic, float(arguments.rate), partial(print, flush=True))


def _simulated_frames(folder: Path) -> Path:
    from us_organ_recognition.simulation.anatomy import Anatomy
    from us_organ_recognition.simulation.renderer import Renderer
    from us_organ_recognition.simulation.scanner import Scanner
    from us_organ_recognition.simulation.views import clear_view

    print("No PATH given: playing simulated views of each organ.", file=sys.stderr)
    renderer, rng = Renderer(Anatomy.generate(1), Scanner()), np.random.default_rng(1)
    for organ in ORGANS:
        points = renderer.anatomy.organ_points(organ)
        for number in (1, 2, 3):
            frame = renderer.render(clear_view(renderer, organ, points, rng, tries=6))
            (folder / f"simulated-{organ}-{number}.png").write_bytes(encode_png(frame.pixels))
    return folder
