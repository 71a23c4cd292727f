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
from us_organ_recognition.pipeline.spacing import Spacing
from us_organ_recognition.pipeline.steady import SteadyLabel
from us_organ_recognition.recognition.gallery import NewEntry
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import UNKNOWN, Analysis, Array, Box, InputError, Status

_RESCALE_FRAMES, _RESCALE_TOLERANCE = 3, 0.08


@dataclass(frozen=True, eq=False)
class Examined:
    """A frame with all that it tells on its own. Pixels and sector have the probe at the top."""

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
    """`examine` may run on several threads at once; `follow` takes its results in frame order."""

    def __init__(
        self, recognizer: Recognizer | None, profile: ScannerProfile | None = None
    ) -> None:
        self.recognizer = recognizer
        self.profile = profile or ScannerProfile()
        self.spacing = Spacing(self.profile)
        self._stream: object = None
        self._stamp_ns = 0
        self.reset()

    def reset(self) -> None:
        """Forget the frames so far."""
        self._freeze, self._steady = FreezeDetector(), SteadyLabel()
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
        analysis = Analysis(Status.OK, "", sector.box, contact)
        if contact.score < MIN_CONTACT:
            analysis = replace(analysis, status=Status.NO_CONTACT, detail="no echoes from tissue")
        if self.recognizer:
            analysis = replace(analysis, recognition=self.recognizer.recognize(pixels, sector))
        if profile.is_upside_down:
            analysis = _flipped(analysis, len(pixels))
        # A stated sector stays put when the depth changes; the one on the screen does not.
        readout = profile.measured_at.readout_box if profile.measured_at else ()
        scale = Scale.of(frame.pixels, face_width(pixels, found or sector), readout)
        return Examined(frame, analysis, pixels, sector, scale)

    def follow(self, examined: Examined) -> Analysis:
        frame, analysis = examined.frame, examined.analysis
        self._reset_if_new_stream(examined)
        if examined.sector is None or examined.scale is None:
            self.reset()
            return analysis
        spacing = frame.spacing_mm or self.spacing.at(examined.scale, frame.seconds or 0)
        if spacing is None and self.spacing.is_given and not analysis.detail:
            analysis = replace(analysis, detail="no spacing: the depth or zoom is not as measured")
        label = analysis.recognition.label
        if frame.seconds is not None:
            frozen = self._freeze.is_frozen(examined.pixels, examined.sector, frame.seconds)
            # A probe in air shows a still picture too, and that is the better reason to give.
            if frozen and analysis.trusted:
                analysis = replace(analysis, status=Status.FROZEN, detail="the picture is still")
            label = self._steady.update(label if analysis.trusted else UNKNOWN, frame.seconds)
        return replace(
            analysis, spacing_mm=spacing, steady_label=label if analysis.trusted else UNKNOWN
        )

    def entries(self, label: str, frames: Sequence[Frame], box: Box | None) -> list[NewEntry]:
        """The frames as gallery entries; `box` is in their pixels."""
        entries = []
        for frame in frames:
            examined = Pipeline(None, self.profile).examine(frame)
            if examined.sector is None or not (examined.analysis.trusted or label == UNKNOWN):
                place = frame.name if frame.source else "the live frame"
                raise InputError(f"{place} cannot be enrolled: {examined.analysis.detail}")
            flip = box and self.profile.is_upside_down
            upright = _flipped_box(box, len(frame.pixels)) if box and flip else box
            entries.append(NewEntry.of(label, examined.pixels, examined.sector, upright))
        return entries

    def _reset_if_new_stream(self, examined: Examined) -> None:
        """Another file, size or depth, or a bag that has looped."""
        frame, scale = examined.frame, examined.scale
        stream, stamp_ns = (
            (frame.source, frame.pixels.shape),
            frame.header[0] if frame.header else 0,
        )
        if scale and self._scale:
            self._rescaled = (
                0 if self._scale.matches(scale, _RESCALE_TOLERANCE) else self._rescaled + 1
            )
        if stream != self._stream:
            self.reset()
        elif 0 < stamp_ns < self._stamp_ns or self._rescaled >= _RESCALE_FRAMES:
            # The freeze watch goes on: a still picture stays still whatever its stamps say.
            self._steady, self._scale, self._rescaled = SteadyLabel(), None, 0
        self._stream, self._stamp_ns, self._scale = stream, stamp_ns, self._scale or scale


def _flipped_box(box: Box, height: int) -> Box:
    return box._replace(y=height - box.y - box.height)


def _flipped(analysis: Analysis, height: int) -> Analysis:
    """Positions found in the upright frame, in the pixels of the frame as it came."""
    found = analysis.recognition
    in_view = tuple(
        replace(seen, y=height - 1 - seen.y, box=_flipped_box(seen.box, height))
        for seen in found.in_view
    )
    if organ_map := found.organ_map:
        box = _flipped_box(organ_map.box, height)
        organ_map = replace(
            organ_map, probabilities=organ_map.probabilities[:, ::-1].copy(), box=box
        )
    return replace(
        analysis,
        sector=analysis.sector and _flipped_box(analysis.sector, height),
        recognition=replace(found, in_view=in_view, organ_map=organ_map),
    )
