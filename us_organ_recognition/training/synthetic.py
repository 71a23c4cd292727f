"""Examples that need no data: simulated scans, and pictures that are no scan of an organ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import nibabel
import numpy as np
from tqdm import tqdm

from us_organ_recognition.guidance.geometry import probe_pose
from us_organ_recognition.results import ORGANS, UNKNOWN, Array
from us_organ_recognition.simulation.anatomy import Anatomy
from us_organ_recognition.simulation.renderer import Renderer
from us_organ_recognition.simulation.scanner import Scanner
from us_organ_recognition.simulation.shapes import smooth_noise
from us_organ_recognition.simulation.views import clear_view
from us_organ_recognition.training.examples import Example, example_of

SIMULATED, PATTERNS = "simulated", "patterns"
# Seeds below this are left for evaluation.
FIRST_TRAINING_SEED = 1_000_000
_FRAMES_PER_BODY = 80
_AIMS = (*ORGANS, "spleen", "liver", "gallbladder", UNKNOWN)


def simulated_examples(count: int, volumes: Sequence[Path], seed: int) -> list[Example]:
    """Scans of generated bodies and, for half of them, of reshaped label volumes."""
    rng = np.random.default_rng(seed)
    examples: list[Example] = []
    for body in tqdm(range(-(-count // _FRAMES_PER_BODY)), "Simulating", unit="body", disable=None):
        body_seed = FIRST_TRAINING_SEED + int(rng.integers(1 << 30))
        if volumes and body % 2:
            volume = nibabel.Nifti1Image.from_filename(volumes[body // 2 % len(volumes)])
            reshaped = np.eye(4)
            reshaped[:3, :3] = np.diag(rng.uniform(0.88, 1.2, 3)) + rng.normal(0, 0.04, (3, 3))
            labels = np.asanyarray(volume.dataobj)
            anatomy = Anatomy.from_labels(labels, reshaped @ volume.affine, body_seed)
        else:
            anatomy = Anatomy.generate(body_seed)
        examples += _scans_of(anatomy, f"{SIMULATED}/{body}", rng)
    return examples[:count]


def _scans_of(anatomy: Anatomy, name: str, rng: np.random.Generator) -> Iterator[Example]:
    points = {organ: anatomy.organ_points(organ) for organ in ORGANS}
    for number in range(_FRAMES_PER_BODY):
        aim = _AIMS[number % len(_AIMS)]
        seed = FIRST_TRAINING_SEED + int(rng.integers(1 << 30))
        scanner = Scanner.generate(seed, linear=rng.random() < 0.03, width=320, height=256)
        renderer = Renderer(anatomy, scanner, seed)
        if aim in points and len(points[aim]):
            tries = rng.integers(2, 8) if aim in ("spleen", "kidney") else rng.integers(1, 4)
            pose = clear_view(renderer, aim, points[aim], rng, int(tries))
        else:
            pose = _stray_pose(anatomy, rng)
        frame = renderer.render(pose, rng.uniform(0, 1.5))
        regions = {
            organ: ((frame.organs == value) & frame.visible).astype(np.uint8) * 255
            for value, organ in enumerate(ORGANS, 1)
        }
        yield example_of(frame.pixels, f"{name}-{number}", SIMULATED, name, (), regions)


def _stray_pose(anatomy: Anatomy, rng: np.random.Generator) -> Array:
    """Anywhere on the trunk, and at times lifted off it."""
    anywhere = anatomy.origin + rng.uniform((0.1, 0.4, 0.05), 0.95) * anatomy.extent_mm
    position, inward = anatomy.nearest_skin(anywhere)
    lift = rng.choice((-3, -3, -3, 9, 30))
    return probe_pose(position - lift * inward, inward + rng.normal(0, 0.2, 3), rng.normal(size=3))


def pattern_examples(count: int, seed: int) -> list[Example]:
    rng = np.random.default_rng(seed)
    return [
        example_of(pattern(rng), f"{PATTERNS}/{number}", PATTERNS, "", (UNKNOWN,))
        for number in range(count)
    ]


def pattern(rng: np.random.Generator, size: int = 192) -> Array:
    """Noise, stripes, a test card or a heap of shapes with the statistics of a photograph."""
    kind = (_noise, _stripes, _tiles, _shapes, _shapes)[rng.integers(5)]
    picture = kind(rng, size).astype(np.float32)
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.2, 1.6))
    low = rng.uniform(0, 70)
    picture = low + (picture - picture.min()) / (np.ptp(picture) + 1e-6) * rng.uniform(
        60, 255 - low
    )
    return np.asarray(picture, np.uint8)


def _noise(rng: np.random.Generator, size: int) -> Array:
    slope = rng.uniform(-1, 1.2)
    return np.sum([smooth_noise((size, size), w, rng) * w**slope for w in (1, 3, 9, 27)], axis=0)


def _stripes(rng: np.random.Generator, size: int) -> Array:
    rows, columns = np.indices((size, size)) - rng.uniform(0, size, (2, 1, 1))
    along = (rows, columns, np.hypot(rows, columns), rows + rng.normal() * columns)[rng.integers(4)]
    wave = np.sin(along / np.exp(rng.uniform(0, 5)))
    return np.asarray(np.sign(wave) if rng.random() < 0.5 else wave)


def _tiles(rng: np.random.Generator, size: int) -> Array:
    shape = rng.choice((1, 2, 4, 8, 16)), rng.choice((2, 7, 8, 16))
    tiles = rng.random(shape) if rng.random() < 0.6 else np.indices(shape).sum(axis=0) % 2.0
    return cv2.resize(tiles, (size, size), interpolation=cv2.INTER_NEAREST)


def _shapes(rng: np.random.Generator, size: int) -> Array:
    picture = np.full((size, size), rng.integers(256), np.uint8)
    for reach in np.sort(size * 0.5 * rng.random(rng.integers(5, 200)) ** 4 + 2)[::-1]:
        middle, shade = rng.uniform(0, size, 2), (int(rng.integers(256)),)
        if rng.random() < 0.5:
            axes = reach * rng.uniform(0.3, 2, 2)
            cv2.ellipse(picture, (tuple(middle), tuple(axes), rng.uniform(0, 180)), shade, -1)
        else:
            corners = middle + rng.normal(0, reach, (4, 2))
            cv2.fillPoly(picture, [corners.astype(np.int32)], shade)
    texture = _noise(rng, size)
    return np.asarray(picture + texture / texture.std() * rng.uniform(0, 40))
