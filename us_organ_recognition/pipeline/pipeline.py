"""One frame through the analyses. The command line, the nodes and the benchmarks all call this."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2

from us_organ_recognition.imaging.contact import MIN_CONTACT, measure_contact
from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.imaging.freeze import FreezeDetector
from us_organ_recognition.imaging.profile import Scale, ScannerProfile
from us_organ_recognition.imaging.scan_lines import face_width
from us_organ_recognition.imaging.sector import Sector, find_sector
from us_organ_recognition.liver.analyser import LiverAnalyser
from us_organ_recognition.liver.sweep import Sweep
from us_organ_recognition.liver.view import View
from us_organ_recognition.pipeline.flipping import flipped, flipped_box
from us_organ_recognition.pipeline.seeded import SeededSegmentation
from us_organ_recognition.pipeline.spacing import Spacing
from us_organ_recognition.pipeline.steady import SteadyLabel
from us_organ_recognition.recognition.gallery import NewEntry
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import (
    UNKNOWN,
    Analysis,
    Array,
    Box,
    InputError,
    LiverSurface,
    Recognition,
    Status,
)

_RESCALE_FRAMES, _RESCALE_TOLERANCE = 3, 0.08


@dataclass(frozen=True, eq=False)
class Examined:
    """A frame with all that it tells on its own. All but the first two have the probe on top."""

    frame: Frame
    analysis: Analysis
    pixels: Array
    sector: Sector | None = None
    scale: Scale | None = None
    liver: LiverSurface | None = None

    def as_given(self) -> Sector | None:
        """The sector in the frame as it came."""
        is_turned = self.pixels is not self.frame.pixels
        return self.sector.flipped(len(self.pixels)) if self.sector and is_turned else self.sector


class Pipeline:
    """`examine` may run on several threads at once; `follow` takes its results in frame order."""

    def __init__(
        self,
        recognizer: Recognizer | None,
        profile: ScannerProfile | None = None,
        liver: LiverAnalyser | None = None,
        segmentation: SeededSegmentation | None = None,
    ) -> None:
        """The liver analysis needs the recogniser's map."""
        self.recognizer, self.liver, self.segmentation = recognizer, liver, segmentation
        self.profile = profile or ScannerProfile()
        self.spacing = Spacing(self.profile)
        self._stream: object = None
        self._stamp_ns = 0
        self.reset()

    def reset(self) -> None:
        """Forget the frames so far."""
        self._freeze = FreezeDetector()
        self._forget_view()

    def _forget_view(self) -> None:
        self._steady, self._sweep = SteadyLabel(), Sweep()
        self._scale: Scale | None = None
        self._rescaled = 0

    def process(self, frame: Frame) -> Analysis:
        return self.follow(self.examine(frame))

    def examine(self, frame: Frame) -> Examined:
        profile = self.profile
        pixels = cv2.flip(frame.pixels, 0) if profile.is_upside_down else frame.pixels
        try:
            stated = profile.sector_in(pixels.shape)
        except InputError as error:
            return Examined(frame, Analysis(Status.BAD_FRAME, str(error)), pixels)
        found = find_sector(pixels)
        if (sector := stated or found) is None:
            return Examined(frame, Analysis(Status.NO_CONTACT, "the screen is blank"), pixels)
        contact = measure_contact(pixels, sector)
        # A stated sector stays put when the depth changes; the one on the screen does not.
        readout = profile.measured_at.readout_box if profile.measured_at else ()
        scale = Scale.of(frame.pixels, face_width(pixels, found or sector), readout)
        spacing = frame.spacing_mm or self.spacing.at(scale, frame.seconds or 0)
        status, detail = Status.OK, ""
        if contact.score < MIN_CONTACT:
            status, detail = Status.NO_CONTACT, "no echoes from tissue"
        elif spacing is None and self.spacing.is_given:
            detail = "no spacing: the depth or zoom is not as measured"
        recognition = (
            self.recognizer.recognize(pixels, sector) if self.recognizer else Recognition()
        )
        liver = (
            self.liver.analyse(View(pixels, sector, spacing), recognition) if self.liver else None
        )
        analysis = Analysis(status, detail, sector.box, contact, spacing, recognition, liver=liver)
        if profile.is_upside_down:
            analysis = flipped(analysis, len(pixels))
        return Examined(frame, analysis, pixels, sector, scale, liver)

    def follow(self, examined: Examined) -> Analysis:
        seconds, analysis = examined.frame.seconds, examined.analysis
        self._reset_if_new_stream(examined)
        if self.segmentation and analysis.status is not Status.BAD_FRAME:
            regions = self.segmentation.follow(examined.frame, analysis.spacing_mm)
            analysis = replace(analysis, segmentation=regions)
        if examined.sector is None:
            self.reset()
            return analysis
        label = analysis.recognition.label
        if seconds is not None:
            frozen = self._freeze.is_frozen(examined.pixels, examined.sector, seconds)
            # A probe in air shows a still picture too, and that is the better reason to give.
            if frozen and analysis.trusted:
                analysis = replace(analysis, status=Status.FROZEN, detail="the picture is still")
            label = self._steady.update(label if analysis.trusted else UNKNOWN, seconds)
            if analysis.liver and analysis.trusted:
                analysis = replace(analysis, liver=self._sweep.update(analysis.liver, seconds))
        return replace(analysis, steady_label=label if analysis.trusted else UNKNOWN)

    def entries(self, label: str, frames: Sequence[Frame], box: Box | None) -> list[NewEntry]:
        """The frames as gallery entries; `box` is in their pixels."""
        entries = []
        for frame in frames:
            examined = Pipeline(None, self.profile).examine(frame)
            if examined.sector is None or not (examined.analysis.trusted or label == UNKNOWN):
                place = frame.name if frame.source else "the live frame"
                raise InputError(f"{place} cannot be enrolled: {examined.analysis.detail}")
            flip = box and self.profile.is_upside_down
            upright = flipped_box(box, len(frame.pixels)) if box and flip else box
            entries.append(NewEntry.of(label, examined.pixels, examined.sector, upright))
        return entries

    def _reset_if_new_stream(self, examined: Examined) -> None:
        """Another file, size or depth, or a bag that has looped."""
        frame, scale = examined.frame, examined.scale
        stream = frame.source, frame.pixels.shape
        stamp_ns = frame.header[0] if frame.header else 0
        if scale and self._scale:
            self._rescaled = (
                0 if self._scale.matches(scale, _RESCALE_TOLERANCE) else self._rescaled + 1
            )
        if stream != self._stream:
            self.reset()
        elif 0 < stamp_ns < self._stamp_ns or self._rescaled >= _RESCALE_FRAMES:
            # The freeze watch goes on: a still picture stays still whatever its stamps say.
            self._forget_view()
        self._stream, self._stamp_ns, self._scale = stream, stamp_ns, self._scale or scale
