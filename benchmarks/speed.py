"""Time through Python and the command line, on one thread unless stated.

./run benchmark speed
"""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from data import folder
from scenes import breathing, on_screen, write_bag, write_picture
from threadpoolctl import threadpool_limits
from timing import milliseconds

from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.imaging.sector import find_sector
from us_organ_recognition.liver.analyser import LiverAnalyser
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.recognition.gallery import Embedding, Gallery, NewEntry
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import Array
from us_organ_recognition.simulation.anatomy import Anatomy
from us_organ_recognition.simulation.renderer import Renderer
from us_organ_recognition.simulation.scanner import Scanner
from us_organ_recognition.simulation.views import random_view


def large_gallery(recognizer: Recognizer, frames: list[Array], path: Path) -> Recognizer:
    """50,000 entries whose features scatter around the shipped gallery's."""
    gallery, model, rng = Gallery(path), recognizer.model, np.random.default_rng(0)
    tiny = cv2.resize(frames[0], (64, 64))
    ids = gallery.add([NewEntry.of("liver", tiny, find_sector(tiny))] * 50_000)
    features = rng.choice(model.features, len(ids)) + rng.normal(
        0, 0.03, (len(ids), model.features.shape[1])
    )
    sketch = rng.bytes(24 * 24)
    rows = {
        n: Embedding(row.astype("<f4").tobytes(), sketch, None)
        for n, row in zip(ids, features, strict=True)
    }
    gallery.store_embeddings(model.fingerprint, rows)
    return Recognizer(model, gallery)


def command(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak resident megabytes."""
    start = time.perf_counter()
    # A small process in between keeps this large one out of the peak.
    line = ["python", "-c", _MEASURED, "us-organ", *map(str, arguments)]
    peak = subprocess.run(line, check=True, capture_output=True).stdout.split()[-1]
    return time.perf_counter() - start, int(peak) / 1024


_MEASURED = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def main() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    recognizer = Recognizer()
    frames = [cv2.resize(case.pixels, (960, 720)) for case in folder("check")[::4]]
    clip = [Frame(on_screen(pixels), seconds=0) for pixels in breathing("liver")]
    alone = milliseconds(recognizer.recognize, frames)
    for name, liver in (
        ("recognition and frame health", None),
        ("those and the liver", LiverAnalyser()),
    ):
        print(
            f"{name}, 960x720: "
            f"{milliseconds(Pipeline(recognizer, liver=liver).process, clip):.1f} ms"
        )

    anatomy, rng = Anatomy.generate(7), np.random.default_rng(0)
    poses = [random_view(anatomy, anatomy.organ_points("liver"), rng) for _ in range(20)]
    renderer = Renderer(anatomy, Scanner())
    print(
        f"simulator, 640x480: {milliseconds(lambda pose: renderer.render(pose, 1.0), poses):.1f} ms"
    )
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["XDG_DATA_HOME"] = name
        enrolled = large_gallery(recognizer, frames, scratch / "gallery")
        print(
            f"50,000 enrolled entries add {milliseconds(enrolled.recognize, frames) - alone:.2f} ms"
        )
        print(f"us-organ --help: {command('--help')[0]:.2f} s")
        picture = write_picture(scratch / "a.png", frames[0])
        print(f"us-organ recognize: {command('recognize', picture)[0]:.2f} s")
        clips = {"a liver clip": [frame.pixels for frame in clip], "unrelated frames": frames}
        for (kind, source), count in zip([*clips.items()] * 2, (300, 300, 3000, 3000), strict=True):
            bag = write_bag(scratch / f"{kind}{count}", islice(cycle(source), count))
            seconds, megabytes = command("analyze", bag, "--out", f"{bag}.out")
            print(
                f"us-organ analyze, all cores, {kind}, {count} frames: "
                f"{count / seconds:.0f}/s, {megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main()
