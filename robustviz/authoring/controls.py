"""The settings that a learner can change. Each control type owns its parsing, encoding and widget choice."""

import contextlib
import json
import keyword
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from robustviz._utils.validation import check_choice, check_integer, check_scalar, to_list
from robustviz.plotting import format_number

# Keywords of `explore` and parameters of a link, which a setting of the same name would shadow.
RESERVED_NAMES = ("lesson", "preset", "controls", "function", "slide", "token", "theme", "template")
MAX_TOGGLE_CHARACTERS = 18  # longer lists of options do not fit beside a slider, and use a dropdown
MAX_SEED = 2**32 - 1
RESCALED_DIGITS = 12  # of the scale; later digits are floating-point error
ROUNDING_TOLERANCE = 1e-9  # of a slider's smallest step; a smaller difference is floating-point error


class Settings(dict[str, Any]):
    """The value of every control, as `compute` receives it: `settings.n` is `settings["n"]`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no setting {name!r}; the controls are {', '.join(self)}")
        return self[name]

    def __hash__(self) -> int:  # type: ignore[override]
        raise TypeError(
            "a cached function must take the values that it uses, such as settings.n, not settings"
        )


@dataclass(frozen=True)
class Control(ABC):
    """The base class of all controls.

    `visible_when={"noise": ["step", "ripple"]}` shows a control only while those settings have those values.
    """

    name: str
    label: str
    visible_when: Mapping[str, Sequence[Any]] = field(default_factory=dict, kw_only=True)

    is_in_link: ClassVar[bool] = True
    is_kept_by_presets: ClassVar[bool] = False
    if TYPE_CHECKING:  # not a field here, so that each subclass chooses its position and its default value

        @property
        def default(self) -> Any: ...

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.isidentifier()) or keyword.iskeyword(self.name):
            raise ValueError(
                f"a control's name must be a Python identifier and not a keyword; got {self.name!r}"
            )
        if self.name in RESERVED_NAMES or hasattr(dict, self.name):
            raise ValueError(f"the name {self.name!r} is reserved; give the control another name")
        if not isinstance(self.label, str):
            raise TypeError(
                f"the label of {self.name}, its second argument, must be text; got {self.label!r}"
            )
        conditions = {name: to_list(values) for name, values in self.visible_when.items()}
        object.__setattr__(self, "visible_when", conditions)

    @property
    @abstractmethod
    def widget_type(self) -> str | None:
        """The key of the widget that `robustviz.ui` builds, or None for no widget."""

    @property
    def dependencies(self) -> list[str]:
        """The names of the other controls that this one refers to."""
        return list(self.visible_when)

    @abstractmethod
    def parse(self, value: Any) -> Any:
        """Validate a value from a keyword, the command line or a link."""

    def snap(self, value: Any) -> Any:
        """Return the valid value nearest to one that a lesson's `drag` function returned."""
        return self.parse(value)

    def encode(self, value: Any) -> str:
        """Return the text in a link that `parse` converts back to `value`."""
        return str(value)

    def to_python(self, value: Any) -> str | None:
        """Return a Python expression for `value`, or None to omit the keyword."""
        return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)

    def constrain(self, previous: Mapping[str, Any], settings: Mapping[str, Any]) -> Any:
        """Return this control's value after the settings changed from `previous` to `settings`."""
        return settings[self.name]

    def get_state_key(self, settings: Mapping[str, Any]) -> Hashable | None:
        """Return the key under which a page keeps the value while the learner is elsewhere, or None."""
        return None

    def is_visible(self, settings: Mapping[str, Any]) -> bool:
        """Return whether `visible_when` holds."""
        return all(settings[name] in values for name, values in self.visible_when.items())


@dataclass(frozen=True)
class Slider(Control):
    """A number that the learner drags.

    Parameters
    ----------
    name : str
        The setting's name in `compute`, in keywords and in links.
    label : str
        The text beside the slider.
    values : sequence of numbers
        Every position, in increasing order: `range(1, 101)`, since `(1, 100)` has only two. A keyword or link
        may give any number in their range; an integer if all of them are integers.
    default : number, default: the first of `values`
    help : str, default: ""
        The tooltip.
    at_most : str, optional
        The name of another slider that limits this one, as n limits k.
    automatic : bool, default: False
        Whether the first position reads "auto", which leaves the value to `compute`.

    Examples
    --------
    >>> Slider("n", "n draws", range(1, 101), default=10).parse("25")
    25
    """

    values: Sequence[float]
    default: Any = None
    help: str = ""
    at_most: str | None = None
    automatic: bool = False

    widget_type: ClassVar[str] = "slider"

    def __post_init__(self) -> None:
        super().__post_init__()
        given = to_list(self.values)
        check = check_integer if all(isinstance(value, Integral) for value in given) else check_scalar
        values = tuple(check(f"each of the values of {self.name}", value) for value in given)
        if len(values) < 2 or (np.diff(values) <= 0).any():
            raise ValueError(
                f"the values of {self.name} must be two or more numbers in increasing order, such as "
                f"range(1, 101); got {self.values!r}"
            )
        object.__setattr__(self, "values", _remove_rounding_errors(values))
        object.__setattr__(self, "default", values[0] if self.default is None else self.parse(self.default))

    @property
    def dependencies(self) -> list[str]:
        return [*self.visible_when, self.at_most or self.name]

    def parse(self, value: Any) -> float:
        if self.automatic and (value is None or str(value) == "auto"):
            return self.values[0]
        check = check_integer if isinstance(self.values[-1], int) else check_scalar
        number = _parse_number(value)
        if isinstance(number, float):  # it may be an item of the `values` argument, with its rounding error
            position = self.snap(number)
            if abs(position - number) <= ROUNDING_TOLERANCE * np.diff(self.values).min():
                number = position
        return check(self.name, number, self.values[0], self.values[-1])

    def constrain(self, previous: Mapping[str, Any], settings: Mapping[str, Any]) -> float:
        return min(settings[self.name], settings[self.at_most or self.name])

    def format_value(self, value: float) -> str:
        """Return the text that the slider shows for `value`."""
        return "auto" if self.automatic and value == self.values[0] else format_number(value)

    def snap(self, value: float) -> float:
        return min(self.values, key=lambda position: abs(position - value))

    def rescale(self, scale: float, offset: float = 0.0, values: Sequence[float] = ()) -> Slider:
        """Return this slider with its default and its positions, or else `values`, in other units.

        >>> Slider("x", "x", [0, 0.1, 0.2]).rescale(3, offset=-0.3).values
        (-0.3, 0.0, 0.3)
        """
        decimals = RESCALED_DIGITS - math.floor(math.log10(scale))
        default, *positions = (
            round(float(offset + scale * value), decimals) + 0.0
            for value in (self.default, *(values if len(values) else self.values))
        )
        return replace(self, values=positions, default=default)

    def subsample(self, max_count: int) -> list[float]:
        """Return at most `max_count` evenly spaced positions, including both ends."""
        indices = np.linspace(0, len(self.values) - 1, min(max_count, len(self.values)))
        return [self.values[round(index)] for index in indices]


@dataclass(frozen=True)
class Choice(Control):
    """One of a few options.

    Parameters
    ----------
    name, label : str
        As for `Slider`.
    options : mapping or sequence
        Each value that `compute` may receive, mapped to its label. In a sequence each value is its own label.
    default : default: the first option
    help : str, default: ""
        The tooltip.

    Examples
    --------
    >>> Choice("noise", "noise", {"normal": "Gaussian", "cauchy": "Cauchy"}).default
    'normal'
    """

    options: Mapping[Any, str] | Sequence[Any]
    default: Any = None
    help: str = ""
    labels: Mapping[Any, str] = field(init=False, repr=False)  # `options` as a mapping

    def __post_init__(self) -> None:
        super().__post_init__()
        values = [each.item() if isinstance(each, np.generic) else each for each in to_list(self.options)]
        if not values or not all(isinstance(value, str | int | float) for value in values):
            raise ValueError(f"the options of {self.name} must be strings or numbers; got {self.options!r}")
        labels = self.options if isinstance(self.options, Mapping) else {each: str(each) for each in values}
        if not all(isinstance(label, str) for label in labels.values()):
            raise TypeError(f"the options of {self.name} must map each value to a text label; got {labels!r}")
        object.__setattr__(self, "labels", labels)
        object.__setattr__(self, "default", values[0] if self.default is None else self.parse(self.default))

    @property
    def widget_type(self) -> str:
        character_count = sum(len(label) + 2 for label in self.labels.values())
        return "toggle_buttons" if character_count <= MAX_TOGGLE_CHARACTERS else "dropdown"

    def parse(self, value: Any) -> Any:
        equal = (option for option in self.labels if isinstance(value, Real) and option == value)
        text = str(next(equal, value)) if isinstance(value, Real) else value
        return check_choice(self.name, text, {str(option): option for option in self.labels})


@dataclass(frozen=True)
class Guesses(Control):
    """Buttons for a game. The value has one character, a key of `options`, per press.

    A game belongs to the values of the settings named in `reset_by`: other values have a game of their own.
    """

    options: Mapping[str, str]
    help: str = ""
    max_length: int = 200
    reset_by: Sequence[str] = ()
    default: str = field(default="", init=False)

    widget_type: ClassVar[str] = "buttons"
    is_kept_by_presets: ClassVar[bool] = True

    @property
    def dependencies(self) -> list[str]:
        return [*self.visible_when, *self.reset_by]

    def parse(self, value: Any) -> str:
        if isinstance(value, str) and len(value) <= self.max_length and set(value) <= set(self.options):
            return value
        characters = "".join(self.options)
        raise ValueError(f"{self.name} must be at most {self.max_length} of the characters {characters}")

    def constrain(self, previous: Mapping[str, Any], settings: Mapping[str, Any]) -> str:
        is_new_game = self.get_state_key(previous) != self.get_state_key(settings)
        return "" if is_new_game and settings[self.name] == previous[self.name] else settings[self.name]

    def get_state_key(self, settings: Mapping[str, Any]) -> Hashable:
        return tuple(settings[name] for name in self.reset_by)


@dataclass(frozen=True)
class Seed(Control):
    """The setting `seed`, which the "New sample" button increments."""

    name: str = field(default="seed", init=False)
    label: str = field(default="seed", init=False)
    default: int = 0

    widget_type: ClassVar[None] = None
    is_kept_by_presets: ClassVar[bool] = True

    def parse(self, value: Any) -> int:
        return check_integer(self.name, _parse_number(value), 0, MAX_SEED)


def _remove_rounding_errors(values: Sequence[float]) -> tuple[float, ...]:
    """Replace each of `values` by the short decimal that it approximates, if there is one.

    `np.arange(-2, 2, 0.1)` contains -1.4999999999999996, which would appear in captions and links.
    """
    # A positive first value, however small, is deliberate and must not round to 0.
    step = float(min(np.diff(values).min(), values[0] if values[0] > 0 else math.inf))
    digit_count = 3 - math.floor(math.log10(step))
    rounded = [round(value, digit_count) + 0 for value in values]  # adding 0 converts -0.0 to 0.0
    return tuple(
        decimal if abs(decimal - value) <= ROUNDING_TOLERANCE * step else value
        for value, decimal in zip(values, rounded, strict=True)
    )


def _parse_number(value: Any) -> Any:
    """Convert numeric text to a number. Anything else is returned for the range check to reject."""
    with contextlib.suppress(ValueError):
        if isinstance(value, str):
            return int(value) if value.isdecimal() else float(value)
    return value
