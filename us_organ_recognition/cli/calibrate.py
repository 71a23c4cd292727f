"""us-organ calibrate"""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from us_organ_recognition.cli.cell_node import cell_node
from us_organ_recognition.guidance.calibration import PER_END, TILTED, UPRIGHT, fit_mount
from us_organ_recognition.guidance.cell import Cell, default_cell_path
from us_organ_recognition.guidance.orientation import (
    orientation_from,
    shape_is_upside_down,
    widest_sector,
)
from us_organ_recognition.guidance.skin import LANDMARKS, patient_from
from us_organ_recognition.imaging.orientations import UPSIDE_DOWN
from us_organ_recognition.results import Array, InputError

if TYPE_CHECKING:
    from us_organ_recognition.ros.calibration import CellListener

_MAX_LANDMARK_SKEW_MM = 45.0


def run(arguments: Namespace) -> int:
    path = arguments.out or default_cell_path()
    cell = Cell.load(path) if path.exists() else Cell()
    steps = [name for name in _STEPS if name in (arguments.only or _STEPS)]
    if "probe" not in steps and not cell.pose_frame:
        raise InputError(f"{path} has no probe calibration yet, so that step cannot be left out")
    if arguments.contact:
        cell = replace(cell, controller_holds_contact=arguments.contact == "controller")
    topics = {"probe_pose": arguments.pose, "image": arguments.image}
    with cell_node("calibrate", arguments.namespace, topics) as node:
        from us_organ_recognition.ros.calibration import CellListener

        with (listener := CellListener(node)).listening():
            listener.still_pose()
            if "probe" not in steps and listener.frame_id != cell.pose_frame:
                raise InputError(f"poses are in {listener.frame_id!r}, not in {cell.pose_frame!r}")
            for name in steps:
                cell = _STEPS[name](listener, cell)
                cell.save(path)  # so that a later step's failure loses nothing
    _say(f"Saved {path}. Restart guidance to use it.")
    if cell.orientation in UPSIDE_DOWN:
        _say(f"Launch with orientation:={cell.orientation}, so that perception turns the picture.")
    if arguments.json:
        print(json.dumps(json.loads(path.read_bytes())))
    return 0


def _probe(listener: CellListener, cell: Cell) -> Cell:
    _say("Put a fine mark on a firm, level table. Guide the arm by hand for each touch.")
    asks = (
        (
            UPRIGHT,
            "Stand the probe upright with the middle of its face on the mark, "
            "turned 45 degrees further each time",
        ),
        (
            TILTED,
            "Keep the middle of the face on the mark, and tilt the probe 40 degrees, "
            "to another side each time",
        ),
        (
            PER_END,
            "Touch the mark with the end of the face that bears the probe's orientation marker",
        ),
        (PER_END, "Touch the mark with the other end of the face"),
    )
    mount = fit_mount(
        *(
            [_touch(listener, f"{ask} ({n}/{count})") for n in range(1, count + 1)]
            for count, ask in asks
        )
    )
    face = ", ".join(f"{value:.1f}" for value in mount.flange_to_probe[:3, 3])
    _report(f"The face is at {face} mm from the flange", mount.residuals)
    # What was measured with the old mount no longer holds.
    return Cell(
        listener.frame_id, mount.flange_to_probe, residuals=mount.residuals,
        controller_holds_contact=cell.controller_holds_contact,
    )  # fmt: skip


def _patient(listener: CellListener, cell: Cell) -> Cell:
    touched = {
        name: _touch(listener, f"Rest the middle of the face on {place}") @ cell.flange_to_probe
        for name, place in LANDMARKS.items()
    }
    places = {name: pose[:3, 3] for name, pose in touched.items()}
    patient, trunk = patient_from(places)
    x, z = patient[:3, 0], patient[:3, 2]
    residuals = {
        "midline_mm": float(abs((places["xiphoid"] - patient[:3, 3]) @ x)),
        "flanks_mm": float(abs((places["right_flank"] - places["left_flank"]) @ z)),
    }
    if max(residuals.values()) > _MAX_LANDMARK_SKEW_MM:
        raise InputError(
            f"the landmarks are askew by {max(residuals.values()):.0f} mm; touch them again"
        )
    _report(
        f"The trunk is {2 * trunk.half_width:.0f} mm wide and {trunk.length:.0f} mm long", residuals
    )
    return replace(cell, patient=patient, trunk=trunk, residuals=cell.residuals | residuals)


def _orientation(listener: CellListener, cell: Cell) -> Cell:
    _ask("Put the probe, with gel, on the abdomen or the phantom")
    listener.start_slide()
    _ask("Slide it slowly along its long side, 4 cm and back")
    flanges, frames = listener.end_slide()
    if (is_upside_down := shape_is_upside_down(widest_sector(frames))) is None:
        answer = _ask("Is the skin at the top or the bottom of the picture? Type which")
        if answer not in ("top", "bottom"):
            raise InputError(f"expected top or bottom, not {answer!r}")
        is_upside_down = answer == "bottom"
    poses = [flange @ cell.flange_to_probe for flange in flanges]
    orientation, agreement = orientation_from(poses, frames, is_upside_down)
    residuals = {"slide_disagreement": 1 - agreement}
    _report(f"The image orientation is {orientation}", residuals)
    return replace(cell, orientation=orientation, residuals=cell.residuals | residuals)


_STEPS: dict[str, Callable[[CellListener, Cell], Cell]] = {
    "probe": _probe, "patient": _patient, "orientation": _orientation,
}  # fmt: skip


def _touch(listener: CellListener, ask: str) -> Array:
    _ask(ask)
    return listener.still_pose()


def _ask(words: str) -> str:
    _say(f"{words}, then press Enter.")
    if not (line := sys.stdin.readline()):
        raise InputError("the input ended before the calibration did")
    return line.strip().lower()


def _report(finding: str, residuals: dict[str, float]) -> None:
    figures = ", ".join(f"{name} {value:.2f}" for name, value in residuals.items())
    _say(f"{finding}. Residuals: {figures}.")


def _say(words: str) -> None:
    print(words, file=sys.stderr, flush=True)
