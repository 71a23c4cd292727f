"""From a network's features to the vectors that k-NN compares: min-max scaling, then PCA."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from us_organ_recognition.results import Array

KEPT_VARIANCE = 0.99


def min_max(features: Array) -> Array:
    """Scale each vector, along the last axis, to run from 0 to 1."""
    low = features.min(axis=-1, keepdims=True)
    return np.asarray(
        (features - low) / np.maximum(np.ptp(features, axis=-1, keepdims=True), 1e-12)
    )


@dataclass(frozen=True, eq=False)
class Projection:
    scaled: bool  # whether min-max scaling comes first
    mean: Array | None = None
    components: Array | None = None  # (components, features); None for no PCA

    @classmethod
    def fit(cls, features: Array, scaled: bool, pca: bool = True) -> Projection:
        """Fit to a gallery's features, shape (entries, features)."""
        if not pca:
            return cls(scaled)
        from sklearn.decomposition import PCA  # slow to import, and only fitting needs it

        fitted = PCA(KEPT_VARIANCE, svd_solver="full").fit(cls(scaled)(features).astype(float))
        return cls(scaled, fitted.mean_.astype(np.float32), fitted.components_.astype(np.float32))

    def __call__(self, features: Array) -> Array:
        vectors = min_max(features) if self.scaled else features
        if self.components is None:
            return vectors
        return np.asarray((vectors - self.mean) @ self.components.T)
