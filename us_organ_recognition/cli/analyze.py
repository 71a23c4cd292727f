"""us-organ analyze"""

from __future__ import annotations

import csv
import json
import sys
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from us_organ_recognition.cli.common import Run
from us_organ_recognition.imaging.class_maps import pictures_of
from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.imaging.pixels import encode_png
from us_organ_recognition.pipeline.settings import ANALYSES
from us_organ_recognition.reports.bag import ResultBag
from us_organ_recognition.reports.output import staged
from us_organ_recognition.reports.records import (
    CSV_COLUMNS,
    csv_row,
    differences,
    read_records,
    record,
)
from us_organ_recognition.reports.summary import Summary

_LINES, _TABLE, _BAG, _REPORT = _OUTPUTS = (
    "results.jsonl",
    "results.csv",
    "results_bag",
    "report.html",
)
_MASKS = "masks"
_BAR = "{percentage:3.0f}%|{bar}| {desc}, {remaining} left"
_SHOWN_CHANGES = 20


def run(arguments: Namespace) -> int:
    if arguments.expect:
        next(read_records(arguments.expect), None)  # refuse a wrong file before the long part
    frames, changes = Run(arguments, ANALYSES), 0
    names = (*_OUTPUTS, _MASKS) if arguments.seeds_file else _OUTPUTS
    with staged(arguments.out, names, arguments.overwrite) as scratch:
        (scratch / _MASKS).mkdir()
        count = _write(frames, scratch, arguments.json)
        if arguments.expect:
            for changes, change in enumerate(differences(arguments.expect, scratch / _LINES), 1):
                if changes <= _SHOWN_CHANGES:
                    print(change, file=sys.stderr)
            print(f"{changes} results differ from {arguments.expect}", file=sys.stderr)
    print(f"{count} frames; see {arguments.out / _REPORT}", file=sys.stderr)
    return int(frames.failed or changes > 0)


def _write(frames: Run, folder: Path, echo: bool) -> int:
    summary = Summary()
    with (
        (folder / _LINES).open("w", encoding="utf-8") as lines,
        (folder / _TABLE).open("w", encoding="utf-8", errors="replace", newline="") as table_file,
        ResultBag(folder / _BAG, ANALYSES, frames.pipeline.profile.orientation) as bag,
        tqdm(total=1, bar_format=_BAR, disable=None) as bar,
    ):
        table = csv.writer(table_file)
        table.writerow(CSV_COLUMNS)
        for number, (frame, outcome, analysis) in enumerate(frames, 1):
            fields = record(frame, analysis)
            for file in (lines, sys.stdout) if echo else (lines,):
                print(json.dumps(fields), file=file)
            table.writerow(csv_row(fields))
            bag.add(frame, analysis)
            summary.add(outcome, analysis)
            if isinstance(frame, Frame):
                if analysis.segmentation and analysis.segmentation.regions:
                    mask, _ = pictures_of(analysis.segmentation, frame.pixels.shape)
                    (folder / _MASKS / f"{number:06}.png").write_bytes(encode_png(mask))
                bar.set_description_str(f"{number} frames", refresh=False)
                bar.update(max(frame.progress - bar.n, 0))
    summary.write(folder / _REPORT)
    return summary.counts.total()
