"""One frame through the analyses. The command line, the nodes and the benchmarks all call this."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2

from us_organ_recognition.imaging.contact import MIN_CONTACT, measure_contact
from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.imaging.freeze import FreezeDetector
from us_organ_recognition.imaging.profile import Scale, ScannerProfile
from us_organ_recognition.imaging.scan_lines import face_width, fan_of
from us_organ_recognition.imaging.sector import Sector, find_sector
from us_organ_recognition.imaging.sector_watch import SectorWatch
from us_organ_recognition.liver.analyser import LiverAnalyser
from us_organ_recognition.liver.sweep import Sweep
from us_organ_recognition.liver.view import View
from us_organ_recognition.pipeline.flipping import flipped, flipped_box, flipped_liver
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
    Recognition,
    Status,
)

_RESCALE_FRAMES, _RESCALE_TOLERANCE = 3, 0.08


@dataclass(frozen=True, eq=False)
class Examined:
    """A frame with its sector, health and organs. All but the frame have the probe on top."""

    frame: Frame
    analysis: Analysis
    pixels: Array
    sector: Sector | None = None
    scale: Scale | None = None

    def as_given(self) -> Sector | None:
        """The sector in the frame as it came."""
        is_turned = self.pixels is not self.frame.pixels
        return self.sector.flipped(len(self.pixels)) if self.sector and is_turned else self.sector


class Pipeline:
    """`locate` and `follow` take frames in order; `examine`, between them, may run on threads."""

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
        self._sectors = SectorWatch()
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
        return self.follow(self.examine(self.locate(frame)))

    def in_stages(self, examined: Examined) -> Iterator[Analysis]:
        """`follow` in two steps: the recognition as soon as it is judged, then the whole."""
        yield (judged := self._judged(examined))
        yield self._completed(examined, judged)

    def locate(self, frame: Frame) -> Examined:
        """The frame's sector and scale."""
        profile = self.profile
        pixels = cv2.flip(frame.pixels, 0) if profile.is_upside_down else frame.pixels
        try:
            stated = profile.sector_in(pixels.shape)
        except InputError as error:
            return Examined(frame, Analysis(Status.BAD_FRAME, str(error)), pixels)
        found = find_sector(pixels) if frame.seconds is None else self._sectors.sector_of(pixels)
        if (sector := stated or found) is None:
            return Examined(frame, Analysis(Status.NO_CONTACT, "the screen is blank"), pixels)
        # A stated sector stays put when the depth changes; the one on the screen does not.
        readout = profile.measured_at.readout_box if profile.measured_at else ()
        scale = Scale.of(frame.pixels, face_width(pixels, found or sector), readout)
        spacing = frame.spacing_mm or self.spacing.at(scale, frame.seconds or 0)
        is_withdrawn = spacing is None and self.spacing.is_given
        detail = "no spacing: the depth or zoom is not as measured" if is_withdrawn else ""
        analysis = Analysis(Status.OK, detail, sector.box, spacing_mm=spacing, fan=fan_of(sector))
        return Examined(frame, analysis, pixels, sector, scale)

    def examine(self, located: Examined) -> Examined:
        """Mostly the network, which leaves other threads free to run."""
        analysis, pixels = located.analysis, located.pixels
        if (sector := located.sector) is None:
            return located
        found = self.recognizer.recognize(pixels, sector) if self.recognizer else Recognition()
        contact = measure_contact(pixels, sector)
        analysis = replace(analysis, contact=contact, recognition=found)
        if contact.score < MIN_CONTACT:
            analysis = replace(analysis, status=Status.NO_CONTACT, detail="no echoes from tissue")
        return replace(located, analysis=analysis)

    def follow(self, examined: Examined) -> Analysis:
        return self._completed(examined, self._judged(examined))

    def _judged(self, examined: Examined) -> Analysis:
        """With what only a stream can tell: whether it is frozen, and its steady label."""
        seconds, analysis = examined.frame.seconds, examined.analysis
        self._reset_if_new_stream(examined)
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
        analysis = replace(analysis, steady_label=label if analysis.trusted else UNKNOWN)
        return flipped(analysis, len(examined.pixels)) if self.profile.is_upside_down else analysis

    def _completed(self, examined: Examined, analysis: Analysis) -> Analysis:
        frame, liver, regions = examined.frame, None, None
        if self.liver and examined.sector:
            view = View(examined.pixels, examined.sector, analysis.spacing_mm)
            liver = self.liver.analyse(view, examined.analysis.recognition)
        if liver and analysis.trusted and frame.seconds is not None:
            liver = self._sweep.update(liver, frame.seconds)
        if liver and self.profile.is_upside_down:
            liver = flipped_liver(liver, len(frame.pixels))
        if self.segmentation and analysis.status is not Status.BAD_FRAME:
            regions = self.segmentation.follow(frame, analysis.spacing_mm)
        return replace(analysis, liver=liver, segmentation=regions)

    def entries(self, label: str, frames: Sequence[Frame], box: Box | None) -> list[NewEntry]:
        """The frames as gallery entries; `box` is in their pixels."""
        entries = []
        for frame in frames:
            examined = self.examine(Pipeline(None, self.profile).locate(frame))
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
