"""How well each of the paper's features tells irregular liver surfaces from smooth ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.imaging.readers.pictures import read_picture
from us_organ_recognition.liver.classifier import CLASSES, SurfaceClassifier
from us_organ_recognition.liver.features import DEFAULT_FEATURE, PCA_FEATURES, comparison_features
from us_organ_recognition.liver.paper import analyse_as_in_paper
from us_organ_recognition.liver.view import View
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.recognition.dataset import LabelledPicture
from us_organ_recognition.results import Array, InputError

_KEPT_VARIANCE = 0.9
_PLAIN = "index mean, the paper's plain method"


@dataclass(frozen=True)
class _Scored:
    group: str
    is_irregular: bool
    unit: str
    features: dict[str, Array]


def evaluate_liver(
    pipeline: Pipeline, pictures: Sequence[LabelledPicture]
) -> tuple[dict[str, Any], SurfaceClassifier, Array]:
    """The figures, the default classifier fitted to all pictures, and the plots as BGR."""
    assert pipeline.liver
    scored, left_out = [], {}
    for picture in tqdm(pictures, "Tracing", unit="picture", disable=None):
        examined = pipeline.examine(pipeline.locate(Frame(read_picture(picture.path))))
        analysis = examined.analysis
        if examined.sector is None:
            left_out[picture.id] = analysis.detail
            continue
        view = View(examined.pixels, examined.sector, analysis.spacing_mm)
        if (liver := pipeline.liver.analyse(view, analysis.recognition)).status != "ok":
            left_out[picture.id] = liver.status
            continue
        features = comparison_features(view, liver)
        plain = analyse_as_in_paper(view, pipeline.liver.filter).index_mean
        features[_PLAIN] = np.zeros((0, 1)) if plain is None else np.array([[plain]])
        is_irregular = picture.labels[0] == CLASSES[1]
        scored.append(_Scored(picture.group or picture.id, is_irregular, liver.unit, features))
    if not _has_both(scored):
        raise InputError(
            "each class needs traced pictures of two or more patients; "
            f"{len(left_out)} of {len(pictures)} pictures have no trace"
        )
    if len({case.unit for case in scored}) > 1:
        raise InputError(
            "the scanner profile's spacing holds for only some pictures; they must share one depth"
        )

    curves, aurocs = {}, {}
    for name in scored[0].features:
        if _has_both(cases := [case for case in scored if len(case.features[name])]):
            truth, scores = [case.is_irregular for case in cases], _left_out_scores(cases, name)
            curves[name], aurocs[name] = (
                roc_curve(truth, scores)[:2],
                float(roc_auc_score(truth, scores)),
            )
    scaler, fitted = _fit(scored, DEFAULT_FEATURE)
    weights = fitted.coef_[0] / scaler.scale_
    bias = float(fitted.intercept_[0] - weights @ scaler.mean_)
    figures = {
        "pictures": len(scored),
        "groups": len({case.group for case in scored}),
        "left_out": left_out,
        "plain_method_pictures": sum(len(case.features[_PLAIN]) for case in scored),
        "unit": scored[0].unit,
        "default": DEFAULT_FEATURE,
        "auroc": aurocs,
    }
    return (
        figures,
        SurfaceClassifier(scored[0].unit, tuple(weights.tolist()), bias),
        _plots(scored, curves),
    )


def _has_both(cases: Sequence[_Scored]) -> bool:
    return all(
        len({c.group for c in cases if c.is_irregular == kind}) >= 2 for kind in (False, True)
    )


def _fit(cases: Sequence[_Scored], name: str) -> Any:
    """A window takes its picture's class."""
    reduce = PCA(_KEPT_VARIANCE, svd_solver="full") if name in PCA_FEATURES else StandardScaler()
    return make_pipeline(reduce, LogisticRegression(class_weight="balanced", max_iter=1000)).fit(
        np.concatenate([case.features[name] for case in cases]),
        [case.is_irregular for case in cases for _ in case.features[name]],
    )


def _left_out_scores(cases: Sequence[_Scored], name: str) -> list[float]:
    """Each picture's score from a classifier, and a PCA, that never saw its patient."""
    groups = {case.group for case in cases}
    fitted = {group: _fit([c for c in cases if c.group != group], name) for group in groups}
    return [fitted[case.group].decision_function(case.features[name]).mean() for case in cases]


def _plots(scored: Sequence[_Scored], curves: dict[str, Any]) -> Array:
    figure = Figure((11, 8), layout="constrained")
    panels = figure.subplot_mosaic(
        [["roc"] * 4, ["mean", "minimum", "maximum", "standard deviation"]], height_ratios=(3, 2)
    )
    roc = panels.pop("roc")
    for name, curve in curves.items():
        style = "-" if name.startswith("index") else "--"
        roc.plot(*curve, style, label=name, linewidth=3 if name == DEFAULT_FEATURE else 1.2)
    roc.set(xlabel="false positive rate", ylabel="true positive rate")
    roc.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    for name, axes in panels.items():
        axes.boxplot(
            [
                [c.features[f"index {name}"].item() for c in scored if c.is_irregular == kind]
                for kind in (False, True)
            ]
        )
        axes.set(title=name, xticklabels=CLASSES, ylabel=scored[0].unit)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., 2::-1].copy()
