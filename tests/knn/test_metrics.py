import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import geometric_slerp
from scipy.spatial.distance import cdist, pdist, squareform

from robustviz.knn._backends import branch_and_bound, brute_force
from robustviz.knn.neighbors import regress
from robustviz.knn.optimum import maximize, worst_case
from tests.knn import reference

CONTINUOUS = (
    "minkowski sqeuclidean seuclidean mahalanobis cosine correlation braycurtis canberra jensenshannon"
)
BINARY = "hamming matching dice jaccard rogerstanimoto russellrao sokalsneath yule"


@pytest.fixture(autouse=True)
def use_small_blocks(monkeypatch):
    """Small blocks expose parameters estimated per block, and pruning without a triangle inequality."""
    monkeypatch.setattr(brute_force, "BLOCK_SIZE", 100)
    monkeypatch.setattr(brute_force, "MIN_ROW_COUNT", 1)
    monkeypatch.setattr(branch_and_bound, "MIN_SAMPLE_COUNT", 1)
    monkeypatch.setattr(branch_and_bound, "MIN_SUBSAMPLING_WORK", 1)


def assert_matches(X, metric, matrix, radius, k=4):
    y = np.random.default_rng(0).integers(-99, 99, len(X)).tolist()
    assert_allclose(
        regress(X, y, k, metric=metric), np.array(reference.compute_fits(matrix, y, k), float), atol=1e-12
    )
    assert_allclose(
        regress(X, y, k, X[:3], metric), np.array(reference.compute_fits(matrix[:3], y, k), float), atol=1e-12
    )
    np.fill_diagonal(with_self := matrix.copy(), 0)
    assert_array_equal(worst_case(X, y, radius, metric), reference.compute_worst_cases(with_self, y, radius))
    worst = reference.compute_worst_cases(with_self, reference.compute_fits(matrix, y, k), radius)
    optimum = maximize(X, y, k, radius, metric)
    assert worst[optimum.index] == max(worst)
    assert optimum.value == pytest.approx(float(max(worst)))


@pytest.mark.parametrize("metric", CONTINUOUS.split())
def test_names_agree_with_scipy(metric):
    X = np.random.default_rng(1).random((50, 4)) @ np.triu(np.ones((4, 4))) * [1, 3, 10, 0.5]
    distances = pdist(X, metric)
    assert_matches(X, metric, squareform(distances), np.quantile(distances, 0.2))


@pytest.mark.parametrize("metric", BINARY.split())
def test_names_for_binary_rows_agree_with_scipy(metric):
    X = np.random.default_rng(2).integers(2, size=(40, 12)).astype(float)
    matrix = cdist(X, X, metric).round(12)
    assert_matches(X, metric, matrix, np.quantile(matrix, 0.2, method="lower"))


@pytest.mark.parametrize("steps", [0, 3, 18, 50])
def test_geodesic_wraps_around_an_evenly_spaced_circle(steps):
    angles = np.arange(36) * 2 * np.pi / 36
    offsets = abs(np.subtract.outer(np.arange(36), np.arange(36)))
    matrix = np.minimum(offsets, 36 - offsets) * angles[1]
    assert_matches(np.c_[np.cos(angles), np.sin(angles)], "geodesic", matrix, steps * angles[1])


def test_geodesic_is_the_angle_on_a_sphere():
    X = np.random.default_rng(3).normal(size=(60, 3))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    assert_matches(X, "geodesic", np.arccos(np.clip(X @ X.T, -1, 1)), 0.9)


@pytest.mark.parametrize(
    "metric",
    [
        lambda a, b: abs(a - b) ** 3,  # no triangle inequality, and returns an array
        lambda a, b: min(abs(a[0] - b[0]), 30 - abs(a[0] - b[0])),
        lambda a, b: abs(a[0] - b[0]) if (a[0] < 9) == (b[0] < 9) else np.inf,  # a space with a gap
    ],
)
def test_callable(metric):
    X = np.random.default_rng(4).permutation(30).astype(float)
    matrix = np.array([[np.asarray(metric(a, b)).item() for b in X[:, None]] for a in X[:, None]])
    assert_matches(X, metric, matrix, 8, k=10)


def test_the_center_of_a_tie_follows_the_metric():
    def compute_clock_distance(a, b):
        return min(abs(a[0] - b[0]), 12 - abs(a[0] - b[0]))

    y = np.isin(np.arange(12), [10, 11, 0, 1, 2])
    assert maximize(range(12), y, 1, metric=compute_clock_distance).x == 0


@pytest.mark.parametrize("metric", ["cityblock", "euclidean", "chebyshev", "geodesic"])
def test_proposition_2_2_lines_and_great_circles_are_shortest_paths(metric):
    """The point at fraction t of the path is t times the total distance from its start."""
    rng, fractions = np.random.default_rng(0), np.linspace(0, 1, 11)
    for start, end in rng.normal(size=(20, 2, 3)):
        if metric == "geodesic":
            start, end = start / np.linalg.norm(start), end / np.linalg.norm(end)
            path, length = geometric_slerp(start, end, fractions), np.arccos(start @ end)
        else:
            path, length = start + np.outer(fractions, end - start), cdist([start], [end], metric).item()
        reached = [
            -worst_case(path, -fractions, (fraction + 0.001) * length, metric)[0] for fraction in fractions
        ]
        assert_allclose(reached, fractions)
