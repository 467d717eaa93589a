"""The error raised when a table allows several readings."""

from collections.abc import Iterable
from typing import Any

from robustviz.trials.table import escape_control_characters, format_list

MAX_LISTED_OPTIONS = 30


class ChoiceNeeded(ValueError):
    """The table's evidence is weak or conflicting, so `read` needs another argument.

    Attributes
    ----------
    problem : str
        What is unclear.
    argument : str
        The argument of `read` to give. "parameters" and "states" take a list of `options`; "where" and
        "scales" take `{column: option}`.
    options : tuple of str
    column : str or None
        The column in question, for "where" and "scales".
    suggestion : dict
        The likely reading, as keyword arguments to add to the call. Empty if no option is likelier.

    Examples
    --------
    >>> import pandas as pd
    >>> from robustviz.trials import read
    >>> try:
    ...     read(pd.DataFrame({"lr": [0.1, 0.2], "f1_negative": [0.7, 0.8]}))
    ... except ChoiceNeeded as choice:
    ...     print(choice.suggestion)
    {'score': 'f1_negative'}
    """

    def __init__(
        self,
        problem: str,
        argument: str,
        options: Iterable[str],
        column: str | None = None,
        likely: Any = None,
    ):
        self.problem, self.argument, self.column = escape_control_characters(problem), argument, column
        self.options, self.suggestion = tuple(dict.fromkeys(options)), {argument: likely} if likely else {}
        super().__init__(self.problem, argument, self.options, column, likely)  # pickle uses `args`

    def describe_suggestion(self) -> str:
        """Return `suggestion` as Python keyword arguments."""
        return ", ".join(f"{key}={value!r}" for key, value in self.suggestion.items())

    def describe_options(self) -> str:
        """Return the first of `options`, joined for a message."""
        return format_list(self.options, MAX_LISTED_OPTIONS)

    def __str__(self) -> str:
        target = f"{self.argument} {format_list([self.column])}" if self.column else self.argument
        likely = f". The likely reading is {self.describe_suggestion()}" if self.suggestion else ""
        return f"{self.problem} Choose {target} from: {self.describe_options()}{likely}"
