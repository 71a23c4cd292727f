"""A Keras network as ONNX."""

from __future__ import annotations

from collections.abc import Collection

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx

from us_organ_recognition.training.streamlining import streamline


def to_onnx(network: keras.Model, outputs: Collection[str]) -> bytes:
    """The named outputs for one picture. Weights are stored in 16 bits and computed in 32."""

    def forward(image: tf.Tensor) -> dict[str, tf.Tensor]:
        values = network(image, training=False)
        return {name: values[name] for name in outputs}

    signature = [tf.TensorSpec((1, *network.input_shape[1:]), tf.float32, name="image")]
    model, _ = tf2onnx.convert.from_function(tf.function(forward), signature, opset=17)
    streamline(model)
    casts = []
    for weight in model.graph.initializer:
        values = onnx.numpy_helper.to_array(weight)
        if values.dtype == np.float32 and values.size > 4096 and np.abs(values).max() < 6e4:
            name, stored = weight.name, f"{weight.name}_half"
            weight.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), stored))
            casts.append(onnx.helper.make_node("Cast", [stored], [name], to=onnx.TensorProto.FLOAT))
    nodes = [*casts, *model.graph.node]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    return bytes(model.SerializeToString())
