"""Every backend against the reference implementation.

Points and scores are drawn as integers, for which the reference is exact. The code under test sees
them scaled and shifted, so rounding disturbs every tie and every ball's edge.
"""

import math

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from robustviz.knn import _backends
from robustviz.knn._backends import branch_and_bound, brute_force, dispatch, distance_filter, kd_tree
from robustviz.knn._space import create_space
from robustviz.knn.neighbors import compute_neighbor_weights, regress
from robustviz.knn.optimum import maximize, worst_case
from tests.knn import reference

HYPOTHESIS_SETTINGS = settings(
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
NORMS = ["euclidean", "euclidean", "cityblock", "chebyshev"]
UNITS = [(1, 0), (0.1, 0), (0.01, -0.3), (0.1, 1e9), (1e-13, 0), (1e-200, 0), (1e200, 0), (1, 2.0**51)]


@pytest.fixture(params=["sorted_line", "brute_force", "small brute_force", "kd_tree"])
def dimensions(request, monkeypatch):
    """Force one backend on small inputs, and return the dimensions to test it in."""
    backend = getattr(_backends, request.param.removeprefix("small "))
    monkeypatch.setattr(
        dispatch,
        "select_backend",
        lambda space, k, _: brute_force if backend is kd_tree and k >= len(space.points) else backend,
    )
    if request.param != "brute_force":
        monkeypatch.setattr(brute_force, "BLOCK_SIZE", 200)
        monkeypatch.setattr(brute_force, "SETS_PER_NEIGHBOR", 2)
        monkeypatch.setattr(brute_force, "MIN_ROW_COUNT", 4)
        monkeypatch.setattr(distance_filter, "MAX_TILE_WORK", 500)
        monkeypatch.setattr(distance_filter, "MAX_GATHER_SIZE", 20)
        monkeypatch.setattr(brute_force, "MIN_COLUMN_COUNT", 4)
        monkeypatch.setattr(branch_and_bound, "MIN_SAMPLE_COUNT", 1)
        monkeypatch.setattr(branch_and_bound, "MAX_FITS_PER_BALL", 1)
        monkeypatch.setattr(branch_and_bound, "MIN_SUBSAMPLING_WORK", 1)
        monkeypatch.setattr(branch_and_bound, "FINAL_CANDIDATE_COUNT", 2)
    return [1] if request.param == "sorted_line" else [2, 2, 3, 6]


class Case:
    def __init__(self, seed, dimensions):
        rng = self.rng = np.random.default_rng(seed)
        n, d = rng.choice([1, 2, 7, 30, 60, 110]), rng.choice(dimensions)
        value_count = rng.choice([1, 2, 4, 12, 100])
        self.integers = rng.integers(value_count, size=(n, d))
        self.integer_at = rng.integers(-2, value_count + 2, size=(20, d))
        self.step, self.offset = UNITS[rng.integers(len(UNITS))]
        if not self.integers.any():
            self.step, self.offset = 1, 0  # all-zero samples set no scale
        if self.offset == 1e9 and value_count == 100:
            self.offset = 1e6  # distinct distances must differ by more than the coordinates' rounding
        self.X, self.at = (
            self.offset + self.step * integers for integers in (self.integers, self.integer_at)
        )
        self.metric = str(rng.choice(NORMS))
        self.matrix = cdist(self.integers, self.integers, self.metric)
        self.k = int(min(n, rng.choice([1, 2, 5, n, rng.integers(1, n + 1)])))
        self.integer_radius = rng.choice([0, 1, 3, 1e4, *rng.choice(self.matrix.ravel(), 4)])
        self.radius = self.integer_radius * self.step
        amplitude = rng.choice([0, 3, 1000])
        self.tenths = rng.integers(-amplitude, amplitude + 1, size=n) + rng.choice([0, 1, 10**7])
        if rng.random() < 0.3:
            self.tenths = self.tenths.astype(float)
            self.tenths[rng.integers(n)] = -1e19
        self.y, self.tenths = self.tenths / 10, self.tenths.tolist()


GIVEN_SEED = given(seed=st.integers(0, 2**32))


@HYPOTHESIS_SETTINGS
@GIVEN_SEED
def test_regress(dimensions, seed):
    case = Case(seed, dimensions)
    for at, matrix in (None, case.matrix), (case.at, cdist(case.integer_at, case.integers, case.metric)):
        expected = np.array(reference.compute_fits(matrix, case.tenths, case.k), dtype=float) / 10
        assert_allclose(regress(case.X, case.y, case.k, at, case.metric), expected, rtol=1e-14, atol=1e-13)


@HYPOTHESIS_SETTINGS
@GIVEN_SEED
def test_worst_case(dimensions, seed):
    case = Case(seed, dimensions)
    for at, matrix in (None, case.matrix), (case.at, cdist(case.integer_at, case.integers, case.metric)):
        expected = reference.compute_worst_cases(matrix, case.y, case.integer_radius)
        assert_array_equal(worst_case(case.X, case.y, case.radius, case.metric, at=at), expected)


@HYPOTHESIS_SETTINGS
@GIVEN_SEED
def test_maximize_selects_the_most_central_maximizer_in_any_row_order(dimensions, seed):
    case = Case(seed, dimensions)
    tied, value = reference.find_maximizers(case.matrix, case.tenths, case.k, case.integer_radius)
    optimum = maximize(case.X, case.y, case.k, case.radius, case.metric)
    assert optimum.value == pytest.approx(value / 10, rel=1e-14, abs=1e-13)
    assert_array_equal(optimum.x, case.X[optimum.index])
    if abs(value) < 1e12:  # next to a diverged score, the others are below rounding
        points = case.integers[tied]
        center_distances = cdist([points.sum(axis=0)], len(tied) * points, case.metric)[0]
        assert case.integers[optimum.index].tolist() == min(
            points[center_distances == center_distances.min()].tolist()
        )

    order = case.rng.permutation(len(case.y))
    shuffled = maximize(case.X[order], case.y[order], case.k, case.radius, case.metric)
    assert (shuffled.x.tolist(), shuffled.value) == (optimum.x.tolist(), optimum.value)


@HYPOTHESIS_SETTINGS
@GIVEN_SEED
def test_neighbor_weights(seed):
    case = Case(seed, [1, 2, 5])
    expected = reference.compute_weights(cdist(case.integer_at[:1], case.integers, case.metric)[0], case.k)
    assert_allclose(
        compute_neighbor_weights(case.X, case.k, case.at[0], case.metric), np.array(expected, dtype=float)
    )


def test_shuffling_rows_changes_no_bit_of_the_fit(dimensions):
    rng = np.random.default_rng(0)
    X, y = rng.integers(9, size=(300, dimensions[0])) / 10, rng.normal(size=300)
    order = rng.permutation(300)
    assert_array_equal(regress(X[order], y[order], 7), regress(X, y, 7)[order])


@pytest.mark.parametrize("diverged", [-1e18, 1e18, -np.finfo(float).max])
def test_diverged_scores_do_not_affect_other_fits_or_the_optimum(dimensions, diverged):
    rng = np.random.default_rng(1)
    X, y = rng.random((150, dimensions[0])), rng.normal(size=150)
    X[:100] += 5
    corrupted = y.copy()
    corrupted[:100:2], corrupted[1:100:2] = diverged, -1e18
    fits = regress(X, corrupted, 9)
    assert np.isfinite(fits).all()
    assert_allclose(fits[100:], regress(X[100:], y[100:], 9), rtol=0, atol=1e-15)
    assert maximize(X, corrupted, 9, 0.9).value == pytest.approx(worst_case(X, fits, 0.9).max(), abs=1e-14)
    assert maximize(X, corrupted, 9, 0.9).index >= 100


def test_a_distant_outlier_does_not_affect_other_neighborhoods(dimensions):
    rng = np.random.default_rng(2)
    X, y = rng.random((100, dimensions[0])), rng.normal(size=100)
    for offset in 1e9, 1e30:
        extended = np.vstack([X, np.full_like(X[:1], offset)]), np.append(y, -9)
        assert_allclose(regress(*extended, 5)[:-1], regress(X, y, 5), atol=1e-14)
        assert_array_equal(worst_case(*extended, 0.1)[:-1], worst_case(X, y, 0.1))


@pytest.mark.parametrize("offset", [1, 1000, 1100, 5000, 10**7])
def test_integer_coordinates_tie_exactly_at_any_offset(offset):
    """Their squares exceed single precision a little above 1,000 in four dimensions."""
    rng = np.random.default_rng(offset)
    X = rng.integers(3, size=(90, 4)) + offset * rng.integers(2, size=(90, 1))
    y, matrix = rng.integers(100, size=90), cdist(X, X)
    assert_allclose(regress(X, y, 6), np.array(reference.compute_fits(matrix, y.tolist(), 6), dtype=float))
    assert_array_equal(worst_case(X, y, 2), reference.compute_worst_cases(matrix, y, 2))


def test_one_hot_columns_at_a_realistic_size():
    rng = np.random.default_rng(0)
    X, y = np.eye(3)[rng.integers(3, size=(2000, 8))].reshape(2000, -1), rng.integers(100, size=2000)
    for scale in 1, 0.1:
        expected = np.array(reference.compute_fits(cdist(X[:30], X), y.tolist(), 150), dtype=float)
        assert_allclose(regress(scale * X, y, 150, scale * X[:30]), expected)


@pytest.mark.parametrize("k", [3, 2000, 60_000])
def test_fits_are_exact_when_the_column_takes_most_bits_of_a_key(k):
    rng = np.random.default_rng(k)
    X, y, at = rng.random((140_000, 3)), rng.normal(size=140_000), rng.random((9, 3))
    expected = y[cdist(at, X).argpartition(k, axis=1)[:, :k]].mean(axis=1)
    assert_allclose(regress(X, y, k, at), expected, atol=1e-14)


@pytest.mark.parametrize("k", [5, 100])
def test_distances_that_single_precision_misorders_are_ordered_exactly(k):
    rng = np.random.default_rng(k)
    directions, at = rng.normal(size=(200, 4)), 30 * rng.normal(size=(10, 4))
    shell = directions / np.linalg.norm(directions, axis=1)[:, None] * (1 + 1e-5 * np.arange(200))[:, None]
    X, y = (at[:, None] + shell).reshape(-1, 4), rng.normal(size=2000)
    assert_allclose(regress(X, y, k, at), y.reshape(10, 200)[:, :k].mean(axis=1))


def test_fits_that_differ_only_by_cancellation_tie():
    X = np.add.outer([0, 100, 200], [0, 1, 2]).ravel()
    y = [0.1, 0.2, -0.3, 0, 0, 0, 0.3, -0.1, -0.2]
    assert maximize(X, y, 3).x == 101


def test_a_small_difference_at_a_large_offset_is_not_a_tie():
    assert maximize([0, 1, 2], [1e9 + 1e-4, 1e9, 1e9], 1).index == 0


@pytest.mark.parametrize(("d", "k", "radius"), [(1, 40, 0.03), (2, 4, 0.02), (2, 150, 0.15), (8, 9, 0.6)])
@pytest.mark.parametrize("slope", [0, 3])
def test_default_backends_at_a_realistic_size(d, k, radius, slope):
    rng = np.random.default_rng(d + k)
    X = rng.random((2000, d))
    y = rng.normal(size=2000) - slope * np.linalg.norm(X - 0.4, axis=1)
    matrix = cdist(X, X)
    fits = y[matrix.argpartition(k, axis=1)[:, :k]].mean(axis=1)
    worst = np.where(matrix <= radius, fits, math.inf).min(axis=1)
    assert_allclose(regress(X, y, k), fits, atol=1e-13)
    assert_array_equal(worst_case(X, fits, radius), worst)
    optimum = maximize(X, y, k, radius)
    assert_allclose([optimum.value, worst[optimum.index]], worst.max(), atol=1e-13)


@pytest.mark.parametrize(
    ("d", "k", "metric", "expected"),
    [
        (1, 5, "cityblock", _backends.sorted_line),
        (2, 5, "euclidean", kd_tree),
        (2, 500, "euclidean", brute_force),
        (30, 5, "euclidean", brute_force),
        (1, 5, "canberra", brute_force),
    ],
)
def test_select_backend(d, k, metric, expected):
    space, _ = create_space(np.random.default_rng(0).random((5000, d)), metric, "y", np.zeros(5000))
    assert dispatch.select_backend(space, k, 5000) is expected


@pytest.mark.parametrize("seed", range(8))
def test_the_search_finds_every_maximizer_when_minima_lie_on_the_edge_of_a_ball(monkeypatch, seed):
    monkeypatch.setattr(branch_and_bound, "MIN_SUBSAMPLING_WORK", 1)
    X = np.random.default_rng(seed).random((1500, 2))
    space, y = create_space(X, "euclidean", "y", -np.linalg.norm(X - 0.5, axis=1).clip(0.22))
    worst = np.where(cdist(space.points, space.points) <= 0.15, y, np.inf).min(axis=1)
    assert_array_equal(_backends.find_maximizers(space, y, 1, 0.15)[0], np.flatnonzero(worst == worst.max()))
