"""Write the static site, executing only the notebooks whose inputs have changed."""

import json
import os
import re
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

import nbformat
from tqdm import tqdm

from robustviz._utils.files import write_atomically
from robustviz.publishing.markdown import MATHML_STYLESHEET
from robustviz.publishing.tutorials import NOTEBOOK_DIRECTORY, list_notebooks
from robustviz.publishing.website.execution import (
    RECORD_NAME,
    execute_notebook,
    list_asset_names,
    read_outputs,
)
from robustviz.publishing.website.pages import ASSET_DIRECTORY_NAME, NotebookPage, Site

STATIC_DIRECTORY = Path(__file__).parents[1] / "static"
BUNDLES = {
    "site.js": [STATIC_DIRECTORY / "frame-player.js", STATIC_DIRECTORY / "site.js"],
    "site.css": [MATHML_STYLESHEET, STATIC_DIRECTORY / "site.css"],
}
MANIFEST_NAME = ".manifest.json"  # the files of the last build, which are the only ones that a build deletes
MAX_WORKER_COUNT = 8  # each has a kernel of up to 350 MB


def list_course_notebooks() -> list[Path]:
    """Return the course's tutorials and problem sheets. Its dashboards would only repeat their figures."""
    return [path for path in list_notebooks() if path.parent.name != "dashboards"]


def read_pages(paths: Sequence[Path]) -> list[NotebookPage]:
    """Return a page for each distinct notebook. Raise ValueError if two would have the same file name."""
    pages: dict[str, NotebookPage] = {}
    for path in dict.fromkeys(path.resolve() for path in paths):
        root = NOTEBOOK_DIRECTORY if path.is_relative_to(NOTEBOOK_DIRECTORY) else path.parent
        name = path.relative_to(root).with_suffix("").as_posix()
        if name.casefold() in (*pages, "index"):
            raise ValueError(f"{path} would become {name}.html, which is another page; rename the notebook")
        try:
            pages[name.casefold()] = NotebookPage(name, path, nbformat.read(path, as_version=4))
        except (ValueError, AttributeError, nbformat.ValidationError) as error:
            raise ValueError(f"{path} is not a valid notebook: {error}") from None
    return list(pages.values())


def build_site(site: Site, output_directory: Path, seconds: float) -> Path:
    """Write `site`, spending about `seconds` of CPU time on each page's frames. Return its front page."""
    index_path, manifest_path = output_directory / "index.html", output_directory / MANIFEST_NAME
    if index_path.exists() and not manifest_path.exists():
        raise ValueError(f"{index_path} was not written by this command; choose another directory")
    previous_names = set(json.loads(manifest_path.read_bytes())) if manifest_path.exists() else set()
    _execute_pages(site.pages, output_directory, seconds)

    files = {"index.html": site.render_index().encode()}
    for name, sources in BUNDLES.items():
        files[f"{ASSET_DIRECTORY_NAME}/{name}"] = b"\n".join(source.read_bytes() for source in sources)
    names = set()
    for page in site.pages:
        files[f"{page.name}.html"] = site.render_page(page).encode()
        files[f"{page.asset_path}/{page.path.name}"] = page.path.read_bytes()
        names |= {f"{page.asset_path}/{name}" for name in (RECORD_NAME, *list_asset_names(page.outputs))}
    names |= files.keys()
    output_directory.mkdir(parents=True, exist_ok=True)
    write_atomically(manifest_path, json.dumps(sorted(names | previous_names)).encode())
    for name, content in files.items():
        (output_directory / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(output_directory / name, content)
    _delete_unused_files(site.pages, output_directory, names, previous_names)
    write_atomically(manifest_path, json.dumps(sorted(names)).encode())
    return index_path


def _execute_pages(pages: Sequence[NotebookPage], output_directory: Path, seconds: float) -> None:
    """Set the outputs of each page, from the last build or from a kernel."""
    # Processes rather than threads, because only they can be stopped on Ctrl-C or when a notebook fails.
    with ProcessPoolExecutor(min(os.process_cpu_count() or 1, MAX_WORKER_COUNT)) as executor:
        futures = {}
        for page in pages:
            arguments = page.path, output_directory / page.asset_path, seconds
            if (outputs := read_outputs(*arguments)) is None:
                futures[executor.submit(execute_notebook, *arguments)] = page
            else:
                page.outputs = outputs
        try:
            for future in tqdm(
                as_completed(futures), "Rendering", len(futures), unit="notebook", disable=not futures
            ):
                futures[future].outputs = future.result()
        except BaseException:
            executor.kill_workers()  # a kernel exits when its parent does
            raise


def _delete_unused_files(
    pages: Sequence[NotebookPage], output_directory: Path, names: set[str], previous_names: set[str]
) -> None:
    """Delete the files of the last build, and the frames of coarse or interrupted grids, that are unused."""
    frames = {
        f"{page.asset_path}/{path.name}"
        for page in pages
        for path in (output_directory / page.asset_path).iterdir()
        if re.fullmatch(r"[0-9a-f]{16}\.(png|js)", path.name)
    }
    for name in (previous_names | frames) - names:
        if (path := output_directory / name).resolve().is_relative_to(output_directory.resolve()):
            path.unlink(missing_ok=True)
