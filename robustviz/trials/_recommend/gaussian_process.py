"""Gaussian process regression with a learned relevance for each coordinate.

The covariance of two settings is amplitude * (1 + exp(-Σ relevance_j * distance_j^1.5)). Each distance is at
most 1, so low relevances give an additive model, and high ones give a local average, as kNN does.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.spatial import KDTree

from robustviz._utils.types import FloatArray, IndexArray
from robustviz.trials._recommend.encoding import Coordinate

# The medians of log-normal priors with σ = 1, for the sum of the relevances and for noise over amplitude.
PRIOR = 3.0, 0.12  # lower relevances favour the edges of the range, and miss an interior peak
DETRENDED_PRIOR = 5.0, 1.0  # a large table's trend leaves only local and weak signal
LOG_BOUNDS = -12, 6  # keep the covariance matrix well conditioned
MAX_LIKELIHOOD_EVALUATIONS = 10  # more do not change the regret
MIN_LOG_LIKELIHOOD_GAIN = 1.0  # of a relevant coordinate: Akaike's criterion
MIN_AMPLITUDE = 1e-12  # keeps the likelihood finite if all scores are equal
MAX_EXACT_COUNT = 300  # settings in one covariance matrix, whose inverse takes cubic time
BLOCK_SIZE = 128  # settings in each covariance matrix of a larger table, at most
MAX_PAIR_COUNT = 5_000_000  # in all blocks together, which takes about a quarter of a second
THREAD_COUNT = 2  # for the blocks; each thread holds a batch of about 10 MB
BLAS_THREADING_SIZE = 100  # OpenBLAS factorises a matrix of this size on its own threads, which ours slow


class GaussianProcess:
    """The posterior mode of the relevances and the noise, given the `values` of the settings in `sample`.

    Attributes
    ----------
    relevances : ndarray of shape (coordinates,)
    amplitude, residual_variance : float
    relevant_coordinates : list of Coordinate
        Those that survive backward elimination.
    evidence : float
        The log likelihood ratio against independent noise.
    """

    def __init__(self, coordinates: Sequence[Coordinate], values: FloatArray, sample: IndexArray) -> None:
        total, noise_ratio = PRIOR if len(values) <= MAX_EXACT_COUNT else DETRENDED_PRIOR
        prior_mean = np.log([total / len(coordinates)] * len(coordinates) + [noise_ratio])
        self._coordinates, values, size = coordinates, values[sample] - values[sample].mean(), len(sample)
        terms = np.array([_compute_dissimilarities(each, sample).ravel() for each in coordinates], float)

        def solve_model(weights: FloatArray) -> tuple[float, float, FloatArray, FloatArray, FloatArray]:
            """Return the negative log likelihood at the best amplitude, that amplitude, and intermediates."""
            kernel = np.exp(-weights[:-1] @ terms).reshape(size, size)
            covariance = kernel + 1
            covariance.flat[:: size + 1] += weights[-1]
            factor, _ = lapack.dpotrf(covariance.T, overwrite_a=True)
            dual, _ = lapack.dpotrs(factor, values)
            amplitude = dual @ values / size + MIN_AMPLITUDE
            loss = size * np.log(amplitude) / 2 + np.log(factor.diagonal()).sum()
            return loss, amplitude, kernel, factor, dual

        def compute_objective(log_weights: FloatArray) -> tuple[float, FloatArray]:
            weights, deviations = np.exp(log_weights), log_weights - prior_mean
            loss, amplitude, kernel, factor, dual = solve_model(weights)
            # dpotri fills one triangle, which suffices: `terms` is symmetric, with a diagonal of 0.
            triangle = lapack.dpotri(factor, overwrite_c=True)[0].T
            noise_gradient = (triangle.trace() - dual @ dual / amplitude) / 2
            exponent_gradient = (np.outer(dual, dual / (2 * amplitude)) - triangle) * kernel
            gradient = np.append(terms @ exponent_gradient.ravel(), noise_gradient) * weights
            return loss + deviations @ deviations / 2, gradient + deviations

        options, bounds = {"maxfun": MAX_LIKELIHOOD_EVALUATIONS, "ftol": 1e-3}, [LOG_BOUNDS] * len(prior_mean)
        weights = np.exp(minimize(compute_objective, prior_mean, jac=True, bounds=bounds, options=options).x)
        loss, self.amplitude, *_ = solve_model(weights)
        self.relevances, self.residual_variance = weights[:-1], weights[-1] * self.amplitude
        self.evidence = size * np.log(values.var() + MIN_AMPLITUDE) / 2 - loss
        for index in self.relevances.argsort():
            reduced = np.where(np.arange(len(weights)) == index, 0, weights)
            if (reduced_loss := solve_model(reduced)[0]) < loss + MIN_LOG_LIKELIHOOD_GAIN:
                weights, loss = reduced, reduced_loss
        self.relevant_coordinates = [coordinates[index] for index in np.flatnonzero(weights[:-1]).tolist()]

    def smooth_values(self, values: FloatArray, noise_variances: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the posterior mean for each row of `values`, and the weight of each setting's own value."""
        means, leverages = np.empty_like(values), np.empty(len(noise_variances))
        blocks = self._split_settings(len(noise_variances))
        batch_size = MAX_EXACT_COUNT**2 // blocks.shape[1] ** 2  # a batch fits in the processor's cache
        batches = np.split(blocks, range(batch_size, len(blocks), batch_size))

        def smooth_batch(batch: IndexArray) -> tuple[FloatArray, FloatArray]:
            terms = np.array([_compute_dissimilarities(each, batch) for each in self._coordinates])
            kernels = np.exp(np.einsum("j,j...", -self.relevances, terms))  # BLAS's threads would compete
            ratios = noise_variances[batch] / self.amplitude
            precisions = np.linalg.inv(1 + kernels + ratios[..., None] * np.eye(batch.shape[1]))
            duals = (values[:, batch].swapaxes(0, 1) @ precisions).swapaxes(0, 1)
            return values[:, batch] - ratios * duals, 1 - ratios * np.linalg.diagonal(precisions)

        # NumPy releases the GIL. The results are stored in order, because blocks can share a setting.
        with ThreadPoolExecutor(THREAD_COUNT if blocks.shape[1] < BLAS_THREADING_SIZE else 1) as executor:
            for batch, result in zip(batches, executor.map(smooth_batch, batches), strict=True):
                means[:, batch], leverages[batch] = result
        return means, leverages

    def _split_settings(self, setting_count: int) -> IndexArray:
        """Return blocks of equal size as rows, split at medians of the most relevant coordinates."""
        if setting_count <= MAX_EXACT_COUNT:
            return np.arange(setting_count)[None]
        max_size = min(BLOCK_SIZE, max(1, MAX_PAIR_COUNT // setting_count))
        block_count = 2 ** ((setting_count - 1) // max_size).bit_length()
        points = np.column_stack([each.values / (each.values.max() or 1) for each in self._coordinates])
        order = KDTree(points * np.sqrt(self.relevances), max_size).indices
        # Adjacent blocks share a setting where block_count does not divide setting_count.
        starts = np.arange(block_count) * setting_count // block_count
        return order[starts[:, None] + np.arange(math.ceil(setting_count / block_count))]


def _compute_dissimilarities(coordinate: Coordinate, indices: IndexArray) -> np.ndarray:
    """Return distance^1.5 for the pairs along the last axis of `indices`; 1 between two categories."""
    values = coordinate.values[indices]
    if coordinate.span is None:
        return values[..., None] != values[..., None, :]
    distances = abs(values[..., None] - values[..., None, :])
    return distances * np.sqrt(distances)
