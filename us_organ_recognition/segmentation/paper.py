"""The paper's weighted k-NN (version 1) and its iterative form (version 2)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree

from us_organ_recognition.imaging.sector import resize
from us_organ_recognition.results import Array, Box, ClassMap, InputError
from us_organ_recognition.segmentation import paper_features
from us_organ_recognition.segmentation.seeds import MAX_CLASSES, Seeds

CONTOUR = "contour"
_MAX_PAIRS = 4_000_000  # of a query and a neighbour, at a time


@dataclass(frozen=True, eq=False)
class PaperResult:
    class_map: ClassMap  # its probabilities are the certainty belief factors
    features: Array  # (rows, columns, 2): median and gradient
    seeds: Array  # (rows, columns): the first training set's classes from 1, else 0
    shares: tuple[float, ...]  # of the pixels: the first training set, then each iteration's

    def agreement_with_k_means(self) -> float:
        """The share of pixels on which the best pairing of classes with clusters agrees."""
        from sklearn.cluster import KMeans  # slow to import

        classes = self.class_map.probabilities.argmax(axis=0).ravel()
        count = len(self.class_map.classes)
        clusters = KMeans(count, n_init=3, random_state=0).fit_predict(self.features.reshape(-1, 2))
        table = np.bincount(classes * count + clusters, minlength=count**2).reshape(count, count)
        return float(table[linear_sum_assignment(-table)].sum() / classes.size)


@dataclass(frozen=True)
class PaperSegmenter:
    iterative: bool = True  # version 2
    k: float | tuple[float, ...] = (
        15  # a count, or below 1 a share of the training set; or one per class
    )
    per_class: bool = False  # take k neighbours from each class, rather than from all together
    iterations: int = 5
    contour_share: float = 0.05  # of the pixels, by gradient; 0 for no contour class
    feature_decay: float = 20.0  # the paper's alpha: in feature space, in position, and in the CBF
    position_decay: float = 5.0
    sharpness: float = 2.0
    group_radius: float = 0.05
    filter_radius: int = 3
    longest_side: int = 256  # larger pictures are reduced to this

    def __call__(self, pixels: Array, seeds: Seeds) -> ClassMap:
        return self.run(pixels, seeds).class_map

    def run(self, pixels: Array, seeds: Seeds) -> PaperResult:
        whole, scale = Box(0, 0, *pixels.shape[::-1]), min(1, self.longest_side / max(pixels.shape))
        width, height = (max(round(side * scale), 2) for side in whole[2:])
        image = paper_features.normalised(resize(pixels, width, height))
        median = paper_features.iterative_median(image, self.filter_radius, self.iterations)
        gradient = paper_features.normalised(
            paper_features.coherent_gradient(median, self.filter_radius)
        )
        features = np.dstack([median, gradient])
        painted, classes = seeds.within(pixels.shape).painted(whole, width, height), seeds.classes
        marks = np.where(painted.any(axis=0), painted.argmax(axis=0) + 1, 0)
        if self.contour_share and CONTOUR not in classes and len(classes) < MAX_CLASSES:
            classes += (CONTOUR,)
            marks[(marks == 0) & (gradient > np.quantile(gradient, 1 - self.contour_share))] = len(
                classes
            )

        units = paper_features.feature_groups(features, self.group_radius)
        places = features * self.feature_decay
        if self.iterative:
            units = paper_features.bubbles(units)
            position = np.indices(image.shape).transpose(1, 2, 0) / max(width, height)
            places = np.dstack([places, position * self.position_decay])
        # A unit that a rectangle cuts through is split, so that each part has one class or none.
        _, first, which, sizes = np.unique(
            (units * (len(classes) + 1) + marks).ravel(),
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        centres = np.column_stack(
            [np.bincount(which, axis) for axis in places.reshape(len(which), -1).T]
        )
        beliefs, shares = self._classify(
            centres / sizes[:, None], sizes, marks.ravel()[first], len(classes)
        )
        probabilities = beliefs[which].T.reshape(-1, height, width).astype(np.float32)
        return PaperResult(ClassMap(classes, probabilities, whole), features, marks, shares)

    def _classify(
        self, centres: Array, sizes: Array, labels: Array, count: int
    ) -> tuple[Array, tuple[float, ...]]:
        """Each unit's certainty belief factors, and the share of pixels settled in each round."""
        beliefs = (labels[:, None] == np.arange(1, count + 1)).astype(float)
        shares, rounds = [sizes[labels > 0].sum()], self.iterations if self.iterative else 1
        for number in range(1, rounds + 1):
            if not len(rest := np.flatnonzero(labels == 0)):
                break
            # The paper's log(B) would give a group of one pixel no vote.
            weights = np.log1p(sizes) * beliefs.max(axis=1)
            scores = self._scores(centres, labels, weights, rest, count) + 1e-300
            beliefs[rest] = (scores / scores.max(axis=1, keepdims=True)) ** self.sharpness
            beliefs[rest] /= beliefs[rest].sum(axis=1, keepdims=True)
            certainty = beliefs[rest].max(axis=1)
            settled = rest[certainty >= certainty.min() + np.ptp(certainty) * (1 - number / rounds)]
            labels[settled] = beliefs[settled].argmax(axis=1) + 1
            shares.append(sizes[settled].sum())
        return beliefs, tuple(float(share / sizes.sum()) for share in shares)

    def _scores(
        self, centres: Array, labels: Array, weights: Array, rest: Array, count: int
    ) -> Array:
        pools = [labels > 0]
        if self.per_class or isinstance(self.k, tuple):
            pools = [labels == label for label in range(1, count + 1)]
        ks = self.k if isinstance(self.k, tuple) else (self.k,) * len(pools)
        if len(ks) != len(pools) or not all(0 < k < np.inf for k in ks):
            raise InputError(
                f"k must be one positive number, or {count}: one per class, the contour too"
            )
        scores = np.zeros((len(rest), count + 1))
        for pool, k in zip(map(np.flatnonzero, pools), ks, strict=True):
            if not len(pool):
                continue
            tree, ranks = (
                cKDTree(centres[pool]),
                int(np.clip(round(k * len(pool) if k < 1 else k), 1, len(pool))),
            )
            for rows in np.array_split(np.arange(len(rest)), 1 + len(rest) * ranks // _MAX_PAIRS):
                distances, nearest = tree.query(centres[rest[rows]], range(1, ranks + 1))
                voters = pool[nearest]
                np.add.at(
                    scores, (rows[:, None], labels[voters]), weights[voters] * np.exp(-distances)
                )
        return scores[:, 1:] / np.maximum(np.bincount(labels, minlength=count + 1)[1:], 1)
