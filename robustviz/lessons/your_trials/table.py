"""A learner's table, with the arguments of `read` that they have chosen."""

import functools
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from robustviz.trials import EXAMPLE, Candidates, ChoiceNeeded, Trials, candidates, load, read

NO_CANDIDATES = Candidates((), (), (), {}, ())


@dataclass(eq=False, repr=False)
class Table:
    """The value of the upload control. Without `trials`, the file is in transit or `problem` blocks it."""

    name: str
    source_expression: str = ""  # Python for the first argument of `read`
    file: Any = None  # a path or a binary file; kept only if it has several `sheets`
    cells: pd.DataFrame | None = None
    choices: dict[str, Any] = field(default_factory=dict)  # the keyword arguments of `read`
    trials: Trials | None = None
    problem: Exception | None = None
    candidates: Candidates = NO_CANDIDATES
    sheets: tuple[str, ...] = ()

    @property
    def question(self) -> ChoiceNeeded | None:
        """The choice that `read` is waiting for."""
        return self.problem if isinstance(self.problem, ChoiceNeeded) else None

    @property
    def status(self) -> str:
        """Why there are no trials, as a phrase that follows the file's name."""
        if isinstance(self.problem, FileNotFoundError):
            return "is no longer in memory"
        reason = "needs a choice before it can be read" if self.question else "was refused"
        return reason if self.problem else "is loading"

    def apply_choices(self, **changes: Any) -> Self:
        """Return a copy, read with changed arguments. None restores a default. Errors go to `problem`."""
        table = replace(self, trials=None, problem=None)
        if "sheet" in changes:  # the other choices described the previous sheet
            table.choices, table.cells, table.candidates = {}, None, NO_CANDIDATES
        choices = table.choices | changes
        table.choices = {key: value for key, value in choices.items() if value not in (None, False, {})}
        try:
            table.cells = load(self.file, sheet=changes.get("sheet")) if table.cells is None else table.cells
            if table.candidates is NO_CANDIDATES or "decimal" in changes:
                table.candidates = candidates(table.cells, decimal=table.choices.get("decimal"))
            table.trials = read(table.cells, source=self.name, **table.choices)
        except ValueError as error:
            table.problem = error.with_traceback(None)
        if table.question and table.question.argument == "sheet":
            table.sheets = table.question.options
        table.file = self.file if table.sheets else None
        return table

    def to_python(self) -> str:
        """Return the call of `read` that reproduces the trials."""
        keywords = [f"{argument}={value!r}" for argument, value in self.choices.items()]
        return f"rv.trials.read({', '.join([self.source_expression or repr(self.name), *keywords])})"


def to_table(value: object) -> Table:
    """Convert the value of the keyword `trials`, raising at once if it cannot be read."""
    if isinstance(value, Table):
        return value
    if isinstance(value, str | os.PathLike):
        table = Table(Path(value).name, repr(os.fspath(value)), value).apply_choices()
    elif isinstance(value, pd.DataFrame):
        table = Table("your DataFrame", "frame", cells=value.copy()).apply_choices()
    else:
        trials = value if isinstance(value, Trials) else read(value)
        cells = trials.to_frame()
        table = Table(trials.source, "runs.to_frame()", None, cells, {}, trials, candidates=candidates(cells))
    if table.problem:
        raise table.problem
    return table


@functools.cache
def load_example() -> Table:
    """Return the bundled example."""
    return Table(EXAMPLE.name, "rv.trials.EXAMPLE", EXAMPLE).apply_choices()
