"""us-organ liver, and us-organ liver-filter"""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterator, Sequence

from us_organ_recognition.cli.common import Run
from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.imaging.readers.pictures import read_picture
from us_organ_recognition.imaging.sector import Sector, find_sector
from us_organ_recognition.liver.mosse import SurfaceFilter, upper_edge
from us_organ_recognition.liver.view import View
from us_organ_recognition.recognition.dataset import LabelledPicture, read_folder
from us_organ_recognition.reports.output import refuse_to_replace
from us_organ_recognition.reports.records import liver_record
from us_organ_recognition.results import Array, InputError, LiverSurface


def run(arguments: Namespace) -> int:
    if arguments.command == "liver-filter":
        return _train_filter(arguments)
    frames = Run(arguments, ["liver"])
    for frame, _, analysis in frames:
        surface = analysis.liver or LiverSurface(analysis.status.value)
        if arguments.json:
            place = {
                "source": frame.source,
                "frame": frame.index or 0,
                "frame_status": analysis.status.value,
            }
            print(json.dumps(place | liver_record(surface)))
        elif isinstance(frame, Frame):
            print(f"{frame.name}: {_described(surface)}")
    return int(frames.failed)


def _described(surface: LiverSurface) -> str:
    if surface.index_mean is None:
        return surface.status
    extremes = f"{surface.index_min:.3f} to {surface.index_max:.3f}"
    index = f"index {surface.index_mean:.3f} {surface.unit} ({extremes})"
    return f"{index} {surface.surface_class}".strip()


def _train_filter(arguments: Namespace) -> int:
    if not arguments.overwrite:
        refuse_to_replace([arguments.out])
    if arguments.default:
        from us_organ_recognition.training.default_model import split_aul

        pictures = split_aul(arguments.folder)[0]
    else:
        pictures = read_folder(arguments.folder, {1: "liver"}, label="liver")
    SurfaceFilter.train(_annotated(pictures)).save(arguments.out)
    return 0


def _annotated(pictures: Sequence[LabelledPicture]) -> Iterator[tuple[View, Array]]:
    for picture in pictures:
        pixels = read_picture(picture.path)
        if picture.mask is None or (mask := read_picture(picture.mask)).shape != pixels.shape:
            raise InputError(f"{picture.path}: masks/ has no picture of its name and size")
        yield View(pixels, find_sector(pixels) or Sector.whole(pixels.shape)), upper_edge(mask)
