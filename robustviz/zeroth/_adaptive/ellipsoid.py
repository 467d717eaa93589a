"""The smoothing ball of `minimize`, adapted so that f has about equal curvature in every direction."""

import numpy as np

from robustviz._utils.types import FloatArray

# Lower rates adapt too slowly to ill-conditioning, and higher ones let noise distort the ellipsoid.
SCALE_LEARNING_RATE, SHAPE_LEARNING_RATE = 0.09, 0.4
MIN_NORMALIZATION_INTERVAL = 12  # iterations; it amortises the singular value decomposition
MAX_SHAPE_DIMENSION = 200  # beyond it, no practical budget can estimate a d × d matrix
ISOTROPIC_AXIS_RATIO = 3  # a more elongated shape slows the adaptation of the scales
MAX_AXIS_RATIO = 1e4  # a direction that f ignores would otherwise grow without limit


class Ellipsoid:
    """The map e ↦ scale·(shape @ e). The d scales adapt quickly, and the d² entries of the shape slowly."""

    def __init__(self, scale: FloatArray, max_scale: FloatArray) -> None:
        self.scale, self.max_scale = scale, max_scale
        self.shape = np.eye(len(scale)) if len(scale) <= MAX_SHAPE_DIMENSION else None
        self._scale_range = scale / MAX_AXIS_RATIO, scale * MAX_AXIS_RATIO
        self._isotropy = 1.0
        self._update_count = 0

    def apply_shape(self, e: FloatArray) -> FloatArray:
        """Return shape @ e."""
        return e if self.shape is None else self.shape.dot(e)

    def update(self, e: FloatArray, shaped_e: FloatArray, scores: FloatArray, learning_rate: float) -> None:
        """Shorten the directions `e`, of shape (d, n + 1), with a positive score, and lengthen the others."""
        d, n = len(e), len(scores) - 1
        rate = learning_rate * SCALE_LEARNING_RATE * self._isotropy * d**1.5 / (d + n)
        self.scale = self.scale * np.exp(np.square(e).dot(scores * -rate))
        if self.shape is not None:
            rate = learning_rate * SHAPE_LEARNING_RATE / (d**0.75 + n / (2 * d))
            self.shape -= (shaped_e * (rate * scores)).dot(e.T)
        self._update_count += 1
        if self._update_count % max(MIN_NORMALIZATION_INTERVAL, d // 2) == 0:
            self._normalize()

    def limit_radius(self, radius: float) -> float:
        """Keep `radius` times the scale within `max_scale`, and return the radius, reduced if it must be."""
        if not np.count_nonzero(radius * self.scale > self.max_scale):
            return radius
        radius = min(radius, (self.max_scale / self.scale).max())
        self.scale = np.minimum(self.scale, self.max_scale / radius)
        return radius

    def _normalize(self) -> None:
        """Move the norm of each row of the shape into its scale, and limit the ratios between axes."""
        if self.shape is not None:
            row_norms = np.linalg.norm(self.shape, axis=1)
            self.scale = self.scale * row_norms
            left, axes, right = np.linalg.svd(self.shape / row_norms[:, None])
            self.shape = left * axes.clip(min=axes[0] / MAX_AXIS_RATIO) @ right
            # Under an elongated, rotated shape the entries of e no longer correspond to the coordinates.
            self._isotropy = min(1.0, ISOTROPIC_AXIS_RATIO * axes[-1] / axes[0])
        self.scale = self.scale.clip(*self._scale_range)
