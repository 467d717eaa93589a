"""The identities and inequalities in the proofs of lesson 9."""

import itertools

import numpy as np
import pytest
import sympy as sp

from robustviz.zeroth.constraints import BallConstraint
from robustviz.zeroth.descent import iterate_descent

DIMENSION, RUN_COUNT, TOLERANCE = 3, 400, 1e-12
BALL = BallConstraint(1.0)


def dot(a, b):
    return (a * b).sum(axis=0)


def project(w):
    return w / np.maximum(1, np.linalg.norm(w, axis=0))


def make_problem(seed):
    """Return a smooth convex F with minimum 0 in the unit ball, ∇F, its minimiser, L and a bound on ‖∇F‖²."""
    rng = np.random.default_rng(seed)
    minimizer, weights = project(rng.normal(size=(DIMENSION, 1))), rng.uniform(0.1, 3, (DIMENSION, 1))
    return (
        lambda x: dot(weights, np.log(np.cosh(x - minimizer))),
        lambda x: weights * np.tanh(x - minimizer),
        minimizer,
        weights.max(),
        (weights**2).sum(),
    )


def test_the_projection_makes_an_obtuse_angle_and_shortens_distances():
    w, u = np.random.default_rng(0).normal(0, 2, (2, DIMENSION, 5000))
    nearest, u = BALL.step(w, 0 * w), project(u)
    assert (dot(w - nearest, u - nearest) <= TOLERANCE).all()
    assert (dot(nearest - u, nearest - u) <= dot(w - u, w - u) + TOLERANCE).all()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("count", [1, 10, 100])
def test_each_step_of_the_bound_for_plain_descent(seed, count):
    (f, gradient, u, _, signal), rng = make_problem(seed), np.random.default_rng(seed)
    moment, distance = signal + DIMENSION, np.linalg.norm(u)
    eta, iterates = distance / np.sqrt(moment * count), [np.zeros((DIMENSION, RUN_COUNT))]
    for _ in range(count):
        x = iterates[-1]
        g = gradient(x) + rng.normal(size=x.shape)
        iterates.append(new := project(x - eta * g))
        assert (
            dot(new - u, new - u)
            <= dot(x - u, x - u) - 2 * eta * dot(g, x - u) + eta**2 * dot(g, g) + TOLERANCE
        ).all()
        assert (dot(gradient(x), x - u) >= f(x) - TOLERANCE).all()
    bound = distance**2 / (2 * eta * count) + eta * moment / 2
    assert bound == pytest.approx(distance * np.sqrt(moment / count))
    assert (
        f(np.mean(iterates[:-1], axis=0)).mean()
        <= np.mean([f(x) for x in iterates[:-1]]) + TOLERANCE
        <= bound
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("count", "variance"), [(1, 1), (5, 1e-4), (40, 1e-4), (40, 10)])
def test_each_step_of_the_bound_for_the_accelerated_method_which_the_library_implements(
    seed, count, variance
):
    f, gradient, u, curvature, _ = make_problem(seed)
    eta = min(1 / (2 * curvature), np.sqrt(6 / (variance * (count + 2) ** 3)))
    errors = np.random.default_rng(seed).normal(
        0, np.sqrt(variance / DIMENSION), (count, DIMENSION, RUN_COUNT)
    )
    x = z = np.zeros((DIMENSION, RUN_COUNT))
    library_errors = iter(errors)
    states = iterate_descent(lambda y: eta * (gradient(y) + next(library_errors)), x, BALL, accelerated=True)
    for t, (zeta, state) in enumerate(zip(errors, itertools.islice(states, count), strict=True), 1):
        a = 2 / (t + 1)
        y = (1 - a) * z + a * x
        g = gradient(y) + zeta
        new_x = project(x - eta / a * g)
        new_z, m = (1 - a) * z + a * new_x, new_x - x
        progress = a**2 / (2 * eta) * (dot(x - u, x - u) - dot(new_x - u, new_x - u))
        excess = f(new_z) - (1 - a) * f(z) - TOLERANCE
        assert (excess <= a * dot(gradient(y), new_x - u) + curvature * a**2 / 2 * dot(m, m)).all()
        assert (a * dot(g, new_x - u) <= progress - a**2 / (2 * eta) * dot(m, m) + TOLERANCE).all()
        assert (excess <= progress + eta * dot(zeta, zeta) - a * dot(zeta, x - u)).all()
        x, z = new_x, new_z
        np.testing.assert_allclose(state.average, z, atol=1e-9)
    chain = [
        f(z).mean(),
        (2 / eta + eta * variance * (count + 2) ** 3 / 3) / (count + 1) ** 2,
        (4 * curvature + np.sqrt(8 / 3 * variance * (count + 2) ** 3)) / (count + 1) ** 2,
        4 * curvature / (count + 1) ** 2 + 3 * np.sqrt(variance / (2 * count)),
    ]
    assert (np.diff(chain) >= -TOLERANCE).all()


def test_the_algebra_of_the_accelerated_weights():
    t, w, eta, size, length = sp.symbols("t w eta size length", positive=True)
    a = 2 / (t + 1)
    assert sp.cancel((1 - a) / a**2 - (t**2 - 1) / 4) == 0
    assert (
        sp.expand(
            eta * size**2 - size * length + length**2 / (4 * eta) - (2 * eta * size - length) ** 2 / (4 * eta)
        )
        == 0
    )
    ratio = (1 - w) * (1 + w) ** 3
    assert sp.cancel(t * (t + 2) ** 3 / (t + 1) ** 4 - ratio.subs(w, 1 / (t + 1))) == 0
    assert sp.expand(ratio.diff(w) - 2 * (1 + w) ** 2 * (1 - 2 * w)) == 0
    assert ratio.subs(w, sp.Rational(1, 2)) == sp.Rational(27, 16)
    counts = np.arange(1, 1000)
    assert (np.cumsum((counts + 1) ** 2) <= (counts + 2) ** 3 / 3).all()
