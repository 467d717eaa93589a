"""The `robustviz` command. Each subcommand imports what it needs when it runs, so that `--help` is fast."""

import click

from robustviz.cli.figure import save_figure
from robustviz.cli.homework import write_homework
from robustviz.cli.html import write_html
from robustviz.cli.lab import open_lab
from robustviz.cli.refresh import refresh_notebooks
from robustviz.cli.serve import serve_notebook
from robustviz.cli.trials import recommend_setting


class DefaultCommandGroup(click.Group):
    """Parses `robustviz talk.ipynb --port 9000` as `robustviz serve talk.ipynb --port 9000`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        serve_options = [option for parameter in serve_notebook.params for option in parameter.opts]
        is_serve = not args or args[0].endswith(".ipynb") or args[0].partition("=")[0] in serve_options
        return super().parse_args(ctx, ["serve", *args] if is_serve else args)


@click.group(
    cls=DefaultCommandGroup,
    commands=[
        serve_notebook,
        open_lab,
        write_html,
        write_homework,
        refresh_notebooks,
        save_figure,
        recommend_setting,
    ],
)
@click.version_option(package_name="robustviz")
def main() -> None:
    """A course on optimising a function that you can only measure with noise.

    With no command, `robustviz [NOTEBOOK] [--port N] [--host H] [--no-browser]` serves the dashboard.
    """
