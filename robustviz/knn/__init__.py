"""Maximising a noisy function from random samples, with k nearest neighbours.

After Reeve and Kabán, "Robust randomized optimization with k nearest neighbors". The method is
`regress` followed by `maximize`; the rest states the paper's theory and measures the method against it.

- The method: `neighbors`, then `optimum`. `ties` has the rule for equal distances.
- The theory: `bounds` and `lower_bound`.
- Experiments: `designs`, `landscapes`, `function_landscape` and `studies`.

The private modules validate the input and accelerate the method. They change no result.
"""

from robustviz.knn._backends.regular_grid import compute_grid_worst_case
from robustviz.knn.bounds import (
    Bound,
    admissible_k,
    best_k,
    compute_rate_k,
    measure_smoothness,
    minimax_bound,
    rate,
    regret_bound,
    upper_bound,
)
from robustviz.knn.designs import (
    GAUSSIAN,
    NOISES,
    UNIFORM,
    Box,
    Design,
    create_uneven_design,
    gaussian_warp,
    sample,
)
from robustviz.knn.function_landscape import FunctionLandscape, FunctionSurface, InterpolatedLandscape
from robustviz.knn.landscapes import (
    POLYNOMIAL_DOMAIN,
    Bump,
    Landscape,
    cusp,
    mesa,
    parabola,
    peak_and_plateau,
    polynomial,
)
from robustviz.knn.lower_bound import HardPair, compute_max_bump_height, hard_pair
from robustviz.knn.neighbors import compute_neighbor_weights, regress
from robustviz.knn.optimum import Optimum, maximize, worst_case
from robustviz.knn.studies import RegretStudy, iterate_regret_study, regret_study

__all__ = [
    "GAUSSIAN",
    "NOISES",
    "POLYNOMIAL_DOMAIN",
    "UNIFORM",
    "Bound",
    "Box",
    "Bump",
    "Design",
    "FunctionLandscape",
    "FunctionSurface",
    "HardPair",
    "InterpolatedLandscape",
    "Landscape",
    "Optimum",
    "RegretStudy",
    "admissible_k",
    "best_k",
    "compute_grid_worst_case",
    "compute_max_bump_height",
    "compute_neighbor_weights",
    "compute_rate_k",
    "create_uneven_design",
    "cusp",
    "gaussian_warp",
    "hard_pair",
    "iterate_regret_study",
    "maximize",
    "measure_smoothness",
    "mesa",
    "minimax_bound",
    "parabola",
    "peak_and_plateau",
    "polynomial",
    "rate",
    "regress",
    "regret_bound",
    "regret_study",
    "sample",
    "upper_bound",
    "worst_case",
]
