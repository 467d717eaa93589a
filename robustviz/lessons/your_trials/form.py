"""The form that shows how a table was read. Each field changes arguments of `read`."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from robustviz.lessons.your_trials.table import Table
from robustviz.trials.table import DIRECTION_LABELS

# A dropdown's label, options and value, by its action: an argument of `read`, then any column that it is for.
type Fields = dict[tuple[str, ...], tuple[str, Mapping[Any, str], object]]

MAX_OPTION_COUNT = 2_000  # the most columns that a table can have
POOL_OPTION = True  # cannot collide with a data set's name, which is text
# Apart from "decimal", such a field appears once `read` has asked.
CELL_FIELDS: dict[str, tuple[str, dict[Any, str]]] = {
    "decimal": ("Decimal mark", {None: "as the numbers imply", ".": "point: 1.5", ",": "comma: 1,5"}),
    "case": ("Upper and lower case", {"ignore": "the same category", "match": "different categories"}),
    "blank_scores": ("A blank score", {"diverged": "diverged: the worst", "skip": "unfinished: left out"}),
    "bare_numbers": ("Numbers without %", {"percent": "80 is 80%", "fraction": "0.8 is 80%"}),
}


def create_fields(table: Table) -> tuple[Fields, dict[str, bool], Fields]:
    """Return the dropdowns for the whole table, whether each state is kept, and the columns' dropdowns."""
    values, candidates, question = _get_values(table), table.candidates, table.question
    asked = {question.argument: question.options} if question else {}
    fields: Fields = {}
    if table.sheets:
        fields["sheet",] = "Sheet", _to_options(table.sheets), values.get("sheet")
    if table.cells is None:
        return fields, {}, {}
    scores = [*asked.get("score", ()), *candidates.scores, *filter(None, [values["score"]])]
    fields["score",] = "Score", _to_options(scores), values["score"]
    fields["direction",] = "Direction", DIRECTION_LABELS, values.get("direction")
    groups = {question.column: question.options} if question and question.column and "where" in asked else {}
    for column, names in (groups | dict(candidates.groups)).items():
        options = _to_options(names) | {POOL_OPTION: "anything: pool them all"}
        value = values["where"].get(column, values.get("pool"))
        fields["where", column] = f"Rows whose {column} is", options, value
    for argument, (label, cell_options) in CELL_FIELDS.items():
        if argument in ("decimal", *asked, *values):
            fields[argument,] = label, cell_options, values.get(argument)

    states = {state: state in values["states"] for state in candidates.states[:MAX_OPTION_COUNT]}
    columns: Fields = {}
    for name in [*values["parameters"], *asked.get("parameters", candidates.parameters)]:
        scale = values["parameters"].get(name, False)
        roles = {False: "not a parameter"} | ({"auto": "parameter"} if scale in (False, "auto") else {})
        if name != values["score"] and (table.trials or asked.keys() & {"parameters", "scales"}):
            columns["parameters", name] = name, roles | _to_options(("linear", "log", "categorical")), scale
    return fields, states if len(states) > 1 or "states" in asked else {}, columns


def get_changes(table: Table, action: str, *arguments: Any) -> dict[str, Any]:
    """Return the arguments of `read` that a form action changes. `arguments` ends with the field's value."""
    values, scales = _get_values(table), table.choices.get("scales", {})
    match action, *arguments:
        case ["accept"]:
            return table.question.suggestion if table.question else {}
        case ["score", score]:  # the direction described the previous score
            parameters = [name for name in table.choices.get("parameters", ()) if name != score]
            scales = {name: scales[name] for name in parameters if name in scales}
            return {"score": score, "direction": None, "parameters": parameters or None, "scales": scales}
        case ["where", column, value]:
            where = values["where"] | {column: value}
            where = {name: kept for name, kept in where.items() if kept is not POOL_OPTION}
            return {"where": where, "pool": value is POOL_OPTION}
        case ["states", state, is_kept]:
            kept = dict.fromkeys(values["states"], True) | {state: is_kept}
            return {"states": [name for name in table.candidates.states if kept.get(name)]}
        case ["parameters", column, scale]:
            chosen = dict.fromkeys(values["parameters"], "auto") | scales | {column: scale}
            scales = {name: each for name, each in chosen.items() if each not in (False, "auto")}
            return {"parameters": [name for name in chosen if chosen[name]], "scales": scales}
    return {action: arguments[-1]}


def _get_values(table: Table) -> dict[str, Any]:
    """Return the arguments of `read` so far. "parameters" maps each to its scale, as read or "auto"."""
    values: dict[str, Any] = {"score": None, "where": {}, "states": table.candidates.finished_states}
    values |= table.choices
    if trials := table.trials:
        scales = {parameter.name: parameter.scale for parameter in trials.parameters}
        return values | {"score": trials.score, "direction": trials.direction, "parameters": scales}
    suggested = values | (table.question.suggestion if table.question else {})
    return values | {"parameters": dict.fromkeys(suggested.get("parameters", ()), "auto")}


def _to_options(values: Iterable[str]) -> dict[Any, str]:
    return {value: value for value in islice(values, MAX_OPTION_COUNT)}
