"""Build a pipeline from the settings that the command line and the nodes share."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from us_organ_recognition.imaging.profile import ScannerProfile, parse_numbers
from us_organ_recognition.liver.analyser import LiverAnalyser
from us_organ_recognition.liver.classifier import SurfaceClassifier
from us_organ_recognition.liver.mosse import SurfaceFilter
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.pipeline.seeded import SeededSegmentation
from us_organ_recognition.pipeline.settings import NO_GALLERY, Values
from us_organ_recognition.recognition.gallery import Gallery
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.segmentation.methods import method_named
from us_organ_recognition.segmentation.seeds import Seeds


def profile_from(values: Values) -> ScannerProfile:
    path = values["scanner_profile"]
    profile = ScannerProfile.load(path) if path else ScannerProfile()
    if values["orientation"] != "unset":
        profile = replace(profile, orientation=values["orientation"])
    return replace(profile, sector=parse_numbers(values["sector"]) or profile.sector)


def recognizer_from(values: Values) -> Recognizer:
    gallery = None if values["gallery"] == NO_GALLERY else Gallery(values["gallery"])
    return Recognizer(
        values["model"], gallery, values["k"], values["min_confidence"], values["provider"]
    )


def pipeline_from(values: Values, analyses: Collection[str]) -> Pipeline:
    """`values` holds the settings of those analyses by name."""
    recognizer = liver = segmentation = None
    if {"recognition", "liver"} & set(analyses):
        recognizer = recognizer_from(values)
    if "liver" in analyses:
        classifier = values["liver_classifier"]
        liver = LiverAnalyser(
            SurfaceFilter.load(values["liver_filter"]),
            SurfaceClassifier.load(classifier) if classifier else None,
        )
    if "segmentation" in analyses:
        seeds = Seeds.load(values["seeds_file"]) if values["seeds_file"] else None
        segmentation = SeededSegmentation(method_named(values["segmentation_method"]), seeds)
    return Pipeline(recognizer, profile_from(values), liver, segmentation)
