import numpy as np
import pytest

from robustviz.zeroth import objectives


@pytest.mark.parametrize("dimension", [1, 2, 16])
@pytest.mark.parametrize(
    "create_objective", [objectives.pinball, objectives.create_cone, objectives.create_smooth]
)
def test_assumptions_1_to_3_hold_for_the_objectives(create_objective, dimension):
    objective = create_objective(dimension)
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, dimension, 2000)) / np.sqrt(dimension)
    distance = np.linalg.norm(x - y, axis=0)
    assert (abs(objective.f(x) - objective.f(y)) <= objective.lipschitz * distance + 1e-12).all()
    chord_gap = (objective.f(x) + objective.f(y)) / 2 - objective.f((x + y) / 2)
    assert (chord_gap >= -1e-12).all()
    # A convex f has an L-Lipschitz gradient exactly when no chord's middle is more than L·length²/8 above it.
    is_smooth = (chord_gap <= (objective.curvature or 1) * distance**2 / 8 + 1e-12).all()
    assert is_smooth == (objective.curvature is not None)
