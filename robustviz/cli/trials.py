"""The `robustviz trials` command."""

import shlex
from functools import partial
from pathlib import Path
from typing import Any

import click

DIRECTIONS = ["min", "max", "minimize", "maximize"]


def _parse_list(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",")]


def _parse_pairs(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise click.BadParameter(f"expected {option.metavar}; got {text!r}")
    return dict(text.split("=", 1) for text in texts)


list_option = partial(click.option, metavar="A,B", callback=_parse_list)
pairs_option = partial(click.option, multiple=True, callback=_parse_pairs)


@click.command("trials")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--score", metavar="COLUMN", help="The column to optimise.")
@click.option("--direction", type=click.Choice(DIRECTIONS), help="Whether lower or higher is better.")
@list_option("--parameters", help="The columns that were tuned.")
@pairs_option("--scale", "scales", metavar="COLUMN=SCALE", help="linear, log or categorical. Repeatable.")
@pairs_option("--where", metavar="COLUMN=VALUE", help="Keep only these rows. Repeatable.")
@click.option("--pool", is_flag=True, help="Treat rows from several data sets as one.")
@list_option("--states", help="The trial states to keep (default: finished).")
@click.option("--blank-scores", type=click.Choice(["diverged", "skip"]), help="What an empty score means.")
@click.option("--case", type=click.Choice(["ignore", "match"]), help="Whether Adam is the same as adam.")
@click.option("--bare-numbers", type=click.Choice(["percent", "fraction"]), help="The unit of 80 beside 85%.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark.")
@click.option("--encoding", metavar="NAME", help="The encoding of a text file, such as cp1250.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option("--k", type=click.IntRange(min=1), help="Smooth by the mean of this many nearest settings.")
@click.option("--radius", type=click.FloatRange(min=0), help="The attack radius, as a share of each range.")
@click.option("--accept", is_flag=True, help="Where the table is unclear, take the likely reading.")
@click.option("--verbose", is_flag=True, help="Also print every pick, its stability and the radius's effect.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
def recommend_setting(file: Path, k: int | None, radius: float | None, **arguments: Any) -> None:
    """Recommend a setting from FILE, a CSV, TSV or Excel table of tuning runs."""
    # Imported here, so that --help does not wait for pandas.
    from robustviz.trials import ChoiceNeeded, load, read, recommend, report
    from robustviz.trials.table import escape_control_characters

    encoding, accept, verbose, as_json = map(arguments.pop, ("encoding", "accept", "verbose", "as_json"))
    cells = None
    while True:  # each accepted suggestion settles one argument, so this ends
        try:
            cells = load(file, sheet=arguments["sheet"], encoding=encoding) if cells is None else cells
            result = recommend(read(cells, **arguments), k, radius)
            return click.echo(report.as_json(result) if as_json else report.as_text(result, verbose=verbose))
        except ChoiceNeeded as choice:
            likely = escape_control_characters(_format_options(choice.suggestion))
            if accept and arguments | choice.suggestion != arguments:
                click.echo(f"{choice.problem} Accepted {likely}", err=True)
                arguments |= choice.suggestion
                continue
            option = _get_flag(choice.argument) + (f" {choice.column}=VALUE" if choice.column else "")
            lines = [f"{choice.problem} Pass {option}, choosing from: {choice.describe_options()}"]
            if choice.argument == "where":
                lines.append("To treat several data sets as one, pass --pool.")
            if likely:
                lines.append(f"The likely reading, which --accept takes, is: {likely}")
            raise click.ClickException("\n".join(map(escape_control_characters, lines))) from None
        except ValueError as error:
            raise click.ClickException(escape_control_characters(str(error))) from None


def _get_flag(argument: str) -> str:
    return next(option.opts[0] for option in recommend_setting.params if option.name == argument)


def _format_options(arguments: dict[str, Any]) -> str:
    """Convert keyword arguments of `read` to options, quoted for a shell."""
    words = []
    for argument, value in arguments.items():
        texts = [f"{key}={each}" for key, each in value.items()] if isinstance(value, dict) else [value]
        for text in texts:
            words += [_get_flag(argument), ",".join(text) if isinstance(text, list) else text]
    return shlex.join(words)
