"""The Keras networks: an ImageNet backbone under the paper's head or ours."""

from __future__ import annotations

from pathlib import Path

import keras
import keras_hub
import numpy as np
import tensorflow as tf
from keras import layers, ops

from us_organ_recognition.recognition.evidence import STRONGEST_CELLS
from us_organ_recognition.results import InputError
from us_organ_recognition.training.recipes import BACKBONES

_CELL_CHANNELS, _ORGAN_DIMENSIONS, _VIEW_DIMENSIONS = 48, 24, 48
_LOGIT_SCALE = 9.0
_IMAGENET_MEAN, _IMAGENET_SPREAD = np.array(
    [(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], np.float32
)


def load_backbone(name: str) -> keras.Model:
    """A backbone by short name, timm name, Keras Hub preset or local folder."""
    preset = BACKBONES.get(name.lower().replace("-", ""), name)
    if not Path(preset).is_dir() and "://" not in preset and "." in preset:
        preset = f"hf://timm/{preset}"
    try:
        return keras_hub.models.Backbone.from_preset(preset)
    except Exception as error:  # each hub client raises its own kinds
        raise InputError(
            f"could not get the weights of {preset}: {error}\nDownload its config.json and "
            "model.safetensors into a folder, and give that folder as --backbone."
        ) from error


def paper_network(backbone: keras.Model, size: int, classes: int) -> keras.Model:
    """Average pooling and one FC layer."""
    image = keras.Input((size, size, 1), name="image")
    colour = (ops.repeat(image, 3, axis=-1) / 255 - _IMAGENET_MEAN) / _IMAGENET_SPREAD
    features = layers.GlobalAveragePooling2D()(backbone(colour))
    return keras.Model(image, {"features": features, "logits": layers.Dense(classes)(features)})


def mapping_network(backbone: keras.Model, size: int, classes: int) -> keras.Model:
    """A per-organ map, and features whose first part tells the organ and whose second the view."""
    image = keras.Input((size, size, 1), name="image")
    fine, middle, coarse = _pyramid(backbone, _standardised(image))
    coarse = convolution(coarse, 128, 1)
    context = layers.Concatenate()(
        [layers.GlobalAveragePooling2D()(coarse), layers.GlobalMaxPooling2D()(coarse)]
    )
    whole = layers.Reshape((1, 1, 64))(layers.Dense(64)(context))
    cells = doubled(convolution(coarse, 64, 1) + whole) + convolution(middle, 64, 1)
    cells = doubled(convolution(cells, _CELL_CHANNELS, 3)) + convolution(fine, _CELL_CHANNELS, 1)
    map_logits = layers.Conv2D(classes, 1, bias_initializer=keras.initializers.Constant(-3))(
        convolution(cells, 32, 3)
    )

    seen = ops.sigmoid(map_logits)
    summary = [layers.Dropout(0.2)(context), ops.max(seen, (1, 2)) * 4, ops.mean(seen, (1, 2)) * 12]
    organ = layers.UnitNormalization()(
        layers.Dense(_ORGAN_DIMENSIONS)(ops.concatenate(summary, -1))
    )
    centres = layers.Dense(classes + 1, use_bias=False, kernel_constraint="unit_norm")
    layout = layers.Flatten()(convolution(coarse, 24, 1))
    view = layers.UnitNormalization()(
        layers.Dense(_VIEW_DIMENSIONS)(layers.Concatenate()([layout, context]))
    )
    outputs = {
        "features": layers.Concatenate()([organ, view]),
        "logits": centres(organ) * _LOGIT_SCALE,
        "map_logits": map_logits,
        "cells": cells,
    }
    return keras.Model(image, outputs)


def view_part(features: keras.KerasTensor) -> keras.KerasTensor:
    return features[:, _ORGAN_DIMENSIONS:]


def presence_logits(map_logits: keras.KerasTensor) -> keras.KerasTensor:
    """For a batch, and differentiable; see `recognition.evidence.presence_logits`."""
    batch, _, _, classes = map_logits.shape
    cells = ops.transpose(ops.reshape(map_logits, (batch, -1, classes)), (0, 2, 1))
    return ops.mean(ops.top_k(cells, STRONGEST_CELLS)[0], axis=-1)


def _standardised(image: keras.KerasTensor) -> keras.KerasTensor:
    """Zero mean and unit spread inside the sector, so that gain and contrast drop out."""
    # Flat, since ONNX Runtime is slow on arrays whose last axis has one element.
    side = image.shape[1]
    grey = ops.reshape(image, (-1, side * side))
    inside = ops.minimum(grey, 1.0)
    area = ops.mean(inside, 1, keepdims=True) + 1e-4
    centred = (grey - ops.mean(grey, 1, keepdims=True) / area) * inside
    spread = ops.sqrt(ops.mean(centred * centred, 1, keepdims=True) / area + 9.0)
    planes = ops.concatenate([centred / spread + inside - 1.0] * 3, axis=1)
    return ops.transpose(ops.reshape(planes, (-1, 3, side, side)), (0, 2, 3, 1))


def _pyramid(backbone: keras.Model, image: keras.KerasTensor) -> list[keras.KerasTensor]:
    """The backbone's features at strides 8, 16 and 32, with its first stages frozen."""
    if not {"P2", "P3", "P4", "P5"} <= set(getattr(backbone, "pyramid_outputs", ())):
        raise InputError("this backbone has no feature pyramid; it works with --recipe paper")
    levels = dict(backbone.pyramid_outputs)
    # EfficientNet's last stage is a quarter of its weights and adds nothing here.
    if trimmed := [layer for layer in backbone.layers if layer.name.startswith("block6")]:
        levels["P5"] = trimmed[-1].output
    early = keras.Model(backbone.input, levels["P2"])
    early.trainable = False
    late = keras.Model(levels["P2"], [levels["P3"], levels["P4"], levels["P5"]])
    return late(_MixedStyle()(early(image)))


class _MixedStyle(layers.Layer):
    """In training, lend frames some of each other's texture statistics, which mark the scanner."""

    def call(self, x: keras.KerasTensor, training: bool = False) -> keras.KerasTensor:
        if not training:
            return x
        mean = ops.mean(x, (1, 2), keepdims=True)
        spread = ops.sqrt(ops.var(x, (1, 2), keepdims=True) + 1e-5)
        lent = ops.relu(tf.random.uniform((x.shape[0], 1, 1, 1), -0.7, 1.0))
        gain = 1 + lent * (ops.roll(spread, 1, 0) / spread - 1)
        return x * gain + (mean * (1 - gain) + lent * (ops.roll(mean, 1, 0) - mean))


def convolution(
    x: keras.KerasTensor, channels: int, side: int, stride: int = 1
) -> keras.KerasTensor:
    x = layers.Conv2D(channels, side, stride, padding="same", use_bias=False)(x)
    return layers.ReLU()(layers.BatchNormalization(momentum=0.9)(x))


def doubled(x: keras.KerasTensor) -> keras.KerasTensor:
    return layers.UpSampling2D(2, interpolation="bilinear")(x)
