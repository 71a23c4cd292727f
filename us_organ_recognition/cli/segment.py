"""us-organ segment"""

from __future__ import annotations

import json
from argparse import Namespace
from dataclasses import replace
from typing import Any

from us_organ_recognition.imaging.class_maps import mask_and_confidence, measure
from us_organ_recognition.imaging.pixels import encode_png
from us_organ_recognition.imaging.profile import parse_numbers
from us_organ_recognition.imaging.readers.recordings import first_frame
from us_organ_recognition.reports.records import region_record
from us_organ_recognition.results import InputError
from us_organ_recognition.segmentation.methods import method_named
from us_organ_recognition.segmentation.seeds import Seeds


def run(arguments: Namespace) -> int:
    outputs = [path for path in (arguments.out, arguments.confidence, arguments.figure) if path]
    if len({path.resolve() for path in (arguments.image, arguments.seeds, *outputs)}) < 2 + len(
        outputs
    ):
        raise InputError("each output needs a file of its own, apart from the image and the seeds")
    seeds, frame = Seeds.load(arguments.seeds), first_frame(arguments.image, arguments.topic)
    method: Any = method_named(arguments.segmentation_method)
    extras = {}
    for path in outputs:
        path.parent.mkdir(parents=True, exist_ok=True)
    if arguments.segmentation_method == "default":
        if arguments.k or arguments.per_class or arguments.figure:
            raise InputError("--k, --per-class and --figure need --method paper-v1 or paper-v2")
        class_map = method(frame.pixels, seeds)
    else:
        k = parse_numbers(arguments.k) or (method.k,)
        result = replace(method, k=k if len(k) > 1 else k[0], per_class=arguments.per_class).run(
            frame.pixels, seeds
        )
        class_map = result.class_map
        extras = {"k_means_agreement": result.agreement_with_k_means(), "shares": result.shares}
        if arguments.figure:
            from us_organ_recognition.reports.segmentation_figure import draw_figure

            draw_figure(result, arguments.figure)
    for path, picture in zip(
        (arguments.out, arguments.confidence),
        mask_and_confidence(class_map, frame.pixels.shape),
        strict=True,
    ):
        if path:
            path.write_bytes(encode_png(picture))
    regions, unit = (
        measure(class_map, frame.pixels.shape, frame.spacing_mm or (1, 1)),
        "mm" if frame.spacing_mm else "pixels",
    )
    if arguments.json:
        print(
            json.dumps(
                {
                    "source": frame.source,
                    "unit": unit,
                    "regions": [*map(region_record, regions)],
                    **extras,
                }
            )
        )
    else:
        for number, region in enumerate(regions, 1):
            print(
                f"{number} {region.label}: area {region.area:.0f}, "
                f"axes {region.major_axis:.1f} and "
                f"{region.minor_axis:.1f} ({unit}), centroid {region.x:.0f},{region.y:.0f}"
            )
    return 0
