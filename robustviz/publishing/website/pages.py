"""Convert executed notebooks to HTML pages."""

import base64
import html
import mimetypes
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import jinja2
from markupsafe import Markup
from nbformat import NotebookNode

from robustviz.publishing.markdown import render_markdown, render_text, to_plain_text
from robustviz.publishing.tutorials import NOTEBOOK_DIRECTORY, WIDGET_MIME_TYPE
from robustviz.publishing.website import SITE_MIME_TYPE

ASSET_DIRECTORY_NAME = "assets"
# The tutorials introduce a figure with this phrase, and on a page there is nothing to run.
RUN_INSTRUCTION = re.compile(r"Run the cell(?:,? then|,? and|[,.])\s*(\w?)")

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parents[1] / "templates" / "website"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_ENVIRONMENT.filters |= {"markdown": render_markdown, "math": render_text, "plain": to_plain_text}
_ENVIRONMENT.globals |= {"SITE_MIME_TYPE": SITE_MIME_TYPE, "WIDGET_MIME_TYPE": WIDGET_MIME_TYPE}


@dataclass
class NotebookPage:
    """One notebook. `name` is its page's path in the site without ".html", such as "problems/04_rates"."""

    name: str
    path: Path
    notebook: NotebookNode
    outputs: list[list[Any]] = field(default_factory=list)  # the MIME bundles of each code cell

    @property
    def heading(self) -> str | None:
        """The first level-1 heading."""
        match = re.search(r"^# +(.+)", next(iter(self._list_texts()), ""), re.MULTILINE)
        return match[1].strip() if match else None

    @property
    def title(self) -> str:
        """The heading, or else the title in the metadata, or else the file name."""
        return self.heading or str(self.notebook.metadata.get("title", self.path.stem))

    @property
    def summary(self) -> str:
        """The bold paragraph that follows the heading, if there is one."""
        match = re.match(r"# .+\n\n\*\*(.+?)\*\*", next(iter(self._list_texts()), ""))
        return match[1] if match else ""

    @property
    def has_notation(self) -> bool:
        """Whether the page has the section that every page links to as "Notation"."""
        return any(re.search(r"^## Notation$", text, re.MULTILINE) for text in self._list_texts())

    @property
    def directory(self) -> str:
        """The directory of the page in the site, which is its section of the contents."""
        return posixpath.dirname(self.name)

    @property
    def asset_path(self) -> str:
        """The directory of the page's frames, relative to the site."""
        return f"{ASSET_DIRECTORY_NAME}/{self.name}"

    @property
    def figures(self) -> list[dict[str, Any]]:
        """The description of each figure."""
        bundles = (bundle for cell_outputs in self.outputs for bundle in cell_outputs)
        return [figure for bundle in bundles for figure in bundle.get(SITE_MIME_TYPE, {}).get("figures", ())]

    def _list_texts(self) -> list[str]:
        return [cell.source for cell in self.notebook.cells if cell.cell_type == "markdown"]


@dataclass(frozen=True)
class Site:
    """The pages in order. `repository` is "OWNER/NAME" on GitHub, where `branch` has the notebooks."""

    title: str
    pages: Sequence[NotebookPage]
    repository: str | None = None
    branch: str = "HEAD"

    def render_index(self) -> str:
        """Return the front page."""
        return _ENVIRONMENT.get_template("index.html.j2").render(site=self, root="")

    def render_page(self, page: NotebookPage) -> str:
        """Return the HTML of `page`."""
        outputs, blocks = iter(page.outputs), []
        for cell in page.notebook.cells:
            if cell.cell_type == "code":
                blocks.append({"source": cell.source, "outputs": next(outputs)})
            elif cell.cell_type == "markdown":
                text = RUN_INSTRUCTION.sub(lambda match: match[1].upper(), cell.source)
                text = re.sub(r'(?<=[("])attachment:', "attachment/", text)  # mistune removes unknown schemes
                content = render_markdown(text, lambda url: self._resolve_link(page, url))
                blocks.append({"html": _embed_images(content, cell, page.path)})
        template = _ENVIRONMENT.get_template("page.html.j2")
        return template.render(site=self, page=page, blocks=blocks, root="../" * page.name.count("/"))

    def get_binder_url(self, page: NotebookPage) -> str | None:
        """Return the address that opens the notebook on Binder, or None if it is not in the repository."""
        path = _get_repository_path(page.path) if self.repository else None
        if path is None:
            return None
        specification = f"{self.repository}/{quote(self.branch, safe='')}"
        return (
            f"https://mybinder.org/v2/gh/{specification}?urlpath={quote(f'lab/tree/{quote(path)}', safe='')}"
        )

    def _resolve_link(self, page: NotebookPage, url: str) -> str | None:
        """Map a link to a notebook to its page. A link to any other local file would be broken."""
        parts = urlsplit(url)
        if parts.scheme or parts.netloc or not parts.path:
            return url
        target = (page.path.parent / unquote(parts.path)).resolve()
        if linked := next((each for each in self.pages if each.path == target), None):
            relative = posixpath.relpath(f"/{linked.name}.html", f"/{page.directory}")
            return quote(relative) + (f"#{parts.fragment}" if parts.fragment else "")
        return None


def _get_repository_path(path: Path) -> str | None:
    """Return the path within its Git checkout; for the course's notebooks, their path in the course's."""
    if path.is_relative_to(NOTEBOOK_DIRECTORY):
        return path.relative_to(NOTEBOOK_DIRECTORY.parent).as_posix()
    root = next((parent for parent in path.parents if (parent / ".git").exists()), None)
    return path.relative_to(root).as_posix() if root else None


def _embed_images(content: Markup, cell: NotebookNode, notebook_path: Path) -> Markup:
    """Replace the address of each attached or local image with its data."""
    attachments = {f"attachment/{name}": bundle for name, bundle in cell.get("attachments", {}).items()}

    def embed_image(match: re.Match[str]) -> str:
        parts = urlsplit(html.unescape(match[2]))
        name = unquote(parts.path)
        if name in attachments:
            mime_type, data = next(iter(attachments[name].items()))
        elif not (parts.scheme or parts.netloc):
            path, mime_type = notebook_path.parent / name, mimetypes.guess_type(name)[0] or ""
            if not (path.is_file() and mime_type.startswith("image/")):
                raise ValueError(f"{notebook_path} shows the image {name!r}, but there is no such image file")
            data = base64.b64encode(path.read_bytes()).decode()
        else:
            return match[0]
        return f'{match[1]}data:{html.escape(mime_type)};base64,{html.escape(data)}"'

    return Markup(re.sub(r'(<img\b[^>]*?\bsrc=")([^"]*)"', embed_image, str(content)))
