"""Time through Python and the command line, on one thread unless stated.

./run python benchmarks/speed.py [--peer FILE]    FILE: a DenseNet-121 model of the paper's recipe
./run --training python benchmarks/speed.py --keras    also times the paper's Keras predict
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from data import folder
from threadpoolctl import threadpool_limits

from us_organ_recognition.imaging.frame import Frame
from us_organ_recognition.imaging.sector import find_sector
from us_organ_recognition.pipeline.pipeline import Pipeline
from us_organ_recognition.recognition.gallery import Embedding, Gallery, NewEntry
from us_organ_recognition.recognition.model import Model
from us_organ_recognition.recognition.network import Network
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.results import Array
from us_organ_recognition.simulation.anatomy import Anatomy
from us_organ_recognition.simulation.renderer import Renderer
from us_organ_recognition.simulation.scanner import Scanner
from us_organ_recognition.simulation.views import random_view

sys.path.append(str(Path(__file__).parents[1] / "test"))
from scenes import write_bag, write_picture


def milliseconds(work: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    times = []
    for item in [*inputs] * 3:
        start = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - start)
    return float(np.median(times)) * 1000


def peers(arguments: argparse.Namespace, frames: list[Array]) -> dict[str, float]:
    small, times = [cv2.resize(pixels, (64, 64)) for pixels in frames], {}
    if arguments.peer:
        times["DenseNet-121 on ONNX Runtime"] = milliseconds(
            Network(Model.load(arguments.peer).network), small
        )
    if arguments.keras:
        from us_organ_recognition.training.networks import load_backbone, paper_network

        network = paper_network(load_backbone("densenet121"), 64, 6)
        times["Keras predict"] = milliseconds(
            lambda x: network.predict(x[None, ..., None], verbose=0), small
        )
    return times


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer")
    parser.add_argument("--keras", action="store_true")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    originals, recognizer = [case.pixels for case in folder("check")[::4]], Recognizer()
    peer_times = peers(arguments, originals)
    for name, peer in peer_times.items():
        print(f"{name}, network only, 64x64: {peer:.1f} ms")
    for size in ((64, 64), (1920, 1080), (960, 720)):
        frames, pipeline = [cv2.resize(pixels, size) for pixels in originals], Pipeline(recognizer)
        alone = milliseconds(recognizer.recognize, frames)
        whole = milliseconds(pipeline.process, [Frame(pixels, seconds=0) for pixels in frames])
        ratios = "".join(f", {peer / alone:.1f}x {name}" for name, peer in peer_times.items())
        print(
            f"{size[0]}x{size[1]}: recognition {alone:.2f} ms{ratios}; "
            f"with frame health {whole:.2f} ms"
        )
    if arguments.keras:
        return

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
        for count in (300, 3000):
            bag = write_bag(
                scratch / f"bag{count}", (frames[n % len(frames)] for n in range(count))
            )
            seconds, megabytes = command("analyze", bag, "--out", scratch / f"out{count}")
            print(
                f"us-organ analyze, all cores, {count} frames: "
                f"{count / seconds:.0f}/s, {megabytes:.0f} MB"
            )


if __name__ == "__main__":
    main()
