"""The statistical claims of the default smoothing, over many seeds."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import f_oneway, multivariate_normal, zscore

from robustviz.trials import measure_stability, recommend
from robustviz.trials._recommend import gaussian_process
from robustviz.trials._recommend.encoding import EncodedTrials
from robustviz.trials._recommend.gaussian_process import GaussianProcess
from robustviz.trials._recommend.trend import analyze_variance
from tests.trials.recommend.tables import create_cone, create_noise, create_trials, get_picks

pytestmark = pytest.mark.filterwarnings("error")


def measure_regrets(seed_count, **options):
    """Return the mean regret of the raw, smoothed and robust picks."""
    cones = [create_cone(seed, **options) for seed in range(seed_count)]
    return np.mean(
        [[t.max() - t[pick.rows[0]] for pick in get_picks(recommend(each))] for each, t in cones], 0
    )


def test_the_posterior_matches_the_textbook_formula():
    settings = EncodedTrials(create_cone(0, n=40)[0])
    values, noise_variances = settings.mean_utilities * 2.0**64, np.linspace(0.01, 0.05, 40)
    process = GaussianProcess(settings.coordinates, values, np.arange(40))
    distances = abs(settings.points[:, None] - settings.points)
    covariance = process.amplitude * (1 + np.exp(-(distances**1.5) @ process.relevances))
    weights = covariance @ np.linalg.inv(covariance + np.diag(noise_variances))
    [means], leverages = process.smooth_values(values[None], noise_variances)
    assert means == pytest.approx(weights @ values) and leverages == pytest.approx(weights.diagonal())


def test_the_hyperparameters_are_the_posterior_mode(monkeypatch):
    monkeypatch.setattr(gaussian_process, "MAX_LIKELIHOOD_EVALUATIONS", 100)
    settings = EncodedTrials(create_cone(0, n=40, noise_std=0.05, irrelevant_count=1)[0])
    values = zscore(settings.mean_utilities)
    process = GaussianProcess(settings.coordinates, values, np.arange(40))
    terms = abs(settings.points[:, None] - settings.points) ** 1.5
    prior_mean = np.log(np.repeat(gaussian_process.PRIOR, [3, 1]) / [3, 3, 3, 1])

    def compute_loss(logs):
        *relevances, noise_ratio, amplitude = np.exp(logs)
        covariance = amplitude * (1 + np.exp(-terms @ relevances) + noise_ratio * np.eye(40))
        return np.square(logs[:-1] - prior_mean).sum() / 2 - multivariate_normal(cov=covariance).logpdf(
            values
        )

    fitted = np.log([*process.relevances, process.residual_variance / process.amplitude, process.amplitude])
    assert compute_loss(fitted) < minimize(compute_loss, fitted).fun + 0.05


def test_the_main_effect_test_is_a_one_way_anova():
    rng = np.random.default_rng(0)
    codes, values = rng.permutation(60) % 4, rng.normal(size=60)
    groups = np.array([values[codes == code] for code in range(4)])
    expected = f_oneway(*groups).pvalue, groups.var(axis=1, ddof=1).mean()
    assert analyze_variance(codes, values) == pytest.approx(expected)


def test_smoothing_lowers_the_regret_under_noise_and_costs_little_without():
    raw, smoothed, _ = measure_regrets(20)
    assert smoothed < 0.6 * raw
    assert measure_regrets(10, noise_std=0)[1] < 0.005


@pytest.mark.parametrize(("n", "irrelevant_count"), [(35, 3), (100, 25)])
def test_irrelevant_parameters_spoil_neither_pick(n, irrelevant_count):
    raw, smoothed, robust = measure_regrets(20, n=n, noise_std=0.1, irrelevant_count=irrelevant_count)
    assert smoothed < raw and robust < 1.2 * raw


def test_a_trial_that_leads_by_more_than_luck_explains_is_not_smoothed_away():
    for seed in range(10):
        trials, truth = create_cone(seed)
        row = np.argsort(truth)[30]
        trials.frame.loc[row, "y"] = trials.frame.y.median() + 7 * trials.frame.y.std()
        assert recommend(trials).smoothed.rows == (row,)


def test_only_the_irrelevant_parameters_are_left_out_of_the_distance():
    results = [recommend(create_cone(seed, noise_std=0.05, irrelevant_count=3)[0]) for seed in range(10)]
    ignored_fractions = np.mean([[reach.is_ignored for reach in result.reach] for result in results], axis=0)
    assert (ignored_fractions[:2] == 0).all() and (ignored_fractions[2:] >= 0.8).all()
    assert not any(reach.is_ignored for reach in results[0].recompute(k=5).reach)


def test_intervals_cover_the_true_score_and_are_narrower_than_one_trials():
    is_covered, widths = [], []
    for seed, (direction, sign) in enumerate([("min", -1), ("max", 1)] * 25):
        trials, truth = create_cone(seed, n=80)
        trials = replace(trials, frame=trials.frame.assign(y=sign * trials.frame.y), direction=direction)
        picks = get_picks(recommend(trials))
        is_covered.append(
            [pick.interval[0] <= sign * truth[pick.rows[0]] <= pick.interval[1] for pick in picks]
        )
        widths.append([np.ptp(pick.interval) for pick in picks])
    assert np.mean(is_covered, axis=0).min() >= 0.85
    assert np.mean(widths, axis=0).max() < 0.75 * (2 * 1.645 * 0.2)


def test_pure_noise_is_reported_and_its_luckiest_trial_is_not_stable():
    results = [recommend(create_noise(seed)) for seed in range(20)]
    for result in results:
        assert not (result.has_effect or result.is_better_than_raw or result.reruns)
        assert "No parameter has a detectable effect" in result.notes[0]
        assert result.smoothed.interval[0] < 0.8 < result.smoothed.interval[1] < result.raw.score
    assert np.mean([measure_stability(result, 10)["raw"].nearby for result in results]) < 0.1


def test_an_interaction_without_main_effects_is_detected():
    a, b, noise = np.random.default_rng(0).uniform(-1, 1, (3, 100))
    assert recommend(create_trials(a * b + 0.3 * noise, a=a, b=b)).has_effect


def test_repeats_alone_can_show_an_effect_and_settle_it():
    x, noise = np.repeat([0, 1], 20), np.random.default_rng(0).normal(size=40)
    distinct, equal = (recommend(create_trials(gap * x + noise, x=x)) for gap in (3, 0))
    assert distinct.has_effect and not distinct.reruns and not equal.has_effect
    assert distinct.smoothed.interval[0] < 3 < distinct.smoothed.interval[1] < 4


def test_a_lucky_trial_in_a_bad_region_is_measurably_worse_than_the_smoothed_pick():
    trials, truth = create_cone(0, n=200, noise_std=0.1)
    row = np.argsort(truth)[20]
    trials.frame.loc[row, "y"] = trials.frame.y.max() + 0.01
    result = recommend(trials)
    assert result.raw.rows == (row,) and result.is_better_than_raw
    assert result.reruns[0] == result.smoothed and result.raw not in result.reruns


def test_running_the_suggested_settings_again_narrows_the_interval():
    ratios = []
    for seed in range(10):
        trials, truth = create_cone(seed)
        before = recommend(trials)
        rows = np.repeat([pick.rows[0] for pick in before.reruns], 20)
        reruns = trials.frame.loc[rows].assign(y=np.random.default_rng(seed).normal(truth[rows], 0.2))
        after = recommend(replace(trials, frame=pd.concat([trials.frame, reruns], ignore_index=True)))
        low, high = after.smoothing.create_pick(before.smoothed.index, 0).interval
        ratios.append((high - low) / np.ptp(before.smoothed.interval))
    assert np.mean(ratios) < 0.7


@pytest.mark.parametrize("k", [None, 3])
def test_stability_distinguishes_a_clear_winner_from_noise(k):
    x = np.repeat(np.arange(21), 12)
    noise = np.random.default_rng(0).normal(size=x.size)
    clear = measure_stability(recommend(create_trials(-abs(x - 10) + 0.01 * noise, x=x), k))
    assert all((each.same, each.nearby, each.shift) == (1, 1, 0) for each in clear.values())
    noisy = measure_stability(recommend(create_trials(noise, x=x), k))
    assert all(each.same < 0.3 and each.shift > 0.15 for each in noisy.values())
