"""Rewrite a network so that it runs faster and gives the same numbers.

ONNX Runtime keeps convolutions in a blocked memory layout, and copies out of it and back around
each reshape and each broadcast. EfficientNet's squeeze-and-excite blocks have both.
"""

from __future__ import annotations

import numpy as np
import onnx

Shapes = dict[str, list[int]]


def streamline(model: onnx.ModelProto) -> None:
    shapes = {
        value.name: [axis.dim_value for axis in value.type.tensor_type.shape.dim]
        for value in onnx.shape_inference.infer_shapes(model).graph.value_info
    }
    _bypass_idle_reshapes(model.graph, shapes)
    _spread_channel_gains(model.graph, shapes)
    _drop_unused(model.graph)


def _bypass_idle_reshapes(graph: onnx.GraphProto, shapes: Shapes) -> None:
    reshaped_from = {
        node.output[0]: node.input[0]
        for node in graph.node
        if node.op_type in ("Reshape", "Squeeze")
    }
    for node in graph.node:
        for place, name in enumerate(node.input):
            earlier = name
            while earlier in reshaped_from:
                earlier = reshaped_from[earlier]
                if name in shapes and shapes.get(earlier) == shapes[name]:
                    node.input[place] = earlier


def _spread_channel_gains(graph: onnx.GraphProto, shapes: Shapes) -> None:
    for row, node in reversed(list(enumerate(graph.node))):
        if node.op_type != "Mul":
            continue
        picture, gains = (shapes.get(name, []) for name in node.input)
        if len(picture) == 4 and picture != gains == [*picture[:2], 1, 1]:
            scales, spread = f"{node.output[0]}_scales", f"{node.output[0]}_gains"
            factors = np.array([1, 1, *picture[2:]], np.float32)
            graph.initializer.append(onnx.numpy_helper.from_array(factors, scales))
            resize = onnx.helper.make_node(
                "Resize", [node.input[1], "", scales], [spread],
                coordinate_transformation_mode="asymmetric", nearest_mode="floor",
            )  # fmt: skip
            node.input[1] = spread
            graph.node.insert(row, resize)


def _drop_unused(graph: onnx.GraphProto) -> None:
    used = {value.name for value in graph.output}
    for row in reversed(range(len(graph.node))):
        if used.isdisjoint(graph.node[row].output):
            del graph.node[row]
        else:
            used.update(graph.node[row].input)
    for row in reversed(range(len(graph.initializer))):
        if graph.initializer[row].name not in used:
            del graph.initializer[row]
