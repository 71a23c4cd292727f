"""Recognition against the paper's DenseNet-121, under Keras and under ONNX Runtime. One thread.

./run benchmark recognition_speed
"""

from __future__ import annotations

import cv2
import numpy as np
from data import folder
from threadpoolctl import threadpool_limits
from timing import milliseconds

from us_organ_recognition.imaging.sector_watch import SectorWatch
from us_organ_recognition.recognition.network import Network
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.training.export import to_onnx
from us_organ_recognition.training.networks import load_backbone, paper_network

ROUNDS, CLIP = 5, 10


def main() -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    originals, rng = [case.pixels for case in folder("check")[::8]], np.random.default_rng(0)
    small = [cv2.resize(pixels, (64, 64)) for pixels in originals]
    # Its weights do not change its speed, so the peer needs no training.
    densenet = paper_network(load_backbone("densenet121"), 64, 6)
    exported = Network(to_onnx(densenet, ["features", "logits"]))
    recognizer, watch = Recognizer(), SectorWatch()
    for size in ((64, 64), (960, 720), (1920, 1080)):
        stills = [cv2.resize(pixels, size) for pixels in originals]
        # Each still with changing speckle stands for a clip.
        clips = [
            (pixels * rng.uniform(0.9, 1, pixels.shape)).astype(np.uint8)
            for pixels in stills[::3]
            for _ in range(CLIP)
        ]
        timed = (
            (lambda x: densenet.predict(x[None, ..., None], verbose=0), small),
            (exported, small),
            (lambda pixels: recognizer.recognize(pixels, watch.sector_of(pixels)), clips),
            (recognizer.recognize, stills),
        )
        rounds = [[milliseconds(*pair) for pair in timed] for _ in range(ROUNDS)]
        keras, peer, *ours = np.median(rounds, axis=0)
        for kind, time in zip(("in a stream", "as a still"), ours, strict=True):
            print(
                f"{size[0]}x{size[1]} {kind}: {time:.2f} ms; "
                f"{keras / time:.0f}x Keras's {keras:.0f} ms, "
                f"{peer / time:.2f}x ONNX Runtime's {peer:.2f} ms"
            )


if __name__ == "__main__":
    main()
