"""Segment a stream from seeds that were given once. The rectangles move with their regions."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from us_organ_recognition.imaging.class_maps import mask_and_confidence, measure
from us_organ_recognition.results import Array, Box, ClassMap, InputError, Region, Segmentation
from us_organ_recognition.segmentation.seeds import Seeds, around, overlap
from us_organ_recognition.segmentation.tracking import PatchTracker, tracking_image

Method = Callable[[Array, Seeds], ClassMap]


class Follower:
    def __init__(self, method: Method, seeds: Seeds) -> None:
        self.method, self.seeds = method, seeds
        self._shape: tuple[int, ...] | None = None
        self._trackers: dict[str, PatchTracker] = {}

    def start(self, pixels: Array) -> ClassMap:
        """Take the frame that the seeds were drawn on."""
        class_map = self.method(pixels, self.seeds)
        mask, image = mask_and_confidence(class_map, pixels.shape)[0], tracking_image(pixels)
        self._trackers = {}
        for number, label in enumerate(self.seeds.classes, 1):
            if number != class_map.outside:
                own = [box for name, box in self.seeds.within(pixels.shape).boxes if name == label]
                extent = Box(*cv2.boundingRect((mask == number).view(np.uint8)))
                patch = around([*own, extent] if extent.width else own, 0.1)
                self._trackers[label] = PatchTracker(image, patch, pixels.shape)
        self._shape = pixels.shape
        return class_map

    def follow(self, pixels: Array, spacing_mm: tuple[float, float] | None = None) -> Segmentation:
        classes, unit = self.seeds.classes, "mm" if spacing_mm else "pixels"
        if self._shape is None:
            try:
                class_map, lost = self.start(pixels), set[str]()
            except InputError as error:
                return Segmentation("bad_seeds", str(error))
        else:
            seeds, lost = self._moved(pixels) if pixels.shape == self._shape else (None, set())
            if seeds is None:
                gone = tuple(Region(label, lost=True) for label in classes)
                return Segmentation("lost", f"lost: {', '.join(classes)}", gone, unit)
            class_map = self.method(pixels, seeds)
        regions = tuple(
            Region(region.label, lost=True) if region.label in lost else region
            for region in measure(class_map, pixels.shape, spacing_mm or (1, 1))
        )
        detail = f"lost: {', '.join(label for label in classes if label in lost)}" if lost else ""
        return Segmentation("lost" if lost else "ok", detail, regions, unit, class_map)

    def _moved(self, pixels: Array) -> tuple[Seeds | None, set[str]]:
        """The seeds where they now belong, unless all regions are lost; and the lost classes."""
        image, frame = tracking_image(pixels), Box(0, 0, *pixels.shape[::-1])
        for tracker in self._trackers.values():
            tracker.update(image)
        lost = {label for label, tracker in self._trackers.items() if tracker.is_lost}
        shifts = {label: t.shift for label, t in self._trackers.items() if label not in lost}
        if not shifts:
            return None, lost
        # A ring of background, and a lost region, keep their places among the others.
        common, boxes = np.mean(list(shifts.values()), axis=0), []
        for label, box in self.seeds.within(pixels.shape).boxes:
            x, y = np.rint(box[:2] + shifts.get(label, common)).astype(int).tolist()
            if label in shifts and not overlap(
                Box(x + box.width // 2, y + box.height // 2, 1, 1), frame
            ):
                lost.add(label)
            x, y = (
                min(max(x, 1 - box.width), frame.width - 1),
                min(max(y, 1 - box.height), frame.height - 1),
            )
            boxes.append((label, box._replace(x=x, y=y)))
        return (None if lost >= self._trackers.keys() else Seeds(tuple(boxes))), lost
