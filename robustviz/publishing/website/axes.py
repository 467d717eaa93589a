"""The values of one control that a grid may render."""

from collections.abc import Sequence
from typing import Any

from robustviz.authoring import Choice, Control, Seed, Slider

MIN_POSITION_COUNT = 7  # with fewer, a slider shows separate pictures and no trend
MAX_POSITION_COUNT = 41
MAX_STEP_COUNT = 10  # a slider with so few positions, such as the steps of a proof, keeps them all


class GridAxis:
    """`values` starts with `initial_value`, and each prefix of at least `min_count` covers the range."""

    def __init__(self, control: Control, initial_value: Any) -> None:
        self.control, self.initial_value = control, initial_value
        match control:
            case Choice():
                required = list(control.labels)
            case Slider() if len(control.values) <= MAX_STEP_COUNT:
                required = list(control.values)
            case Slider():
                first, *inner, last = required = control.subsample(MIN_POSITION_COUNT)
                nearest = min(required, key=lambda value: abs(value - initial_value))
                required = [first, *(value for value in inner if value != nearest), last]
            case _:  # the seed
                required = list(range(initial_value, initial_value + MIN_POSITION_COUNT))
        self.values = list(dict.fromkeys([initial_value, *required]))
        self.min_count = len(self.values)
        if isinstance(control, Slider):  # each further value bisects the widest gap
            indices = [control.values.index(control.snap(value)) for value in self.values]
            while len(self.values) < MAX_POSITION_COUNT and len(set(indices)) < len(control.values):
                index = max(range(len(control.values)), key=lambda i: min(abs(i - j) for j in indices))
                indices.append(index)
                self.values.append(control.values[index])

    def format_value(self, value: Any) -> str:
        """Return the text that the page shows for `value`."""
        if isinstance(self.control, Choice):
            return self.control.labels[value]
        return self.control.format_value(value) if isinstance(self.control, Slider) else str(value)

    def sort_values(self, values: set[Any]) -> list[Any]:
        """Return `values` in the control's own order."""
        return list(self.control.labels) if isinstance(self.control, Choice) else sorted(values)

    def describe_control(self, values: Sequence[Any]) -> dict[str, Any]:
        """Return what the page needs to build the control."""
        return {
            "name": self.control.name,
            "label": "sample" if isinstance(self.control, Seed) else self.control.label,
            "kind": "choice" if isinstance(self.control, Choice) else "slider",
            "values": [self.control.encode(value) for value in values],
            "texts": [self.format_value(value) for value in values],
            "initialIndex": values.index(self.initial_value),
        }
