import math

import numpy as np
import pytest

from robustviz import knn

SIZES = [300, 1000, 3000, 10_000]


# Enough repeats that the tolerance lies nearly five standard errors from the mean slope.
@pytest.mark.parametrize(("smoothness", "repeats"), [(0.25, 400), (0.5, 900), (1, 1500)])
def test_knn_shows_the_minimax_rate_on_the_cusp(smoothness, repeats):
    study = knn.regret_study(knn.cusp(smoothness), SIZES, repeats, noise_std=0.5, rng=0)
    assert study.slope == pytest.approx(-smoothness / (2 * smoothness + 1), abs=0.04)


def test_a_fixed_k_stalls():
    study = knn.regret_study(knn.cusp(1), [1000, 4000, 16_000], 300, noise_std=0.5, k=3, rng=0)
    assert study.slope > -0.2  # a growing k gives -1/3


def test_knn_on_a_parabola_beats_the_minimax_rate():
    study = knn.regret_study(knn.parabola(), SIZES, 200, noise_std=0.5, k=lambda n: n // 4, rng=0)
    assert study.ks == (75, 250, 750, 2500)
    assert study.slope < -0.45


@pytest.mark.parametrize("radius", [0, 0.08])
def test_regrets_match_the_definitions_applied_to_fresh_samples(radius):
    f, n, k, repeats = knn.peak_and_plateau(1), 80, 5, 600
    expected = []
    for X, y in (knn.sample(f, n, 0.3, seed) for seed in range(repeats)):
        distances = np.abs(X - X[:, None])
        fit = y[distances.argsort()[:, :k]].mean(axis=1)
        score = np.where(distances <= radius, fit, np.inf).min(axis=1)
        tied = np.sort(X[score > score.max() - 1e-12])
        expected.append(f.regret(tied[np.abs(tied - tied.mean()).argmin()], radius))
    study = knn.regret_study(f, [n], repeats, noise_std=0.3, radius=radius, k=k, rng=0)
    assert study.mean[0] == pytest.approx(np.mean(expected), abs=4 * np.std(expected) * np.sqrt(2 / repeats))


def test_the_summary_describes_the_regrets():
    sizes = [50, 100, 400]
    study = knn.regret_study(knn.cusp(1), sizes, 200, noise_std=0.5, rng=0)
    line = np.polyfit(np.log(sizes), np.log(study.regrets.mean(axis=0)), 1)
    assert study.regrets.shape == (200, 3)
    assert study.slope == pytest.approx(line[0])
    assert study.fitted == pytest.approx(np.exp(np.polyval(line, np.log(sizes))))
    assert (study.regrets > study.compute_quantile(0.1)).sum(axis=0).tolist() == [20] * 3
    resampled = study.regrets[np.random.default_rng(0).integers(200, size=(2000, 200))].mean(axis=1)
    slopes = np.polyfit(np.log(sizes), np.log(resampled).T, 1)[0]
    assert np.ptp(study.slope_interval) == pytest.approx(np.ptp(np.quantile(slopes, [0.025, 0.975])), rel=0.2)
    assert np.mean(study.slope_interval) == pytest.approx(study.slope)


def test_steps_refine_to_the_blocking_result():
    arguments = {"landscape": knn.cusp(1), "sizes": SIZES, "repeats": 30, "noise_std": 0.5, "rng": 3}
    steps, final = list(knn.iterate_regret_study(**arguments)), knn.regret_study(**arguments)
    counts = [step.repeats for step in steps]
    assert (counts[0], counts[-1]) == (1, 30)
    assert counts == sorted(set(counts))
    assert all(np.array_equal(step.regrets, final.regrets[: step.repeats]) for step in steps)


@pytest.mark.filterwarnings("error")
def test_there_is_no_slope_without_a_line_and_no_interval_from_one_repeat():
    assert np.isnan(knn.regret_study(knn.cusp(1), [100], 3, noise_std=0.5, rng=0).slope)
    assert np.isnan(knn.regret_study(knn.mesa(1), [200, 400], 3, noise_std=0, k=1, rng=0).slope)
    single_repeat = knn.regret_study(knn.cusp(1), [200, 400], 1, noise_std=0.5, rng=0)
    assert np.isfinite(single_repeat.slope)
    assert np.isnan(single_repeat.slope_interval).all()


@pytest.mark.parametrize("progress", [False, True])
def test_the_progress_bar_is_opt_in_and_finishes(progress, capsys):
    knn.regret_study(knn.cusp(1), [50], 7, noise_std=0.5, progress=progress)
    assert ("7/7" in capsys.readouterr().err) == progress


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("sizes", []),
        ("sizes", [0]),
        ("sizes", 100),
        ("repeats", 0),
        ("noise_std", -1),
        ("radius", -1),
        ("k", 51),
        ("k", lambda n: n + 1),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must"):
        knn.regret_study(knn.cusp(1), **{"sizes": [50], "repeats": 2, "noise_std": 0.5, name: value})


@pytest.mark.parametrize("radius", [0, 0.05])
def test_a_plain_function_gives_the_study_of_the_equal_landscape_in_its_own_units(radius):
    def evaluate_cusp(x):  # scalars only, on [2, 6], with three times the range
        return 10 + 3 * max(1 - math.fabs(x - 4) / 1.4, 0)

    expected = knn.regret_study(knn.cusp(1), [100, 400], 20, noise_std=0.5, radius=radius, rng=0)
    study = knn.regret_study(
        evaluate_cusp, [100, 400], 20, noise_std=1.5, radius=4 * radius, rng=0, domain=(2, 6)
    )
    assert study.ks == expected.ks
    np.testing.assert_allclose(study.regrets, 3 * expected.regrets, atol=1e-3)


@pytest.mark.parametrize(
    ("landscape", "options", "error", "message"),
    [
        (0.5, {}, TypeError, "landscape must be a function"),
        (lambda x: math.nan, {}, ValueError, "function returned nan at x = 0"),
        (knn.cusp(1), {"domain": (0, 2)}, ValueError, "domain must be omitted"),
    ],
)
def test_an_invalid_function_is_named(landscape, options, error, message):
    with pytest.raises(error, match=message):
        knn.regret_study(landscape, [50], 2, noise_std=0.5, **options)
