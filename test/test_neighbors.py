import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from us_organ_recognition.recognition.defaults import METRICS
from us_organ_recognition.recognition.neighbors import NeighborIndex, vote
from us_organ_recognition.recognition.projection import min_max
from us_organ_recognition.reports.evaluation import table_rows


@pytest.mark.parametrize(
    ("network", "components", "plain", "reduced"),
    [
        ("resnet50", 33, [93.33, 95, 96.67, 96.67], [93.33, 93.33, 95, 95]),
        ("densenet121", 17, [95, 93.33, 95, 93.33], [95, 96.67, 96.67, 95]),
    ],
)
def test_the_authors_features_give_table_one(data, network, components, plain, reduced):
    stored = np.load(data / f"paper/features_{network}.npz")
    labels, truths = (
        [name.split("-")[0] for name in stored[f"{part}_names"]] for part in ("train", "test")
    )
    rows = table_rows(stored["train"], labels, stored["test"], [(t,) for t in truths], scaled=True)
    cells = [[round(row["knn"][metric]["accuracy"] * 100, 2) for metric in METRICS] for row in rows]
    assert (rows[1]["dimensions"], cells) == (components, [plain, reduced])


@given(st.sampled_from(METRICS), st.integers(1, 30), st.integers(1, 40), st.integers(0, 99))
def test_the_search_is_exact(metric, count, k, seed):
    *vectors, query = np.random.default_rng(seed).normal(size=(count + 1, 6))
    rows, distances = NeighborIndex(np.array(vectors), metric).nearest(query, k)
    truth = cdist([query], vectors, metric)[0]
    assert np.allclose(distances, np.sort(truth)[:k], atol=1e-5)
    assert np.allclose(truth[rows], distances, atol=1e-5)


def test_a_tie_is_broken_by_dropping_the_farthest_neighbour():
    assert vote(["spleen", "liver", "liver"]) == "liver"
    assert vote(["bowel", "spleen", "liver", "liver", "spleen"]) == "liver"
    assert vote(["spleen", "liver", "bowel"]) == "spleen"


def test_min_max_scales_each_vector_and_survives_a_flat_one():
    assert min_max(np.array([[2.0, 4, 6], [5, 5, 5]])).tolist() == [[0, 0.5, 1], [0, 0, 0]]
