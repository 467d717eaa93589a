"""Regret and interval coverage of the default picks, on real tuning problems and large synthetic tables.

Run `python -m tests.benchmarks.recommend_quality`. The first run fits the models and caches their losses.
"""

import itertools
import warnings

import click
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import gmean, norm, rankdata
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from robustviz.trials import RULES, Parameter, Trials, recommend
from tests.benchmarks.tuning_problems import (
    DESIGNS,
    HELD_OUT_PROBLEMS,
    PROTOCOLS,
    TUNING_PROBLEMS,
    compute_losses,
    draw_independent_trials,
    draw_study,
)

SPARSE = "35 trials, 3 irrelevant parameters"
SPARSE_TRIAL_COUNT, IRRELEVANT_COUNT = 35, 3
PERTURBATION_COUNT = 5  # settings of the full design in the median ball within which a pick is perturbed
VALIDATION_SIZES = 50, 200
# The dimension, and the loss at an offset from the minimum. No default was chosen on these.
SYNTHETIC_LOSSES = {
    "cusp": (2, lambda x: np.sqrt(abs(x)).sum(axis=0)),
    "pyramid": (3, lambda x: abs(x).max(axis=0)),
    "Ackley": (
        3,
        lambda x: -20 * np.exp(-np.sqrt((x**2).mean(axis=0))) - np.exp(np.cos(30 * x).mean(axis=0)),
    ),
    "valley": (4, lambda x: 10 * (x[0] - x[1]) ** 2 + (x[0] + x[1]) ** 2 + abs(x[2])),
    "quartic": (6, lambda x: (x**4).sum(axis=0)),
}
SYNTHETIC_SIZES, RELATIVE_NOISE_LEVELS = (400, 2_000, 10_000), (0.001, 0.03, 0.3, 1)


def recommend_table(table, observed, scales):
    parameters = tuple(Parameter(name, scales.get(name, "linear")) for name in table)
    return recommend(Trials(table.assign(loss=observed), "loss", "min", parameters))


def pick_with_peers(result):
    """Return the row with the best prediction of each scikit-learn model. Both get ranks, as ours does."""
    points, ranks = result.settings.points, rankdata(result.scores.raw)
    kernel = ConstantKernel() * Matern(np.ones(points.shape[1]), (0.01, 100), nu=2.5) + WhiteKernel(0.1)
    peers = {
        "Gaussian process": GaussianProcessRegressor(kernel, normalize_y=True),
        "random forest": RandomForestRegressor(min_samples_leaf=3, random_state=0),
    }
    with warnings.catch_warnings(action="ignore"):
        predictions = {name: peer.fit(points, ranks).predict(points) for name, peer in peers.items()}
    return {name: result.scores.rows[values.argmin()] for name, values in predictions.items()}


def pick_with_variants(result):
    """Return the rows that 48 smoothers pick: 12 regressions, each with 4 weights of a setting's own rank."""
    model, points = result.smoothing.model, result.settings.points
    ranks, process = model.ranks, model.process
    values = np.array([ranks, rankdata(ranks) ** 0.5 * ranks.std() / np.std(rankdata(ranks) ** 0.5)])
    values -= values.mean(axis=1, keepdims=True)
    noise = np.full(len(ranks), process.residual_variance)
    fits = [
        fit for inflation in (1, 3, 10, 30) for fit in process.smooth_values(values, inflation * noise)[0]
    ]
    neighbors = cdist(points, points).argsort(axis=1)
    fits += [ranks[neighbors[:, :k]].mean(axis=1) for k in (3, 5, 10, 20)]
    blends = (fit + weight * (ranks - fit) for fit in fits for weight in (0.01, 0.15, 0.3, 0.6))
    return result.scores.rows[[blend.argmax() for blend in blends]]


def measure_regrets(data, model, protocol, study_count, with_peers):
    """Return each rule's regret in each study, as is and perturbed. The raw pick breaks ties at random."""
    rng, losses, (*_, design, scales) = np.random.default_rng(0), compute_losses(data, model), DESIGNS[model]
    encoded = recommend_table(design, np.zeros(len(design)), scales).settings
    points = pd.DataFrame(encoded.points[encoded.setting_indices], encoded.trial_rows).sort_index()
    distances = cdist(points, points)
    radius = np.median(np.sort(distances)[:, PERTURBATION_COUNT - 1]) * (1 + 1e-6)
    records = []
    for _ in range(study_count):
        observed, held_out = draw_study(losses, "large split" if protocol == SPARSE else protocol, rng)
        table = design
        if protocol == SPARSE:
            table = design.sample(SPARSE_TRIAL_COUNT, random_state=rng)
            table = table.assign(
                **{f"irrelevant{i}": rng.random(len(table)) for i in range(IRRELEVANT_COUNT)}
            )
        rows = table.index.to_numpy()
        result = recommend_table(table, observed[rows], scales)
        picks = {rule: getattr(result, rule).rows[0] for rule in RULES}
        picks["raw"] = rows[observed[rows] == observed[rows].min()]
        picks["robust, given the radius"] = result.recompute(radius=radius).robust.rows[0]
        picks |= pick_with_peers(result) if with_peers else {}
        outcomes = {
            "regret": held_out,
            "perturbed regret": np.where(distances <= radius, held_out, 0).max(axis=1),
        }
        pairs = itertools.product(outcomes.items(), picks.items())
        regrets = {(name, rule): loss[row].mean() - loss[rows].min() for (name, loss), (rule, row) in pairs}
        variant_regrets = held_out[pick_with_variants(result)] - held_out[rows].min()
        records.append(regrets | {("variant", index): each for index, each in enumerate(variant_regrets)})
    return pd.DataFrame(records, columns=pd.MultiIndex.from_tuples(records[0]))


def compute_ratios(regrets):
    """Return each rule's mean regret over the raw pick's, and its standard error by the delta method."""
    raw = regrets[[(name.replace("variant", "regret"), "raw") for name, _ in regrets]].to_numpy()
    ratios = regrets.mean() / raw.mean(axis=0)
    errors = (regrets - ratios.to_numpy() * raw).sem() / raw.mean(axis=0)
    return pd.concat({"ratio": ratios, "error": errors})


def print_ratios(title, table):
    ratios, errors = table["ratio"], table["error"]
    mean = gmean(ratios)
    summary = {
        "geometric mean": mean,
        "its standard error": mean * np.linalg.norm(errors / ratios, axis=0) / len(table),
        "worst": ratios.max(),
        "its standard error ": errors.where(ratios == ratios.max()).max(),
        "over 1.2": (ratios > 1.2).sum(),
    }
    summary = pd.DataFrame(summary).drop(index="variant", level=0).drop(index="raw", level=1)
    print(f"\n{title}, {len(table)} problems\n{summary.round(3).to_string()}")
    overall, per_problem = gmean(ratios["variant"]).min(), gmean(ratios["variant"].min(axis=1))
    print(f"The best variant in hindsight: {overall:.3f}; chosen per problem: {per_problem:.3f}", flush=True)


def iterate_intervals(result, truth, deviations):
    """Yield each interval's coverage, its width over that of one trial's, and the smoothed score's bias."""
    for rule in RULES:
        pick = getattr(result, rule)
        (low, high), row = pick.interval, pick.rows[0]
        yield {
            "rule": rule,
            "coverage": low <= truth[row] <= high,
            "width": (high - low) / (2 * norm.ppf(0.95) * deviations[row]),
            "optimistic": pick.smoothed_score < truth[row],
        }


def iterate_tuning_intervals(problems, study_count):
    for data, model in problems:
        rng, losses, (*_, design, scales) = (
            np.random.default_rng(0),
            compute_losses(data, model),
            DESIGNS[model],
        )
        for size, _ in itertools.product(VALIDATION_SIZES, range(study_count // 2)):
            observed, *expected = draw_independent_trials(losses, size, rng)
            for record in iterate_intervals(recommend_table(design, observed, scales), *expected):
                yield record | {"problem": (data, model)}


def iterate_synthetic_intervals(study_count):
    rng = np.random.default_rng(0)
    cases = itertools.product(SYNTHETIC_LOSSES, SYNTHETIC_SIZES, RELATIVE_NOISE_LEVELS, range(study_count))
    for name, size, noise_level, _ in cases:
        dimension, compute_loss = SYNTHETIC_LOSSES[name]
        points, center = rng.random((dimension, size)), rng.uniform(0.2, 0.8, (dimension, 1))
        truth = compute_loss(points - center)
        deviations = np.full(size, noise_level * truth.std())
        result = recommend_table(pd.DataFrame(points.T).add_prefix("x"), rng.normal(truth, deviations), {})
        for record in iterate_intervals(result, truth, deviations):
            yield record | {"problem": name, "size": size, "noise": noise_level}


def print_intervals(title, intervals, key):
    summary = intervals.groupby(key).agg({"coverage": "mean", "width": "median", "optimistic": "mean"})
    summary["lowest coverage"] = intervals.groupby([key, "problem"]).coverage.mean().groupby(key).min()
    print(
        f"\n{title}, {len(intervals) // len(summary)} studies each\n{summary.round(2).to_string()}",
        flush=True,
    )


@click.command()
@click.option("--studies", "study_count", default=100, show_default=True, help="Studies per problem.")
@click.option(
    "--peers", "with_peers", is_flag=True, help="Add a Gaussian process and a random forest (slow)."
)
@click.option("--tuning", is_flag=True, help="Use the problems that the defaults were tuned on.")
def main(study_count, with_peers, tuning):
    """Print regrets as fractions of the best raw trial's, then the coverage of the 90% intervals."""
    problems, tables = TUNING_PROBLEMS if tuning else HELD_OUT_PROBLEMS, {}
    for protocol in (SPARSE, *PROTOCOLS):
        regrets = (measure_regrets(*each, protocol, study_count, with_peers) for each in problems)
        tables[protocol] = pd.DataFrame(map(compute_ratios, regrets))
        print_ratios(protocol + " (target: robust regret < 2)" * (protocol == SPARSE), tables[protocol])
    full = pd.concat([tables[protocol] for protocol in PROTOCOLS], ignore_index=True)
    print_ratios("All full tables (targets for the smoothed regret: mean ≤ 0.6, worst ≤ 1.2)", full)

    intervals = pd.DataFrame(iterate_tuning_intervals(problems, study_count))
    print_intervals("Intervals (targets: coverage ≥ 0.85, width < 1)", intervals, "rule")
    intervals = pd.DataFrame(iterate_synthetic_intervals(max(1, study_count // 10)))
    print_intervals("Intervals on large tables", intervals, "rule")
    for key in "size", "noise":
        print_intervals("The smoothed pick's", intervals[intervals.rule == "smoothed"], key)


if __name__ == "__main__":
    main()
