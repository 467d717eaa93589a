"""Shapes, argument validation and memory use."""

import dataclasses
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from robustviz.knn.neighbors import compute_neighbor_weights, regress
from robustviz.knn.optimum import maximize, worst_case

LINE, PLANE, Y = [0, 1, 2], [[0, 0], [1, 1], [2, 2]], [1, 3, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [0, np.nan, 2]}, "X must be finite"),
        ({"X": [], "y": []}, "X must have shape"),
        ({"X": np.zeros((3, 1, 1))}, "X must have shape"),
        ({"X": ["a", "b", "c"]}, "X must be"),
        ({"y": [1, np.inf, 2]}, "y must be finite"),
        ({"y": [1, 2]}, "y must have shape"),
        ({"y": [[1], [2], [3]]}, "y must have shape"),
        ({"k": 0}, "k must be"),
        ({"k": 4}, "k must be .* at most 3"),
        ({"k": 1.5}, "k must be"),
        ({"metric": "taxi"}, "metric .*cityblock"),
        ({"metric": None}, "metric .*function of two points"),
        ({"metric": lambda a, b: np.nan}, "metric must give distances"),
        ({"metric": lambda a, b: a - b}, "metric must give distances"),
        ({"X": PLANE, "metric": lambda a, b: abs(a - b)}, "metric must give one number"),
        ({"metric": "geodesic"}, "row of X must be a unit vector"),
        ({"X": PLANE, "metric": "geodesic"}, "row of X must be a unit vector"),
        ({"X": PLANE, "metric": "cosine"}, "X has a zero"),
        ({"X": PLANE, "metric": "mahalanobis"}, "covariance of X"),
        ({"X": [1, 1, 1], "metric": "seuclidean"}, "column of X"),
    ],
)
@pytest.mark.parametrize("function", [regress, maximize])
def test_bad_arguments_are_named(function, change, message):
    with pytest.raises(ValueError, match=message):
        function(**{"X": LINE, "y": Y, "k": 2} | change)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: maximize(LINE, Y, 1, -0.1), "radius must be"),
        (lambda: worst_case(LINE, Y, np.nan), "radius must be"),
        (lambda: worst_case(LINE, [1, np.nan, 2], 1), "values must be finite"),
        (lambda: regress(PLANE, Y, 1, at=[1, 2, 3]), "at must have shape"),
        (lambda: regress(LINE, Y, 1, at=[np.nan]), "at must be finite"),
        (lambda: regress(PLANE, Y, 1, at=[1e200, 0]), "at is too far"),
        (lambda: regress(np.eye(3), Y, 1, [1, 1, 0], "geodesic"), "row of at must be a unit vector"),
        (lambda: compute_neighbor_weights(LINE, 1, at=[0, 1]), "at must be one point"),
    ],
)
def test_other_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_at_takes_one_point_many_or_none():
    assert_array_equal(regress(LINE, Y, 1, at=1.1), [3])
    assert_array_equal(regress(PLANE, Y, 1, at=[2, 2]), [2])
    assert_array_equal(worst_case(LINE, Y, 0.5, at=[0.5, 9]), [1, np.nan])
    assert regress(LINE, Y, 1, at=[]).shape == worst_case(PLANE, Y, 1, at=np.empty((0, 2))).shape == (0,)


def test_the_optimum_is_frozen_and_inputs_are_not_modified():
    X, y = np.array(PLANE, float), np.array(Y, float)
    X.flags.writeable = y.flags.writeable = False
    optimum = maximize(X, y, 1)
    assert (optimum.index, optimum.x.tolist(), optimum.value) == (1, [1, 1], 3)
    assert not np.shares_memory(optimum.x, X)
    with pytest.raises(dataclasses.FrozenInstanceError):
        optimum.value = 0


def test_columns_in_another_order_are_rejected():
    X = pd.DataFrame(PLANE, columns=["lr", "depth"])
    assert_array_equal(regress(X, Y, 1, at=X), Y)
    with pytest.raises(ValueError, match="at must have the columns of X in their order"):
        regress(X, Y, 1, at=X[["depth", "lr"]])


def test_a_line_does_not_load_scipy_spatial():
    code = "import sys, robustviz.knn as knn; knn.maximize(range(9), [0] * 9, 2, 1); print(*sys.modules)"
    assert "scipy.spatial" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def measure_peak_bytes(n, d, k, radius, constant=False):
    rng = np.random.default_rng(0)
    X, y = rng.random((n, d)), np.ones(n) if constant else rng.normal(size=n)
    tracemalloc.start()
    try:
        maximize(X, y, k, radius)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_million_points_on_a_line_fit_in_200_mb():
    assert measure_peak_bytes(10**6, 1, 10**4, 0.035) < 200e6


@pytest.mark.parametrize(("d", "radius"), [(2, 0.3), (8, 0.9)])
def test_memory_is_linear_even_when_every_sample_ties(d, radius):
    small, large = (measure_peak_bytes(n, d, n // 4, radius, constant=True) for n in (1500, 6000))
    assert large < 4 * small
    assert large < 6000 * (6000 // 4) * 8 / 3  # a third of a table of every sample's neighbours
