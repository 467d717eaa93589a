import numpy as np
import pytest

import robustviz as rv
from robustviz import knn
from robustviz.authoring import Drag, Settings
from robustviz.lessons.robust_peak import proof, rules
from robustviz.plotting.series import iterate_rows

LESSON = rv.LESSONS["robust_peak"]


def compute_result(preset=None, **changes):
    return LESSON.compute_result(LESSON.settings(preset, **changes))


@pytest.mark.parametrize("noise_std", [0, 0.1])
@pytest.mark.parametrize("preset", ["shove", "nudge", "no_averaging", "blurred"])
def test_the_maximizers_equal_those_of_the_library(preset, noise_std):
    for seed in range(10):
        result, k = compute_result(preset, noise_std=noise_std, seed=seed), LESSON.settings(preset)["k"]
        for point, radius in ((result.plain, 0), (result.robust, result.radius)):
            assert point.x == knn.maximize(result.X, result.y, k, radius).x


def test_the_lesson_opens_with_the_robust_rule_ahead_under_attack():
    result = compute_result()
    assert (result.plain.worst_case, result.robust.worst_case) == pytest.approx((0.46, 0.7), abs=0.005)


@pytest.mark.parametrize(("preset", "k"), [("nudge", 20), ("blurred", 300)])
def test_released_presets_do_not_follow_the_new_defaults(preset, k):
    expected = {"radius": 0.02, "probe": 0.27, "n": 1000, "k": k, "noise_std": 0.1}
    assert expected.items() <= LESSON.settings(preset).items()


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (0.2, "on the peak"),
        (0.3, "beside the peak"),
        (0.4, "in a valley"),
        (0.49, "beside the plateau"),
        (0.61, "on the plateau"),
        (0.85, "beside the plateau"),
    ],
)
def test_only_the_flat_top_is_named_the_plateau(x, expected):
    assert rules.describe_region(x, 1) == expected


def test_the_caption_at_the_largest_k_does_not_claim_the_plateau():
    assert "(x = 0.49, beside the plateau)" in rules.format_caption(compute_result(k=1000))


@pytest.mark.parametrize(("probe", "expected"), [(0.22, 0.3), (0.18, 0.1), (0.3, 0.35), (0.7, 0.7), (0, 0)])
def test_the_perturbation_is_the_shortest_one_that_attains_the_worst_case(probe, expected):
    assert compute_result(probe=probe).perturbed_probe == pytest.approx(expected, abs=0.0021)


def test_the_csv_has_one_row_per_bar():
    result, heights = compute_result(), {}
    for row in iterate_rows(LESSON.figure()):
        if row.panel == "Value and regret":
            heights.setdefault(row.series, []).append(row.y)
    assert heights["plain"] == pytest.approx([result.plain.value, result.plain.worst_case])
    assert heights["robust"] == pytest.approx([0.7, 0.7])
    assert heights["regret"] == pytest.approx([0.01, 0.24, 0.3, 0], abs=0.005)


def test_a_drag_reshapes_only_a_drawn_function():
    def simulate_drag(preset, panel):
        settings = LESSON.settings(preset)
        return LESSON.get_view(settings).drag(Drag(panel, 0.41, 2.5, Settings(settings)))

    assert simulate_drag("shove", 0) == simulate_drag("draw", 1) == {"probe": 0.41}
    assert simulate_drag("proof", 2) == {"proof_step": 2}
    assert compute_result(**simulate_drag("draw", 0)).plain.x == pytest.approx(0.4, abs=0.01)


def test_the_factors_that_the_tutorial_quotes_for_the_proof():
    factors = np.mean([compute_result("proof", seed=seed).factors for seed in range(3)], axis=0)
    assert factors == pytest.approx([3, 2.5, 1.2, 1.3, 2], rel=0.12)
    assert compute_result("proof").factors.prod() == pytest.approx(20, abs=1)
    assert compute_result("proof", k=300).factors[-1] == pytest.approx(9, abs=0.5)


def test_the_proof_ends_at_the_bound_only_where_the_theorem_applies():
    bound = knn.regret_bound(5000, 60, smoothness=1, omega=1 / 0.35, noise_std=0.3, robust=True)
    assert compute_result("proof").quantiles[-1] == pytest.approx(bound.value)
    result = compute_result("proof", n=20, k=5)
    assert np.isnan(result.quantiles[-1]) and "Theorem 5.1 needs a larger n" in proof.format_caption(result)


def test_the_last_row_of_the_proof_names_the_k_that_it_needs():
    admissible = knn.admissible_k(1000, theorem="5.1")
    expected = f"Theorem 5.1 needs k from {admissible[0]} to {admissible[-1]}"
    assert expected in [text.get_text() for text in LESSON.figure(view="proof").axes[2].texts]


def test_the_sandbox_answers():
    def measure_plateau_rate(rule, seed_count, **changes):
        results = (compute_result("nudge", seed=seed, **changes) for seed in range(seed_count))
        return np.mean([getattr(result, rule).x > 0.4 for result in results])

    assert [knn.peak_and_plateau(each).robust_optimum(0.02)[0] for each in (0.597, 0.598)] == [0.7, 0.2]
    assert measure_plateau_rate("robust", 40, smoothness=0.65) <= 0.1
    assert measure_plateau_rate("robust", 40, smoothness=0.5) >= 0.9
    assert measure_plateau_rate("plain", 300, n=50, k=3) == pytest.approx(1 / 6, abs=0.04)
    heights = list(rules.SHAPE.initial_heights)
    heights[3] = heights[5] = 0
    result = compute_result(shape=heights)
    assert (result.plain.worst_case, result.robust.worst_case) == pytest.approx((0, 0.7))
