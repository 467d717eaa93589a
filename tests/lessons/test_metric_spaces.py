"""Claims of the metric spaces lesson and its tutorial that its presets do not test."""

import math

import numpy as np
import pytest

import robustviz as rv
from robustviz import knn
from robustviz.authoring import Drag
from robustviz.lessons.metric_spaces import circle, maps, path, plane
from robustviz.plotting import Display
from tests.lessons.layout_checks import find_layout_faults, render_layout

pytestmark = pytest.mark.filterwarnings("error")

LESSON = rv.LESSONS["metric_spaces"]
POINTS, VALUES = maps.POLYNOMIAL.points, maps.POLYNOMIAL.values.ravel()


def compute_result(preset=None, **changes):
    return LESSON.compute_result(LESSON.settings(preset, **changes))


def test_the_map_reproduces_the_polynomial_table():
    result = compute_result()
    assert [*result.plain.point, *result.robust.point] == pytest.approx(
        [2.8227, 4.0081, -0.1955, 0.2848], abs=1e-4
    )
    assert [result.plain.value, result.plain.worst, result.robust.worst] == pytest.approx(
        [20.822, -22.35, -4.333], abs=1e-3
    )


@pytest.mark.parametrize("metric", maps.NORM_ORDERS)
def test_the_map_the_attack_and_the_cross_section_agree_with_the_definition(metric):
    result = compute_result(metric=metric, radius=0.37, x=2.0, y=1.1)
    assert np.array_equal(
        result.plane.compute_worst_case().ravel(), knn.worst_case(POINTS, VALUES, 0.37, metric)
    )
    for attack in (result.robust, result.probe):
        assert knn.polynomial(attack.worst_point) == pytest.approx(attack.worst) and attack.distance <= 0.37
    attack = result.probe
    assert np.interp([0, attack.distance], *attack.section) == pytest.approx(
        [attack.value, attack.worst], abs=0.01
    )


@pytest.mark.parametrize(
    ("metric", "expected"), [("cityblock", 0.54), ("euclidean", 0.46), ("chebyshev", 0.35)]
)
def test_a_larger_ball_moves_the_optimum_off_the_summit_sooner(metric, expected):
    radii = np.arange(60) / 100
    has_moved = [
        maps.POLYNOMIAL.robust_optimum(radius, maps.NORM_ORDERS[metric])[0][1] < 2 for radius in radii
    ]
    assert radii[np.argmax(has_moved)] == expected
    assert (compute_result(metric=metric, radius=0.4).robust.point[1] < 2) == (metric == "chebyshev")


@pytest.mark.parametrize("preset", ["map", "theorem_k", "circle"])
@pytest.mark.parametrize("stacked", [False, True])
def test_circles_are_round(preset, stacked):
    settings = LESSON.settings(preset, n=1000)
    result = next(LESSON.iterate_results(settings)).result
    axes = LESSON.render_figure(result, settings, Display(stacked=stacked)).axes[0]
    axes.apply_aspect()
    width, height = np.ptp(axes.transData.transform([(0, 0), (1, 1)]), axis=0)
    assert width == pytest.approx(height)


@pytest.mark.parametrize("metric", maps.NORM_ORDERS)
def test_theorem_5_1_is_vacuous_on_the_polynomial_wherever_it_applies(metric):
    """One pair forces so large an ω that the bias term exceeds 1, even at the least k / n."""
    summit, corner = VALUES.argmax(), -1
    change = (VALUES[summit] - VALUES[corner]) / np.ptp(VALUES)
    distances = np.linalg.norm(POINTS - POINTS[summit], maps.NORM_ORDERS[metric], axis=1)
    mass = 1.2 * np.mean(distances < distances[corner])  # with room for the grid's coarseness
    for n in LESSON.get_control("n").values:
        k = knn.admissible_k(n, theorem="5.1", failure_prob=0.05)[0]
        for smoothness in (0.01, 0.25, 0.5):  # a slope in the plane allows no more than 1/2
            problem = {"smoothness": smoothness, "omega": change / mass**smoothness, "noise_std": 0}
            assert knn.regret_bound(n, k, **problem, failure_prob=0.05, robust=True).vacuous


def test_the_bias_at_the_cliff_grows_with_k():
    for seed in range(5):
        frames = [
            next(LESSON.iterate_results(LESSON.settings("theorem_k", k=k, seed=seed))).result
            for k in (1, 10, 57)
        ]
        errors = [np.mean(frame.fit - knn.polynomial(frame.line)) for frame in frames]
        assert 0 < errors[0] < errors[1] < errors[2] and errors[2] > 10


def test_a_small_k_finds_the_robust_optimum():
    assert (
        np.mean([compute_result("theorem_k", k=10, seed=seed).estimate.x.max() < 1 for seed in range(15)])
        >= 0.8
    )


@pytest.mark.parametrize("radius", [0.1, 0.5, 0.8])
def test_the_worst_case_on_the_circle_matches_a_search_over_angles(radius):
    angles = np.linspace(0, math.tau, 1000, endpoint=False)
    in_ball = np.cos(angles[:, None] - angles) >= np.cos(radius)
    expected = np.where(in_ball, circle.compute_worst_case(angles), np.inf).min(axis=1)
    assert circle.compute_worst_case(angles, radius) == pytest.approx(expected, abs=0.01)


def create_points(gap):
    """Return evenly spaced points of [0, 1] without the gap, including both of its ends."""
    points = np.arange(2001) / 2000
    return points[(points <= path.END - gap + 1e-12) | (points >= path.END)]


@pytest.mark.parametrize("gap", [0, 0.02, 0.2, 0.3])
@pytest.mark.parametrize("target", [0.01, 0.06, 0.12])
def test_lemma_5_1_finds_a_ball_exactly_when_a_search_over_all_centers_does(gap, target):
    points = create_points(gap)
    balls = abs(points - points[:, None]) < abs(points[:, None] - path.END) - 1e-12
    nested = ~balls[:, points >= path.END].any(axis=1)
    matches = points[nested & (abs(balls.mean(axis=1) - target) < 0.001)]
    center = compute_result("path", gap=gap, mass=target).target_center
    assert math.isnan(center) == (len(matches) == 0)
    assert math.isnan(center) or center == pytest.approx(matches.mean(), abs=0.001)
    assert not math.isnan(center) or gap > 0


@pytest.mark.parametrize("gap", [0, 0.1, 0.3])
def test_assumption_2_2_survives_the_gap(gap):
    points = create_points(gap)
    for distance in (0.01, 0.1, 0.3, 0.45, 0.6, 0.7, 1):
        min_mass = (abs(points - points[:, None]) <= distance).mean(axis=1).min()
        assert distance <= path.OMEGA * min_mass


@pytest.mark.parametrize("mass", [0.004, 0.01, 0.04])
def test_lemma_5_2_holds_without_the_gap_and_never_with_it(mass):
    def compute_success_rate(gap):
        results = [compute_result("path", gap=gap, mass=mass, seed=seed) for seed in range(200)]
        return np.mean([each.sample_minimum <= each.bound for each in results])

    assert compute_success_rate(0) >= 1 - path.FAILURE_PROB
    assert compute_success_rate(0.2) == 0


def test_a_drag_sets_what_the_panel_under_it_shows():
    settings = LESSON.settings()
    assert plane.handle_drag(Drag(2, 0.3, 2, settings)) == {"x": 0.3, "y": 2}
    assert plane.handle_drag(Drag(1, -0.3, -20, settings)) == {"radius": 0.3}
    assert circle.handle_drag(Drag(0, 0, -1, settings)) == {"angle": pytest.approx(1.5 * np.pi)}
    assert path.handle_drag(Drag(0, 0.1, 0.6, settings)) == {"along": 0.6}
    assert path.handle_drag(Drag(1, path.END, 0, settings)) == {"along": 1}


def test_sandbox_answers():
    radii = np.arange(81) / 100
    results = [compute_result("circle", radius=radius) for radius in radii]
    is_misled = np.array([each.linear.angle < 1 < each.geodesic.angle for each in results])
    assert radii[is_misled][[0, -1]] == pytest.approx([0.41, 0.62])
    centers = [compute_result("path", gap=0.05, mass=mass).target_center for mass in (0.052, 0.054)]
    assert np.isnan(centers).tolist() == [True, False]
    area = np.prod(np.ptp(knn.POLYNOMIAL_DOMAIN, axis=1))
    assert [round(math.sqrt(area * k / (math.pi * n)), 2) for k, n in [(57, 10_000), (10, 1750)]] == [
        0.19,
        0.19,
    ]


@pytest.mark.parametrize(
    ("function", "domain", "expected"),
    [
        (lambda x, y: -math.hypot(x - 0.3, y - 0.6), ((0, 1), (0, 1)), (0.3, 0.6)),
        (lambda point: 1e4 - abs(point[0] - 30) - 1e3 * abs(point[1] + 0.4), ((0, 100), (-1, 1)), (30, -0.4)),
        (lambda x, y: 2.0, ((-1, 1), (-2, 2)), (-1, -2)),
    ],
)
def test_a_user_function_is_shown_in_both_views_of_the_plane(function, domain, expected):
    lesson, _ = LESSON.bind({"function": function, "domain": domain})
    assert [view.name for view in lesson.views] == ["map", "picks"] and not lesson.presets
    assert [lesson.get_control("noise_std").is_visible({"view": v}) for v in ("map", "picks")] == [
        False,
        True,
    ]
    for view in lesson.views:
        settings = lesson.settings(view=view.name, n=1000)
        result = lesson.compute_result(settings)
        assert (result.robust.point if view.name == "map" else result.optimum) == pytest.approx(expected)
        assert not list(find_layout_faults(render_layout(lesson, result, settings)))
        assert "nan" not in view.format_caption(result) and "vacuous" not in view.format_caption(result)


def test_a_user_function_is_evaluated_once_per_point_and_a_bad_value_is_named():
    calls = []
    lesson, _ = LESSON.bind({"function": lambda x, y: calls.append((x, y)) or x * y})
    for changes in ({}, {"radius": 0.3}, {"view": "picks", "n": 1000}):
        lesson.compute_result(lesson.settings(**changes))
    assert len(calls) < 1.001 * len(set(calls))
    with pytest.raises(ValueError, match=r"function returned nan at x = \[0\.[5-9]"):
        LESSON.figure(function=lambda x, y: math.nan if x > 0.5 else 0.0)
