"""us-organ train, and us-organ train-default"""

from __future__ import annotations

import json
import os
from argparse import Namespace
from dataclasses import fields, replace
from importlib.util import find_spec
from pathlib import Path

from us_organ_recognition.recognition.dataset import clean_label, read_folder
from us_organ_recognition.reports.output import refuse_to_replace
from us_organ_recognition.results import InputError
from us_organ_recognition.training import default_model
from us_organ_recognition.training.recipes import RECIPES, Recipe


def run(arguments: Namespace) -> int:
    if not arguments.overwrite:
        refuse_to_replace([arguments.out])
    if arguments.command == "train-default" and arguments.segmentation:
        _prepare_tensorflow()
        from us_organ_recognition.training.cue_network import train_cue_network

        train_cue_network(arguments.data, arguments.out)
        return 0
    volumes: list[Path] = []
    if arguments.command == "train-default":
        recipe, pictures = default_model.RECIPE, default_model.training_pictures(arguments.data)
        volumes = default_model.training_volumes(arguments.data)
    else:
        recipe, masks = _recipe(arguments), _mask_labels(arguments.mask_label)
        pictures = [p for folder in arguments.folders for p in read_folder(folder, masks)]
    _prepare_tensorflow()
    from us_organ_recognition.training.train import train

    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    model = train(pictures, recipe, arguments.out, volumes)
    if arguments.json:
        print(
            json.dumps(
                {"model": str(arguments.out), "labels": model.settings.labels, **model.provenance}
            )
        )
    else:
        print(f"{arguments.out}: {len(model.ids)} entries of {', '.join(model.settings.labels)}")
    return 0


def _recipe(arguments: Namespace) -> Recipe:
    given = {field.name: getattr(arguments, field.name, None) for field in fields(Recipe)}
    recipe = replace(RECIPES[arguments.recipe], **{n: v for n, v in given.items() if v is not None})  # type: ignore[arg-type]
    if recipe.size % 32:
        raise InputError("--size must be a multiple of 32")
    if recipe.name == "paper" and recipe.simulated:
        raise InputError("the paper's recipe takes no simulated frames")
    if recipe.name != "paper" and not recipe.epochs:
        raise InputError("--epochs 0, the pretrained features as they are, needs --recipe paper")
    return recipe


def _mask_labels(pairs: list[str]) -> dict[int, str]:
    labels = {}
    for pair in pairs:
        value, _, organ = pair.partition("=")
        if not value.strip().isdecimal() or int(value) > 255:
            raise InputError(f"--mask-label {pair}: write a grey value and an organ, as in 1=liver")
        labels[int(value)] = clean_label(organ)
    return labels


def _prepare_tensorflow() -> None:
    if not find_spec("tensorflow"):
        raise InputError("training needs TensorFlow: use ./run, or pip install '.[train]'")
    # TensorFlow reads these as it loads.
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
