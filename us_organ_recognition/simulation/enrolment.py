"""Enrol a simulated body as a user would: a few good views of each organ, each with a box."""

from __future__ import annotations

import cv2
import numpy as np

from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import ORGANS, Box, InputError
from us_organ_recognition.simulation.scene import Scene
from us_organ_recognition.simulation.views import clear_view

_TRIES = 4


def enrol_views(scene: Scene, recognizer: Recognizer, per_organ: int) -> None:
    assert recognizer.gallery
    renderer, rng, pipeline = scene.renderer, np.random.default_rng(0), Pipeline(None)
    for number, organ in enumerate(ORGANS, 1):
        points = renderer.anatomy.organ_points(organ)
        for _ in range(per_organ if len(points) else 0):
            frame = renderer.render(clear_view(renderer, organ, points, rng, _TRIES))
            box = Box(*cv2.boundingRect(((frame.organs == number) & frame.visible).view(np.uint8)))
            try:
                recognizer.gallery.add(pipeline.entries(organ, [Frame(frame.pixels)], box))
            except InputError:
                continue  # a view in shadow, which a user would not have picked
