"""Train the small network that weighs the segmentation cues."""

from __future__ import annotations

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from us_organ_recognition.segmentation.cues import CUES, SIDE
from us_organ_recognition.training.export import to_onnx
from us_organ_recognition.training.networks import convolution, doubled
from us_organ_recognition.training.seeded_examples import draw_batch, training_regions

STEPS, _BATCH = 4000, 24


def train_cue_network(data: Path, out: Path, steps: int = STEPS) -> None:
    keras.utils.set_random_seed(0)
    rng, (regions, chances) = np.random.default_rng(0), training_regions(data)
    network = _network()
    schedule = keras.optimizers.schedules.CosineDecay(
        1e-4, steps, warmup_target=5e-3, warmup_steps=steps // 30
    )
    network.compile(keras.optimizers.AdamW(schedule, weight_decay=0.03), _loss, jit_compile=False)
    batches = (draw_batch(regions, chances, _BATCH, rng) for _ in range(steps + 10))
    network.fit(batches, epochs=10, steps_per_epoch=steps // 10, shuffle=False, verbose=2)
    out.write_bytes(to_onnx(keras.Model(network.input, {"logits": network.output}), ["logits"]))


def _network() -> keras.Model:
    cues = keras.Input((SIDE, SIDE, CUES), name="image")
    x, levels = cues, []
    for channels in (16, 32, 48):
        x = convolution(convolution(x, channels, 3, stride=2), channels, 3)
        levels.append(x)
    x = x + doubled(convolution(convolution(x, 48, 3, stride=2), 48, 3))
    for level in levels[1::-1]:
        channels = level.shape[-1]
        x = convolution(doubled(convolution(x, channels, 1)) + level, channels, 3)
    # Each coarse cell gives the four cells that it covers.
    quarters = ops.reshape(layers.Conv2D(4, 3, padding="same")(x), (-1, SIDE // 2, SIDE // 2, 2, 2))
    return keras.Model(
        cues, ops.reshape(ops.transpose(quarters, (0, 1, 3, 2, 4)), (-1, SIDE, SIDE))
    )


def _loss(truth: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    chances = ops.sigmoid(logits)
    dice = 2 * ops.sum(chances * truth, (1, 2)) / (ops.sum(chances + truth, (1, 2)) + 1)
    return 2 * ops.mean(ops.binary_crossentropy(truth, logits, from_logits=True), (1, 2)) + 1 - dice
