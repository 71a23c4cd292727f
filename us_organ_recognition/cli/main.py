"""The us-organ command. Exit status: 0 done, 1 a file failed or a result changed, 2 refused."""

from __future__ import annotations

import argparse
import math
import os
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path

from us_organ_recognition.pipeline.settings import (
    GALLERY,
    LIVER,
    PIPELINE,
    SCANNER,
    SEGMENTATION,
    SIMULATION,
    TOPIC,
    Setting,
)
from us_organ_recognition.recognition.defaults import METRICS
from us_organ_recognition.training.recipes import BACKBONES, RECIPES

_RECORDINGS = "pictures, videos, DICOM files, bags or folders of them"
_TRAINING = (
    Setting(
        "backbone", "", f"{', '.join(BACKBONES)}; a timm or Keras Hub preset; or a local folder."
    ),
    Setting("epochs", 0, "0 keeps the pretrained weights (paper recipe only).", (0, 10_000)),
    Setting("size", 0, "Side of the network's input, a multiple of 32.", (32, 512)),
    Setting("k", 0, "Neighbours that vote.", (1, 100)),
    Setting("metric", "", "Distance between features.", choices=METRICS),
    Setting("simulated", 0, "Simulated frames of the six organs to add.", (0, 100_000)),
    Setting("validation_share", 0.0, "Share of the folder set aside to validate.", (0.01, 0.5)),
    Setting("seed", 0, "Seed of all random choices.", (0, 2**31)),
)
_EPISODES = (
    Setting("anatomy", "1", "A NIfTI label volume, or the seed of a generated body."),
    Setting("episodes", 1, "Searches, each from its own random start.", (1, 100_000)),
    Setting("seed", 0, "Seed of the starts and the scanners.", (0, 2**31)),
    Setting(
        "enrol", 0, "Boxed views per organ to enrol first, in a gallery of their own.", (0, 100)
    ),
)


def _add_settings(
    parser: argparse.ArgumentParser, settings: Iterable[Setting], defaults: bool = True
) -> None:
    for setting in settings:
        option = f"--{setting.name.replace('_', '-')}"
        if setting.default is False:
            parser.add_argument(option, action="store_true", help=setting.description)
            continue

        def checked(text: str, setting: Setting = setting) -> object:
            value = type(setting.default)(text)
            if problem := setting.problem_with(value):
                raise argparse.ArgumentTypeError(problem)
            return value

        checked.__name__ = type(setting.default).__name__  # argparse names it in its message
        parser.add_argument(
            option,
            type=checked,
            default=setting.default if defaults else None,
            help=setting.description + (f" ({setting.constraint})" if setting.constraint else ""),
        )


def _add_output(parser: argparse.ArgumentParser, what: str, default: str | None = None) -> None:
    parser.add_argument("--out", type=Path, default=default, required=default is None, help=what)
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "us-organ", description="Organ recognition for robotic ultrasound. Not a medical device."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, json: bool = True) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        if json:
            sub.add_argument("--json", action="store_true", help="print one JSON object per line")
        return sub

    sub = command("recognize", "name and locate the organs in each frame")
    sub.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=_RECORDINGS)
    _add_settings(sub, (TOPIC, *PIPELINE))

    sub = command("analyze", "write every frame's results as JSON lines, CSV, a bag and a report")
    sub.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=_RECORDINGS)
    _add_output(sub, "folder for the results")
    sub.add_argument("--expect", type=Path, help="an earlier results.jsonl; exit 1 on a change")
    _add_settings(sub, (TOPIC, *PIPELINE, *LIVER, *SEGMENTATION))
    sub.add_argument("--seeds", dest="seeds_file", default="", help="short for --seeds-file")

    sub = command("liver", "trace the liver's surface and score its irregularity")
    sub.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=_RECORDINGS)
    _add_settings(sub, (TOPIC, *PIPELINE, *LIVER))

    sub = command("liver-filter", "train the liver surface's MOSSE filter", json=False)
    sub.add_argument("folder", type=Path, metavar="FOLDER", help="with images/ and masks/")
    sub.add_argument(
        "--default", action="store_true", help="FOLDER is the public data: rebuild ours"
    )
    _add_output(sub, "the filter file", "liver_filter.json")

    sub = command("segment", "segment one picture from labelled rectangles")
    sub.add_argument("image", type=Path, metavar="IMAGE", help="a recording's first frame is used")
    sub.add_argument("--seeds", type=Path, required=True, help="JSON file of the rectangles")
    sub.add_argument("--out", type=Path, required=True, help="a grey PNG of classes from 1")
    sub.add_argument("--confidence", type=Path, help="a grey PNG of 255 times each pixel's chance")
    sub.add_argument(
        "--method", dest="segmentation_method", default="default", choices=SEGMENTATION[1].choices
    )
    sub.add_argument("--k", default="", help="paper: a count, a share below 1, or a list by class")
    sub.add_argument("--per-class", action="store_true", help="paper: take k from each class")
    sub.add_argument("--figure", type=Path, help="paper: a PNG of features, result and reliability")
    _add_settings(sub, (TOPIC,))

    sub = command("enroll", "add labelled frames to your gallery, or list or remove entries")
    sub.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=_RECORDINGS)
    action = sub.add_mutually_exclusive_group(required=True)
    action.add_argument("--label", help="the organ that the frames show")
    action.add_argument("--list", action="store_true", help="list the entries")
    action.add_argument("--remove", nargs="+", type=int, metavar="ID", help="remove entries")
    sub.add_argument("--box", metavar="X,Y,WIDTH,HEIGHT", help="around the organ, in pixels")
    sub.add_argument("--start", type=float, default=0, help="seconds into the recording")
    sub.add_argument("--end", type=float, default=math.inf, help="seconds into the recording")
    _add_settings(sub, (TOPIC, GALLERY, *SCANNER))

    sub = command("profile", "write a scanner profile from one frame of that scanner", json=False)
    sub.add_argument("path", type=Path, metavar="PATH", help="its first frame is used")
    sub.add_argument("--out", type=Path, required=True, help="the new profile file")
    sub.add_argument("--spacing", metavar="MM[,MM]", help="size of a pixel; DICOM gives its own")
    sub.add_argument(
        "--readout", metavar="X,Y,WIDTH,HEIGHT", help="around the depth figure or ruler"
    )
    _add_settings(sub, (TOPIC, *SCANNER[1:]))

    sub = command("train", "train a model on labelled pictures; options default to the recipe's")
    sub.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    _add_output(sub, "the model file", "model.npz")
    sub.add_argument("--recipe", choices=RECIPES, default="robust")
    sub.add_argument("--no-pca", dest="pca", action="store_false", default=None)
    sub.add_argument(
        "--mask-label", action="append", default=[], metavar="VALUE=ORGAN",
        help="what a grey value in masks/ means; once per value",
    )  # fmt: skip
    _add_settings(sub, _TRAINING, defaults=False)

    sub = command("train-default", "rebuild the shipped model from the public data")
    sub.add_argument("data", type=Path, metavar="DATA")
    sub.add_argument("--segmentation", action="store_true", help="rebuild the cue network instead")
    _add_output(sub, "the model file", "model.npz")

    sub = command(
        "evaluate",
        "measure models on labelled pictures, or liver features on smooth/ and irregular/",
    )
    sub.add_argument("folder", type=Path, metavar="FOLDER")
    sub.add_argument("--model", action="append", help="once per model; default: the shipped one")
    sub.add_argument("--out", type=Path, help="folder for the figures, as JSON and as a page")
    sub.add_argument("--overwrite", action="store_true", help="replace earlier results")
    sub.add_argument(
        "--images", type=Path,
        help="where the training folders are, to show neighbours; default: FOLDER's parent",
    )  # fmt: skip
    _add_settings(sub, (s for s in PIPELINE if s.name in ("k", "min_confidence", "provider")))
    _add_settings(sub, (*SCANNER, LIVER[0]))

    sub = command("simulate", "steer a simulated probe to an organ, faster than real time")
    sub.add_argument("--target", required=True, type=str.lower, help="the organ")
    sub.add_argument("--plot", type=Path, help="a picture of the paths")
    sub.add_argument("--gallery", default="", help="file of enrolled frames; default: none")
    recognition = (s for s in PIPELINE if s is not GALLERY and s not in SCANNER)
    _add_settings(sub, (*_EPISODES, *SIMULATION, *recognition))

    sub = command("calibrate", "measure the probe's mount, the patient and the image orientation")
    sub.add_argument("--out", type=Path, help="the cell file; default: yours, under XDG_DATA_HOME")
    sub.add_argument(
        "--only", nargs="+", choices=("probe", "patient", "orientation"), help="redo these steps"
    )
    sub.add_argument(
        "--contact", choices=("wrench", "controller"),
        help="controller: it holds and limits contact itself, so guidance needs no wrench",
    )  # fmt: skip
    sub.add_argument("--pose", default="probe_pose", help="the topic of the flange's pose")
    sub.add_argument("--image", default="image", help="the scanner's topic")
    sub.add_argument("--namespace", default="/ultrasound")

    sub = command("preflight", "list what still blocks motion; exit 1 if anything does")
    sub.add_argument("--namespace", default="/ultrasound")
    sub.add_argument("--wait", type=float, default=6, help="seconds to wait for it to clear")

    sub = command("demo", "find each organ of a simulated patient over ROS 2 topics", json=False)
    sub.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help="play this recording instead"
    )
    sub.add_argument("--stay", action="store_true", help="leave the simulator to the console")
    sub.add_argument("--join", metavar="NAMESPACE", help="use a simulation that is running there")
    sub.add_argument(
        "--rate", type=float, default=0, help="frames per second; default: as recorded"
    )
    _add_settings(sub, (TOPIC,))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    # Frames run in parallel, so threads within one small product would only contend.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from us_organ_recognition.results import InputError

    try:
        module = import_module(f"us_organ_recognition.cli.{arguments.command.split('-')[0]}")
        return int(module.run(arguments))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError) as error:
        print(f"us-organ: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
