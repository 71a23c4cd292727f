"""us-organ evaluate"""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from us_organ_recognition.imaging.readers.pictures import read_picture
from us_organ_recognition.imaging.sector import find_sector
from us_organ_recognition.liver.classifier import CLASSES
from us_organ_recognition.pipeline.build import pipeline_from
from us_organ_recognition.pipeline.settings import NO_GALLERY
from us_organ_recognition.recognition.dataset import LabelledPicture, read_folder
from us_organ_recognition.recognition.defaults import METRICS
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.reports.evaluation import evaluate
from us_organ_recognition.reports.output import staged
from us_organ_recognition.reports.pages import write_page
from us_organ_recognition.results import Array, InputError

_JSON, _PAGE, _CLASSIFIER = "evaluation.json", "evaluation.html", "liver_classifier.json"
_MOST_MISTAKES, _MOST_NEIGHBORS = 100, 5


def run(arguments: Namespace) -> int:
    pictures = read_folder(arguments.folder)
    is_liver = {picture.labels for picture in pictures} <= {(name,) for name in CLASSES}
    names = (_JSON, _PAGE, _CLASSIFIER) if is_liver else (_JSON, _PAGE)
    with (
        staged(arguments.out, names, arguments.overwrite)
        if arguments.out
        else nullcontext() as scratch
    ):
        (_evaluate_liver if is_liver else _evaluate_models)(arguments, pictures, scratch)
    return 0


def _evaluate_liver(
    arguments: Namespace, pictures: list[LabelledPicture], scratch: Path | None
) -> None:
    from us_organ_recognition.reports.liver_evaluation import evaluate_liver

    fixed = {"model": (arguments.model or [""])[0], "gallery": NO_GALLERY, "liver_classifier": ""}
    figures, classifier, plots = evaluate_liver(
        pipeline_from(vars(arguments) | fixed, ["liver"]), pictures
    )
    lines = [f"{figures['pictures']} pictures; {len(figures['left_out'])} more have no trace"]
    lines += [f"  AUROC {auroc:.3f}  {name}" for name, auroc in figures["auroc"].items()]
    print(json.dumps(figures) if arguments.json else "\n".join(lines))
    if scratch:
        (scratch / _JSON).write_text(json.dumps(figures, indent=1), encoding="utf-8")
        write_page("liver.html", scratch / _PAGE, plots=plots, **figures)
        classifier.save(scratch / _CLASSIFIER)


def _evaluate_models(
    arguments: Namespace, pictures: list[LabelledPicture], scratch: Path | None
) -> None:
    if arguments.scanner_profile or arguments.sector or arguments.liver_filter:
        raise InputError(
            "--scanner-profile, --sector and --liver-filter are for smooth/ and irregular/"
        )
    models = []
    for path in arguments.model or [None]:
        recognizer = Recognizer(
            path, None, arguments.k, arguments.min_confidence, arguments.provider
        )
        models.append(
            {"model": Path(path or "default model").name} | evaluate(recognizer, pictures)
        )
        print(json.dumps(models[-1]) if arguments.json else _described(models[-1]))
    if scratch:
        (scratch / _JSON).write_text(json.dumps(models, indent=1), encoding="utf-8")
        paths = {picture.id: picture.path for picture in pictures}
        shown = dict(
            _thumbnails(models, paths, arguments.images or arguments.folder.resolve().parent)
        )
        write_page(
            _PAGE, scratch / _PAGE, models=models, pictures=shown, metrics=METRICS,
            most_mistakes=_MOST_MISTAKES, most_neighbors=_MOST_NEIGHBORS,
        )  # fmt: skip


def _described(model: dict[str, Any]) -> str:
    lines = [f"{model['model']}: {model['accuracy']:.2%} of {model['frames']} frames"]
    lines += [f"  {organ}: {accuracy:.2%}" for organ, accuracy in model["per_organ"].items()]
    if model["in_gallery"]:
        lines.append(f"  {model['in_gallery']} frames have the name of a training frame")
    return "\n".join(lines)


def _thumbnails(
    models: list[dict[str, Any]], paths: dict[str, Path], images: Path
) -> Iterator[tuple[str, Array]]:
    """Sectors of the mistakes, and of those of their neighbours that lie under `images`."""
    for model in models:
        for mistake in model["mistakes"][:_MOST_MISTAKES]:
            for name in (
                entry["id"] for entry in [mistake, *mistake["neighbors"][:_MOST_NEIGHBORS]]
            ):
                path = paths.get(name, images / name)
                is_ours = name in paths or not (
                    Path(name).is_absolute() or ".." in Path(name).parts
                )
                if (
                    is_ours
                    and path.is_file()
                    and (sector := find_sector(pixels := read_picture(path)))
                ):
                    yield name, sector.picture(pixels, 200)
