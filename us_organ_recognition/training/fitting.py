"""The training loops. Each reports a row of figures after every epoch."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from tqdm import tqdm

from us_organ_recognition.imaging.sector import resize
from us_organ_recognition.results import UNKNOWN, Array
from us_organ_recognition.training.augmentation import shifted_as_in_paper
from us_organ_recognition.training.batches import DISTINCT, REPEATED, Batches
from us_organ_recognition.training.examples import Example
from us_organ_recognition.training.networks import presence_logits, view_part
from us_organ_recognition.training.recipes import Recipe

Tensors = Mapping[str, tf.Tensor]
Epochs = Iterator[dict[str, float]]
_PAPER_BATCH = 8
_MAX_STEPS_PER_EPOCH = 100


def fit_paper(
    network: keras.Model,
    training: Sequence[Example],
    validation: Sequence[Example],
    labels: Sequence[str],
    recipe: Recipe,
) -> Epochs:
    """SGD from 0.01, times 0.2 whenever the validation loss has not fallen for three epochs."""
    rng = np.random.default_rng(recipe.seed)
    optimizer = keras.optimizers.SGD(0.01, momentum=0.9)
    step = _step(
        network,
        optimizer,
        lambda outputs, batch: _label_loss(outputs, batch, 0.0),
    )
    best, stalled = np.inf, 0
    for _ in range(recipe.epochs):
        order = rng.permutation(len(training))
        batches = []
        for rows in np.array_split(order, max(1, len(order) // _PAPER_BATCH)):
            chosen = [training[row] for row in rows[:_PAPER_BATCH]]
            batches.append(
                _plain([shifted_as_in_paper(e.crop, rng) for e in chosen], chosen, labels)
            )
        row = _epoch(step, iter(batches), len(batches)) | _validate(network, validation, labels)
        stalled = 0 if row["validation_loss"] < best - 1e-4 else stalled + 1
        best = min(best, row["validation_loss"])
        if stalled == 3:
            optimizer.learning_rate, stalled = 0.2 * optimizer.learning_rate, 0
        yield row


def fit_robust(
    network: keras.Model,
    training: Sequence[Example],
    validation: Sequence[Example],
    labels: Sequence[str],
    recipe: Recipe,
) -> Epochs:
    """AdamW on a cosine schedule, for the label, the map and the view at once."""
    steps = min(_MAX_STEPS_PER_EPOCH, max(4, 3 * len(training) // DISTINCT))
    total = max(steps * recipe.epochs, 1)
    schedule = keras.optimizers.schedules.CosineDecay(
        1e-5, total - total // 20, alpha=0.01, warmup_target=1.3e-3, warmup_steps=total // 20
    )
    optimizer = keras.optimizers.AdamW(schedule, weight_decay=0.05, global_clipnorm=5.0)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])

    def loss(outputs: Tensors, batch: Tensors) -> tf.Tensor:
        return _label_loss(outputs, batch, 0.06) + _map_loss(outputs, batch) + _view_loss(outputs)

    step = _step(network, optimizer, loss)
    batches = Batches(training, labels, recipe.size, recipe.seed)
    for _ in range(recipe.epochs):
        row = _epoch(step, (next(batches) for _ in range(steps)), steps)
        yield row | _validate(network, validation, [*labels, UNKNOWN])


def _step(
    network: keras.Model,
    optimizer: keras.Optimizer,
    loss_of: Callable[[Tensors, Tensors], tf.Tensor],
) -> Callable[[Mapping[str, Array]], Sequence[float]]:
    def step(batch: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.GradientTape() as tape:
            outputs = network(batch["image"], training=True)
            loss = loss_of(outputs, batch)
        weights = network.trainable_weights
        optimizer.apply(tape.gradient(loss, weights), weights)
        return loss, _accuracy(outputs, batch)

    optimizer.build(network.trainable_weights)
    return tf.function(step)


def _epoch(
    step: Callable[[Mapping[str, Array]], Sequence[float]],
    batches: Iterator[Mapping[str, Array]],
    count: int,
) -> dict[str, float]:
    progress = tqdm(batches, total=count, leave=False, unit="batch", disable=None)
    loss, accuracy = np.mean([step(batch) for batch in progress], axis=0)
    return {"loss": float(loss), "accuracy": float(accuracy)}


def _plain(
    crops: Sequence[Array], examples: Sequence[Example], classes: Sequence[str]
) -> dict[str, Array]:
    right = [np.isin(classes, example.labels) for example in examples]
    return {"image": np.array(crops, np.float32)[..., None], "right": np.array(right, np.float32)}


def _validate(
    network: keras.Model, examples: Sequence[Example], classes: Sequence[str]
) -> dict[str, float]:
    size = network.input_shape[1]
    examples = examples[:: 1 + len(examples) // 400]
    batch = _plain([resize(e.crop, size, size) for e in examples], examples, classes)
    outputs = network.predict(batch["image"], verbose=0)
    return {
        "validation_loss": float(_label_loss(outputs, batch, 0.0)),
        "validation_accuracy": float(_accuracy(outputs, batch)),
    }


def _accuracy(outputs: Tensors, batch: Tensors) -> tf.Tensor:
    guess = ops.argmax(outputs["logits"], axis=1)[:, None]
    return ops.mean(ops.take_along_axis(batch["right"], guess, axis=1))


def _label_loss(outputs: Tensors, batch: Tensors, smoothing: float) -> tf.Tensor:
    """Cross-entropy where any of an example's labels is right."""
    log_chances = ops.log_softmax(outputs["logits"])
    right = ops.logsumexp(log_chances - 1e4 * (1 - batch["right"]), axis=1)
    return -ops.mean((1 - smoothing) * right + smoothing * ops.mean(log_chances, axis=1))


def _map_loss(outputs: Tensors, batch: Tensors) -> tf.Tensor:
    logits, truth, weight = outputs["map_logits"], batch["map"], batch["map_weight"]
    by_cell = ops.binary_crossentropy(truth, logits, from_logits=True) * weight
    # Overlap counts a gallbladder as much as a liver.
    seen = ops.sigmoid(logits)
    shared = ops.sum(seen * truth * weight, (1, 2))
    overlap = (2 * shared + 1) / (ops.sum((seen + truth) * weight, (1, 2)) + 1)
    located = ops.cast(ops.sum(truth, (1, 2)) > 1, "float32")
    presence = batch["presence"]
    in_view = ops.binary_crossentropy(ops.relu(presence), presence_logits(logits), from_logits=True)
    return (
        8 * ops.mean(by_cell)
        + ops.sum((1 - overlap) * located) / (ops.sum(located) + 1)
        + 2 * ops.mean(in_view * ops.cast(presence >= 0, "float32"))
    )


def _view_loss(outputs: Tensors) -> tf.Tensor:
    """A second look at an example must be nearer to the first than to any other example."""
    views = view_part(outputs["features"])
    similarity = ops.matmul(views[DISTINCT:], ops.transpose(views[:DISTINCT])) / 0.15
    matches = ops.sparse_categorical_crossentropy(
        ops.arange(REPEATED), similarity, from_logits=True
    )
    return 0.3 * ops.mean(matches)
