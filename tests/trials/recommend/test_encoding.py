import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from robustviz.trials import recommend
from robustviz.trials._recommend.encoding import EncodedTrials
from robustviz.trials._recommend.space import SettingSpace
from tests.trials.recommend.tables import create_trials


def compute_distances(scale, values):
    """Return the distances between rows in `pdist` order: in the space of the balls, and between `points`."""
    settings = EncodedTrials(create_trials(np.zeros(len(values)), scales={"a": scale}, a=values))
    space, order = SettingSpace(settings.coordinates), settings.rows.argsort()
    return squareform([space.compute_distances(i)[order] for i in order]), pdist(settings.points[order])


@pytest.mark.parametrize(
    ("scale", "values", "expected"),
    [
        ("linear", [10, 20, 50], [0.25, 1, 0.75]),
        ("linear", [-1.7e308, 0, 1.7e308], [0.5, 1, 0.5]),
        ("log", [1e-4, 1e-2, 1], [0.5, 1, 0.5]),
        ("log", [1, 10, np.nan, 0], [1, *[1.25**0.5] * 4, 1]),
    ],
)
def test_ranges_run_from_zero_to_one_and_blanks_are_categories(scale, values, expected):
    for distances in compute_distances(scale, values):
        assert distances == pytest.approx(expected)


@pytest.mark.parametrize("category_count", [2, 3, 12, 13, 300])
def test_a_change_of_category_is_a_step_of_one(category_count):
    in_space, between_points = compute_distances("categorical", [f"c{i}" for i in range(category_count)])
    assert (in_space == 1).all()
    assert between_points.min() == pytest.approx(1)
    assert category_count > 12 or between_points.max() == pytest.approx(1)


def test_signed_zeros_and_blanks_are_repeats_and_swapped_values_are_not():
    trials = create_trials(range(6), a=[0.0, -0.0, np.nan, -np.nan, 1, 2], b=[1, 1, 1, 1, 2, 1])
    assert sorted(EncodedTrials(trials).repeat_counts) == [1, 1, 2, 2]


def test_the_radius_is_given_in_each_parameters_units_and_column_order():
    trials = create_trials(
        [1, 2, 9, 3],
        scales={"rate": "log", "kind": "categorical"},
        rate=[1e-4, 1e-3, 1e-2, 1],
        layers=[1, 3, 5, 9],
        depth=[2, 4, np.nan, 6],
        kind=["a", "b", "a", "b"],
    )
    assert [str(EncodedTrials(trials).compute_reach(each, 0.25, False)) for each in trials.parameters] == [
        "×/÷ 10",
        "± 2",
        "± 1; cannot switch to or from blank",
        "stays the same",
    ]
    reach = recommend(trials, radius=5).reach
    assert [each.name for each in reach] == ["rate", "layers", "depth", "kind"]
    assert str(reach[-1]) == "can change"


def test_a_column_of_unique_names_takes_little_memory():
    trials = create_trials(
        range(5_000), scales={"name": "categorical"}, name=[f"run{i}" for i in range(5_000)]
    )
    tracemalloc.start()
    recommend(trials).settings.points  # noqa: B018
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 30e6
