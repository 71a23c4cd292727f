"""A body, a scanner and an arm, set up for a search."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from us_organ_recognition.guidance.geometry import direction, placed, probe_pose
from us_organ_recognition.guidance.skin import Trunk, patient_from
from us_organ_recognition.pipeline.settings import SIMULATION, Values
from us_organ_recognition.results import ORGANS, Array, InputError
from us_organ_recognition.simulation.anatomy import Anatomy
from us_organ_recognition.simulation.arm import RIDING_MM, Arm
from us_organ_recognition.simulation.landmarks import landmarks_of
from us_organ_recognition.simulation.renderer import Renderer
from us_organ_recognition.simulation.scanner import Scanner

_WIDTH, _HEIGHT = 480, 384
_SEEDS_FOR_EVALUATION = 1_000_000
_DEFAULTS = {setting.name: setting.default for setting in SIMULATION}


@dataclass(frozen=True, eq=False)
class Scene:
    renderer: Renderer
    arm: Arm
    patient: Array  # the true patient frame, in the anatomy's world
    believed_patient: Array  # the one that guidance is given
    trunk: Trunk
    latency: float
    breath_phase: float  # seconds

    @classmethod
    def of(cls, anatomy: str, seed: int, values: Values | None = None, episode: int = 0) -> Scene:
        """`anatomy` is a seed or a label volume, and `values` holds SIMULATION settings by name.

        Each episode has its own start and patient-frame error. On a patient it also has its own
        scanner and tissue brightness; a phantom and its scanner stay as they are.
        """
        values = _DEFAULTS | dict(values or {})
        is_phantom, rng = values["phantom"], np.random.default_rng((seed, episode))
        body, patient, trunk = _body(anatomy, is_phantom, values["without"])
        look = int(
            np.random.default_rng((seed, 0 if is_phantom else episode, 1)).integers(
                _SEEDS_FOR_EVALUATION
            )
        )
        scanner = Scanner.generate(look, width=_WIDTH, height=_HEIGHT)
        renderer = Renderer(
            body, scanner, look, breathing_mm=0 if is_phantom else values["breathing"]
        )
        spot = trunk.spot(
            math.radians(rng.uniform(-55, 55)), -rng.uniform(0.12, 0.85) * trunk.length
        )
        position, inward = body.nearest_skin(placed(patient, spot))
        start = probe_pose(
            position + RIDING_MM * inward, inward + rng.normal(0, 0.05, 3), rng.normal(size=3)
        )
        believed = patient.copy()
        believed[:3, 3] += values["patient_error"] * direction(rng.normal(size=3))
        arm = Arm(body, start, values["arm"])
        return cls(renderer, arm, patient, believed, trunk, values["latency"], rng.uniform(0, 4))


@lru_cache(1)
def _body(source: str, is_phantom: bool, without: str) -> tuple[Anatomy, Array, Trunk]:
    missing = without.replace(",", " ").lower().split()
    if strange := set(missing) - set(ORGANS):
        raise InputError(
            f"cannot leave out {', '.join(strange)}: the organs are {', '.join(ORGANS)}"
        )
    body = Anatomy.generate(int(source)) if source.isdecimal() else Anatomy.load(source)
    patient, trunk = patient_from(landmarks_of(body))
    return (body.as_phantom() if is_phantom else body).without(missing), patient, trunk
