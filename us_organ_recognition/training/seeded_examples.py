"""Regions with rectangles drawn as users might, to train the weighing of segmentation cues."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from us_organ_recognition.imaging.readers.pictures import read_picture
from us_organ_recognition.imaging.sector import resize
from us_organ_recognition.results import Array, Box, InputError
from us_organ_recognition.segmentation.cues import SIDE, Grid, frame_of
from us_organ_recognition.segmentation.seeds import Seeds, overlap
from us_organ_recognition.simulation.shapes import smooth_noise
from us_organ_recognition.training.default_model import split_aul
from us_organ_recognition.training.synthetic import simulated_examples

STYLES = ("seeds", "seeds_loose")
TARGET, BACKGROUND = "target", "background"
_LONGEST_SIDE = 256
# Shares of a batch. The fetal MRI slices and check/vitale are never trained on.
_SHARES = {
    "aul": 0.24,
    "masses": 0.08,
    "hc18": 0.13,
    "psfhs": 0.13,
    "busbra": 0.08,
    "simulated": 0.2,
    "blobs": 0.14,
}


@dataclass(frozen=True, eq=False)
class Region:
    pixels: Array
    mask: Array  # 0 or 255
    seeds: tuple[Seeds, ...] = ()  # given with the data, in the order of STYLES


def public_regions(data: Path, name: str, part: str) -> list[Region]:
    """The `training` or the `report` part of aul or of a segmentation set."""
    folder = data / (name if name == "aul" else f"segmentation/{name}")
    styles = [json.loads((folder / f"{style}.json").read_bytes()) for style in STYLES]
    files = sorted(entry["image"] for entry in styles[0])
    chosen = set(files[part == "report" :: 2] if name in _SHARES else files)
    if name == "aul":
        chosen = {picture.path.name for picture in split_aul(data)[part == "report"]}
    regions = []
    for entries in zip(*styles, strict=True):
        if (file := entries[0]["image"]) in chosen:
            mask = read_picture(folder / "masks" / Path(file).with_suffix(".png"))
            target = mask == 2 if name == "psfhs" else mask > 0
            seeds = tuple(
                Seeds(tuple((b["label"], Box(*map(b.get, Box._fields))) for b in e["boxes"]))
                for e in entries
            )
            regions.append(
                Region(read_picture(folder / "images" / file), target * np.uint8(255), seeds)
            )
    return regions


def training_regions(data: Path) -> tuple[list[Region], Array]:
    """Small copies of the regions, and the chance of drawing each."""
    rng = np.random.default_rng(0)
    sources = {
        name: public_regions(data, name, "training") for name in ("aul", "hc18", "psfhs", "busbra")
    }
    sources["masses"] = [
        Region(read_picture(picture.path), (read_picture(picture.mask) == 2) * np.uint8(255))
        for picture in split_aul(data)[0]
        if picture.mask
    ]
    sources["simulated"] = [
        Region(example.crop, cv2.resize(region, example.crop.shape))
        for example in simulated_examples(640, (), seed=1)
        for organ, region in example.outlined.items()
        if organ != "bowel"
    ]
    sources["blobs"] = [_blob(rng) for _ in range(600)]
    kept = {
        name: [_small(r) for r in own if (r.mask > 127).mean() > 0.004]
        for name, own in sources.items()
    }
    chances = np.array([_SHARES[name] / len(own) for name, own in kept.items() for _ in own])
    return [region for own in kept.values() for region in own], chances / chances.sum()


def _small(region: Region) -> Region:
    scale = min(1.0, _LONGEST_SIDE / max(region.pixels.shape))
    width, height = (round(side * scale) for side in region.pixels.shape[::-1])
    seeds = tuple(given.scaled(scale, scale) for given in region.seeds)
    return Region(resize(region.pixels, width, height), resize(region.mask, width, height), seeds)


def _blob(rng: np.random.Generator, size: int = 160) -> Region:
    """A patch among others of their own brightness and grain, as in MRI or a drawing."""
    shape = size, size
    fields = np.array(
        [smooth_noise(shape, rng.uniform(25, 70), rng) for _ in range(rng.integers(2, 6))]
    )
    fields[0] += rng.uniform(1, 3) - np.hypot(
        *(np.indices(shape) - rng.uniform(30, 130, (2, 1, 1)))
    ) / rng.uniform(12, 50)
    patches, pixels = fields.argmax(axis=0), np.zeros(shape, np.float32)
    for number in range(len(fields)):
        grain = smooth_noise(shape, rng.uniform(1, 4), rng) * rng.uniform(0, 22)
        pixels += (patches == number) * (rng.uniform(10, 230) + grain)
    pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.3, 1.5))
    return Region(pixels.clip(0, 255).astype(np.uint8), (patches == 0) * np.uint8(255))


def draw_batch(
    regions: Sequence[Region], chances: Array, count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Cues, (count, SIDE, SIDE, CUES), and true regions, (count, SIDE, SIDE)."""
    cues: list[Array] = []
    truths = []
    while len(cues) < count:
        region = regions[rng.choice(len(regions), p=chances)]
        try:
            if region.seeds and rng.random() < 0.45:
                seeds = region.seeds[rng.integers(len(region.seeds))].within(region.mask.shape)
            else:
                region = _turned(region, rng)
                seeds = _random_seeds(region.mask > 127, rng)
        except InputError:
            continue
        window, ring = frame_of(seeds, region.mask.shape)
        fine = Grid.over(region.pixels, window).fine
        curve = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.3)) * rng.uniform(120, 255)
        fine = cv2.LUT(fine, (curve[::-1] if rng.random() < 0.1 else curve).astype(np.uint8))
        own, others = seeds.painted(window, SIDE, SIDE)[:: 1 if seeds.classes[0] == TARGET else -1]
        truth = resize(region.mask[window.slices], SIDE, SIDE) / np.float32(255)
        if ring == TARGET or (ring is None and rng.random() < 0.4):
            own, others, truth = others, own, 1 - truth
        layers = np.dstack([Grid(fine).cues(own, others, ring is not None), truth])
        layers = layers[:: -1 if rng.random() < 0.15 else 1, :: rng.choice((-1, 1))]
        layers = layers.transpose(1, 0, 2) if rng.random() < 0.15 else layers
        cues.append(layers[..., :-1])
        truths.append(layers[..., -1])
    return np.array(cues), np.array(truths)


def _turned(region: Region, rng: np.random.Generator) -> Region:
    height, width = region.mask.shape
    turn = cv2.getRotationMatrix2D(
        (width / 2, height / 2), rng.normal(0, 15), rng.uniform(0.8, 1.1)
    )
    turn[0, 1] += rng.normal(0, 0.08)
    return Region(
        *(
            cv2.warpAffine(a, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
            for a in (region.pixels, region.mask)
        )
    )


def _random_seeds(mask: Array, rng: np.random.Generator) -> Seeds:
    """One or two rectangles inside, and either a ring of them outside or a few anywhere."""
    boxes = [(TARGET, box) for box in _boxes_in(mask, rng.choice((1, 1, 2)), rng)]
    if rng.random() < 0.3:
        return Seeds(
            (*boxes, *((BACKGROUND, box) for box in _boxes_in(~mask, rng.integers(1, 4), rng)))
        )
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    frame, care = Box(0, 0, *mask.shape[::-1]), rng.uniform(0.1, 1)
    for side in range(4):
        gap, thick = 0.05 + rng.uniform(0, 0.3) * care, rng.uniform(0.05, 0.14)
        length = rng.uniform(0.25, 0.5)
        along = 0.5 - length / 2 + rng.uniform(-0.45, 0.45) * care
        across = 1 + gap if side % 2 else -gap - thick
        place = np.array(
            (across, along, thick, length) if side < 2 else (along, across, length, thick)
        )
        box = overlap(
            Box(
                *np.ceil(place * (width, height, width, height) + (x, y, 0, 0)).astype(int).tolist()
            ),
            frame,
        )
        if box:
            boxes.append((BACKGROUND, box))
    if boxes[-1][0] == TARGET:
        raise InputError("the region fills the frame")
    return Seeds(tuple(boxes))


def _boxes_in(mask: Array, count: int, rng: np.random.Generator) -> list[Box]:
    room = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    if room.max() < 2:
        raise InputError("the region is too thin")
    places = np.argwhere(room >= rng.uniform(0.3, 1) * room.max())
    boxes = []
    for y, x in places[rng.integers(len(places), size=count)].tolist():
        across, down = ((room[y, x] - 1) * rng.uniform(0.25, 0.9, 2)).astype(int).tolist()
        boxes.append(Box(x - across, y - down, 2 * across + 1, 2 * down + 1))
    return boxes
