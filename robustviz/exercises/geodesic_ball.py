"""The closed ball on a circle or sphere, where distance is the angle between unit vectors."""

import numpy as np
from numpy.typing import NDArray

from robustviz.authoring import Exercise, FloatArray


def _compute_angles(points: FloatArray, centre: FloatArray) -> FloatArray:
    return np.arccos(np.clip(points @ centre, -1, 1))


def geodesic_ball(points: FloatArray, centre: FloatArray, radius: float) -> NDArray[np.bool_]:
    return _compute_angles(points, centre) <= radius


def _to_unit_vectors(*angles: float) -> FloatArray:
    return np.c_[np.cos(angles), np.sin(angles)]


_directions = np.random.default_rng(0).normal(size=(40, 3))
_sphere = _directions / np.linalg.norm(_directions, axis=1, keepdims=True)
_first_axis = np.array([1.0, 0.0])
_above_unit_norm = np.array([[1 + 2**-52, 0.0], [0.0, 1.0]])  # as dividing by a length may leave it

EXERCISE = Exercise(
    solution=geodesic_ball,
    cases=[
        (_to_unit_vectors(0.5, 1.6, 3.0, 6.0), _first_axis, 1.5),
        (np.array([[0.0, 1.0], [-1.0, 0.0]]), _first_axis, np.pi),
        (_to_unit_vectors(1.8, 2.5, 4.5), _first_axis, 2.0),
        (_above_unit_norm, _first_axis, 0.5),
        (_sphere, np.array([0.0, 0.6, 0.8]), 1.2),
    ],
    mistakes={
        "You measured the straight chord. The distance runs along the surface: it is the angle.": (
            lambda points, centre, radius: np.linalg.norm(points - centre, axis=1) <= radius
        ),
        "Your ball is open. A point at distance exactly ε belongs to it: use <=.": (
            lambda points, centre, radius: _compute_angles(points, centre) < radius
        ),
        "Rounding can lift a dot product above 1, where arccos gives NaN. Clip it to [-1, 1].": (
            lambda points, centre, radius: geodesic_ball(points, centre, radius) & (points @ centre <= 1)
        ),
        "The dot product is the cosine of the angle, not the angle: take its arccos.": (
            lambda points, centre, radius: points @ centre <= radius
        ),
        "One minus the cosine is not the angle: take the arccos of the dot product.": (
            lambda points, centre, radius: 1 - points @ centre <= radius
        ),
        "You returned the points inside. Return True or False for every point.": (
            lambda points, centre, radius: points[geodesic_ball(points, centre, radius)]
        ),
        "The cosine falls as the angle grows, so comparing cosines needs >=.": (
            lambda points, centre, radius: points @ centre <= np.cos(radius)
        ),
        "An angle beyond π/2 has a negative cosine. Clip to [-1, 1], not to [0, 1].": (
            lambda points, centre, radius: np.minimum(_compute_angles(points, centre), np.pi / 2) <= radius
        ),
        "The absolute value puts the far side in the ball too. Keep the dot product's sign.": (
            lambda points, *ball: geodesic_ball(points, *ball) | geodesic_ball(-points, *ball)
        ),
        "You returned the angles. Compare them with `radius`.": lambda points, centre, radius: (
            _compute_angles(points, centre)
        ),
    },
    hint="The dot product of two unit vectors is the cosine of their angle. Compare the angle with `radius`.",
)
