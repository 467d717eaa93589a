"""`robustviz html`."""

import re
from pathlib import Path

import click

from robustviz.cli._parameters import DIRECTORY_PATH, NOTEBOOK_PATH

COURSE_TITLE = "Optimising what you can only measure with noise"
FRAME_SECONDS = 50  # per page; on two cores, leaves half of a one-minute rebuild for executing the notebook


def _parse_repository(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    if match := re.fullmatch(r"(?:(?:https://)?github\.com/)?([\w-]+/[\w.-]+?)(?:\.git)?/?", text):
        return match[1]
    raise click.BadParameter(f"expected OWNER/NAME or https://github.com/OWNER/NAME; got {text!r}")


@click.command("html")
@click.argument("output_directory", metavar="[DIR]", type=DIRECTORY_PATH, default="site")
@click.argument("notebooks", type=NOTEBOOK_PATH, nargs=-1)
@click.option("--no-course", is_flag=True, help="Publish only NOTEBOOKS.")
@click.option("--title", default=COURSE_TITLE, help="The title of the front page.")
@click.option(
    "--repository", metavar="OWNER/NAME", callback=_parse_repository, help="On GitHub. Adds links to Binder."
)
@click.option("--branch", default="HEAD", help="The branch that Binder opens. Default: the default branch.")
@click.option(
    "--seconds",
    type=click.IntRange(min=0),
    default=FRAME_SECONDS,
    show_default=True,
    help="CPU time for the frames of one page. Less gives sliders fewer positions, down to 7.",
)
def write_html(
    output_directory: Path,
    notebooks: tuple[Path, ...],
    no_course: bool,
    title: str,
    repository: str | None,
    branch: str,
    seconds: int,
) -> None:
    """Write the course, and then your own NOTEBOOKS, to DIR (default: site) as a static site.

    Sliders work without a server, from frames that are rendered now. A later run executes only the notebooks
    whose code or input files have changed.
    """
    from robustviz.publishing.website.build import build_site, list_course_notebooks, read_pages
    from robustviz.publishing.website.pages import Site

    if no_course and not notebooks:
        raise click.UsageError("--no-course needs at least one notebook after DIR")
    try:
        pages = read_pages([*([] if no_course else list_course_notebooks()), *notebooks])
        index_path = build_site(Site(title, pages, repository, branch), output_directory, seconds)
    except (ValueError, OSError) as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"Open {index_path}")
