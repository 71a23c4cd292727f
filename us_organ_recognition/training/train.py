"""Train a model from labelled pictures."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from pathlib import Path

import keras
from tqdm import tqdm

from us_organ_recognition.recognition.dataset import LabelledPicture
from us_organ_recognition.recognition.model import Model
from us_organ_recognition.results import InputError
from us_organ_recognition.training import examples as example_makers
from us_organ_recognition.training.assembly import assemble
from us_organ_recognition.training.curves import draw_curves
from us_organ_recognition.training.export import to_onnx
from us_organ_recognition.training.fitting import fit_paper, fit_robust
from us_organ_recognition.training.networks import load_backbone, mapping_network, paper_network
from us_organ_recognition.training.recipes import Recipe
from us_organ_recognition.training.synthetic import pattern_examples, simulated_examples

_MAX_PATTERNS = 600


def train(
    pictures: Sequence[LabelledPicture], recipe: Recipe, out: Path, volumes: Sequence[Path] = ()
) -> Model:
    """Write a model to `out`, and after each epoch its curves and Keras weights beside it."""
    is_paper = recipe.name == "paper"
    keras.utils.set_random_seed(recipe.seed)
    backbone = load_backbone(recipe.backbone)
    examples = _examples(pictures, recipe, volumes)
    labels = sorted(set().union(*(example.organs for example in examples)))
    if len(labels) < 2:
        raise InputError(f"training needs two or more labels, and found only {labels}")
    training, validation = example_makers.split_by_group(
        examples, recipe.validation_share, recipe.seed
    )
    # Pictures of no organ teach our recipe "unknown", and calibrate it for both.
    strays = pattern_examples(min(_MAX_PATTERNS, len(examples)), recipe.seed)
    cut = len(strays) // 5 + 1
    if is_paper:
        network, fit = paper_network(backbone, recipe.size, len(labels)), fit_paper
        training = [example for example in training if example.organs]
    else:
        network, fit = mapping_network(backbone, recipe.size, len(labels)), fit_robust
        training += strays[cut:]

    history: list[dict[str, float]] = []
    watched = [example for example in validation if example.organs or not is_paper]
    for row in fit(network, training, watched, labels, recipe):
        history.append(row)
        figures = ", ".join(f"{name.replace('_', ' ')} {value:.3f}" for name, value in row.items())
        print(f"Epoch {len(history)}/{recipe.epochs}: {figures}", file=sys.stderr, flush=True)
        network.save_weights(out.with_suffix(".weights.h5"))
        draw_curves(history, out.with_suffix(".curves.png"))

    provenance = {
        "recipe": asdict(recipe) | {"backbone": Path(recipe.backbone).name},
        "date": date.today().isoformat(),
        "keras": keras.__version__,
        "frames": Counter(f"{example.source}: {example.labels[0]}" for example in examples),
        "validation_frames": len(validation),
        "history": history,
    }
    onnx = to_onnx(network, list(network.output) if recipe.epochs else ["features"])
    model = assemble(onnx, training, validation + strays[:cut], labels, recipe, provenance)
    model.save(out)
    return model


def _examples(
    pictures: Sequence[LabelledPicture], recipe: Recipe, volumes: Sequence[Path]
) -> list[example_makers.Example]:
    progress = tqdm(pictures, "Reading", unit="picture", disable=None)
    if recipe.name == "paper":
        return [example_makers.whole_frame_example(picture, recipe.size) for picture in progress]
    real = [example_makers.sector_example(picture) for picture in progress]
    return real + simulated_examples(recipe.simulated, volumes, recipe.seed)
