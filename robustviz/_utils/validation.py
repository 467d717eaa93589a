"""Argument checks. Every message names the argument, its value and the accepted values."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robustviz._utils.types import FloatArray


def check_scalar(
    name: str, value: object, low: float = -math.inf, high: float = math.inf, *, strict: bool = False
) -> float:
    """Return `value` as a finite float in [low, high], or in (low, high] if `strict`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        result = float(value)
        if math.isfinite(result) and low <= result <= high and not (strict and result == low):
            return result
    raise ValueError(f"{name} must be a finite number{_format_range(low, high, strict)}; got {value!r}")


def check_integer(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> int:
    """Return `value` as an int in [low, high]."""
    if isinstance(value, Real) and not isinstance(value, bool):
        result = float(value)
        if result.is_integer() and low <= result <= high:
            return int(result)
    raise ValueError(f"{name} must be a whole number{_format_range(low, high, False)}; got {value!r}")


def check_finite_array(name: str, value: ArrayLike) -> FloatArray:
    """Return `value` as a float array with no NaN or infinity."""
    try:
        array = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers ({error})") from None
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0].tolist()
        raise ValueError(f"{name} must be finite, but holds NaN or infinity at index {index}")
    return array


def check_rng(name: str, value: Any) -> np.random.Generator:
    """Return a Generator from a seed, a Generator or None."""
    try:
        return np.random.default_rng(value)
    except TypeError, ValueError:
        raise ValueError(
            f"{name} must be an integer of at least 0, a Generator or None; got {value!r}"
        ) from None


def check_choice[T](name: str, value: object, options: Mapping[str, T]) -> T:
    """Return the option whose key is `value`."""
    if isinstance(value, str) and value in options:
        return options[value]
    listed = ", ".join(options if isinstance(value, str) else map(repr, options)) or "(none are defined)"
    raise ValueError(f"{name} must be one of {listed}; got {value!r}")


def check_callable(name: str, value: object) -> None:
    """Raise a TypeError unless `value` is callable."""
    if not callable(value):
        raise TypeError(f"{name} must be a function, passed without calling it; got {value!r}")


def check_items[T](name: str, items: object, item_type: type[T]) -> tuple[T, ...]:
    """Return `items` as a tuple of `item_type` instances."""
    result = tuple(to_list(items))
    for item in result:
        if not isinstance(item, item_type):
            raise TypeError(f"{name} must be a list of {item_type.__name__} objects; got the item {item!r}")
    return result


def to_list(items: object) -> list[Any]:
    """Convert an iterable to a list, and wrap a string or any other single item in one."""
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _format_range(low: float, high: float, strict: bool) -> str:
    lower = f"above {low:.10g}" if strict else f"at least {low:.10g}"
    limits = [lower] * (low > -math.inf) + [f"at most {high:.10g}"] * (high < math.inf)
    return ", " + " and ".join(limits) if limits else ""
