"""One way to compute and draw a lesson's settings."""

import contextlib
import functools
import inspect
import re
import reprlib
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from robustviz._utils.validation import check_callable, check_integer, check_items, check_scalar
from robustviz.authoring.controls import Settings
from robustviz.plotting.layout import Display, FigureLayout

MAX_PANEL_COUNT = 3  # more are not legible on a projector


class Progress[Result](NamedTuple):
    """What a simulation yields: the fraction of the work that is done, and the result so far.

    Only the last has `fraction == 1`. A `result` of None reports progress before there is anything to draw.
    """

    fraction: float
    result: Result


class Drag(NamedTuple):
    """A pointer held on a figure: the index of the panel, the data coordinates and the current settings."""

    panel: int
    x: float
    y: float
    settings: Settings


class ComputeFunction(Protocol):
    """Return the result for `settings`, or yield `Progress` with better and better results."""

    def __call__(self, settings: Settings, /) -> Any: ...


class DrawFunction(Protocol):
    """Set up the Axes (a list if there are several panels) and return `update(result)`."""

    def __call__(self, axes: Any, /) -> Callable[[Any], object]: ...


@dataclass(frozen=True)
class View:
    """One figure of a lesson that has several.

    Parameters
    ----------
    name : str
        The value of the lesson's `view` setting that selects this view.
    label : str
        The text of that option.
    compute, draw, caption, panels, drag
        As for `Lesson`.
    controls : sequence of str, optional
        The names of the controls that this view shows. The default is all of the lesson's.
    usable_fraction : float, default: 1
        The fraction of a simulation from which its results lack only precision and their captions say so, as
        by giving the number of repeats. The static site stops there, except at a scene's opening settings.
    """

    name: str
    label: str
    compute: ComputeFunction
    draw: DrawFunction
    caption: Callable[[Any], str] | None = None
    panels: int | Sequence[float] = 1
    drag: Callable[[Drag], Any] | None = None
    controls: Sequence[str] | None = None
    usable_fraction: float = 1.0

    def __post_init__(self) -> None:
        _check_one_argument("compute", self.compute, "settings")
        _check_one_argument("draw", self.draw, "axes")
        for name, function, argument in (("caption", self.caption, "result"), ("drag", self.drag, "pointer")):
            if function is not None:
                _check_one_argument(name, function, argument)
        check_integer("the number of panels", len(self.panel_widths), 1, MAX_PANEL_COUNT)
        check_scalar("usable_fraction", self.usable_fraction, 0, 1)
        if self.controls is not None:
            object.__setattr__(self, "controls", check_items("controls", self.controls, str))
        if self.drag is not None:
            object.__setattr__(self, "drag", functools.partial(_call_drag, self.drag))

    @property
    def panel_widths(self) -> list[float]:
        """The relative width of each panel."""
        if isinstance(self.panels, Sequence):
            return [check_scalar("each width in panels", width, 0, strict=True) for width in self.panels]
        return [1.0] * check_integer("panels", self.panels, 1, MAX_PANEL_COUNT)

    def shows_control(self, control_name: str) -> bool:
        """Return whether this view shows the control called `control_name`."""
        return self.controls is None or control_name in self.controls

    def iterate_results(self, settings: Mapping[str, Any]) -> Iterator[Progress[Any]]:
        """Yield better and better results. The last has `fraction == 1`."""
        outcome = self.compute(Settings(settings))
        if outcome is None:
            raise TypeError("compute(settings) returned None; it must return the result to draw")
        if isinstance(outcome, Progress):
            raise TypeError("compute(settings) returned a Progress; a simulation must yield it")
        step = Progress(0.0, None)
        for item in outcome if isinstance(outcome, Iterator) else [Progress(1.0, outcome)]:
            if not (isinstance(item, tuple) and len(item) == 2):
                raise TypeError(
                    f"a simulation must yield Progress(fraction, result); got {reprlib.repr(item)}"
                )
            step = Progress(check_scalar("the fraction that a simulation yields", item[0], 0, 1), item[1])
            yield step
        if step.result is None:
            raise TypeError("compute(settings) ended without yielding a result")
        if step.fraction < 1:
            yield Progress(1.0, step.result)

    def create_layout(self, display: Display | None = None) -> FigureLayout:
        """Create the figure and call `draw`."""
        try:
            return FigureLayout(self.draw, self.panel_widths, display or Display())
        except TypeError as error:
            if re.search("'Axes' object is not (subscriptable|iterable)|non-iterable Axes", str(error)):
                raise TypeError(
                    "draw(axes) received a single Axes; pass panels=2 or panels=3 to receive a list"
                ) from error
            raise

    def format_caption(self, result: Any) -> str:
        """Return the caption of `result`, which is empty if the view has no `caption` function."""
        return str(self.caption(result)) if self.caption else ""


def merge_simulations(*simulations: Iterator[Progress[Any]]) -> Iterator[Progress[list[Any]]]:
    """Yield the first results of all `simulations` as one list, then complete the simulations in turn."""
    fractions, results = map(list, zip(*map(next, simulations), strict=True))
    yield Progress(sum(fractions) / len(simulations), list(results))
    for i, simulation in enumerate(simulations):
        for fractions[i], results[i] in simulation:
            yield Progress(sum(fractions) / len(simulations), list(results))


def _call_drag(drag: Callable[[Drag], Any], pointer: Drag) -> Mapping[str, Any]:
    """Return the settings from `drag(pointer)`, with an empty mapping in place of None."""
    changes = drag(pointer)
    if not isinstance(changes, Mapping | None):
        raise TypeError(f"drag(pointer) must return a dict of settings or None; got {changes!r}")
    return changes or {}


def _check_one_argument(name: str, function: Any, argument: str) -> None:
    check_callable(name, function)
    with contextlib.suppress(ValueError):  # a built-in function, such as str, has no signature
        signature = inspect.signature(function, annotation_format=Format.STRING)
        try:
            signature.bind(None)
        except TypeError:
            hint = ". For draw(result, panel), add @rv.plotting.use_panels" if name == "draw" else ""
            raise TypeError(
                f"{name} must take one argument, as in {name}({argument}); got {signature}{hint}"
            ) from None
